#ifndef DK_TRACK_LOWER_MERGE_H
#define DK_TRACK_LOWER_MERGE_H

#include "track/lower/runs.h"

/* Rewrite the operations of several elements, from `ops` up to `end`, as one list with one
 * DK_OP_END that does the same to round-off. Clocks always join. If out->merge is set, so do drifts
 * and linear magnets, and apertures that others imply are left out. */
void dk_merge_ops(dk_emitter *out, dk_known_runs *known, const dk_op *ops, const dk_op *end);

/* The same, for operations that come in pieces. It starts as all zeros but its first two members.
 */
typedef struct {
    dk_emitter *out;
    dk_known_runs *known; /* needed if out->merge is set */
    const dk_op *end;
    dk_clock_op clock;        /* not yet written */
    const dk_linear_run *run; /* of operations not yet written, or NULL */
    int repeats;  /* how many of the last operations written are one and the same aperture */
    size_t last;  /* where the last of those is [bytes] */
    size_t frame; /* 1 + where the last frame was written [bytes]; 0 if none was */
} dk_merger;

void dk_merger_add(dk_merger *merger, const dk_op *ops, const dk_op *end);
void dk_merger_finish(dk_merger *merger);

#endif
