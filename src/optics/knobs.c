#include "optics/knobs.h"

#include "base/error.h"
#include "lattice/element.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t knob, element;
    double strength;
} member;

int dk_main_order(const dk_element *magnet)
{
    int main = magnet->order <= 3 ? magnet->order : 1;
    double strongest = 0, radius = 1;
    for (int n = 1; n <= 3; n++) {
        radius /= 100;
        const double field =
            (fabs(dk_element_normal(magnet, n)) + fabs(dk_element_skew(magnet, n))) * radius;
        main = field > strongest ? n : main;
        strongest = fmax(field, strongest);
    }
    return main;
}

/* `taken` has a bit for each order of an element that is in a family already. */
static dk_status find_family(dk_knob_set *set, size_t k, int order, unsigned char *taken)
{
    dk_knob *knob = &set->knobs[k];
    const dk_lattice *lattice = set->lattice;
    double sum = 0;
    for (size_t i = 0; (i = dk_lattice_find(lattice, knob->name, i)) < dk_lattice_count(lattice);
         i++) {
        const dk_element *e = dk_lattice_element(lattice, i);
        if (e->kind != DK_MAGNET && e->kind != DK_THIN_MAGNET)
            continue;
        if (knob->order == 0)
            knob->order = order != 0 ? order : dk_main_order(e) == 2 ? 2 : 1;
        if (taken[i] & knob->order)
            return DK_FAIL(DK_BAD_INPUT, "element %zu (%.80s) is in '%.80s' and another family", i,
                           e->name, knob->name);
        taken[i] |= (unsigned char)knob->order;
        const member m = {k, i, dk_element_normal(e, knob->order)};
        DK_TRY(dk_buffer_append(&set->members, &m, sizeof m));
        sum += m.strength;
        knob->magnets++;
    }
    if (knob->magnets == 0)
        return DK_FAIL(DK_BAD_INPUT, "'%.80s' is not a variable, and no magnet's name matches it",
                       knob->name);
    knob->before = sum / (double)knob->magnets;
    return DK_OK;
}

dk_status dk_knobs_find(dk_knob_set *set, int order)
{
    unsigned char *taken = calloc(dk_lattice_count(set->lattice) + 1, 1);
    dk_status status = taken ? DK_OK : DK_OUT_OF_MEMORY();
    for (size_t k = 0; k < set->count && status == DK_OK; k++) {
        dk_knob *knob = &set->knobs[k];
        knob->magnets = 0;
        if (!knob->name || knob->order < 0 || knob->order > 2)
            status = DK_FAIL(DK_BAD_INPUT, "a knob needs a name, and an order from 0 to 2");
        else if (knob->order != 0 ||
                 dk_lattice_get_variable(set->lattice, knob->name, &knob->before) != DK_OK)
            status = find_family(set, k, order, taken);
        knob->after = knob->before;
    }
    free(taken);
    return status;
}

/* A family's strengths are its own, even where a variable also drives them. */
dk_status dk_knobs_turn(dk_knob_set *set, size_t knob, double change)
{
    dk_knob *turned = &set->knobs[knob];
    const bool variable = turned->magnets == 0;
    turned->after = turned->before + change;
    set->changes[knob] = change;
    if (variable)
        DK_TRY(dk_lattice_set_variable(set->lattice, turned->name, turned->after));
    const member *members = (const member *)set->members.data;
    for (size_t i = 0; i < set->members.size / sizeof *members; i++) {
        const member *m = &members[i];
        const dk_element *e = dk_lattice_element(set->lattice, m->element);
        const int order = set->knobs[m->knob].order;
        if (m->knob == knob || variable)
            DK_TRY(dk_lattice_set_strength(set->lattice, m->element, order,
                                           m->strength + set->changes[m->knob],
                                           e ? dk_element_skew(e, order) : 0));
    }
    return DK_OK;
}
