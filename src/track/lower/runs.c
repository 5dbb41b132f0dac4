#include "track/lower/runs.h"

enum { MAX_KNOWN = 2048, UNKNOWN = MAX_KNOWN + 1, MAX_OP_SIZE = 12 /* that of a linear body */ };

typedef struct {
    uint64_t run;
    double drift;
    dk_op op[MAX_OP_SIZE];
} question;

typedef struct {
    question asked;
    dk_linear_run longer;
    bool converges;
} extension;

static void work_out(extension *e, const dk_linear_run *run, double drift, const dk_op *op)
{
    e->longer.map = run->map;
    dk_series_drift(&e->longer.map, drift);
    if (op)
        dk_series_apply(&e->longer.map, op);
    e->converges = dk_series_converges(&e->longer.map);
}

static bool has_room(dk_known_runs *known)
{
    const size_t most = MAX_KNOWN * sizeof(extension);
    if (!known->recall.slots && dk_buffer_reserve(&known->extensions, most) == DK_OK)
        (void)dk_recall_create(&known->recall, MAX_KNOWN);
    return known->recall.slots && known->extensions.size < most;
}

/* NULL if it cannot be kept. */
static const extension *look_up(dk_known_runs *known, const dk_linear_run *run, double drift,
                                const dk_op *op)
{
    if (run->number == UNKNOWN || (op && op->size > MAX_OP_SIZE) || !has_room(known))
        return NULL;
    question asked = {.run = run->number, .drift = drift};
    if (op) {
        asked.op[0] = (dk_op){.code = op->code, .argument = op->argument};
        memcpy(asked.op + 1, op + 1, (op->size - 1U) * sizeof *op);
    }
    const uint32_t count = (uint32_t)(known->extensions.size / sizeof(extension));
    const uint32_t index = *dk_recall_find(&known->recall, dk_hash(0, &asked, sizeof asked), count);
    extension *e = (extension *)known->extensions.data + index;
    if (index == count) {
        known->extensions.size += sizeof *e;
        e->asked = asked;
        e->longer.number = count + 1;
        work_out(e, run, drift, op);
    }
    return memcmp((const char *)&e->asked, (const char *)&asked, sizeof asked) == 0 ? e : NULL;
}

bool dk_extend_run(dk_known_runs *known, dk_linear_run *run, double drift, const dk_op *op)
{
    extension own;
    const extension *e = look_up(known, run, drift, op);
    if (!e) {
        own.longer.number = UNKNOWN;
        work_out(&own, run, drift, op);
        e = &own;
    }
    if (e->converges)
        *run = e->longer;
    return e->converges;
}

void dk_known_runs_free(dk_known_runs *known)
{
    dk_recall_free(&known->recall);
    dk_buffer_free(&known->extensions);
}
