"""Slow particles, which AT does not have, against Xsuite."""

import math

import at
import pytest
import xtrack as xt
from support import MADX, OURS, assert_close, coordinates, sample, track


@pytest.fixture(scope="module")
def xsuite():
    """The start and the end of three passes, with magnets that have converged."""
    converged = {"model": "mat-kick-mat", "integrator": "yoshida-6", "num_multipole_kicks": 700}
    line = xt.Line(
        [
            xt.Drift(length=0.8, model="exact"),
            xt.Quadrupole(length=0.4, k1=0.9, **converged),
            xt.Drift(length=0.5, model="expanded"),
            xt.Sextupole(length=0.2, k2=12, **{**converged, "model": "drift-kick-drift-expanded"}),
            xt.Cavity(voltage=3e5, frequency=2e7, phase=math.pi - 0.4),
        ]
    )
    start = xt.Particles(
        mass0=xt.PROTON_MASS_EV,
        energy0=1.1e9,
        **dict(zip(OURS, sample(12, (3e-3, 1e-3, 3e-3, 1e-3, 0.3, 1e-2)), strict=True)),
    )
    end = start.copy()
    line.track(end, num_turns=3)
    return start, end


def in_convention(particles, names):
    columns = {name: getattr(particles, name) for name in OURS}
    return coordinates(
        {**columns, "t": particles.zeta / particles.beta0, "pt": particles.ptau}, names
    )


@pytest.mark.parametrize("names", [OURS, MADX], ids=["xsuite", "madx"])
def test_protons_at_half_the_speed_of_light(xsuite, names, device, tmp_path):
    elements = [
        at.Drift("D", 0.8, PassMethod="ExactDriftPass"),
        at.Quadrupole("Q", 0.4, 0.9, NumIntSteps=400),
        at.Drift("D", 0.5),
        at.Sextupole("S", 0.2, 6, NumIntSteps=400),
        at.RFCavity("RF", 0, 3e5, 2e7, 1, 1.1e9, PhaseLag=0.4, PassMethod="CavityPass"),
    ]
    at.Lattice(elements, energy=1.1e9, periodicity=1).save(str(tmp_path / "line.json"))
    start, expected = (in_convention(particles, names) for particles in xsuite)
    particle = f"mass={xt.PROTON_MASS_EV!r}eV,charge=1"
    end = track(tmp_path / "line.json", start, names, "--turns", 3, "--particle", particle, *device)
    assert_close(coordinates(end, names), expected, 1e-12)
