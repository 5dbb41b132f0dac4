"""Live Xsuite lines and particles, against Xsuite's own tracking and twiss."""

import pickle

import numpy as np
import pytest
import xtrack as xt
from support import OURS, assert_close, sample

import driftkick as dk

START = dict(zip(OURS, sample(8, (2e-3, 2e-4, 2e-3, 2e-4, 0.1, 1e-3)), strict=True))


@pytest.fixture
def line():
    """Its environment has a second line, and its particle is given by name."""
    env = xt.Environment()
    env.vars.update({"kf": 0.5, "split": 0.0, "bump": 0.0, "kd": "-kf * (1 + split)"})
    env.new_particle("ion", mass0=3.7e9, q0=2, p0c=5e9)
    env.new("qf", xt.Quadrupole, length=0.5, k1="kf", shift_y=1e-5)
    env.new("qd", xt.Quadrupole, length=0.5, k1="kd")
    env.new("b", xt.Bend, length=1, angle=np.pi / 8)
    env.new("d", xt.Drift, length=1)
    env.new("kick", xt.Multipole, knl=["bump", 0, 0.3])
    env.new("rf", xt.Cavity, voltage=1e5, frequency=2e7)
    env.new("pipe", xt.LimitRect, min_x=-0.03, max_x=0.03, min_y=-0.03, max_y=0.03)
    env.new_line(name="other", components=["qd"])
    ring = env.new_line(components=[*8 * ["qf", "b", "d", "qd", "b", "d"], "kick", "rf", "pipe"])
    ring.particle_ref = "ion"
    return ring


def assert_tracks_alike(ring, line, device="cpu", turns=3, tolerance=1e-12, start=START):
    particles = line.build_particles(**start)
    beam = dk.particles_from_xsuite(particles, device=device)
    line.track(particles, num_turns=turns)
    ring.track(beam, turns)
    assert np.all(particles.state > 0)
    for name in OURS:
        assert_close(beam.table()[name], getattr(particles, name), tolerance)


def test_knobs_stay_live_with_or_without_a_tracker(line, device):
    rings = [dk.from_xsuite(line)]
    line.build_tracker()
    line["qd"].k1s = 1e-3
    rings[0]["qd"].k1s = 1e-3
    rings.append(pickle.loads(pickle.dumps(dk.from_xsuite(line))))
    for knobs in ({}, {"split": 0.05}, {"kf": 0.48, "bump": 1e-4}):
        line.vars.update(knobs)
        for ring in rings:
            ring.variables.update(knobs)
            assert_tracks_alike(ring, line, device)
    twiss = line.twiss4d()
    assert_close(rings[1].tunes(), [twiss.qx, twiss.qy], 1e-8)


def test_a_sliced_line(line):
    line.slice_thick_elements([xt.Strategy(xt.Teapot(3))])
    ring = dk.from_xsuite(line)
    line["kf"] = ring.variables["kf"] = 0.52
    assert_tracks_alike(ring, line)


def test_what_cannot_be_carried_over_is_refused(line):
    class Mine:
        def track(self, particles):
            particles.x += 1

    with pytest.raises(TypeError, match=r"xtrack\.Line"):
        dk.from_xsuite(line.env)
    with pytest.raises(dk.InputError, match="mine"):
        dk.from_xsuite(xt.Line({"mine": Mine()}, ["mine"]))
    with pytest.raises(dk.InputError, match="LineSegmentMap"):
        dk.from_xsuite(xt.Line([xt.LineSegmentMap(qx=0.3)]))
    line.config["FREEZE_VAR_delta"] = True
    with pytest.raises(dk.InputError, match="freezes delta"):
        dk.from_xsuite(line)
    with pytest.raises(dk.InputError, match="one species"):
        dk.particles_from_xsuite(xt.Particles(p0c=1e9, chi=[1, 0.9], charge_ratio=1, delta=0))
    with pytest.raises(dk.InputError, match="reference particle"):
        dk.particles_to_xsuite(dk.Beam(x=[0.0]))


def test_the_two_codes_take_turns_with_one_beam(line, device):
    start = {"x": [0.04, 1e-3, 0.022, -2e-3, 0.025], "delta": 1e-3, "_capacity": 9}
    expected, first = line.build_particles(**start), line.build_particles(**start)
    line.track(expected, num_turns=40)
    line.track(first, num_turns=1)
    beam = dk.particles_from_xsuite(first, device=device)
    assert (len(beam), beam.turn, beam.alive.all()) == (5, 1, False)
    dk.from_xsuite(line).track(beam, 29)
    last = dk.particles_to_xsuite(beam)
    line.track(last, num_turns=10)
    expected = expected.remove_unused_space()
    for particles in (expected, last):
        particles.sort(interleave_lost_particles=True)
    assert np.any((expected.at_turn > 0) & (expected.at_turn < 30))
    for name in (*OURS, "state", "at_turn", "at_element", "particle_id", "beta0", "q0"):
        assert_close(getattr(last, name), getattr(expected, name), 1e-10)


@pytest.mark.filterwarnings("ignore::driftkick.DriftkickWarning")
def test_the_sps(data):
    line = xt.load(data / "lattices/sps/sps_q20_inj.json").lines["sps"]
    ring = dk.from_xsuite(line)
    line["kqf"] = ring.variables["kqf"] = line["kqf"] * 1.001
    assert_tracks_alike(ring, line, tolerance=1e-10)
