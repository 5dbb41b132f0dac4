"""A dk_beam's particles as NumPy arrays: copies in and out, and views."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._c import CData, check, ffi, lib
from ._structs import COORDINATES, real_array
from .errors import InputError

LOSSES = ("lost_turn", "lost_element", "lost_cause")
DTYPES: dict[str, np.dtype[Any]] = {
    **dict.fromkeys(COORDINATES, np.dtype(np.float64)),
    "id": np.dtype(np.int64),
    **dict(zip(LOSSES, map(np.dtype, (np.int32, np.int32, np.uint8)), strict=True)),
}


def _describe(arrays: Mapping[str, NDArray[Any]], count: int) -> CData:
    """The arrays must be contiguous, of their DTYPES, and outlive it."""
    particles = ffi.new("dk_particles *", (count,))
    for name, array in arrays.items():
        memory = ffi.cast("void *", ffi.from_buffer(array))
        if name in COORDINATES:
            particles.coordinate[COORDINATES.index(name)] = memory
        else:
            setattr(particles, name, memory)
    return particles


def fetch(beam: CData, *names: str) -> dict[str, NDArray[Any]]:
    """Copies on the host."""
    count = lib.dk_beam_count(beam)
    check(lib.dk_memory_check_host(count * sum(DTYPES[name].itemsize for name in names)))
    arrays = {name: np.empty(count, DTYPES[name]) for name in names}
    check(lib.dk_beam_get(beam, 0, _describe(arrays, count)))
    return arrays


def store(beam: CData, arrays: Mapping[str, Any]) -> None:
    """Set the whole beam. One value serves all particles, and a coordinate left out is 0."""
    count = lib.dk_beam_count(beam)
    fitted = {}
    for name, values in {**dict.fromkeys(COORDINATES, 0.0), **arrays}.items():
        if np.shape(values) not in ((), (1,), (count,)):
            raise InputError(f"{name} has the shape {np.shape(values)}, for {count} particles")
        if np.shape(values) != (count,):
            values = np.full(count, values)
        fitted[name] = np.require(values, DTYPES[name], ("C", "A"))
    check(lib.dk_beam_set(beam, 0, _describe(fitted, count)))


def gather(coordinates: object, named: Mapping[str, object]) -> dict[str, NDArray[Any]]:
    """A user's particles: a 6 x N array, or coordinates by name, and perhaps ids."""
    given = {name: values for name, values in named.items() if values is not None}
    ids = given.pop("id", None)
    arrays: dict[str, NDArray[Any]] = {n: real_array(n, values) for n, values in given.items()}
    if coordinates is not None:
        block = real_array("the coordinates", coordinates)
        if arrays:
            raise InputError("give the coordinates as one array or by name, not both")
        if block.ndim not in (1, 2) or len(block) != len(COORDINATES):
            cure = "; transpose it" if block.shape[1:] == (6,) else ""
            raise InputError(f"the coordinates have the shape {block.shape}, not (6, N){cure}")
        arrays = dict(zip(COORDINATES, block, strict=True))
    if ids is not None:
        numbers = real_array("id", ids)  # exact, as ids have 48 bits
        count = max(array.size for array in (numbers, *arrays.values()))
        if not np.all(np.abs(numbers) < 2**53) or np.any(numbers % 1):
            raise InputError("the ids must be whole numbers, from 0 to 2**48 - 1")
        if numbers.ndim != 1 or len(np.unique(numbers)) < count:
            raise InputError(
                "each particle needs an id of its own, as that keys its random numbers"
            )
        arrays["id"] = numbers.astype(np.int64)
    return arrays


class Hold:
    """While one exists, the beam's arrays stay where they are. Each view refers to it."""

    __slots__ = ("__weakref__", "beam", "view")

    def __init__(self, beam: CData) -> None:
        self.beam, self.view = beam, ffi.new("dk_particles *")

    def locate(self, name: str) -> tuple[CData, tuple[int, ...], np.dtype[Any]]:
        """The memory, shape and type of an array, or of all six "coordinates"."""
        view = self.view
        if name == "coordinates":
            return view.coordinate[0], (len(COORDINATES), view.count), DTYPES["x"]
        memory = getattr(view, name) if name in LOSSES else view.coordinate[COORDINATES.index(name)]
        return memory, (view.count,), DTYPES[name]

    def host_view(self, name: str) -> NDArray[Any]:
        memory, shape, dtype = self.locate(name)
        owner = ffi.gc(memory, lambda _: self)
        array = np.frombuffer(ffi.buffer(owner, math.prod(shape) * dtype.itemsize), dtype)
        array.flags.writeable = name not in LOSSES
        return array.reshape(shape)
