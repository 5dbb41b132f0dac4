/* Rows are queued by column, and go to the file when the queue is full or the turn is over. */
#include "base/error.h"
#include "io/openpmd.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUEUE = 1 << 16, MOMENT_CHUNK = 1 << 10, HEADROOM = 1 << 18 /* bytes, for metadata */ };

enum { COLUMNS = DK_MOMENT_COLUMNS }; /* more than a species has */

typedef struct {
    dk_hdf5 h;
    hid_t group, columns[COLUMNS]; /* the open species or table; 0 before it has been started */
    dk_place place;                /* of the queue's first row */
    size_t queued, stored;
    hid_t previous; /* the species of the turn before, or 0 */
    size_t previous_count;
    hsize_t reserved;
    double queue[COLUMNS][QUEUE]; /* each of its column's own type */
} series;

static dk_status status_of(dk_writer *writer)
{
    const series *s = writer->state;
    return s->h.failed ? dk_output_error(&writer->output, errno ? errno : EIO) : DK_OK;
}

/* HDF5 cannot close a file after a write has failed, so the disk is asked for the room first. */
static dk_status reserve(dk_writer *writer, size_t size)
{
    series *s = writer->state;
    hsize_t used = 0;
    if (s->h.file > 0)
        dk_hdf5_check(&s->h, H5Fget_filesize(s->h.file, &used));
    const hsize_t needed = used + size + HEADROOM;
    if (needed <= s->reserved)
        return DK_OK;
    const int number = posix_fallocate(writer->output.descriptor, (off_t)s->reserved,
                                       (off_t)(needed + HEADROOM - s->reserved));
    s->reserved = needed + HEADROOM;
    return number == 0 ? DK_OK : dk_output_error(&writer->output, number);
}

static hid_t type_of(dk_content content, int column)
{
    if (content != DK_CONTENT_MOMENTS)
        return dk_openpmd_type(column);
    return dk_openpmd_moment_is_real(column) ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
}

static void start_table(series *s)
{
    s->group = dk_hdf5_group(&s->h, s->h.file, "moments");
    for (int i = 0; i < COLUMNS; i++) {
        char name[DK_STATISTIC_NAME];
        dk_openpmd_moment_name(i, name);
        s->columns[i] = dk_hdf5_column(&s->h, s->group, name, type_of(DK_CONTENT_MOMENTS, i),
                                       s->queued, MOMENT_CHUNK);
    }
}

static void close_group(series *s)
{
    for (int i = 0; i < COLUMNS; i++)
        dk_hdf5_close(&s->h, s->columns[i]);
    dk_hdf5_close(&s->h, s->group);
    memset(s->columns, 0, sizeof s->columns);
    s->group = 0;
    s->stored = 0;
}

static void end_species(series *s, const dk_writer_def *def)
{
    dk_openpmd_end_species(&s->h, def, s->group, s->place.s, s->stored,
                           s->stored == s->previous_count ? s->previous : 0);
    dk_hdf5_close(&s->h, s->previous);
    s->previous = s->group;
    s->previous_count = s->stored;
    s->group = 0;
}

static dk_status store_queue(dk_writer *writer, bool last)
{
    series *s = writer->state;
    const dk_writer_def *def = &writer->def;
    const bool moments = def->content == DK_CONTENT_MOMENTS;
    const size_t room = s->stored > 0 ? QUEUE : s->queued + (moments ? MOMENT_CHUNK : 0);
    DK_TRY(reserve(writer, room * (moments ? COLUMNS : DK_COMPONENTS) * sizeof(double)));
    if (!s->group && moments)
        start_table(s);
    else if (!s->group && s->queued > 0)
        s->group = dk_openpmd_start_species(&s->h, def, &s->place, s->queued, last ? 0 : QUEUE,
                                            s->columns);
    for (int i = 0; i < COLUMNS && s->queued > 0; i++)
        if (s->columns[i] > 0)
            dk_hdf5_extend(&s->h, s->columns[i], type_of(def->content, i), s->stored, s->queued,
                           s->queue[i]);
    s->stored += s->queued;
    s->queued = 0;
    if (last && s->group && !moments)
        end_species(s, def);
    if (last)
        close_group(s);
    return status_of(writer);
}

/* With `last`, the species or table is complete. */
static dk_status flush(dk_writer *writer, bool last)
{
    dk_hdf5_enter();
    errno = 0;
    const dk_status status = store_queue(writer, last);
    dk_hdf5_leave();
    return status;
}

static void queue_particles(series *s, const dk_place *place, const dk_particles *rows)
{
    void *arrays[DK_ARRAYS];
    dk_particles_arrays(rows, arrays);
    for (int i = 0; i < DK_ARRAYS; i++)
        if (arrays[i])
            memcpy((char *)s->queue[i] + s->queued * dk_array_item_size(i), arrays[i],
                   rows->count * dk_array_item_size(i));
    const int32_t element = (int32_t)place->element;
    for (size_t i = 0; i < rows->count; i++, s->queued++) {
        const double p = 1 + rows->coordinate[DK_DELTA][i];
        const double px = rows->coordinate[DK_PX][i], py = rows->coordinate[DK_PY][i];
        const double pz_squared = p * p - px * px - py * py;
        s->queue[DK_PZ][s->queued] = pz_squared > 0 ? sqrt(pz_squared) : 0;
        s->queue[DK_PLACE_S][s->queued] = place->s;
        memcpy((char *)s->queue[DK_ELEMENT] + s->queued * sizeof element, &element, sizeof element);
    }
}

static dk_status add_particles(dk_writer *writer, const dk_place *place, const dk_particles *rows)
{
    series *s = writer->state;
    if (place->turn != s->place.turn)
        DK_TRY(flush(writer, true));
    s->place = *place;
    for (size_t done = 0; done < rows->count;) {
        const dk_particles piece = dk_particles_slice(rows, done, QUEUE - s->queued);
        queue_particles(s, place, &piece);
        done += piece.count;
        if (s->queued == QUEUE)
            DK_TRY(flush(writer, false));
    }
    return DK_OK;
}

static dk_status add_moments(dk_writer *writer, const dk_place *place, const dk_moments *moments)
{
    series *s = writer->state;
    for (int i = 0; i < DK_STATISTICS; i++)
        s->queue[i][s->queued] = dk_statistic(moments, i);
    s->queue[DK_MOMENT_S][s->queued] = place->s;
    memcpy(&s->queue[DK_MOMENT_TURN][s->queued], &(int64_t){place->turn}, sizeof(int64_t));
    memcpy(&s->queue[DK_MOMENT_ELEMENT][s->queued], &(int64_t){(int64_t)place->element},
           sizeof(int64_t));
    memcpy(&s->queue[DK_MOMENT_ALIVE][s->queued], &moments->count, sizeof(int64_t));
    return ++s->queued == QUEUE ? flush(writer, false) : DK_OK;
}

static dk_status create_file(dk_writer *writer)
{
    series *s = writer->state;
    DK_TRY(reserve(writer, 0)); /* only a trial, since HDF5 empties the file */
    s->reserved = 0;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_FILE_CREATE);
    dk_hdf5_check(&s->h, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    dk_hdf5_check(&s->h, H5Pset_file_locking(access, false, true)); /* cluster disks refuse locks */
    dk_hdf5_check(&s->h, H5Pset_obj_track_times(creation, false));
    errno = 0;
    s->h.file =
        dk_hdf5_check(&s->h, H5Fcreate(writer->output.temporary, H5F_ACC_TRUNC, creation, access));
    dk_hdf5_close(&s->h, access);
    dk_hdf5_close(&s->h, creation);
    DK_TRY(status_of(writer));
    DK_TRY(reserve(writer, 0));
    dk_openpmd_describe_file(&s->h, &writer->def);
    return status_of(writer);
}

static dk_status open_series(dk_writer *writer)
{
    if (!writer->output.temporary)
        return DK_FAIL(DK_IO_ERROR, "%s: HDF5 needs a regular file, not a pipe or a device",
                       writer->output.name);
    writer->state = calloc(1, sizeof(series));
    if (!writer->state)
        return DK_OUT_OF_MEMORY();
    dk_hdf5_enter();
    const dk_status status = create_file(writer);
    dk_hdf5_leave();
    return status;
}

/* Returns the bytes that the file needs. */
static hsize_t close_file(series *s)
{
    hsize_t used = 0;
    dk_hdf5_enter();
    close_group(s);
    dk_hdf5_close(&s->h, s->previous);
    s->previous = 0;
    if (s->h.file > 0) {
        dk_hdf5_check(&s->h, H5Fflush(s->h.file, H5F_SCOPE_LOCAL));
        dk_hdf5_check(&s->h, H5Fget_filesize(s->h.file, &used));
        dk_hdf5_check(&s->h, H5Fclose(s->h.file));
    }
    s->h.file = 0;
    dk_hdf5_leave();
    return used;
}

static dk_status finish(dk_writer *writer)
{
    DK_TRY(flush(writer, true));
    if (writer->def.content == DK_CONTENT_BEAM) {
        dk_hdf5 *h = &((series *)writer->state)->h;
        dk_hdf5_enter();
        dk_hdf5_attribute(h, h->file, "elementIndex", H5T_NATIVE_UINT64,
                          &(uint64_t){writer->origin.element}, 0);
        dk_hdf5_number(h, h->file, "elementS", writer->origin.s);
        dk_hdf5_leave();
    }
    const hsize_t used = close_file(writer->state);
    DK_TRY(status_of(writer));
    return ftruncate(writer->output.descriptor, (off_t)used) == 0
               ? DK_OK
               : dk_output_error(&writer->output, errno);
}

static void close_series(void *state)
{
    close_file(state);
    free(state);
}

const dk_writer_format dk_openpmd_format = {open_series, add_particles, add_moments, finish,
                                            close_series};
