"""Particles on a device."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _bunches, _files
from ._bunches import Planes, Sizes
from ._c import CData, FilePath, check, lib, text
from ._handle import Handle, create
from ._particles import DTYPES, LOSSES, Hold, fetch, gather, store
from ._physics import OpticsOptions
from ._snapshot import Origin, Snapshot
from ._structs import COORDINATES, choose, real_array, whole
from .device import context_for
from .errors import DeviceError, DriftkickError, DriftkickWarning, InputError
from .gpu_array import GpuArray
from .optics import Optics
from .parts import Reference
from .records import Moments
from .table import Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from .lattice import Lattice

_PICKLE_FORMAT = 1
_CAUSES = np.array([text(lib.dk_loss_name(cause)) for cause in range(lib.DK_LOST_NOT_FINITE + 1)])


def _is_same(given: object, view: NDArray[Any] | GpuArray) -> bool:
    interface = "__cuda_array_interface__" if isinstance(view, GpuArray) else "__array_interface__"
    return type(given) is type(view) and getattr(given, interface) == getattr(view, interface)


class _View:
    """A NumPy array on the CPU and with "auto", and a GpuArray with "cuda"."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, beam: Beam | None, owner: type) -> Any:
        return self if beam is None else beam._view(self.name)

    def __set__(self, beam: Beam, values: ArrayLike) -> None:
        if self.name in LOSSES:
            raise AttributeError(f"{self.name} is read-only; reset() brings all particles back")
        if not _is_same(values, beam._view(self.name)):  # as it is after `beam.x += 1e-3`
            beam._assign(self.name, real_array(self.name, values))


@final
class Beam:
    """Particles, which stay on their device between calls.

    x and y are in m; px and py in units of p0; zeta = s - beta0 c t in m; delta = p / p0 - 1.
    The arrays are the beam's own memory: they follow tracking, and writing to them moves particles.
    """

    x, px, y, py, zeta, delta = (_View() for _ in COORDINATES)
    coordinates = _View()  #: those six, as 6 x N
    lost_turn, lost_element = _View(), _View()  #: from 0; -1 if alive
    lost_cause = _View()  #: 0 alive, 1 aperture, 2 amplitude, 3 not finite

    __slots__ = ("_choice", "_context", "_era", "_handle", "_hold", "_ids", "_origin")

    def __init__(
        self,
        coordinates: ArrayLike | None = None,
        /,
        *,
        x: ArrayLike | None = None,
        px: ArrayLike | None = None,
        y: ArrayLike | None = None,
        py: ArrayLike | None = None,
        zeta: ArrayLike | None = None,
        delta: ArrayLike | None = None,
        id: ArrayLike | None = None,
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        """A copy of a 6 x N array, or of coordinates by name; those left out are 0.

        `device` is "auto", "cpu", "cuda" or a name from `devices()`. 0 threads is one a core.
        """
        named = dict(zip((*COORDINATES, "id"), (x, px, y, py, zeta, delta, id), strict=True))
        self._fill(gather(coordinates, named), device, threads)

    def _fill(self, arrays: Mapping[str, NDArray[Any]], device: str, threads: int) -> None:
        context = context_for(device, threads)
        count = max((array.size for array in arrays.values()), default=1)
        beam = create("beam", lib.dk_beam_create, context, count, keep=context)
        store(beam, arrays)
        self._own(beam, device, threads)

    def _own(self, beam: CData, device: str, threads: int) -> Self:
        self._handle = Handle("beam", beam)
        self._choice, self._context = (str(device), threads), context_for(device, threads)
        self._hold: weakref.ref[Hold] | None = None
        self._ids: NDArray[np.int64] | None = None
        self._era = 0  # another once its losses or turns have been set
        self._place(Origin())
        return self

    def _place(self, origin: Origin) -> None:
        # A run leaves its lattice here instead, as that costs less.
        self._origin: Origin | Snapshot = origin
        lib.dk_beam_set_element(self._handle.shared(), origin.element)

    def _where(self) -> Origin:
        if isinstance(self._origin, Snapshot):
            lattice, element = self._origin, lib.dk_beam_element(self._handle.shared())
            passed_line = element == 0 and self.turn > 0 and not lattice.is_ring
            origin = lattice.origin(lattice.count if passed_line else element)
            self._place(origin)
            return origin
        return self._origin

    def _next_start(self) -> int:
        origin = self._where()
        return 0 if origin.at_end else origin.element

    @classmethod
    def _draw(cls, bunch: CData, count: int, seed: int, device: str, threads: int) -> Self:
        bunch.count, bunch.seed = whole("count", count, 1, 2**63), whole("seed", seed, 0, 2**64 - 1)
        context = context_for(device, threads)
        beam = create("beam", lib.dk_beam_create_bunch, context, bunch, keep=context)
        return cls.__new__(cls)._own(beam, device, threads)

    @classmethod
    def gaussian(
        cls,
        count: int,
        sigma: Sizes | None = None,
        mean: Sizes | None = None,
        *,
        seed: int = 0,
        device: str = "auto",
        threads: int = 0,
    ) -> Self:
        """With no correlations. Sizes are six numbers, or some by name: {"x": 1e-4}."""
        return cls._draw(_bunches.gaussian(sigma, mean), count, seed, device, threads)

    @classmethod
    def matched(
        cls,
        lattice: Lattice,
        count: int,
        *,
        emittance: Planes = None,
        normalised_emittance: Planes = None,
        energy_spread: float | None = None,
        bunch_length: float | None = None,
        mean: Sizes | None = None,
        start: int | str = 0,
        seed: int = 0,
        device: str = "auto",
        threads: int = 0,
        **options: Unpack[OpticsOptions],
    ) -> Self:
        """A Gaussian bunch that fits the optics at `start`, with `mean` from their orbit.

        Sizes are rms, in m. Those left out are an electron ring's equilibrium, or else 0. `options`
        are those of `Lattice.optics`, but RF and radiation are as stored, as for tracking.
        """
        snapshot, element = lattice._snapshot(), lattice._places_of(start)[0]
        optics = Optics(snapshot, options, as_tracked=True)
        bunch = _bunches.matched(
            optics, element, emittance, normalised_emittance, energy_spread, bunch_length, mean
        )
        beam = cls._draw(bunch, count, seed, device, threads)
        beam._place(snapshot.origin(element))
        return beam

    @classmethod
    def load(
        cls,
        path: FilePath,
        lattice: Lattice | None = None,
        *,
        device: str = "auto",
        threads: int = 0,
    ) -> Self:
        """From CSV, TFS or a saved .h5. MAD-X's coordinates need the lattice's reference."""
        origin = Origin() if lattice is None else lattice._snapshot().origin(0)
        pointer, origin = _files.read_beam(context_for(device, threads), path, origin, threads)
        beam = cls.__new__(cls)._own(pointer, device, threads)
        beam._place(origin)
        return beam

    def save(
        self, path: FilePath, lattice: Lattice | None = None, convention: str = "driftkick"
    ) -> None:
        """As .csv, .tfs or openPMD's .h5. Text may have "madx", "at" or "trackcpp" coordinates.

        The reference particle is that of `lattice`, or else of the last that the beam has seen."""
        with self._handle.lock:
            origin = (
                self._where() if lattice is None else lattice._snapshot().origin(self._next_start())
            )
            _files.write_beam(self._handle.alone(), origin, path, self._choice[1], convention)

    def __len__(self) -> int:
        return int(lib.dk_beam_count(self._handle.shared()))

    @property
    def device(self) -> str:
        """Where the particles are now, such as "cpu:avx2" or "cuda:0"."""
        with self._handle.lock:
            return text(lib.dk_beam_device(self._handle.shared()))

    @property
    def turn(self) -> int:
        """How many times they have passed the lattice's end."""
        with self._handle.lock:
            return int(lib.dk_beam_turn(self._handle.shared()))

    @turn.setter
    def turn(self, turn: int) -> None:
        with self._handle.lock:
            check(lib.dk_beam_set_turn(self._handle.alone(), whole("turn", turn)))
            self._era += 1

    def _view(self, name: str) -> NDArray[Any] | GpuArray:
        with self._handle.lock:
            beam = self._handle.alone()
            hold = (self._hold and self._hold()) or Hold(beam)
            self._hold = weakref.ref(hold)
            check(lib.dk_beam_hold(beam, hold.view))
            on_gpu = self.device.startswith("cuda")
            return GpuArray(self, name, hold) if on_gpu else hold.host_view(name)

    def _fetch(self, *names: str) -> dict[str, NDArray[Any]]:
        with self._handle.lock:
            return fetch(self._handle.alone(), *names)

    def _copy_of(self, name: str) -> NDArray[Any]:
        if name == "coordinates":
            return np.array(list(self._fetch(*COORDINATES).values()))
        return self._fetch(name)[name]

    def _assign(self, name: str, values: NDArray[Any]) -> None:
        with self._handle.lock:
            view = self._view(name)
            if values.shape not in ((), view.shape):
                raise InputError(f"{name} has the shape {view.shape}, not {values.shape}")
            if not np.isfinite(values).all():
                raise InputError(f"{name} must be finite")
            if isinstance(view, np.ndarray):
                view[...] = values
                return
            arrays = self._fetch(*COORDINATES, *LOSSES)
            rows = np.broadcast_to(values, view.shape)
            arrays |= zip(COORDINATES, rows, strict=True) if name == "coordinates" else {name: rows}
            store(self._handle.alone(), arrays)

    def reset(self, coordinates: ArrayLike | None = None, /, **named: ArrayLike) -> None:
        """Start again on turn 0, with all particles alive. The arguments are as for a new beam."""
        for name in named:
            choose("a coordinate's name", name, dict.fromkeys((*COORDINATES, "id")))
        arrays = {name: np.array(values) for name, values in gather(coordinates, named).items()}
        with self._handle.lock:
            self._ids = None
            store(self._handle.alone(), {"id": np.arange(len(self)), **arrays})
            self.turn = 0
            self._place(self._where()._replace(element=0, s=0.0, at_end=False))

    @property
    def id(self) -> NDArray[np.int64]:
        """Read-only, and on the host."""
        ids = self._ids
        if ids is None:
            with self._handle.lock:
                ids = self._ids = self._copy_of("id")
            ids.flags.writeable = False
        return ids

    @property
    def alive(self) -> NDArray[np.bool_]:
        """A mask on the host."""
        return self._copy_of("lost_turn") < 0

    def moments(self) -> Moments:
        """Of the live particles, summed on their device."""
        moments = Moments.empty(())
        with self._handle.lock:
            check(lib.dk_beam_moments(self._handle.alone(), moments._memory()))
        return moments

    def table(self) -> Table:
        """A copy on the host, with the columns of a saved beam."""
        with self._handle.lock:
            columns = self._fetch(*DTYPES)
            columns["lost_cause"] = _CAUSES[columns["lost_cause"]]
            return Table(columns, "beam", {"turn": self.turn})

    def to_pandas(self) -> pd.DataFrame:
        return self.table().to_pandas()

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """The phase space, or with "losses" the loss map. docs/plots.md has the options."""
        return self.table().plot(view, **options)

    def __getstate__(self) -> dict[str, Any]:
        with self._handle.lock:
            origin, arrays = self._where(), self._fetch(*DTYPES)
            alive = arrays["lost_turn"] < 0
            if not all(np.isfinite(arrays[name]).all(where=alive) for name in COORDINATES):
                raise InputError("a live particle's coordinates are not finite; set them first")
            return {
                "format": _PICKLE_FORMAT,
                "arrays": arrays,
                "era": self._era,
                "turn": self.turn,
                "origin": {
                    **origin._asdict(),
                    "reference": origin.reference and vars(origin.reference),
                },
                "choice": self._choice,
            }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if state["format"] > _PICKLE_FORMAT:
            raise InputError(
                "the beam was pickled by a later release of Driftkick; upgrade this one"
            )
        try:
            self._restore(state, *state["choice"])
        except DeviceError as error:
            warnings.warn(f"{error}; the beam is on 'auto'", DriftkickWarning, stacklevel=2)
            self._restore(state, "auto", 0)

    def _restore(self, state: Mapping[str, Any], device: str, threads: int) -> None:
        self._fill(state["arrays"], device, threads)
        self.turn, reference = state["turn"], state["origin"]["reference"]
        self._era = state["era"]
        self._place(
            Origin(**{**state["origin"], "reference": reference and Reference(**reference)})
        )

    def copy(self, device: str | None = None, threads: int | None = None) -> Self:
        """With its losses and turn, on the same device or another."""
        beam, (own_device, own_threads) = type(self).__new__(type(self)), self._choice
        beam._restore(
            self.__getstate__(), device or own_device, own_threads if threads is None else threads
        )
        return beam

    def close(self) -> None:
        """Free the memory now, or when the last array that shares it goes."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._handle.closed:
            return "<Beam, closed>"
        try:
            lost = f"{len(self) - self.moments().count:,} lost"
        except DriftkickError:
            lost = "not readable now"
        return f"<Beam of {len(self):,} particles on {self.device}: turn {self.turn}, {lost}>"
