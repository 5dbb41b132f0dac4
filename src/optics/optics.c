#include "optics/optics.h"

#include "base/constants.h"
#include "base/error.h"
#include "device/maths.h"
#include "track/lower/settings.h"

#include <stdlib.h>

enum { MAX_DELTA_STEPS = 25 };

#define DELTA_STEP 0.02

dk_optics_def dk_optics_def_default(const dk_lattice *lattice)
{
    const dk_initial initial = dk_lattice_get_def(lattice).initial;
    dk_optics_def def = {.physics = {.rf = DK_OFF, .radiation = DK_OFF, .tolerance = DK_CONVERGED}};
    if (initial.beta[0] != 0 && !dk_lattice_is_ring(lattice)) {
        def.physics.rf = DK_AS_STORED;
        def.initial = initial;
    }
    return def;
}

bool dk_is_periodic(dk_optics_def def)
{
    return def.initial.beta[0] == 0 && def.initial.beta[1] == 0;
}

/* The time of flight is path r, where r = beta0 / beta = sqrt(1 + (u^2 - 1) / gamma0^2). */
static void find_compaction(dk_optics *o)
{
    dk_optics_summary *s = &o->summary;
    const dk_station *start = o->stations, *end = start + o->count;
    const double beta = dk_reference_beta(&o->lowering.lattice.reference);
    const double slowness = 1 - beta * beta, u = 1 / (1 + start->orbit[DK_DELTA]);
    const double r = sqrt(1 + (u * u - 1) * slowness);
    s->length = end->s;
    const double time = 1 - (end->orbit[DK_ZETA] - start->orbit[DK_ZETA]) / s->length;
    s->slip_factor = 0 - o->end.at[DK_ZETA][DK_DELTA] / s->length;
    s->momentum_compaction = (s->slip_factor + time * slowness * u * u * u / (r * r)) / r;
    s->gamma_transition =
        s->momentum_compaction > 0 ? 1 / sqrt(s->momentum_compaction) : (double)NAN;
}

static dk_status solve_periodic(dk_optics *o, int size, double advance)
{
    o->size = size;
    DK_TRY(dk_close_orbit(o, advance));
    DK_TRY(dk_periodic_modes(&o->turn, size, &o->start));
    dk_carry_modes(o);
    return DK_OK;
}

/* From the 4D solution, which gives the slip factor and most of the orbit. */
static dk_status solve_bunched(dk_optics *o, const dk_optics_def *def)
{
    const double drift = o->stations[o->count].orbit[DK_ZETA];
    dk_bucket bucket;
    DK_TRY(dk_optics_lower(o, def->physics));
    DK_TRY(dk_find_bucket(o, def->physics.rf, dk_radiated(o), &bucket));
    for (size_t i = 0; i <= o->count; i++)
        o->stations[i].orbit[DK_ZETA] = bucket.zeta;
    DK_TRY(solve_periodic(o, DK_COORDINATES,
                          def->initial.orbit[DK_DELTA] != 0 ? drift : bucket.advance));
    dk_matrix turning = o->end;
    (void)dk_matrix_divide(&o->start, &turning);
    o->summary.tune[2] = fabs(dk_turning_angle(&turning, 2)) / (2 * DK_PI);
    return DK_OK;
}

/* Follow the orbit outwards, so that the sextupoles correct the tunes from the first. */
static dk_status approach_momentum(dk_optics *o, double delta)
{
    const int steps = (int)fmin(ceil(fabs(delta) / DELTA_STEP), MAX_DELTA_STEPS);
    o->size = DK_TRANSVERSE;
    for (int step = 1; step <= steps; step++) {
        DK_TRY(dk_close_orbit(o, 0));
        o->stations[0].orbit[DK_DELTA] = step == steps ? delta : delta * step / steps;
    }
    return DK_OK;
}

static bool radiates(const dk_optics *o, dk_tracker_def physics)
{
    const dk_lowering lowering = {.options = physics};
    bool any = false;
    for (size_t i = 0; i < o->count && physics.radiation != DK_OFF; i++)
        any |= dk_radiation_of(&lowering, dk_lattice_element(o->lattice, i)) != DK_RADIATION_OFF;
    return any;
}

static dk_status solve_ring(dk_optics *o, const dk_optics_def *def)
{
    const double energy = dk_lattice_get_def(o->lattice).reference.energy;
    const double gain = dk_lattice_reference_at(o->lattice, o->count).energy - energy;
    if (fabs(gain) > 1e-6 * energy && !dk_lattice_is_ring(o->lattice))
        return DK_FAIL(DK_BAD_INPUT, "the reference energy changes by %g MeV, so nothing repeats",
                       gain / 1e6);
    dk_tracker_def still = def->physics;
    still.rf = still.radiation = DK_OFF;
    DK_TRY(dk_optics_lower(o, still));
    DK_TRY(approach_momentum(o, def->initial.orbit[DK_DELTA]));
    DK_TRY(solve_periodic(o, DK_TRANSVERSE, 0));
    find_compaction(o);
    if (dk_can_bunch(o, def->physics.rf))
        return solve_bunched(o, def);
    if (def->physics.rf == DK_ON || radiates(o, def->physics))
        return DK_FAIL(DK_BAD_INPUT, "6D optics needs a cavity that is on, with a voltage and a "
                                     "frequency; give it those, or leave RF and radiation off");
    return DK_OK;
}

static dk_status solve_line(dk_optics *o, const dk_optics_def *def)
{
    o->start = dk_initial_modes(&def->initial);
    if (!dk_matrix_is_finite(&o->start))
        return DK_FAIL(DK_BAD_INPUT, "the initial optics needs a positive beta in both planes, and "
                                     "finite values");
    DK_TRY(dk_optics_lower(o, def->physics));
    DK_TRY(dk_follow_orbit(o, def->initial.orbit));
    dk_carry_modes(o);
    find_compaction(o);
    return DK_OK;
}

/* In one block, which the allocator then keeps for the next time. Of the designs and Jacobians,
 * only the pages that are needed are touched. */
static dk_status allocate(dk_optics *o, bool with_views)
{
    const size_t places = o->count + 1, views = with_views ? places : 0;
    o->stations = malloc(places * (sizeof(dk_station) + sizeof(dk_design) + sizeof(dk_matrix)) +
                         views * sizeof(dk_view));
    if (!o->stations)
        return DK_OUT_OF_MEMORY();
    memset(o->stations, 0, places * sizeof(dk_station));
    o->designs = (dk_design *)(o->stations + places);
    o->jacobians = (dk_matrix *)(o->designs + places);
    o->views = with_views ? (dk_view *)(o->jacobians + places) : NULL;
    return DK_OK;
}

/* As far as the tunes. Whatever the status, `o` must then be released. */
static dk_status solve(dk_optics *o, const dk_lattice *lattice, const dk_optics_def *def,
                       bool with_views)
{
    const dk_optics_def chosen = def ? *def : dk_optics_def_default(lattice);
    const double delta = chosen.initial.orbit[DK_DELTA];
    *o = (dk_optics){.lattice = lattice, .count = dk_lattice_count(lattice)};
    if (o->count == 0)
        return DK_FAIL(DK_BAD_INPUT, "the lattice has no elements");
    if (!(delta > -1) || isinf(delta))
        return DK_FAIL(DK_BAD_INPUT, "delta is %g; it must be above -1, and finite", delta);
    DK_TRY(allocate(o, with_views));
    o->summary.periodic = dk_is_periodic(chosen);
    return o->summary.periodic ? solve_ring(o, &chosen) : solve_line(o, &chosen);
}

static void release(dk_optics *o)
{
    dk_lowering_free(&o->lowering);
    dk_buffer_free(&o->code);
    free(o->stations);
}

static dk_status complete(dk_optics *o)
{
    memcpy(o->summary.matrix, o->turn.at, sizeof o->summary.matrix);
    dk_find_extremes(o);
    return dk_find_chromaticity(o);
}

dk_status dk_optics_create(const dk_lattice *lattice, const dk_optics_def *def, dk_optics **out)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return DK_OUT_OF_MEMORY();
    dk_status status = solve(*out, lattice, def, true);
    status = status == DK_OK ? complete(*out) : status;
    if (status != DK_OK)
        dk_optics_destroy(out);
    return status;
}

void dk_optics_destroy(dk_optics **optics)
{
    if (!*optics)
        return;
    release(*optics);
    free(*optics);
    *optics = NULL;
}

dk_optics_summary dk_optics_get_summary(const dk_optics *optics)
{
    return optics->summary;
}

dk_status dk_tunes(const dk_lattice *lattice, const dk_optics_def *def, double tune[3])
{
    dk_optics optics;
    const dk_status status = solve(&optics, lattice, def, false);
    if (status == DK_OK)
        memcpy(tune, optics.summary.tune, sizeof optics.summary.tune);
    release(&optics);
    return status;
}
