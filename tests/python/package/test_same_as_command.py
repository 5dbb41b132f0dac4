"""Python and the command line give the same bits."""

import json

import numpy as np
import pytest
from package_support import FODO, LINE, load
from support import AT, RING, as_csv, run, sample

import driftkick as dk

SIGMA = {"x": 4e-3, "y": 2e-3, "delta": 1e-2}  # wide enough to lose some
WIDE = "--bunch 70 --sigma x=4e-3,y=2e-3,delta=1e-2 --seed 5"

RUNS = {
    "plain": (RING, "--turns 9", {"turns": 9}),
    "quantum": (RING, "--turns 3 --radiation quantum", {"turns": 3, "radiation": "quantum"}),
    "switches": (
        RING,
        "--rf off --apertures off --merge off",
        dict.fromkeys(("rf", "apertures", "merge"), False),
    ),
    "tolerance": (RING, "--tolerance 1e-6", {"tolerance": 1e-6}),
    "part": (RING, "--turns 3 --start 100 --end SF", {"turns": 3, "start": 100, "end": "SF"}),
    "every": (
        RING,
        "--turns 7 --every 3 --monitor start,BEND,end",
        {"turns": 7, "every": 3, "monitors": ["start", "BEND", "end"]},
    ),
    "protons": (FODO, "--turns 4 --monitor monitors", {"turns": 4, "monitors": "monitors"}),
    "line": (LINE, "--method map2 --monitor q*", {"method": "map2", "monitors": "q*"}),
    "rest of a line": (LINE, "--start qdog", {"start": "qdog"}),
}


@pytest.mark.parametrize("case", RUNS)
def test_tracking(case, device, tmp_path):
    path, words, options = RUNS[case]
    files = {name: tmp_path / f"{name}.tfs" for name in ("output", "record", "moments")}
    outputs = [word for name, file in files.items() for word in (f"--{name}", file)]
    run("track", path, *f"{WIDE} {words}".split(), *outputs)

    lattice, beam = load(path), dk.Beam.gaussian(70, SIGMA, seed=5, device=device)
    twin = beam.copy()
    result = lattice.track(beam, record=True, moments=True, seed=5, **options)
    assert beam.table() == dk.read(files["output"])
    for name in ("record", "moments"):
        ours, theirs = getattr(result, name).table(), dk.read(files[name])
        assert ours.rows(np.lexsort((ours.element, ours.turn))) == theirs.rows(
            np.lexsort((theirs.element, theirs.turn))
        )

    own = {name: tmp_path / f"own-{name}.tfs" for name in files}
    lattice.track(twin, record=own["record"], moments=own["moments"], seed=5, **options)
    twin.save(own["output"])
    assert [name for name in files if own[name].read_bytes() != files[name].read_bytes()] == []


@pytest.mark.parametrize(
    ("path", "words", "options"),
    [
        (RING, "", {}),
        (RING, "--rf off --emittance y=1e-11", {"rf": False, "emittance": (None, 1e-11)}),
        (RING, "--radiation mean --start QD1", {"radiation": "mean", "start": "QD1"}),
        (
            FODO,
            "--emittance nx=2e-6,ny=2e-6 --bunch-length 1.5 --mean x=1e-3",
            {"normalised_emittance": 2e-6, "bunch_length": 1.5, "mean": {"x": 1e-3}},
        ),
        (
            LINE,
            "--emittance x=1e-8,y=1e-8 --energy-spread 1e-3 --initial betx=4,bety=2,alfx=1",
            {"emittance": 1e-8, "energy_spread": 1e-3, "betx": 4, "bety": 2, "alfx": 1},
        ),
    ],
)
def test_matched_bunch(path, words, options, device, tmp_path):
    run("track", path, "--bunch", 20, "--turns", 0, *words.split(), "-o", tmp_path / "bunch.csv")
    beam = dk.Beam.matched(load(path), 20, device=device, **options)
    assert beam.table() == dk.read(tmp_path / "bunch.csv")
    assert beam.moments().sigma[0] > 1e-5


@pytest.mark.parametrize(
    ("path", "words", "options"),
    [
        (RING, "--delta 0.01", {"delta": 0.01}),
        (RING, "--radiation mean", {"radiation": "mean"}),
        (FODO, "--rf on", {"rf": True}),
        (
            LINE,
            "--initial betx=4,bety=2,dx=0.1,y=1e-3",
            {"betx": 4, "bety": 2, "dx": 0.1, "y": 1e-3},
        ),
    ],
)
def test_optics(path, words, options, tmp_path):
    theirs, ours = tmp_path / "theirs.tfs", tmp_path / "ours.tfs"
    summary = json.loads(run("optics", path, *words.split(), "--json", "-o", theirs).stdout)
    lattice = load(path)
    optics = lattice.optics(**options)
    optics.save(ours)
    assert ours.read_bytes() == theirs.read_bytes()
    assert list(optics.tune[:2]) == summary["tune"][:2]
    assert optics.tune == lattice.tunes(**options)
    assert list(optics.chromaticity) == summary["chromaticity"]
    assert optics.momentum_compaction == summary["momentum_compaction"]
    table = dk.read(theirs)
    same = optics.table().keys() & table.keys() - {"name", "energy", "dx", "dpx", "dy", "dpy"}
    assert len(same) == 27
    assert [name for name in same if not np.array_equal(optics[name], table[name])] == []
    assert list(optics.name) == [*table.name[1:], "end"]
    if "delta" not in options:  # MAD-X's dispersion is per unit of pt
        np.testing.assert_allclose(optics.dx, table.dx * lattice.reference.beta, 1e-6, 1e-9)


def test_variables_fits_and_conversion(tmp_path):
    words = "--set ksf=0.2 --fit tune=2.2:1.9,chromaticity=:-1 --vary kqf,QD,sd:k2"
    run("convert", FODO, *words.split(), "-o", tmp_path / "theirs.madx")
    ring = load(FODO)
    ring.variables["ksf"] = 0.2
    knobs = ring.fit(["kqf", "QD", "sd:k2"], tune=(2.2, 1.9), chromaticity=(None, -1))
    ring.save(tmp_path / "ours.madx")
    assert (tmp_path / "ours.madx").read_text() == (tmp_path / "theirs.madx").read_text()
    assert list(knobs.before) == pytest.approx([0.52, -0.5, -0.42])
    assert list(knobs.after) == pytest.approx(
        [ring.variables["kqf"], ring["qd"].k1[0], ring["sd"].k2[0]]
    )


@pytest.mark.parametrize("path", [FODO, LINE])
def test_maps_and_survey(path, tmp_path):
    run("optics", path, "--maps", "-o", tmp_path / "maps.csv", "--survey", tmp_path / "survey.csv")
    lattice, table = load(path), dk.read(tmp_path / "maps.csv")
    maps = lattice.transport_maps()
    assert np.array_equal(maps.r[:, 0, 1], table.r12)
    assert np.array_equal(maps.accumulated_t[:, 0, 1, 5], table.te126)
    assert lattice.survey() == dk.read(tmp_path / "survey.csv")


def test_particle_files(device, tmp_path):
    start, theirs, ours = (tmp_path / f"{name}.csv" for name in ("start", "theirs", "ours"))
    start.write_text(as_csv(sample(9), AT))
    run("track", RING, "--particles", start, "--turns", 2, "--end", 50, "-o", tmp_path / "part.h5")
    run("track", RING, "--particles", tmp_path / "part.h5", "-o", theirs)
    ring = load()
    for beam in (
        dk.Beam.load(tmp_path / "part.h5", device=device),
        dk.Beam.load(start, device=device),
    ):
        if beam.turn == 0:
            ring.track(beam, 2, end=50)
        ring.track(beam)
        beam.save(ours)
        assert ours.read_text() == theirs.read_text()
    beam.save(ours, convention="at")
    assert ours.read_text().startswith(",".join(AT))
