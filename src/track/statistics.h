/* The kernels that draw a bunch and that sum moments. */
#ifndef DK_TRACK_STATISTICS_H
#define DK_TRACK_STATISTICS_H

#include "device/random.h"
#include "track/launch.h"

/* Particles first to first + DK_LANES - 1. */
DK_INLINE void dk_draw_particles(const dk_particles *beam, const dk_bunch_def *def, size_t first)
{
    dk_bits id = dk_to_bits(dk_real(0.0));
    DK_EACH_LANE (lane)
        DK_LANE(id, lane) = first + (size_t)lane;
    DK_UNROLL
    for (int c = 0; c < DK_COORDINATES; c += 2) {
        const dk_draw_key key = {def->seed, 0, DK_SITE_BUNCH, (uint32_t)c};
        const dk_normals pair = dk_normal_pair(dk_random(key, id));
        const real position = dk_fma(def->sigma[c], pair.first, def->mean[c]);
        const real momentum = dk_fma(def->sigma[c + 1], pair.second, def->mean[c + 1]);
        DK_EACH_LANE (lane) {
            if (first + (size_t)lane >= beam->count)
                break;
            beam->coordinate[c][first + (size_t)lane] = DK_LANE(position, lane);
            beam->coordinate[c + 1][first + (size_t)lane] = DK_LANE(momentum, lane);
        }
    }
}

DK_INLINE bool dk_counts(const dk_summation *job, const double *set, size_t place)
{
    return !isnan(set[place]) && (!job->lost_cause || job->lost_cause[place] == DK_ALIVE);
}

/* sums[index], in two passes, so that a small spread about a large mean keeps its digits. */
DK_INLINE void dk_sum_tile(const dk_summation *job, size_t index)
{
    const size_t tiles = (job->count + DK_TILE - 1) / DK_TILE, first = index % tiles * DK_TILE;
    const size_t end = first + DK_TILE < job->count ? first + DK_TILE : job->count;
    const double *set = job->coordinates + index / tiles * DK_COORDINATES * job->stride;
    dk_tile_sums sums;
    memset(&sums, 0, sizeof sums);
    for (size_t place = first; place < end; place++) {
        if (!dk_counts(job, set, place))
            continue;
        sums.count++;
        DK_UNROLL
        for (size_t i = 0; i < DK_COORDINATES; i++)
            sums.mean[i] += set[i * job->stride + place];
    }
    DK_UNROLL
    for (int i = 0; i < DK_COORDINATES; i++)
        sums.mean[i] /= fmax(sums.count, 1.0);
    for (size_t place = first; place < end; place++) {
        if (!dk_counts(job, set, place))
            continue;
        double offset[DK_COORDINATES];
        int pair = 0;
        DK_UNROLL
        for (size_t j = 0; j < DK_COORDINATES; j++) {
            offset[j] = set[j * job->stride + place] - sums.mean[j];
            DK_UNROLL
            for (size_t i = 0; i <= j; i++)
                sums.products[pair++] += offset[i] * offset[j];
        }
    }
    job->sums[index] = sums;
}

#endif
