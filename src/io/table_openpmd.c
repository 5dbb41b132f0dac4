/* A result from HDF5, with the columns of the text files. HDF5 does not hold the monitors' names.
 */
#include "base/error.h"
#include "base/number.h"
#include "io/openpmd.h"
#include "io/table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ITEMS_A_BYTE = 1100 }; /* more than deflate can pack */

typedef struct {
    dk_hdf5 h;
    dk_table *table;
    const char *path[DK_MOMENT_COLUMNS]; /* of each column in a group; NULL for a record's turn */
    char names[DK_MOMENT_COLUMNS][DK_STATISTIC_NAME];
    dk_buffer turns; /* int64_t */
} reading;

static dk_status damaged(void)
{
    return DK_FAIL(DK_BAD_INPUT, "the HDF5 file is damaged");
}

static dk_status add_column(reading *r, const char *name, const char *path, dk_column_type type)
{
    r->path[dk_table_column_count(r->table)] = path;
    return dk_table_add_column(r->table, name, type);
}

/* The first dataset of a group adds the rows, from `first` on, that all of them fill. */
static dk_status read_column(reading *r, hid_t dataset, hsize_t count, size_t column, size_t first)
{
    dk_table *table = r->table;
    if (r->h.failed || count / MOST_ITEMS_A_BYTE > H5Dget_storage_size(dataset))
        return damaged();
    if (table->rows == first)
        DK_TRY(dk_table_add_rows(table, count));
    if (count != table->rows - first)
        return damaged();
    const bool real = dk_table_cells(table, column)->type == DK_COLUMN_REAL;
    if (count > 0)
        dk_hdf5_read(&r->h, dataset, real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, 0, count,
                     dk_table_cell(table, column, first));
    return r->h.failed ? damaged() : DK_OK;
}

static dk_status append_group(reading *r, const char *name)
{
    const hid_t group = H5Gopen2(r->h.file, name, H5P_DEFAULT);
    const size_t first = r->table->rows;
    dk_status status = DK_OK;
    for (size_t i = 0; i < dk_table_column_count(r->table) && status == DK_OK; i++) {
        if (!r->path[i])
            continue;
        hsize_t count = 0;
        const hid_t dataset = dk_hdf5_open_column(&r->h, group, r->path[i], &count);
        status = read_column(r, dataset, count, i, first);
        dk_hdf5_close(&r->h, dataset);
    }
    dk_hdf5_close(&r->h, group);
    return status;
}

static dk_status read_moments(reading *r)
{
    for (int i = 0; i < DK_MOMENT_COLUMNS; i++) {
        /* The turn, the element and s come first, as in text. */
        const int stored = i < DK_MOMENT_ALIVE ? (i + DK_STATISTICS) % DK_MOMENT_ALIVE : i;
        dk_openpmd_moment_name(stored, r->names[i]);
        DK_TRY(add_column(r, r->names[i], r->names[i],
                          dk_openpmd_moment_is_real(stored) ? DK_COLUMN_REAL : DK_COLUMN_INTEGER));
    }
    r->table->kind = "moments";
    return append_group(r, "moments");
}

static herr_t note_turn(hid_t group, const char *name, const H5L_info_t *info, void *turns)
{
    (void)group, (void)info;
    int64_t turn = 0;
    return dk_parse_integer(name, &turn) && dk_buffer_append(turns, &turn, sizeof turn) == DK_OK
               ? 0
               : -1;
}

static int compare_turns(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* All iterations in order, with the first `arrays` of io/particles.h. */
static dk_status read_particles(reading *r, int arrays)
{
    for (int i = 0; i < arrays; i++)
        DK_TRY(add_column(r, dk_array_name(DK_CONVENTION_DRIFTKICK, i), dk_openpmd_path(i),
                          i < DK_ID           ? DK_COLUMN_REAL
                          : i < DK_LOST_CAUSE ? DK_COLUMN_INTEGER
                                              : DK_COLUMN_TEXT));
    if (H5Literate_by_name(r->h.file, "data", H5_INDEX_NAME, H5_ITER_NATIVE, NULL, note_turn,
                           &r->turns, H5P_DEFAULT) < 0)
        return damaged();
    int64_t *turns = (int64_t *)r->turns.data;
    const size_t count = r->turns.size / sizeof *turns;
    if (turns)
        qsort(turns, count, sizeof *turns, compare_turns);
    for (size_t i = 0; turns && i < count; i++) {
        char name[64];
        dk_format(name, sizeof name, "data/%lld/particles/beam", (long long)turns[i]);
        const size_t first = r->table->rows;
        DK_TRY(append_group(r, name));
        for (size_t row = first; !r->path[0] && row < r->table->rows; row++)
            dk_table_cell(r->table, 0, row)->integer = turns[i];
    }
    return DK_OK;
}

static dk_status read_record(reading *r)
{
    r->table->kind = "record";
    DK_TRY(add_column(r, "turn", NULL, DK_COLUMN_INTEGER));
    DK_TRY(add_column(r, "element", dk_openpmd_path(DK_ELEMENT), DK_COLUMN_INTEGER));
    DK_TRY(add_column(r, "s", dk_openpmd_path(DK_PLACE_S), DK_COLUMN_REAL));
    return read_particles(r, DK_LOST_TURN);
}

static dk_status read_beam(reading *r)
{
    dk_table *table = r->table;
    table->kind = "beam";
    dk_cell index; /* of each cause's text, which is then the stored number */
    for (dk_loss cause = DK_ALIVE; dk_loss_name(cause); cause++)
        DK_TRY(dk_table_set_text(table, &index, dk_loss_name(cause)));
    DK_TRY(read_particles(r, DK_ARRAYS));
    for (size_t row = 0; row < table->rows; row++)
        if (!dk_table_text(table, (size_t)dk_table_cell(table, DK_LOST_CAUSE, row)->integer))
            return damaged();
    const int64_t *turn = (const int64_t *)r->turns.data;
    return turn ? dk_table_add_parameter(table, "turn", (double)*turn, NULL) : DK_OK;
}

static dk_status read_file(reading *r, const char *path)
{
    static dk_status (*const readers[])(reading *) = {[DK_CONTENT_BEAM] = read_beam,
                                                      [DK_CONTENT_COORDINATES] = read_record,
                                                      [DK_CONTENT_MOMENTS] = read_moments};
    char content[32] = "";
    double energy = 0;
    DK_TRY(dk_openpmd_open(&r->h, path));
    dk_hdf5_read_text(r->h.file, "driftkickContent", content, sizeof content);
    dk_hdf5_read_number(r->h.file, "referenceEnergy_eV", &energy);
    DK_TRY(dk_table_add_parameter(r->table, "energy", energy / 1e9, NULL));
    for (dk_content c = DK_CONTENT_BEAM; c < DK_COUNT_OF(readers); c++)
        if (strcmp(content, dk_openpmd_content(c)) == 0)
            return readers[c](r);
    return damaged();
}

dk_status dk_table_read_openpmd(const char *path, dk_table *table)
{
    reading r = {.table = table};
    dk_hdf5_enter();
    const dk_status status = read_file(&r, path);
    dk_hdf5_close(&r.h, r.h.file);
    dk_hdf5_leave();
    dk_buffer_free(&r.turns);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", path);
}
