#include "io/sheet.h"

#include "base/error.h"
#include "base/number.h"
#include "io/fields.h"
#include "io/reader.h"
#include "io/table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { WRITTEN_AT_ONCE = 1 << 16, NUMBER_SIZE = 32 };

void dk_quote(char quoted[DK_QUOTED_SIZE], const char *text, bool tfs)
{
    char *out = quoted;
    *out++ = '"';
    if (!tfs && dk_looks_like_formula(text))
        *out++ = '\'';
    for (size_t i = 0; i < DK_MAX_CELL_TEXT && text[i]; i++) {
        if (text[i] == '"' && !tfs)
            *out++ = '"';
        const bool unsafe = (unsigned char)text[i] < ' ' || (tfs && text[i] == '"');
        *out++ = unsafe ? (char)'?' : text[i];
    }
    *out++ = '"';
    *out = '\0';
}

void dk_tfs_preamble(char text[DK_PREAMBLE_SIZE], const char *type, const dk_reference *reference)
{
    const locale_t old = uselocale(dk_c_locale());
    (void)snprintf(text, DK_PREAMBLE_SIZE,
                   "@ TYPE %%s \"%s\"\n@ ORIGIN %%s \"Driftkick %s\"\n@ DRIFTKICK_FORMAT %%d %d\n"
                   "@ MASS %%le %.17g\n@ CHARGE %%le %.17g\n@ ENERGY %%le %.17g\n",
                   type, dk_version(), DK_FORMAT_VERSION, reference->mass / 1e9, reference->charge,
                   reference->energy / 1e9);
    uselocale(old);
}

static void add(dk_sheet *sheet, dk_buffer *buffer, const char *text)
{
    if (sheet->status == DK_OK)
        sheet->status = dk_buffer_append(buffer, text, strlen(text));
}

static void flush(dk_sheet *sheet, dk_buffer *buffer)
{
    if (sheet->status == DK_OK && buffer->size > 0)
        sheet->status = dk_output_write(&sheet->output, buffer->data, buffer->size);
    buffer->size = 0;
}

/* 17 digits keep every bit. Most cells of a lattice's table are 0. */
static const char *format_number(char text[NUMBER_SIZE], double value)
{
    if (value == 0)
        return "0";
    const locale_t old = uselocale(dk_c_locale());
    (void)snprintf(text, NUMBER_SIZE, "%.17g", value);
    uselocale(old);
    return text;
}

void dk_sheet_open(dk_sheet *sheet, const char *path, const char *type,
                   const dk_reference *reference)
{
    const char *dot = strrchr(path, '.'), *ending = dot ? dot : "";
    const bool stream = strcmp(path, "-") == 0 || strncmp(path, "/dev/", 5) == 0;
    *sheet = (dk_sheet){.output.descriptor = -1, .tfs = strcasecmp(ending, ".tfs") == 0};
    sheet->status =
        sheet->tfs || stream || strcasecmp(ending, ".csv") == 0
            ? dk_output_open(&sheet->output, path)
            : DK_FAIL(DK_BAD_INPUT, "%s: the name does not say the format; end it in .tfs or .csv",
                      path);
    char preamble[DK_PREAMBLE_SIZE];
    dk_tfs_preamble(preamble, type, reference);
    add(sheet, &sheet->names, sheet->tfs ? preamble : "");
}

void dk_sheet_open_table(dk_sheet *sheet, dk_table **table, const char *kind,
                         const dk_reference *reference)
{
    *sheet = (dk_sheet){.output.descriptor = -1, .table = table};
    sheet->status = dk_table_create(kind, table);
    dk_sheet_parameter(sheet, "mass", reference->mass / 1e9);
    dk_sheet_parameter(sheet, "charge", reference->charge);
    dk_sheet_parameter(sheet, "energy", reference->energy / 1e9);
}

void dk_sheet_parameter(dk_sheet *sheet, const char *name, double value)
{
    if (sheet->table && sheet->status == DK_OK)
        sheet->status = dk_table_add_parameter(*sheet->table, name, value, NULL);
    char number[NUMBER_SIZE];
    const char *const pieces[] = {"@ ", name, " %le ", format_number(number, value), "\n"};
    for (size_t i = 0; i < DK_COUNT_OF(pieces) && sheet->tfs; i++)
        add(sheet, &sheet->names, pieces[i]);
}

static void add_cell(dk_sheet *sheet, const char *name, const char *format, const char *text)
{
    const char *separator = sheet->tfs ? " " : sheet->column > 0 ? "," : "";
    if (!sheet->has_heading) {
        add(sheet, &sheet->names, sheet->tfs && sheet->column == 0 ? "* " : separator);
        for (const char *c = name; *c; c++)
            add(sheet, &sheet->names,
                (char[]){sheet->tfs ? (char)toupper((unsigned char)*c) : *c, '\0'});
        add(sheet, &sheet->formats, sheet->column > 0 ? " " : "\n$ ");
        add(sheet, &sheet->formats, format);
    }
    add(sheet, &sheet->rows, separator);
    add(sheet, &sheet->rows, text);
    sheet->column++;
}

/* `text` is NULL for a number. */
static dk_status keep_cell(dk_sheet *sheet, const char *name, double value, const char *text)
{
    DK_TRY(sheet->status);
    dk_table *table = *sheet->table;
    dk_cell cell = {.real = value};
    if (!sheet->has_heading)
        DK_TRY(dk_table_add_column(table, name, text ? DK_COLUMN_TEXT : DK_COLUMN_REAL));
    if (text)
        DK_TRY(dk_table_set_text(table, &cell, text));
    return dk_buffer_append(&dk_table_cells(table, sheet->column++)->cells, &cell, sizeof cell);
}

void dk_sheet_number(dk_sheet *sheet, const char *name, double value)
{
    char number[NUMBER_SIZE];
    if (sheet->table)
        sheet->status = keep_cell(sheet, name, value, NULL);
    else
        add_cell(sheet, name, "%le", format_number(number, value));
}

void dk_sheet_text(dk_sheet *sheet, const char *name, const char *text)
{
    char quoted[DK_QUOTED_SIZE];
    if (sheet->table) {
        sheet->status = keep_cell(sheet, name, 0, text);
        return;
    }
    dk_quote(quoted, text, sheet->tfs);
    add_cell(sheet, name, "%s", quoted);
}

static void end_line(dk_sheet *sheet)
{
    if (!sheet->has_heading) {
        add(sheet, sheet->tfs ? &sheet->formats : &sheet->names, "\n");
        flush(sheet, &sheet->names);
        if (sheet->tfs)
            flush(sheet, &sheet->formats);
    }
    add(sheet, &sheet->rows, "\n");
    if (sheet->rows.size > WRITTEN_AT_ONCE)
        flush(sheet, &sheet->rows);
}

void dk_sheet_end_row(dk_sheet *sheet)
{
    if (!sheet->table)
        end_line(sheet);
    else if (sheet->status == DK_OK)
        (*sheet->table)->rows++;
    sheet->has_heading = true;
    sheet->column = 0;
}

dk_status dk_sheet_close(dk_sheet *sheet)
{
    if (sheet->table) {
        if (sheet->status != DK_OK)
            dk_table_destroy(sheet->table);
        return sheet->status;
    }
    flush(sheet, &sheet->rows);
    if (sheet->status == DK_OK)
        sheet->status = dk_output_close(&sheet->output);
    if (sheet->status == DK_OK)
        sheet->status = dk_output_publish(&sheet->output);
    dk_output_discard(&sheet->output);
    dk_buffer_free(&sheet->names);
    dk_buffer_free(&sheet->formats);
    dk_buffer_free(&sheet->rows);
    return sheet->status;
}
