#include "track/moments.h"

#include "base/error.h"
#include "track/kernels.h"

#include <math.h>

/* About the joint mean, the products gain d_i d_j n m / (n + m), where the means differ by d. */
static void add_tile(dk_tile_sums *total, const dk_tile_sums *tile)
{
    if (tile->count == 0)
        return;
    const double share = tile->count / (total->count + tile->count);
    double apart[DK_COORDINATES];
    for (int j = 0, pair = 0; j < DK_COORDINATES; j++) {
        apart[j] = tile->mean[j] - total->mean[j];
        total->mean[j] += share * apart[j];
        for (int i = 0; i <= j; i++, pair++)
            total->products[pair] +=
                tile->products[pair] + total->count * share * apart[i] * apart[j];
    }
    total->count += tile->count;
}

dk_status dk_sum_sets(const dk_context *context, dk_side side, dk_summation job,
                      dk_sum_space *space, dk_tile_sums *totals)
{
    const size_t tiles = (job.count + DK_TILE - 1) / DK_TILE;
    const size_t size = job.sets * tiles * sizeof(dk_tile_sums);
    DK_TRY(dk_block_fit(&space->tiles, side, size));
    job.sums = space->tiles.data;
    DK_TRY(dk_kernels_for(context, side, job.count)->sum(context, &job));
    void *sums = NULL;
    DK_TRY(dk_block_fetch(&space->tiles, size, &space->host_tiles, &sums));
#pragma omp parallel for num_threads(context->threads) if (job.sets > 16 && tiles > 16)
    for (size_t set = 0; set < job.sets; set++)
        for (size_t i = 0; i < tiles; i++)
            add_tile(&totals[set], (const dk_tile_sums *)sums + set * tiles + i);
    return DK_OK;
}

void dk_sum_space_free(dk_sum_space *space)
{
    dk_block_free(&space->tiles);
    dk_block_free(&space->host_tiles);
}

dk_moments dk_moments_of(const dk_tile_sums *total)
{
    const bool any = total->count > 0;
    dk_moments moments = {.count = (int64_t)total->count};
    for (int j = 0, pair = 0; j < DK_COORDINATES; j++) {
        moments.mean[j] = any ? total->mean[j] : (double)NAN;
        for (int i = 0; i <= j; i++, pair++)
            moments.covariance[i][j] = moments.covariance[j][i] =
                any ? total->products[pair] / total->count : (double)NAN;
    }
    return moments;
}
