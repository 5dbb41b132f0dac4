"""What monitors have seen."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ._c import CData, check, ffi, lib
from ._snapshot import Snapshot
from ._structs import COORDINATES, Array, dtype_of
from .table import Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Watch = tuple[range, Sequence[int], Snapshot]  # the turns and places that a run records

_DOUBLE = np.dtype(np.float64)
_MOMENTS = dtype_of(ffi.typeof("dk_moments"))


def _allocate(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    size = math.prod(shape) * dtype.itemsize
    try:
        if size > 1 << 20:
            check(lib.dk_memory_check_host(min(size, 2**63)))
    except MemoryError as error:
        error.add_note("Record fewer turns with `every`, or only `moments`, or give a file's name.")
        raise
    return np.empty(shape, dtype)


class Moments:
    """Of live particles; NaN where there is none. The last axes are x, px, y, py, zeta, delta."""

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values

    @staticmethod
    def empty(shape: tuple[int, ...]) -> Moments:
        return Moments(_allocate(shape, _MOMENTS))

    def _memory(self) -> CData:
        return ffi.from_buffer("dk_moments[]", self._values)

    @property
    def count(self) -> Any:
        return self._values["count"][()]

    @property
    def mean(self) -> Array:
        return self._values["mean"]

    @property
    def covariance(self) -> Array:
        """Divided by the count."""
        return self._values["covariance"]

    @property
    def sigma(self) -> Array:
        """The rms sizes."""
        sigma: Array = np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))
        return sigma

    def __repr__(self) -> str:
        rows = zip(COORDINATES, self.mean, self.sigma, strict=True)
        lines = (f"\n  {name:6}{mean:14.6g}{sigma:14.6g}" for name, mean, sigma in rows)
        return f"Moments of {self.count:,} particles\n{'mean':>22}{'sigma':>14}" + "".join(lines)


class _Series:
    """The first two axes of its arrays are for the turns and the monitors."""

    def __init__(self, watch: Watch) -> None:
        self._turns, self._elements, self._lattice = watch

    @property
    def turn(self) -> NDArray[np.int64]:
        """The numbers of the recorded turns."""
        return np.arange(self._turns.start, self._turns.stop, self._turns.step)

    @property
    def element(self) -> NDArray[np.int64]:
        """The index of each monitor; the number of elements stands for the end."""
        return np.array(self._elements)

    @property
    def name(self) -> NDArray[Any]:
        """Of each monitor."""
        return self._lattice.names[self.element]

    @property
    def s(self) -> Array:
        """Of each monitor [m]."""
        return self._lattice.s[self.element]

    def _end_before(self, turn: int) -> None:
        self._turns = range(self._turns.start, min(turn, self._turns.stop), self._turns.step)

    def _places(self, turns: NDArray[np.intp], monitors: NDArray[np.intp]) -> dict[str, Any]:
        columns = {"element": self.element, "name": self.name, "s": self.s}
        return {"turn": self.turn[turns], **{n: c[monitors] for n, c in columns.items()}}

    def table(self) -> Table:
        raise NotImplementedError

    def to_pandas(self) -> pd.DataFrame:
        return self.table().to_pandas()

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """Against the turn, or along the lattice. docs/plots.md has the options."""
        return self.table().plot(view, **{"layout": self._lattice.layout, **options})

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {len(self.turn):,} turns at {len(self.element):,} monitors>"
        )


def _coordinate(place: int) -> Any:
    return property(lambda record: record.coordinates[place], doc="[turn, monitor, particle]")


class Record(_Series):
    """Each particle at each monitor and turn. It is NaN where the particle is not alive."""

    coordinates: Array  #: [coordinate, turn, monitor, particle]
    id: NDArray[np.int64]

    @classmethod
    def for_run(cls, run: CData, watch: Watch, ids: NDArray[np.int64]) -> Self:
        """A new one, at which the run's arrays then point."""
        record, count = cls(watch), len(ids)
        record.coordinates = _allocate((6, len(watch[0]), len(watch[1]), count), _DOUBLE)
        record.id = ids
        lib.dk_record_into(run, ffi.from_buffer(record.coordinates), count)
        return record

    def _end_before(self, turn: int) -> None:
        super()._end_before(turn)
        self.coordinates = self.coordinates[:, : len(self._turns)]

    x, px, y, py, zeta, delta = map(_coordinate, range(len(COORDINATES)))

    def table(self) -> Table:
        """A row for each live particle at each place, as `--record` writes."""
        live = ~np.isnan(self.x)
        turns, monitors, particles = np.nonzero(live)
        values = {name: getattr(self, name)[live] for name in COORDINATES}
        return Table(
            {**self._places(turns, monitors), **values, "id": self.id[particles]}, "record"
        )


class MomentRecord(_Series, Moments):
    """The beam's moments at each monitor and turn: `sigma[turn, monitor, 0]` is its width."""

    @classmethod
    def for_run(cls, run: CData, watch: Watch) -> Self:
        """A new one, at which the run's arrays then point."""
        record = cls(watch)
        record._values = _allocate((len(watch[0]), len(watch[1])), _MOMENTS)
        run.arrays.moments = record._memory()
        return record

    def _end_before(self, turn: int) -> None:
        super()._end_before(turn)
        self._values = self._values[: len(self._turns)]

    def table(self) -> Table:
        """A row for each place, as `--moments` writes."""
        turns, monitors = np.indices(self._values.shape).reshape(2, -1)
        columns = self._places(turns, monitors)
        for stem, values in (("mean", self.mean), ("sigma", self.sigma)):
            columns |= {
                f"{stem}_{name}": values[..., c].ravel() for c, name in enumerate(COORDINATES)
            }
        for (i, first), (j, second) in itertools.combinations(enumerate(COORDINATES), 2):
            columns[f"cov_{first}_{second}"] = self.covariance[..., i, j].ravel()
        return Table({**columns, "alive": self.count.ravel()}, "moments")
