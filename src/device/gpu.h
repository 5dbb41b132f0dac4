/* The GPU's runtime: gpu_cuda.c, or gpu_none.c in a build without CUDA. */
#ifndef DK_DEVICE_GPU_H
#define DK_DEVICE_GPU_H

#include <driftkick/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int multiprocessors;
    double clock;    /* [Hz] */
    double fma_rate; /* the ceiling in double precision [1/s] */
} dk_gpu_speed;

/* An error that says why, if there is none. */
dk_status dk_gpu_count(int *count);

/* All but the name. */
dk_status dk_gpu_describe(int index, dk_device *device);

/* Wake the GPU, which takes a good part of a second. */
dk_status dk_gpu_start(int index, dk_gpu_speed *speed);

/* Whether this build has code for the calling thread's GPU; dk_gpu_start asks. */
dk_status dk_gpu_probe(void);

/* Make it the calling thread's GPU, for the functions below and for launches. */
dk_status dk_gpu_select(int index);

/* Wait for the work of every stream, whoever gave it. */
dk_status dk_gpu_wait(void);

dk_status dk_gpu_allocate(size_t size, void **data);
void dk_gpu_free(void *data);

/* In either direction. */
dk_status dk_gpu_copy(void *to, const void *from, size_t size);
dk_status dk_gpu_fill(void *data, int byte, size_t size);

#ifdef __cplusplus
}
#endif

#endif
