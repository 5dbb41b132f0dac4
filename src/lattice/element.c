#include "lattice/element.h"

#include "base/buffer.h"
#include "base/error.h"
#include "device/maths.h"

#include <math.h>
#include <stddef.h>

enum { MAX_EXPONENT = 64 };

dk_element dk_element_default(dk_element_kind kind, const char *name, double length)
{
    return (dk_element){
        .name = name,
        .kind = kind,
        .length = length,
        .field_scale = 1,
        .steps = kind == DK_MAGNET ? 10 : 0,
        .cavity = {.on = kind == DK_CAVITY || kind == DK_RF_MULTIPOLE, .slips = kind == DK_CAVITY}};
}

dk_element dk_element_sector_bend(const char *name, double length, double angle)
{
    dk_element bend = dk_element_default(DK_MAGNET, name, length);
    bend.angle = angle;
    return bend;
}

dk_element dk_element_rectangular_bend(const char *name, double length, double angle)
{
    dk_element bend = dk_element_sector_bend(name, length, angle);
    bend.faces[0].angle = bend.faces[1].angle = angle / 2;
    return bend;
}

dk_aperture dk_aperture_default(void)
{
    return (dk_aperture){.min = {-INFINITY, -INFINITY}, .max = {INFINITY, INFINITY}, .exponent = 2};
}

void dk_frames_misalign(double dx, double dy, double roll, dk_frame *entrance, dk_frame *exit)
{
    const dk_angle turn = dk_sincos(roll);
    *entrance = (dk_frame){.shift = {[DK_X] = -dx, [DK_Y] = -dy}};
    *exit = (dk_frame){.shift = {[DK_X] = dx, [DK_Y] = dy}};
    for (int i = 0; i < DK_COORDINATES; i++)
        entrance->matrix[i][i] = exit->matrix[i][i] = i < DK_ZETA ? turn.cos : 1;
    for (int i = DK_X; i <= DK_PX; i++) {
        entrance->matrix[i][i + 2] = exit->matrix[i + 2][i] = turn.sin;
        entrance->matrix[i + 2][i] = exit->matrix[i][i + 2] = -turn.sin;
    }
}

double dk_element_normal(const dk_element *element, int order)
{
    return element->normal && order <= element->order ? element->normal[order] : 0;
}

double dk_element_skew(const dk_element *element, int order)
{
    return element->skew && order <= element->order ? element->skew[order] : 0;
}

double dk_element_curvature(const dk_element *element)
{
    const bool thick = element->kind == DK_MAGNET && element->length != 0;
    return thick ? element->angle / element->length : 0;
}

bool dk_face_is_transport(const dk_face *face)
{
    return face->edge == DK_EDGE_MAD || face->edge == DK_EDGE_ELEGANT;
}

static dk_status check_range(const char *what, int value, int low, int high)
{
    if (value < low || value > high)
        return DK_FAIL(DK_BAD_INPUT, "the %s is %d; it must be from %d to %d", what, value, low,
                       high);
    return DK_OK;
}

static dk_status check_finite(const char *what, const double *values, int count)
{
    for (int i = 0; values && i < count; i++) {
        if (isfinite(values[i]))
            continue;
        const char *value = isnan(values[i]) ? "NaN" : "infinite";
        if (count == 1)
            return DK_FAIL(DK_BAD_INPUT, "the %s is %s; give it a finite value", what, value);
        return DK_FAIL(DK_BAD_INPUT, "the %s [%d] is %s; give it a finite value", what, i, value);
    }
    return DK_OK;
}

static dk_status check_choices(const dk_element *e)
{
    DK_TRY(check_range("kind", (int)e->kind, DK_MARKER, DK_RF_MULTIPOLE));
    DK_TRY(check_range("drift model", (int)e->drift, DK_DRIFT_EXPANDED, DK_DRIFT_FREE));
    DK_TRY(check_range("magnet model", (int)e->model, DK_MAGNET_DRIFT_KICK, DK_MAGNET_EXACT));
    DK_TRY(check_range("path model", (int)e->path, DK_PATH_TRUE, DK_PATH_AT_BEND));
    DK_TRY(check_range("radiation", (int)e->radiation, DK_RADIATION_OFF, DK_RADIATION_QUANTUM));
    DK_TRY(check_range("multipole order", e->order, 0, DK_MAX_ORDER));
    DK_TRY(check_range("flow", (int)e->integrator.flow, DK_FLOW_DRIFT,
                       e->model == DK_MAGNET_EXACT ? DK_FLOW_BEND : DK_FLOW_MATRIX));
    DK_TRY(check_range("scheme", (int)e->integrator.scheme, DK_FOREST_RUTH, DK_YOSHIDA_8));
    DK_TRY(check_range("cavity model", (int)e->cavity.model, DK_CAVITY_GAP, DK_CAVITY_STANDING));
    DK_TRY(check_range("choice of coordinates", (int)e->matrix_coordinates, DK_MATRIX_OURS,
                       DK_MATRIX_ELEGANT));
    const bool stated = e->kind == DK_MAGNET && (e->model < DK_MAGNET_PARAXIAL || e->straight_body);
    return check_range("number of steps", e->steps, stated, DK_MAX_STEPS);
}

static dk_status check_numbers(const dk_element *e)
{
    const struct {
        const char *what;
        const double *values;
        int count;
    } fields[] = {{"length", &e->length, 1},
                  {"normal strength", e->normal, e->order + 1},
                  {"skew strength", e->skew, e->order + 1},
                  {"bending angle", &e->angle, 1},
                  {"vertical angle", &e->vertical_angle, 1},
                  {"kick", e->kick, 2},
                  {"field scale", &e->field_scale, 1},
                  {"dipole error", &e->dipole_error, 1},
                  {"gap", &e->gap, 1},
                  {"quadrupole fringe integral", e->quad_fringe_integrals, DK_FRINGE_INTEGRALS},
                  {"solenoid strength", &e->solenoid, 1},
                  {"voltage", &e->cavity.voltage, 1},
                  {"frequency", &e->cavity.frequency, 1},
                  {"time lag", &e->cavity.time_lag, 1},
                  {"phase lag", &e->cavity.phase_lag, 1},
                  {"matrix entry", e->matrix, 36},
                  {"tilt", &e->tilt, 1},
                  {"flow's dipole", &e->integrator.dipole, 1},
                  {"flow's gradient", &e->integrator.gradient, 1},
                  {"straight body", (const double *)e->straight_body, 6},
                  {"misalignment", (const double *)e->misalignment, 12},
                  {"patch", (const double *)e->patch, 12},
                  {"thin length", &e->thin_length, 1},
                  {"change of energy", &e->energy_change, 1},
                  {"normal phase", e->normal_phase, e->order + 1},
                  {"skew phase", e->skew_phase, e->order + 1},
                  {"offset", e->offset, 6},
                  {"tensor entry", e->tensor, 216}};
    for (size_t i = 0; i < DK_COUNT_OF(fields); i++)
        DK_TRY(check_finite(fields[i].what, fields[i].values, fields[i].count));
    return DK_OK;
}

static dk_status check_end(const dk_element *e, const dk_face *face, const dk_frame *frame)
{
    DK_TRY(check_finite("face angle", &face->angle, 1));
    DK_TRY(check_finite("fringe integral", &face->fringe_integral, 1));
    DK_TRY(check_finite("face curvature", &face->curvature, 1));
    DK_TRY(check_range("edge model", (int)face->edge, DK_EDGE_BROWN, DK_EDGE_ELEGANT));
    DK_TRY(check_finite("field at a face", &face->excess, 1));
    DK_TRY(check_finite("feed-down angle", &face->feed_down, 1));
    DK_TRY(check_range("quadrupole fringe", (int)face->quad_fringe, DK_QUAD_FRINGE_OFF,
                       DK_QUAD_FRINGE_WITH_DIPOLES));
    if (face->quad_fringe == DK_QUAD_FRINGE_SOFT && !e->quad_fringe_integrals)
        return DK_FAIL(DK_BAD_INPUT, "a soft quadrupole fringe needs its integrals");
    if (!frame)
        return DK_OK;
    for (int row = 0; row < DK_COORDINATES; row++)
        DK_TRY(check_finite("rotation entry", frame->matrix[row], DK_COORDINATES));
    return check_finite("shift", frame->shift, DK_COORDINATES);
}

static dk_status check_aperture(const dk_aperture *aperture)
{
    const bool oval = aperture->half_axis[0] != 0 || aperture->half_axis[1] != 0;
    for (int i = 0; i < 2; i++) {
        if (isnan(aperture->min[i]) || isnan(aperture->max[i]))
            return DK_FAIL(DK_BAD_INPUT, "an aperture limit is NaN; use infinity for no limit");
        if (oval && !(aperture->half_axis[i] > 0))
            return DK_FAIL(DK_BAD_INPUT, "an aperture's half axis is %g; both must be positive",
                           aperture->half_axis[i]);
    }
    DK_TRY(check_finite("aperture's center", aperture->center, 2));
    DK_TRY(check_finite("aperture's flat", aperture->flat, 2));
    if (aperture->vertex_count != 0) {
        DK_TRY(check_range("aperture's number of vertices",
                           aperture->vertices ? aperture->vertex_count : 0, 3, DK_MAX_VERTICES));
        DK_TRY(check_finite("aperture's vertex", aperture->vertices, 2 * aperture->vertex_count));
    }
    return oval ? check_range("aperture's exponent", aperture->exponent, 1, MAX_EXPONENT) : DK_OK;
}

/* A field that the element's kind has no use for would vanish in silence. */
static dk_status check_kind(const dk_element *e)
{
    const bool magnet = e->kind == DK_MAGNET || e->kind == DK_THIN_MAGNET;
    const bool rf = e->kind == DK_RF_MULTIPOLE;
    bool fields = false;
    for (int n = 0; n <= e->order; n++)
        fields = fields || dk_element_normal(e, n) != 0 || dk_element_skew(e, n) != 0;
    const struct {
        const char *what;
        bool given, used;
    } parts[] = {
        {"multipoles or bending angle", fields, magnet || rf},
        {"multipoles or bending angle", e->angle != 0, magnet},
        {"vertical angle", e->vertical_angle != 0, e->kind == DK_THIN_MAGNET},
        {"kick", e->kick[0] != 0 || e->kick[1] != 0, magnet || e->kind == DK_CORRECTOR},
        {"solenoid strength", e->solenoid != 0, e->kind == DK_SOLENOID},
        {"voltage", e->cavity.voltage != 0, e->kind == DK_CAVITY || rf},
        {"phases of multipoles", e->normal_phase || e->skew_phase, rf},
        {"change of energy", e->energy_change != 0, e->kind == DK_CAVITY || e->kind == DK_MARKER},
        {"patch", e->patch != NULL, e->kind == DK_PATCH},
        {"straight body", e->straight_body != NULL,
         e->kind == DK_MAGNET && e->model >= DK_MAGNET_PARAXIAL},
        {"matrix", e->matrix || e->offset || e->tensor, e->kind == DK_MATRIX},
        {"length, unless its drift is skipped", e->length != 0,
         e->kind != DK_THIN_MAGNET || e->drift == DK_DRIFT_SKIPPED}};
    for (size_t i = 0; i < DK_COUNT_OF(parts); i++)
        if (parts[i].given && !parts[i].used)
            return DK_FAIL(DK_BAD_INPUT, "an element of this kind takes no %s", parts[i].what);
    return DK_OK;
}

static dk_status check_rotation(const char *what, const dk_patch *patch)
{
    if (!patch)
        return DK_OK;
    const dk_patch unit = dk_patch_then(dk_patch_inverse(*patch), *patch);
    for (int n = 0; n < 9; n++)
        if (fabs(unit.rotation[n / 3][n % 3] - (n / 3 == n % 3)) > 1e-6)
            return DK_FAIL(DK_BAD_INPUT,
                           "the %s's rotation is not orthonormal; make it from angles", what);
    return DK_OK;
}

dk_status dk_element_check(const dk_element *element)
{
    DK_TRY(check_choices(element));
    DK_TRY(check_numbers(element));
    DK_TRY(check_kind(element));
    DK_TRY(check_rotation("misalignment", element->misalignment));
    DK_TRY(check_rotation("patch", element->patch));
    DK_TRY(check_end(element, &element->faces[0], element->entrance));
    DK_TRY(check_end(element, &element->faces[1], element->exit));
    if (element->aperture)
        DK_TRY(check_aperture(element->aperture));
    if (element->field_scale <= 0)
        return DK_FAIL(DK_BAD_INPUT, "the field scale is %g; it must be positive",
                       element->field_scale);
    if (element->kind == DK_MATRIX && !element->matrix)
        return DK_FAIL(DK_BAD_INPUT, "a matrix element needs its matrix");
    if (element->kind == DK_PATCH && !element->patch)
        return DK_FAIL(DK_BAD_INPUT, "a change of frame needs its patch");
    if (element->kind == DK_MAGNET && element->length == 0 &&
        (element->angle != 0 || element->kick[0] != 0 || element->kick[1] != 0))
        return DK_FAIL(DK_BAD_INPUT, "a thick magnet of zero length cannot bend or kick; give it a "
                                     "length, or make it a thin multipole or a corrector");
    return DK_OK;
}
