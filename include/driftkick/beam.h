/* Particles on a device. They stay there between calls; every copy to the host is explicit. */
#ifndef DRIFTKICK_BEAM_H
#define DRIFTKICK_BEAM_H

#include <driftkick/device.h>
#include <driftkick/files.h>

#define DK_MAX_PARTICLES 4000000000ULL

typedef struct dk_beam dk_beam;

/* A Gaussian bunch: z[c] = mean[c] + sigma[c] n[c] + the sum of shape[c][k] n[k], where the n are
 * independent and of unit variance. Particle i depends on the seed and on i alone. */
typedef struct {
    size_t count;
    double mean[DK_COORDINATES], sigma[DK_COORDINATES];
    uint64_t seed;
    double shape[DK_COORDINATES][DK_COORDINATES]; /* zeros, or from dk_optics_match_bunch */
} dk_bunch_def;

/* Ids count from 0. On DK_OK the caller owns *out and frees it with dk_beam_destroy; otherwise it
 * is NULL. dk_beam_create puts every particle on the reference orbit. */
DK_API dk_status dk_beam_create(dk_context *context, size_t count, dk_beam **out);
DK_API dk_status dk_beam_create_bunch(dk_context *context, const dk_bunch_def *def, dk_beam **out);

/* From all that is left in a file, with its ids, losses and turn where it has them. */
DK_API dk_status dk_beam_read(dk_context *context, dk_reader *reader, dk_beam **out);

DK_API void dk_beam_destroy(dk_beam **beam);

DK_API size_t dk_beam_count(const dk_beam *beam);

/* How many times the beam has passed the lattice's end. RF slip and random numbers follow it. */
DK_API int32_t dk_beam_turn(const dk_beam *beam);
DK_API dk_status dk_beam_set_turn(dk_beam *beam, int32_t turn);

/* At whose entrance its last run or its file left it; the number of elements stands for the end.
 * This is for the caller: a run begins at its own `start`. */
DK_API size_t dk_beam_element(const dk_beam *beam);
DK_API void dk_beam_set_element(dk_beam *beam, size_t element);

/* The device that holds it now, such as "cpu:avx2" or "cuda:0". */
DK_API const char *dk_beam_device(const dk_beam *beam);

/* Copy particles from host arrays to places first, first + 1, ... The coordinates are required.
 * Without ids, those stay as they were; without losses, the particles are alive. */
DK_API dk_status dk_beam_set(dk_beam *beam, size_t first, const dk_particles *particles);

/* Copy particles->count particles, from `first` on, to those host arrays that are not NULL. */
DK_API dk_status dk_beam_get(dk_beam *beam, size_t first, const dk_particles *particles);

/* The beam's own arrays, in the memory of dk_beam_device, to read or change in place. The six
 * of coordinates follow one another, and id is NULL while ids count from 0. Valid until the beam is
 * next tracked, set or destroyed. */
DK_API dk_status dk_beam_view(dk_beam *beam, dk_particles *view);

/* A view that stays valid and up to date, but for its ids, until dk_beam_release or the beam's end.
 * With "auto" it is on the host: a run may take the particles to a GPU, but brings them back.
 * On a GPU, each later call on the beam first waits for the work of all streams, and has finished
 * its own when it returns. */
DK_API dk_status dk_beam_hold(dk_beam *beam, dk_particles *view);
DK_API void dk_beam_release(dk_beam *beam);

/* Summed on the beam's device. */
DK_API dk_status dk_beam_moments(dk_beam *beam, dk_moments *moments);

/* Add particles first to first + count - 1 to a writer of DK_CONTENT_BEAM. */
DK_API dk_status dk_beam_write(dk_beam *beam, size_t first, size_t count, dk_writer *writer,
                               const dk_place *place);

#endif
