/* A context: the host, and the GPU if one may be used. */
#ifndef DK_DEVICE_CONTEXT_H
#define DK_DEVICE_CONTEXT_H

#include "device/cpu.h"
#include "device/gpu.h"

#include <pthread.h>

typedef enum { DK_HOST, DK_GPU, DK_SIDES } dk_side;

typedef enum { DK_GPU_ASLEEP, DK_GPU_WAKING, DK_GPU_READY, DK_GPU_ABSENT } dk_gpu_state;

struct dk_context {
    bool automatic; /* each job may take either side */
    dk_side side;   /* where work goes otherwise */
    dk_isa isa;
    int threads;

    int gpu_index;
    char gpu_name[16];
    dk_gpu_state gpu_state;
    dk_gpu_speed gpu; /* once it is ready */
    pthread_t waker;
    double forgone; /* time that a GPU would have saved so far, had it been awake [s] */
};

/* Start waking the GPU in the background, so that the CPU can work meanwhile. */
void dk_context_wake_gpu(dk_context *context);

/* Whether the GPU is ready for use; with `wait`, once any waking has ended. */
bool dk_context_gpu_ready(dk_context *context, bool wait);

/* Call before launching on a side, or allocating there. */
dk_status dk_context_enter(const dk_context *context, dk_side side);

#endif
