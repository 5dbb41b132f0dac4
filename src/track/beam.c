#include "track/beam.h"

#include "base/error.h"
#include "io/particles.h"
#include "track/kernels.h"
#include "track/moments.h"

#include <math.h>
#include <stdlib.h>

enum { IDS_AT_ONCE = 4096, SUMMED_AT_ONCE = DK_TILE << 14 };

size_t dk_beam_size(const dk_beam *beam)
{
    return beam->storage.size + beam->ids.size;
}

static dk_status too_many(dk_status status, size_t count)
{
    return status != DK_NO_MEMORY ? status
                                  : DK_FAIL_AT(status,
                                               "too many particles (%zu) for the memory; "
                                               "track them in several runs",
                                               count);
}

/* Storage for the beam's coordinates and losses, and for ids if it has its own. */
static dk_status allocate(dk_beam *beam, dk_side side, bool with_ids)
{
    const size_t count = beam->arrays.count;
    DK_TRY(dk_context_enter(beam->context, side));
    dk_status status = dk_block_fit(&beam->storage, side, count * DK_BYTES_A_PARTICLE);
    if (status == DK_OK && with_ids)
        status = dk_block_fit(&beam->ids, side, count * sizeof(int64_t));
    if (status == DK_OK)
        beam->arrays = dk_particles_in(beam->storage.data, beam->ids.data, count);
    return too_many(status, count);
}

static dk_status mark_alive(dk_side side, dk_particles p)
{
    DK_TRY(dk_memory_fill(side, p.lost_turn, 0xff, p.count * sizeof *p.lost_turn));
    DK_TRY(dk_memory_fill(side, p.lost_element, 0xff, p.count * sizeof *p.lost_element));
    return dk_memory_fill(side, p.lost_cause, DK_ALIVE, p.count);
}

static bool is_on_axis(const dk_bunch_def *bunch)
{
    bool zero = true;
    for (int c = 0; c < DK_COORDINATES; c++)
        for (int k = 0; k < DK_COORDINATES; k++)
            zero = zero && bunch->mean[c] == 0 && bunch->sigma[c] == 0 && bunch->shape[c][k] == 0;
    return zero;
}

/* Fill new storage from the old, or with the bunch. */
static dk_status fill(dk_beam *moved, const dk_beam *old)
{
    const dk_side side = moved->storage.side;
    if (old->storage.data) {
        if (old->ids.data)
            DK_TRY(dk_memory_copy(DK_GPU, moved->ids.data, old->ids.data, old->ids.size));
        return dk_memory_copy(DK_GPU, moved->storage.data, old->storage.data, old->storage.size);
    }
    if (old->bunch.count == 0)
        return DK_OK;
    const dk_kernels *kernels = dk_kernels_for(old->context, side, old->bunch.count);
    if (is_on_axis(&old->bunch))
        DK_TRY(dk_memory_fill(side, moved->storage.data, 0, moved->storage.size));
    else
        DK_TRY(kernels->draw(old->context, &moved->arrays, &old->bunch));
    return mark_alive(side, moved->arrays);
}

static void free_storage(dk_beam *beam)
{
    dk_block_free(&beam->storage);
    dk_block_free(&beam->ids);
}

/* Keep the order with other streams' work on the arrays. */
static dk_status settle(const dk_beam *beam)
{
    return beam->shared && beam->storage.side == DK_GPU ? dk_gpu_wait() : DK_OK;
}

dk_status dk_beam_move(dk_beam *beam, dk_side side)
{
    if (beam->storage.data) {
        DK_TRY(dk_context_enter(beam->context, beam->storage.side));
        DK_TRY(settle(beam));
        if (beam->storage.side == side)
            return DK_OK;
    }
    dk_beam moved = *beam;
    moved.storage = beam->home;
    moved.ids = moved.home = (dk_block){0};
    dk_status status = allocate(&moved, side, beam->ids.data != NULL);
    if (status == DK_OK)
        status = fill(&moved, beam);
    dk_beam *dropped = status == DK_OK ? beam : &moved;
    if (beam->held && dropped->storage.side == DK_HOST) {
        moved.home = dropped->storage;
        dropped->storage = (dk_block){0};
    }
    free_storage(dropped);
    if (status == DK_OK)
        *beam = moved;
    return status;
}

static dk_status place_somewhere(dk_beam *beam)
{
    dk_context *context = beam->context;
    const dk_status status =
        dk_beam_move(beam, beam->storage.data ? beam->storage.side : context->side);
    if (status != DK_NO_MEMORY || !context->automatic)
        return status;
    dk_context_wake_gpu(context);
    return dk_context_gpu_ready(context, true) ? dk_beam_move(beam, DK_GPU) : status;
}

dk_status dk_beam_open(dk_beam *beam)
{
    if (beam->torn)
        return DK_FAIL(DK_BAD_INPUT, "the beam's last run was abandoned within a turn; set all of "
                                     "its particles again");
    return place_somewhere(beam);
}

static dk_status create(dk_context *context, size_t count, const dk_bunch_def *bunch, dk_beam **out)
{
    *out = NULL;
    if (count == 0)
        return DK_FAIL(DK_BAD_INPUT, "a beam needs at least one particle");
    if (count > DK_MAX_PARTICLES)
        return DK_FAIL(DK_BAD_INPUT,
                       "too many particles (%zu): one beam holds at most %llu, memory "
                       "permitting",
                       count, DK_MAX_PARTICLES);
    *out = malloc(sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    **out = (dk_beam){.context = context, .arrays.count = count, .bunch = *bunch};
    const bool can_wait =
        context->automatic && dk_memory_check_host(count * DK_BYTES_A_PARTICLE) == DK_OK;
    const dk_status status = can_wait ? DK_OK : place_somewhere(*out);
    if (status != DK_OK)
        dk_beam_destroy(out);
    return status;
}

dk_status dk_beam_create_blank(dk_context *context, size_t count, dk_beam **out)
{
    return create(context, count, &(dk_bunch_def){0}, out);
}

dk_status dk_beam_create(dk_context *context, size_t count, dk_beam **out)
{
    return create(context, count, &(dk_bunch_def){.count = count}, out);
}

dk_status dk_beam_create_bunch(dk_context *context, const dk_bunch_def *def, dk_beam **out)
{
    *out = NULL;
    for (int c = 0; c < DK_COORDINATES; c++)
        if (!(def->sigma[c] >= 0) || !(fabs(def->mean[c]) + def->sigma[c] < 1e300))
            return DK_FAIL(DK_BAD_INPUT,
                           "the bunch's %s has the mean %g and the size %g; both must "
                           "be finite, and the size not negative",
                           dk_coordinate_name(c), def->mean[c], def->sigma[c]);
    for (int c = 0; c < DK_COORDINATES; c++)
        for (int k = 0; k < DK_COORDINATES; k++)
            if (!(fabs(def->shape[c][k]) < 1e300))
                return DK_FAIL(DK_BAD_INPUT, "the bunch's shape must be finite");
    return create(context, def->count, def, out);
}

void dk_beam_destroy(dk_beam **beam)
{
    if (!*beam)
        return;
    dk_beam_release(*beam);
    free_storage(*beam);
    free(*beam);
    *beam = NULL;
}

size_t dk_beam_count(const dk_beam *beam)
{
    return beam->arrays.count;
}

int32_t dk_beam_turn(const dk_beam *beam)
{
    return beam->turn;
}

dk_status dk_beam_set_turn(dk_beam *beam, int32_t turn)
{
    if (turn < 0)
        return DK_FAIL(DK_BAD_INPUT, "the turn is %d; turns count from 0", turn);
    beam->turn = turn;
    return DK_OK;
}

size_t dk_beam_element(const dk_beam *beam)
{
    return beam->element;
}

void dk_beam_set_element(dk_beam *beam, size_t element)
{
    beam->element = element;
}

const char *dk_beam_device(const dk_beam *beam)
{
    return beam->storage.side == DK_GPU ? beam->context->gpu_name : dk_cpu_name(beam->context->isa);
}

static dk_status check_range(const dk_beam *beam, size_t first, size_t count)
{
    if (first > beam->arrays.count || count > beam->arrays.count - first)
        return DK_FAIL(DK_BAD_INPUT, "%zu particles from place %zu do not fit a beam of %zu", count,
                       first, beam->arrays.count);
    return DK_OK;
}

/* Those arrays that both have. */
static dk_status copy_arrays(dk_side side, dk_particles to, dk_particles from)
{
    void *targets[DK_ARRAYS], *sources[DK_ARRAYS];
    dk_particles_arrays(&to, targets);
    dk_particles_arrays(&from, sources);
    for (int i = 0; i < DK_ARRAYS; i++)
        if (targets[i] && sources[i])
            DK_TRY(dk_memory_copy(side, targets[i], sources[i], to.count * dk_array_item_size(i)));
    return DK_OK;
}

static void count_from(int64_t *ids, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ids[i] = (int64_t)(first + i);
}

/* Ids take memory only once one of them is not its particle's place. */
static dk_status allow_ids(dk_beam *beam, size_t first, const dk_particles *particles)
{
    bool needed = false;
    for (size_t i = 0; particles->id && !beam->ids.data && i < particles->count; i++)
        needed = needed || particles->id[i] != (int64_t)(first + i);
    if (!needed)
        return DK_OK;
    DK_TRY(allocate(beam, beam->storage.side, true));
    for (size_t done = 0; done < beam->arrays.count; done += IDS_AT_ONCE) {
        int64_t ids[IDS_AT_ONCE];
        const dk_particles piece = dk_particles_slice(&beam->arrays, done, IDS_AT_ONCE);
        count_from(ids, done, piece.count);
        DK_TRY(dk_memory_copy(beam->storage.side, piece.id, ids, piece.count * sizeof *ids));
    }
    return DK_OK;
}

dk_status dk_beam_set(dk_beam *beam, size_t first, const dk_particles *particles)
{
    DK_TRY(check_range(beam, first, particles->count));
    DK_TRY(dk_particles_check(particles, first));
    DK_TRY(place_somewhere(beam));
    DK_TRY(allow_ids(beam, first, particles));
    const dk_particles target = dk_particles_slice(&beam->arrays, first, particles->count);
    DK_TRY(copy_arrays(beam->storage.side, target, *particles));
    if (!particles->lost_cause)
        DK_TRY(mark_alive(beam->storage.side, target));
    beam->torn = beam->torn && particles->count < beam->arrays.count;
    return settle(beam);
}

dk_status dk_beam_get(dk_beam *beam, size_t first, const dk_particles *particles)
{
    DK_TRY(check_range(beam, first, particles->count));
    DK_TRY(dk_beam_open(beam));
    if (particles->id && !beam->ids.data)
        count_from(particles->id, first, particles->count);
    return copy_arrays(beam->storage.side, *particles,
                       dk_particles_slice(&beam->arrays, first, particles->count));
}

dk_status dk_beam_view(dk_beam *beam, dk_particles *view)
{
    DK_TRY(dk_beam_open(beam));
    *view = beam->arrays;
    beam->shared = beam->shared || beam->storage.side == DK_GPU;
    return settle(beam);
}

dk_status dk_beam_hold(dk_beam *beam, dk_particles *view)
{
    DK_TRY(dk_beam_move(beam, beam->context->side));
    DK_TRY(dk_beam_view(beam, view));
    beam->held = true;
    return DK_OK;
}

void dk_beam_release(dk_beam *beam)
{
    dk_block_free(&beam->home);
    beam->held = false;
}

dk_status dk_beam_moments(dk_beam *beam, dk_moments *moments)
{
    DK_TRY(dk_beam_open(beam));
    dk_sum_space space = {0};
    dk_tile_sums total = {0};
    dk_status status = DK_OK;
    for (size_t done = 0; done < beam->arrays.count && status == DK_OK; done += SUMMED_AT_ONCE) {
        const dk_particles piece = dk_particles_slice(&beam->arrays, done, SUMMED_AT_ONCE);
        const dk_summation job = {piece.coordinate[0], piece.lost_cause,   1,
                                  piece.count,         beam->arrays.count, NULL};
        status = dk_sum_sets(beam->context, beam->storage.side, job, &space, &total);
    }
    dk_sum_space_free(&space);
    *moments = dk_moments_of(&total);
    return status;
}
