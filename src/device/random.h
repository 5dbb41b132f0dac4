/* Counter-based random numbers: a draw depends on its seed, particle and place, never on order. */
#ifndef DK_DEVICE_RANDOM_H
#define DK_DEVICE_RANDOM_H

#include "device/maths.h"

#define R123_USE_SSE 0
#include <Random123/philox.h>

/* Which draw of a particle this is. `index` is below 2^16. */
typedef struct {
    uint64_t seed;
    uint32_t turn, site, index;
} dk_draw_key;

/* Sites that are no element of a lattice. */
#define DK_SITE_BUNCH 0xffffffffU

/* Four words of 32 bits a lane, for ids below 2^48. */
typedef struct {
    dk_bits word[4];
} dk_draw;

DK_INLINE dk_draw dk_random(dk_draw_key key, dk_bits id)
{
    const philox4x32_key_t seed = {{(uint32_t)key.seed, (uint32_t)(key.seed >> 32)}};
    uint64_t ids[DK_LANES], words[4][DK_LANES];
    memcpy(ids, &id, sizeof ids);
    DK_KEEP_LOOP
    DK_EACH_LANE (lane) {
        const philox4x32_ctr_t counter = {{(uint32_t)ids[lane], key.turn, key.site,
                                           (uint32_t)(ids[lane] >> 32 << 16) | key.index}};
        const philox4x32_ctr_t result = philox4x32(counter, seed);
        DK_UNROLL
        for (int i = 0; i < 4; i++)
            words[i][lane] = result.v[i];
    }
    dk_draw draw;
    memcpy(&draw, words, sizeof draw);
    return draw;
}

/* In [1, 2), from the 52 bits of its fraction. */
DK_INLINE real dk_one_to_two(dk_bits fraction)
{
    return dk_from_bits(fraction | 0x3ff0000000000000);
}

/* Uniform in (-1/2, 1/2), with a mean of exactly 0. */
DK_INLINE real dk_uniform(dk_bits word)
{
    return dk_one_to_two((word << 20) | 0x80000) - 1.5;
}

typedef struct {
    real first, second;
} dk_normals;

/* Two independent unit Gaussians, by the Box-Muller transform. */
DK_INLINE dk_normals dk_normal_pair(dk_draw draw)
{
    const real size = 2.0 - dk_one_to_two((draw.word[0] << 20) ^ draw.word[1]);
    const real turn = dk_one_to_two((draw.word[2] << 20) ^ draw.word[3]) - 1.5;
    const real radius = dk_sqrt(-2.0 * dk_log(size));
    const dk_angle angle = dk_sincos(turn * 0x1.921fb54442d18p2);
    const dk_normals pair = {radius * angle.cos, radius * angle.sin};
    return pair;
}

#endif
