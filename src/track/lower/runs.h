/* Runs of linear operations, whose series are dear and which the cells of a ring repeat. */
#ifndef DK_TRACK_LOWER_RUNS_H
#define DK_TRACK_LOWER_RUNS_H

#include "track/lower/recall.h"
#include "track/lower/series.h"

typedef struct {
    dk_series_map map;
    uint32_t number; /* among the known ones; 0 for the identity */
} dk_linear_run;

/* Those that one thread has worked out, all of one range. All zeros is an empty set. It only saves
 * time, so a lack of memory for it is no failure. */
typedef struct {
    dk_recall recall;
    dk_buffer extensions;
} dk_known_runs;

/* Append a drift [m] and then, unless it is NULL, an operation without its header's drift.
 * If the series would then not converge, this is false and the run stays as it is. */
bool dk_extend_run(dk_known_runs *known, dk_linear_run *run, double drift, const dk_op *op);

void dk_known_runs_free(dk_known_runs *known);

#endif
