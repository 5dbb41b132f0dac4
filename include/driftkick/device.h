/* Where the work runs. Results are the same, bit for bit, on every device. */
#ifndef DRIFTKICK_DEVICE_H
#define DRIFTKICK_DEVICE_H

#include <driftkick/status.h>

#include <stddef.h>

/* Threads may share a context. Each beam or tracker serves one thread at a time. */
typedef struct dk_context dk_context;

typedef struct {
    /* "auto" or NULL: whichever is faster for each job, moving beams as needed.
     * "cpu": the widest vectors, or "cpu:avx512", "cpu:avx2", "cpu:baseline". "cuda" or "cuda:N".
     */
    const char *device;
    int threads; /* on the CPU; 0 for OpenMP's default, which is one a core */
} dk_context_def;

/* def may be NULL. On DK_OK the caller owns *out and frees it with dk_context_destroy, after all
 * that was made on it; otherwise *out is NULL. */
DK_API dk_status dk_context_create(const dk_context_def *def, dk_context **out);
DK_API void dk_context_destroy(dk_context **context);

DK_API int dk_context_threads(const dk_context *context);

/* "auto" wakes a GPU in the background. Wait for that before an exit that leaves the context. */
DK_API void dk_context_wait(const dk_context *context);

typedef struct {
    char name[16]; /* for dk_context_def */
    char model[256];
    int units;     /* threads or multiprocessors */
    size_t memory; /* [bytes] */
} dk_device;

/* Describe up to `capacity` of this machine's devices, and return how many there are. */
DK_API size_t dk_devices(dk_device *devices, size_t capacity);

/* DK_OK if there is a GPU to use; otherwise the message says why not. */
DK_API dk_status dk_cuda_check(void);

/* Refuses what the host would grant on paper, and then kill the process for using [bytes]. */
DK_API dk_status dk_memory_check_host(size_t size);

#endif
