"""Copies and pickles of lattices: the same bits, and knobs that need no files."""

import copy
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from support import ROOT, sample

import driftkick as dk

DATA = ROOT / "tests/data"
FILES = [*sorted((DATA / "languages").iterdir()), *DATA.glob("line.*"), ROOT / "examples/ring.json"]
START = sample(4, (1e-4, 1e-5, 1e-4, 1e-5, 1e-3, 1e-4))
pytestmark = pytest.mark.filterwarnings("ignore::driftkick.DriftkickWarning")


def clones(lattice):
    return copy.copy(lattice), copy.deepcopy(lattice), pickle.loads(pickle.dumps(lattice))


def tracked(lattice, device="cpu"):
    beam = dk.Beam(START, device=device)
    lattice.track(beam, 2)
    return np.array([beam.table()[name] for name in ("x", "px", "y", "py", "zeta", "delta")])


def turn_a_knob(lattice):
    """Nudge the first variable that changes an element, and give its name."""
    for name in lattice.variables:
        trial = lattice.copy()
        try:
            trial.variables[name] = value = trial.variables[name] * 1.001
        except dk.InputError:
            continue
        if list(trial) != list(lattice):
            lattice.variables[name] = value
            return name
    return None


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_format_outlives_its_file(path, device, tmp_path):
    lattice = dk.load(shutil.copy(path, tmp_path), periods=2, energy=3e9)
    (tmp_path / path.name).unlink()
    knob = turn_a_knob(lattice)
    assert (knob is not None) == (len(lattice.variables) > 0)
    lattice.insert(1, dk.corrector("mine", hkick=1e-6))
    others, expected = clones(lattice), tracked(lattice)
    for other in others:
        assert (other.notes, other.reference) == (lattice.notes, lattice.reference)
        assert list(other.variables) == list(lattice.variables)
        assert list(other) == list(lattice)
    np.testing.assert_array_equal(tracked(others[-1], device), expected)
    assert np.isfinite(expected).all()
    if knob:
        value = lattice.variables[knob]
        for each in (*others, lattice):
            assert each.variables[knob] == value
            each.variables[knob] = value * 1.001
        assert all(list(other) == list(lattice) and other[1].name == "mine" for other in others)


JOBS = {
    "job.madx": (
        'k = 0.5; call, file="parts/q"; d: drift, l=1; s: line=(q, d);',
        {"parts/q": 'q: quadrupole, l=1, k1:=k, apertype="pipe";', "pipe": "1 0\n0 1\n-1 0\n"},
    ),
    "job.lte": (
        "% 0.5 sto k\n#include: q.lte\nd: drif, l=1\ns: line=(q, d)\n",
        {"q.lte": 'q: kquad, l=1, k1="k"\n'},
    ),
    "job.m": (
        "function ring = job()\nk = 0.5;\nring = {part(k); atdrift('d', 1)};\n",
        {"part.m": "function q = part(g)\nq = atquadrupole('q', 1, g);\n"},
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_called_files_may_change_or_go(name, tmp_path, monkeypatch):
    text, called = JOBS[name]
    (tmp_path / "parts").mkdir()
    monkeypatch.chdir(tmp_path)
    for path, contents in {name: text, **called}.items():
        (tmp_path / path).write_text(contents)
    lattice = dk.load(name, energy=2e9)
    others = clones(lattice)
    for path in called:
        (tmp_path / path).write_text("spoilt")
    others[0].variables["k"] = 0.25
    monkeypatch.chdir(tmp_path / "parts")
    for each in (*others, lattice):
        each.variables["k"] = 0.75
        assert (each[0].k1, each.energy) == (0.75, 2e9)
        assert each[0] == others[0][0]


def tunes_with(ring, strength):
    ring.variables["kqf"] = strength
    return ring.tunes()


def test_a_scan_in_a_pool_of_processes(tmp_path):
    ring, strengths = dk.load(shutil.copy(ROOT / "examples/fodo.madx", tmp_path)), [0.52, 0.53]
    (tmp_path / "fodo.madx").unlink()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        found = list(pool.map(tunes_with, [ring] * 2, strengths))
    assert found == [tunes_with(ring, strength) for strength in strengths]
    assert found[0] != found[1]


def test_the_first_format_still_opens():
    """A MAD-X cell, with k set to 0.75, its first drift removed, and a sextupole term added."""
    cell = dk.Lattice.__new__(dk.Lattice)
    cell.__setstate__((DATA / "lattice-1.packed").read_bytes())
    assert [element.name for element in cell] == ["qf", "b", "d", "qd", "rf", "m"]
    assert cell.energy == pytest.approx(np.hypot(2e9, 938.27208816e6))
    assert (cell[0].k1, cell[0].tilt, len(cell[0].aperture.vertices)) == (0.75, 0.25, 8)
    assert (cell[1].angle, cell[1].faces[0].angle, cell[1].gap) == (0.125, 0.0625, 0.04)
    assert (cell[4].cavity.voltage, cell[4].cavity.frequency) == (5e5, 2e8)
    cell.variables["k"] = 0.25
    assert (cell[0].k1, cell[0].normal[2], cell[3].k1, len(cell)) == (0.25, 4, -0.25, 6)
    assert cell[3].misalignment.shift[0] == 0.001


def test_a_damaged_pickle_is_refused():
    pickled = bytearray(pickle.dumps(dk.load(ROOT / "examples/fodo.madx")))
    pickled[len(pickled) // 2] ^= 1
    with pytest.raises(dk.InputError, match="damaged"):
        pickle.loads(pickled)
