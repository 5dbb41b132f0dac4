/* A context: the host, and the GPU if one may be used. */
#ifndef DK_DEVICE_CONTEXT_H
#define DK_DEVICE_CONTEXT_H

#include "device/cpu.h"
#include "device/gpu.h"

typedef enum { DK_HOST, DK_GPU, DK_SIDES } dk_side;

typedef enum { DK_GPU_ASLEEP, DK_GPU_WAKING, DK_GPU_READY, DK_GPU_ABSENT } dk_gpu_state;

struct dk_context {
    bool automatic; /* each job may take either side */
    dk_side side;   /* where work goes otherwise */
    dk_isa isa;
    int threads;

    int gpu_index;
    char gpu_name[16];
    dk_gpu_speed gpu; /* once it is ready */

    /* Threads share these two, through the functions below. */
    dk_gpu_state gpu_state;
    double forgone;
};

dk_gpu_state dk_context_gpu_state(const dk_context *context);

/* Add to the time that a GPU would have saved had it been awake, and return all of it [s]. */
double dk_context_forgo(dk_context *context, double seconds);

/* Start waking the GPU in the background, so that the CPU can work meanwhile. */
void dk_context_wake_gpu(dk_context *context);

/* Whether the GPU is ready for use; with `wait`, once any waking has ended. */
bool dk_context_gpu_ready(const dk_context *context, bool wait);

/* Call before launching on a side, or allocating there. */
dk_status dk_context_enter(const dk_context *context, dk_side side);

#endif
