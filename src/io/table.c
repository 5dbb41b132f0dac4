#include "io/table.h"

#include "base/error.h"
#include "io/hdf5_file.h"

#include <stdlib.h>
#include <string.h>

dk_status dk_table_create(const char *kind, dk_table **out)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    **out =
        (dk_table){.kind = kind, .column_names.any_case = true, .parameter_names.any_case = true};
    return DK_OK;
}

void dk_table_destroy(dk_table **table)
{
    dk_table *t = *table;
    if (!t)
        return;
    for (size_t i = 0; i < dk_table_column_count(t); i++)
        dk_buffer_free(&dk_table_cells(t, i)->cells);
    dk_buffer_free(&t->columns);
    dk_buffer_free(&t->parameters);
    dk_names_free(&t->column_names);
    dk_names_free(&t->parameter_names);
    dk_names_free(&t->texts);
    free(t);
    *table = NULL;
}

static dk_status read_file(dk_input *input, const char *path, dk_table **out)
{
    const char *start = NULL;
    size_t count = 0;
    DK_TRY(dk_table_create("", out));
    DK_TRY(dk_input_open(input, path));
    DK_TRY(dk_input_peek(input, 4, &start, &count));
    return dk_looks_like_hdf5(start) ? dk_table_read_openpmd(path, *out)
                                     : dk_table_read_text(input, *out);
}

dk_status dk_table_read(const char *path, dk_table **out)
{
    dk_input input = {0};
    const dk_status status = read_file(&input, path, out);
    dk_input_close(&input);
    if (status != DK_OK)
        dk_table_destroy(out);
    return status;
}

static dk_status add_named(dk_names *names, dk_buffer *items, const char *name, const void *item,
                           size_t size)
{
    dk_symbol symbol = 0;
    DK_TRY(dk_buffer_reserve(items, size));
    DK_TRY(dk_names_add(names, name, strlen(name), &symbol));
    return symbol < items->size / size ? DK_OK : dk_buffer_append(items, item, size);
}

dk_status dk_table_add_column(dk_table *table, const char *name, dk_column_type type)
{
    const dk_cells column = {.type = type};
    return add_named(&table->column_names, &table->columns, name, &column, sizeof column);
}

dk_status dk_table_add_parameter(dk_table *table, const char *name, double value, const char *text)
{
    dk_table_parameter parameter = {.value = value};
    dk_cell index;
    if (text) {
        DK_TRY(dk_table_set_text(table, &index, text));
        parameter.text = dk_table_text(table, (size_t)index.integer);
    }
    return add_named(&table->parameter_names, &table->parameters, name, &parameter,
                     sizeof parameter);
}

size_t dk_table_column_count(const dk_table *table)
{
    return dk_names_count(&table->column_names);
}

dk_cells *dk_table_cells(const dk_table *table, size_t column)
{
    return (dk_cells *)table->columns.data + column;
}

dk_status dk_table_add_rows(dk_table *table, size_t count)
{
    for (size_t i = 0; i < dk_table_column_count(table); i++)
        DK_TRY(dk_buffer_append(&dk_table_cells(table, i)->cells, NULL, count * sizeof(dk_cell)));
    table->rows += count;
    return DK_OK;
}

dk_cell *dk_table_cell(const dk_table *table, size_t column, size_t row)
{
    return (dk_cell *)dk_table_cells(table, column)->cells.data + row;
}

dk_status dk_table_set_text(dk_table *table, dk_cell *cell, const char *text)
{
    dk_symbol symbol = 0;
    DK_TRY(dk_names_add(&table->texts, text, strnlen(text, DK_MAX_NAME), &symbol));
    cell->integer = symbol;
    return DK_OK;
}

const char *dk_table_kind(const dk_table *table)
{
    return table->kind;
}

size_t dk_table_row_count(const dk_table *table)
{
    return table->rows;
}

dk_column dk_table_column(const dk_table *table, size_t index)
{
    if (index >= dk_table_column_count(table))
        return (dk_column){0};
    const dk_cells *column = dk_table_cells(table, index);
    return (dk_column){dk_names_text(&table->column_names, (dk_symbol)index), column->type,
                       column->cells.data};
}

dk_column dk_table_find(const dk_table *table, const char *name)
{
    dk_symbol index = 0;
    return dk_names_find(&table->column_names, name, strlen(name), &index)
               ? dk_table_column(table, index)
               : (dk_column){0};
}

const char *dk_table_text(const dk_table *table, size_t index)
{
    return index < dk_names_count(&table->texts) ? dk_names_text(&table->texts, (dk_symbol)index)
                                                 : NULL;
}

dk_table_parameter dk_table_get_parameter(const dk_table *table, size_t index)
{
    if (index >= dk_names_count(&table->parameter_names))
        return (dk_table_parameter){0};
    dk_table_parameter parameter = ((const dk_table_parameter *)table->parameters.data)[index];
    parameter.name = dk_names_text(&table->parameter_names, (dk_symbol)index);
    return parameter;
}
