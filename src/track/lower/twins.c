#include "track/lower/twins.h"

#include "lattice/element.h"
#include "track/lower/recall.h"

/* Of the fields in which the elements of one lattice tend to differ. */
static uint64_t hash_of(const dk_element *e, double energy)
{
    const double fields[] = {e->kind,           e->length,         e->angle,   e->tilt,
                             e->faces[0].angle, e->faces[1].angle, e->kick[0], e->kick[1],
                             e->thin_length,    e->steps,          energy};
    const uint64_t hash = dk_hash(0, fields, sizeof fields);
    return e->normal ? dk_hash(hash, e->normal, (size_t)(e->order + 1) * sizeof *e->normal) : hash;
}

static bool are_alike(const dk_element *a, const dk_element *b)
{
    if (a == b)
        return true;
    dk_element renamed = *a;
    renamed.name = b->name;
    renamed.aperture = b->aperture;
    return dk_elements_equal(&renamed, b);
}

dk_status dk_find_twins(const dk_lattice *lattice, dk_setting *settings)
{
    const size_t count = dk_lattice_count(lattice);
    dk_recall seen;
    DK_TRY(dk_recall_create(&seen, count));
    for (uint32_t i = 0; i < count; i++) {
        const dk_element *element = dk_lattice_element(lattice, i);
        uint32_t *twin = dk_recall_find(&seen, hash_of(element, settings[i].energy), i);
        if (settings[*twin].energy != settings[i].energy ||
            !are_alike(dk_lattice_element(lattice, *twin), element))
            *twin = i;
        settings[i].twin = *twin;
    }
    dk_recall_free(&seen);
    return DK_OK;
}
