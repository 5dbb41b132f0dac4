/* Each free element takes the splitting with the least cost + mismatch / price, where the mismatch
 * is what it does to the probe beam there. A search finds the highest price at which the whole
 * lattice, tracked from end to end, meets the tolerance. */
#include "track/lower/plan.h"

#include "base/error.h"
#include "track/kernels.h"
#include "track/lower/lowered.h"
#include "track/lower/probe.h"
#include "track/lower/splitting.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { BLOCK = 64 /* elements */, ROUNDS = 12 };

/* Roughly from the cheapest up; each is tried paraxial, then exact. */
static const dk_splitting ladder[] = {
    {1, DK_RULE_NONE, 0}, {1, DK_LOBATTO_2, 0}, {1, DK_GAUSS_1, 0},   {1, DK_ORDER_4, 0},
    {1, DK_LOBATTO_3, 0}, {1, DK_GAUSS_2, 0},   {2, DK_ORDER_4, 0},   {1, DK_LOBATTO_4, 0},
    {1, DK_GAUSS_3, 0},   {3, DK_ORDER_4, 0},   {1, DK_LOBATTO_5, 0}, {1, DK_GAUSS_4, 0},
    {4, DK_ORDER_4, 0},   {1, DK_GAUSS_6, 0},   {6, DK_ORDER_4, 0},   {10, DK_ORDER_4, 0},
    {2, DK_GAUSS_6, 0},   {16, DK_ORDER_4, 0},  {4, DK_GAUSS_6, 0},   {32, DK_ORDER_4, 0}};

enum { CANDIDATES = 2 * DK_COUNT_OF(ladder) };

typedef struct {
    dk_probe entrance; /* on the finest splittings */
    dk_emitter code;   /* of the present choice */
} block;

typedef struct {
    dk_lowering lowering; /* with no radiation, RF or apertures; shares the settings */
    const dk_lowering *tracked;
    const dk_lattice *lattice;
    size_t count, block_count;
    int threads;
    dk_lowered *lowered; /* this thread's; those of the others follow the first */
    block *blocks;
    dk_splitting *finest, *best;
    float (*costs)[CANDIDATES + 1]; /* and that of the finest; for the first of twins alone */
    float (*mismatch)[CANDIDATES];  /* 0 until it is measured */
} planner;

static dk_splitting *splitting_of(const planner *p, size_t index)
{
    return &((dk_setting *)p->lowering.settings.data)[index].splitting;
}

static size_t twin_of(const planner *p, size_t index)
{
    return ((const dk_setting *)p->lowering.settings.data)[index].twin;
}

static size_t block_end(const planner *p, size_t b)
{
    return (b + 1) * BLOCK < p->count ? (b + 1) * BLOCK : p->count;
}

static void lower(const planner *p, dk_emitter *out, size_t index)
{
    const dk_element *element = dk_lattice_element(p->lattice, index);
    dk_element integrated; /* as it is when it radiates */
    if (element->first_order && dk_radiation_of(p->tracked, element) != DK_RADIATION_OFF) {
        integrated = *element;
        integrated.first_order = false;
        element = &integrated;
    }
    dk_lower_twin(p->lowered, out, &p->lowering, element, index);
}

/* Through all of the emitter's elements, whose ends but the last become clocks. That is one pass
 * of the kernels, and leaves the same bits. */
static void pass(dk_emitter *code, dk_probe *probe)
{
    if (code->failed)
        return;
    dk_op *first = (dk_op *)code->code.data, *end = first + code->code.size / sizeof *first;
    for (dk_op *op = first; op + op->size < end; op += op->size)
        op->code = op->code == DK_OP_END ? DK_OP_CLOCK : op->code;
    dk_host_pass(first, probe->z, DK_PROBES);
}

static void pass_element(const planner *p, dk_emitter *scratch, size_t index,
                         dk_splitting splitting, dk_probe *probe)
{
    *splitting_of(p, index) = splitting;
    scratch->code.size = 0;
    lower(p, scratch, index);
    pass(scratch, probe);
}

/* What stands for the true map: its own error is far below the tolerance. */
static dk_splitting finest_splitting(const dk_traits *traits, double tolerance)
{
    const dk_splitting converged = dk_converged_splitting(traits);
    const double fineness = tolerance >= 1e-8 ? 1 : tolerance >= 1e-10 ? 2 : 4;
    const double steps = fmin(ceil(fineness * fmax(1, 5 * traits->phase)), DK_MAX_STEPS);
    if (converged.rule == DK_RULE_NONE)
        return converged;
    if (traits->linear && !traits->bent)
        return (dk_splitting){(uint16_t)ceil(steps / 5), DK_GAUSS_4, true};
    return (dk_splitting){(uint16_t)steps, DK_ORDER_6, traits->exact};
}

static dk_splitting candidate(size_t index)
{
    dk_splitting splitting = ladder[index / 2];
    splitting.exact = index % 2;
    return splitting;
}

/* Set the finest splitting of a free element, and the costs. */
static void weigh(const planner *p, size_t index, double tolerance)
{
    const dk_element *element = dk_lattice_element(p->lattice, index);
    dk_traits traits = dk_traits_of(element);
    p->finest[index] = finest_splitting(&traits, tolerance);
    /* A few Forest-Ruth steps would put a bend's photons in the wrong places. */
    if (traits.bent && dk_radiation_of(p->tracked, element) == DK_RADIATION_QUANTUM)
        traits.plain = false;
    for (size_t i = 0; i < CANDIDATES; i++)
        p->costs[index][i] =
            i == 0 || traits.magnet ? (float)dk_splitting_cost(&traits, candidate(i)) : INFINITY;
    p->costs[index][CANDIDATES] = (float)dk_splitting_cost(&traits, p->finest[index]);
}

/* The probe at the ends of one element, on the finest splittings. */
typedef struct {
    size_t next; /* the element that `exit` stands before */
    dk_probe entrance, exit;
    dk_emitter scratch;
} cursor;

static void pass_finest(const planner *p, cursor *at, size_t end)
{
    at->scratch.code.size = 0;
    for (; at->next < end; at->next++) {
        const dk_splitting chosen = *splitting_of(p, at->next);
        *splitting_of(p, at->next) = p->finest[at->next];
        lower(p, &at->scratch, at->next);
        *splitting_of(p, at->next) = chosen;
    }
    pass(&at->scratch, &at->exit);
}

static float measure(const planner *p, cursor *at, size_t index, dk_splitting splitting)
{
    if (at->next < index)
        pass_finest(p, at, index);
    if (at->next == index) {
        at->entrance = at->exit;
        pass_finest(p, at, index + 1);
    }
    dk_probe tried = at->entrance;
    pass_element(p, &at->scratch, index, splitting, &tried);
    const double mismatch = dk_probe_mismatch(&at->exit, &tried);
    return mismatch < 1 ? (float)fmax(mismatch, 1e-30) : 1;
}

static dk_splitting choose(const planner *p, cursor *at, size_t index, double price)
{
    const float *costs = p->costs[twin_of(p, index)];
    dk_splitting chosen = p->finest[index];
    double least = costs[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++) {
        float *mismatch = &p->mismatch[index][i];
        if (!(costs[i] < least))
            continue;
        if (*mismatch == 0)
            *mismatch = measure(p, at, index, candidate(i));
        if (costs[i] + *mismatch / price < least) {
            least = costs[i] + *mismatch / price;
            chosen = candidate(i);
        }
    }
    return chosen;
}

static void choose_block(const planner *p, size_t b, double price)
{
    dk_emitter *code = &p->blocks[b].code;
    cursor at = {.next = b * BLOCK, .exit = p->blocks[b].entrance};
    code->code.size = 0;
    for (size_t i = b * BLOCK; i < block_end(p, b); i++) {
        if (p->finest[i].steps > 0)
            *splitting_of(p, i) = choose(p, &at, i, price);
        lower(p, code, i);
    }
    code->failed = code->failed || at.scratch.failed;
    dk_buffer_free(&at.scratch.code);
}

static dk_status try_price(const planner *p, double price, const dk_probe *truth, double *error)
{
#pragma omp parallel for schedule(dynamic) num_threads(p->threads) if (p->block_count > 4)
    for (size_t b = 0; b < p->block_count; b++) {
        planner own = *p;
        own.lowered += omp_get_thread_num();
        choose_block(&own, b, price);
    }
    dk_probe probe = p->blocks[0].entrance;
    for (size_t b = 0; b < p->block_count; b++) {
        if (p->blocks[b].code.failed)
            return DK_OUT_OF_MEMORY();
        pass(&p->blocks[b].code, &probe);
    }
    /* The mismatch guards against an end at a waist, or at a lucky phase. */
    *error = fmax(dk_probe_distance(truth, &probe), dk_probe_mismatch(truth, &probe));
    return DK_OK;
}

/* Make the probe on the converged splittings, and take it through the finest. */
static dk_status find_truth(const planner *p, double tolerance, dk_probe *truth)
{
    dk_emitter code = {0};
    for (size_t i = 0; i < p->count; i++)
        lower(p, &code, i);
    if (!code.failed)
        dk_probe_match(truth, p->lattice, (const dk_op *)code.code.data);
    for (size_t i = 0; i < p->count && !code.failed; i++) {
        p->best[i] = p->finest[i] = *splitting_of(p, i);
        if (p->finest[i].steps > 0 && twin_of(p, i) == i)
            weigh(p, i, tolerance);
        p->finest[i] = p->finest[twin_of(p, i)];
        if (i % BLOCK == 0)
            p->blocks[i / BLOCK].entrance = *truth;
        pass_element(p, &code, i, p->finest[i], truth);
    }
    dk_buffer_free(&code.code);
    return code.failed ? DK_OUT_OF_MEMORY() : DK_OK;
}

/* The error is roughly in proportion to the price. Leaves the choice in p->best. */
static dk_status search(const planner *p, double tolerance, double *error)
{
    dk_probe truth = {0};
    DK_TRY(find_truth(p, tolerance, &truth));
    if (!(dk_probe_mismatch(&truth, &truth) == 0)) {
        *error = (double)NAN;
        return DK_OK;
    }
    for (size_t i = 0; i < p->count; i++)
        p->best[i] = p->finest[i];
    double price = tolerance / (30 * sqrt((double)p->count)), met = 0, missed = INFINITY;
    for (int round = 0; round < ROUNDS && missed > 1.5 * met; round++) {
        double found = 0;
        DK_TRY(try_price(p, price, &truth, &found));
        if (found <= tolerance) {
            met = price;
            *error = found;
            for (size_t i = 0; i < p->count; i++)
                p->best[i] = *splitting_of(p, i);
            if (found > 0.6 * tolerance || price > tolerance)
                break;
        } else {
            missed = price;
        }
        const double factor = fmin(fmax(0.8 * tolerance / found, 0.03), 30);
        price = met > 0 && isfinite(missed) ? sqrt(met * missed) : price * factor;
    }
    return DK_OK;
}

dk_status dk_plan_splittings(dk_lowering *lowering, const dk_lattice *lattice, int threads)
{
    const double asked = lowering->options.tolerance;
    planner p = {.lowering = *lowering,
                 .tracked = lowering,
                 .lattice = lattice,
                 .count = dk_lattice_count(lattice),
                 .threads = threads > 0 ? threads : 1};
    p.lowering.options.radiation = p.lowering.options.apertures = p.lowering.options.rf = DK_OFF;
    p.block_count = (p.count + BLOCK - 1) / BLOCK;
    p.lowered = calloc((size_t)p.threads, sizeof *p.lowered);
    p.blocks = calloc(p.block_count, sizeof *p.blocks);
    p.finest = calloc(2 * p.count, sizeof *p.finest);
    p.costs = calloc(p.count, sizeof *p.costs);
    p.mismatch = calloc(p.count, sizeof *p.mismatch);
    dk_status status =
        p.lowered && p.blocks && p.finest && p.costs && p.mismatch ? DK_OK : DK_OUT_OF_MEMORY();
    if (status == DK_OK) {
        p.best = p.finest + p.count;
        status = search(&p, asked > 0 ? asked : DK_DEFAULT_TOLERANCE, &lowering->error);
    }
    for (size_t i = 0; i < p.count && status == DK_OK; i++)
        *splitting_of(&p, i) = p.best[i];
    for (size_t b = 0; p.blocks && b < p.block_count; b++)
        dk_buffer_free(&p.blocks[b].code.code);
    for (int t = 0; p.lowered && t < p.threads; t++)
        dk_lowered_free(&p.lowered[t]);
    free(p.lowered);
    free(p.blocks);
    free(p.finest);
    free(p.costs);
    free(p.mismatch);
    return status;
}
