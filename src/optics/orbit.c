/* The orbit. A closed one is found by multiple shooting: Newton's method on the orbit at every
 * element at once. Its first step solves the linear lattice, so it needs no particle that survives
 * the first turn. */
#include "optics/optics.h"

#include "base/error.h"
#include "device/clones.h"

#include <math.h>
#include <string.h>

enum { MAX_ITERATIONS = 30 };

#define EXACT 1e-12    /* a correction that is not worth another step [m, rad] */
#define ROUND_OFF 1e-9 /* below this, neither is one that has stopped falling */
#define ON_AXIS 1e-15  /* what a closed bump leaves; on the axis, Jacobians cost less */
#define MAX_STEP 1e-2  /* in x or y; sextupoles make a longer one a wild guess [m] */

DK_WITH_AVX static void linearise(dk_optics *o, size_t i)
{
    dk_linearise(o, i);
    dk_carry_matrix(&o->stations[i], &o->turn);
}

dk_status dk_follow_orbit(dk_optics *o, const double start[DK_COORDINATES])
{
    o->turn = dk_matrix_identity();
    memcpy(o->stations[0].orbit, start, sizeof o->stations->orbit);
    for (size_t i = 0; i < o->count; i++) {
        linearise(o, i);
        const double *exit = o->stations[i].exit;
        if (!dk_matrix_is_finite(&o->turn) || !isfinite(exit[DK_X] + exit[DK_Y] + exit[DK_DELTA]))
            return DK_FAIL(DK_BAD_INPUT,
                           "the orbit is lost in element %zu (%.80s) at s = %g m; check the "
                           "initial orbit, and the strengths up to there",
                           i, dk_lattice_element(o->lattice, i)->name, o->stations[i].s);
        memcpy(o->stations[i + 1].orbit, exit, sizeof o->stations->orbit);
    }
    return DK_OK;
}

/* Carry a correction of the start through the linearised elements, and keep it at each station. */
static void carry(dk_optics *o, const double start[DK_COORDINATES])
{
    double change[DK_COORDINATES];
    for (int c = 0; c < DK_COORDINATES; c++)
        o->stations->change[c] = change[c] = start[c];
    for (dk_station *station = o->stations, *end = station + o->count; station < end; station++) {
        dk_carry_vector(station, change);
        for (int c = 0; c < DK_COORDINATES; c++)
            station[1].change[c] = change[c] += station->exit[c] - station[1].orbit[c];
    }
}

/* NaN if the second is. */
static double longer(double first, double second)
{
    return first > second ? first : second;
}

/* One step of Newton's method, which is taken if it is shorter than `limit`. Returns its length,
 * or NaN if there is none. */
DK_WITH_AVX static double correct(dk_optics *o, double advance, double limit)
{
    const dk_station *end = &o->stations[o->count];
    double start[DK_COORDINATES] = {0};
    carry(o, start);
    for (int c = 0; c < o->size; c++)
        start[c] =
            end->orbit[c] + end->change[c] - o->stations->orbit[c] - (c == DK_ZETA ? advance : 0);
    if (!dk_matrix_fixed_point(&o->turn, o->size, start))
        return (double)NAN;
    carry(o, start);
    double most[DK_COORDINATES] = {0}, length = 0;
    for (const dk_station *station = o->stations; station <= end; station++)
        for (int c = 0; c < DK_COORDINATES; c++)
            most[c] = longer(most[c], fabs(station->change[c])); /* a NaN lasts to the end */
    for (int c = 0; c < o->size && !isnan(length); c++)
        length = longer(length, most[c]);
    const double reach = fmax(most[DK_X], most[DK_Y]);
    const double share = reach > MAX_STEP ? MAX_STEP / reach : 1;
    for (dk_station *station = o->stations; station <= end && length < limit; station++)
        for (int c = 0; c < DK_COORDINATES; c++) {
            const double z = station->orbit[c] + share * station->change[c];
            station->orbit[c] = fabs(z) < ON_AXIS ? 0 : z;
        }
    return length;
}

/* Further steps with the same Jacobians, at a tenth of the cost, while they converge quickly. */
static void polish(dk_optics *o, double advance, double length)
{
    for (double limit = INFINITY; length < limit && length > EXACT / 4;) {
        for (size_t i = 0; i < o->count; i++)
            dk_find_exit(o, i);
        limit = length / 4;
        length = correct(o, advance, limit);
    }
}

dk_status dk_close_orbit(dk_optics *o, double advance)
{
    dk_matrix first = {0}, modes;
    double previous = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        o->turn = dk_matrix_identity();
        for (size_t i = 0; i < o->count; i++)
            linearise(o, i);
        first = iteration == 0 ? o->turn : first;
        const double length = correct(o, advance, INFINITY);
        if (length < EXACT || (length < ROUND_OFF && length > previous / 2))
            return DK_OK;
        if (!isfinite(length))
            break;
        previous = length;
        polish(o, advance, length);
    }
    DK_TRY(dk_periodic_modes(&first, o->size, &modes));
    return DK_FAIL(DK_BAD_INPUT,
                   "no closed orbit is found; reduce the errors, the kicks or the %s, or move the "
                   "tunes away from whole numbers",
                   o->size == DK_TRANSVERSE ? "momentum offset" : "RF frequency's offset");
}
