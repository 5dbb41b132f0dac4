/* The balance of radiation's damping and its fluctuations. */
#include "optics/radiation.h"

#include "base/constants.h"
#include "base/error.h"
#include "device/maths.h"

enum { DOUBLINGS = 50 };

/* `damping` is of each mode's amplitude in a turn, and `loss` of delta. */
static void set_damping(const dk_optics *o, const double damping[DK_PLANES], double loss,
                        dk_equilibrium *e)
{
    const dk_reference *r = &o->lowering.lattice.reference;
    const double beta = dk_reference_beta(r), period = o->summary.length / (beta * DK_LIGHT_SPEED);
    e->energy_loss = loss * beta * beta * r->energy;
    for (int mode = 0; mode < DK_PLANES; mode++) {
        e->partition[mode] = 4 * damping[mode] / (damping[0] + damping[1] + damping[2]);
        e->damping_time[mode] = period / damping[mode];
    }
}

/* With the cavities as one thin gap, sin^2(pi Qs) = slip length slope / 4. */
static dk_status set_bunch_length(const dk_optics *o, double loss, dk_equilibrium *e)
{
    const dk_switch rf = o->size == DK_COORDINATES ? o->lowering.options.rf : DK_ON;
    dk_bucket bucket;
    const dk_status status =
        dk_can_bunch(o, rf) ? dk_find_bucket(o, rf, loss, &bucket) : DK_BAD_INPUT;
    const double slip = o->summary.slip_factor * o->summary.length;
    const double square = status == DK_OK ? slip * bucket.slope / 4 : (double)NAN;
    const double phase = square < 1 ? 2 * dk_atan2(sqrt(square), sqrt(1 - square)) : (double)NAN;
    e->synchrotron_tune = phase / (2 * DK_PI);
    e->bunch_length = fabs(slip) * e->energy_spread / phase;
    e->emittance[2] = e->bunch_length * e->energy_spread;
    return status == DK_BAD_INPUT ? DK_OK : status;
}

static dk_status from_integrals(const dk_optics *o, const dk_radiation_sums *s, dk_equilibrium *e)
{
    const dk_radiance radiance = dk_ring_radiance(o);
    const double half = radiance.loss / 2;
    const double damping[DK_PLANES] = {half * (s->i2 - s->i4[0]), half * (s->i2 - s->i4[1]),
                                       half * (2 * s->i2 + s->i4[0] + s->i4[1])};
    const double heating[DK_PLANES] = {s->i5[0], s->i5[1], s->i3};
    set_damping(o, damping, radiance.loss * s->i2, e);
    for (int mode = 0; mode < DK_PLANES; mode++)
        e->emittance[mode] = damping[mode] > 0
                                 ? radiance.variance * heating[mode] / (4 * damping[mode])
                                 : (double)NAN;
    e->energy_spread = sqrt(e->emittance[2]);
    return set_bunch_length(o, radiance.loss * s->i2, e);
}

static dk_matrix carried(const dk_matrix *m, const dk_matrix *covariance)
{
    const dk_matrix left = dk_matrix_product(m, covariance), transposed = dk_matrix_transposed(m);
    return dk_matrix_product(&left, &transposed);
}

/* The sum over n >= 1 of turn^n diffusion (turn^n)', with twice the terms at each step. */
static dk_matrix envelope_of(dk_matrix turn, const dk_matrix *diffusion)
{
    dk_matrix sum = carried(&turn, diffusion);
    for (int step = 0; step < DOUBLINGS; step++) {
        const dk_matrix older = carried(&turn, &sum);
        for (int i = 0; i < DK_COORDINATES; i++)
            for (int j = 0; j < DK_COORDINATES; j++)
                sum.at[i][j] += older.at[i][j];
        turn = dk_matrix_product(&turn, &turn);
    }
    return sum;
}

static void from_envelope(const dk_optics *o, const dk_radiation_sums *s, dk_equilibrium *e)
{
    const dk_matrix *modes = &o->start;
    dk_matrix turn = o->end;
    (void)dk_matrix_divide(modes, &turn);
    double damping[DK_PLANES];
    bool damped = true;
    for (int mode = 0; mode < DK_PLANES; mode++) {
        damping[mode] = -dk_log(dk_matrix_area(&turn, mode, mode)) / 2;
        damped = damped && damping[mode] > 0;
    }
    set_damping(o, damping, dk_radiated(o), e);
    const dk_matrix envelope = envelope_of(turn, &s->diffusion), beam = carried(modes, &envelope);
    const double scale = damped ? 1 : (double)NAN;
    for (int mode = 0; mode < DK_PLANES; mode++)
        e->emittance[mode] = scale * sqrt(fabs(dk_matrix_area(&envelope, mode, mode)));
    if (e->emittance[1] < 1e-20 * e->emittance[0]) /* a flat ring's round-off */
        e->emittance[1] = 0;
    e->energy_spread = scale * sqrt(beam.at[DK_DELTA][DK_DELTA]);
    e->bunch_length = scale * sqrt(beam.at[DK_ZETA][DK_ZETA]);
    e->synchrotron_tune = o->summary.tune[2];
}

dk_status dk_optics_get_equilibrium(const dk_optics *optics, dk_equilibrium *equilibrium)
{
    if (!optics->summary.periodic)
        return DK_FAIL(DK_BAD_INPUT, "an open line has no equilibrium");
    if (optics->lowering.lattice.reference.energy == 0)
        return DK_FAIL(DK_BAD_INPUT, "the equilibrium needs the beam energy, which the lattice "
                                     "does not state; give the energy");
    dk_radiation_sums s;
    DK_TRY(dk_sum_radiation(optics, &s));
    if (s.i2 == 0)
        return DK_FAIL(DK_BAD_INPUT, "the equilibrium needs bends that have a length");
    *equilibrium = (dk_equilibrium){.integrals = {s.i1, s.i2, s.i3, s.i4[0], s.i5[0]},
                                    .vertical_integrals = {s.i4[1], s.i5[1]},
                                    .envelope = optics->summary.radiation};
    if (!equilibrium->envelope)
        return from_integrals(optics, &s, equilibrium);
    from_envelope(optics, &s, equilibrium);
    return DK_OK;
}
