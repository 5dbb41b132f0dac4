"""The dk_bunch_def of a Gaussian bunch, but for its count and seed."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._c import CData, check, ffi, lib
from ._structs import COORDINATES, choose, real_array
from .errors import InputError
from .optics import Optics

Sizes = Mapping[str, float] | ArrayLike
Planes = float | tuple[float | None, float | None] | None

_PLACES = {name: place for place, name in enumerate(COORDINATES)}


def _six(name: str, sizes: Sizes | None) -> list[float]:
    values = [0.0] * len(COORDINATES)
    if isinstance(sizes, Mapping):
        for key, value in sizes.items():
            values[choose(f"a key of {name}", key, _PLACES)] = value
    elif sizes is not None:
        array = real_array(name, sizes)
        if array.shape != (len(values),):
            raise InputError(f'{name} takes six numbers, or some by name as in {{"x": 1e-4}}')
        values = array.tolist()
    return values


def _planes(value: Any) -> tuple[float | None, float | None]:
    x, y = value if np.ndim(value) else (value, value)
    return x, y


def gaussian(sigma: Sizes | None, mean: Sizes | None) -> CData:
    return ffi.new("dk_bunch_def *", {"sigma": _six("sigma", sigma), "mean": _six("mean", mean)})


def matched(
    optics: Optics,
    element: int,
    emittance: Planes,
    normalised: Planes,
    energy_spread: float | None,
    bunch_length: float | None,
    mean: Sizes | None,
) -> CData:
    given = [*_planes(emittance), *_planes(normalised), energy_spread, bunch_length]
    if any(size is not None and math.isnan(size) for size in given):
        raise InputError("a bunch's sizes cannot be NaN")
    ex, ey, nx, ny, spread, length = (math.nan if size is None else size for size in given)
    sizes = ffi.new("dk_bunch_sizes *", (element, (ex, ey), (nx, ny), spread, length))
    match, damped = ffi.new("dk_match_def *"), ffi.new("bool *")
    check(lib.dk_optics_choose_match(optics._pointer, sizes, match, damped))
    if not damped[0] and given == [None] * len(given):
        raise InputError("the lattice has no equilibrium beam, so give the emittance")
    bunch = ffi.new("dk_bunch_def *")
    check(lib.dk_optics_match_bunch(optics._pointer, match, bunch))
    bunch.mean = [a + b for a, b in zip(bunch.mean, _six("mean", mean), strict=True)]
    return bunch
