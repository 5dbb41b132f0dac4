"""The plots show the results' numbers, and the command behaves like the others."""

import io
import os
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from cpymad.madx import Madx
from support import AT, MADX, OURS, ROOT, TRACKCPP, assert_close, run

import driftkick as dk
from driftkick.errors import InputError
from driftkick.plot import VIEWS
from driftkick.plot.command import main
from driftkick.table import Table, read

FODO = ROOT / "examples/fodo.madx"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(autouse=True)
def _no_figure_or_setting_stays():
    plt.switch_backend("agg")
    before = dict(mpl.rcParams)
    yield
    plt.close("all")
    assert dict(mpl.rcParams) == before


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    run("optics", FODO, "-o", "twiss.tfs", "--survey", "survey.tfs", cwd=folder)
    run("track", FODO, "--bunch", 3, "--sigma", "x=1e-6,y=1e-6,px=1e-7", "--turns", 256, "--rf=off",
        "--monitor", "bpm,end", "--record", "record.csv", "--moments", "moments.csv",
        "-o", "beam.csv", cwd=folder)  # fmt: skip
    return folder


@pytest.fixture(scope="module")
def twiss(folder):
    return read(folder / "twiss.tfs")


def texts(figure):
    return [text.get_text() for text in figure.findobj(mpl.text.Text)]


def beam_of(coordinates, names=OURS, lost=()):
    """`lost` has the turn, element and cause of the first few."""
    count = coordinates.shape[1]
    fates = [*lost, *[(-1, -1, "alive")] * (count - len(lost))]
    losses = zip(("lost_turn", "lost_element", "lost_cause"), zip(*fates, strict=True), strict=True)
    return Table(dict([*zip(names, coordinates, strict=True), *losses]), "beam")


def test_optics_pass_through_the_rows_and_follow_madx_between(twiss):
    with Madx(stdout=False) as madx:
        madx.call(str(FODO))
        madx.input("select, flag=interpolate, slice=5;")
        sliced = madx.twiss()
        rows = sliced.keyword != "rfcavity"  # whose slices all have the values of its exit
        fine = {name: sliced[name][rows] for name in ("s", "betx", "bety", "dx", "mux")}
    figure = twiss.plot()
    _, beta, dispersion = figure.axes
    for line, name in zip([*beta.lines, *dispersion.lines], ["betx", "bety", "dx"], strict=True):
        assert_close(np.interp(twiss.s, *line.get_data()), twiss[name], 1e-9)
        assert_close(np.interp(fine["s"], *line.get_data()), fine[name], 0.02)
    assert beta.get_ylabel() == r"$\beta_x$, $\beta_y$ [m]"
    assert f"{fine['mux'][-1]:.4f}" in beta.get_title("left")
    assert "as in MAD-X" in dispersion.get_title("left")  # for these slow protons


def test_objects_draw_what_their_files_do(twiss):
    ring = dk.load(FODO)
    np.testing.assert_array_equal(*(x.plot().axes[1].lines[1].get_xydata() for x in (ring, twiss)))
    bpms = ring.optics().rows("bpm")
    assert_close(bpms.plot().axes[0].lines[0].get_ydata()[0], bpms.betx[0], 0)


def test_the_layout_of_a_stretch(twiss):
    strip, phase = twiss.plot(s=(12.1, 20), columns="mux").axes
    boxes = {
        family.get_label(): [path.get_extents().extents for path in family.get_paths()]
        for family in strip.collections
    }
    assert_close(boxes["Quadrupole"], [[12, 0, 12.5, 1], [18, -1, 18.5, 0]], 1e-9)
    assert_close(np.array(boxes["Dipole"])[:, ::2], [[13.75, 16.75], [19.75, 22.75]], 1e-9)
    assert [text.get_text() for text in strip.texts] == ["qf", "sf", "mb", "qd", "sd", "mb"]
    assert phase.get_xlim() == tuple(phase.lines[0].get_xdata()[[0, -1]]) == (12.1, 20)


def test_thin_magnets_and_rows_at_centres():
    columns = {"keyword": ["MARKER", "QUADRUPOLE", "DRIFT", "MULTIPOLE"], "l": [0, 1, 2, 0]}
    table = Table({**columns, "s": [0, 0.5, 2, 3], "k1l": [0, 1, 0, -1]}, "lattice")
    (quadrupoles,) = table.plot().axes[0].collections
    found = [path.get_extents().extents for path in quadrupoles.get_paths()]
    assert_close(found, [[0, 0, 1, 1], [3, -1, 3, 0]], 0)


def test_the_floor_plan_follows_the_arc():
    ends = {
        "s": [0, np.pi / 4],
        "z": [0, 0.5**0.5],
        "x": [0, 0.5**0.5 - 1],
        "theta": [0, -np.pi / 4],
    }
    z, x = Table({**ends, "angle": [0, np.pi / 4]}, "survey").plot().axes[0].lines[0].get_data()
    assert len(z) > 10
    assert_close(np.hypot(z, x + 1), 1, 2e-3)


@pytest.mark.parametrize("names", [OURS, MADX, AT, TRACKCPP])
def test_phase_space_in_each_convention(names):
    z = np.random.default_rng(1).uniform(-1, 1, (6, 50)) * 2e-3
    axes = beam_of(z, names, [(0, 0, "aperture")] * 4).plot().axes
    last = [4, 5] if names in (OURS, MADX) else [5, 4]
    for ax, rows in zip(axes, [[0, 1], [2, 3], last], strict=True):
        lost, live = ax.lines
        assert_close(lost.get_data(), 1e3 * z[rows, :4], 1e-12)
        assert_close(live.get_data(), 1e3 * z[rows, 4:], 1e-12)
    assert (axes[0].get_xlabel(), axes[0].get_ylabel()) == ("$x$ [mm]", "$p_x$ [mrad]")
    assert f"rms {1e3 * z[0, 4:].std():.3g} mm" in axes[0].get_title("left")


def test_a_large_beam_is_a_density_of_the_live_particles():
    z = np.random.default_rng(2).normal(size=(6, 30000)) * 1e-6
    z[1] += 5e-6 + z[0]
    z[0, 0] = 1.0
    figure = beam_of(z, lost=[(0, 0, "amplitude")]).plot(columns="x:px")
    (image,) = figure.axes[0].images
    left, right, bottom, top = image.get_extent()
    counts, *_ = np.histogram2d(*1e6 * z[[1, 0], 1:], 128, [(bottom, top), (left, right)])
    assert_close(image.get_array().filled(0), counts / counts.max(), 1e-12)
    assert image.origin == "lower"
    assert {"29,999 alive", "1 lost", "1 out of the frame"} <= set(texts(figure))


def test_the_loss_map(twiss):
    lost = [(0, 1, "aperture"), (4, 1, "aperture"), (4, 7, "amplitude")]
    beam = beam_of(np.zeros((6, 10)), lost=lost)
    beam.parameters["turn"] = 100
    coded = Table({**beam, "lost_cause": [1, 1, 2] + [0] * 7}, "beam", beam.parameters)
    exits = twiss.s[[2, 8]]  # the table's first row is the start
    for table, layout, places in [(beam, twiss, exits), (coded, None, [1, 7])]:
        where, survival = table.plot("losses", layout=layout).axes[-2:]
        found = {line.get_label(): line.get_xydata().tolist() for line in where.lines}
        assert found == {"aperture (2)": [[places[0], 2]], "amplitude (1)": [[places[1], 1]]}
        assert where.get_yscale() == "log"
        assert_close(survival.lines[0].get_data(), [[0, 1, 5, 101], [100, 90, 70, 70]], 1e-12)
    with pytest.raises(InputError, match="give the lattice that was tracked"):
        beam.plot("losses", layout=twiss.rows(slice(5)))


def test_sizes_at_a_monitor_and_along_a_turn(folder, twiss):
    moments = read(folder / "moments.csv")
    end, turn = moments.rows("end"), moments.rows(moments.turn == 5)
    for figure, at, rows in [
        (moments.plot(monitor="end"), "turn", end),
        (moments.plot("along", turn=5, layout=twiss), "s", turn),
    ]:
        assert figure.axes[-1].get_ylabel().endswith("[µm]")
        for line, name in zip(figure.axes[-1].lines, ["sigma_x", "sigma_y"], strict=True):
            assert_close(line.get_data(), [rows[at], 1e6 * rows[name]], 1e-12)


def test_a_waist_inside_a_drift():
    """sigma^2 = 1 + (s - 2)^2, in mm."""
    ends = {"turn": [0, 0], "element": [0, 1], "s": [0, 4], "sigma_x": np.sqrt([5e-6, 5e-6])}
    table = Table({**ends, "cov_x_px": [-2e-6, 2e-6]}, "moments")
    s, size = table.plot().axes[0].lines[0].get_data()
    assert len(s) > 10
    assert_close(size, np.hypot(1, s - 2), 1e-12)


def test_turn_by_turn_data_has_the_tunes_of_the_optics(folder, twiss):
    """The vertical one is above a half, where positions alone would give its mirror image."""
    record = read(folder / "record.csv")
    end = record.rows((record.name == "end") & (record.id == 2))
    axes = record.plot(monitor="end", ids=2).axes
    assert_close(axes[0].lines[0].get_data(), [end.turn, 1e6 * end.x], 1e-12)
    assert np.corrcoef(axes[4].lines[0].get_ydata(), end.py)[0, 1] == pytest.approx(1)
    for ax, name in [(axes[2], "q1"), (axes[5], "q2")]:
        assert ax.get_title("left") == f"Peak at {twiss.parameters[name] % 1:.4f}"
    assert axes[2].lines[0].get_ydata().max() == pytest.approx(1e6 * end.x.max(), rel=0.02)


def test_one_pass_is_trajectories(folder):
    record = read(folder / "record.csv")
    first = record.rows(record.turn == 0)
    for number, line in zip(range(3), first.plot().axes[0].lines, strict=True):
        rows = first.rows(first.id == number)
        assert_close(line.get_data(), [rows.s, 1e6 * rows.x], 1e-12)


@pytest.mark.parametrize("kind", ["twiss", "survey", "beam", "moments", "record"])
def test_hard_tables_give_a_picture_or_an_input_error(folder, kind):
    table = read(next(folder.glob(f"{kind}.*"))).rows(slice(600))
    reals = [name for name in table if table[name].dtype == float and name not in ("s", "l")]
    cases = [table.rows(0), table.rows([])] + [
        Table({**table, **dict.fromkeys(reals, np.full(table.row_count, value))}, kind)
        for value in (0.0, np.nan)
    ]
    drawn = 0
    for case in cases:
        for view in VIEWS[kind]:
            try:
                figure = case.plot(view)
            except InputError:
                continue
            assert all(np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all() for ax in figure.axes)
            drawn += 1
            plt.close(figure)
    assert drawn >= 3


def test_names_are_never_mathematics(twiss):
    name = r"$\no{$"
    table = Table({**twiss, "name": [name] * twiss.row_count, name: twiss.s}, "twiss")
    picture = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        table.plot(s=(0, 1), columns=[name], title=name).savefig(picture, format="svg")
    assert picture.getvalue().count(f">{name}<") == 4  # two magnets, the axis and the title


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "required"),
        ("none.csv", "No such file"),
        ("twiss.tfs losses", "no view 'losses', only optics"),
        ("twiss.tfs --turn 3", "no option 'turn'"),
        ("twiss.tfs --columns bet", "no column 'bet'"),
        ("twiss.tfs --columns name", "holds text"),
        ("twiss.tfs --s 100,200", "between 0 and 96 m"),
        ("twiss.tfs --s 1,nan", "between 0 and 96 m"),
        ("twiss.tfs --periods 2", "needs --lattice"),
        ("twiss.tfs -o twiss.tfs", "end it in .png"),
        ("beam.csv --columns x", "pairs of columns"),
        ("record.csv --monitor 1", "no monitor 1"),
        ("record.csv --ids 9", "from 0 to 2"),
        ("moments.csv along --turn 256", "from 0 to 255"),
    ],
)
def test_bad_input_gets_one_line(folder, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(folder)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


def test_the_output_is_whole_and_never_the_input(folder, tmp_path, capsys):
    result, link = tmp_path / "result.png", tmp_path / "link.svg"
    result.write_bytes(content := (folder / "twiss.tfs").read_bytes())
    link.symlink_to(result)
    assert main([str(result)]) == main([str(result), "-o", str(link)]) == 2
    assert main([str(result), "-o", str(tmp_path / "none/a.pdf")]) == 1
    assert "cannot write it" in capsys.readouterr().err
    assert (
        main([str(folder / "beam.csv"), "losses", f"--lattice={FODO}", f"-o{tmp_path}/a.svg"]) == 0
    )
    assert "Quadrupole" in (tmp_path / "a.svg").read_text()
    assert result.read_bytes() == content
    assert {path.name for path in tmp_path.iterdir()} == {"result.png", "link.svg", "a.svg"}


def test_the_command_runs_the_package_and_nothing_from_the_folder(folder, tmp_path):
    for name in ("numpy.py", "driftkick.py", "signal.py"):
        (tmp_path / name).write_text("raise SystemExit(9)")
    (tmp_path / "twiss.tfs").symlink_to(folder / "twiss.tfs")
    python = {"DRIFTKICK_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(sys.path)}
    environment = {**os.environ, **python, "MPLBACKEND": "agg"}
    assert "twiss.png" in run("plot", "twiss.tfs", cwd=tmp_path, env=environment).stderr
    assert plt.imread(tmp_path / "twiss.png").std() > 0.05

    (tmp_path / "lack").mkdir()
    (tmp_path / "lack/matplotlib.py").write_text("raise ImportError('not installed')")
    for change in [
        {"DRIFTKICK_PYTHON": "./none"},
        {"PYTHONPATH": os.pathsep.join([f"{tmp_path}/lack", *sys.path])},
    ]:
        (line,) = run("plot", status=1, cwd=tmp_path, env=environment | change).stderr.splitlines()
        assert "set DRIFTKICK_PYTHON" in line
