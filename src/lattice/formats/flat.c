#include "lattice/formats/flat.h"

#include "base/constants.h"
#include "base/error.h"
#include "io/fields.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

void dk_flat_begin(dk_source *source)
{
    const double mass = DK_ELECTRON_MASS / 1e9; /* [GeV] */
    const double c_gamma = 4 * DK_PI * DK_ELECTRON_RADIUS / (3 * mass * mass * mass);
    source->def.reference.light_speed = true;
    source->def.apertures = false;
    source->def.amplitude_limit = INFINITY;
    source->def.radiation_scale = 8.846056192e-5 / c_gamma;
}

void dk_flat_reset(dk_flat_element *flat, const char *name)
{
    *flat = (dk_flat_element){.element = dk_element_default(DK_DRIFT, NULL, 0),
                              .limits = {{NAN, NAN}, {NAN, NAN}}};
    dk_format(flat->name, sizeof flat->name, "%s", name);
    flat->element.steps = 1;
    flat->element.faces[0].edge = flat->element.faces[1].edge = DK_EDGE_TRACKCPP;
    for (int i = 0; i < 6; i++)
        flat->matrix[i][i] = flat->frames[0].matrix[i][i] = flat->frames[1].matrix[i][i] = 1;
}

dk_status dk_flat_numbers(char **cursor, const char *what, double *values, int count, bool infinite)
{
    for (int i = 0; i < count; i++) {
        const char *word = dk_next_word(cursor);
        if (!word)
            return DK_FAIL(DK_BAD_INPUT, "%s has %d of its %d numbers; is the file truncated?",
                           what, i, count);
        if (!dk_parse_field(word, &values[i]) || isnan(values[i]) ||
            (isinf(values[i]) && !infinite))
            return DK_FAIL(DK_BAD_INPUT, "%s has '%.40s', which is not a finite number", what,
                           word);
    }
    return DK_OK;
}

dk_status dk_flat_whole(double value, const char *what, int *whole)
{
    if (value != floor(value) || fabs(value) > INT_MAX)
        return DK_FAIL(DK_BAD_INPUT, "%s is %g; it must be a whole number", what, value);
    *whole = (int)value;
    return DK_OK;
}

dk_status dk_flat_order(dk_flat_element *flat, double order, int *index)
{
    DK_TRY(dk_flat_whole(order, "the multipole order", index));
    if (*index < 0 || *index > DK_MAX_ORDER)
        return DK_FAIL(DK_BAD_INPUT, "the multipole order is outside the dipole to order %d",
                       DK_MAX_ORDER);
    flat->element.order = *index > flat->element.order ? *index : flat->element.order;
    return DK_OK;
}

/* trackcpp checks after each element. It loses a particle on a rectangle's edge, and keeps one on
 * an oval's. A maximum alone stands for both sides. False if nothing is limited. */
static bool make_aperture(const dk_flat_element *flat, dk_aperture *aperture)
{
    bool limited = false;
    *aperture = dk_aperture_default();
    aperture->after_exit = true;
    for (int i = 0; i < 2; i++) {
        const double max = fmin(flat->limits[i][1], DBL_MAX);
        const double min = isnan(flat->limits[i][0]) ? -max : fmax(flat->limits[i][0], -DBL_MAX);
        limited = limited || min > -DBL_MAX || max < DBL_MAX;
        if (flat->chamber_shape == 0) {
            aperture->min[i] = nextafter(min, INFINITY);
            aperture->max[i] = nextafter(max, -INFINITY);
        } else {
            aperture->center[i] = min / 2 + max / 2;
            aperture->half_axis[i] = (max / 2 - min / 2) * (1 + 2 * DBL_EPSILON);
            aperture->exponent = flat->chamber_shape;
        }
    }
    return limited;
}

/* NULL for the identity. */
static const dk_frame *make_frame(dk_frame *frame)
{
    bool identity = true;
    dk_vector_from_at(frame->shift);
    dk_matrix_from_at(frame->matrix);
    for (int i = 0; i < 36; i++)
        identity =
            identity && frame->shift[i % 6] == 0 && frame->matrix[i / 6][i % 6] == (i % 7 == 0);
    return identity ? NULL : frame;
}

dk_status dk_flat_append(dk_source *source, dk_flat_element *flat)
{
    dk_element e = flat->element;
    dk_aperture aperture;
    e.name = flat->name;
    e.aperture = make_aperture(flat, &aperture) ? &aperture : NULL;
    e.entrance = flat->framed ? make_frame(&flat->frames[0]) : NULL;
    e.exit = flat->framed ? make_frame(&flat->frames[1]) : NULL;
    if (e.kind == DK_MAGNET || e.kind == DK_THIN_MAGNET) {
        e.normal = flat->normal;
        e.skew = flat->skew;
    }
    if (e.kind == DK_MATRIX) {
        dk_matrix_from_at(flat->matrix);
        e.matrix = flat->matrix[0];
        e.steps = e.length > 0 ? e.steps : 0;
    }
    if (e.kind == DK_MARKER) {
        e.drift = DK_DRIFT_SKIPPED;
        e.kind = strncasecmp(e.name, "bpm", 3) == 0 ? DK_MONITOR : DK_MARKER;
    }
    return dk_lattice_append(source->lattice, &e);
}
