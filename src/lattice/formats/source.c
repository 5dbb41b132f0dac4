/* Tells the format from the file's first bytes, and does what all formats have in common. */
#include "lattice/formats/source.h"

#include "base/constants.h"
#include "base/error.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SNIFFED = 1 << 16, MAT_HEADER = 128 };

typedef dk_status format_reader(dk_source *source);

dk_status dk_source_bytes(dk_source *source, const char **bytes, size_t *size)
{
    DK_TRY(dk_input_peek(&source->input, DK_MAX_LATTICE_BYTES + 1, bytes, size));
    if (*size > DK_MAX_LATTICE_BYTES)
        return DK_FAIL(DK_BAD_INPUT, "%s: the file is larger than the limit of %d MiB",
                       source->input.path, DK_MAX_LATTICE_BYTES >> 20);
    return DK_OK;
}

dk_status dk_source_failed(const dk_source *source, dk_status status)
{
    return status == DK_OK ? DK_OK
                           : DK_FAIL_AT(status, "%s:%zu", source->input.path, source->input.line);
}

void dk_vector_from_at(double vector[6])
{
    const double delta = vector[4];
    vector[DK_ZETA] = 0 - vector[5];
    vector[DK_DELTA] = delta;
}

void dk_matrix_from_at(double matrix[6][6])
{
    for (int i = 0; i < 6; i++)
        dk_vector_from_at(matrix[i]);
    for (int k = 0; k < 6; k++) {
        double column[6] = {[4] = matrix[4][k], [5] = matrix[5][k]};
        dk_vector_from_at(column);
        matrix[DK_ZETA][k] = column[DK_ZETA];
        matrix[DK_DELTA][k] = column[DK_DELTA];
    }
}

/* A name and three integers, then three more on the next line. */
static bool looks_like_tracy(const char *text)
{
    int end = 0;
    (void)sscanf(text, "%*s %*[0-9] %*[0-9] %*[0-9]%*[ \t\r\n]%*[-0-9] %*[0-9] %*[0-9]%n", &end);
    return end > 0;
}

static format_reader *find_format(const char *bytes, size_t size)
{
    if (strncmp(bytes, "MATLAB", 6) == 0 ||
        (size >= MAT_HEADER && memcmp(bytes + MAT_HEADER - 4, "\0\1IM", 4) == 0))
        return dk_read_at_mat;
    if (bytes[strspn(bytes, " \t\r\n")] == '{')
        return dk_read_at_json;
    if (strcasestr(bytes, "fam_name"))
        return dk_read_trackcpp;
    return looks_like_tracy(bytes) ? dk_read_tracy : NULL;
}

/* A flat file that is cut between two elements looks whole, but its ring does not close. */
static dk_status check_closed(const dk_source *source)
{
    const dk_lattice *lattice = source->lattice;
    const double angle = fabs(dk_lattice_angle(lattice));
    double frequency = INFINITY;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        if (dk_lattice_element(lattice, i)->cavity.frequency > 0)
            frequency = fmin(frequency, dk_lattice_element(lattice, i)->cavity.frequency);
    const double buckets = frequency * dk_lattice_length(lattice) / DK_LIGHT_SPEED;
    if (angle > 2 * DK_PI - 0.01 && buckets > source->harmonic_number - 0.1)
        return DK_OK;
    return DK_FAIL(
        DK_BAD_INPUT,
        "the file states a harmonic number, but its %.6g m and %.5g degrees "
        "of bends do not close the ring; it may be truncated. If it is a line or a cell, "
        "give the number of periods",
        dk_lattice_length(lattice), angle * 180 / DK_PI);
}

static dk_status finish(dk_source *source)
{
    dk_lattice *lattice = source->lattice;
    const int asked = source->options.periods, periods = asked ? asked : source->periodicity;
    if (dk_lattice_count(lattice) == 0)
        return DK_FAIL(DK_BAD_INPUT, "the lattice has no elements");
    DK_TRY(dk_lattice_set_def(lattice, &source->def));
    if (!asked && source->harmonic_number > 0)
        DK_TRY(check_closed(source));
    const double cells = 2 * DK_PI / fabs(dk_lattice_angle(lattice));
    if (!periods && cells > 1.5 && cells < 1000 && fabs(cells - round(cells)) < 1e-4)
        return dk_lattice_add_note(lattice,
                                   "the bends make 1/%.0f of a ring, but the file states no "
                                   "periodicity, so a turn is one pass; for the whole ring, give "
                                   "%.0f as the number of periods",
                                   cells, cells);
    if (!asked && periods > 1)
        DK_TRY(dk_lattice_add_note(lattice, "a turn is %d copies of the stored cell", periods));
    return periods ? dk_lattice_repeat(lattice, periods) : DK_OK;
}

static dk_status read_source(dk_source *source, const char *path)
{
    const char *bytes = NULL;
    size_t size = 0;
    DK_TRY(dk_input_open(&source->input, path));
    DK_TRY(dk_input_peek(&source->input, SNIFFED, &bytes, &size));
    format_reader *read = find_format(bytes, size);
    if (size == 0)
        return DK_FAIL(DK_BAD_INPUT, "%s: the file is empty", path);
    if (!read)
        return DK_FAIL(DK_BAD_INPUT,
                       "%s: this is not an Accelerator Toolbox .mat or .json file, or "
                       "a trackcpp flat file%s",
                       path,
                       strlen(bytes) < size ? "; if it is UTF-16 text, save it as UTF-8" : "");
    if (source->options.sequence && read != dk_read_at_mat)
        return DK_FAIL(DK_BAD_INPUT,
                       "%s: the file holds one lattice, so there is no sequence to "
                       "choose",
                       path);
    DK_TRY(dk_lattice_create(&source->def, &source->lattice));
    DK_TRY(read(source));
    const dk_status status = finish(source);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", path);
}

dk_status dk_lattice_read(const char *path, const dk_read_def *def, dk_lattice **out)
{
    dk_source source = {.options = def ? *def : (dk_read_def){0}, .def = dk_lattice_def_default()};
    const dk_status status = read_source(&source, path);
    dk_input_close(&source.input);
    if (status != DK_OK)
        dk_lattice_destroy(&source.lattice);
    *out = source.lattice;
    return status;
}
