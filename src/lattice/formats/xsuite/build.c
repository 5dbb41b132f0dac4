/* From the model to the lattice: the reference particle, the walk along the line, and the notes. */
#include "lattice/formats/xsuite/build.h"

#include "base/kinematics.h"
#include "lattice/formats/source.h"
#include "lattice/scheme.h"

#include <math.h>
#include <string.h>

enum { MAX_REPLICAS = 200, NOTE = 300 };

static const char *class_of(xs_view view)
{
    return dk_names_text(&view.model->class_names, view.record->class_name);
}

static dk_status remember(dk_names *names, const char *text)
{
    dk_symbol symbol = 0;
    return dk_names_add(names, text, strlen(text), &symbol);
}

dk_status dk_xs_append(xs_place *place, const dk_element *element)
{
    DK_TRY(*place->view.status);
    place->s += element->length;
    place->offset += element->length;
    return dk_lattice_append(place->lattice, element);
}

dk_status dk_xs_lacks(const char *what)
{
    return DK_FAIL(DK_BAD_INPUT, "Driftkick does not have %s", what);
}

dk_status dk_xs_steps(const xs_place *place, double kicks, dk_scheme usual, dk_scheme *scheme,
                      int *steps)
{
    const dk_scheme schemes[] = {usual,       DK_TEAPOT,      DK_YOSHIDA_6,
                                 DK_LEAPFROG, DK_FOREST_RUTH, DK_YOSHIDA_8};
    const double integrator = dk_xs_get(place->view, XS_INTEGRATOR);
    if (!(integrator >= 0 && integrator <= 5))
        return DK_FAIL(DK_BAD_INPUT, "there is no integrator %g", integrator);
    *scheme = schemes[(int)integrator];
    const double needed = ceil(fmax(kicks, 1) / dk_scheme_kicks(*scheme));
    if (needed > DK_MAX_STEPS)
        return DK_FAIL(DK_BAD_INPUT, "%g kicks are past the limit of %d steps", kicks,
                       DK_MAX_STEPS);
    *steps = (int)needed;
    return DK_OK;
}

static dk_status build_drift(xs_place *place)
{
    const xs_kind kind = place->view.record->kind;
    dk_element drift =
        dk_element_default(DK_DRIFT, place->name, place->weight * dk_xs_length(place->view));
    const bool exact = kind == XS_EXACT_DRIFT ||
                       (kind == XS_DRIFT && dk_xs_get(place->view, XS_MODEL) == 2) ||
                       place->view.model->exact_drifts;
    drift.drift = exact ? DK_DRIFT_EXACT : DK_DRIFT_EXPANDED;
    return place->part == XS_GAP ? dk_xs_append(place, &drift) : dk_xs_install(place, &drift, 0);
}

static dk_status build_marker(xs_place *place)
{
    const bool monitor = place->view.record->kind == XS_MONITOR;
    const dk_element marker = dk_element_default(monitor ? DK_MONITOR : DK_MARKER, place->name, 0);
    if (monitor)
        DK_TRY(remember(&place->monitors, class_of(place->view)));
    return dk_xs_append(place, &marker);
}

static dk_status build_collective(xs_place *place)
{
    DK_TRY(dk_refuse_collective(place->options, "it"));
    DK_TRY(remember(&place->switched_off, class_of(place->view)));
    return build_marker(place);
}

static dk_status build_lacked(xs_place *place)
{
    static const uint32_t strengths[] = {XS_CURRENT, XS_KNLL, XS_VOLT};
    bool idle = place->view.record->kind == XS_IDLE;
    for (size_t i = 0; i < DK_COUNT_OF(strengths); i++)
        idle = idle && dk_xs_get(place->view, strengths[i]) == 0;
    return idle ? build_marker(place) : dk_xs_lacks("elements of this class");
}

static dk_status build_place(xs_place *place)
{
    static const struct {
        xs_kind last;
        dk_status (*build)(xs_place *place);
    } builders[] = {{XS_MULTIPOLE, dk_xs_magnet},      {XS_MULTIPOLE_EDGE, dk_xs_edge},
                    {XS_WEDGE, dk_xs_wedge},           {XS_OLD_SOLENOID, dk_xs_solenoid},
                    {XS_RF_MULTIPOLE, dk_xs_rf},       {XS_EXACT_DRIFT, build_drift},
                    {XS_MONITOR, build_marker},        {XS_MISALIGNMENT, dk_xs_frame},
                    {XS_NEW_ENERGY, dk_xs_new_energy}, {XS_SECOND_ORDER_MAP, dk_xs_map},
                    {XS_RACETRACK, dk_xs_limit},       {XS_IDLE, build_lacked},
                    {XS_COLLECTIVE, build_collective}, {XS_LACKED, build_lacked}};
    const xs_kind kind = place->view.record->kind;
    if (place->part == XS_GAP && !(kind == XS_RBEND && dk_xs_get(place->view, XS_RBEND_MODEL) == 2))
        return build_drift(place);
    size_t row = 0;
    while (builders[row].last < kind)
        row++;
    return builders[row].build(place);
}

/* From a replica or a slice to the first record above it that is no replica. */
static dk_status go_to_parent(xs_view *view)
{
    for (int depth = 0; depth < MAX_REPLICAS; depth++) {
        if (view->record->parent == XS_NONE)
            return DK_FAIL(DK_BAD_INPUT, "its \"parent_name\" is not an element of the file");
        view->record = dk_xs_record(view->model, view->record->parent - 1);
        if (view->record->kind != XS_REPLICA)
            return DK_OK;
    }
    return DK_FAIL(DK_BAD_INPUT, "its parents are circular, or past the limit of %d", MAX_REPLICAS);
}

static dk_status go_to(xs_place *place, dk_symbol symbol)
{
    xs_model *model = place->own.model;
    place->name = dk_names_text(&model->names, symbol);
    place->own.record = dk_xs_record(model, symbol);
    if (place->own.record->kind == XS_REPLICA)
        DK_TRY(go_to_parent(&place->own));
    place->view = place->own;
    place->part = place->own.record->part;
    place->own.record->placed = true;
    const bool slice = place->part != XS_WHOLE;
    place->weight = slice ? dk_xs_get(place->own, XS_WEIGHT) : 1;
    place->offset = slice ? dk_xs_get(place->own, XS_SLICE_OFFSET) : 0;
    return slice ? go_to_parent(&place->view) : DK_OK;
}

/* A cavity's harmonic number needs it beforehand. */
static dk_status add_length(xs_place *place)
{
    const xs_kind kind = place->view.record->kind;
    const bool thin =
        kind == XS_MULTIPOLE && place->part != XS_GAP && dk_xs_get(place->view, XS_ISTHICK) <= 0;
    const bool takes_room = kind <= XS_MULTIPOLE ||
                            (kind >= XS_SOLENOID && kind <= XS_EXACT_DRIFT) ||
                            kind == XS_FIRST_ORDER_MAP || kind == XS_SECOND_ORDER_MAP;
    if (takes_room && !thin && place->part <= XS_GAP)
        place->line_length += place->weight * dk_xs_length(place->view);
    return DK_OK;
}

static dk_status walk(xs_place *place, dk_status (*visit)(xs_place *place))
{
    xs_model *model = place->own.model;
    const dk_symbol *line = (const dk_symbol *)model->line.data;
    for (size_t i = 0; i < model->line.size / sizeof *line; i++) {
        dk_status status = go_to(place, line[i]);
        status = status == DK_OK ? visit(place) : status;
        DK_TRY(dk_xs_blame(model, line[i], status == DK_OK ? *place->own.status : status));
    }
    return DK_OK;
}

static dk_status set_def(xs_place *place)
{
    xs_model *model = place->own.model;
    dk_lattice_def def = dk_lattice_def_default();
    def.amplitude_limit = model->xy_limit;
    DK_TRY(dk_reference_set_particle(&def.reference, "proton"));
    if (model->particle != XS_NONE) {
        const xs_view view = {model, dk_xs_record(model, model->particle - 1), place->own.status};
        const double mass = dk_xs_entry(view, XS_MASS0, 0, def.reference.mass);
        const double momentum = dk_xs_get(view, XS_P0C);
        const double by_gamma = mass * dk_xs_get(view, XS_GAMMA0);
        const double energy = dk_xs_moved(view, XS_GAMMA0)  ? by_gamma
                              : dk_xs_has(view, XS_ENERGY0) ? dk_xs_get(view, XS_ENERGY0)
                              : dk_xs_has(view, XS_KINETIC_ENERGY0)
                                  ? mass + dk_xs_get(view, XS_KINETIC_ENERGY0)
                              : momentum != 0 ? dk_energy_at(momentum, mass)
                                              : by_gamma;
        def.reference = (dk_reference){mass, dk_xs_entry(view, XS_Q0, 0, 1), energy, false};
        const bool other_species = dk_xs_entry(view, XS_CHI, 0, 1) != 1;
        DK_TRY(dk_xs_blame(model, model->particle - 1, *view.status));
        if (other_species)
            DK_TRY(dk_lattice_add_note(place->lattice,
                                       "the chi of particle_ref is left out: all particles have "
                                       "its mass0 and q0"));
    }
    dk_read_def_apply(place->options, &def.reference);
    place->reference = def.reference;
    return dk_lattice_set_def(place->lattice, &def);
}

static dk_status list_unused(const xs_model *model, dk_names *unused)
{
    for (dk_symbol r = 0; r < dk_names_count(&model->names); r++) {
        const xs_record *record = dk_xs_record(model, r);
        if (!record->placed || record->kind == XS_IDLE)
            continue;
        for (const xs_attribute *a = dk_xs_attribute(model, record->attributes); a;
             a = dk_xs_attribute(model, a->next)) {
            char text[DK_MAX_NAME];
            if (a->used || a->value == 0)
                continue;
            dk_format(text, sizeof text, "%s.%s",
                      dk_names_text(&model->class_names, record->class_name),
                      dk_names_text(&model->fields, a->field));
            DK_TRY(remember(unused, text));
        }
    }
    return DK_OK;
}

static dk_status note(dk_lattice *lattice, const char *what, const dk_names *names)
{
    char list[NOTE];
    if (dk_names_count(names) == 0)
        return DK_OK;
    dk_names_list(names, list, sizeof list);
    return dk_lattice_add_note(lattice, "%s: %s", what, list);
}

static dk_status build_and_count(xs_place *place)
{
    DK_TRY(build_place(place));
    const size_t end = dk_lattice_count(place->lattice);
    return dk_buffer_append(&place->own.model->ends, &end, sizeof end);
}

static dk_status build_all(xs_place *place, dk_names *unused)
{
    DK_TRY(set_def(place));
    DK_TRY(walk(place, add_length));
    place->own.model->line_length = place->line_length;
    place->own.model->ends.size = 0;
    DK_TRY(walk(place, build_and_count));
    DK_TRY(list_unused(place->own.model, unused));
    DK_TRY(
        note(place->lattice, "these collective elements are switched off", &place->switched_off));
    DK_TRY(note(place->lattice,
                "these monitors mark their places, and record nothing by themselves",
                &place->monitors));
    DK_TRY(note(place->lattice,
                "Xsuite's twiss shows other optics, as these of twiss_default are not followed",
                &place->own.model->twiss_defaults));
    return note(place->lattice, "these attributes have no effect", unused);
}

static void free_place(xs_place *place)
{
    dk_names_free(&place->switched_off);
    dk_names_free(&place->monitors);
}

/* False if some expression has no value. */
static bool mark_changes(xs_model *model)
{
    for (dk_symbol r = 0; r < dk_names_count(&model->names); r++) {
        xs_record *record = dk_xs_record(model, r);
        record->changed = false;
        for (xs_attribute *a = dk_xs_attribute(model, record->attributes); a;
             a = dk_xs_attribute(model, a->next)) {
            const double old = a->as_built;
            if (a->bound && dk_evaluate(&model->variables, a->expression, &a->as_built) != DK_OK)
                return false;
            record->changed = record->changed || a->as_built != old;
        }
    }
    return true;
}

dk_status dk_xs_build(void *model, const dk_read_def *options, dk_lattice *lattice)
{
    xs_model *m = model;
    dk_status reading = DK_OK;
    dk_names unused = {0};
    xs_place place = {.lattice = lattice, .options = options, .own = {m, NULL, &reading}};
    const dk_status status = build_all(&place, &unused);
    dk_names_free(&unused);
    free_place(&place);
    m->variables.trace.current = status == DK_OK && mark_changes(m);
    return status == DK_OK || m->culprit ? status : DK_FAIL_AT(status, "%s", m->path);
}

/* Build a place again, for its elements from `first` to `end`. Others depend on its length. */
static bool revise_place(xs_place *place, dk_lattice *lattice, size_t first, size_t end,
                         size_t period)
{
    const size_t made = dk_lattice_count(place->lattice);
    if (build_place(place) != DK_OK || *place->own.status != DK_OK ||
        dk_lattice_count(place->lattice) != made + end - first)
        return false;
    for (size_t i = first; i < end; i++) {
        const dk_element *element = dk_lattice_element(place->lattice, made + i - first);
        if (element->length != dk_lattice_element(lattice, i)->length)
            return false;
        dk_lattice_put_each(lattice, i, period, element);
    }
    return true;
}

static bool revise_places(xs_place *place, dk_lattice *lattice)
{
    const xs_model *model = place->own.model;
    const dk_symbol *line = (const dk_symbol *)model->line.data;
    const size_t *ends = (const size_t *)model->ends.data, count = model->line.size / sizeof *line;
    for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
        if (go_to(place, line[i]) != DK_OK)
            return false;
        if (place->own.record->changed || place->view.record->changed) {
            if (!revise_place(place, lattice, first, ends[i], ends[count - 1]))
                return false;
            continue;
        }
        for (size_t k = first; k < ends[i]; k++)
            place->s += dk_lattice_element(lattice, k)->length;
    }
    return true;
}

bool dk_xs_revise(void *model, const dk_read_def *options, dk_lattice *scratch, dk_lattice *lattice)
{
    xs_model *m = model;
    dk_status reading = DK_OK;
    xs_place place = {.lattice = scratch,
                      .options = options,
                      .line_length = m->line_length,
                      .own = {m, NULL, &reading}};
    const bool revised = mark_changes(m) &&
                         (m->particle == XS_NONE || !dk_xs_record(m, m->particle - 1)->changed) &&
                         set_def(&place) == DK_OK && revise_places(&place, lattice);
    free_place(&place);
    return revised;
}
