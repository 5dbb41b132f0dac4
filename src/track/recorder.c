#include "track/recorder.h"

#include "base/error.h"
#include "track/kernels.h"

#include <math.h>
#include <string.h>

/* Bytes of records. Coordinates have one budget on every device, so that their pieces come in one
 * order. Moments do not depend on the window, and a GPU needs a wide one to be busy. */
static const size_t budget = (size_t)32 << 20, gpu_moments_budget = (size_t)1 << 30;

enum { SUMS_ROOM = 64 }; /* particles whose bytes are left for the sums of each record */

static bool takes_coordinates(const dk_run *run)
{
    return run->on_coordinates || run->arrays.coordinate[0];
}

static bool takes_moments(const dk_run *run)
{
    return run->on_moments || run->arrays.moments;
}

bool dk_run_records(const dk_run *run)
{
    return takes_coordinates(run) || takes_moments(run);
}

static int64_t round_up(int64_t turn, int32_t every)
{
    return (turn + every - 1) / every * every;
}

static bool has_arrays(const dk_run *run)
{
    return run->arrays.coordinate[0] || run->arrays.moments;
}

dk_status dk_check_record_arrays(const dk_run *run, int32_t turn)
{
    for (int c = 1; c < DK_COORDINATES; c++)
        if (!run->arrays.coordinate[c] != !run->arrays.coordinate[0])
            return DK_FAIL(DK_BAD_INPUT, "give the run all six arrays of coordinates, or none");
    const int64_t span =
        round_up((int64_t)turn + run->turns, run->every) - round_up(turn, run->every);
    const size_t rows = (size_t)(span / run->every);
    if (has_arrays(run) && rows > run->arrays.turn_count)
        return DK_FAIL(DK_BAD_INPUT, "the run records %zu turns, but its arrays' turn_count is %zu",
                       rows, run->arrays.turn_count);
    return DK_OK;
}

dk_status dk_recorder_follow(dk_recorder *recorder, const dk_run *run, const dk_route *route,
                             size_t count, int32_t turn)
{
    if (!has_arrays(run))
        return DK_OK;
    recorder->first_turn = round_up(turn, run->every);
    DK_TRY(dk_block_fit(&recorder->slots, DK_HOST, (count + 1) * sizeof(int32_t)));
    int32_t *slots = recorder->slots.data;
    for (size_t m = 0; m < run->monitor_count; m++)
        slots[run->monitors[m]] = -1;
    for (size_t slot = 0; slot < route->monitors.size / sizeof(int32_t); slot++)
        slots[((const int32_t *)route->monitors.data)[slot]] = (int32_t)slot;
    return DK_OK;
}

dk_record_limits dk_recorder_limits(const dk_run *run, const dk_beam *beam, size_t monitors)
{
    const size_t count = beam->arrays.count;
    if (monitors == 0)
        return (dk_record_limits){count, INT32_MAX};
    const bool wide = !takes_coordinates(run) && beam->storage.side == DK_GPU;
    const size_t places =
        (wide ? gpu_moments_budget : budget) / (monitors * DK_COORDINATES * sizeof(double));
    if (places < count) {
        /* Whole tiles; and where there is room, whole fillings of the GPU. */
        const size_t full =
            wide ? dk_kernels_capacity(beam->context, DK_GPU) / DK_TILE * DK_TILE : 0;
        const size_t unit = full > 0 && places > full ? full : DK_TILE;
        return (dk_record_limits){places < unit ? unit : places / unit * unit, 1};
    }
    const size_t records = places / (count + SUMS_ROOM);
    const double turns = fmax((double)records, 1) * run->every;
    return (dk_record_limits){count, (int32_t)fmin(turns, INT32_MAX)};
}

static int64_t first_recorded_turn(const dk_launch *launch)
{
    return round_up(launch->turn, launch->every);
}

static size_t count_turns(const dk_launch *launch)
{
    const int64_t span = (int64_t)launch->turn + launch->turns - first_recorded_turn(launch);
    return (size_t)((span + launch->every - 1) / launch->every);
}

/* One for each recorded turn and monitor. */
static size_t count_sets(const dk_launch *launch)
{
    return count_turns(launch) * (size_t)launch->monitor_count;
}

static size_t records_size(const dk_launch *launch)
{
    return count_sets(launch) * DK_COORDINATES * launch->window_size * sizeof(double);
}

dk_status dk_recorder_prepare(dk_recorder *recorder, const dk_beam *beam, dk_launch *launch)
{
    const size_t size = records_size(launch);
    launch->records = NULL;
    if (size == 0)
        return DK_OK;
    DK_TRY(dk_block_fit(&recorder->records, beam->storage.side, size));
    launch->records = recorder->records.data;
    return dk_memory_fill(beam->storage.side, launch->records, 0xff, size); /* NaN: not alive */
}

static dk_place place_of_set(const dk_route *route, const dk_launch *launch, size_t set)
{
    const size_t monitors = (size_t)launch->monitor_count;
    dk_place place = ((const dk_place *)route->places.data)[set % monitors];
    place.turn = (int32_t)(first_recorded_turn(launch) + (int64_t)(set / monitors) * launch->every);
    return place;
}

/* Close up the live particles of one set, in place. */
static dk_particles gather_live(double *set, size_t size, const int64_t *ids, int64_t *live_ids)
{
    dk_particles live = {.id = live_ids};
    for (size_t c = 0; c < DK_COORDINATES; c++)
        live.coordinate[c] = set + c * size;
    for (size_t i = 0; i < size; i++) {
        if (isnan(set[i]))
            continue;
        for (int c = 0; c < DK_COORDINATES && live.count < i; c++)
            live.coordinate[c][live.count] = live.coordinate[c][i];
        live_ids[live.count++] = ids[i];
    }
    return live;
}

/* The set of the run's monitor m on the launch's t-th recorded turn; -1 if it is not reached. */
static ptrdiff_t set_of(const dk_recorder *recorder, const dk_run *run, const dk_launch *launch,
                        size_t t, size_t m)
{
    const int32_t slot = ((const int32_t *)recorder->slots.data)[run->monitors[m]];
    return slot < 0 ? -1 : (ptrdiff_t)t * launch->monitor_count + slot;
}

static size_t first_row(const dk_recorder *recorder, const dk_launch *launch)
{
    return (size_t)((first_recorded_turn(launch) - recorder->first_turn) / launch->every);
}

static void store_set(const dk_record_arrays *arrays, size_t at, const double *set, size_t size)
{
    for (size_t c = 0; c < DK_COORDINATES; c++) {
        double *to = arrays->coordinate[c] + at;
        if (set && arrays->stride == 1)
            memcpy(to, set + c * size, size * sizeof *to);
        else
            for (size_t i = 0; i < size; i++)
                to[i * arrays->stride] = set ? set[c * size + i] : (double)NAN;
    }
}

static void store_coordinates(const dk_recorder *recorder, const dk_run *run,
                              const dk_launch *launch, const double *records)
{
    const dk_record_arrays *arrays = &run->arrays;
    const size_t size = launch->window_size, row = first_row(recorder, launch);
    for (size_t t = 0; t < count_turns(launch); t++)
        for (size_t m = 0; m < run->monitor_count; m++) {
            const ptrdiff_t set = set_of(recorder, run, launch, t, m);
            store_set(arrays,
                      (row + t) * arrays->turn_stride + m * arrays->monitor_stride +
                          launch->window_first * arrays->stride,
                      set < 0 ? NULL : records + (size_t)set * DK_COORDINATES * size, size);
        }
}

static void store_moments(const dk_recorder *recorder, const dk_run *run, const dk_launch *launch)
{
    const dk_tile_sums *totals = recorder->totals.data, none = {0};
    dk_moments *to = run->arrays.moments + first_row(recorder, launch) * run->monitor_count;
    for (size_t t = 0; t < count_turns(launch); t++)
        for (size_t m = 0; m < run->monitor_count; m++) {
            const ptrdiff_t set = set_of(recorder, run, launch, t, m);
            *to++ = dk_moments_of(set < 0 ? &none : &totals[set]);
        }
}

static dk_status deliver_coordinates(dk_recorder *recorder, dk_beam *beam, const dk_run *run,
                                     const dk_route *route, const dk_launch *launch)
{
    const size_t size = launch->window_size;
    void *records = NULL;
    if (launch->records)
        DK_TRY(dk_block_fetch(&recorder->records, records_size(launch), &recorder->host_records,
                              &records));
    if (run->arrays.coordinate[0])
        store_coordinates(recorder, run, launch, records);
    if (!records || !run->on_coordinates)
        return DK_OK;
    DK_TRY(dk_block_fit(&recorder->ids, DK_HOST, 2 * size * sizeof(int64_t)));
    int64_t *ids = recorder->ids.data;
    DK_TRY(dk_beam_get(beam, launch->window_first, &(dk_particles){.count = size, .id = ids}));
    for (size_t set = 0; set < count_sets(launch); set++) {
        const dk_particles live =
            gather_live((double *)records + set * DK_COORDINATES * size, size, ids, ids + size);
        const dk_place place = place_of_set(route, launch, set);
        if (live.count > 0)
            DK_TRY(run->on_coordinates(run->user, &place, &live));
    }
    return DK_OK;
}

static dk_status deliver_moments(dk_recorder *recorder, const dk_beam *beam, const dk_run *run,
                                 const dk_route *route, const dk_launch *launch)
{
    const size_t sets = count_sets(launch), size = launch->window_size;
    if (sets > 0 && launch->window_first == 0) {
        DK_TRY(dk_block_fit(&recorder->totals, DK_HOST, sets * sizeof(dk_tile_sums)));
        memset(recorder->totals.data, 0, sets * sizeof(dk_tile_sums));
    }
    dk_tile_sums *totals = recorder->totals.data;
    const dk_summation job = {launch->records, NULL, sets, size, size, NULL};
    if (sets > 0)
        DK_TRY(dk_sum_sets(beam->context, beam->storage.side, job, &recorder->sums, totals));
    if (launch->window_first + size < beam->arrays.count)
        return DK_OK;
    if (run->arrays.moments)
        store_moments(recorder, run, launch);
    for (size_t set = 0; set < sets && run->on_moments; set++) {
        const dk_place place = place_of_set(route, launch, set);
        const dk_moments moments = dk_moments_of(&totals[set]);
        DK_TRY(run->on_moments(run->user, &place, &moments));
    }
    return DK_OK;
}

dk_status dk_recorder_deliver(dk_recorder *recorder, dk_beam *beam, const dk_run *run,
                              const dk_route *route, const dk_launch *launch)
{
    /* Moments first, since gathering the coordinates moves them. */
    if (takes_moments(run))
        DK_TRY(deliver_moments(recorder, beam, run, route, launch));
    if (takes_coordinates(run))
        DK_TRY(deliver_coordinates(recorder, beam, run, route, launch));
    return DK_OK;
}

void dk_recorder_free(dk_recorder *recorder)
{
    dk_block_free(&recorder->records);
    dk_block_free(&recorder->host_records);
    dk_block_free(&recorder->ids);
    dk_block_free(&recorder->totals);
    dk_block_free(&recorder->slots);
    dk_sum_space_free(&recorder->sums);
}
