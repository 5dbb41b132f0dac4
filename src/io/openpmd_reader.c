/* Reads back a beam that openpmd_writer.c has stored, bit for bit. */
#include "base/error.h"
#include "base/number.h"
#include "io/openpmd.h"

#include <stdlib.h>

typedef struct {
    dk_hdf5 h;
    hid_t columns[DK_ARRAYS];
    hsize_t count;
} stored_beam;

dk_status dk_openpmd_open(dk_hdf5 *h, const char *path)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    dk_hdf5_check(h, H5Pset_file_locking(access, false, true));
    h->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    dk_hdf5_close(h, access);
    if (h->file < 0)
        return DK_FAIL(DK_BAD_INPUT, "the HDF5 file is truncated, damaged or gzipped");
    double version = 0;
    dk_hdf5_read_number(h->file, "driftkickFormat", &version);
    if (version == 0)
        return DK_FAIL(DK_BAD_INPUT, "Driftkick did not write this HDF5 file; give other codes' "
                                     "particles as CSV or TFS");
    return dk_check_format_version(version);
}

static dk_status read_origin(const dk_hdf5 *h, double turn, dk_origin *origin)
{
    double element = 0;
    dk_hdf5_read_number(h->file, "elementIndex", &element);
    dk_hdf5_read_number(h->file, "elementS", &origin->s);
    dk_hdf5_read_number(h->file, "referenceEnergy_eV", &origin->energy);
    DK_TRY(dk_check_stored_index("turn", turn));
    DK_TRY(dk_check_stored_index("element", element));
    origin->turn = (int32_t)turn;
    origin->element = (size_t)element;
    return DK_OK;
}

static dk_status open_beam(dk_reader *reader, stored_beam *beam)
{
    dk_hdf5 *h = &beam->h;
    DK_TRY(dk_openpmd_open(h, reader->path));
    char iteration[32] = "", path[96];
    int64_t turn = 0;
    dk_hdf5_check(h, H5Lget_name_by_idx(h->file, "data", H5_INDEX_NAME, H5_ITER_INC, 0, iteration,
                                        sizeof iteration, H5P_DEFAULT));
    h->failed = h->failed || !dk_parse_integer(iteration, &turn);
    for (int i = 0; i < DK_ARRAYS && !h->failed; i++) {
        dk_format(path, sizeof path, "data/%s/particles/beam/%s", iteration, dk_openpmd_path(i));
        hsize_t count = 0;
        beam->columns[i] = dk_hdf5_open_column(h, h->file, path, &count);
        h->failed = h->failed || (i > 0 && count != beam->count);
        beam->count = count;
    }
    if (h->failed)
        return DK_FAIL(DK_BAD_INPUT, "the file holds no final beam; turn-by-turn records and "
                                     "moments cannot be tracked");
    reader->has_ids = reader->has_losses = true;
    return read_origin(h, (double)turn, &reader->origin);
}

static dk_status next_rows(dk_reader *reader, dk_particles *rows)
{
    stored_beam *beam = reader->format;
    void *arrays[DK_ARRAYS];
    dk_particles_arrays(rows, arrays);
    if (rows->count > beam->count - reader->rows_read)
        rows->count = beam->count - reader->rows_read;
    dk_hdf5_enter();
    for (int i = 0; i < DK_ARRAYS && rows->count > 0; i++)
        dk_hdf5_read(&beam->h, beam->columns[i], dk_openpmd_type(i), reader->rows_read, rows->count,
                     arrays[i]);
    dk_hdf5_leave();
    const dk_status status = beam->h.failed ? DK_FAIL(DK_BAD_INPUT, "the HDF5 file is damaged")
                                            : dk_particles_check(rows, reader->rows_read);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", reader->path);
}

static void close_beam(void *format)
{
    stored_beam *beam = format;
    dk_hdf5_enter();
    for (int i = 0; i < DK_ARRAYS; i++)
        dk_hdf5_close(&beam->h, beam->columns[i]);
    dk_hdf5_close(&beam->h, beam->h.file);
    dk_hdf5_leave();
    free(beam);
}

dk_status dk_openpmd_reader_open(dk_reader *reader)
{
    reader->format = calloc(1, sizeof(stored_beam));
    if (!reader->format)
        return DK_OUT_OF_MEMORY();
    reader->next = next_rows;
    reader->close = close_beam;
    dk_hdf5_enter();
    const dk_status status = open_beam(reader, reader->format);
    dk_hdf5_leave();
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", reader->path);
}
