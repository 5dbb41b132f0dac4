#ifndef DK_TRACK_LOWER_MERGE_H
#define DK_TRACK_LOWER_MERGE_H

#include "track/lower/emit.h"

/* Rewrite the operations of several elements, from `ops` up to `end`, as one run with one
 * DK_OP_END that does the same to round-off. Clocks always join. If out->merge is set, so do drifts
 * and linear magnets, and apertures that others imply are left out. */
void dk_merge_ops(dk_emitter *out, const dk_op *ops, const dk_op *end);

#endif
