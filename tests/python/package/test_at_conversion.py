"""from_at and to_at."""

import gzip
import subprocess
import sys

import at
import numpy as np
import pytest
from support import BUILD, RING, ROOT, assert_close, line_of, sample
from test_pyat import ELEMENTS

import driftkick as dk
from driftkick.at import from_at, lattice_track, to_at

pytestmark = pytest.mark.filterwarnings("ignore::driftkick.DriftkickWarning", "ignore:AT tracking")


def track(lattice, start):
    """In AT's coordinates."""
    beam = dk.Beam(np.array([*start[:4], -start[5], start[4]]))
    lattice.track(beam)
    return np.array([*beam.coordinates[:4], beam.delta, -beam.zeta])


def test_a_live_ring_is_its_saved_file(tmp_path):
    line = line_of(*(element for name, element in ELEMENTS.items() if name != "thin bend"))
    line.particle = "positron"
    for ring in at.load_lattice(RING), line:
        ring.save(tmp_path / "ring.json")
        live, saved = from_at(ring), dk.load(tmp_path / "ring.json")
        assert len(live) == len(ring) * ring.periodicity
        assert live.reference == saved.reference
        assert list(live) == list(saved)


def test_periods_and_energy():
    cell = at.load_lattice(RING)
    three = from_at(list(cell), periods=3, energy=2e9)
    assert (len(three), three.energy) == (3 * len(cell), 2e9)
    expected = at.lattice_pass(list(cell) * 3, sample(4), energy=2e9)[:, :, 0, 0]
    assert_close(track(three, sample(4)), expected, 1e-14)
    for periods in 0, 10**9:
        with pytest.raises(dk.InputError, match="periods"):
            from_at(cell, periods=periods)


def test_each_note_is_one_warning():
    cut = ELEMENTS["multipole cut at MaxOrder"]
    with pytest.warns(dk.DriftkickWarning, match=r"MaxOrder.*element 1, M") as caught:
        from_at([at.Marker("A"), cut, cut], periods=2)
    assert [warning.filename for warning in caught] == [__file__]


def test_pyat_tracks_what_to_at_gives():
    lattice = dk.load(RING)
    lattice["QF1"].k1 += 0.01
    ring = to_at(lattice)
    assert (type(ring), ring.energy, ring.periodicity) == (at.Lattice, 3e9, 1)
    assert_close(at.lattice_track(ring, sample(5))[1]["rout"], track(lattice, sample(5)), 1e-13)
    assert np.array_equal(track(from_at(ring), sample(5)), track(lattice, sample(5)))
    assert not to_at(lattice, rf=False).is_6d


def test_what_to_at_changes_is_a_warning():
    lattice = dk.load(ROOT / "examples" / "fodo.madx")
    with pytest.warns(dk.DriftkickWarning, match="^to_at: "):
        ring = to_at(lattice)
    assert_close(ring.disable_6d(copy=True).get_tune(), np.mod(lattice.tunes()[:2], 1), 1e-5)
    with pytest.raises(TypeError, match="to_at takes"):
        to_at(ring)


def test_importing_needs_no_pyat():
    code = "import sys, driftkick.at; assert 'at' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=BUILD / "python")


@pytest.mark.parametrize(
    "name",
    ["benchmark/ebs-errors.mat", "lattices/diamond/DIAD.mat", "lattices/esrf-ebs/ebs.mat.gz"],
)
def test_real_rings(data, tmp_path, name):
    contents = (data / name).read_bytes()
    (tmp_path / "ring.mat").write_bytes(gzip.decompress(contents) if ".gz" in name else contents)
    ring, start = at.load_lattice(tmp_path / "ring.mat"), sample(4)
    r_out, trackparam, _ = lattice_track(ring, start, refpts=at.All)
    assert_close(r_out, at.lattice_track(ring, start, refpts=at.All)[0], 1e-12)
    assert np.array_equal(track(from_at(ring, periods=1), start), trackparam["rout"])
