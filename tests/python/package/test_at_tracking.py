"""driftkick.at.lattice_track against pyAT's: results, conventions and bad input."""

from types import SimpleNamespace

import at
import numpy as np
import pytest
from support import RING, assert_close, line_of, sample
from test_pyat import ELEMENTS, A, B

from driftkick import errors
from driftkick.at import element_track, lattice_pass, lattice_track

WIDE = (1e-2, 5e-4, 5e-3, 1e-3, 5e-3, 3e-3)  # the example loses some of such a beam


@pytest.fixture
def cell():
    return at.load_lattice(RING)


def assert_alike(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12)


def compare(ring, start, *arguments, device="auto", **options):
    """All that the two functions return and change. Gives pyAT's loss map."""
    mine, theirs = start.copy(order="K"), start.copy(order="K")
    r_out, param, data = lattice_track(ring, mine, *arguments, device=device, **options)
    at_out, at_param, at_data = at.lattice_track(ring, theirs, *arguments, **options)
    assert_alike(r_out, at_out)
    assert r_out.flags.f_contiguous
    assert_alike(mine, theirs)
    assert param.keys() == at_param.keys()
    assert (param["rout"] is mine) == (at_param["rout"] is theirs)
    for key, value in param.items():
        assert_alike(np.asarray(value), np.asarray(at_param[key]))
    losses, at_losses = data["loss_map"], at_data["loss_map"]
    assert type(losses) is type(at_losses)
    assert (losses.shape, losses.dtype) == (at_losses.shape, at_losses.dtype)
    for coordinates in losses.coord, at_losses.coord:  # an overflow leaves pyAT some numbers
        coordinates[~np.isfinite(coordinates[:, :5]).all(axis=1)] = np.nan
    for name in losses.dtype.names if options.get("losses") else ():
        assert_alike(losses[name].astype(float), at_losses[name].astype(float))
    return at_losses


@pytest.mark.parametrize("seed", range(12))
def test_random_lines_refpts_and_losses(seed, device):
    random = np.random.default_rng(seed)
    # pyAT's solenoid spreads the NaN of a lost particle's x.
    tame = [e for name, e in ELEMENTS.items() if name not in ("matrix", "any frames", "solenoid")]
    elements = [tame[i].deepcopy() for i in random.integers(len(tame), size=8)]
    elements.insert(3, at.Aperture("A", [-1e-3, 8e-4, -1e-3, 1e-3]))
    elements.insert(6, at.Drift("P", 0.3, EApertures=[0.03, 0.02]))
    refpts = np.flatnonzero(random.random(len(elements) + 1) < 0.4)
    start = sample(70, seed=seed)
    options = {"losses": True, "in_place": seed % 2 == 1, "device": device}
    assert compare(line_of(*elements), start, 3, refpts, **options).islost.any()


def test_each_pass_method_and_attribute():
    start = sample(5)
    for element in ELEMENTS.values():
        expected = at.element_track(element, start, energy=3e9)
        assert_close(element_track(element, start, energy=3e9), expected, 1e-13)


@pytest.mark.parametrize("kind", range(4))
def test_the_exact_hamiltonian_pass(kind, device):
    for angle, fringes in (0.05, 0), (-0.05, 1):
        element = at.Multipole(
            "M", 0.5, A[:4], [2.04 * angle, *B[1:4]], BendingAngle=angle, gK=0.02
        )
        element.update(PassMethod="ExactHamiltonianPass", Type=kind, MultipoleFringe=fringes)
        start = 10 * sample(20)
        found = element_track(element, start, device=device)
        assert_close(found, at.element_track(element, start), 1e-14)


@pytest.mark.parametrize("losses", [False, True])
def test_a_ring_with_radiation_and_losses(cell, losses, device):
    cell.enable_6d()
    start = sample(100, WIDE)
    start[1, 0] = 1.5  # past the amplitude limit
    loss_map = compare(cell, start, 10, at.Monitor, True, losses=losses, device=device)
    assert not losses or 5 < loss_map.islost.sum() < 95


@pytest.mark.parametrize(
    "refpts",
    [
        *(None, at.All, at.End, 0, -1, 44, [], [0, 3, -2, 44], range(0, 44, 5)),
        *(np.arange(44) % 3 == 0, "Q*", at.Dipole, at.checkattr("Frequency")),
    ],
    ids=lambda refpts: type(refpts).__name__,
)
def test_each_form_of_refpts(cell, refpts):
    compare(cell, sample(3), 2, refpts)


@pytest.mark.parametrize("in_place", [False, True])
def test_shapes_and_orders(cell, in_place):
    for start in (sample(1)[:, 0], sample(1), sample(6), np.asfortranarray(sample(7)), sample(0)):
        compare(cell, start, 2, in_place=in_place, losses=True)
    compare(cell, sample(2), 0, in_place=in_place)
    compare([], sample(2), 2, in_place=in_place)
    compare(tuple(cell[1:]), sample(2), in_place=in_place)


def test_a_view_is_tracked_in_place(cell):
    whole = sample(40_000)
    before = whole.copy()
    lattice_track(cell[1:8], whole[:, :0:-1], refpts=None, in_place=True)
    assert_close(whole[:, 1:], at.lattice_track(cell[1:8], before)[1]["rout"][:, 1:], 1e-15)
    assert np.array_equal(whole[:, 0], before[:, 0])


@pytest.mark.parametrize("losses", [False, True])
def test_particles_that_come_in_lost(cell, losses):
    start = sample(5)
    start[:, 1], start[0, 2], start[5, 3] = [np.nan, 0, 0, 0, 0, 0], np.nan, np.inf
    compare(cell[2:], start, 2, [0, 5, at.get_uint32_index(cell[2:], at.End)[0]], losses=losses)


def test_the_turn_counter(cell):
    cell[0].Frequency += 2e3  # so that each turn has its own phase
    start = sample(30, WIDE)
    compare(cell, start, 3)
    assert compare(cell, start, 3, keep_counter=True, losses=True).turn.max() >= 3
    r_out, loss_map = lattice_pass(cell, start.copy(), 3, turn=700, losses=True)
    at_out, at_map = at.lattice_pass(cell, start.copy(), 3, turn=700, losses=True)
    assert_alike(r_out, at_out)
    for name, expected in at_map.items():
        assert_alike(loss_map[name].astype(float), expected.astype(float))


@pytest.mark.parametrize(
    ("turns", "refpts", "span"),
    [
        (3, [9, 30, 44], {"start_elem": 9}),
        (1, at.End, {"start_elem": 5, "end_elem": 20}),
        (1, [2, 19], {"end_elem": 20}),
        (1, at.End, {"start_elem": 7, "end_elem": 7}),
    ],
)
def test_part_of_a_turn(cell, turns, refpts, span):
    compare(cell, sample(4), turns, refpts, losses=True, **span)


def test_places_that_are_not_passed_hold_nan(cell):
    r_out, *_ = lattice_track(cell, sample(2), 2, [3, 20], start_elem=9)
    assert np.isnan(r_out[0, 0]).tolist() == [[True, False], [False, False]]


def test_energy_and_particle(cell):
    ion = at.Particle("ion", rest_energy=1.1e10, charge=6)
    for ring, options in (cell, {"energy": 2e9}), (list(cell), {"energy": 9e10, "particle": ion}):
        r_out, param, _ = lattice_track(ring, sample(3), 2, **options)
        assert_alike(r_out, at.lattice_pass(ring, sample(3), 2, **options))
        assert param["energy"] == options["energy"]


def test_options_that_only_choose_how_to_run(cell):
    options = {"use_mp": at.MPMode.GPU, "pool_size": 3, "omp_num_threads": 2, "keep_lattice": True}
    plain = lattice_track(cell, sample(9))[0]
    assert np.array_equal(lattice_track(cell, sample(9), **options)[0], plain)


def test_a_tolerance_replaces_the_integrators(cell):
    def with_steps(steps):
        ring = cell.deepcopy()
        ring.set_value_refpts(at.checkattr("NumIntSteps"), "NumIntSteps", steps)
        return ring

    converged, coarse = at.lattice_track(with_steps(200), sample(9))[0], with_steps(1)
    assert np.abs(lattice_track(coarse, sample(9))[0] - converged).max() > 1e-7
    assert_close(lattice_track(coarse, sample(9), tolerance=1e-11)[0], converged, 1e-9)


def test_a_seed_restarts_the_random_numbers(cell):
    cell.enable_6d(dipole_pass="BndMPoleSymplectic4QuantPass")

    def losses_of_energy(**options):
        return lattice_track(cell, np.zeros((6, 2000)), **options)[0][4].ravel()

    first, second = losses_of_energy(seed=5), losses_of_energy()
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1
    assert np.array_equal(losses_of_energy(seed=5), first)
    assert np.array_equal(losses_of_energy(), second)
    assert first.mean() == pytest.approx(
        at.lattice_track(cell, np.zeros((6, 2000)))[0][4].mean(), 0.1
    )


@pytest.mark.parametrize("refpts", [None, [2, 46]])
def test_beam_moments(cell, refpts, device):
    monitors = [at.BeamMoments("M1"), at.BeamMoments("M2")]
    cell.insert(20, monitors[0])
    cell.append(monitors[1])
    start = sample(50, WIDE)
    lattice_track(cell, start, 4, refpts, device=device)
    mine = np.array([[m.means, m.stds] for m in monitors])
    compare(cell, start, 4, refpts, device=device)
    assert_alike(mine, np.array([[m.means, m.stds] for m in monitors]))
    cell.set_fillpattern(2)
    with pytest.raises(errors.InputError, match=r"element 20 \(M1\).*several bunches"):
        lattice_track(cell, start)


@pytest.mark.parametrize(
    ("element", "message"),
    [
        (at.Drift("X", 1, PassMethod="pyDriftPass"), "pyDriftPass is unknown or not supported"),
        (at.Wiggler("X", 1, 0.05, 0.8), "GWigSymplecticPass"),
        (at.Element("X", PassMethod="WakeFieldPass"), "collective effect"),
        (at.SliceMoments("X", 5), "SliceMoments is not supported"),
        (SimpleNamespace(FamName="X", PassMethod="DriftPass"), "needs Length"),
        (at.Drift("X", np.nan), "Length holds NaN"),
        (at.Quadrupole("X", 1, FieldScaling="big"), "FieldScaling must hold real numbers"),
        (at.Multipole("X", 1, [], np.ones(300)), "PolynomB has 300 numbers"),
        (at.RFCavity("X", 0, 1e6, 5e8, 9, 3e9), "needs the beam energy"),
    ],
)
def test_what_cannot_be_tracked_is_named(element, message):
    with pytest.raises(errors.InputError, match=rf"element 1 \(X\): .*{message}"):
        lattice_track([at.Marker("M"), element], np.zeros(6))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"r_in": np.zeros((3, 6))}, AssertionError, "6 x N"),
        ({"r_in": np.zeros((6, 1, 1))}, ValueError, "6 x N"),
        ({"r_in": np.zeros(6, complex)}, ValueError, "not a double"),
        ({"r_in": np.zeros(6, "f4"), "in_place": True}, ValueError, "not a double"),
        ({"r_in": np.zeros(6, ">f8"), "in_place": True}, ValueError, "not a double"),
        ({"r_in": [0.0] * 6, "in_place": True}, ValueError, "NumPy array"),
        ({"r_in": np.broadcast_to(0.0, 6), "in_place": True}, ValueError, "writable"),
        ({"lattice": [None, 3]}, ValueError, "element 0.*no PassMethod"),
        ({"nturns": -1}, ValueError, "nturns is -1"),
        ({"nturns": 1.5}, TypeError, "integer"),
        ({"nturns": 10**9, "r_in": np.zeros((6, 10**4))}, MemoryError, "GB"),
        ({"turn": 2**40}, ValueError, "turn is"),
        ({"refpts": [5, 2]}, IndexError, "ascending"),
        ({"refpts": np.ones(99, bool)}, ValueError, "beyond"),
        ({"start_elem": 44}, ValueError, "start_elem"),
        ({"end_elem": 5, "nturns": 2}, ValueError, "nturns=1"),
        ({"energy": np.nan}, ValueError, "energy"),
        ({"particle": "proton"}, TypeError, "at.Particle"),
        ({"device": "abacus"}, ValueError, "unknown device"),
        ({"tolerance": 1e-30}, ValueError, "tolerance"),
        ({"loses": True}, TypeError, "loses"),
    ],
)
def test_bad_arguments(cell, options, error, message):
    with pytest.raises(error, match=message):
        lattice_track(**{"lattice": cell, "r_in": np.zeros(6), **options})


def test_other_numbers_are_converted(cell):
    start = sample(3).astype("f4")
    assert np.array_equal(lattice_track(cell, start)[0], lattice_track(cell, start.tolist())[0])
