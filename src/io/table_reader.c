/* The rows of a CSV or TFS file of particles. Lines are read in order and parsed by threads. */
#include "base/error.h"
#include "io/convention.h"
#include "io/fields.h"
#include "io/table_header.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TEXT_AT_ONCE = 8 << 20, FEW_ROWS = 512 /* not worth waking threads for */ };

typedef struct {
    dk_table_header header;
    dk_buffer text, scratch; /* the lines of a piece, and a copy to cut up */
    struct {
        size_t at, number;
    } lines[DK_ROWS_AT_ONCE];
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
    if (!dk_parse_field(field, &value) || !isfinite(value))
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

static dk_status parse_row(const dk_reader *reader, const dk_table_header *header, char *line,
                           const dk_particles *rows, size_t row)
{
    /* NumPy's savetxt puts blanks in the header, whatever it puts between the numbers. */
    const char separator = header->separator == ' ' ? dk_find_separator(line) : header->separator;
    const char between = separator == '\t' && header->separator == ' ' ? (char)' ' : separator;
    int column = 0;
    for (const char *field; (field = dk_next_field(&line, between)); column++) {
        if (column >= header->count && *field)
            return DK_FAIL(DK_BAD_INPUT,
                           "there are more values than the %d columns; with decimal "
                           "commas, separate values by semicolons",
                           header->count);
        double state = 1;
        if (column == header->state && dk_parse_field(field, &state) && state <= 0)
            return DK_FAIL(DK_BAD_INPUT,
                           "the state is %g, so Xsuite has lost this particle; keep only the rows "
                           "with state > 0",
                           state);
        const int array = column < header->count ? header->array[column] : -1;
        if (array >= 0 && parse_value(field, array, rows, row) != DK_OK)
            return DK_FAIL_AT(DK_BAD_INPUT, "column %s", dk_array_name(reader->convention, array));
    }
    if (column < header->count)
        return DK_FAIL(DK_BAD_INPUT, "there are %d values for %d columns; is the file truncated?",
                       column, header->count);
    dk_convention_import(reader->convention, dk_reference_beta(&reader->def.reference),
                         &rows->coordinate[DK_ZETA][row], &rows->coordinate[DK_DELTA][row]);
    return dk_particle_check(rows, row);
}

/* A cell such as "#DIV/0!" or "#N/A" only looks like a comment. */
static bool is_spreadsheet_error(const char *text)
{
    if (*text++ != '#')
        return false;
    const size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "N/A", 3) == 0 ||
           (length > 0 && text[length] && strchr("!?", text[length]));
}

/* Not blank, a comment, or one of TFS's lines of formats and parameters. */
static bool is_row(const char *line)
{
    line += strspn(line, " \t");
    return line[strspn(line, " \t,;|\"")] && (!strchr("#%$@", *line) || is_spreadsheet_error(line));
}

static dk_status gather_lines(dk_reader *reader, table *t, size_t *count)
{
    t->text.size = 0;
    for (*count = 0; *count < DK_ROWS_AT_ONCE && t->text.size < TEXT_AT_ONCE;) {
        char *line = NULL;
        DK_TRY(dk_input_line(&reader->input, &line));
        if (!line)
            break;
        if (!is_row(line))
            continue;
        t->lines[*count].at = t->text.size;
        t->lines[(*count)++].number = reader->input.line;
        DK_TRY(dk_buffer_append(&t->text, line, strlen(line) + 1));
    }
    t->scratch.size = 0;
    return dk_buffer_append(&t->scratch, t->text.data, t->text.size);
}

static dk_status next_rows(dk_reader *reader, dk_particles *rows)
{
    table *t = reader->format;
    DK_TRY(gather_lines(reader, t, &rows->count));
    size_t bad = rows->count;
#pragma omp parallel for reduction(min    \
                                   : bad) \
    num_threads(reader->def.threads) if (rows->count > FEW_ROWS)
    for (size_t row = 0; row < rows->count; row++)
        if (row < bad &&
            parse_row(reader, &t->header, t->scratch.data + t->lines[row].at, rows, row) != DK_OK)
            bad = row;
    if (bad == rows->count)
        return DK_OK;
    /* Again, since the message belongs to the thread that failed. */
    (void)parse_row(reader, &t->header, t->text.data + t->lines[bad].at, rows, bad);
    return DK_FAIL_AT(DK_BAD_INPUT, "%s:%zu", reader->path, t->lines[bad].number);
}

static void close_table(void *format)
{
    table *t = format;
    dk_buffer_free(&t->text);
    dk_buffer_free(&t->scratch);
    free(t);
}

dk_status dk_table_reader_open(dk_reader *reader)
{
    table *t = calloc(1, sizeof *t);
    if (!t)
        return DK_OUT_OF_MEMORY();
    reader->format = t;
    reader->next = next_rows;
    reader->close = close_table;
    return dk_table_read_header(reader, &t->header);
}
