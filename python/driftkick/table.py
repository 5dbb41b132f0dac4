"""Results as named NumPy columns."""

from __future__ import annotations

import fnmatch
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import CData, FilePath, existing, ffi, lib, text, texts
from ._handle import create

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike, NDArray

    Column = NDArray[Any]

_END_ROWS = 5  # shown at each end of a long table
_LINE_WIDTH = 100
_CELL_WIDTH = 24


class Table(Mapping[str, "Column"]):
    """Equally long columns, reached as ``table["betx"]`` or ``table.betx``.

    As for any mapping, ``len`` counts the columns; `row_count` counts the rows. `kind` says what
    the table holds ("twiss", "beam", ...), and `parameters` has the values of a TFS header.
    """

    def __init__(
        self,
        columns: Mapping[str, ArrayLike],
        kind: str = "",
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        self._columns = {name: np.asarray(values) for name, values in columns.items()}
        self.kind = kind
        self.parameters = dict(parameters or {})
        for name, column in self._columns.items():
            if column.ndim != 1 or len(column) != self.row_count:
                raise ValueError(
                    f"the column {name!r} has the shape {column.shape}, but columns must be "
                    "one-dimensional and equally long"
                )

    @property
    def row_count(self) -> int:
        return next((column.size for column in self._columns.values()), 0)

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            raise KeyError(f"there is no column {name!r}; the table has {', '.join(self)}")
        return self._columns[name]

    def __getattr__(self, name: str) -> Column:
        columns: dict[str, Column] = vars(self).get("_columns", {})  # absent while unpickling
        if name not in columns:
            raise AttributeError(f"{type(self).__name__} has no column or attribute {name!r}")
        return columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __eq__(self, other: object) -> bool:
        """The same columns with the same values, where NaN equals NaN."""
        if not isinstance(other, Table):
            return NotImplemented
        return self.keys() == other.keys() and all(
            np.array_equal(a, other[name], equal_nan=a.dtype.kind == other[name].dtype.kind == "f")
            for name, a in self.items()
        )

    def rows(self, selection: int | slice | str | ArrayLike) -> Table:
        """Some rows: by index, slice, indices, mask, or a pattern such as "QF*" for their names.

        Patterns ignore letter case. A slice gives views, and the others give copies.
        """
        index: Any = selection
        if isinstance(selection, str):
            fits = re.compile(fnmatch.translate(selection), re.IGNORECASE).match
            wanted = selection.lower()
            index = np.array([n.lower() == wanted or bool(fits(n)) for n in self["name"]], bool)
        elif not isinstance(selection, slice):
            index = np.atleast_1d(index) if np.size(index) else slice(0)
        return Table({name: c[index] for name, c in self.items()}, self.kind, self.parameters)

    def to_pandas(self) -> pd.DataFrame:
        """A copy as a DataFrame, with the parameters in its ``attrs``."""
        import pandas as pd

        frame = pd.DataFrame(self._columns)
        frame.attrs.update(self.parameters.items())
        return frame

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """Draw the table with matplotlib. docs/plots.md has the views and their options."""
        from .plot import plot

        return plot(self, view, **options)

    def _heading(self) -> str:
        kind = f" ({self.kind})" if self.kind else ""
        return f"{type(self).__name__}{kind}: {self.row_count} rows, {len(self)} columns"

    def _cells(self) -> list[list[str]]:
        """The text of the first and last rows, by column, after a column of row numbers."""
        count = self.row_count
        shown: list[int | None] = [*range(min(count, 2 * _END_ROWS + 1))]
        if count > len(shown):
            shown[_END_ROWS:] = [None, *range(count - _END_ROWS, count)]
        columns: list[tuple[str, Any]] = [("", range(count)), *self.items()]
        return [
            [name, *("..." if row is None else _cell(column[row]) for row in shown)]
            for name, column in columns
        ]

    def __repr__(self) -> str:
        import textwrap

        columns = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in self._cells()]
        fitting = int(np.sum(np.cumsum([len(cells[0]) + 2 for cells in columns]) <= _LINE_WIDTH))
        lines = ["  ".join(row) for row in zip(*columns[:fitting], strict=True)]
        if rest := list(self)[fitting - 1 :]:
            lines += textwrap.wrap(f"and {', '.join(rest)}", _LINE_WIDTH, max_lines=4)
        return "\n".join([self._heading(), *lines])

    def _repr_html_(self) -> str:
        from html import escape

        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for number, row in enumerate(zip(*self._cells(), strict=True))
            for tag in ["td" if number else "th"]
        )
        return f'<p>{escape(self._heading())}</p><table class="dataframe">{rows}</table>'


def read(path: FilePath) -> Table:
    """A result of ``driftkick track`` or ``optics``, or any TFS table, with lower-case names.

    The file is CSV or TFS, gzipped or not, or HDF5.
    """
    return from_c(lib.dk_table_read, existing(path))


def from_c(function: Callable[..., int], *arguments: object) -> Table:
    """Call a C function whose last argument is ``dk_table **out``. The numbers are not copied."""
    table = create("table", function, *arguments)
    count = lib.dk_table_row_count(table)
    words = np.array(texts(lib.dk_table_text, table), object)
    columns = {}
    for column in _named(lib.dk_table_column, table):
        values = ffi.gc(column.values, lambda _, owner=table: None)
        dtype: Any = np.float64 if column.type == lib.DK_COLUMN_REAL else np.int64
        array = np.frombuffer(ffi.buffer(values, 8 * count), dtype) if count else np.empty(0, dtype)
        columns[text(column.name)] = words[array] if column.type == lib.DK_COLUMN_TEXT else array
    parameters = {
        text(parameter.name): text(parameter.text) if parameter.text else parameter.value
        for parameter in _named(lib.dk_table_get_parameter, table)
    }
    return Table(columns, text(lib.dk_table_kind(table)), parameters)


def _named(item: Callable[[CData, int], CData], table: CData) -> Iterator[CData]:
    """The structs that C gives by index, up to the first without a name."""
    return itertools.takewhile(lambda c: c.name, (item(table, i) for i in itertools.count()))


def _cell(value: object) -> str:
    cell = f"{value:.6g}" if isinstance(value, float | np.floating) else printable(value)
    return cell if len(cell) <= _CELL_WIDTH else cell[: _CELL_WIDTH - 3] + "..."


def printable(value: object) -> str:
    """As text without control characters, which may come from a file."""
    return "".join(c if c.isprintable() else "?" for c in str(value))
