"""Particle files, as other programs read them and as people write them."""

import gzip
import json
import shlex
import subprocess

import at
import h5py
import numpy as np
import pytest
from openpmd_validator.check_h5 import check_file
from support import (
    AT,
    DRIFTKICK,
    MADX,
    OURS,
    RING,
    ROOT,
    TRACKCPP,
    as_csv,
    assert_close,
    coordinates,
    run,
    sample,
    table,
    track,
)

LOSSY = "--bunch", 600, "--sigma", "x=1.2e-2,y=5e-3,delta=1e-2", "--radiation", "quantum"
CAUSES = ["alive", "aperture", "amplitude", "not_finite"]
COMPONENTS = {
    "x": "position/x",
    "px": "momentum/x",
    "y": "position/y",
    "py": "momentum/y",
    "zeta": "position/z",
    "delta": "delta",
    "id": "id",
    "element": "element",
    "s": "positionOffset/z",
    "lost_turn": "lostTurn",
    "lost_element": "lostElement",
}


def read_tfs(path):
    lines = [shlex.split(line) for line in path.read_text().splitlines() if line[0] not in "@$"]
    return table(
        "\n".join(",".join(row) for row in [[n.lower() for n in lines[0][1:]], *lines[1:]])
    )


def read_hdf5(path, names):
    with h5py.File(path) as file:
        if "moments" in file:
            return {name: column[()] for name, column in file["moments"].items()}
        turns = sorted(map(int, file["data"]))
        beams = [file[f"data/{turn}/particles/beam"] for turn in turns]
        columns = {
            name: np.concatenate([beam[COMPONENTS[name]] for beam in beams])
            for name in names
            if name in COMPONENTS
        }
        columns["turn"] = np.repeat(turns, [len(beam["id"]) for beam in beams])
        if "lost_cause" in names:
            columns["lost_cause"] = np.take(CAUSES, beams[0]["lostCause"])
        return columns


def test_every_output_tells_the_same_story(device, tmp_path):
    for suffix in ("csv", "tfs", "h5"):
        files = [f"--{kind}={tmp_path}/{kind}.{suffix}" for kind in ("output", "record", "moments")]
        options = "--turns", 6, "--monitor", "100,end", "--json"
        summary = json.loads(run("track", RING, *LOSSY, *options, *files, *device).stdout)
    tables = {}
    for kind in ("output", "record", "moments"):
        tables[kind] = columns = table((tmp_path / f"{kind}.csv").read_text())
        tfs, hdf5 = read_tfs(tmp_path / f"{kind}.tfs"), read_hdf5(tmp_path / f"{kind}.h5", columns)
        for name, column in columns.items():
            assert (tfs[name] == column).all()
            assert name == "name" or (hdf5[name] == column).all()

    beam, record, moments = tables.values()
    alive = beam["lost_cause"] == "alive"
    assert 50 < alive.sum() == summary["alive"] == 600 - summary["lost"] < 550
    assert (beam["id"] == np.arange(600)).all()
    assert np.isfinite(coordinates(beam, OURS)).all()
    assert len(moments["turn"]) == 12
    for row, (turn, element) in enumerate(zip(moments["turn"], moments["element"], strict=True)):
        lost_later = beam["lost_turn"] * 1e6 + beam["lost_element"] >= turn * 1e6 + element
        here = (record["turn"] == turn) & (record["element"] == element)
        assert (record["id"][here] == beam["id"][alive | lost_later]).all()
        assert moments["alive"][row] == here.sum()
        seen = coordinates(record, OURS)[:, here]
        assert_close([moments[f"mean_{name}"][row] for name in OURS], seen.mean(1), 1e-16)
        assert_close([moments[f"sigma_{name}"][row] for name in OURS], seen.std(1), 1e-16)
        assert_close(moments["cov_x_delta"][row], np.cov(seen, bias=True)[0, 5], 1e-18)
    assert (seen == coordinates(beam, OURS)[:, alive]).all()


def test_records_of_a_beam_larger_than_the_buffer(tmp_path):
    """80 monitors of 9000 particles are more than is held at once."""
    options = "--bunch 9000 --sigma x=1e-4 --monitor monitors --turns 2 --quiet -o /dev/null"
    run("track", RING, *options.split(), "--record=r.h5", "--moments=m.csv", cwd=tmp_path)
    record = read_hdf5(tmp_path / "r.h5", ["x", "element"])
    moments = table((tmp_path / "m.csv").read_text())
    assert list(moments["alive"]) == [9000] * 160
    for turn, element, size in zip(
        *(moments[n] for n in ("turn", "element", "sigma_x")), strict=True
    ):
        x = record["x"][(record["turn"] == turn) & (record["element"] == element)]
        assert len(x) == 9000
        assert x.std() == pytest.approx(size, rel=1e-12)


def test_monitors_against_pyat(device):
    ring = at.load_lattice(RING).develop()
    start = sample(3)
    record = track(RING, start, AT, "--turns", 2, "--monitor", "qf*", "--record", "-", *device)
    places = ring.get_uint32_index("QF*")
    expected = at.lattice_track(ring, np.array(start, order="F"), 2, places)[0]
    assert_close(coordinates(record, AT), expected.reshape(6, -1, order="F"), 1e-14)
    assert_close(record["s"][: 3 * len(places) : 3], ring.get_s_pos(places), 1e-12)


def test_hdf5_is_valid_openpmd_in_si_units(tmp_path):
    files = [f"--{kind}={tmp_path}/{kind}.h5" for kind in ("output", "record", "moments")]
    run("track", RING, "--bunch", 5, "--mean", "px=1e-4", "--turns", 2, *files)
    for kind in ("output", "record", "moments"):
        assert check_file(str(tmp_path / f"{kind}.h5"))[0] == 0
    with h5py.File(tmp_path / "output.h5") as file:
        pz = file["data/2/particles/beam/momentum/z"]
        assert pz[0] * pz.attrs["unitSI"] == pytest.approx(3e9 * 1.602177e-19 / 299792458, rel=1e-5)


@pytest.mark.parametrize("suffix", ["csv", "tfs", "h5"])
def test_a_run_goes_on_from_its_output(suffix, device, tmp_path):
    half = tmp_path / f"half.{suffix}"
    run("track", RING, *LOSSY, "--turns", 3, "-o", half, *device)
    turn = ("--first-turn", 3) if suffix == "csv" else ()
    rest = run("track", RING, "--particles", half, "--turns", 2, *LOSSY[-2:], *turn, *device)
    assert rest.stdout == run("track", RING, *LOSSY, "--turns", 5, *device).stdout


@pytest.mark.parametrize("suffix", ["tfs", "h5"])
def test_a_run_goes_on_from_where_it_stopped(suffix, tmp_path):
    bunch, half = ("--bunch", 1, "--mean", "x=1e-3"), tmp_path / f"half.{suffix}"
    run("track", RING, *bunch, "--turns", 2, "--end", 57, "-o", half)
    rest = table(run("track", RING, "--particles", half, "--end", "end").stdout)
    whole = table(run("track", RING, *bunch, "--turns", 2).stdout)
    assert_close(coordinates(rest, OURS), coordinates(whole, OURS), 1e-16)
    elsewhere = "track", ROOT / "tests/data/line.txt", "--particles", half
    assert "say with --start" in run(*elsewhere, status=2).stderr
    assert "reference energy" in run(*elsewhere, "--start", 0, "--energy", "1GeV").stderr


def test_standard_output_by_name_adds_to_a_log(tmp_path):
    (tmp_path / "log").write_text("before\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run(
            [DRIFTKICK, "track", RING, "--bunch=1", "-o/dev/stdout"], stdout=log, check=True
        )
    assert (tmp_path / "log").read_text().startswith("before\nx,px")


@pytest.mark.parametrize("suffix", ["csv", "tfs", "h5"])
def test_files_of_format_1_still_open(suffix):
    stored = ROOT / "tests" / "data" / f"beam-1.{suffix}"
    beam = table(run("track", RING, "--particles", stored, "--turns", 0).stdout)
    assert coordinates(beam, OURS).T.tolist() == [[1e-3, 2e-4, 3e-5, 4e-6, 0.05, 0.006], [0.04] * 6]
    assert (list(beam["id"]), list(beam["lost_element"])) == ([7, 3], [-1, 12])
    assert list(beam["lost_cause"]) == ["alive", "aperture"]


@pytest.mark.parametrize("names", [OURS, MADX, AT, TRACKCPP], ids=lambda names: names[-1])
def test_text_keeps_its_names_its_order_and_every_bit(names):
    random = np.random.default_rng(5)
    start = random.normal(size=(6, 2000)) * 10.0 ** random.integers(-300, 0, (6, 2000))
    end = track(RING, start, names, "--turns", 0)
    assert list(end) == [*names, "id", "lost_turn", "lost_element", "lost_cause"]
    assert (coordinates(end, names) == start).all()


FORMS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "blanks under a comment": lambda text: "# " + text.replace(",", "   "),
    "capitals": str.upper,
    "Fortran's exponents": lambda text: text.replace("e-", "D-"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "a title and blank rows": lambda text: "My beam, 2 mm\n\n" + text.replace("\n", "\n,,,,,\n"),
    "quotes": lambda text: '"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "units": lambda text: text.replace("x,px,", "x [m],px (rad),", 1),
    "an index column": lambda text: "," + text.strip().replace("\n", "\n9,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(form, tmp_path):
    start = sample(4)
    (tmp_path / "beam.gz").write_bytes(gzip.compress(FORMS[form](as_csv(start, OURS)).encode()))
    end = table(run("track", RING, "--particles", tmp_path / "beam.gz", "--turns", 0).stdout)
    assert (coordinates(end, OURS) == start).all()


def test_an_elements_name_stays_text(tmp_path):
    element = {"FamName": '=cmd("a,\nb")', "PassMethod": "IdentityPass"}
    (tmp_path / "line.json").write_text(json.dumps({"elements": [element]}))
    options = "--bunch", 1, "--monitor", 0, "--record", "-"
    assert table(run("track", tmp_path / "line.json", *options).stdout)["name"] == '\'=cmd("a,?b")'
