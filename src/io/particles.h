/* Helpers for dk_particles. */
#ifndef DK_IO_PARTICLES_H
#define DK_IO_PARTICLES_H

#include <driftkick/files.h>

/* The arrays in order: the coordinates, then these. */
enum { DK_ID = DK_COORDINATES, DK_LOST_TURN, DK_LOST_ELEMENT, DK_LOST_CAUSE, DK_ARRAYS };

enum { DK_BYTES_A_PARTICLE = DK_COORDINATES * 8 + 4 + 4 + 1 }; /* without an id */

/* "x", "px" and so on. */
const char *dk_coordinate_name(int coordinate);

const char *dk_array_name(dk_convention convention, int array);
size_t dk_array_item_size(int array);
void dk_particles_arrays(const dk_particles *particles, void *arrays[DK_ARRAYS]);

/* Lay `count` particles out in count * DK_BYTES_A_PARTICLE bytes, coordinates first. */
dk_particles dk_particles_in(void *bytes, int64_t *ids, size_t count);

/* Up to `count` of them from `first` on. */
dk_particles dk_particles_slice(const dk_particles *particles, size_t first, size_t count);

/* On the host: all of `from`, for those arrays that both have. */
void dk_particles_copy(const dk_particles *to, const dk_particles *from);

/* Refuse a particle with a coordinate that is not finite, or with a wrong id or loss. */
dk_status dk_particle_check(const dk_particles *particles, size_t index);

/* The same for all, which the message numbers from `first`. */
dk_status dk_particles_check(const dk_particles *particles, size_t first);

#endif
