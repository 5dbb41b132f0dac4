/* Counter-based random numbers: a draw depends on its seed, particle and place, never on order. */
#ifndef DK_DEVICE_RANDOM_H
#define DK_DEVICE_RANDOM_H

#include "device/maths.h"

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

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11). Its authors' library has no form for
 * vectors, and lane by lane it doubles the time of quantum radiation.
 * Until the end, the upper halves of the words hold rubbish that nothing reads. */
DK_INLINE dk_draw dk_random(dk_draw_key key, dk_bits id)
{
    const dk_bits zero = dk_to_bits(dk_real(0.0));
    dk_draw c = {{id, zero + key.turn, zero + key.site, (id >> 32 << 16) | key.index}};
    uint32_t low = (uint32_t)key.seed, high = (uint32_t)(key.seed >> 32);
    DK_UNROLL
    for (int round = 0; round < 10; round++) {
        const dk_bits a = dk_low_product(c.word[0], 0xD2511F53),
                      b = dk_low_product(c.word[2], 0xCD9E8D57);
        const dk_draw next = {{(b >> 32) ^ c.word[1] ^ low, b, (a >> 32) ^ c.word[3] ^ high, a}};
        c = next;
        low += 0x9E3779B9;
        high += 0xBB67AE85;
    }
    DK_UNROLL
    for (int i = 0; i < 4; i++)
        c.word[i] = c.word[i] & 0xffffffff;
    return c;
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
