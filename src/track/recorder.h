/* Takes what the kernels record at monitors to a run's callbacks and arrays. Memory is bounded: a
 * large beam is recorded a window of places at a time, and a small one many turns at a time. */
#ifndef DK_TRACK_RECORDER_H
#define DK_TRACK_RECORDER_H

#include "track/beam.h"
#include "track/moments.h"
#include "track/route.h"

/* All zeros is an idle recorder. */
typedef struct {
    dk_block records, host_records, ids, totals;
    dk_block slots;     /* for each element and the end, its monitor on the route, or -1 */
    int64_t first_turn; /* that the run records */
    dk_sum_space sums;
} dk_recorder;

typedef struct {
    size_t window; /* places at a time */
    int32_t turns; /* at most, for one launch */
} dk_record_limits;

/* Whether anything takes the run's records. */
bool dk_run_records(const dk_run *run);

dk_status dk_check_record_arrays(const dk_run *run, int32_t turn);

/* For each route of a run that began on `turn`, through `count` elements. */
dk_status dk_recorder_follow(dk_recorder *recorder, const dk_run *run, const dk_route *route,
                             size_t count, int32_t turn);

dk_record_limits dk_recorder_limits(const dk_run *run, const dk_beam *beam, size_t monitors);

/* Set launch->records for the launch's window and turns; NULL if nothing is to be recorded. */
dk_status dk_recorder_prepare(dk_recorder *recorder, const dk_beam *beam, dk_launch *launch);

/* Once the window has been tracked. Windows come in order, and moments after the last. */
dk_status dk_recorder_deliver(dk_recorder *recorder, dk_beam *beam, const dk_run *run,
                              const dk_route *route, const dk_launch *launch);

void dk_recorder_free(dk_recorder *recorder);

#endif
