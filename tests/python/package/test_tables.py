"""Table, and the results that it reads."""

import copy
import gc
import gzip
import pickle

import numpy as np
import pytest
import support
from cpymad.madx import Madx
from support import RING, ROOT, run

from driftkick.errors import InputError
from driftkick.table import Table, read


@pytest.fixture
def table():
    columns = {"name": ["QF[1]", "<b>", "qf2"], "s": np.arange(3.0), "k": [np.nan, 1, 2]}
    return Table(columns, "twiss", {"q1": 0.25})


def test_columns_are_the_arrays_that_were_given():
    s = np.arange(3.0)
    table = Table({"s": s})
    assert table.s is s
    assert dict(table)["s"] is s
    assert "s" in dir(table)
    assert not hasattr(table, "x")
    with pytest.raises(KeyError, match="the table has s"):
        table["x"]
    with pytest.raises(ValueError, match="equally long"):
        Table({"s": s, "x": s[1:]})


@pytest.mark.parametrize(
    ("selection", "rows"),
    [(-1, [2]), (slice(2), [0, 1]), ([True, False, True], [0, 2]), ([2, 0], [2, 0]), ([], []),
     ("qf*", [0, 2]), ("QF[1]", [0]), ("none", [])],
)  # fmt: skip
def test_rows(table, selection, rows):
    found = table.rows(selection)
    assert found.s.tolist() == rows
    assert (found.kind, found.parameters) == ("twiss", {"q1": 0.25})


def test_copies_and_pandas(table):
    for twin in (pickle.loads(pickle.dumps(table)), copy.deepcopy(table)):
        assert twin == table
        assert (twin.kind, twin.parameters) == ("twiss", {"q1": 0.25})
        twin.s[0] = 7
        assert twin != table
    frame = table.to_pandas()
    assert frame["s"].tolist() == [0, 1, 2]
    assert frame.attrs == {"q1": 0.25}


def test_printing_is_short_and_escaped(table):
    assert repr(table).splitlines()[1:3] == ["    name  s    k", "0  QF[1]  0  nan"]
    assert "<td>&lt;b&gt;</td>" in table._repr_html_()
    lines = repr(Table({f"c{i}": np.arange(1e5) for i in range(300)})).splitlines()
    assert len(lines) < 20
    assert max(map(len, lines)) <= 100


def test_every_format_of_tracking_gives_the_same_table(tmp_path):
    """Twelve turns, as HDF5 lists "10" before "2", and more rows than are parsed at once."""
    kinds = {"output": "beam", "record": "record", "moments": "moments"}
    for ending in ("csv", "tfs", "h5"):
        outputs = [f"--{option}={tmp_path}/{kind}.{ending}" for option, kind in kinds.items()]
        run("track", RING, "--periods", 1, "--bunch", 800, "--sigma", "x=1e-3,y=4e-3",
            "--turns", 12, "--monitor", "start,end", *outputs)  # fmt: skip
    for kind in kinds.values():
        text = (tmp_path / f"{kind}.csv").read_text()
        (tmp_path / f"{kind}.gz").write_bytes(gzip.compress(text.encode(), 1))
        expected = support.table(text)
        for ending in ("csv", "tfs", "h5", "gz"):
            found = read(tmp_path / f"{kind}.{ending}")
            assert found.kind == kind
            assert list(found) == [name for name in expected if (name, ending) != ("name", "h5")]
            for name, column in found.items():
                np.testing.assert_array_equal(column, expected[name])
    assert read(tmp_path / "record.csv").row_count > 2**14
    for ending in ("tfs", "h5"):
        beam = read(tmp_path / f"beam.{ending}")
        assert set(beam.lost_cause) == {"alive", "aperture"}
        assert (beam.lost_turn.dtype, beam.parameters["turn"]) == (np.int64, 12)


@pytest.mark.parametrize("columns", ["full", "column = name, s, x, x"])
def test_the_twiss_files_of_madx(tmp_path, columns):
    with Madx(stdout=False) as madx:
        madx.call(str(ROOT / "examples/fodo.madx"))
        madx.input(f'set, format=".17g"; select, flag=twiss, {columns};')
        twiss = madx.twiss(file=str(tmp_path / "twiss.tfs"))
        found = read(tmp_path / "twiss.tfs")
        assert found.kind == "twiss"
        assert found.parameters["q1"] == twiss.summary.q1
        assert found.parameters["sequence"] == "RING"
        assert found.name[0] == "RING$START"
        for name in set(found) & {"s", "x", "betx", "k1l"}:
            np.testing.assert_array_equal(found[name], twiss[name])


def test_a_file_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "optics.csv"
    path.write_bytes(
        b"\xef\xbb\xbfOptics\r\n\r\nS [m];BetX;x [mm];Note\r\n0;1,5;2;a\r\n;;;\r\n1;;3;b\r\n"
    )
    expected = {"s": [0, 1], "betx": [1.5, np.nan], "x [mm]": [2, 3], "note": ["a", "b"]}
    assert read(path) == Table(expected)


def test_a_column_outlives_its_table():
    column = read(ROOT / "tests/data/beam-1.h5").x
    gc.collect()
    np.testing.assert_array_equal(column, read(ROOT / "tests/data/beam-1.csv").x)


def test_what_is_not_a_result(tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "none.csv")
    with pytest.raises(InputError, match="no line names the columns"):
        read(RING)
