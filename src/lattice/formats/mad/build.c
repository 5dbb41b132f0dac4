#include "lattice/formats/mad/build.h"

#include "lattice/formats/mad/beam.h"
#include "lattice/formats/mad/objects.h"
#include "lattice/formats/mad/select.h"
#include "lattice/formats/mad/sequence.h"
#include "lattice/formats/mad/values.h"

#include <string.h>

enum { WORK_PER_ELEMENT = 2000 };

/* The purpose of a use is the index of its element, or this for the layout, the beam and such. */
static const uint32_t WHOLE_LATTICE = UINT32_MAX;

static const char *const headings[MAD_REMARKS] = {
    [MAD_SKIPPED] = "skipped, as they do not describe the machine",
    [MAD_UNKNOWN] = "skipped, as they name no command, element or macro",
    [MAD_VARIED] = "MATCH is skipped, and would have changed the machine; these keep their values",
    [MAD_CONSTANTS] = "as in MAD, these constants keep their first values",
    [MAD_REDEFINED] = "as in MAD-X, a second definition of these elements is ignored",
    [MAD_IGNORED] = "as in MAD, these are ignored, as what they name is not there",
    [MAD_UNDEFINED] = "not defined where they are used, and so zero",
    [MAD_TABLES] = "no command that fills a table is run, so the machine is built with zero for"};

typedef struct {
    mad_model *m;
    const mad_sequence *sequence;
    mad_row row;
    dk_mad_builder builder;
} building;

static dk_status add_list(dk_lattice *lattice, mad_note kind, const dk_names *names)
{
    char list[400];
    if (dk_names_count(names) == 0)
        return DK_OK;
    dk_names_list(names, list, sizeof list);
    return dk_lattice_add_note(lattice, "%s: %s", headings[kind], list);
}

/* With what this build has missed. */
static dk_status add_notes_of(const mad_model *m, mad_note kind, dk_lattice *lattice)
{
    const dk_names *const sets[] = {&m->notes[kind], &m->missed};
    dk_names all = {0};
    dk_status status = DK_OK;
    for (int k = 0; k < 2; k++)
        for (dk_symbol i = 0; i < dk_names_count(sets[k]) && status == DK_OK; i++) {
            const char *name = dk_names_text(sets[k], i);
            if (k == 0 || dk_mad_kind_of_miss(name) == kind)
                status = dk_names_add(&all, name, strlen(name), &(dk_symbol){0});
        }
    if (status == DK_OK)
        status = add_list(lattice, kind, &all);
    dk_names_free(&all);
    return status;
}

static dk_status add_notes(const mad_model *m, const mad_beam *beam, dk_lattice *lattice)
{

    const dk_names *remarks = &m->notes[MAD_REMARKS];
    for (mad_note kind = 0; kind < MAD_REMARKS; kind++)
        DK_TRY(add_notes_of(m, kind, lattice));
    for (dk_symbol i = 0; i < dk_names_count(remarks) && i < MAD_MAX_REMARKS; i++)
        DK_TRY(dk_lattice_add_note(lattice, "%s", dk_names_text(remarks, i)));
    if (!beam->has_particle)
        DK_TRY(dk_lattice_add_note(lattice,
                                   "no BEAM states the particle, so it is MAD's default, a "
                                   "positron; give --particle for another"));
    if (!beam->has_energy)
        DK_TRY(dk_lattice_add_note(lattice, "no BEAM states the energy, so it is MAD's default, 1 "
                                            "GeV; give --energy for another"));
    return DK_OK;
}

static dk_status append_element(building *b, const mad_node *node)
{
    mad_model *m = b->m;
    const mad_object *object = mad_object_of(m, node->label.name);
    const uint32_t errors = dk_mad_index_get(&b->sequence->error_index, node->label);
    mad_snapshot element;
    dk_status status = dk_mad_snapshot(m, node, &element);

    if (errors)
        element.record.errors = MAD_ITEMS(dk_mad_errors, b->sequence->errors) + errors - 1;
    if (status == DK_OK)
        status = dk_mad_append(&b->builder, &element.record);
    if (status == DK_OK)
        status = dk_mad_spend(m, 0);
    return dk_mad_failed_at(m, status, object->place ? object->place : node->place);
}

static dk_status append_node(building *b, size_t position)
{
    mad_model *m = b->m;
    const mad_node *node = mad_row_node(&b->row, position);
    if ((position == 0 || position + 1 == mad_row_count(&b->row)) &&
        !mad_object_of(m, node->label.name)->place && strchr(mad_name_of(m, node->label.name), '$'))
        return DK_OK;
    m->variables.trace.purpose = (uint32_t)MAD_COUNT(mad_node, m->placed);
    DK_TRY(append_element(b, node));
    m->variables.trace.purpose = WHOLE_LATTICE;
    return dk_buffer_append(&m->placed, node, sizeof *node);
}

/* The range, which may pass the end of a ring; then with SYMM its mirror image. */
static dk_status append_period(building *b, const size_t ends[2])
{
    const size_t count = mad_row_count(&b->row), taken = (ends[1] + count - ends[0]) % count + 1;
    for (size_t i = 0; i < taken; i++)
        DK_TRY(append_node(b, (ends[0] + i) % count));
    for (size_t i = taken; b->sequence->mirrored && i-- > 0;)
        DK_TRY(append_node(b, (ends[0] + i) % count));
    return DK_OK;
}

static dk_status append_elements(building *b)
{
    mad_model *m = b->m;
    const mad_sequence *sequence = b->sequence;
    const int periods = sequence->periods > 1 && !m->options.periods ? sequence->periods : 1;
    bool found = true;
    DK_TRY(dk_mad_expand_with_drifts(m, m->chosen.symbol, &b->row, &b->builder.length));
    b->builder.length *= (sequence->periods > 1 ? sequence->periods : 1) * (1 + sequence->mirrored);
    m->built_length = b->builder.length;
    m->credit = WORK_PER_ELEMENT * mad_row_count(&b->row);
    size_t ends[2] = {0, mad_row_count(&b->row) - 1};
    if (sequence->range || sequence->errors.size > 0)
        DK_TRY(dk_mad_row_index(&b->row, true));
    if (sequence->range)
        DK_TRY(dk_mad_failed_at(m, dk_mad_range(m, &b->row, sequence->range, ends, &found),
                                sequence->range_place));
    if (!found)
        return dk_mad_failed_at(m,
                                MAD_FAIL("the RANGE '%s' is not in the sequence", sequence->range),
                                sequence->range_place);
    DK_TRY(append_period(b, ends));
    if (sequence->range && strcmp(sequence->range, "#s/#e") != 0)
        DK_TRY(dk_lattice_add_note(b->builder.lattice, "the lattice is the RANGE %s of USE",
                                   sequence->range));
    return dk_lattice_repeat(b->builder.lattice, periods);
}

/* Those of the last TWISS; or for an open line with none, those of the only BETA0. */
static dk_status add_initial(const building *b, dk_lattice *lattice)
{
    mad_model *m = b->m;
    const dk_buffer *given = &b->sequence->initial;
    const mad_attribute *unfilled = dk_mad_attribute_in(given, MAD_L);
    dk_lattice_def def = dk_lattice_get_def(lattice);
    if (unfilled && unfilled->kind == MAD_TEXT)
        return dk_lattice_add_note(lattice,
                                   "the job's TWISS starts from '%s', which a skipped command was "
                                   "to fill; give --initial",
                                   mad_name_of(m, unfilled->text));
    if (!b->sequence->has_twiss && m->beta0_count == 1 && !dk_lattice_is_ring(lattice)) {
        given = &mad_object_of(m, m->beta0.symbol)->attributes;
        DK_TRY(dk_lattice_add_note(lattice, "the initial optics are those of the BETA0 '%s'",
                                   mad_name_of(m, m->beta0.symbol)));
    }
    DK_TRY(dk_mad_initial(m, given, dk_reference_beta(&def.reference), &def.initial));
    return dk_lattice_set_def(lattice, &def);
}

static dk_status start_building(mad_model *m, const mad_beam *beam, dk_lattice *lattice,
                                building *b)
{
    *b = (building){m, mad_object_of(m, m->chosen.symbol)->sequence,
                    .builder = dk_mad_plain_builder(m)};
    b->builder.lattice = lattice;
    b->builder.path = m->job;
    b->builder.bv = beam->bv < 0 ? -1 : 1;
    b->builder.radiate = beam->radiate != 0;
    dk_lattice_def def = dk_lattice_def_default();
    def.reference = dk_mad_beam_reference(m, beam);
    def.apertures = false;
    return dk_lattice_set_def(lattice, &def);
}

static dk_status build(mad_model *m, dk_lattice *lattice)
{
    const mad_beam beam = dk_mad_beam_of(m, m->chosen.symbol);
    building b;
    DK_TRY(start_building(m, &beam, lattice, &b));
    const dk_status status = append_elements(&b);
    dk_mad_row_free(&b.row);
    const dk_status finished = dk_mad_finish(&b.builder);
    DK_TRY(status);
    DK_TRY(finished);
    DK_TRY(add_initial(&b, lattice));
    return add_notes(m, &beam, lattice);
}

static void start_afresh(mad_model *m)
{
    m->random = m->final_random;
    m->work = m->variables.total_work = 0;
    m->error = MAD_UNPLACED;
    dk_mad_begin_use(m);
}

/* Each random number depends on how many were drawn before it. */
static bool has_drawn(const mad_model *m)
{
    return memcmp(&m->random, &m->final_random, sizeof m->random) != 0;
}

dk_status dk_mad_build(void *model, const dk_read_def *options, dk_lattice *lattice)
{
    mad_model *m = model;
    dk_trace *trace = &m->variables.trace;
    m->options = *options;
    start_afresh(m);
    m->placed.size = trace->uses.size = 0;
    trace->purpose = WHOLE_LATTICE;
    trace->recording = true;
    const dk_status status = dk_mad_failed_at(m, build(m, lattice), NULL);
    trace->recording = false;
    trace->current = status == DK_OK && !has_drawn(m);
    return status;
}

/* Build again, in the builder's own lattice, each element for which some value has changed. */
static bool revise_elements(building *b, dk_lattice *lattice)
{
    mad_model *m = b->m;
    const dk_lattice *made = b->builder.lattice;
    const size_t period = MAD_COUNT(mad_node, m->placed);
    uint32_t latest = WHOLE_LATTICE;
    for (size_t i = 0; i < MAD_COUNT(dk_use, m->variables.trace.uses); i++) {
        dk_use *use = MAD_ITEMS(dk_use, m->variables.trace.uses) + i;
        const double old = use->value;
        if (dk_evaluate(&m->variables, use->expression, &use->value) != DK_OK ||
            (use->value != old && use->purpose == WHOLE_LATTICE))
            return false;
        if (use->value == old || use->purpose == latest)
            continue;
        latest = use->purpose;
        if (append_element(b, MAD_ITEMS(mad_node, m->placed) + latest) != DK_OK)
            return false;
        dk_lattice_put_each(lattice, latest, period,
                            dk_lattice_element(made, dk_lattice_count(made) - 1));
    }
    return true;
}

bool dk_mad_revise(void *model, const dk_read_def *options, dk_lattice *scratch,
                   dk_lattice *lattice)
{
    mad_model *m = model;
    building b;
    m->options = *options;
    start_afresh(m);
    const mad_beam beam = dk_mad_beam_of(m, m->chosen.symbol);
    if (start_building(m, &beam, scratch, &b) != DK_OK)
        return false;
    b.builder.length = m->built_length;
    const bool revised = revise_elements(&b, lattice);
    (void)dk_mad_finish(&b.builder);
    return revised;
}
