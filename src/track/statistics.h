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

/* Neighbours are loaded together: a GPU fetches 32 bytes at a time, and has no room to keep them.
 */
enum { DK_RUN = 4 };

typedef struct {
    double z[DK_RUN][DK_COORDINATES];
    bool counts[DK_RUN];
} dk_neighbours;

DK_INLINE dk_neighbours dk_load_neighbours(const dk_summation *job, const double *set, size_t first)
{
    dk_neighbours run;
    DK_UNROLL
    for (size_t k = 0; k < DK_RUN; k++) {
        const size_t place = first + k < job->count ? first + k : first;
        DK_UNROLL
        for (size_t i = 0; i < DK_COORDINATES; i++)
            run.z[k][i] = set[i * job->stride + place];
        run.counts[k] = first + k < job->count && !isnan(run.z[k][DK_X]) &&
                        (!job->lost_cause || job->lost_cause[place] == DK_ALIVE);
    }
    return run;
}

DK_INLINE void dk_add_to_mean(dk_tile_sums *sums, const double *z, bool counts)
{
    sums->count += counts;
    DK_UNROLL
    for (int i = 0; i < DK_COORDINATES; i++)
        sums->mean[i] += counts ? z[i] : 0;
}

DK_INLINE void dk_add_to_products(dk_tile_sums *sums, const double *z, bool counts)
{
    double offset[DK_COORDINATES];
    int pair = 0;
    DK_UNROLL
    for (int j = 0; j < DK_COORDINATES; j++) {
        offset[j] = counts ? z[j] - sums->mean[j] : 0;
        DK_UNROLL
        for (int i = 0; i <= j; i++)
            sums->products[pair++] += offset[i] * offset[j];
    }
}

/* sums[index], in two passes, so that a small spread about a large mean keeps its digits. */
DK_INLINE void dk_sum_tile(const dk_summation *job, size_t index)
{
    const size_t tiles = (job->count + DK_TILE - 1) / DK_TILE, first = index % tiles * DK_TILE;
    const size_t end = first + DK_TILE < job->count ? first + DK_TILE : job->count;
    const double *set = job->coordinates + index / tiles * DK_COORDINATES * job->stride;
    dk_tile_sums sums;
    memset(&sums, 0, sizeof sums);
    for (size_t place = first; place < end; place += DK_RUN) {
        const dk_neighbours run = dk_load_neighbours(job, set, place);
        DK_UNROLL
        for (int k = 0; k < DK_RUN; k++)
            dk_add_to_mean(&sums, run.z[k], run.counts[k]);
    }
    DK_UNROLL
    for (int i = 0; i < DK_COORDINATES; i++)
        sums.mean[i] /= fmax(sums.count, 1.0);
    for (size_t place = first; place < end; place += DK_RUN) {
        const dk_neighbours run = dk_load_neighbours(job, set, place);
        DK_UNROLL
        for (int k = 0; k < DK_RUN; k++)
            dk_add_to_products(&sums, run.z[k], run.counts[k]);
    }
    job->sums[index] = sums;
}

#endif
