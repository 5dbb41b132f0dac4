/* Fits of tunes and chromaticities, by Gauss and Newton's method. */
#include "base/error.h"
#include "optics/knobs.h"
#include "optics/optics.h"

#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { GOALS = 4, MAX_ITERATIONS = 20, MAX_HALVINGS = 8, MAX_PROBES = 4 };

/* Errors are in units of these, and a fit ends when their norm is below 1. */
static const double tolerances[GOALS] = {1e-9, 1e-9, 1e-4, 1e-4};

#define PROBE 1e3 /* the change of the errors that a derivative is taken from */

typedef struct {
    double found[GOALS], error[GOALS], norm;
} outcome;

typedef struct {
    dk_knob_set set;
    const dk_optics_def *def;
    bool periodic, chromatic;
    double goals[GOALS];
    double changes[DK_MAX_KNOBS], probes[DK_MAX_KNOBS];
    outcome now;
} fit;

static double distance(const double *a, const double *b)
{
    double sum = 0;
    for (int g = 0; g < GOALS; g++)
        sum += (a[g] - b[g]) * (a[g] - b[g]);
    return sqrt(sum);
}

/* The chromaticities only if they are goals. */
static dk_status find_values(const fit *f, double found[GOALS])
{
    if (!f->chromatic)
        return dk_tunes(f->set.lattice, f->def, found);
    dk_optics *optics = NULL;
    DK_TRY(dk_optics_create(f->set.lattice, f->def, &optics));
    const dk_optics_summary s = dk_optics_get_summary(optics);
    dk_optics_destroy(&optics);
    for (int g = 0; g < GOALS; g++)
        found[g] = g < 2 ? s.tune[g] : s.chromaticity[g - 2];
    return DK_OK;
}

static dk_status measure(fit *f, outcome *out)
{
    DK_TRY(find_values(f, out->found));
    for (int g = 0; g < GOALS; g++) {
        if (g < 2 && f->periodic && f->goals[g] < 1 && f->now.norm == 0)
            f->goals[g] += floor(out->found[g]);
        out->error[g] = isnan(f->goals[g]) ? 0 : (out->found[g] - f->goals[g]) / tolerances[g];
    }
    out->norm = distance(out->error, (double[GOALS]){0});
    return DK_OK;
}

/* A variable's unit is unknown, so the probe grows until it is well above round-off. */
static dk_status differentiate(fit *f, size_t knob, double column[GOALS])
{
    for (int attempt = 0; attempt < MAX_PROBES; attempt++) {
        const double probe = f->probes[knob];
        outcome near;
        DK_TRY(dk_knobs_turn(&f->set, knob, f->changes[knob] + probe));
        DK_TRY(measure(f, &near));
        for (int g = 0; g < GOALS; g++)
            column[g] = (near.error[g] - f->now.error[g]) / probe;
        const double response = distance(near.error, f->now.error);
        if (response > PROBE / 10)
            return dk_knobs_turn(&f->set, knob, f->changes[knob]);
        f->probes[knob] *= fmin(1e3, PROBE / response);
    }
    return DK_FAIL(DK_BAD_INPUT, "'%.80s' does not change what is to be fitted",
                   f->set.knobs[knob].name);
}

/* The least step that leaves the least errors, to first order. */
static dk_status find_step(fit *f, double step[DK_MAX_KNOBS])
{
    double columns[DK_MAX_KNOBS][GOALS], work[16 * DK_MAX_KNOBS];
    lapack_int pivots[DK_MAX_KNOBS] = {0}, rank = 0;
    for (size_t k = 0; k < f->set.count; k++)
        DK_TRY(differentiate(f, k, columns[k]));
    for (int g = 0; g < GOALS; g++)
        step[g] = -f->now.error[g];
    (void)LAPACKE_dgelsy_work(LAPACK_COL_MAJOR, GOALS, (lapack_int)f->set.count, 1, *columns, GOALS,
                              step, DK_MAX_KNOBS, pivots, 1e-10, &rank, work, 16 * DK_MAX_KNOBS);
    return DK_OK;
}

/* Halve the step until the lattice is stable and the errors fall. */
static dk_status take_step(fit *f, double step[DK_MAX_KNOBS], bool *better)
{
    for (int halving = 0; halving < MAX_HALVINGS; halving++) {
        outcome next;
        dk_status status = DK_OK;
        for (size_t k = 0; k < f->set.count && status == DK_OK; k++)
            status = dk_knobs_turn(&f->set, k, f->changes[k] + step[k]);
        status = status == DK_OK ? measure(f, &next) : status;
        if (status != DK_OK && status != DK_BAD_INPUT)
            return status;
        *better = status == DK_OK && next.norm < f->now.norm * (1 - 1e-3);
        for (size_t k = 0; k < f->set.count; k++) {
            f->changes[k] += *better ? step[k] : 0;
            step[k] /= 2;
        }
        if (*better) {
            f->now = next;
            break;
        }
    }
    return DK_OK;
}

static dk_status iterate(fit *f)
{
    bool better = true;
    DK_TRY(measure(f, &f->now));
    for (size_t k = 0; k < f->set.count; k++)
        f->probes[k] = 1e-7 * fmax(fabs(f->set.knobs[k].before), 0.01);
    for (int i = 0; i < MAX_ITERATIONS && better && !(f->now.norm < 1); i++) {
        double step[DK_MAX_KNOBS] = {0};
        DK_TRY(find_step(f, step));
        DK_TRY(take_step(f, step, &better));
    }
    if (f->now.norm < 1)
        return DK_OK;
    const double *found = f->now.found;
    char rest[64] = "";
    if (f->chromatic)
        (void)snprintf(rest, sizeof rest, " and chromaticities %.4f, %.4f", found[2], found[3]);
    return DK_FAIL(DK_BAD_INPUT,
                   "the fit gets no further than tunes %.6f, %.6f%s; it needs an independent knob "
                   "for each goal, and tunes outside the stop bands",
                   found[0], found[1], rest);
}

dk_status dk_fit(dk_lattice *lattice, const dk_optics_def *def, const dk_goals *goals,
                 dk_knob *knobs, size_t count)
{
    fit f = {
        .set = {.lattice = lattice, .knobs = knobs, .count = count},
        .def = def,
        .goals = {goals->tune[0], goals->tune[1], goals->chromaticity[0], goals->chromaticity[1]}};
    const bool tunes = !isnan(f.goals[0]) || !isnan(f.goals[1]);
    f.chromatic = !isnan(f.goals[2]) || !isnan(f.goals[3]);
    f.periodic = dk_is_periodic(def ? *def : dk_optics_def_default(lattice));
    if (count == 0 || count > DK_MAX_KNOBS || (!tunes && !f.chromatic))
        return DK_FAIL(DK_BAD_INPUT, "a fit needs a goal, and from 1 to %d knobs", DK_MAX_KNOBS);
    dk_status status = dk_knobs_find(&f.set, !tunes ? 2 : !f.chromatic ? 1 : 0);
    const bool found = status == DK_OK;
    status = found ? iterate(&f) : status;
    for (size_t k = 0; k < count && found && status != DK_OK; k++)
        if (knobs[k].after != knobs[k].before)
            (void)dk_knobs_turn(&f.set, k, 0);
    dk_buffer_free(&f.set.members);
    return status;
}
