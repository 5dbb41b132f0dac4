/* Results in memory, as the named columns that their files have. docs/plots.md lists the kinds. */
#ifndef DRIFTKICK_TABLE_H
#define DRIFTKICK_TABLE_H

#include <driftkick/status.h>

#include <stddef.h>

typedef struct dk_table dk_table;
struct dk_lattice;
struct dk_optics;

/* Read a result of Driftkick's, or any TFS table: CSV or TFS, gzipped or not, or HDF5.
 * On DK_OK the caller owns *out and frees it with dk_table_destroy; otherwise it is NULL. */
DK_API dk_status dk_table_read(const char *path, dk_table **out);
DK_API void dk_table_destroy(dk_table **table);

/* What dk_optics_write and dk_survey_write would store. Ownership is as for dk_table_read. */
DK_API dk_status dk_optics_table(const struct dk_optics *optics, dk_table **out);
DK_API dk_status dk_survey_table(const struct dk_lattice *lattice, dk_table **out);

/* A row an element: the twiss table's name, keyword, s (at the exit), l and strengths. */
DK_API dk_status dk_lattice_table(const struct dk_lattice *lattice, dk_table **out);

/* "twiss", "survey", "lattice", "sectormap", "beam", "record" or "moments"; "" for any other.
 * This and all pointers below are valid until the table is destroyed. */
DK_API const char *dk_table_kind(const dk_table *table);

DK_API size_t dk_table_row_count(const dk_table *table);

typedef enum {
    DK_COLUMN_REAL,    /* double */
    DK_COLUMN_INTEGER, /* int64_t */
    DK_COLUMN_TEXT     /* int64_t, each an index for dk_table_text */
} dk_column_type;

typedef struct {
    const char *name; /* in lower case */
    dk_column_type type;
    void *values; /* one a row; NULL if there are no rows */
} dk_column;

/* The name is NULL past the last column, or if none has that name in any letter case. */
DK_API dk_column dk_table_column(const dk_table *table, size_t index);
DK_API dk_column dk_table_find(const dk_table *table, const char *name);

/* The distinct texts of all columns, cut to 255 bytes; NULL past the last. */
DK_API const char *dk_table_text(const dk_table *table, size_t index);

typedef struct {
    const char *name; /* in lower case; NULL past the last */
    double value;
    const char *text; /* NULL for a number */
} dk_table_parameter;

/* The values of a TFS header, in its units. CSV has none. */
DK_API dk_table_parameter dk_table_get_parameter(const dk_table *table, size_t index);

#endif
