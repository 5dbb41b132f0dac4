#include "io/reader.h"

#include "base/error.h"
#include "io/hdf5_file.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

dk_status dk_check_format_version(double version)
{
    if (!(version <= DK_FORMAT_VERSION))
        return DK_FAIL(DK_BAD_INPUT,
                       "the file has format %g, and this release reads up to %d; "
                       "update Driftkick",
                       version, DK_FORMAT_VERSION);
    return DK_OK;
}

static dk_status open_format(dk_reader *reader, const char *path)
{
    reader->path = strdup(path);
    reader->storage = malloc(DK_ROWS_AT_ONCE * (sizeof(int64_t) + DK_BYTES_A_PARTICLE));
    if (!reader->path || !reader->storage)
        return DK_OUT_OF_MEMORY();
    const char *start = NULL;
    size_t count = 0;
    DK_TRY(dk_input_open(&reader->input, reader->path));
    DK_TRY(dk_input_peek(&reader->input, 4, &start, &count));
    return dk_looks_like_hdf5(start) ? dk_openpmd_reader_open(reader)
                                     : dk_table_reader_open(reader);
}

dk_status dk_reader_open(const char *path, const dk_reader_def *def, dk_reader **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    (*out)->def = *def;
    if (def->threads < 1)
        (*out)->def.threads = omp_get_max_threads();
    const dk_status status = open_format(*out, path);
    if (status != DK_OK)
        dk_reader_destroy(out);
    return status;
}

void dk_reader_destroy(dk_reader **reader)
{
    if (!*reader)
        return;
    if ((*reader)->format)
        (*reader)->close((*reader)->format);
    dk_input_close(&(*reader)->input);
    free((*reader)->storage);
    free((*reader)->path);
    free(*reader);
    *reader = NULL;
}

dk_convention dk_reader_convention(const dk_reader *reader)
{
    return reader->convention;
}

const char *dk_reader_ignored(const dk_reader *reader)
{
    return reader->ignored;
}

dk_status dk_check_stored_index(const char *what, double value)
{
    if (!(value >= 0 && value < INT32_MAX))
        return DK_FAIL(DK_BAD_INPUT, "the stored %s is %g, which is out of range", what, value);
    return DK_OK;
}

dk_origin dk_reader_origin(const dk_reader *reader)
{
    return reader->origin;
}

dk_status dk_reader_next(dk_reader *reader, dk_particles *out)
{
    int64_t *ids = reader->storage;
    *out = dk_particles_in(ids + DK_ROWS_AT_ONCE, reader->has_ids ? ids : NULL, DK_ROWS_AT_ONCE);
    if (!reader->has_losses) {
        out->lost_turn = out->lost_element = NULL;
        out->lost_cause = NULL;
    }
    const dk_status status = reader->next(reader, out);
    if (status != DK_OK)
        out->count = 0;
    reader->rows_read += out->count;
    if (status == DK_OK && reader->rows_read == 0)
        return DK_FAIL(DK_BAD_INPUT, "%s: the file has column names, but no particles",
                       reader->path);
    return status;
}
