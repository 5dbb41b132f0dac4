/* Lanes of a CPU vector: 8 for AVX-512, 4 for AVX2, 2 for any processor. Included by lanes.h. */
#ifndef DK_DEVICE_LANES_VECTOR_H
#define DK_DEVICE_LANES_VECTOR_H

#if DK_LANES > 2
#include <immintrin.h>
#endif

typedef double real __attribute__((vector_size(8 * DK_LANES)));
typedef int64_t dk_mask __attribute__((vector_size(8 * DK_LANES)));
typedef uint64_t dk_bits __attribute__((vector_size(8 * DK_LANES)));

#define DK_LANE(value, lane) ((value)[lane])

/* A number or a real, as a real. Subtracting +0 changes no bit, so it compiles to a broadcast. */
#define dk_real(a) ((a) - (real){0})

DK_INLINE real dk_fma_lanes(real a, real b, real c)
{
#if DK_LANES == 8
    return _mm512_fmadd_pd(a, b, c);
#elif DK_LANES == 4
    return _mm256_fmadd_pd(a, b, c);
#else
    return (real){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
#endif
}

/* c - a b. Written with a minus sign, GCC would spend an instruction on that. */
DK_INLINE real dk_fnma_lanes(real a, real b, real c)
{
#if DK_LANES == 8
    return _mm512_fnmadd_pd(a, b, c);
#elif DK_LANES == 4
    return _mm256_fnmadd_pd(a, b, c);
#else
    return dk_fma_lanes(-a, b, c);
#endif
}

#define dk_fma(a, b, c) dk_fma_lanes(dk_real(a), dk_real(b), dk_real(c))
#define dk_fnma(a, b, c) dk_fnma_lanes(dk_real(a), dk_real(b), dk_real(c))

DK_INLINE real dk_sqrt(real a)
{
#if DK_LANES == 8
    return _mm512_sqrt_pd(a);
#elif DK_LANES == 4
    return _mm256_sqrt_pd(a);
#else
    return (real){sqrt(a[0]), sqrt(a[1])};
#endif
}

DK_INLINE dk_bits dk_low_product(dk_bits a, uint32_t b)
{
#if DK_LANES == 8
    return (dk_bits)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(b));
#elif DK_LANES == 4
    return (dk_bits)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(b));
#else
    return (a & 0xffffffff) * b;
#endif
}

DK_INLINE dk_bits dk_to_bits(real a)
{
    return (dk_bits)a;
}

DK_INLINE real dk_from_bits(dk_bits bits)
{
    return (real)bits;
}

DK_INLINE real dk_abs(real a)
{
    return (real)((dk_mask)a & INT64_MAX);
}

DK_INLINE real dk_select(dk_mask mask, real chosen, real otherwise)
{
    return (real)((mask & (dk_mask)chosen) | (~mask & (dk_mask)otherwise));
}

DK_INLINE dk_mask dk_mask_of(bool value)
{
    return (dk_mask){0} - (int64_t)value;
}

DK_INLINE dk_mask dk_not(dk_mask mask)
{
    return ~mask;
}

DK_INLINE bool dk_any(dk_mask mask)
{
#if DK_LANES == 8
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#elif DK_LANES == 4
    return _mm256_movemask_pd((__m256d)mask) != 0;
#else
    return (mask[0] | mask[1]) != 0;
#endif
}

#endif
