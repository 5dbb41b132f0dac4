"""Looking up, editing and building elements and knobs."""

import copy
import dataclasses
import pickle

import at
import numpy as np
import pytest
from package_support import FODO, host, load
from support import ROOT, assert_close, line_of, pyat, sample

import driftkick as dk
from driftkick._c import ffi
from driftkick.element import FIELDS

LANGUAGES = sorted((ROOT / "tests/data/languages").glob("*.[mjly]*"))


def test_every_field_of_c_is_there():
    assert set(dir(ffi.new("dk_element *"))) - FIELDS.keys() == {"order"}
    parts = dk.Aperture, dk.Cavity, dk.Face, dk.Frame, dk.Integrator, dk.Patch, dk.Reference
    names = {f"dk_{cls.__name__.lower()}": cls for cls in (*parts, dk.Equilibrium)}
    for name, cls in {**names, "dk_straight_body": dk.StraightBody}.items():
        own = {field.name for field in dataclasses.fields(cls)}
        assert set(dir(ffi.new(f"{name} *"))) - {"vertex_count"} == own


def test_a_built_line_is_pyats(device):
    ours = [
        dk.drift("D", 1.5),
        dk.quadrupole("Q", 0.3, 1.2),
        dk.bend("B", 1.1, 0.1, rectangular=True, k1=-0.2),
        dk.sextupole("S", 0.2, 30),
        dk.octupole("O", 0.2, 6000),
        [dk.multipole("M", [0, 0.1, 4], [0, 0.02]), dk.marker("A"), dk.monitor("P")],
        dk.corrector("C", 0.2, 1e-4, -2e-4),
        dk.cavity("RF", 2e6, 5e8),
    ]
    theirs = line_of(
        at.Drift("D", 1.5),
        at.Quadrupole("Q", 0.3, 1.2),
        at.Dipole("B", 1.1, 0.1, -0.2, EntranceAngle=0.05, ExitAngle=0.05),
        at.Sextupole("S", 0.2, 15),
        at.Multipole("O", 0.2, [0] * 4, [0, 0, 0, 1000]),
        at.ThinMultipole("M", [0, 0.02, 0], [0, 0.1, 2]),
        at.Corrector("C", 0.2, [1e-4, -2e-4]),
        at.RFCavity("RF", 0, 2e6, 5e8, 6, 3e9),
    )
    reference = dataclasses.replace(dk.Reference.of("electron", 3e9), light_speed=True)
    x, px, y, py, dp, ct = start = sample(20)
    beam = dk.Beam(x=x, px=px, y=y, py=py, delta=dp, zeta=-ct, device=device)
    dk.Lattice(ours, particle=reference).track(beam)
    x, px, y, py, zeta, delta = host(beam.coordinates)
    assert_close([x, px, y, py, delta, -zeta], pyat(theirs, start)[0], 1e-14)


def test_a_solenoid_turns_by_the_larmor_angle():
    maps = dk.Lattice(dk.solenoid("S", 2, 0.3)).transport_maps()
    assert maps.r[0, 0, [0, 2]] == pytest.approx([np.cos(0.3) ** 2, np.sin(0.6) / 2])


@pytest.mark.parametrize("path", LANGUAGES, ids=lambda path: path.name)
def test_an_element_prints_as_the_call_that_builds_it(path):
    lattice = load(path)
    names = {**vars(dk), "inf": np.inf}
    rebuilt = [eval(repr(element), names) for element in lattice[:60]]
    assert rebuilt == list(lattice[:60])
    assert pickle.loads(pickle.dumps(rebuilt)) == rebuilt


def test_looking_up():
    ring = load(FODO)
    names = ring[:].name
    assert list(ring["Q?"].indices) == [i for i, name in enumerate(names) if name in ("qf", "qd")]
    assert list(ring[names == "qf"].indices) == list(ring["qf"].indices)
    assert list(ring["rf", 0, -1].name) == ["rf", names[0], names[-1]]
    assert ring["qf"][1].index == ring["qf"][1:].indices[0]
    assert ring.s[ring["qd"].indices] == pytest.approx(6 + 12 * np.arange(8))
    assert "BPM" in ring
    assert "nothing" not in ring
    assert ring[1] in ring
    with pytest.raises(KeyError, match="did you mean 'bpm'"):
        ring["bpn"]
    with pytest.raises(IndexError):
        ring[len(ring)]
    with pytest.raises(AttributeError, match="did you mean 'length'"):
        ring["qf"].lenght = 1


def test_edits_reach_the_lattice():
    ring, by_variable = load(FODO), load(FODO)
    before = ring.optics()
    ring["qf"].k1 *= 1.01
    ring["sd"].k2l = -0.1
    by_variable.variables.update(kqf=0.52 * 1.01, ksd=-0.1 / 0.2)
    assert ring.optics().table() == by_variable.optics().table() != before.table()
    assert before.table() == load(FODO).optics().table()

    ring["qd"].k1 = np.arange(8)
    ring["qd"][:2].kick = [(1, 2), (3, 4)]
    ring["qd"][2:].kick = 5, 6
    assert [(q.normal[1], q.vkick) for q in ring["qd"][:3]] == [(0, 2), (1, 4), (2, 6)]
    ring["qd"][0].name = "first"
    assert len(ring["qd"]) == 7


def test_parts():
    corners = ((0.0, 0.01), (-0.01, -0.01), (0.01, -0.01))
    magnet = dk.quadrupole("Q", 1, 0.5, aperture=dk.Aperture(vertices=corners))
    assert magnet.aperture.vertices == corners
    line = dk.Lattice([magnet, magnet.copy(misalignment=dk.Patch.of(dx=1e-3), aperture=None)])
    beam = dk.Beam(x=[0, 0.009])
    line.track(beam)
    assert list(beam.lost_element) == [-1, 0]
    assert beam.x[0] == pytest.approx(1e-3 * (1 - np.cos(np.sqrt(0.5))), rel=1e-5)
    magnet.k3s = 6
    assert (list(magnet.normal), list(magnet.skew)) == ([0, 0.5, 0, 0], [0, 0, 0, 1])
    assert line[0].k3s == 0


@pytest.mark.parametrize(
    ("edit", "error"),
    [
        ("ring['qf'].k1 = [1, 2]", dk.InputError),
        ("ring['qf'].k1 = [1] * 7 + [np.nan]", dk.InputError),
        ("ring['qf'].steps = [5] * 7 + [-1]", dk.InputError),
        ("ring['qf', 'bpm'].k1 = 1", dk.InputError),
        ("ring['qf'].update(k1=2, model='cubic')", dk.InputError),
        ("ring['qf'].k1[0] = 1", ValueError),
        ("ring['qf'][0].normal[1] = 1", ValueError),
        ("ring['rf'][0].cavity.voltage = 1", AttributeError),
        ("ring['qf'][0].k_1 = 1", AttributeError),
        ("ring['qf'][0].length = '1'", TypeError),
        ("ring['qf'][0].aperture = 0.01", TypeError),
        ("ring['qf'][0].aperture = dk.Patch.of()", TypeError),
        ("ring[0].misalignment = dk.Patch((0, 0, 0), np.zeros((3, 3)))", dk.InputError),
        ("ring['qf'][0].matrix = np.eye(4)", dk.InputError),
        ("ring['qf'][0].normal = np.ones(1000)", dk.InputError),
        ("ring['qf'][0].kind = 'matrix'", dk.InputError),
        ("ring['qf'][0].name = 'a\\0b'", dk.InputError),
        ("ring.variables['kfq'] = 1", KeyError),
        ("ring.variables['cells'] = 1", dk.InputError),
        ("ring.variables.kqf = 1", AttributeError),
        ("ring.variables.update(kqf=1, kfq=1)", KeyError),
        ("ring.energy = 1", dk.InputError),
        ("ring.append([dk.marker('M'), 'D'])", TypeError),
        ("ring.knob({'kqf': 1, ('bpm', 'k1'): 1}).value = 0.01", dk.InputError),
        ("ring.fit('qf', tune=(2.2, 1.9))", dk.OpticsError),
    ],
)
def test_a_refused_edit_changes_nothing(edit, error):
    ring = load(FODO)
    with pytest.raises(error):
        exec(edit)
    assert ring.table() == load(FODO).table()


def test_inserting_and_removing():
    ring = load(FODO)
    count, tunes, stale = len(ring), ring.tunes(), ring["qd"][0]
    half = ring["qf"][0].copy(length=0.25)
    ring["qf"] = [half, dk.marker("middle"), half]
    assert len(ring) == count + 16
    assert ring.tunes() == pytest.approx(tunes, abs=1e-9)
    with pytest.raises(dk.StateError, match="look it up again"):
        stale.k1 = 0
    del ring["middle"]
    ring.insert(0, dk.multipole("trim", [0, 1e-4]))
    shift = 1e-4 * ring.optics().betx[0] / (4 * np.pi)
    assert ring.tunes()[0] - tunes[0] == pytest.approx(shift, rel=1e-3)
    ring[1:] = []
    assert list(ring[:].name) == ["trim"]


def test_joined_lattices_keep_their_particle():
    ring = load(FODO)
    twice = dk.Lattice([ring[:9], ring[9:], dk.marker("M"), ring])
    assert twice.optics().slip_factor == pytest.approx(ring.optics().slip_factor)
    assert dk.Lattice(ring, particle="muon").energy == ring.energy
    with pytest.raises(dk.InputError, match="different particles"):
        dk.Lattice([ring, load()])
    assert list(dk.Lattice().s) == [0]


def test_copies_of_arrays_are_ordinary():
    ring = load(FODO)
    strengths, optics = ring["qf"].k1.copy(), ring.optics()
    for part in strengths[:3], optics.mux:
        part *= 2
    assert (strengths[0], optics.mux[-1]) == (1.04, optics.tune[0])
    ring[0].update(k1l=0.2, length=1)
    assert ring[0].k1 == 0.2


def test_places_lapse_when_they_may_mean_other_elements():
    ring = load(FODO)
    by_index, by_name, family = ring.knob({(0, "k1"): 1}), ring.knob({("qf", "k1"): 1}), ring["qd"]
    ring[:] = ring[::-1]
    for stale in lambda: family.k1, lambda: setattr(copy.deepcopy(by_index), "value", 1):
        with pytest.raises(dk.StateError):
            stale()
    by_name.value = 0.01
    assert ring[-1].k1 == 0.53


def test_a_knob():
    ring, by_hand = load(FODO), load(FODO)
    knob = ring.knob({"kqf": 2, ("qd", "k1"): np.linspace(0, 1, 8)})
    for knob.value in 0.3, -0.7, 0.01:
        pass
    by_hand.variables["kqf"] = 0.52 + 0.02
    by_hand["qd"].k1 += 0.01 * np.linspace(0, 1, 8)
    assert ring.table() == by_hand.table()

    twin, twin_knob = copy.deepcopy((ring, knob))
    twin_knob.value = 0
    assert twin.table() == load(FODO).table() != ring.table()

    ring.variables["kqf"] += 0.1
    knob.value = 0
    assert ring.variables["kqf"] == pytest.approx(0.62)


def test_edited_strengths_outlive_their_variable():
    ring = load(FODO)
    ring["qf"].k1 += np.linspace(0, 1e-3, 8)
    with_errors = ring["qf"].k1
    knob = ring.knob({"kqf": 1, ("qf", "k1"): 2})
    for knob.value in 0.01, 0:
        assert ring["qf"].k1 == pytest.approx(with_errors + 3 * knob.value, abs=1e-15)


def test_failures_have_their_own_exceptions(tmp_path):
    (tmp_path / "bad.madx").write_text("q: quadrupole, l = (1;\n")
    with pytest.raises(dk.InputError, match=r"bad\.madx:1:"):
        dk.load(tmp_path / "bad.madx")
    with pytest.raises(FileNotFoundError, match=r"none\.madx"):
        dk.load(tmp_path / "none.madx")
    ring = load(FODO)
    with pytest.raises(dk.OutputError):
        ring.optics().save("/dev/full")
    with pytest.raises(dk.DeviceError):
        dk.Beam(device="cuda:99")
    with pytest.raises(dk.OutOfMemoryError):
        ring.track(dk.Beam(x=np.zeros(10_000)), 1e9, record=True)
    with pytest.raises(TypeError, match="did you mean 'betx'"):
        ring.optics(betax=1)
    ring["qf"].k1 = 5
    for compute in ring.optics, ring.tunes:
        with pytest.raises(dk.OpticsError, match="unstable"):
            compute()


def test_notes_are_warnings(tmp_path):
    with pytest.warns(dk.DriftkickWarning, match="20 copies") as caught:
        ring = dk.load(ROOT / "examples" / "ring.json")
    assert caught[0].filename == __file__
    with pytest.warns(dk.DriftkickWarning, match=r"ring\.madx: "):
        ring.save(tmp_path / "ring.madx")
