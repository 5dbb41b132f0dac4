/* dk_track cuts a run into launches of a fraction of a second. Between them it packs the survivors,
 * delivers records, reports progress and, in an automatic context, picks the faster side. */
#include "base/error.h"
#include "io/particles.h"
#include "track/kernels.h"
#include "track/pace.h"
#include "track/recorder.h"

#include <math.h>
#include <stdlib.h>

static const double launch_seconds = 0.2, waking_launch_seconds = 0.02;

/* A sieve is through a slice so soon that it needs larger ones, to hide the gaps between them. */
enum { MAX_SLICE = 1 << 22, MAX_SIFTED_SLICE = 1 << 25, FIRST_TURNS = 4 };

struct dk_tracker {
    dk_context *context;
    dk_program program;
    dk_route route;
    dk_recorder recorder;
    dk_pace pace;
    dk_block live;
};

/* A run under way. */
typedef struct {
    dk_tracker *tracker;
    dk_beam *beam;
    const dk_run *run;
    dk_launch launch;
    int32_t first_turn, turns_done;
    size_t live;     /* particles alive, as last counted */
    size_t launched; /* particles tracked in this round so far */
    bool stopping;   /* at the end of this round */
    bool pinned;     /* the other side has no room for the job */
} job;

dk_run dk_run_default(int32_t turns)
{
    return (dk_run){.turns = turns, .end = DK_FULL_TURN, .every = 1};
}

dk_status dk_tracker_create(dk_context *context, const dk_lattice *lattice,
                            const dk_tracker_def *def, dk_tracker **out)
{
    const dk_tracker_def options = def ? *def : (dk_tracker_def){0};
    *out = NULL;
    if ((unsigned)options.rf > DK_ON || (unsigned)options.apertures > DK_ON ||
        (unsigned)options.radiation > DK_ON)
        return DK_FAIL(DK_BAD_INPUT,
                       "a tracker's switch is none of DK_AS_STORED, DK_OFF and DK_ON");
    if (options.quantum && options.radiation != DK_ON)
        return DK_FAIL(DK_BAD_INPUT, "quantum radiation needs the radiation to be DK_ON");
    if ((unsigned)options.method > DK_MAP2)
        return DK_FAIL(DK_BAD_INPUT, "a tracker's method is neither DK_SYMPLECTIC nor DK_MAP2");

    *out = malloc(sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    **out = (dk_tracker){.context = context,
                         .program = {.lattice = lattice, .lowering.options = options},
                         .pace.context = context};
    const dk_status status = dk_program_update(&(*out)->program, context->threads);
    if (status != DK_OK)
        dk_tracker_destroy(out);
    return status;
}

void dk_tracker_destroy(dk_tracker **tracker)
{
    if (!*tracker)
        return;
    dk_program_free(&(*tracker)->program);
    dk_route_free(&(*tracker)->route);
    dk_recorder_free(&(*tracker)->recorder);
    dk_block_free(&(*tracker)->live);
    free(*tracker);
    *tracker = NULL;
}

dk_tracker_info dk_tracker_get_info(const dk_tracker *tracker)
{
    return tracker->program.info;
}

static dk_status check_run(const dk_tracker *tracker, dk_beam *beam, const dk_run *run)
{
    const size_t count = dk_lattice_count(tracker->program.lattice);
    if (beam->context != tracker->context)
        return DK_FAIL(DK_BAD_INPUT, "the beam and the tracker were made on different contexts");
    if (run->turns < 0 || run->turns >= INT32_MAX - beam->turn)
        return DK_FAIL(DK_BAD_INPUT, "the number of turns is %d; it must be from 0 to %d",
                       run->turns, INT32_MAX - beam->turn - 1);
    if (run->start >= count || (run->end > count && run->end != DK_FULL_TURN))
        return DK_FAIL(DK_BAD_INPUT, "the run starts or ends beyond the lattice's %zu elements",
                       count);
    if (run->every < 1)
        return DK_FAIL(DK_BAD_INPUT, "cannot record every %d turns; start from dk_run_default",
                       run->every);
    for (size_t i = 0; i < run->monitor_count; i++)
        if (run->monitors[i] > count)
            return DK_FAIL(DK_BAD_INPUT, "the monitor at %zu is beyond the lattice's %zu elements",
                           run->monitors[i], count);
    DK_TRY(dk_check_record_arrays(run, beam->turn));
    return beam->torn ? dk_beam_open(beam) : DK_OK;
}

/* Put the beam, the program and the route on the side for the next round. */
static dk_status take_side(job *j)
{
    dk_tracker *tracker = j->tracker;
    dk_status status = DK_NO_MEMORY;
    if (!j->pinned)
        status = dk_beam_move(j->beam, dk_pace_choose(&tracker->pace, j->beam, j->live,
                                                      j->run->turns - j->turns_done));
    j->pinned = status == DK_NO_MEMORY;
    DK_TRY(j->pinned ? dk_beam_open(j->beam) : status);
    j->launch.beam = j->beam->arrays;
    DK_TRY(dk_program_send(&tracker->program, j->beam->storage.side, &j->launch));
    return dk_route_send(&tracker->route, j->beam->storage.side, &j->launch);
}

static dk_status report(job *j, size_t places_done)
{
    if (!j->run->on_progress)
        return DK_OK;
    const double share = (double)places_done / (double)j->beam->arrays.count;
    const dk_verdict verdict = j->run->on_progress(
        j->run->user, (j->turns_done + share * j->launch.turns) / j->run->turns);
    j->stopping = j->stopping || verdict != DK_CONTINUE;
    if (verdict == DK_ABANDON && places_done < j->beam->arrays.count)
        return DK_FAIL(DK_INTERRUPTED, "tracking was abandoned in turn %d", j->beam->turn);
    return DK_OK;
}

static bool is_map2(const job *j)
{
    return j->tracker->program.lowering.options.method == DK_MAP2;
}

static bool sifts(const job *j)
{
    return is_map2(j) && !j->launch.records;
}

/* The live ones of `count` places, in one launch. */
static dk_status track_slice(job *j, size_t first, size_t count)
{
    dk_tracker *tracker = j->tracker;
    dk_context *context = tracker->context;
    dk_launch *launch = &j->launch;
    const dk_side side = j->beam->storage.side;
    DK_TRY(dk_block_fit(&tracker->live, side, (count + 1) * sizeof(uint32_t)));
    launch->live = tracker->live.data;
    const dk_sifting slice = {(uint32_t)first, (uint32_t)count, tracker->live.data};
    const double began = dk_cpu_seconds();
    if (sifts(j))
        DK_TRY(dk_sieve_for(context, side)(context, launch, &slice, &launch->live_count));
    else
        DK_TRY(dk_kernels_for(context, side, count)
                   ->pack(context, launch->beam.lost_cause, slice.first, slice.count, slice.left,
                          &launch->live_count));
    const size_t tracked = sifts(j) ? count : launch->live_count;
    j->launched += tracked;
    const dk_kernels *kernels = is_map2(j) ? dk_map2_kernels_for(context, side)
                                           : dk_kernels_for(context, side, launch->live_count);
    if (launch->live_count > 0)
        DK_TRY(kernels->track(context, launch));
    if (tracked > 0 && (j->run->end == DK_FULL_TURN || j->turns_done + 1 < j->run->turns))
        dk_pace_learn(&tracker->pace, side, tracked, launch->turns, dk_cpu_seconds() - began);
    return DK_OK;
}

/* How many places of the `left` to launch: equal slices that fill the side several times over. */
static size_t slice_size(const job *j, size_t left)
{
    const dk_side side = j->beam->storage.side;
    const size_t capacity = dk_kernels_capacity(j->tracker->context, side);
    const double seconds = j->launch.turns * dk_pace_turn(&j->tracker->pace, side, capacity);
    const double most = sifts(j) ? MAX_SIFTED_SLICE : MAX_SLICE;
    const double fills = fmin(fmax(2 * launch_seconds / seconds, 4), most / (double)capacity);
    const double slices = ceil((double)left / (ceil(fills) * (double)capacity));
    const size_t size = (size_t)ceil((double)left / slices / (double)capacity) * capacity;
    return size < left ? size : left;
}

static dk_status track_window(job *j)
{
    dk_tracker *tracker = j->tracker;
    const size_t end = j->launch.window_first + j->launch.window_size;
    DK_TRY(dk_recorder_prepare(&tracker->recorder, j->beam, &j->launch));
    for (size_t done = j->launch.window_first; done < end;) {
        const size_t count = slice_size(j, end - done);
        DK_TRY(track_slice(j, done, count));
        done += count;
        DK_TRY(report(j, done));
    }
    return dk_recorder_deliver(&tracker->recorder, j->beam, j->run, &tracker->route, &j->launch);
}

/* Rounds start short and double, since most losses come early and only a new round packs. */
static int32_t round_turns(const job *j, int32_t limit)
{
    const dk_context *context = j->tracker->context;
    const double seconds =
        dk_context_gpu_state(context) == DK_GPU_WAKING ? waking_launch_seconds : launch_seconds;
    const double turn = dk_pace_turn(&j->tracker->pace, j->beam->storage.side, j->live);
    const double in_time = j->live > 0 ? fmax(seconds / turn, 1) : INT32_MAX;
    return (int32_t)fmin(fmin(in_time, limit), fmax(j->turns_done, FIRST_TURNS));
}

/* Take every particle through the same number of turns, up to `limit`. */
static dk_status track_round(job *j, int32_t limit)
{
    dk_beam *beam = j->beam;
    dk_launch *launch = &j->launch;
    DK_TRY(take_side(j));
    const dk_record_limits records =
        dk_recorder_limits(j->run, beam, (size_t)launch->monitor_count);
    launch->turn = beam->turn;
    launch->turns = round_turns(j, records.turns < limit ? records.turns : limit);
    const double began = dk_cpu_seconds();
    for (size_t first = 0; first < beam->arrays.count; first += records.window) {
        launch->window_first = first;
        launch->window_size = dk_particles_slice(&beam->arrays, first, records.window).count;
        const dk_status status = track_window(j);
        beam->torn = status != DK_OK && j->launched > 0;
        DK_TRY(status);
    }
    j->live = j->launched;
    j->turns_done += launch->turns;
    beam->turn += j->tracker->route.passes_end ? launch->turns : 0;
    dk_context *context = j->tracker->context;
    if (dk_context_gpu_state(context) == DK_GPU_ASLEEP)
        (void)dk_context_forgo(context, dk_cpu_seconds() - began -
                                            launch->turns *
                                                dk_pace_turn(&j->tracker->pace, DK_GPU, j->live));
    return DK_OK;
}

/* A GPU that has room for the beam may lack it for the rest. The CPU then takes over. */
static dk_status track_round_somewhere(job *j, int32_t limit)
{
    j->launched = 0;
    const dk_status status = track_round(j, limit);
    if (status != DK_NO_MEMORY || j->launched > 0 || j->beam->storage.side != DK_GPU ||
        !j->tracker->context->automatic)
        return status;
    j->pinned = true;
    DK_TRY(dk_beam_move(j->beam, DK_HOST));
    return track_round(j, limit);
}

/* Go on until `turns` of the run are done, each of them up to `end`. */
static dk_status track_until(job *j, int32_t turns, size_t end)
{
    dk_tracker *tracker = j->tracker;
    if (j->turns_done >= turns)
        return DK_OK;
    DK_TRY(dk_route_plan(&tracker->route, &tracker->program, j->run, end));
    DK_TRY(dk_recorder_follow(&tracker->recorder, j->run, &tracker->route,
                              dk_lattice_count(tracker->program.lattice), j->first_turn));
    while (j->turns_done < turns) {
        if (j->stopping)
            return DK_FAIL(DK_INTERRUPTED, "tracking was stopped before turn %d", j->beam->turn);
        DK_TRY(track_round_somewhere(j, turns - j->turns_done));
        j->beam->element = end == DK_FULL_TURN ? j->run->start : end;
    }
    return DK_OK;
}

dk_status dk_track(dk_tracker *tracker, dk_beam *beam, const dk_run *run)
{
    DK_TRY(check_run(tracker, beam, run));
    DK_TRY(dk_program_update(&tracker->program, tracker->context->threads));
    tracker->pace.cost = tracker->program.cost;
    const double limit = tracker->program.lowering.lattice.amplitude_limit;
    dk_run heard = *run;
    heard.monitor_count = dk_run_records(run) ? run->monitor_count : 0;
    job j = {.tracker = tracker,
             .beam = beam,
             .run = &heard,
             .first_turn = beam->turn,
             .launch = {.seed = run->seed,
                        .amplitude_limit = limit,
                        .reach = 0.25 * fmin(limit, 1),
                        .every = run->every},
             .live = beam->arrays.count};
    dk_status status = track_until(&j, run->turns - (run->end != DK_FULL_TURN), DK_FULL_TURN);
    if (status == DK_OK)
        status = track_until(&j, run->turns, run->end);
    const dk_status returned = beam->home.data ? dk_beam_move(beam, DK_HOST) : DK_OK;
    return returned != DK_OK ? returned : status;
}
