/* A lattice without errors repeats a few elements many times, and work on one serves for its twins.
 * They are equal but for their names and apertures. One that is missed only costs time. */
#ifndef DK_TRACK_LOWER_TWINS_H
#define DK_TRACK_LOWER_TWINS_H

#include "track/lower/element.h"

/* Set the twin of each of the settings, which must have their energies. */
dk_status dk_find_twins(const dk_lattice *lattice, dk_setting *settings);

#endif
