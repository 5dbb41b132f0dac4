/* Lowering of one element to its own operations. */
#ifndef DK_TRACK_LOWER_ELEMENT_H
#define DK_TRACK_LOWER_ELEMENT_H

#include "track/lower/emit.h"

#include <driftkick/track.h>

/* What an element's operations depend on, beyond the element. */
typedef struct {
    dk_tracker_def options;
    dk_lattice_def lattice;
    double turn_length; /* [m] */
} dk_lowering;

/* What is in force for an element, once the options have had their say. */
bool dk_rf_is_on(const dk_lowering *lowering, const dk_element *element);
bool dk_aperture_is_on(const dk_lowering *lowering, const dk_element *element);
dk_radiation dk_radiation_of(const dk_lowering *lowering, const dk_element *element);

/* Refuse an element that these settings cannot track. */
dk_status dk_check_lowering(const dk_lowering *lowering, const dk_element *element);

/* The last operation is DK_OP_END. */
void dk_lower_element(dk_emitter *out, const dk_lowering *lowering, const dk_element *element,
                      int index);

#endif
