#include "io/particles.h"

#include "base/error.h"
#include "io/convention.h"

#include <math.h>
#include <string.h>

const char *dk_coordinate_name(int coordinate)
{
    return dk_convention_name(DK_CONVENTION_DRIFTKICK, coordinate);
}

const char *dk_array_name(dk_convention convention, int array)
{
    static const char *const names[] = {"id", "lost_turn", "lost_element", "lost_cause"};
    return array < DK_ID ? dk_convention_name(convention, array) : names[array - DK_ID];
}

size_t dk_array_item_size(int array)
{
    return array <= DK_ID ? 8 : array < DK_LOST_CAUSE ? 4 : 1;
}

void dk_particles_arrays(const dk_particles *particles, void *arrays[DK_ARRAYS])
{
    for (int c = 0; c < DK_COORDINATES; c++)
        arrays[c] = particles->coordinate[c];
    arrays[DK_ID] = particles->id;
    arrays[DK_LOST_TURN] = particles->lost_turn;
    arrays[DK_LOST_ELEMENT] = particles->lost_element;
    arrays[DK_LOST_CAUSE] = particles->lost_cause;
}

dk_particles dk_particles_in(void *bytes, int64_t *ids, size_t count)
{
    dk_particles particles = {.count = count, .id = ids};
    for (size_t c = 0; c < DK_COORDINATES; c++)
        particles.coordinate[c] = (double *)bytes + c * count;
    particles.lost_turn = (int32_t *)((double *)bytes + DK_COORDINATES * count);
    particles.lost_element = particles.lost_turn + count;
    particles.lost_cause = (uint8_t *)(particles.lost_element + count);
    return particles;
}

dk_particles dk_particles_slice(const dk_particles *particles, size_t first, size_t count)
{
    dk_particles slice = *particles;
    slice.count = count < particles->count - first ? count : particles->count - first;
    for (int c = 0; c < DK_COORDINATES; c++)
        slice.coordinate[c] += first;
    if (slice.id)
        slice.id += first;
    if (slice.lost_cause) {
        slice.lost_turn += first;
        slice.lost_element += first;
        slice.lost_cause += first;
    }
    return slice;
}

void dk_particles_copy(const dk_particles *to, const dk_particles *from)
{
    void *targets[DK_ARRAYS], *sources[DK_ARRAYS];
    dk_particles_arrays(to, targets);
    dk_particles_arrays(from, sources);
    for (int i = 0; i < DK_ARRAYS; i++)
        if (targets[i] && sources[i])
            memcpy(targets[i], sources[i], from->count * dk_array_item_size(i));
}

dk_status dk_particle_check(const dk_particles *particles, size_t index)
{
    /* Through a view, a particle may have been given what is not finite, and been lost for it. */
    const bool lost = particles->lost_cause && particles->lost_cause[index] != DK_ALIVE;
    for (int c = 0; c < DK_COORDINATES && !lost; c++)
        if (!isfinite(particles->coordinate[c][index]))
            return DK_FAIL(DK_BAD_INPUT, "%s is not finite; leave the particle out",
                           dk_coordinate_name(c));
    if (particles->id && (particles->id[index] < 0 || particles->id[index] > DK_MAX_ID))
        return DK_FAIL(DK_BAD_INPUT, "the id must be from 0 to %lld", DK_MAX_ID);
    if (!particles->lost_cause)
        return DK_OK;
    const int32_t turn = particles->lost_turn[index], element = particles->lost_element[index];
    const dk_loss cause = particles->lost_cause[index];
    if (!dk_loss_name(cause) ||
        (cause == DK_ALIVE ? turn != -1 || element != -1 : turn < 0 || element < 0))
        return DK_FAIL(DK_BAD_INPUT, "lost_turn, lost_element and lost_cause disagree; a live "
                                     "particle has -1, -1 and alive");
    return DK_OK;
}

dk_status dk_particles_check(const dk_particles *particles, size_t first)
{
    for (int c = 0; c < DK_COORDINATES; c++)
        if (!particles->coordinate[c])
            return DK_FAIL(DK_BAD_INPUT, "the particles have no array of %s",
                           dk_coordinate_name(c));
    if (!particles->lost_cause != !particles->lost_turn ||
        !particles->lost_cause != !particles->lost_element)
        return DK_FAIL(DK_BAD_INPUT, "give all of lost_turn, lost_element and lost_cause, or none");
    for (size_t i = 0; i < particles->count; i++)
        if (dk_particle_check(particles, i) != DK_OK)
            return DK_FAIL_AT(DK_BAD_INPUT, "particle %zu", first + i);
    return DK_OK;
}
