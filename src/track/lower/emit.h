/* Writes operations. All zeros is an empty emitter that merges nothing. */
#ifndef DK_TRACK_LOWER_EMIT_H
#define DK_TRACK_LOWER_EMIT_H

#include "base/buffer.h"
#include "track/ops.h"

#include <stdbool.h>

/* Bytes that the kernels may load past an operation. An emitter keeps room for them. */
enum { DK_READ_AHEAD = 2 * sizeof(dk_op) };

typedef struct {
    dk_buffer code;
    double drift; /* waiting for the next operation's header [m] */
    bool merge;   /* whether drifts add up */
    bool failed;  /* memory ran out, and what followed was dropped */
} dk_emitter;

void dk_emit_drift(dk_emitter *out, double length);

/* An operation with `size` bytes of constants, followed by `count` pairs. */
void dk_emit_with_pairs(dk_emitter *out, dk_opcode code, int argument, const void *constants,
                        size_t size, const dk_complex *pairs, int count);

#define DK_EMIT(out, code, argument, constants) \
    dk_emit_with_pairs(out, code, argument, &(constants), sizeof(constants), NULL, 0)

void dk_emit_scalar(dk_emitter *out, dk_opcode code, double value);

#endif
