#include "lattice/formats/mad_elements/table.h"

#include "base/error.h"
#include "io/fields.h"
#include "io/table_header.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define NAME_OF(name) #name,
static const char *const PARAMETERS[] = {DK_TFS_PARAMETERS(NAME_OF)};
static const char *const COLUMNS[] = {DK_TFS_COLUMNS(NAME_OF)};

typedef struct {
    int column;
    double value;
} cell;

typedef struct {
    size_t line, first_cell;
    dk_symbol text[DK_TFS_TEXTS];
} row_start;

/* The file's columns, each with our number for it, or -1. */
typedef struct {
    int count;
    int ours[DK_MAX_COLUMNS];
} layout;

static dk_status name_columns(dk_names *columns)
{
    dk_symbol symbol = 0;
    for (int i = 0; i < DK_TFS_COLUMN_COUNT; i++) {
        char name[16];
        if (i < DK_TFS_KNL)
            dk_format(name, sizeof name, "%s", COLUMNS[i]);
        else
            dk_format(name, sizeof name, "K%d%sL", (i - DK_TFS_KNL) % DK_MAD_ERROR_ORDERS,
                      i < DK_TFS_KNSL ? "" : "S");
        DK_TRY(dk_names_add(columns, name, strlen(name), &symbol));
    }
    return DK_OK;
}

static dk_status read_number(const char *name, const char *text, double *value)
{
    if (!dk_parse_field(text, value) || !isfinite(*value))
        return DK_FAIL(DK_BAD_INPUT, "%s is '%.40s', which is not a finite number", name, text);
    return DK_OK;
}

/* A line such as "@ ENERGY %le 1.282", after its mark. */
static dk_status read_parameter(dk_tfs_table *table, char *line)
{
    const dk_tfs_line parts = dk_split_parameter(line);
    const char *name = parts.name, *value = parts.value;
    if (!value)
        return DK_OK;
    if (strcasecmp(name, "PARTICLE") == 0)
        dk_format(table->particle, sizeof table->particle, "%s", value);
    for (int i = 0; i < DK_TFS_PARAMETER_COUNT; i++)
        if (strcasecmp(name, PARAMETERS[i]) == 0)
            return read_number(PARAMETERS[i], value, &table->parameters[i]);
    return DK_OK;
}

static dk_status read_names(dk_tfs_table *table, char *line, layout *file)
{
    if (file->count > 0)
        return DK_FAIL(DK_BAD_INPUT, "a second table starts here; keep one in the file");
    for (char *name; (name = dk_next_field(&line, ' ')); file->count++) {
        if (file->count == DK_MAX_COLUMNS)
            return DK_FAIL(DK_BAD_INPUT, "there are more than the limit of %d columns",
                           DK_MAX_COLUMNS);
        for (char *c = name; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        dk_symbol column = 0;
        const bool wanted = dk_names_find(&table->columns, name, strlen(name), &column) &&
                            !table->has[column]; /* MAD-X repeats one that is selected twice */
        file->ours[file->count] = wanted ? (int)column : -1;
        table->has[column] |= wanted;
    }
    return DK_OK;
}

static dk_status read_cell(dk_tfs_table *table, int column, char *text, row_start *row)
{
    if (column < DK_TFS_TEXTS) {
        for (char *c = text; column == DK_TFS_KEYWORD && *c; c++)
            *c = (char)tolower((unsigned char)*c);
        return dk_names_add(&table->texts, text, strlen(text), &row->text[column]);
    }
    if (text[0] == '0' && text[1] == '\0') /* as most are */
        return DK_OK;
    cell read = {.column = column};
    DK_TRY(read_number(dk_names_text(&table->columns, (dk_symbol)column), text, &read.value));
    return read.value == 0 ? DK_OK : dk_buffer_append(&table->cells, &read, sizeof read);
}

static dk_status read_row(dk_tfs_table *table, char *line, size_t number, const layout *file)
{
    if (file->count == 0)
        return DK_FAIL(DK_BAD_INPUT, "no line of column names, which starts with '*', comes "
                                     "before this one");
    if (table->rows == DK_MAX_ELEMENTS)
        return DK_FAIL(DK_BAD_INPUT, "there are more than the limit of %d rows", DK_MAX_ELEMENTS);
    row_start row = {.line = number, .first_cell = table->cells.size / sizeof(cell)};
    int count = 0;
    for (char *field; (field = dk_next_field(&line, ' ')); count++)
        if (count < file->count && file->ours[count] >= 0)
            DK_TRY(read_cell(table, file->ours[count], field, &row));
    if (count != file->count)
        return DK_FAIL(DK_BAD_INPUT, "the row has %d values for %d columns; %s", count, file->count,
                       count < file->count ? "the file may be truncated"
                                           : "put quotes round a name that has blanks");
    table->rows++;
    return dk_buffer_append(&table->starts, &row, sizeof row);
}

dk_status dk_tfs_table_read(dk_source *source, dk_tfs_table *table)
{
    layout file = {0};
    dk_symbol empty = 0;
    DK_TRY(name_columns(&table->columns));
    DK_TRY(dk_names_add(&table->texts, "", 0, &empty));
    for (;;) {
        char *line = NULL;
        DK_TRY(dk_input_line(&source->input, &line));
        if (!line)
            return DK_OK;
        for (char *c = line; (c = strstr(c, "\xc2\xa0"));) /* no-break spaces, from a web page */
            c[0] = c[1] = ' ';
        line += strspn(line, " \t");
        dk_status status = DK_OK;
        if (*line == '@')
            status = read_parameter(table, line + 1);
        else if (*line == '*')
            status = read_names(table, line + 1, &file);
        else if (!strchr("$#!", *line)) /* formats, a comment or nothing */
            status = read_row(table, line, source->input.line, &file);
        DK_TRY(dk_source_failed(source, status));
    }
}

void dk_tfs_table_row(const dk_tfs_table *table, size_t index, dk_tfs_row *row)
{
    const row_start *start = (const row_start *)table->starts.data + index;
    const cell *cells = (const cell *)table->cells.data;
    const size_t end =
        index + 1 < table->rows ? start[1].first_cell : table->cells.size / sizeof(cell);
    *row = (dk_tfs_row){.line = start->line};
    for (int i = 0; i < DK_TFS_TEXTS; i++)
        row->text[i] = dk_names_text(&table->texts, start->text[i]);
    for (size_t i = start->first_cell; i < end; i++)
        row->value[cells[i].column] = cells[i].value;
}

void dk_tfs_table_free(dk_tfs_table *table)
{
    dk_names_free(&table->columns);
    dk_names_free(&table->texts);
    dk_buffer_free(&table->starts);
    dk_buffer_free(&table->cells);
}

bool dk_looks_like_tfs(const char *text)
{
    text += strspn(text, " \t\r\n");
    return *text == '@' || (*text == '*' && strcasestr(text, "KEYWORD"));
}
