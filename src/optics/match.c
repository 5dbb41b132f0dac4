#include "optics/optics.h"

#include "base/error.h"

#include <driftkick/match.h>

#include <math.h>

void dk_optics_def_ask(dk_optics_def *def, const dk_tracker_def *physics)
{
    const bool open = def->initial.beta[0] != 0;
    def->physics.radiation = physics->radiation == DK_ON ? DK_ON : DK_OFF;
    def->physics.rf = physics->rf != DK_AS_STORED ? physics->rf
                      : open                      ? DK_AS_STORED
                                                  : def->physics.radiation;
    def->physics.tolerance = physics->tolerance != 0 ? physics->tolerance : DK_CONVERGED;
}

void dk_optics_def_follow(dk_optics_def *def, const dk_lattice *lattice,
                          const dk_tracker_def *physics)
{
    const dk_lowering lowering = {.options = *physics};
    bool has_rf = false;
    for (size_t i = 0; i < dk_lattice_count(lattice) && !has_rf; i++)
        has_rf = dk_rf_is_on(&lowering, dk_lattice_element(lattice, i));
    dk_optics_def_ask(def, physics);
    def->physics.rf = has_rf ? physics->rf : DK_OFF;
    def->physics.radiation = has_rf || def->initial.beta[0] != 0 ? physics->radiation : DK_OFF;
}

bool dk_lattice_has_electrons(const dk_lattice *lattice)
{
    const dk_reference reference = dk_lattice_get_def(lattice).reference;
    return reference.mass < 1e6 && reference.energy > 0;
}

/* In 6D, the energy spread alone then gives the length. */
static dk_status take_equilibrium(const dk_optics *optics, dk_match_def *match, bool *damped)
{
    dk_equilibrium e;
    const dk_status status = dk_optics_get_equilibrium(optics, &e);
    *damped = status == DK_OK && isfinite(e.emittance[0] + e.emittance[1] + e.energy_spread);
    if (!*damped)
        return status == DK_BAD_INPUT ? DK_OK : status;
    const bool coasts = optics->summary.tune[2] == 0;
    *match = (dk_match_def){match->element,
                            {e.emittance[0], e.emittance[1]},
                            e.energy_spread,
                            coasts && isfinite(e.bunch_length) ? e.bunch_length : 0};
    return DK_OK;
}

static dk_status take_emittance(dk_reference reference, double geometric, double normalised,
                                double *emittance)
{
    const double gamma = reference.energy / reference.mass;
    if (isnan(normalised))
        *emittance = isnan(geometric) ? *emittance : geometric;
    else if (!isnan(geometric))
        return DK_FAIL(DK_BAD_INPUT, "give a plane's geometric emittance or its normalised one");
    else if (reference.energy == 0)
        return DK_FAIL(DK_BAD_INPUT, "a normalised emittance needs the beam energy; give --energy");
    else
        *emittance = normalised / sqrt(gamma * gamma - 1);
    return DK_OK;
}

dk_status dk_optics_choose_match(const dk_optics *optics, const dk_bunch_sizes *sizes,
                                 dk_match_def *match, bool *damped)
{
    const dk_lattice *lattice = optics->lattice;
    *match = (dk_match_def){.element = sizes->element};
    *damped = false;
    if (dk_lattice_has_electrons(lattice) && dk_lattice_is_ring(lattice))
        DK_TRY(take_equilibrium(optics, match, damped));
    const dk_reference reference = dk_lattice_reference_at(lattice, sizes->element);
    for (int plane = 0; plane < 2; plane++)
        DK_TRY(take_emittance(reference, sizes->emittance[plane],
                              sizes->normalised_emittance[plane], &match->emittance[plane]));
    if (!isnan(sizes->bunch_length)) {
        match->bunch_length = sizes->bunch_length;
        match->energy_spread = optics->summary.tune[2] != 0 ? 0 : match->energy_spread;
    }
    if (!isnan(sizes->energy_spread))
        match->energy_spread = sizes->energy_spread;
    return DK_OK;
}
