"""The drop-in follows every edit of a live lattice, and redoes no more than it must."""

import gc
import multiprocessing
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import at
import numpy as np
import pytest
from support import RING, assert_close, sample

from driftkick import errors
from driftkick._c import lib
from driftkick.at import _rings, lattice_track

START = sample(3)


@pytest.fixture
def cell():
    _rings._idle.clear()
    return at.load_lattice(RING)


def ours(ring, **options):
    return lattice_track(ring, START, **options)[0]


def assert_follows(ring, edit):
    before = ours(ring)
    edit(ring)
    after = ours(ring, keep_lattice=True)
    assert not np.array_equal(after, before)
    assert_close(after, at.lattice_track(ring, START)[0], 1e-14)


EDITS = {
    "an array in place": "ring[6].PolynomB[1] *= 1.01",
    "the least bit": "ring[6].PolynomB[1] += 2e-15",
    "a property": "ring[6].K = 1.2",
    "a new array": "ring[6].PolynomA = [0, 0.01]",
    "a number": "ring[3].Length = 0.11",
    "an integer": "ring[6].NumIntSteps = np.uint8(2)",
    "a new attribute": "ring[6].FieldScaling = np.float32(1.25)",
    "a deleted attribute": "del ring[12].FullGap",
    "None": "ring[12].FullGap = None",
    "the dictionary": "vars(ring[6])['NumIntSteps'] = 1",
    "a pass method": "ring[6].PassMethod = 'QuadLinearPass'",
    "a solenoid of a magnet's class": "ring[6].PassMethod = 'SolenoidLinearPass'",
    "a misalignment": "ring[6].transform(dx=1e-4, tilt=0.01)",
    "a replacement": "ring[6] = at.Drift('D', 0.4)",
    "an exchange": "ring[6], ring[10] = ring[10], ring[6]",
    "an insertion": "ring.insert(9, at.Corrector('C', 0, [1e-5, 0]))",
    "insertions": "ring.insert(30, ring[6]); ring.insert(2, ring[10]); ring[40].Length += 0.1",
    "a removal": "del ring[8:13]",
    "a reversal": "ring[:] = ring[::-1]",
    "disable_6d": "ring.disable_6d()",
    "enable_6d": "ring.enable_6d()",
    "the energy": "ring.energy = 2e9",
    "the frequency": "ring.set_rf_frequency(5e8)",
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_noticed(cell, name):
    assert_follows(cell, lambda ring: exec(EDITS[name], {"ring": ring, "at": at, "np": np}))


@pytest.mark.filterwarnings("ignore:AT tracking still assumes")
def test_the_particle_is_noticed(cell):
    cell.disable_6d()
    cell.enable_6d(cavity_pass=None)
    electrons = ours(cell)[4, :, 0, 0] - START[4]
    cell.particle = "proton"
    assert (np.abs(ours(cell)[4, :, 0, 0] - START[4]) < 1e-9 * np.abs(electrons)).all()


def test_what_a_class_provides(cell):
    supply = SimpleNamespace(scale=1.0, others={})

    class Powered(at.Quadrupole):
        FieldScaling = property(lambda _: supply.scale)

    class Forwarding(at.Quadrupole):
        def __getattr__(self, name):
            return getattr(SimpleNamespace(**supply.others), name)

    class Derived(Powered):
        pass

    cell[6], cell[10] = Derived("Q", 0.4, 1.3), Forwarding("Q", 0.3, -0.9)
    assert_follows(cell, lambda _: setattr(supply, "scale", 1.1))
    assert_follows(cell, lambda _: setattr(Powered, "T1", np.full(6, 1e-5) * [1, 0, 1, 0, 0, 0]))
    assert_follows(cell, lambda _: supply.others.update(FieldScaling=0.9))


def test_values_in_any_form():
    frame = np.eye(6) + np.eye(6, k=1) * [0, 0.1, 0, 0.2, 0, 0]
    plain = at.Quadrupole("Q", 0.5, 2, R1=frame)
    odd = SimpleNamespace(**{**vars(plain), "R1": np.repeat(frame, 2, axis=1)[:, ::2]})
    odd.PolynomB, odd.PolynomA, odd.Length = [0, 2], np.zeros(2, "i2"), np.array(0.5)
    vars(odd)[3] = odd.note = object()
    assert np.array_equal(ours([odd]), ours([plain]))


def test_code_that_runs_during_the_walk(cell):
    class Unruly:
        def __float__(self):
            vars(cell[6]).clear()
            cell.clear()
            gc.collect()
            lattice_track([at.Drift("D", 1)], START)
            return 1.0

    class Failing(at.Quadrupole):
        FieldScaling = property(lambda _: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        ours([Failing("Q", 1, 1)])
    expected = ours(cell)
    cell[6].FieldScaling = Unruly()
    assert np.array_equal(ours(cell), expected)


def test_a_refused_edit_leaves_nothing_behind(cell):
    expected, strength = ours(cell), cell[6].K
    cell[6].K, cell[10].K, other = 1.0, np.nan, cell[10].K
    with pytest.raises(errors.InputError, match=r"element 10 \(QD1\)"):
        ours(cell)
    cell[6].K, cell[10].K = strength, other
    assert np.array_equal(ours(cell), expected)


def test_only_what_changed_is_converted(cell):
    def revisions():
        return [(ring.lattice, lib.dk_lattice_revision(ring.lattice)) for ring in _rings._idle]

    other = cell[1:]
    ours(cell), ours(other)
    before = revisions()
    ours(cell.deepcopy()), ours(cell), ours(other)
    assert revisions() == before
    cell[6].K += 0.01
    ours(cell), ours(other)
    assert revisions() == [(lattice, revision + 1) for lattice, revision in before]


def test_no_ring_is_kept_alive():
    ring = at.Lattice([at.Quadrupole("Q", 1, 1)], energy=1e9, periodicity=1)
    ours(ring)
    references = [weakref.ref(item) for item in (ring, ring[0], ring[0].PolynomB)]
    del ring
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
    for length in range(20):
        ours([at.Drift("D", 1)] * (length + 1))
    assert len(_rings._idle) <= 8


def test_threads_share_a_ring(cell):
    def scan(seed):
        ring = cell.deepcopy() if seed % 2 else cell
        results = []
        for step in range(30):
            if seed % 2:
                ring[6].K = 1.2 + step % 3 / 100
            results.append(ours(ring, nturns=20))
        return np.array(results)

    expected = [scan(0), scan(1)] * 3
    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(list(pool.map(scan, range(6))), expected)


def track_many(ring):
    return lattice_track(ring, sample(3000), device="cpu", omp_num_threads=2)[0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_tracks_a_ring_that_was_seen(cell):
    expected = track_many(cell)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(track_many, [cell]).get(60), expected)
