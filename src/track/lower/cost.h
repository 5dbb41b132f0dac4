#ifndef DK_TRACK_LOWER_COST_H
#define DK_TRACK_LOWER_COST_H

#include "track/ops.h"

/* What one particle costs. */
typedef struct {
    double arithmetic; /* double-precision instructions, as a GPU issues them */
    double ops;
} dk_cost;

/* Of the operations up to and including the next DK_OP_END. */
dk_cost dk_cost_of(const dk_op *ops);

#endif
