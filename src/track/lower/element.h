/* Lowering of one element to its own operations. */
#ifndef DK_TRACK_LOWER_ELEMENT_H
#define DK_TRACK_LOWER_ELEMENT_H

#include "track/lower/emit.h"

#include <driftkick/track.h>

/* How a magnet or a drift whose integrator is ours to choose is split. */
typedef struct {
    uint16_t steps; /* 0 to keep the element's own */
    uint8_t rule;   /* a dk_rule_name, between exact linear maps; DK_ORDER_4 is between drifts */
    bool exact;     /* whether the terms beyond the paraxial ones are kept */
} dk_splitting;

static inline bool dk_splittings_equal(dk_splitting a, dk_splitting b)
{
    return a.steps == b.steps && a.rule == b.rule && a.exact == b.exact;
}

/* What the lattice as a whole decides for one element. */
typedef struct {
    double energy; /* of the reference particle at its entrance [eV] */
    dk_splitting splitting;
    uint32_t twin;  /* an earlier element that is as twins.h has it, or this one */
    uint64_t stamp; /* the lattice's revision at which these last changed */
} dk_setting;

/* What an element's operations depend on, beyond the element. */
typedef struct {
    dk_tracker_def options;
    dk_lattice_def lattice;
    double turn_length; /* [m] */
    dk_buffer settings; /* dk_setting, one an element */
    double error;       /* that the splittings leave [m] */
    uint64_t revision;  /* of the lattice; 0 with planned splittings, which any edit undoes */
} dk_lowering;

/* What is in force for an element, once the options have had their say. */
bool dk_rf_is_on(const dk_lowering *lowering, const dk_element *element);
bool dk_aperture_is_on(const dk_lowering *lowering, const dk_element *element);
dk_radiation dk_radiation_of(const dk_lowering *lowering, const dk_element *element);

/* Refuse an element that these options cannot track. */
dk_status dk_check_lowering(const dk_lowering *lowering, const dk_element *element);

/* It may be a changed copy, such as a slice, of the element at `index`. The last operation is
 * DK_OP_END. */
void dk_lower_element(dk_emitter *out, const dk_lowering *lowering, const dk_element *element,
                      int index);

#endif
