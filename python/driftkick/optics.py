"""Linear optics and transport maps. docs/optics.md has the definitions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._c import CData, FilePath, check, encode, ffi, lib
from ._handle import create
from ._physics import OpticsOptions, optics_def, tracker_def
from ._snapshot import Snapshot
from ._structs import COORDINATES, Array, dtype_of, read, unknown
from .element import Family
from .errors import OpticsError
from .parts import Pair, Vector
from .table import Table, from_c

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Each column's member of dk_twiss, and its place in that.
_COLUMNS: dict[str, tuple[str, tuple[int, ...]]] = {
    "s": ("s", ()),
    **{
        stem + plane: (member, (n,))
        for n, plane in enumerate("xy")
        for stem, member in [("bet", "beta"), ("alf", "alpha"), ("mu", "phase")]
    },
    **{f"d{name}": ("dispersion", (n,)) for n, name in enumerate(COORDINATES[:4])},
    **{name: ("orbit", (n,)) for n, name in enumerate(COORDINATES)},
    **{
        f"{stem}{i + 1}{j + 1}": (member, (i, j))
        for stem, member in [
            ("r", "coupling"),
            ("beta", "ripken_beta"),
            ("alfa", "ripken_alpha"),
            ("gama", "ripken_gamma"),
        ]
        for i in range(2)
        for j in range(2)
    },
    "energy": ("energy", ()),
}


@dataclass(frozen=True)
class Equilibrium:
    """What synchrotron radiation does to a ring's beam. Triples are for x, y and zeta."""

    emittance: Vector  #: [m]; NaN without damping
    energy_spread: float
    bunch_length: float  #: [m]; NaN unless the cavities can hold a bunch
    synchrotron_tune: float
    energy_loss: float  #: in a turn [eV]
    damping_time: Vector  #: [s]
    partition: Vector
    integrals: Vector  #: I1 to I5
    vertical_integrals: Pair  #: I4 and I5
    envelope: bool  #: from the 6D maps with radiation, not from the integrals


def tunes_of(tunes: CData) -> Vector:
    """Two, or three in 6D."""
    return tuple(tunes) if tunes[2] else (tunes[0], tunes[1])


class Optics:
    """The optics of a lattice as it was when `Lattice.optics` was called.

    Its columns, such as `optics.betx`, have a row at each element's entrance and one at the end.
    They have MAD-X's names, with Driftkick's coordinates: dispersion is per unit of delta.
    """

    periodic: bool
    length: float  #: [m]
    chromaticity: Pair  #: d tune / d delta
    momentum_compaction: float
    slip_factor: float
    gamma_transition: float  #: NaN unless the compaction is positive
    tune: Vector  #: with the integer parts; three in 6D

    def __init__(self, lattice: Snapshot, options: OpticsOptions, as_tracked: bool = False) -> None:
        self._lattice, self._options = lattice, options
        self._definition = optics_def(lattice.pointer, options, as_tracked)
        try:
            self._pointer = create(
                "optics",
                lib.dk_optics_create,
                lattice.pointer,
                self._definition,
                bad_input=OpticsError,
                keep=lattice.pointer,
            )
        except OpticsError as error:
            if not self._definition.initial.beta[0] and not lattice.is_ring:
                error.add_note("This is not a ring. For a line, give betx and bety at its start.")
            raise
        self._summary = summary = lib.dk_optics_get_summary(self._pointer)
        self.periodic, self.length = summary.periodic, summary.length
        self.tune, self.chromaticity = tunes_of(summary.tune), tuple(summary.chromaticity)
        self.momentum_compaction, self.slip_factor = (
            summary.momentum_compaction,
            summary.slip_factor,
        )
        self.gamma_transition = summary.gamma_transition

    def __reduce__(self) -> tuple[Any, ...]:
        return Optics, (self._lattice, self._options)

    @cached_property
    def _rows(self) -> NDArray[Any]:
        rows = np.empty(self._lattice.count + 1, dtype_of(ffi.typeof("dk_twiss")))
        lib.dk_optics_get_all_twiss(self._pointer, ffi.from_buffer("dk_twiss[]", rows))
        return rows

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column == "name":
            return self._lattice.names.copy()
        if column not in _COLUMNS:
            raise KeyError(unknown("column", column, _COLUMNS))
        member, place = _COLUMNS[column]
        index: Any = slice(None), *place
        return np.array(self._rows[member][index])

    def __getattr__(self, column: str) -> NDArray[Any]:
        if column != "name" and column not in _COLUMNS:
            raise AttributeError(unknown("column or attribute", column, dir(self)))
        return self[column]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), "name", *_COLUMNS]

    @property
    def matrix(self) -> Array:
        """Of a turn or a pass, about the orbit; 6 x 6."""
        return np.array([list(row) for row in self._summary.matrix])

    @property
    def modes(self) -> Array:
        """A 6 x 6 matrix for each row: z = orbit + modes @ normalised coordinates."""
        return self._rows["modes"].copy()

    @cached_property
    def equilibrium(self) -> Equilibrium:
        found = ffi.new("dk_equilibrium *")
        check(lib.dk_optics_get_equilibrium(self._pointer, found), OpticsError)
        return read(Equilibrium, found)

    def table(self) -> Table:
        """All the columns."""
        return Table({column: self[column] for column in ("name", *_COLUMNS)}, "optics")

    def rows(self, selection: Any) -> Table:
        """Those of a pattern such as "BPM*", or of a family, indices, a slice or a mask."""
        return self.table().rows(selection.indices if isinstance(selection, Family) else selection)

    def to_pandas(self) -> pd.DataFrame:
        return self.table().to_pandas()

    def save(self, path: FilePath) -> None:
        """MAD-X's twiss table, as .tfs or .csv."""
        check(lib.dk_optics_write(self._pointer, encode(path)))

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """Beta and dispersion under the magnets. docs/plots.md has the options."""
        twiss = from_c(lib.dk_optics_table, self._pointer)
        per_delta = {name: self[name] for name in ("dx", "dpx", "dy", "dpy")}
        tunes = {name: twiss.parameters[name] for name in ("q1", "q2")}
        return Table({**twiss, **per_delta}, "twiss", tunes).plot(view, **options)

    def __repr__(self) -> str:
        def listed(values: Vector, digits: int) -> str:
            return ", ".join(f"{value:.{digits}f}" for value in values)

        kind = f"periodic, {2 * len(self.tune)}D" if self.periodic else "of a line"
        return (
            f"Optics ({kind}): {self._lattice.count} elements, {self.length:.9g} m\n"
            f"  tune                 {listed(self.tune, 6)}\n"
            f"  chromaticity         {listed(self.chromaticity, 3)}\n"
            f"  momentum_compaction  {self.momentum_compaction:.6g}\n"
            f"  largest beta [m]     {listed(self._summary.beta_max, 3)}"
        )


@dataclass(frozen=True)
class TransportMaps:
    """R and T, about the orbit and in MAD-X's coordinates, with a first axis for the elements."""

    r: Array
    t: Array
    accumulated_r: Array  #: from the start to each element's exit
    accumulated_t: Array
    orbit: Array  #: at each exit

    def __repr__(self) -> str:
        return f"<TransportMaps of {len(self.r)} elements: {', '.join(vars(self))}>"


def transport_maps(lattice: Snapshot, options: OpticsOptions) -> TransportMaps:
    asked = optics_def(lattice.pointer, options)
    definition = ffi.new("dk_transport_def *", (asked.physics, asked.initial.orbit))
    if asked.initial.beta[0] or options.get("periodic") or lattice.is_ring:
        start = ffi.new("dk_twiss *")
        check(lib.dk_optics_get_twiss(Optics(lattice, options)._pointer, 0, start))
        definition.orbit = start.orbit
    else:
        definition.physics.rf = tracker_def(options.get("rf")).rf
    dtype = dtype_of(ffi.typeof("dk_transport_map"))
    check(lib.dk_memory_check_host(2 * lattice.count * dtype.itemsize))
    maps = np.empty((lattice.count, 2), dtype)
    store = ffi.addressof(lib, "dk_store_maps")
    check(lib.dk_transport_maps(lattice.pointer, definition, store, ffi.from_buffer(maps)))
    own, accumulated = maps.T
    return TransportMaps(own["r"], own["t"], accumulated["r"], accumulated["t"], own["exit"])
