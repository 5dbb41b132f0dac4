/* Host functions that are built twice, with all that they call inlined; the loader takes the build
 * that suits the processor. Both have the same bits. They must be static. */
#ifndef DK_DEVICE_CLONES_H
#define DK_DEVICE_CLONES_H

#if defined(__x86_64__) && !defined(__clang__)
#define DK_CLONES(feature) __attribute__((flatten, target_clones(feature, "default")))
#else
#define DK_CLONES(feature)
#endif

/* Neighbours in an array of doubles, as one vector. */
typedef double dk_four __attribute__((vector_size(32), aligned(8), may_alias));
typedef double dk_two __attribute__((vector_size(16), aligned(8), may_alias));

/* With vectors of four. It has no FMA, as GCC's vectoriser fuses a b + c beside a b - c whatever
 * -ffp-contract says. */
#define DK_WITH_AVX DK_CLONES("avx")

/* With fma() as an instruction, not a call. For functions with no such pairs. */
#define DK_WITH_FMA DK_CLONES("fma")

#endif
