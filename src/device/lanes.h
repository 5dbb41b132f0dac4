/* The lane type that kernels are written over. A `real` holds one number of each of DK_LANES
 * particles: a vector on the CPU, a double on the GPU and in plain host code. Every operation here
 * is one IEEE operation, so all targets give the same bits. */
#ifndef DK_DEVICE_LANES_H
#define DK_DEVICE_LANES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifndef DK_LANES
#define DK_LANES 1
#endif

/* DK_HEAVY marks a long loop, which on the CPU is better off with the registers to itself.
 * DK_RARE marks code that is kept out of the hot path on every target. */
#ifdef __CUDACC__
#define DK_INLINE static __device__ __forceinline__
#define DK_HEAVY DK_INLINE
#define DK_RARE static __device__ __noinline__
#define DK_UNROLL _Pragma("unroll")
#else
#define DK_INLINE static inline __attribute__((always_inline))
#define DK_HEAVY static __attribute__((noinline, unused))
#define DK_RARE DK_HEAVY
#define DK_UNROLL _Pragma("GCC unroll 16")
#endif

#define DK_EACH_LANE(lane) for (int lane = 0; (lane) < DK_LANES; (lane)++)

#if DK_LANES == 1
#include "device/lanes_scalar.h"
#else
#include "device/lanes_vector.h"
#endif

#endif
