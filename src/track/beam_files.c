/* Beams from and to files, a piece at a time, so that neither holds the particles twice. */
#include "base/buffer.h"
#include "base/error.h"
#include "io/reader.h"
#include "track/beam.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PIECE = 1 << 18 };

/* A piece's pages go back to the system when it is unmapped, which free() does not promise. */
typedef struct {
    dk_particles particles;
    void *pages;
    size_t size;
} piece;

static dk_status keep_piece(dk_buffer *pieces, const dk_particles *rows)
{
    DK_TRY(dk_buffer_reserve(pieces, sizeof(piece)));
    piece kept = {.size = rows->count * (sizeof(int64_t) + DK_BYTES_A_PARTICLE)};
    kept.pages = mmap(NULL, kept.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kept.pages == MAP_FAILED)
        return DK_OUT_OF_MEMORY();
    int64_t *ids = kept.pages;
    kept.particles = dk_particles_in(ids + rows->count, rows->id ? ids : NULL, rows->count);
    if (!rows->lost_cause) {
        kept.particles.lost_turn = kept.particles.lost_element = NULL;
        kept.particles.lost_cause = NULL;
    }
    dk_particles_copy(&kept.particles, rows);
    return dk_buffer_append(pieces, &kept, sizeof kept);
}

static dk_status read_pieces(dk_reader *reader, dk_buffer *pieces, size_t *count)
{
    for (;;) {
        dk_particles rows;
        DK_TRY(dk_reader_next(reader, &rows));
        if (rows.count == 0)
            return DK_OK;
        const dk_status status = dk_memory_check_host(*count * DK_BYTES_A_PARTICLE);
        if (status != DK_OK)
            return DK_FAIL_AT(status, "too many particles (over %zu) for the memory", *count);
        DK_TRY(keep_piece(pieces, &rows));
        *count += rows.count;
    }
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static size_t first_not_rising(const int64_t *ids, size_t count)
{
    size_t i = 1;
    while (i < count && ids[i - 1] < ids[i])
        i++;
    return i;
}

/* Two particles with one id would get the same random numbers. */
static dk_status check_ids(const piece *pieces, size_t count)
{
    if (!pieces || !pieces->particles.id)
        return DK_OK;
    int64_t *ids = malloc(count * sizeof *ids);
    if (!ids)
        return DK_OUT_OF_MEMORY();
    for (size_t done = 0; done < count; done += pieces++->particles.count)
        memcpy(ids + done, pieces->particles.id, pieces->particles.count * sizeof *ids);
    size_t i = first_not_rising(ids, count);
    if (i < count) {
        qsort(ids, count, sizeof *ids, compare_ids);
        i = first_not_rising(ids, count);
    }
    const long long twice = i < count ? ids[i] : -1;
    free(ids);
    return twice < 0 ? DK_OK
                     : DK_FAIL(DK_BAD_INPUT,
                               "two particles have the id %lld; if these are records of several "
                               "turns or places, keep one; otherwise remove the column of ids",
                               twice);
}

dk_status dk_beam_read(dk_context *context, dk_reader *reader, dk_beam **out)
{
    dk_buffer list = {0};
    size_t count = 0, done = 0;
    *out = NULL;
    dk_status status = read_pieces(reader, &list, &count);
    const piece *pieces = (const piece *)list.data;
    if (status == DK_OK && (status = check_ids(pieces, count)) != DK_OK)
        dk_error_prefix("%s", reader->path);
    if (status == DK_OK)
        status = dk_beam_create_blank(context, count, out);
    for (size_t i = 0; i < list.size / sizeof(piece); i++) {
        if (status == DK_OK)
            status = dk_beam_set(*out, done, &pieces[i].particles);
        done += pieces[i].particles.count;
        (void)munmap(pieces[i].pages, pieces[i].size);
    }
    dk_buffer_free(&list);
    if (status == DK_OK)
        status = dk_beam_set_turn(*out, dk_reader_origin(reader).turn);
    if (status == DK_OK)
        dk_beam_set_element(*out, dk_reader_origin(reader).element);
    if (status != DK_OK)
        dk_beam_destroy(out);
    return status;
}

dk_status dk_beam_write(dk_beam *beam, size_t first, size_t count, dk_writer *writer,
                        const dk_place *place)
{
    const size_t room = count < PIECE ? count : PIECE;
    int64_t *ids = malloc(1 + room * (sizeof(int64_t) + DK_BYTES_A_PARTICLE));
    if (!ids)
        return DK_OUT_OF_MEMORY();
    dk_status status = DK_OK;
    for (size_t done = 0; done < count && status == DK_OK; done += room) {
        const dk_particles rows =
            dk_particles_in(ids + room, ids, count - done < room ? count - done : room);
        status = dk_beam_get(beam, first + done, &rows);
        if (status == DK_OK) /* a view may have put in it what could not be read back */
            status = dk_particles_check(&rows, first + done);
        if (status == DK_OK)
            status = dk_writer_add_particles(writer, place, &rows);
    }
    free(ids);
    return status;
}
