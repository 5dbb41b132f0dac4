"""One dk_track: its tracker, the loan of lattice and beam, progress and Ctrl-C."""

from __future__ import annotations

import threading
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._c import CData, check, ffi, lib
from ._handle import create
from ._physics import tracker_def
from .errors import InputError

if TYPE_CHECKING:
    from ._places import Store
    from .beam import Beam

Progress = bool | Callable[[float], object]
Tracker = tuple[CData, int]  # and the lattice's revision when its switches were checked

_NO_TURNS = ffi.new("dk_run *", lib.dk_run_default(0))
_IDLE_TRACKERS = 4  # that a lattice keeps
_BAR_AFTER, _BAR_FOR = 0.5, 2.0  # a bar appears after the first, in a run of over the second [s]


class _Watcher:
    """Hears of a run's progress, and keeps what is raised meanwhile."""

    __slots__ = ("bar", "began", "failure", "progress")

    def __init__(self, progress: Progress) -> None:
        self.progress, self.began = progress, time.monotonic()
        self.bar: Any = None
        self.failure: BaseException | None = None

    def show(self, fraction: float) -> None:
        spent = time.monotonic() - self.began
        if callable(self.progress):
            self.progress(fraction)
        elif self.bar is not None:
            self.bar.update(fraction - self.bar.n)
        elif self.progress and spent > max(_BAR_AFTER, _BAR_FOR * fraction):
            self.bar = _open_bar(fraction)


def _open_bar(fraction: float) -> Any:
    with warnings.catch_warnings(action="ignore"):  # that a notebook has no widgets
        from tqdm.auto import tqdm
    shape = "{l_bar}{bar}| {remaining} left"
    return tqdm(desc="tracking", total=1, initial=fraction, leave=False, bar_format=shape)


_watchers: dict[int, _Watcher] = {}  # by thread


def _note_failure(kind: type, failure: BaseException, traceback: Any) -> int:
    """The first stops the run after a whole turn, and a second Ctrl-C at once."""
    watcher = _watchers[threading.get_ident()]
    first = watcher.failure is None
    watcher.failure = failure.with_traceback(traceback)
    watcher.progress = False
    return int(lib.DK_STOP if first else lib.DK_ABANDON)


@ffi.def_extern(name="dk_python_progress", onerror=_note_failure)  # type: ignore[untyped-decorator]
def _on_progress(user: CData, fraction: float) -> int:
    _watchers[threading.get_ident()].show(fraction)
    return int(lib.DK_CONTINUE)


def _check_switches(tracker: CData, physics: tuple[Any, ...]) -> None:
    definition, info = tracker_def(*physics), lib.dk_tracker_get_info(tracker)
    if definition.rf == lib.DK_ON and not info.rf:
        raise InputError("rf=True needs a cavity, and the lattice has none")
    if definition.radiation == lib.DK_ON and info.radiation == lib.DK_RADIATION_OFF:
        raise InputError("radiation needs a thick dipole or quadrupole, and the lattice has none")


def _prepare(idle: Tracker | None, beam: Beam, lattice: CData, physics: tuple[Any, ...]) -> Tracker:
    revision = lib.dk_lattice_revision(lattice)
    if idle is None:
        owners = beam._context, lattice
        tracker = create(
            "tracker", lib.dk_tracker_create, *owners, tracker_def(*physics), keep=owners
        )
    elif idle[1] == revision or not any(physics[:2]):  # the RF and the radiation
        return idle
    else:
        tracker = idle[0]
        check(lib.dk_track(tracker, beam._handle.shared(), _NO_TURNS))  # follows the edits
    _check_switches(tracker, physics)
    return tracker, revision


def execute(
    store: Store,
    beam: Beam,
    physics: tuple[Any, ...],
    run: CData,
    progress: Progress,
    writers: CData = None,
) -> CData:
    """`physics` has the arguments of tracker_def. Returns the dk_tracker_info.

    The caller holds the beam's lock."""
    handle, particles = store.handle, beam._handle.alone()
    listener = ffi.new("dk_listener *", () if writers is None else (writers,))
    lib.dk_listen(run, listener)
    if beam._hold is not None and beam._hold() is None:
        lib.dk_beam_release(particles)
        beam._hold = None
    key, thread, watcher = (beam._context, physics), threading.get_ident(), _Watcher(progress)
    outer = _watchers.get(thread)  # a callback may track another beam
    try:
        with handle.lock:
            lattice = handle.shared()
            handle.borrowers.add(watcher)
            idle = store.trackers.pop(key, None)
        prepared = _prepare(idle, beam, lattice, physics)
        _watchers[thread] = watcher
        try:
            beam._handle.borrowers.add(watcher)
            status = lib.dk_track(prepared[0], particles, run)
        finally:
            beam._handle.borrowers.discard(watcher)
    finally:
        handle.borrowers.discard(watcher)
        if outer is None:
            _watchers.pop(thread, None)
        else:
            _watchers[thread] = outer
        if watcher.bar is not None:
            watcher.bar.close()
    info = lib.dk_tracker_get_info(prepared[0])
    with handle.lock:
        if not handle.closed:
            store.trackers[key] = prepared
        if len(store.trackers) > _IDLE_TRACKERS:
            del store.trackers[next(iter(store.trackers))]
    if watcher.failure is not None:
        raise watcher.failure
    check(status)
    if callable(progress):
        progress(1.0)
    return info
