/* The kernels on CPU vectors. Built once for each DK_LANES and DK_WIDTH, and named DK_KERNELS. */
#include "device/context.h"
#include "track/statistics.h"
#include "track/turns.h"

enum {
    BUNDLE = DK_LANES * DK_WIDTH,
    SMALL_JOB = 4096 /* particles not worth waking threads for */
};

static dk_status track(const dk_context *context, const dk_launch *launch)
{
    const size_t count = launch->live_count;
#pragma omp parallel for schedule(dynamic) num_threads(context->threads) if (count > BUNDLE)
    for (size_t first = 0; first < count; first += BUNDLE)
        dk_track_bundle(launch, (uint32_t)first);
    return DK_OK;
}

static dk_status draw(const dk_context *context, const dk_particles *beam, const dk_bunch_def *def)
{
#pragma omp parallel for num_threads(context->threads) if (beam->count > SMALL_JOB)
    for (size_t first = 0; first < beam->count; first += DK_LANES)
        dk_draw_particles(beam, def, first);
    return DK_OK;
}

static dk_status sum(const dk_context *context, const dk_summation *job)
{
    const size_t tiles = job->sets * ((job->count + DK_TILE - 1) / DK_TILE);
#pragma omp parallel for num_threads(context->threads) if (job->sets * job->count > SMALL_JOB)
    for (size_t index = 0; index < tiles; index++)
        dk_sum_tile(job, index, 0);
    return DK_OK;
}

static dk_status pack(const dk_context *context, const uint8_t *lost_cause, uint32_t first,
                      uint32_t count, uint32_t *live, uint32_t *live_count)
{
    (void)context;
    uint32_t found = 0;
    for (uint32_t place = first; place < first + count; place++) {
        live[found] = place;
        found += lost_cause[place] == DK_ALIVE;
    }
    *live_count = found;
    return DK_OK;
}

/* Lanes go by way of `columns`: setting one of a vector in memory would wait for the last. */
static void pass(const dk_op *ops, double (*z)[DK_COORDINATES], size_t count)
{
    const dk_bits ids[DK_WIDTH] = {0};
    for (size_t first = 0; first < count; first += BUNDLE) {
        const size_t size = count - first < BUNDLE ? count - first : BUNDLE;
        union {
            double lanes[BUNDLE];
            real vectors[DK_WIDTH];
        } columns[DK_COORDINATES];
        dk_particle p[DK_WIDTH];
        dk_mask flagged[DK_WIDTH] = {0};
        for (size_t i = 0; i < BUNDLE; i++) {
            DK_UNROLL
            for (int c = 0; c < DK_COORDINATES; c++)
                columns[c].lanes[i] = z[first + (i < size ? i : 0)][c];
        }
        DK_EACH (w) {
            DK_UNROLL
            for (int c = 0; c < DK_COORDINATES; c++)
                *dk_coordinate_of(&p[w], c) = columns[c].vectors[w];
            p[w].path = p[w].u = dk_real(0.0);
            p[w] = dk_with_delta(p[w], p[w].delta);
        }
        dk_run_ops(p, flagged, ops, (dk_identity){.id = ids}, true);
        DK_EACH (w) {
            DK_UNROLL
            for (int c = 0; c < DK_COORDINATES; c++)
                columns[c].vectors[w] = *dk_coordinate_of(&p[w], c);
        }
        for (size_t i = 0; i < size; i++) {
            DK_UNROLL
            for (int c = 0; c < DK_COORDINATES; c++)
                z[first + i][c] = columns[c].lanes[i];
        }
    }
}

const dk_kernels DK_KERNELS = {BUNDLE, 1, track, draw, sum, pack, pass};
