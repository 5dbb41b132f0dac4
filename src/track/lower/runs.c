#include "track/lower/runs.h"

enum { MAX_KNOWN = 2048, MAX_OP_SIZE = 12 /* that of a linear body */ };

typedef struct {
    uint64_t run;
    double drift;
    dk_op op[MAX_OP_SIZE];
} question;

typedef struct {
    question asked;
    dk_linear_run longer;
} extension;

static void work_out(const dk_known_runs *known, const dk_linear_run *run, double drift,
                     const dk_op *op, dk_linear_run *longer)
{
    longer->map = run ? run->map : dk_series_identity(known->narrow);
    dk_series_drift(&longer->map, drift);
    if (op)
        dk_series_apply(&longer->map, op);
    longer->converges = dk_series_converges(&longer->map);
}

static bool has_room(dk_known_runs *known)
{
    const size_t most = MAX_KNOWN * sizeof(extension);
    if (!known->recall.slots && dk_buffer_reserve(&known->extensions, most) == DK_OK)
        (void)dk_recall_create(&known->recall, MAX_KNOWN);
    return known->recall.slots && known->extensions.size < most;
}

/* NULL if it cannot be kept. */
static const dk_linear_run *look_up(dk_known_runs *known, const dk_linear_run *run, double drift,
                                    const dk_op *op)
{
    if ((run && run->number == 0) || (op && op->size > MAX_OP_SIZE) || !has_room(known))
        return NULL;
    question asked = {.run = run ? run->number : 0, .drift = drift};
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
        work_out(known, run, drift, op, &e->longer);
    }
    return memcmp((const char *)&e->asked, (const char *)&asked, sizeof asked) == 0 ? &e->longer
                                                                                    : NULL;
}

const dk_linear_run *dk_extend_run(dk_known_runs *known, const dk_linear_run *run, double drift,
                                   const dk_op *op)
{
    const dk_linear_run *longer = look_up(known, run, drift, op);
    if (!longer) {
        dk_linear_run *spare = &known->spare[run == known->spare];
        work_out(known, run, drift, op, spare);
        longer = spare;
    }
    return longer->converges ? longer : NULL;
}

void dk_known_runs_free(dk_known_runs *known)
{
    dk_recall_free(&known->recall);
    dk_buffer_free(&known->extensions);
}
