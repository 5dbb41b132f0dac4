#include "lattice/formats/xsuite/model.h"

#include "device/maths.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The first pattern that fits a class's name counts. */
static const struct {
    const char *pattern;
    xs_kind kind;
    xs_part part;
} classes[] = {{"Drift?(Exact)Slice*", XS_SLICE, XS_GAP},
               {"ThinSlice*Entry", XS_SLICE, XS_ENTRY},
               {"ThinSlice*Exit", XS_SLICE, XS_EXIT},
               {"ThinSlice*", XS_SLICE, XS_THIN},
               {"ThickSlice*", XS_SLICE, XS_THICK},
               {"Replica", XS_REPLICA, XS_WHOLE},
               {"@(Drift|Device)", XS_DRIFT, XS_WHOLE},
               {"DriftExact", XS_EXACT_DRIFT, XS_WHOLE},
               {"?(Touschek|BeamGas)Marker", XS_MARKER, XS_WHOLE},
               {"@(Bend|CombinedFunctionMagnet)", XS_BEND, XS_WHOLE},
               {"RBend", XS_RBEND, XS_WHOLE},
               {"Magnet", XS_MAGNET, XS_WHOLE},
               {"Quadrupole", XS_QUADRUPOLE, XS_WHOLE},
               {"Sextupole", XS_SEXTUPOLE, XS_WHOLE},
               {"Octupole", XS_OCTUPOLE, XS_WHOLE},
               {"@(Multipole|SimpleThinBend|SimpleThinQuadrupole)", XS_MULTIPOLE, XS_WHOLE},
               {"DipoleEdge", XS_DIPOLE_EDGE, XS_WHOLE},
               {"MagnetEdge", XS_MAGNET_EDGE, XS_WHOLE},
               {"MultipoleEdge", XS_MULTIPOLE_EDGE, XS_WHOLE},
               {"Wedge", XS_WEDGE, XS_WHOLE},
               {"@(Uniform|Variable)Solenoid", XS_SOLENOID, XS_WHOLE},
               {"Solenoid", XS_OLD_SOLENOID, XS_WHOLE},
               {"Cavity", XS_CAVITY, XS_WHOLE},
               {"CrabCavity", XS_CRAB_CAVITY, XS_WHOLE},
               {"RFMultipole", XS_RF_MULTIPOLE, XS_WHOLE},
               {"@(Translation|XYShift)", XS_TRANSLATION, XS_WHOLE},
               {"Rotation", XS_ROTATION, XS_WHOLE},
               {"SRotation", XS_S_ROTATION, XS_WHOLE},
               {"XRotation", XS_X_ROTATION, XS_WHOLE},
               {"YRotation", XS_Y_ROTATION, XS_WHOLE},
               {"Misalignment", XS_MISALIGNMENT, XS_WHOLE},
               {"@(TimeDelay|ZetaShift)", XS_DELAY, XS_WHOLE},
               {"ReferenceEnergy@(Increase|Change)", XS_NEW_ENERGY, XS_WHOLE},
               {"FirstOrderTaylorMap", XS_FIRST_ORDER_MAP, XS_WHOLE},
               {"SecondOrderTaylorMap", XS_SECOND_ORDER_MAP, XS_WHOLE},
               {"Limit@(Rect|Ellipse|Polygon)", XS_LIMIT, XS_WHOLE},
               {"LimitRectEllipse", XS_RECT_ELLIPSE, XS_WHOLE},
               {"LimitRacetrack", XS_RACETRACK, XS_WHOLE},
               {"*Monitor", XS_MONITOR, XS_WHOLE},
               {"Particles", XS_PARTICLE, XS_WHOLE},
               {"@(Wire|Elens|NonLinearLens|ACDipole)", XS_IDLE, XS_WHOLE},
               {"@(BeamBeam|SpaceCharge|Wake|IBS|ElectronCloud|TransverseDamper|BeamInteraction)*",
                XS_COLLECTIVE, XS_WHOLE},
               {"*", XS_LACKED, XS_WHOLE}};

dk_status dk_xs_model_create(const char *path, xs_model **out)
{
#define XS_FIELD_NAME(code, name) name,
    static const char *const names[] = {XS_FIELDS(XS_FIELD_NAME)};
    xs_model *model = *out = calloc(1, sizeof *model);
    if (!model)
        return DK_OUT_OF_MEMORY();
    model->path = strdup(path);
    dk_variables_touch(&model->variables);
    model->variables.external = dk_xs_external;
    model->variables.user = model;
    dk_symbol symbol = 0;
    for (size_t i = 0; i < DK_COUNT_OF(names); i++)
        DK_TRY(dk_names_add(&model->fields, names[i], strlen(names[i]), &symbol));
    return model->path ? DK_OK : DK_OUT_OF_MEMORY();
}

void dk_xs_model_destroy(void *model)
{
    xs_model *m = model;
    if (!m)
        return;
    for (size_t i = 0; i < m->tables.size / sizeof(dk_buffer); i++)
        dk_buffer_free((dk_buffer *)m->tables.data + i);
    dk_names *const names[] = {&m->fields, &m->class_names, &m->names, &m->functions,
                               &m->twiss_defaults};
    dk_buffer *const buffers[] = {&m->records, &m->attributes, &m->classes,
                                  &m->ends,    &m->line,       &m->tables};
    for (size_t i = 0; i < DK_COUNT_OF(names); i++)
        dk_names_free(names[i]);
    for (size_t i = 0; i < DK_COUNT_OF(buffers); i++)
        dk_buffer_free(buffers[i]);
    dk_variables_free(&m->variables);
    free(m->path);
    free(m);
}

xs_record *dk_xs_record(const xs_model *model, dk_symbol symbol)
{
    return (xs_record *)model->records.data + symbol;
}

xs_attribute *dk_xs_attribute(const xs_model *model, uint32_t link)
{
    return link == XS_NONE ? NULL : (xs_attribute *)model->attributes.data + (link - 1);
}

dk_status dk_xs_add_record(xs_model *model, const char *name, const char *class_name,
                           dk_symbol *symbol)
{
    xs_record record = {0};
    DK_TRY(dk_names_add(&model->class_names, class_name, strlen(class_name), &record.class_name));
    if (record.class_name == model->classes.size) {
        uint8_t row = 0;
        while (row + 1U < DK_COUNT_OF(classes) &&
               fnmatch(classes[row].pattern, class_name, FNM_EXTMATCH) != 0)
            row++;
        DK_TRY(dk_buffer_append(&model->classes, &row, sizeof row));
    }
    const uint8_t row = (uint8_t)model->classes.data[record.class_name];
    record.kind = classes[row].kind;
    record.part = classes[row].part;
    DK_TRY(dk_buffer_reserve(&model->records, sizeof record));
    DK_TRY(dk_names_add(&model->names, name, strlen(name), symbol));
    if (*symbol == model->records.size / sizeof record)
        model->records.size += sizeof record;
    *dk_xs_record(model, *symbol) = record;
    return DK_OK;
}

dk_status dk_xs_field(xs_model *model, const xs_record *record, const char *name, size_t length,
                      uint32_t *field)
{
    const size_t hidden = length > 0 && name[0] == '_';
    DK_TRY(dk_names_add(&model->fields, name + hidden, length - hidden, field));
    if (record->kind == XS_DIPOLE_EDGE && *field == XS_H)
        *field = XS_K;
    return DK_OK;
}

dk_status dk_xs_add_attribute(xs_model *model, xs_record *record, xs_attribute attribute)
{
    if (++record->count > XS_MAX_ATTRIBUTES)
        return DK_FAIL(DK_BAD_INPUT, "it has more numbers than the limit of %d", XS_MAX_ATTRIBUTES);
    attribute.next = record->attributes;
    DK_TRY(dk_buffer_append(&model->attributes, &attribute, sizeof attribute));
    record->attributes = (uint32_t)(model->attributes.size / sizeof attribute);
    return DK_OK;
}

xs_attribute *dk_xs_find(const xs_model *model, const xs_record *record, uint32_t field, int index)
{
    xs_attribute *a = dk_xs_attribute(model, record->attributes);
    while (a && (a->field != field || a->index != index))
        a = dk_xs_attribute(model, a->next);
    return a;
}

static double value_of(xs_view view, xs_attribute *a)
{
    dk_variables *variables = &view.model->variables;
    a->used = true;
    if (!a->bound)
        return a->value;
    if (a->known != variables->revision && *view.status == DK_OK) {
        *view.status = dk_evaluate(variables, a->expression, &a->latest);
        a->known = *view.status == DK_OK ? variables->revision : 0;
    }
    return a->stored && a->latest == a->at_first ? a->value : a->latest;
}

bool dk_xs_has(xs_view view, uint32_t field)
{
    return dk_xs_find(view.model, view.record, field, 0) != NULL;
}

double dk_xs_entry(xs_view view, uint32_t field, int index, double absent)
{
    xs_attribute *attribute = dk_xs_find(view.model, view.record, field, index);
    return attribute ? value_of(view, attribute) : absent;
}

double dk_xs_get(xs_view view, uint32_t field)
{
    return dk_xs_entry(view, field, 0, 0);
}

bool dk_xs_moved(xs_view view, uint32_t field)
{
    xs_attribute *a = dk_xs_find(view.model, view.record, field, 0);
    return a && value_of(view, a) != (a->stored ? a->value : a->at_first);
}

int dk_xs_array(xs_view view, uint32_t field, double *values, int capacity)
{
    int count = 0;
    for (xs_attribute *a = dk_xs_attribute(view.model, view.record->attributes); a;
         a = dk_xs_attribute(view.model, a->next)) {
        if (a->field != field)
            continue;
        if (a->index >= capacity) {
            *view.status = DK_FAIL(DK_BAD_INPUT, "%s has more entries than the limit of %d",
                                   dk_names_text(&view.model->fields, field), capacity);
            return 0;
        }
        for (; count <= a->index; count++)
            values[count] = 0;
        values[a->index] = value_of(view, a);
    }
    return count;
}

double dk_xs_length(xs_view view)
{
    if (view.record->kind != XS_RBEND || !dk_xs_has(view, XS_LENGTH_STRAIGHT))
        return dk_xs_get(view, XS_LENGTH);
    (void)dk_xs_get(view, XS_LENGTH);
    const double straight = dk_xs_get(view, XS_LENGTH_STRAIGHT);
    const double half = dk_xs_get(view, XS_ANGLE) / 2;
    const double sinc = half == 0 ? 1 : dk_sincos(half).sin / half;
    return straight / (sinc * dk_sincos(dk_xs_get(view, XS_ANGLE_DIFF) / 2).cos);
}

double dk_xs_angle(xs_view view)
{
    if (dk_xs_moved(view, XS_H) || !dk_xs_has(view, XS_ANGLE))
        return dk_xs_get(view, XS_H) * dk_xs_length(view);
    return dk_xs_get(view, XS_ANGLE);
}

double dk_xs_curvature(xs_view view)
{
    const double length = dk_xs_length(view);
    return length == 0 ? 0 : dk_xs_angle(view) / length;
}

double dk_xs_k0(xs_view view)
{
    const double k0 = dk_xs_get(view, XS_K0);
    const bool from_h = dk_xs_entry(view, XS_K0_FROM_H, 0, !dk_xs_has(view, XS_K0)) != 0;
    return from_h && !dk_xs_moved(view, XS_K0) ? dk_xs_curvature(view) : k0;
}

dk_status dk_xs_blame(xs_model *model, dk_symbol record, dk_status status)
{
    if (status == DK_OK)
        return DK_OK;
    const char *name = dk_names_text(&model->names, record);
    name += name[0] == XS_PARTICLE_PREFIX[0];
    if (model->culprit)
        dk_format(model->culprit, XS_CULPRIT, "\"%s\":", name);
    return DK_FAIL_AT(status, "%s '%s'",
                      dk_names_text(&model->class_names, dk_xs_record(model, record)->class_name),
                      name);
}
