/* Lowering of the fields of magnets. Frames, apertures and time are the caller's. */
#ifndef DK_TRACK_LOWER_MAGNET_H
#define DK_TRACK_LOWER_MAGNET_H

#include "track/lower/emit.h"

#include <driftkick/lattice.h>

/* Forest and Ruth's step over `length`. */
dk_step dk_fourth_order_step(double length);

void dk_lower_magnet(dk_emitter *out, const dk_element *magnet, const dk_lattice_def *lattice,
                     dk_radiation radiation, int index);
void dk_lower_thin_magnet(dk_emitter *out, const dk_element *magnet);
void dk_lower_corrector(dk_emitter *out, double length, double x_kick, double y_kick);

#endif
