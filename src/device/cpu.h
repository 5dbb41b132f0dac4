/* What the host offers. */
#ifndef DK_DEVICE_CPU_H
#define DK_DEVICE_CPU_H

#include <driftkick/device.h>

#include <stdbool.h>

typedef enum { DK_AVX512, DK_AVX2, DK_BASELINE, DK_ISAS } dk_isa; /* widest first */

bool dk_cpu_has(dk_isa isa);

int dk_cpu_lanes(dk_isa isa); /* doubles a vector */

/* As a device: "cpu:avx512" and so on. */
const char *dk_cpu_name(dk_isa isa);
void dk_cpu_describe(dk_isa isa, dk_device *device);

/* What the process can still use without swapping or being killed [bytes]. */
size_t dk_cpu_available_memory(void);

/* A monotonic clock [s]. */
double dk_cpu_seconds(void);

#endif
