/* MAD's apertures, as its TRACK takes them: a size that is not positive is no limit. */
#include "base/constants.h"
#include "base/error.h"
#include "device/maths.h"
#include "io/fields.h"
#include "io/text_file.h"
#include "lattice/formats/mad_elements/draft.h"

#include <string.h>
#include <strings.h>

enum { NONE = 4, QUARTER_VERTICES = 33, MAX_LINES = 10 * DK_MAX_VERTICES };

/* Which of APERTURE's values are the half sides of a rectangle, and the half axes of an oval. */
typedef struct {
    const char *name;
    int side[2], axis[2];
} shape;

enum { CIRCLE, ELLIPSE, RECTANGLE, RACETRACK, OCTAGON };

static const shape SHAPES[] = {[CIRCLE] = {"circle", {NONE, NONE}, {0, 0}},
                               [ELLIPSE] = {"ellipse", {NONE, NONE}, {0, 1}},
                               [RECTANGLE] = {"rectangle", {0, 1}, {NONE, NONE}},
                               [RACETRACK] = {"racetrack", {0, 1}, {2, 3}},
                               [OCTAGON] = {"octagon", {0, 1}, {NONE, NONE}},
                               {"rectcircle", {0, 1}, {2, 2}},
                               {"lhcscreen", {0, 1}, {2, 2}},
                               {"rectellipse", {0, 1}, {2, 3}}};

static const shape *shape_named(const char *name)
{
    for (size_t i = 0; i < DK_COUNT_OF(SHAPES); i++)
        if (strcasecmp(name, SHAPES[i].name) == 0)
            return &SHAPES[i];
    return NULL;
}

/* A polygon with both symmetries, from its first `count` vertices, which are in one quarter. */
static void mirror_quarter(dk_mad_draft *d, int count)
{
    for (int i = count; i < 4 * count; i++) {
        const int quarter = i / count, from = quarter % 2 ? count - 1 - i % count : i % count;
        d->vertices[i][0] = (quarter == 3 ? 1 : -1) * d->vertices[from][0];
        d->vertices[i][1] = (quarter == 1 ? 1 : -1) * d->vertices[from][1];
    }
    d->aperture = dk_aperture_default();
    d->aperture.vertex_count = 4 * count;
}

/* The two angles are those at which the centre sees the ends of a cut corner. */
static dk_status set_octagon(dk_mad_draft *d, const double size[4])
{
    if (!(size[0] > 0 && size[1] > 0 && 0 <= size[2] && size[2] <= size[3] &&
          size[3] <= DK_PI / 2 + 1e-6))
        return DK_FAIL(DK_BAD_INPUT, "an OCTAGON needs its half width and half height, then two "
                                     "rising angles from 0 to pi / 2");
    d->vertices[0][0] = size[0];
    d->vertices[0][1] = fmin(size[0] * dk_tan(fmin(size[2], 1.5707)), size[1]);
    d->vertices[1][0] = fmin(size[1] * dk_tan(fmin(DK_PI / 2 - size[3], 1.5707)), size[0]);
    d->vertices[1][1] = size[1];
    mirror_quarter(d, 2);
    return DK_OK;
}

/* About the origin. */
static dk_status set_shape(dk_mad_draft *d, const shape *form, const double size[NONE + 1])
{
    dk_aperture *a = &d->aperture;
    if (form == &SHAPES[OCTAGON])
        return set_octagon(d, size);
    const bool oval = size[form->axis[0]] > 0 && size[form->axis[1]] > 0;
    for (int i = 0; i < 2; i++) {
        const double side = size[form->side[i]], axis = size[form->axis[i]];
        a->max[i] = side > 0 ? side : INFINITY;
        if (oval && form == &SHAPES[RACETRACK]) {
            a->half_axis[i] = fmin(axis, a->max[i]);
            a->flat[i] = fmax(side - axis, 0);
        } else if (oval) {
            a->half_axis[i] = axis;
        } else if (axis > 0 && form != &SHAPES[RACETRACK]) {
            a->max[i] = fmin(a->max[i], axis);
        }
        a->min[i] = -a->max[i];
    }
    return DK_OK;
}

static dk_status set_polygon(dk_mad_draft *d, const dk_mad_attribute *x, const dk_mad_attribute *y)
{
    if (!x || !y || x->count != y->count || x->count < 3 || x->count > DK_MAX_VERTICES)
        return DK_FAIL(DK_BAD_INPUT,
                       "APER_VX and APER_VY must have the same number of values, from 3 to %d",
                       DK_MAX_VERTICES);
    for (int i = 0; i < x->count; i++) {
        d->vertices[i][0] = x->values[i];
        d->vertices[i][1] = y->values[i];
    }
    d->aperture.vertex_count = x->count;
    return DK_OK;
}

static dk_status read_vertices(dk_mad_draft *d, dk_input *input)
{
    for (int count = 0;;) {
        char *line = NULL;
        DK_TRY(dk_input_line(input, &line));
        if (!line)
            break;
        if (input->line > MAX_LINES)
            return DK_FAIL(DK_BAD_INPUT, "%s: there are more than the limit of %d lines",
                           input->path, MAX_LINES);
        for (const char *word; (word = dk_next_word(&line)); count++)
            if (count == 2 * DK_MAX_VERTICES ||
                !dk_parse_field(word, &d->vertices[count / 2][count % 2]))
                return DK_FAIL(DK_BAD_INPUT, "%s:%zu: an outline is up to %d pairs of x and y",
                               input->path, input->line, DK_MAX_VERTICES);
        d->aperture.vertex_count = count / 2;
    }
    return d->aperture.vertex_count >= 3
               ? DK_OK
               : DK_FAIL(DK_BAD_INPUT, "%s: an outline needs 3 vertices or more", input->path);
}

/* Any other APERTYPE names a file, beside the lattice or in the working folder. */
static dk_status read_outline(dk_mad_draft *d, const char *name)
{
    enum { MAX_BYTES = 1 << 17 };
    char path[PATH_MAX];
    const bool found = dk_lies_beside(d->builder->path ? d->builder->path : "", name, path) ||
                       dk_lies_beside("", name, path);
    if (!found || dk_file_facts_of(path).size > MAX_BYTES)
        return DK_FAIL(DK_BAD_INPUT,
                       "the APERTYPE '%.80s' is not CIRCLE, ELLIPSE, RECTANGLE, RECTCIRCLE, "
                       "LHCSCREEN, RECTELLIPSE, RACETRACK, OCTAGON or a file of x and y",
                       name);
    DK_TRY(dk_lattice_add_called_file(d->builder->lattice, path));
    dk_input input = {0};
    dk_status status = dk_input_open(&input, path);
    if (status == DK_OK)
        status = read_vertices(d, &input);
    dk_input_close(&input);
    return status;
}

/* Its oval is inscribed, so the polygon is smaller by up to 3e-4 of its size. */
static void make_polygon(dk_mad_draft *d)
{
    static const double FAR = 1e3; /* [m] */
    const dk_aperture *a = &d->aperture;
    const bool oval = a->half_axis[0] > 0;
    const int count = oval ? QUARTER_VERTICES : 1;
    for (int k = 0; k < count; k++) {
        const dk_angle at = dk_sincos(k * DK_PI / 2 / (QUARTER_VERTICES - 1));
        for (int i = 0; i < 2; i++)
            d->vertices[k][i] =
                fmin(a->max[i], oval ? a->flat[i] + a->half_axis[i] * (i ? at.sin : at.cos) : FAR);
    }
    mirror_quarter(d, count);
}

static void swap(double pair[2])
{
    const double first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

static void turn(double point[2], dk_angle by)
{
    const double x = point[0], y = point[1];
    point[0] = by.cos * x - by.sin * y;
    point[1] = by.sin * x + by.cos * y;
}

/* Rolled about its own centre, which then moves from the origin. */
static void place(dk_mad_draft *d, double roll, const double center[2])
{
    dk_aperture *a = &d->aperture;
    const dk_angle by = roll != 0 ? dk_sincos(roll) : (dk_angle){.cos = 1};
    const bool round = a->half_axis[0] == a->half_axis[1] && a->flat[0] == 0 && a->flat[1] == 0 &&
                       a->half_axis[0] > 0 && a->half_axis[0] <= fmin(a->max[0], a->max[1]);
    if (a->vertex_count == 0 && fabs(by.cos) < 1e-6) {
        swap(a->min), swap(a->max), swap(a->half_axis), swap(a->flat);
    } else if (a->vertex_count == 0 && fabs(by.sin) > 1e-6 && !round) {
        make_polygon(d);
    }
    for (int k = 0; k < a->vertex_count; k++) {
        turn(d->vertices[k], by);
        d->vertices[k][0] += center[0];
        d->vertices[k][1] += center[1];
    }
    for (int i = 0; i < 2; i++) {
        a->min[i] += center[i];
        a->max[i] += center[i];
        a->center[i] = a->half_axis[0] > 0 ? center[i] : 0;
    }
    a->vertices = a->vertex_count > 0 ? d->vertices[0] : NULL;
}

/* Leaves the aperture open if the element has none. */
static dk_status set_outline(dk_mad_draft *d)
{
    double size[NONE + 1] = {0};
    const dk_mad_attribute *type = dk_mad_find(&d->in, "apertype");
    const dk_mad_attribute *x = dk_mad_find(&d->in, "aper_vx"), *y = dk_mad_find(&d->in, "aper_vy");
    DK_TRY(dk_mad_list(&d->in, "aperture", size, NONE));
    if ((x && x->count > 1) || (y && y->count > 1)) /* a shape inside it only speeds MAD-X up */
        return set_polygon(d, x, y);
    const char *name = dk_mad_is_set(type) ? type->text : NULL;
    const shape *form = name ? shape_named(name) : &SHAPES[CIRCLE];
    if (!form)
        return read_outline(d, name);
    if (d->builder->mad8 && strcmp(d->record->keyword + 1, "collimator") == 0) {
        form = &SHAPES[d->record->keyword[0] == 'e' ? ELLIPSE : RECTANGLE];
        size[0] = dk_mad_number(&d->in, "xsize");
        size[1] = dk_mad_number(&d->in, "ysize");
    }
    return size[0] > 0 || size[1] > 0 || size[2] > 0 || size[3] > 0 ? set_shape(d, form, size)
                                                                    : DK_OK;
}

dk_status dk_mad_aperture(dk_mad_draft *d)
{
    dk_element *e = &d->element;
    const dk_aperture *a = &d->aperture;
    if (strcmp(d->record->keyword, "drift") == 0)
        return DK_OK;
    d->aperture = dk_aperture_default();
    DK_TRY(set_outline(d));
    if (a->vertex_count == 0 && a->half_axis[0] == 0 && isinf(a->max[0]) && isinf(a->max[1]))
        return DK_OK;
    double center[2];
    DK_TRY(dk_mad_list(&d->in, "aper_offset", center, 2));
    if (d->record->errors) {
        center[0] += d->record->errors->arex;
        center[1] += d->record->errors->arey;
    }
    /* MAD's aperture turns with the element's TILT, and ours does not. */
    const double tilt = e->tilt != 0 ? e->tilt : dk_mad_number(&d->in, "tilt");
    if (tilt != 0)
        turn(center, dk_sincos(tilt));
    place(d, tilt + dk_mad_number(&d->in, "aper_tilt"), center);
    e->aperture = a;
    return DK_OK;
}
