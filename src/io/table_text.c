/* A result from CSV or TFS. The column names tell its kind. */
#include "base/error.h"
#include "io/convention.h"
#include "io/fields.h"
#include "io/heading.h"
#include "io/rows.h"
#include "io/table.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The first that fits is the kind. */
static const struct {
    const char *kind, *columns[4];
    bool coordinates; /* all six of a convention, besides */
} KINDS[] = {{"moments", {"turn", "element", "s", "sigma_x"}, false},
             {"record", {"turn", "element", "s", "id"}, true},
             {"twiss", {"s", "betx"}, false},
             {"twiss", {"s", "bety"}, false},
             {"survey", {"s", "x", "z", "theta"}, false},
             {"sectormap", {"pos", "k1", "r11", "t111"}, false},
             {"beam", {NULL}, true}};

static const struct {
    const char *name;
    dk_column_type type;
} TYPES[] = {{"name", DK_COLUMN_TEXT},
             {"lost_cause", DK_COLUMN_TEXT},
             {"turn", DK_COLUMN_INTEGER},
             {"element", DK_COLUMN_INTEGER},
             {"id", DK_COLUMN_INTEGER},
             {"alive", DK_COLUMN_INTEGER},
             {"lost_turn", DK_COLUMN_INTEGER},
             {"lost_element", DK_COLUMN_INTEGER},
             {"s", DK_COLUMN_REAL}};

typedef struct {
    dk_table *table;
    dk_rows rows;
    bool tfs;
    int field[DK_MAX_COLUMNS];  /* of each of the table's columns */
    bool typed[DK_MAX_COLUMNS]; /* by its name; the first row decides for the others */
} reading;

static const char *kind_of(const dk_heading *heading)
{
    const bool coordinates =
        dk_heading_matches(heading, dk_heading_convention(heading)) == DK_COORDINATES;
    for (size_t i = 0; i < DK_COUNT_OF(KINDS); i++) {
        bool fits = coordinates || !KINDS[i].coordinates;
        for (size_t c = 0; c < DK_COUNT_OF(KINDS[i].columns) && KINDS[i].columns[c]; c++)
            fits = fits && dk_heading_find(heading, KINDS[i].columns[c], 0) >= 0;
        if (fits)
            return KINDS[i].kind;
    }
    return "";
}

static dk_status read_parameter(dk_table *table, char *line)
{
    const dk_tfs_line p = dk_split_parameter(line);
    double value = 0;
    if (!p.value)
        return DK_OK;
    if (strcasecmp(p.name, "TYPE") == 0 && strcasecmp(p.value, "TWISS") == 0)
        table->kind = "twiss"; /* whichever columns were selected */
    if ((p.format && strchr(p.format, 's')) || !dk_parse_field(p.value, &value))
        return dk_table_add_parameter(table, p.name, NAN, p.value);
    if (strcasecmp(p.name, "DRIFTKICK_FORMAT") == 0)
        DK_TRY(dk_check_format_version(value));
    return dk_table_add_parameter(table, p.name, value, NULL);
}

static bool find_type(const char *name, dk_column_type *type)
{
    for (size_t i = 0; i < DK_COUNT_OF(TYPES); i++)
        if (strcasecmp(name, TYPES[i].name) == 0) {
            *type = TYPES[i].type;
            return true;
        }
    for (int i = 0; i < DK_CONVENTIONS * DK_COORDINATES; i++)
        if (strcasecmp(name, dk_convention_name((dk_convention)(i / DK_COORDINATES),
                                                i % DK_COORDINATES)) == 0)
            return true;
    return false;
}

/* A unit other than ours stays in the name, lest "x [mm]" be taken for metres. */
static dk_status add_columns(reading *r, const dk_heading *heading)
{
    r->rows.separator = heading->separator;
    r->rows.columns = heading->count;
    for (int i = 0; i < heading->count; i++) {
        char name[DK_MAX_NAME + 1];
        if (dk_is_plain_unit(heading->unit[i]))
            dk_format(name, sizeof name, "%s", heading->name[i]);
        else
            dk_format(name, sizeof name, "%s [%s]", heading->name[i], heading->unit[i]);
        if (!r->tfs && dk_table_find(r->table, name).name) /* MAD-X does repeat columns */
            return DK_FAIL(DK_BAD_INPUT, "two columns are named %s; remove one", name);
        const size_t column = dk_table_column_count(r->table);
        dk_column_type type = DK_COLUMN_REAL;
        r->field[column] = i;
        r->typed[column] = find_type(name, &type);
        if (*name)
            DK_TRY(dk_table_add_column(r->table, name, type));
    }
    return DK_OK;
}

static dk_status read_head_line(reading *r, char *line)
{
    line += strspn(line, " \t");
    if (*line == '@')
        return read_parameter(r->table, line + 1);
    r->tfs = *line == '*' && dk_table_get_parameter(r->table, 0).name;
    dk_heading heading;
    dk_heading_split(line, &heading);
    const char *kind = kind_of(&heading);
    if (!*r->table->kind)
        r->table->kind = kind;
    return *kind || r->tfs ? add_columns(r, &heading) : DK_OK;
}

static dk_status read_head(reading *r, dk_input *input)
{
    for (char *line = NULL; dk_table_column_count(r->table) == 0;) {
        DK_TRY(dk_input_line(input, &line));
        if (!line || input->line > DK_MAX_PREAMBLE)
            return DK_FAIL(DK_BAD_INPUT,
                           "%s: %s; give a file that 'driftkick optics' or 'driftkick track' wrote",
                           input->path,
                           input->line ? "no line names the columns of a result"
                                       : "the file is empty");
        const dk_status status = read_head_line(r, line);
        if (status != DK_OK)
            return DK_FAIL_AT(status, "%s:%zu", input->path, input->line);
    }
    return DK_OK;
}

/* An empty cell of CSV is how pandas writes NaN. */
static bool parse_real(const reading *r, const char *field, double *value)
{
    *value = NAN;
    return *field ? dk_parse_field(field, value) : !r->tfs;
}

static dk_status find_text_columns(void *user, size_t row, char *const *fields)
{
    const reading *r = user;
    (void)row;
    for (size_t i = 0; i < dk_table_column_count(r->table); i++) {
        double value = 0;
        if (!r->typed[i] && !parse_real(r, fields[r->field[i]], &value))
            dk_table_cells(r->table, i)->type = DK_COLUMN_TEXT;
    }
    return DK_OK;
}

static dk_status parse_row(void *user, size_t row, char *const *fields)
{
    const reading *r = user;
    const dk_table *table = r->table;
    for (size_t i = 0, count = dk_table_column_count(table); i < count; i++) {
        const dk_column_type type = dk_table_cells(table, i)->type;
        const char *field = fields[r->field[i]];
        dk_cell *cell = dk_table_cell(table, i, table->rows - r->rows.count + row);
        double value = 0;
        if (type == DK_COLUMN_TEXT)
            cell->field = field;
        else if (type == DK_COLUMN_REAL && parse_real(r, field, &value))
            cell->real = value;
        else if (parse_real(r, field, &value) && value == floor(value) && fabs(value) < 0x1p53)
            cell->integer = (int64_t)value;
        else
            return DK_FAIL(DK_BAD_INPUT, "column %s: '%.40s' is not a %snumber",
                           dk_table_column(table, i).name, field,
                           type == DK_COLUMN_REAL ? "" : "whole ");
    }
    return DK_OK;
}

/* Without the mark that dk_quote puts before what a spreadsheet would take for a formula. */
static dk_status index_texts(const reading *r, size_t column)
{
    for (size_t row = r->table->rows - r->rows.count; row < r->table->rows; row++) {
        dk_cell *cell = dk_table_cell(r->table, column, row);
        const char *text = cell->field;
        const bool marked = !r->tfs && text[0] == '\'' && dk_looks_like_formula(text + 1);
        DK_TRY(dk_table_set_text(r->table, cell, text + marked));
    }
    return DK_OK;
}

static dk_status read_all(reading *r, dk_input *input)
{
    DK_TRY(read_head(r, input));
    DK_TRY(dk_rows_gather(&r->rows, input));
    DK_TRY(dk_rows_parse(&r->rows, r->rows.count > 0, input->path, 1, find_text_columns, r));
    while (r->rows.count > 0) {
        DK_TRY(dk_table_add_rows(r->table, r->rows.count));
        DK_TRY(dk_rows_parse(&r->rows, r->rows.count, input->path, omp_get_max_threads(), parse_row,
                             r));
        for (size_t i = 0; i < dk_table_column_count(r->table); i++)
            if (dk_table_cells(r->table, i)->type == DK_COLUMN_TEXT)
                DK_TRY(index_texts(r, i));
        DK_TRY(dk_rows_gather(&r->rows, input));
    }
    return DK_OK;
}

dk_status dk_table_read_text(dk_input *input, dk_table *table)
{
    reading *r = calloc(1, sizeof *r);
    if (!r)
        return DK_OUT_OF_MEMORY();
    r->table = table;
    const dk_status status = read_all(r, input);
    dk_rows_free(&r->rows);
    free(r);
    return status;
}
