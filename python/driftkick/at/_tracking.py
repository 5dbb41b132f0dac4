"""lattice_track and its kin, with pyAT's arguments, results and conventions."""

import math
import random
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _at
from .._c import CData, check, ffi, lib
from .._handle import create
from .._running import Progress, execute
from .._structs import whole
from ..beam import Beam
from ..device import context_for
from ..errors import InputError
from ..records import Moments
from . import _rings
from ._rings import address

Array: TypeAlias = NDArray[np.float64]

_LOSS = np.dtype((np.record, [("islost", "?"), ("turn", "u4"), ("elem", "u4"), ("coord", "f8", 6)]))
_OURS_IN_AT = (0, 1, 2, 3, 5, 4)  # zeta and delta change places

# They choose how pyAT runs, or how it lays out bunches for wakes, and change no result here.
_IDLE_OPTIONS = {
    *("keep_lattice", "use_mp", "pool_size", "start_method"),
    *("use_gpu", "gpu_pool", "unfold_beam"),
}


class ShapeError(InputError, AssertionError):
    """The particles are not 6 x N. pyAT raises an AssertionError for that."""


class _End:
    """Stands for at.End, so that pyAT need not be imported first."""

    def __repr__(self) -> str:
        return "End"


class _History:
    """What one call leaves for the next. As in pyAT, there is one in a process."""

    turn = 0
    seeds = random.Random(0)


_END = _End()


def _particles(r_in: ArrayLike, in_place: bool) -> Array:
    given = np.asarray(r_in)
    if given.ndim not in (1, 2) or len(given) != 6:
        raise ShapeError(f"r_in must be a 6 x N array, but its shape is {given.shape}")
    if not in_place and given.dtype.kind in "fiu":
        return np.array(given, float, order="C")
    if given.dtype != float:
        raise InputError(f"r_in is not a double array: its dtype is {given.dtype}")
    if not isinstance(r_in, np.ndarray) or not given.flags.writeable:
        raise InputError("to be tracked in place, r_in must be a writable NumPy array")
    return r_in


def _places(elements: list[Any], refpts: Any) -> NDArray[np.uint32]:
    if refpts is _END or refpts is None:
        return np.array([] if refpts is None else [len(elements)], np.uint32)
    from at import get_uint32_index

    places: NDArray[np.uint32] = get_uint32_index(elements, refpts)
    return places


def _span(count: int, turns: int, start: int, end: int) -> tuple[int, int]:
    start, end = whole("start_elem", start), whole("end_elem", end) or count
    if count == 0:
        return 0, 0
    if start >= count or not start <= end <= count:
        raise InputError(
            f"start_elem is {start} and end_elem {end}; they must be in this order, "
            f"within the lattice's {count} elements"
        )
    if end < count and turns != 1:
        raise InputError("an end_elem before the lattice's end needs nturns=1")
    return start, end


def _tracked_reference(ring: object, energy: float | None, particle: Any) -> _rings.Reference:
    """pyAT's cavities ignore the charge, and it lets an energy stand in that nothing uses."""
    energy, mass, _ = _rings.reference_of(ring, energy, particle)
    return _rings.Reference(0.0 if 0 < energy <= mass else energy, mass, -1.0)


class _Recording:
    """The arrays that a call fills: r_out, and the moments at any BeamMoments monitors."""

    def __init__(self, count: int, turns: int, places: list[int], monitors: list[int]) -> None:
        self._watched = ffi.new("size_t[]", places + monitors)
        shape = 6, count, len(self._watched) if places else 0, turns
        check(lib.dk_memory_check_host(min(8 * math.prod(shape), 2**63)))
        self.records = np.empty(shape, order="F")
        self._moments = Moments.empty((turns, len(self._watched))) if monitors else None

    def run(self, first: int, turns: int, start: int, end: int, seed: int) -> CData:
        """A dk_run that fills them from the call's turn `first` on."""
        run = ffi.new("dk_run *", (turns, start, end, seed, self._watched, len(self._watched), 1))
        run.arrays.turn_count = turns
        if self.records.size:
            size = 6 * self.records.shape[1]
            row = size * len(self._watched)
            origin = ffi.from_buffer("double[]", self.records.T) + first * row
            run.arrays = turns, [origin + c for c in _OURS_IN_AT], row, size, 6
        if self._moments is not None:
            run.arrays.moments = self._moments._memory() + first * len(self._watched)
        return run

    def show_strays(self, given: Array, left: Array, start: int) -> None:
        """Particles that came in with NaN or infinity are seen as they were, and then as left."""
        strays = ~np.isfinite(given).all(axis=0)
        self.records[:, strays] = left[:, strays, None, None]
        if self.records.size and start in self._watched:
            self.records[:, strays, list(self._watched).index(start), 0] = given[:, strays]

    def fill(self, monitors: list[Any]) -> None:
        if self._moments is None:
            return
        means = self._moments.mean[..., _OURS_IN_AT] * [1, 1, 1, 1, 1, -1]
        sizes = self._moments.sigma[..., _OURS_IN_AT]
        for column, monitor in enumerate(monitors, -len(monitors)):
            monitor.set_buffers(len(means), 1)
            monitor.means[:, 0], monitor.stds[:, 0] = means[:, column].T, sizes[:, column].T


class _Call(NamedTuple):
    turn: int
    turns: int
    start: int
    end: int
    seed: int
    device: str
    threads: int
    tolerance: float | None
    progress: Progress


def _track(
    ring: _rings.Ring, particles: Array, recording: _Recording, losses: NDArray[Any], call: _Call
) -> None:
    """The particles are left as they were if this fails."""
    context = context_for(call.device, call.threads)
    pointer = create("beam", lib.dk_beam_create, context, particles.size // 6, keep=context)
    beam = Beam.__new__(Beam)._own(pointer, call.device, call.threads)
    check(lib.dk_beam_set_turn(pointer, call.turn))
    status, strays = _at.load(address(pointer), particles, call.start)
    check(status)
    given = particles.reshape(6, -1).copy() if strays else None
    partial = int(call.start > 0 or call.end < ring.count)  # only the first turn can be
    if partial:
        run = recording.run(0, 1, call.start, call.end, call.seed)
        execute(ring.store, beam, (None, None, call.tolerance), run, call.progress)
    if call.turns > partial:
        run = recording.run(partial, call.turns - partial, 0, lib.DK_FULL_TURN, call.seed)
        execute(ring.store, beam, (None, None, call.tolerance), run, call.progress)
    check(_at.unload(address(pointer), particles, recording.records.T, losses))
    if given is not None:
        recording.show_strays(given, particles.reshape(6, -1), call.start)


def _beam_monitors(elements: list[Any], ring: _rings.Ring, lattice: object) -> list[Any]:
    monitors = [elements[index] for index in ring.beam_monitors]
    if monitors and getattr(lattice, "nbunch", 1) > 1:
        raise InputError(
            f"element {ring.beam_monitors[0]} ({monitors[0].FamName}): BeamMoments of several "
            "bunches is not supported; track one bunch at a time"
        )
    return monitors


def lattice_track(
    lattice: Iterable[Any],
    r_in: ArrayLike,
    nturns: int = 1,
    refpts: Any = _END,
    in_place: bool = False,
    *,
    losses: bool = False,
    turn: int | None = None,
    keep_counter: bool = False,
    start_elem: int = 0,
    end_elem: int = 0,
    energy: float | None = None,
    particle: Any = None,
    seed: int | None = None,
    omp_num_threads: int = 0,
    device: str = "auto",
    tolerance: float | None = None,
    progress: Progress = True,
    **options: object,
) -> tuple[Array, dict[str, Any], dict[str, Any]]:
    """Track 6 x N particles through a pyAT lattice, as at.lattice_track does.

    Returns r_out, of shape (6, N, refpts, nturns); trackparam, whose "rout" holds the final
    coordinates; and trackdata, whose "loss_map" is filled with `losses`.

    `device` is "auto", "cpu" or "cuda[:N]". A `tolerance` [m] replaces the elements' integrators by
    the cheapest that meet it. Edits of the lattice are always noticed, even with keep_lattice."""
    if options and not options.keys() <= _IDLE_OPTIONS:
        raise TypeError(f"unexpected keyword argument {min(options.keys() - _IDLE_OPTIONS)!r}")
    particles = _particles(r_in, in_place)
    elements = list(lattice)
    places = _places(elements, refpts)
    turns = whole("nturns", nturns)
    first_turn = _History.turn if keep_counter else whole("turn", turn or 0)
    start, end = _span(len(elements), turns, start_elem, end_elem)
    if seed is not None:
        _History.seeds = random.Random(whole("seed", seed, 0, 2**64 - 1))
    count = particles.size // 6
    loss_map = np.zeros(count, _LOSS)
    watched = places.tolist()
    if watched and watched[-1] == len(elements):
        watched[-1] = end

    if start == end or count * turns == 0:
        recording = _Recording(count, turns, watched, [])
        recording.records[:] = particles.reshape(6, -1, 1, 1)
    else:
        how = device, omp_num_threads, tolerance, progress
        call = _Call(first_turn, turns, start, end, _History.seeds.getrandbits(64), *how)
        ring = _rings.take(elements, id(lattice), _tracked_reference(lattice, energy, particle))
        try:
            monitors = _beam_monitors(elements, ring, lattice)
            recording = _Recording(count, turns, watched, ring.beam_monitors)
            _track(ring, particles, recording, loss_map if losses else loss_map[:0], call)
        finally:
            _rings.put_back(ring)
        recording.fill(monitors)
    _History.turn = first_turn + turns

    trackparam = {"npart": count, "refpts": places, "nturns": nturns, "rout": particles}
    for name, value in ("energy", energy), ("particle", particle), ("turn", turn):
        if value is not None:
            trackparam[name] = value
    r_out = recording.records[:, :, : len(places)]
    return np.asfortranarray(r_out), trackparam, {"loss_map": loss_map.view(np.recarray)}


def lattice_pass(
    lattice: Iterable[Any], r_in: Array, nturns: int = 1, refpts: Any = _END, **options: Any
) -> Any:
    """As at.lattice_pass: tracks in place, and returns r_out, with a loss map if `losses`."""
    r_out, _, data = lattice_track(lattice, r_in, nturns, refpts, True, **options)
    if not options.get("losses"):
        return r_out
    return r_out, {name: np.array(data["loss_map"][name]).T for name in _LOSS.names or ()}


def element_track(element: Any, r_in: ArrayLike, in_place: bool = False, **options: Any) -> Array:
    """As at.element_track: returns the particles after one element."""
    counted = _History.turn
    _, trackparam, _ = lattice_track([element], r_in, 1, None, in_place, **options)
    _History.turn = counted
    r_out: Array = trackparam["rout"]
    return r_out
