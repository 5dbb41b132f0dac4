#include "track/lower/emit.h"

#include <string.h>

void dk_emit_drift(dk_emitter *out, double length)
{
    if (!out->merge && out->drift != 0 && length != 0)
        dk_emit_with_pairs(out, DK_OP_DRIFT, 0, NULL, 0, NULL, 0);
    out->drift += length;
}

void dk_emit_with_pairs(dk_emitter *out, dk_opcode code, int argument, const void *constants,
                        size_t size, const dk_complex *pairs, int count)
{
    const size_t pairs_size = (size_t)count * sizeof *pairs;
    const dk_op header = {.code = (uint8_t)code,
                          .drifts = out->drift != 0,
                          .size = (uint16_t)(1 + (size + pairs_size) / sizeof header),
                          .argument = argument,
                          .drift = out->drift};
    out->drift = 0;
    out->failed = out->failed || dk_buffer_reserve(&out->code, sizeof header + size + pairs_size +
                                                                   DK_READ_AHEAD) != DK_OK;
    if (out->failed)
        return;
    char *end = out->code.data + out->code.size;
    memcpy(end, &header, sizeof header);
    if (size > 0)
        memcpy(end + sizeof header, constants, size);
    if (count > 0)
        memcpy(end + sizeof header + size, pairs, pairs_size);
    out->code.size += sizeof header + size + pairs_size;
}

void dk_emit_scalar(dk_emitter *out, dk_opcode code, double value)
{
    const dk_scalar_op scalar = {value};
    DK_EMIT(out, code, 0, scalar);
}
