#include "track/pace.h"

#include "track/kernels.h"

#include <math.h>

static const double gpu_waking = 0.4;  /* [s] for the driver to start, and to stop again */
static const double gpu_launch = 6e-5; /* [s] */
static const double gpu_link = 8e9;    /* [bytes/s] between the host and the GPU */

/* Stands in for a GPU that is still asleep; a slower one is turned down once it is awake. */
static const dk_gpu_speed fast_gpu = {132, 2e9, 1.6e13};

/* A core at 3 GHz finishes 1.5 vector instructions a cycle in a wide bundle, and 0.6 in a narrow.
 */
static double model_cpu(const dk_pace *pace, size_t particles)
{
    const dk_context *context = pace->context;
    const double bundle = dk_kernels_for(context, DK_HOST, particles)->bundle;
    const double width = bundle / dk_cpu_lanes(context->isa);
    const double cycles = pace->cost.arithmetic * fmax(width / 1.5, 1 / 0.6) + 15 * pace->cost.ops;
    return ceil((double)particles / (bundle * context->threads)) * cycles / 3e9;
}

/* A lone warp waits 4 cycles an instruction and 150 an operation; a full card is 75% busy. */
static double model_gpu(const dk_pace *pace, size_t particles)
{
    const dk_context *context = pace->context;
    const dk_gpu_speed *gpu =
        dk_context_gpu_state(context) == DK_GPU_READY ? &context->gpu : &fast_gpu;
    const double alone = (4 * pace->cost.arithmetic + 150 * pace->cost.ops) / gpu->clock;
    const double busy = fmax((double)particles, 32.0 * gpu->multiprocessors);
    return hypot(alone, busy * pace->cost.arithmetic / (0.75 * gpu->fma_rate));
}

static double model(const dk_pace *pace, dk_side side, size_t particles)
{
    return side == DK_GPU ? model_gpu(pace, particles) : model_cpu(pace, particles);
}

double dk_pace_turn(const dk_pace *pace, dk_side side, size_t particles)
{
    const double correction = pace->correction[side] > 0 ? pace->correction[side] : 1;
    return correction * model(pace, side, particles > 0 ? particles : 1);
}

void dk_pace_learn(dk_pace *pace, dk_side side, size_t particles, int32_t turns, double seconds)
{
    /* A short launch says little, as waking threads or loading a kernel may be most of it. */
    const double expected = turns * model(pace, side, particles);
    const double weight = expected / (expected + 0.01);
    const double old = pace->correction[side] > 0 ? pace->correction[side] : 1;
    pace->correction[side] = old + weight * (seconds / expected - old);
}

/* The time of the remaining turns on a side, with the move there, and a held beam's way home. */
static double remaining(const dk_pace *pace, const dk_beam *beam, dk_side side, size_t live,
                        int32_t turns)
{
    const int moves = (side != beam->storage.side) + (side == DK_GPU && beam->held);
    return turns * dk_pace_turn(pace, side, live) + (side == DK_GPU ? gpu_launch : 0) +
           moves * (double)dk_beam_size(beam) / gpu_link;
}

dk_side dk_pace_choose(dk_pace *pace, const dk_beam *beam, size_t live, int32_t turns)
{
    dk_context *context = pace->context;
    const dk_gpu_state state = dk_context_gpu_state(context);
    if (!context->automatic || state == DK_GPU_ABSENT)
        return context->side;
    const double on_cpu = remaining(pace, beam, DK_HOST, live, turns);
    if (state == DK_GPU_ASLEEP &&
        dk_context_forgo(context, 0) + on_cpu - remaining(pace, beam, DK_GPU, live, turns) >
            gpu_waking)
        dk_context_wake_gpu(context);

    /* The CPU works while the GPU wakes, unless one turn would keep it for longer than that. */
    const bool wait = dk_pace_turn(pace, DK_HOST, live) > gpu_waking / 2;
    if (!dk_context_gpu_ready(context, wait))
        return DK_HOST;
    return remaining(pace, beam, DK_GPU, live, turns) < on_cpu ? DK_GPU : DK_HOST;
}
