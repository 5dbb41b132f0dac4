/* A table's insides, and how one is built. */
#ifndef DK_IO_TABLE_H
#define DK_IO_TABLE_H

#include "base/names.h"
#include "io/input.h"

#include <driftkick/table.h>

typedef union {
    double real;
    int64_t integer;
    const char *field; /* of a text column, until the reader has given it its index */
} dk_cell;

typedef struct {
    dk_column_type type;
    dk_buffer cells;
} dk_cells;

struct dk_table {
    const char *kind;
    size_t rows;
    dk_names column_names, parameter_names, texts;
    dk_buffer columns, parameters; /* dk_cells and dk_table_parameter, by their names' symbols */
};

/* `kind` is borrowed. */
dk_status dk_table_create(const char *kind, dk_table **out);

/* These two keep the first of a name. `text` is NULL for a number. */
dk_status dk_table_add_column(dk_table *table, const char *name, dk_column_type type);
dk_status dk_table_add_parameter(dk_table *table, const char *name, double value, const char *text);

size_t dk_table_column_count(const dk_table *table);
dk_cells *dk_table_cells(const dk_table *table, size_t column);

/* Append rows of zeros. */
dk_status dk_table_add_rows(dk_table *table, size_t count);
dk_cell *dk_table_cell(const dk_table *table, size_t column, size_t row);

dk_status dk_table_set_text(dk_table *table, dk_cell *cell, const char *text);

/* Fill an empty table from a file. Messages name the file. */
dk_status dk_table_read_text(dk_input *input, dk_table *table);
dk_status dk_table_read_openpmd(const char *path, dk_table *table);

#endif
