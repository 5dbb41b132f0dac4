"""Tracking a beam, and what comes of it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _files
from ._c import CData, FilePath, ffi, lib
from ._physics import Method, Radiation
from ._running import Progress, execute
from ._snapshot import Snapshot
from ._structs import whole
from .beam import Beam
from .element import Element, Family
from .errors import InputError, StateError
from .records import MomentRecord, Record, Watch
from .table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .lattice import Lattice

_FULL_TURN = lib.DK_FULL_TURN

Place = int | str | Element
Monitors = Place | Family | slice | Iterable[Place]


class Run:
    """What `Lattice.track` gives."""

    __slots__ = ("_lattice", "_moments", "_record", "beam", "error", "turns")

    def __init__(self, lattice: Snapshot, beam: Beam, turns: int) -> None:
        self._lattice = lattice
        self.beam = beam  #: the one that was tracked, not a copy
        self.turns = turns
        self.error = 0.0  #: that the chosen integrators leave in a turn [m]
        self._record: Record | None = None
        self._moments: MomentRecord | None = None

    @property
    def record(self) -> Record:
        """Each particle at the monitors."""
        if self._record is None:
            raise StateError("no coordinates were kept; track with record=True")
        return self._record

    @property
    def moments(self) -> MomentRecord:
        """The beam's means and sizes at the monitors."""
        if self._moments is None:
            raise StateError("no moments were kept; track with moments=True")
        return self._moments

    def losses(self) -> Table:
        """A row for each particle that the beam has lost, with the element's `name` and `s`."""
        table = self.beam.table()
        lost = table.rows(table.lost_turn >= 0)
        if np.any(lost.lost_element >= self._lattice.count):
            raise StateError("the beam lost particles in another lattice; see beam.table()")
        places = {"name": self._lattice.names, "s": self._lattice.s}
        return Table({**{n: c[lost.lost_element] for n, c in places.items()}, **lost}, "beam")

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """What was recorded, or else the final phase space; with "losses", the loss map."""
        if view == "losses":
            return self.beam.plot(view, **{"layout": self._lattice.layout, **options})
        return (self._moments or self._record or self.beam).plot(view, **options)

    def __repr__(self) -> str:
        parts = (part for part in (self.beam, self._record, self._moments) if part is not None)
        return f"Run of {self.turns:,} turns" + "".join(f"\n  {part!r}" for part in parts)


def track(
    lattice: Lattice,
    beam: Beam,
    turns: int = 1,
    *,
    start: Place | None = None,
    end: Place | None = None,
    monitors: Monitors | None = None,
    record: bool | FilePath | None = None,
    moments: bool | FilePath = False,
    every: int = 1,
    rf: bool | None = None,
    radiation: Radiation | None = None,
    apertures: bool | None = None,
    tolerance: float | None = None,
    method: Method = "symplectic",
    merge: bool = True,
    seed: int = 0,
    progress: Progress = True,
) -> Run:
    """Take the beam through turns of a ring, or passes of a line, in place.

    Each turn begins at the entrance of `start`, by default where the beam last stopped, and the
    last one stops at that of `end`. `record` keeps each particle's coordinates at the `monitors`,
    and `moments` the beam's, on turns that are multiples of `every`: in memory if True, or else in
    the file that they name. The default monitor is the end; `monitors` alone implies `record`.

    `rf`, `radiation` and `apertures` are as stored unless given. `tolerance` [m] chooses the
    cheapest integrators that leave that error in a turn. `seed` is for quantum radiation.

    A long run shows a bar, or calls `progress` with the fraction done. Ctrl-C stops it after a
    whole turn, from which the beam can go on.
    """
    if not isinstance(beam, Beam):
        raise TypeError(f"track takes a driftkick.Beam, not {type(beam).__name__}; use Beam(array)")
    physics = rf, radiation, tolerance, apertures, method, merge
    turns = whole("turns", turns)
    run = ffi.new("dk_run *", (turns, 0, _FULL_TURN, 0, ffi.NULL, 0, 1))
    if seed or every != 1:
        run.seed, run.every = whole("seed", seed, 0, 2**64 - 1), whole("every", every, 1)
    if record is None:
        record = monitors is not None and not moments
    with beam._handle.lock:
        snapshot = lattice._snapshot()
        result = Run(snapshot, beam, turns)
        if start is not None or end is not None or lib.dk_beam_element(beam._handle.alone()):
            _plan_route(run, lattice, snapshot, beam, start, end)
        if record or moments:
            watch = _plan_monitors(run, lattice, result, monitors)
            run.monitors = watched = ffi.new("size_t[]", watch[1])
            run.monitor_count, run.arrays.turn_count = len(watched), len(watch[0])
            if record is True:
                result._record = Record.for_run(run, watch, beam.id)
            if moments is True:
                result._moments = MomentRecord.for_run(run, watch)
        if turns:
            beam._origin = snapshot
        if type(record) is bool and type(moments) is bool:
            info = execute(lattice._store, beam, physics, run, progress)
        else:
            paths = _paths_of(record, moments)
            with _files.writers(paths, snapshot.origin(0), beam._choice[1]) as writers:
                info = execute(lattice._store, beam, physics, run, progress, writers)
    result.error = info.error
    return result


def _plan_route(
    run: CData,
    lattice: Lattice,
    snapshot: Snapshot,
    beam: Beam,
    start: Place | None,
    end: Place | None,
) -> None:
    run.start = beam._next_start() if start is None else lattice._places_of(start)[0]
    if start is None and run.start:
        origin = beam._where()
        if run.start >= snapshot.count or abs(snapshot.origin(run.start).s - origin.s) > 1e-9:
            raise InputError(
                f"the particles stopped at element {origin.element}, s = {origin.s:g} m, of "
                "another lattice; say with `start` where they begin in this one"
            )
    one_pass = run.turns == 1 and not snapshot.is_ring
    if end is not None or one_pass:
        run.end = snapshot.count if end is None else lattice._places_of(end)[0]
    if one_pass and run.end <= run.start:
        raise InputError("the lattice is a line, so the end must come after the start")


def _plan_monitors(run: CData, lattice: Lattice, result: Run, monitors: Monitors | None) -> Watch:
    if monitors is not None:
        places = lattice._places_of(monitors)
    elif run.turns == 1 and run.end != _FULL_TURN:
        places = (run.end,)
    else:
        places = (result._lattice.count,)
    turn, every = lib.dk_beam_turn(result.beam._handle.alone()), run.every
    return range(turn + -turn % every, turn + run.turns, every), places, result._lattice


def _paths_of(record: bool | FilePath, moments: bool | FilePath) -> dict[int, str]:
    wanted = {lib.DK_CONTENT_COORDINATES: record, lib.DK_CONTENT_MOMENTS: moments}
    paths = {c: os.fspath(path) for c, path in wanted.items() if not isinstance(path, bool)}
    if len({os.path.realpath(path) for path in paths.values()}) < len(paths):
        raise InputError("record and moments need a file each")
    return paths
