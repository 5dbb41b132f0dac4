/* The operations of twins, for a caller that lowers the lattice many times over without apertures
 * or radiation. */
#ifndef DK_TRACK_LOWER_LOWERED_H
#define DK_TRACK_LOWER_LOWERED_H

#include "track/lower/element.h"
#include "track/lower/recall.h"

/* Those that one thread has seen. All zeros is an empty set. It only saves time, so a lack of
 * memory for it is no failure. */
typedef struct {
    dk_recall recall;
    size_t count;
    dk_buffer entries;
} dk_lowered;

/* As dk_lower_element, of the whole element. */
void dk_lower_twin(dk_lowered *known, dk_emitter *out, const dk_lowering *lowering,
                   const dk_element *element, size_t index);

void dk_lowered_free(dk_lowered *known);

#endif
