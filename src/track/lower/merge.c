#include "track/lower/merge.h"

#include <math.h>
#include <string.h>

enum { LONG_RUN = 7 };

/* The drift that is waiting joins the map, unless the series would then fail to converge. */
static void close_map(dk_merger *m)
{
    if (!m->run)
        return;
    const double drift = m->out->drift;
    const dk_linear_run *longer = dk_extend_run(m->known, m->run, drift, NULL);
    m->out->drift = 0;
    dk_series_emit(m->out, longer ? &longer->map : &m->run->map);
    m->out->drift = longer ? 0 : drift;
    m->run = NULL;
    m->repeats = 0;
}

static bool join_map(dk_merger *m, const dk_op *op)
{
    const dk_linear_run *longer = dk_extend_run(m->known, m->run, m->out->drift, op);
    if (!longer)
        return false;
    m->run = longer;
    m->out->drift = 0;
    return true;
}

/* Whether enough thin linear operations start here to pay for a map. */
static bool starts_long_run(const dk_merger *m, const dk_op *op)
{
    int count = 0;
    for (; op < m->end && count < LONG_RUN; op += op->size) {
        if (dk_op_is_linear(op))
            count++;
        else if (op->code != DK_OP_END && op->code != DK_OP_DRIFT)
            break;
    }
    return count == LONG_RUN;
}

/* An edge is cheaper by itself than as a map, so it starts one only for the body behind it. */
static bool merge_linear(dk_merger *m, const dk_op *op)
{
    if (!dk_op_is_linear(op))
        return false;
    if (m->run && join_map(m, op))
        return true;
    close_map(m);
    const dk_op *body = dk_op_is_body(op) ? op : op + op->size;
    return ((dk_op_is_body(body) && dk_op_is_linear(body)) || starts_long_run(m, op)) &&
           join_map(m, op);
}

static void copy_op(dk_merger *m, const dk_op *op)
{
    dk_emit_with_pairs(m->out, op->code, op->argument, op + 1, (op->size - 1U) * sizeof *op, NULL,
                       0);
}

/* Apertures are convex and a drift is straight: between two equal checks, a third adds nothing. */
static void merge_aperture(dk_merger *m, const dk_op *op)
{
    dk_emitter *out = m->out;
    dk_op *last = m->repeats > 0 && !out->failed ? (dk_op *)(out->code.data + m->last) : NULL;
    if (!last || last->code != op->code || last->argument != op->argument ||
        memcmp((const char *)(last + 1), (const char *)(op + 1), (op->size - 1U) * sizeof *op) !=
            0) {
        m->repeats = 0;
    } else if (out->drift == 0 || (m->repeats > 1 && last->drift > 0 && out->drift > 0)) {
        last->drift += out->drift;
        out->drift = 0;
        return;
    }
    m->last = out->code.size;
    m->repeats++;
    copy_op(m, op);
}

/* A roll and a shift commute with a drift, so those on its two sides become one. */
static bool merge_frame(dk_merger *m, const dk_op *op)
{
    dk_emitter *out = m->out;
    const dk_frame_op *b = DK_CONSTANTS(dk_frame_op, op);
    const size_t size = op->size * sizeof *op;
    const bool rigid = fabs(b->cos * b->cos + b->sin * b->sin - 1) < 1e-15;
    if (!rigid || out->failed || m->frame == 0 || m->frame - 1 + size != out->code.size) {
        m->frame = 1 + out->code.size;
        return false;
    }
    dk_frame_op *a = (dk_frame_op *)(out->code.data + m->frame - 1 + sizeof *op);
    *a = (dk_frame_op){a->cos * b->cos - a->sin * b->sin,
                       a->sin * b->cos + a->cos * b->sin,
                       {b->cos * a->shift[0] + b->sin * a->shift[1] + b->shift[0],
                        b->cos * a->shift[1] - b->sin * a->shift[0] + b->shift[1]}};
    return true;
}

static void write_clock(dk_merger *m, dk_opcode code)
{
    DK_EMIT(m->out, code, 0, m->clock);
    m->clock.length = 0;
}

/* Whether it reads zeta, or changes the speed at which the path so far was covered. */
static bool needs_clock(const dk_merger *m, const dk_op *op)
{
    const bool radiates =
        op->code == DK_OP_RADIATING_BODY || op->code == DK_OP_RADIATE ||
        (op->code == DK_OP_CURVED_BODY && DK_CONSTANTS(dk_field_body_op, op)->loss != 0);
    const bool rescales = op->code == DK_OP_RESCALE && op->argument;
    return op->code == DK_OP_CAVITY || op->code == DK_OP_MATRIX || op->code == DK_OP_REFERENCE ||
           op->code == DK_OP_STRUCTURE || op->code == DK_OP_RF_MULTIPOLE ||
           op->code == DK_OP_TAYLOR || ((radiates || rescales) && m->clock.slowness != 0);
}

static void merge_op(dk_merger *m, const dk_op *op)
{
    dk_emit_drift(m->out, op->drift);
    if (op->code == DK_OP_END || op->code == DK_OP_CLOCK) {
        m->clock.length += DK_CONSTANTS(dk_clock_op, op)->length;
        m->clock.slowness = DK_CONSTANTS(dk_clock_op, op)->slowness;
        return;
    }
    if (op->code == DK_OP_DRIFT || (m->out->merge && merge_linear(m, op)))
        return;
    close_map(m);
    if (m->out->merge && (op->code == DK_OP_RECTANGLE || op->code == DK_OP_OVAL)) {
        merge_aperture(m, op);
        return;
    }
    if (m->out->merge && op->code == DK_OP_FRAME && merge_frame(m, op))
        return;
    if (needs_clock(m, op))
        write_clock(m, DK_OP_CLOCK);
    copy_op(m, op);
    m->repeats = 0;
}

void dk_merger_add(dk_merger *m, const dk_op *ops, const dk_op *end)
{
    m->end = end;
    for (const dk_op *op = ops; op < end; op += op->size)
        merge_op(m, op);
}

void dk_merger_finish(dk_merger *m)
{
    close_map(m);
    write_clock(m, DK_OP_END);
}

void dk_merge_ops(dk_emitter *out, dk_known_runs *known, const dk_op *ops, const dk_op *end)
{
    dk_merger m = {.out = out, .known = known};
    dk_merger_add(&m, ops, end);
    dk_merger_finish(&m);
}
