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

    __slots__ = ("_era", "_lattice", "_moments", "_record", "_span", "beam", "error", "turns")

    def __init__(self, lattice: Snapshot, beam: Beam, turns: int) -> None:
        self._lattice = lattice
        self.beam = beam  #: the one that was tracked, not a copy
        self.turns = turns
        self.error = 0.0  #: that the chosen integrators leave in a turn [m]
        self._era = beam._era
        self._span = (0, 0), (0, 0)  # the turn and the element at which it began, and ended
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

    def _particles(self) -> Table:
        """Those that were alive when the run began, with the losses as of its end."""
        with self.beam._handle.lock:
            if self._era != self.beam._era:
                raise StateError("the beam has been reset since this run, and its losses with it")
            table = self.beam.table()
        began, ended = ((turn << 32) + element for turn, element in self._span)
        when = (table.lost_turn.astype(np.int64) << 32) + table.lost_element
        later = when >= ended
        table.lost_turn[later], table.lost_element[later], table.lost_cause[later] = -1, -1, "alive"
        table.parameters["turn"] = self._span[1][0]
        return table.rows((when < 0) | (when >= began))

    def losses(self) -> Table:
        """A row for each particle that this run lost, with `name` and `s` at the element's exit."""
        table = self._particles()
        lost = table.rows(table.lost_turn >= 0)
        places = {"name": self._lattice.names, "s": self._lattice.s[1:]}
        return Table({**{n: c[lost.lost_element] for n, c in places.items()}, **lost}, "beam")

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """What was recorded, or else the beam's phase space; with "losses", the loss map."""
        if view == "losses":
            return self._particles().plot(view, **{"layout": self._lattice.layout, **options})
        return (self._moments or self._record or self.beam).plot(view, **options)

    def _finish(self, particles: CData, turn: int, start: int, moved: bool) -> None:
        if moved:
            self.beam._origin, stop = self._lattice, lib.dk_beam_element(particles)
            self._span = (turn, start), (lib.dk_beam_turn(particles), stop % self._lattice.count)

    def _cut_short(self, error: BaseException) -> None:
        """Keep the whole turns of a run that has failed or been stopped."""
        self.turns = self._span[1][0] - self._span[0][0]
        for series in self._record, self._moments:
            if series is not None:
                series._end_before(self._span[1][0])
        error.run = self  # type: ignore[attr-defined]
        error.add_note(f"The exception's `run` has the {self.turns:,} turns that were made.")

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
    paths = None
    if type(record) is not bool or type(moments) is not bool:
        record, moments, paths = _sort_outputs(record, moments)
    with beam._handle.lock:
        snapshot, particles = lattice._snapshot(), beam._handle.alone()
        result, turn = Run(snapshot, beam, turns), lib.dk_beam_turn(particles)
        if start is not None or end is not None or lib.dk_beam_element(particles):
            _plan_route(run, lattice, snapshot, beam, start, end)
        if record or moments or paths:
            watch = _plan_monitors(run, lattice, snapshot, turn, monitors)
            run.monitors = watched = ffi.new("size_t[]", watch[1])
            run.monitor_count, run.arrays.turn_count = len(watched), len(watch[0])
            result._record = Record.for_run(run, watch, beam.id) if record else None
            result._moments = MomentRecord.for_run(run, watch) if moments else None
        element = lib.dk_beam_element(particles)
        try:
            if paths:
                with _files.writers(paths, snapshot.origin(0), beam._choice[1]) as writers:
                    info = execute(lattice._store, beam, physics, run, progress, writers)
            else:
                info = execute(lattice._store, beam, physics, run, progress)
            result._finish(particles, turn, run.start, moved=turns > 0)
        except BaseException as error:
            if (turn, element) != (lib.dk_beam_turn(particles), lib.dk_beam_element(particles)):
                result._finish(particles, turn, run.start, moved=True)
                result._cut_short(error)
            raise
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


def _plan_monitors(
    run: CData, lattice: Lattice, snapshot: Snapshot, turn: int, monitors: Monitors | None
) -> Watch:
    if monitors is not None:
        places = lattice._places_of(monitors)
    else:
        places = (run.end if run.turns == 1 and run.end != _FULL_TURN else snapshot.count,)
    return range(turn + -turn % run.every, turn + run.turns, run.every), places, snapshot


def _sort_outputs(record: object, moments: object) -> tuple[bool, bool, dict[int, str]]:
    """Whether each is wanted in memory, and the files by their dk_content."""
    in_memory, paths = [], {}
    for content, wanted in (lib.DK_CONTENT_COORDINATES, record), (lib.DK_CONTENT_MOMENTS, moments):
        if isinstance(wanted, str | os.PathLike):
            paths[content] = os.fspath(wanted)
        elif not isinstance(wanted, int | np.bool_ | None):
            raise TypeError(f"record and moments take True or a file's name, not {wanted!r}")
        in_memory.append(bool(wanted) and content not in paths)
    if len({os.path.realpath(path) for path in paths.values()}) < len(paths):
        raise InputError("record and moments need a file each")
    return in_memory[0], in_memory[1], paths
