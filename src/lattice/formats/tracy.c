/* trackcpp's older dialect, which is Tracy-3's flat file. A record is these lines:
 *   name, family, member, index;  type, method, steps;  the chamber's x and y limits;
 * and then, by type, those that the functions below read. */
#include "base/constants.h"
#include "base/error.h"
#include "io/fields.h"
#include "lattice/formats/flat.h"

#include <string.h>
#include <strings.h>

enum { MARKER = -1, DRIFT, MULTIPOLE, CAVITY, THIN_KICK };

static const double degree = DK_PI / 180;

/* The next line that is not blank; NULL at the end. */
static dk_status next_line(dk_source *source, char **line)
{
    do
        DK_TRY(dk_input_line(&source->input, line));
    while (*line && !(*line)[strspn(*line, " \t")]);
    return DK_OK;
}

/* A line of `count` numbers, and with `optional`, perhaps one more. */
static dk_status read_numbers(dk_source *source, const char *what, double *values, int count,
                              bool optional)
{
    char *line = NULL;
    DK_TRY(next_line(source, &line));
    dk_status status = dk_flat_numbers(&line, what, values, count, false);
    if (status == DK_OK && optional && line && line[strspn(line, " \t")])
        status = dk_flat_numbers(&line, what, values + count, 1, false);
    if (status == DK_OK && dk_next_word(&line))
        status = DK_FAIL(DK_BAD_INPUT, "%s has more than its %d numbers", what, count);
    return dk_source_failed(source, status);
}

/* Their number and the design order; then for each its order from 1, normal and skew strengths. */
static dk_status read_multipoles(dk_source *source, dk_flat_element *flat)
{
    double head[2], term[3];
    int count = 0, order = 0;
    DK_TRY(read_numbers(source, "the count of multipoles", head, 2, false));
    DK_TRY(dk_source_failed(source, dk_flat_whole(head[0], "the count of multipoles", &count)));
    for (int i = 0; i < count; i++) {
        DK_TRY(read_numbers(source, "a multipole", term, 3, false));
        DK_TRY(dk_source_failed(source, dk_flat_order(flat, term[0] - 1, &order)));
        flat->normal[order] = term[1];
        flat->skew[order] = term[2];
    }
    return DK_OK;
}

/* dx, dy, and rolls in degrees: that of the design, and its error. */
static dk_status read_alignment(dk_source *source, dk_flat_element *flat, int count)
{
    double a[4] = {0};
    DK_TRY(read_numbers(source, "the alignment", a, count, false));
    dk_frames_misalign(a[0], a[1], (a[2] + a[3]) * degree, &flat->frames[0], &flat->frames[1]);
    flat->framed = true;
    return DK_OK;
}

static dk_status read_magnet(dk_source *source, dk_flat_element *flat)
{
    dk_element *e = &flat->element;
    double shape[5]; /* length, curvature, the faces' angles in degrees, gap */
    DK_TRY(read_alignment(source, flat, 4));
    DK_TRY(read_numbers(source, "the magnet's shape", shape, 5, false));
    e->kind = DK_MAGNET;
    e->length = shape[0];
    e->angle = shape[1] * shape[0];
    e->faces[0].angle = shape[2] * degree;
    e->faces[1].angle = shape[3] * degree;
    e->gap = shape[4];
    return read_multipoles(source, flat);
}

static dk_status read_cavity(dk_source *source, dk_element *e)
{
    double c[5] = {0}; /* voltage over energy, wave number, harmonic number, energy, phase */
    DK_TRY(read_numbers(source, "the cavity", c, 4, true));
    if (c[4] != 0)
        return dk_source_failed(source, DK_FAIL(DK_BAD_INPUT, "trackcpp's dialect has no phase of "
                                                              "the cavity; set it to 0"));
    e->kind = DK_CAVITY;
    e->cavity.voltage = c[0] * c[3];
    e->cavity.frequency = c[1] * DK_LIGHT_SPEED / (2 * DK_PI);
    if (source->harmonic_number == 0 || c[2] < source->harmonic_number)
        source->harmonic_number = c[2];
    source->def.reference.energy = c[3];
    return DK_OK;
}

static dk_status read_record(dk_source *source, dk_flat_element *flat)
{
    dk_element *e = &flat->element;
    double head[3], limits[4];
    int type = 0;
    DK_TRY(read_numbers(source, "the line of type, method and steps", head, 3, false));
    DK_TRY(dk_source_failed(source, dk_flat_whole(head[0], "the type", &type)));
    DK_TRY(dk_source_failed(
        source, dk_flat_whole(head[2] < 1 ? 1 : head[2], "the number of steps", &e->steps)));
    if (type < MARKER || type > THIN_KICK)
        return dk_source_failed(source, DK_FAIL(DK_BAD_INPUT,
                                                "%s has the type %d, which is not "
                                                "supported (4 is a wiggler, and 6 a kick map)",
                                                flat->name, type));
    DK_TRY(read_numbers(source, "the chamber", limits, 4, false));
    memcpy(flat->limits, limits, sizeof limits);
    switch (type) {
    case DRIFT:
        return read_numbers(source, "the drift's length", &e->length, 1, false);
    case MULTIPOLE:
        return read_magnet(source, flat);
    case CAVITY:
        return read_cavity(source, e);
    case THIN_KICK:
        e->kind = DK_THIN_MAGNET;
        DK_TRY(read_alignment(source, flat, 3));
        return read_multipoles(source, flat);
    default:
        e->kind = DK_MARKER;
        return DK_OK;
    }
}

dk_status dk_read_tracy(dk_source *source)
{
    dk_flat_begin(source);
    for (;;) {
        char *line = NULL;
        double numbers[3];
        dk_flat_element flat;
        DK_TRY(next_line(source, &line));
        if (!line)
            return DK_OK;
        dk_flat_reset(&flat, dk_next_word(&line));
        DK_TRY(dk_source_failed(source,
                                dk_flat_numbers(&line, "the line of the name", numbers, 3, false)));
        DK_TRY(read_record(source, &flat));
        /* Tracy's own first record is no element, and trackcpp does not count it. */
        if (strcasecmp(flat.name, "begin") != 0 || flat.element.length != 0 ||
            dk_lattice_count(source->lattice) > 0)
            DK_TRY(dk_source_failed(source, dk_flat_append(source, &flat)));
    }
}
