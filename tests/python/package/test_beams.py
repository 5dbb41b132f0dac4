"""Beams: their arrays, records, copies and bad input."""

import copy
import gc
import pickle

import numpy as np
import pytest
from package_support import FODO, LINE, host, load, output_of
from support import ROOT, sample

import driftkick as dk
from driftkick._dlpack import capsule

START = sample(40, (20e-3, 5e-4, 6e-3, 1e-3, 0.1, 3e-2))  # some are lost, early and late


@pytest.mark.parametrize("device", ["cpu", "auto"])
def test_arrays_are_the_beams_own_memory(device):
    beam = dk.Beam(x=[1.0, 2.0], device=device)
    x, block, lost = beam.x, beam.coordinates, beam.lost_turn
    assert np.shares_memory(x, block)
    beam.x *= 1e-3
    block[1] = 1e-4, 2.0
    dk.Lattice(dk.drift("D", 2)).track(beam)
    assert (x[0], list(lost)) == (pytest.approx(1.2e-3), [-1, 0])
    with pytest.raises(ValueError, match="read-only"):
        lost[:] = -1
    beam.close()
    del beam, block
    gc.collect()
    others = [dk.Beam(x=[7.0, 7.0], device=device) for _ in range(20)]
    assert x[0] == pytest.approx(1.2e-3) != others[0].x[0]


@pytest.mark.parametrize(
    "given",
    [
        np.asfortranarray(START),
        np.repeat(START, 2, axis=1)[:, ::2],
        START[:, ::-1][:, ::-1].astype(">f8"),
        np.frombuffer(b"." + START.tobytes(), offset=1).reshape(6, -1),
        START.tolist(),
    ],
    ids=["by columns", "strided", "big-endian", "unaligned", "list"],
)
def test_any_layout_is_taken(given, device):
    assert np.array_equal(host(dk.Beam(given, device=device).coordinates), START)


def test_numbers_are_widened_and_spread(device):
    beam = dk.Beam(x=np.float32([0.5, 0.25]), delta=0.125, y=[0, 1], id=[7, 3], device=device)
    beam.py = 0.5
    assert host(beam.coordinates).T.tolist() == [
        [0.5, 0, 0, 0.5, 0, 0.125],
        [0.25, 0, 1, 0.5, 0, 0.125],
    ]
    assert list(beam.id) == [7, 3]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("dk.Beam(START.T)", dk.InputError, "transpose"),
        ("dk.Beam(1000)", dk.InputError, r"not \(6, N\)"),
        ("dk.Beam(np.zeros((6, 0)))", dk.InputError, "at least one"),
        ("dk.Beam(START + 0j)", TypeError, "complex"),
        ("dk.Beam(x=['1'])", TypeError, "real numbers"),
        ("dk.Beam(x=[1, 2], y=[1, 2, 3])", dk.InputError, "x has the shape"),
        ("dk.Beam(x=np.zeros((2, 2)))", dk.InputError, "x has the shape"),
        ("dk.Beam(x=[0, np.nan])", dk.InputError, "particle 1: x is not finite"),
        ("dk.Beam(x=[0, 0], id=[4, 4])", dk.InputError, "id of its own"),
        ("dk.Beam(id=[0.5])", dk.InputError, "whole numbers"),
        ("dk.Beam(device='gpu')", dk.InputError, "cuda"),
        ("dk.Beam.gaussian(-1)", dk.InputError, "count"),
        ("dk.Beam.gaussian(1e12)", dk.InputError, "too many"),
        ("dk.Beam.gaussian(5, {'dp': 1})", dk.InputError, "delta"),
        ("dk.Beam.matched(load(FODO), 5)", dk.InputError, "give the emittance"),
        ("dk.Beam.matched(load(LINE), 5, emittance=1e-9, betx=1)", dk.InputError, "bety"),
        ("beam.x = [1, 2]", dk.InputError, "shape"),
        ("beam.lost_turn = 0", AttributeError, "read-only"),
        ("beam.dp = 0", AttributeError, "dp"),
        ("beam.save('beam.csv', convention='madx')", dk.InputError, "give the lattice"),
        ("ring.track(START)", TypeError, "Beam"),
        ("ring.track(beam, -1)", dk.InputError, "turns"),
        ("ring.track(beam, 2.5)", TypeError, "integer"),
        ("ring.track(beam, every=0)", dk.InputError, "every"),
        ("ring.track(beam, radiation='yes')", dk.InputError, "quantum"),
        ("ring.track(beam, monitors=10**6)", IndexError, "no element"),
        ("ring.track(beam, monitors=True)", TypeError, "names no element"),
        ("ring.track(beam, monitors=[])", dk.InputError, "no place"),
        ("ring.track(beam, monitors=load()['BPM'])", dk.InputError, "not in this lattice"),
        ("ring.track(beam, record='a.csv', moments='a.csv')", dk.InputError, "a file each"),
        ("ring.track(beam, record='a.csv', moments='b.txt')", dk.InputError, r"b\.txt"),
        ("load(LINE).track(beam, rf=True)", dk.InputError, "needs a cavity"),
        ("load(LINE).track(beam, start=5, end=2)", dk.InputError, "is a line"),
        ("dk.Lattice().track(beam)", dk.InputError, "no elements"),
    ],
)
def test_bad_input(call, error, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ring, beam = load(), dk.Beam(START)
    with pytest.raises(error, match=message):
        exec(call, {**globals(), "ring": ring, "beam": beam, "FODO": FODO, "LINE": LINE})
    assert beam.table() == dk.Beam(START).table()
    assert list(tmp_path.iterdir()) == []


def test_what_is_not_finite_in_a_view_is_lost(tmp_path):
    beam = dk.Beam(np.zeros((6, 13)))
    beam.coordinates[:, :6][np.diag_indices(6)] = np.nan
    beam.coordinates[:, 6:12][np.diag_indices(6)] = np.inf
    for store in pickle.dumps, lambda beam: beam.save(tmp_path / "beam.h5"):
        with pytest.raises(dk.InputError, match="not finite"):
            store(beam)
    result = load().track(beam, 3, monitors=["start", 9, "end"], record=True, moments=True)
    assert list(beam.alive) == [False] * 12 + [True]
    assert list(result.moments.count[:, -1]) == [1, 1, 1]
    for name in "beam.h5", "beam.csv":
        beam.save(tmp_path / name)
        assert dk.Beam.load(tmp_path / name).table() == beam.copy().table() == beam.table()


def test_records_are_the_beam_at_each_monitor(device):
    """Any order, twice the same, and one that the last turn does not reach."""
    ring, monitors = load(), [500, 3, 880, 3]
    beam = dk.Beam(START, id=np.arange(40)[::-1] + 100, device=device)
    ring.track(beam)
    stepped = beam.copy()
    result = ring.track(beam, 6, end=400, every=2, monitors=monitors, record=True, moments=True)
    record, moments = result.record, result.moments
    assert (list(record.turn), list(record.name[1:3])) == ([2, 4, 6], [ring[3].name, "end"])
    assert 0 < result.losses().row_count < np.sum(~beam.alive) < 40
    for row in range(3):
        ring.track(stepped, 2 if row else 1)
        for column, monitor in enumerate(monitors):
            there = stepped.copy()
            ring.track(there, end=monitor)
            seen = there.alive & (row < 2 or monitor < 400)
            expected = np.where(seen, host(there.coordinates), np.nan)
            np.testing.assert_allclose(record.coordinates[:, row, column], expected, 0, 1e-13)
            assert moments.count[row, column] == seen.sum()
            if seen.any():
                np.testing.assert_allclose(moments.sigma[row, column], expected[:, seen].std(1))


def test_a_run_has_its_own_losses(device):
    ring, beam = load(), dk.Beam(START, device=device)
    runs = [ring.track(beam, end=20), ring.track(beam), ring.track(beam, 30)]
    lost = [run.losses() for run in runs]
    assert all(table.row_count for table in lost)
    assert sorted(np.concatenate([table.id for table in lost])) == list(beam.id[~beam.alive])
    assert np.array_equal(lost[0].s, ring.s[lost[0].lost_element + 1])
    beam.reset()
    with pytest.raises(dk.StateError, match="reset"):
        runs[0].losses()


def test_a_refused_run_leaves_the_beam_where_it_was():
    ring, beam = load(FODO), dk.Beam()
    ring.track(beam, end=10, rf=True)
    with pytest.raises(dk.InputError):
        load(LINE).track(beam, start=0, rf=True)
    assert ring.track(beam).beam.turn == 1
    ring["rf"] = dk.drift("gap", 0.5)
    with pytest.raises(dk.InputError, match="needs a cavity"):
        ring.track(beam, rf=True)


def test_arithmetic_in_place(device):
    beam = dk.Beam(x=[1, 2], device=device)
    x = beam.x
    x *= [2, 3]
    beam.x += 1
    assert list(host(beam.x)) == [3, 7]


def test_a_record_wider_than_the_buffer(device):
    line = dk.Lattice([dk.drift("D", 1)] * 200)
    beam = dk.Beam.gaussian(5000, {"px": 1e-4}, device=device)
    result = line.track(beam, monitors="D", record=True, moments=True)
    np.testing.assert_allclose(result.record.x[0], np.outer(np.arange(200), host(beam.px)))
    np.testing.assert_allclose(result.moments.mean[0, :, 0], result.record.x[0].mean(1), 1e-9)


def test_a_beam_goes_on_only_in_its_own_lattice():
    beam = dk.Beam(START)
    load().track(beam, end=20)
    with pytest.raises(dk.InputError, match="another lattice"):
        load(FODO).track(beam)
    beam.reset(x=1e-3)
    load(FODO).track(beam)
    assert beam.alive.all()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_goes_on_to_the_same_bits(clone, device):
    ring, beam = load(), dk.Beam(START, id=np.arange(40) * 3, device=device)
    result = ring.track(beam, 3, end=77, radiation="quantum", record=True, moments=True)
    twin = clone(beam)
    for each in beam, twin:
        ring.track(each, 2, radiation="quantum")
    assert (twin.table(), twin.turn, twin.device) == (beam.table(), 4, beam.device)
    for thing in result.record, result.moments, ring.optics(rf=True), ring:
        assert clone(thing).to_pandas().equals(thing.to_pandas())
    assert repr(clone(result)) == repr(result)
    assert list(clone(ring["QF1"]).k1) == list(ring["QF1"].k1)


def test_the_stored_pickle_opens():
    """Of fodo.madx, and Beam(x=[1e-3, 2], id=[5, 9]) after two turns of it."""
    stored = pickle.loads((ROOT / "tests/data/objects-1.pickle").read_bytes())
    result, optics, ring, knob, family, element, table = stored
    beam, knob.value = result.beam, 0.01
    assert (ring.variables["kqf"], len(family), element.k1) == (0.53, 8, -0.5)
    assert (result.record.x[1, 0, 0], result.moments.count[1, 0]) == (beam.x[0], 1)
    assert table == beam.table()
    assert (beam.turn, list(beam.id), list(beam.alive)) == (2, [5, 9], [True, False])
    fresh = dk.Beam(x=1e-3)
    load(FODO).track(fresh, 2)
    assert beam.x[0] == pytest.approx(fresh.x[0], abs=1e-7)
    assert optics.tune == pytest.approx(load(FODO).tunes())


def test_things_print():
    ring = load(FODO)
    beam = dk.Beam(x=[0, 2], device="cpu:baseline")
    result = ring.track(beam, 5, monitors="bpm")
    assert repr(ring) == f"<Lattice: a ring of {len(ring)} elements, 96 m, 1.37126019 GeV>"
    assert repr(beam) == "<Beam of 2 particles on cpu:baseline: turn 5, 1 lost>"
    assert "<Record of 5 turns at 16 monitors>" in repr(result)
    assert repr(ring["q*"]) == "<Family of 16 elements: qf, qd>"
    assert f"{ring.tunes()[0]:.6f}" in repr(ring.optics())
    assert "kqf" in repr(ring.variables)


@pytest.mark.parametrize("versioned", [False, True])
def test_a_dlpack_capsule_keeps_its_owner(versioned):
    """With host memory, so that NumPy can be the consumer."""
    owner, gone = START.copy(), []
    owner = type("Owner", (), {"array": owner, "__del__": lambda _: gone.append(1)})()
    lent = [
        capsule(owner, owner.array.ctypes.data, (1, 0), (2, 64), rows, 40, versioned)
        for rows in (6, 0, 0)
    ]
    source = type("Source", (), {"__dlpack__": lambda *_, **__: lent.pop(0)})()
    del owner
    block, row = np.from_dlpack(source), np.from_dlpack(source)
    lent.clear()
    assert (np.array_equal(block, START), np.array_equal(row, START[0]), gone) == (True, True, [])
    del block, row
    assert gone == [1]


def test_importing_is_light():
    heavy = "{'matplotlib', 'pandas', 'tqdm', 'at', 'xtrack', 'cpymad', 'scipy', 'cffi'}"
    assert output_of(f"import sys; print(*{heavy} & sys.modules.keys())")[0] == "\n"
