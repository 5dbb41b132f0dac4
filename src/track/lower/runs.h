/* Runs of linear operations, whose series are dear and which the cells of a ring repeat. */
#ifndef DK_TRACK_LOWER_RUNS_H
#define DK_TRACK_LOWER_RUNS_H

#include "track/lower/recall.h"
#include "track/lower/series.h"

typedef struct {
    dk_series_map map;
    bool converges;
    uint32_t number; /* among the known ones, from 1; 0 if it is not kept */
} dk_linear_run;

/* Those that one thread has worked out. All zeros but `narrow` is an empty set. It only saves time,
 * so a lack of memory for it is no failure. */
typedef struct {
    bool narrow; /* as DK_LINEAR_RANGE takes it */
    dk_recall recall;
    dk_buffer extensions;
    dk_linear_run spare[2];
} dk_known_runs;

/* `run`, which is NULL for the identity, then a drift [m], then any operation without its header's
 * drift. NULL if that series does not converge. Only `run` and the result stay valid. */
const dk_linear_run *dk_extend_run(dk_known_runs *known, const dk_linear_run *run, double drift,
                                   const dk_op *op);

void dk_known_runs_free(dk_known_runs *known);

#endif
