#include "lattice/lattice.h"

#include "base/buffer.h"
#include "base/constants.h"
#include "base/error.h"
#include "lattice/element.h"
#include "lattice/fields.h"
#include "lattice/knobs.h"
#include "lattice/texts.h"

#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct dk_lattice {
    dk_lattice_def def;
    dk_buffer elements;      /* const dk_element *, shared */
    dk_buffer stamps;        /* uint64_t, one an element */
    dk_buffer origins;       /* uint32_t, likewise */
    dk_buffer notes, called; /* texts */
    uint64_t latest, layout;
    dk_knobs *knobs;
};

#define DEF_FIELD(field) DK_FIELD(dk_lattice_def, field)

const dk_field dk_lattice_def_fields[] = {
    DEF_FIELD(reference.mass),        DEF_FIELD(reference.charge), DEF_FIELD(reference.energy),
    DEF_FIELD(reference.light_speed), DEF_FIELD(apertures),        DEF_FIELD(amplitude_limit),
    DEF_FIELD(radiation_scale),       DEF_FIELD(initial.beta),     DEF_FIELD(initial.alpha),
    DEF_FIELD(initial.dispersion),    DEF_FIELD(initial.orbit),    {0}};

static const dk_element **elements_of(const dk_lattice *lattice)
{
    return (const dk_element **)lattice->elements.data;
}

static uint64_t *stamps_of(const dk_lattice *lattice)
{
    return (uint64_t *)lattice->stamps.data;
}

uint32_t *dk_lattice_origins(const dk_lattice *lattice)
{
    return (uint32_t *)lattice->origins.data;
}

dk_lattice_def dk_lattice_def_default(void)
{
    return (dk_lattice_def){.reference = {.mass = DK_ELECTRON_MASS, .charge = -1},
                            .apertures = true,
                            .amplitude_limit = 1,
                            .radiation_scale = 1};
}

dk_lattice_def dk_lattice_get_def(const dk_lattice *lattice)
{
    return lattice->def;
}

dk_status dk_lattice_set_def(dk_lattice *lattice, const dk_lattice_def *def)
{
    const dk_reference *r = &def->reference;
    if (!(r->mass > 0) || !isfinite(r->mass) || r->charge == 0 || !isfinite(r->charge))
        return DK_FAIL(DK_BAD_INPUT,
                       "the particle needs a positive mass and a charge, not %g eV "
                       "and %g e",
                       r->mass, r->charge);
    if (!isfinite(r->energy) || (r->energy != 0 && r->energy <= r->mass))
        return DK_FAIL(DK_BAD_INPUT,
                       "the energy is %g eV; it is the total energy, and must be "
                       "finite and above the rest energy of %g eV",
                       r->energy, r->mass);
    if (!(def->amplitude_limit > 0) || !(def->radiation_scale > 0) || isinf(def->radiation_scale))
        return DK_FAIL(DK_BAD_INPUT,
                       "the amplitude limit and the radiation scale must be positive");
    lattice->def = *def;
    lattice->layout = ++lattice->latest;
    return DK_OK;
}

dk_status dk_lattice_create(const dk_lattice_def *def, dk_lattice **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    const dk_status status = dk_lattice_set_def(*out, def);
    if (status != DK_OK)
        dk_lattice_destroy(out);
    return status;
}

static dk_status duplicate(dk_buffer *copy, const dk_buffer *buffer)
{
    return dk_buffer_append(copy, buffer->data, buffer->size);
}

static dk_status copy_into(dk_lattice *copy, const dk_lattice *lattice)
{
    DK_TRY(duplicate(&copy->elements, &lattice->elements));
    for (size_t i = 0; i < dk_lattice_count(copy); i++)
        (void)dk_element_share(elements_of(copy)[i]);
    DK_TRY(duplicate(&copy->stamps, &lattice->stamps));
    DK_TRY(duplicate(&copy->origins, &lattice->origins));
    DK_TRY(duplicate(&copy->notes, &lattice->notes));
    DK_TRY(duplicate(&copy->called, &lattice->called));
    copy->latest = lattice->latest;
    copy->layout = lattice->layout;
    return lattice->knobs ? dk_knobs_copy(lattice->knobs, &copy->knobs) : DK_OK;
}

dk_status dk_lattice_copy(const dk_lattice *lattice, dk_lattice **out)
{
    DK_TRY(dk_lattice_create(&lattice->def, out));
    const dk_status status = copy_into(*out, lattice);
    if (status != DK_OK)
        dk_lattice_destroy(out);
    return status;
}

dk_knobs **dk_lattice_knobs(const dk_lattice *lattice)
{
    return (dk_knobs **)&lattice->knobs;
}

dk_buffer *dk_lattice_notes(const dk_lattice *lattice)
{
    return (dk_buffer *)&lattice->notes;
}

dk_buffer *dk_lattice_called_files(const dk_lattice *lattice)
{
    return (dk_buffer *)&lattice->called;
}

void dk_lattice_destroy(dk_lattice **lattice)
{
    if (!*lattice)
        return;
    for (size_t i = 0; i < dk_lattice_count(*lattice); i++)
        dk_element_release(elements_of(*lattice)[i]);
    dk_knobs_free((*lattice)->knobs);
    dk_buffer_free(&(*lattice)->elements);
    dk_buffer_free(&(*lattice)->stamps);
    dk_buffer_free(&(*lattice)->origins);
    dk_buffer_free(&(*lattice)->notes);
    dk_buffer_free(&(*lattice)->called);
    free(*lattice);
    *lattice = NULL;
}

dk_status dk_lattice_add_note(dk_lattice *lattice, const char *format, ...)
{
    char note[1024];
    va_list arguments;
    va_start(arguments, format);
    dk_format_text(note, sizeof note, format, arguments);
    va_end(arguments);
    return dk_texts_add(&lattice->notes, note);
}

const char *dk_lattice_note(const dk_lattice *lattice, size_t index)
{
    return dk_texts_at(&lattice->notes, index);
}

dk_status dk_lattice_add_called_file(dk_lattice *lattice, const char *path)
{
    return dk_texts_find(&lattice->called, path, &(size_t){0})
               ? DK_OK
               : dk_texts_add(&lattice->called, path);
}

const char *dk_lattice_called_file(const dk_lattice *lattice, size_t index)
{
    return dk_texts_at(&lattice->called, index);
}

uint64_t dk_lattice_revision(const dk_lattice *lattice)
{
    return lattice->latest;
}

size_t dk_lattice_count(const dk_lattice *lattice)
{
    return lattice->elements.size / sizeof(dk_element *);
}

const dk_element *dk_lattice_element(const dk_lattice *lattice, size_t index)
{
    return index < dk_lattice_count(lattice) ? elements_of(lattice)[index] : NULL;
}

double dk_lattice_length(const dk_lattice *lattice)
{
    double length = 0;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        length += elements_of(lattice)[i]->length;
    return length;
}

dk_reference dk_lattice_reference_at(const dk_lattice *lattice, size_t index)
{
    dk_reference reference = lattice->def.reference;
    for (size_t i = 0; i < index && i < dk_lattice_count(lattice); i++)
        reference.energy += elements_of(lattice)[i]->energy_change;
    return reference;
}

size_t dk_lattice_find(const dk_lattice *lattice, const char *pattern, size_t from)
{
    for (size_t i = from; i < dk_lattice_count(lattice); i++) {
        const char *name = elements_of(lattice)[i]->name;
        if (strcmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return i;
    }
    return dk_lattice_count(lattice);
}

static dk_status checked_copy(const dk_element *element, size_t index, const dk_element **copy)
{
    const dk_status status = dk_element_check(element);
    if (status != DK_OK)
        return DK_FAIL_AT(status, "element %zu (%.80s)", index, element->name ? element->name : "");
    *copy = dk_element_copy(element);
    return *copy ? DK_OK : DK_OUT_OF_MEMORY();
}

static dk_status check_size(size_t count)
{
    if (count > DK_MAX_ELEMENTS)
        return DK_FAIL(DK_BAD_INPUT, "the lattice has more elements than the limit of %d",
                       DK_MAX_ELEMENTS);
    return DK_OK;
}

dk_status dk_lattice_reserve(dk_lattice *lattice, size_t extra)
{
    DK_TRY(check_size(extra > DK_MAX_ELEMENTS ? extra : dk_lattice_count(lattice) + extra));
    DK_TRY(dk_buffer_reserve(&lattice->elements, extra * sizeof(dk_element *)));
    DK_TRY(dk_buffer_reserve(&lattice->stamps, extra * sizeof(uint64_t)));
    return dk_buffer_reserve(&lattice->origins, extra * sizeof(uint32_t));
}

static void set_count(dk_lattice *lattice, size_t count)
{
    lattice->elements.size = count * sizeof(dk_element *);
    lattice->stamps.size = count * sizeof(uint64_t);
    lattice->origins.size = count * sizeof(uint32_t);
    lattice->layout = ++lattice->latest;
}

void dk_lattice_push(dk_lattice *lattice, const dk_element *copy, uint32_t origin)
{
    const size_t index = dk_lattice_count(lattice);
    set_count(lattice, index + 1);
    elements_of(lattice)[index] = copy;
    stamps_of(lattice)[index] = lattice->latest;
    dk_lattice_origins(lattice)[index] = origin;
}

dk_status dk_lattice_append(dk_lattice *lattice, const dk_element *element)
{
    const dk_element *copy = NULL;
    DK_TRY(dk_lattice_reserve(lattice, 1));
    DK_TRY(checked_copy(element, dk_lattice_count(lattice), &copy));
    dk_lattice_push(lattice, copy, DK_NO_ORIGIN);
    return DK_OK;
}

static dk_status check_index(const dk_lattice *lattice, size_t index)
{
    if (index >= dk_lattice_count(lattice))
        return DK_FAIL(DK_BAD_INPUT, "there is no element %zu: the lattice has %zu", index,
                       dk_lattice_count(lattice));
    return DK_OK;
}

void dk_lattice_put(dk_lattice *lattice, size_t index, const dk_element *copy)
{
    const dk_element *old = elements_of(lattice)[index];
    stamps_of(lattice)[index] = ++lattice->latest;
    if (copy->kind != old->kind || copy->length != old->length ||
        copy->energy_change != old->energy_change)
        lattice->layout = lattice->latest;
    elements_of(lattice)[index] = copy;
    dk_element_release(old);
}

void dk_lattice_put_each(dk_lattice *lattice, size_t first, size_t period,
                         const dk_element *element)
{
    for (size_t i = first; i < dk_lattice_count(lattice); i += period)
        dk_lattice_put(lattice, i, dk_element_share(element));
}

dk_status dk_lattice_replace(dk_lattice *lattice, size_t index, const dk_element *element)
{
    const dk_element *copy = NULL;
    DK_TRY(check_index(lattice, index));
    DK_TRY(checked_copy(element, index, &copy));
    dk_lattice_put(lattice, index, copy);
    return DK_OK;
}

dk_status dk_lattice_move_in(dk_lattice *lattice, size_t index, size_t removed, dk_lattice *donor)
{
    const size_t count = dk_lattice_count(donor),
                 rest = dk_lattice_count(lattice) - index - removed;
    if (count == 0 && removed == 0)
        return DK_OK;
    DK_TRY(dk_lattice_reserve(lattice, count > removed ? count - removed : 0));
    const dk_element **elements = elements_of(lattice) + index;
    uint32_t *origins = dk_lattice_origins(lattice) + index;
    for (size_t i = 0; i < removed; i++)
        dk_element_release(elements[i]);
    memmove((void *)(elements + count), (void *)(elements + removed), rest * sizeof(dk_element *));
    memmove(origins + count, origins + removed, rest * sizeof *origins);
    for (size_t i = 0; i < count; i++) {
        elements[i] = elements_of(donor)[i];
        origins[i] = dk_lattice_origins(donor)[i];
    }
    set_count(donor, 0);
    set_count(lattice, index + count + rest);
    for (size_t i = index; i < dk_lattice_count(lattice); i++)
        stamps_of(lattice)[i] = lattice->latest;
    return DK_OK;
}

dk_status dk_lattice_splice(dk_lattice *lattice, size_t index, size_t removed,
                            const dk_element *const *elements, size_t count)
{
    const size_t present = dk_lattice_count(lattice);
    if (index > present || removed > present - index)
        return DK_FAIL(DK_BAD_INPUT, "cannot replace %zu elements from %zu on: the lattice has %zu",
                       removed, index, present);
    dk_lattice *copies = NULL;
    DK_TRY(dk_lattice_create(&lattice->def, &copies));
    dk_status status = dk_lattice_reserve(copies, count);
    for (size_t i = 0; i < count && status == DK_OK; i++) {
        const dk_element *copy = NULL;
        status = checked_copy(elements[i], index + i, &copy);
        if (status == DK_OK)
            dk_lattice_push(copies, copy, DK_NO_ORIGIN);
    }
    if (status == DK_OK)
        status = dk_lattice_move_in(lattice, index, removed, copies);
    dk_lattice_destroy(&copies);
    return status;
}

dk_status dk_lattice_set_strength(dk_lattice *lattice, size_t index, int order, double normal,
                                  double skew)
{
    DK_TRY(check_index(lattice, index));
    dk_element element = *elements_of(lattice)[index];
    if (element.kind != DK_MAGNET && element.kind != DK_THIN_MAGNET)
        return DK_FAIL(DK_BAD_INPUT, "element %zu (%.80s) is not a magnet", index, element.name);
    if (order < 0 || order > DK_MAX_ORDER)
        return DK_FAIL(DK_BAD_INPUT, "the order is %d; it must be from 0 to %d", order,
                       DK_MAX_ORDER);
    double normals[DK_MAX_ORDER + 1], skews[DK_MAX_ORDER + 1];
    const int top = order > element.order ? order : element.order;
    for (int n = 0; n <= top; n++) {
        normals[n] = n == order ? normal : dk_element_normal(&element, n);
        skews[n] = n == order ? skew : dk_element_skew(&element, n);
    }
    element.order = top;
    element.normal = normals;
    element.skew = skews;
    return dk_lattice_replace(lattice, index, &element);
}

dk_status dk_lattice_repeat(dk_lattice *lattice, int periods)
{
    const size_t cell = dk_lattice_count(lattice);
    if (periods < 1)
        return DK_FAIL(DK_BAD_INPUT, "the periodicity is %d; it must be at least 1", periods);
    DK_TRY(dk_lattice_reserve(lattice, cell * (size_t)(periods - 1)));
    for (size_t i = cell; i < cell * (size_t)periods; i++)
        dk_lattice_push(lattice, dk_element_share(elements_of(lattice)[i - cell]), DK_NO_ORIGIN);
    return DK_OK;
}

dk_revisions dk_lattice_revisions(const dk_lattice *lattice)
{
    return (dk_revisions){lattice->latest, lattice->layout, stamps_of(lattice)};
}
