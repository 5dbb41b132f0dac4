/* The rows of a CSV or TFS file of particles. */
#include "base/error.h"
#include "io/convention.h"
#include "io/fields.h"
#include "io/rows.h"
#include "io/table_header.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const dk_reader *reader;
    dk_table_header header;
    dk_rows rows;
    dk_particles particles; /* that the piece fills */
} table;

static dk_status parse_cause(const char *field, uint8_t *cause)
{
    for (dk_loss known = DK_ALIVE; dk_loss_name(known); known++)
        if (strcasecmp(field, dk_loss_name(known)) == 0) {
            *cause = (uint8_t)known;
            return DK_OK;
        }
    return DK_FAIL(DK_BAD_INPUT, "'%.40s' is none of alive, aperture, amplitude and not_finite",
                   field);
}

static dk_status parse_value(const char *field, int array, const dk_particles *rows, size_t row)
{
    double value = 0;
    if (array == DK_LOST_CAUSE)
        return parse_cause(field, &rows->lost_cause[row]);
    if (!*field)
        return DK_FAIL(DK_BAD_INPUT, "the value is missing");
    const bool may_be_lost = array < DK_ID && rows->lost_cause; /* dk_particle_check will tell */
    if (!dk_parse_field(field, &value) || !(isfinite(value) || may_be_lost))
        return DK_FAIL(DK_BAD_INPUT, "'%.40s' is not a finite number", field);
    if (array < DK_ID) {
        rows->coordinate[array][row] = value;
        return DK_OK;
    }
    if (value != floor(value) || strchr(field, ',') ||
        fabs(value) > (array == DK_ID ? (double)DK_MAX_ID : INT32_MAX))
        return DK_FAIL(DK_BAD_INPUT, "'%.40s' is not a whole number in range", field);
    if (array == DK_ID)
        rows->id[row] = (int64_t)value;
    else
        (array == DK_LOST_TURN ? rows->lost_turn : rows->lost_element)[row] = (int32_t)value;
    return DK_OK;
}

static dk_status parse_row(void *user, size_t row, char *const *fields)
{
    const table *t = user;
    const dk_reader *reader = t->reader;
    const dk_particles *rows = &t->particles;
    double state = 1;
    if (t->header.state >= 0 && dk_parse_field(fields[t->header.state], &state) && state <= 0)
        return DK_FAIL(DK_BAD_INPUT,
                       "the state is %g, so Xsuite has lost this particle; keep only the rows "
                       "with state > 0",
                       state);
    for (int column = 0; column < t->header.count; column++) {
        const int array = t->header.array[column];
        if (array >= 0 && parse_value(fields[column], array, rows, row) != DK_OK)
            return DK_FAIL_AT(DK_BAD_INPUT, "column %s", dk_array_name(reader->convention, array));
    }
    dk_convention_import(reader->convention, dk_reference_beta(&reader->def.reference),
                         &rows->coordinate[DK_ZETA][row], &rows->coordinate[DK_DELTA][row]);
    return dk_particle_check(rows, row);
}

static dk_status next_rows(dk_reader *reader, dk_particles *rows)
{
    table *t = reader->format;
    t->rows.separator = t->header.separator;
    t->rows.columns = t->header.count;
    DK_TRY(dk_rows_gather(&t->rows, &reader->input));
    rows->count = t->rows.count;
    t->particles = *rows;
    return dk_rows_parse(&t->rows, rows->count, reader->path, reader->def.threads, parse_row, t);
}

static void close_table(void *format)
{
    table *t = format;
    dk_rows_free(&t->rows);
    free(t);
}

dk_status dk_table_reader_open(dk_reader *reader)
{
    table *t = calloc(1, sizeof *t);
    if (!t)
        return DK_OUT_OF_MEMORY();
    t->reader = reader;
    reader->format = t;
    reader->next = next_rows;
    reader->close = close_table;
    return dk_table_read_header(reader, &t->header);
}
