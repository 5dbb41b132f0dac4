/* Moments from the sums of tiles, which are always joined in the same order. */
#ifndef DK_TRACK_MOMENTS_H
#define DK_TRACK_MOMENTS_H

#include "device/memory.h"
#include "track/launch.h"

/* Memory that dk_sum_sets can use again. All zeros is empty. */
typedef struct {
    dk_block tiles, host_tiles;
} dk_sum_space;

/* Run the job on `side`, and add each of its sets to totals[set]. Its `sums` is not used. */
dk_status dk_sum_sets(const dk_context *context, dk_side side, dk_summation job,
                      dk_sum_space *space, dk_tile_sums *totals);
void dk_sum_space_free(dk_sum_space *space);

dk_moments dk_moments_of(const dk_tile_sums *total);

#endif
