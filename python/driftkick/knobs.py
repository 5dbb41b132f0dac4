"""What changes many elements at once: a file's variables, and knobs of one's own."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import check, encode, ffi, lib, texts
from .errors import InputError, NotFoundError, StateError

if TYPE_CHECKING:
    from .lattice import Lattice

Target = str | tuple[str | int, str]


class Variables(Mapping[str, float]):
    """Those of a lattice's file. Setting one rebuilds the elements that depend on it."""

    __slots__ = ("_lattice",)

    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice

    def __getitem__(self, name: str) -> float:
        handle, value = self._lattice._store.handle, ffi.new("double *")
        with handle.lock:
            status = lib.dk_lattice_get_variable(handle.shared(), encode(str(name)), value)
            check(status, NotFoundError)
        return float(value[0])

    def __setitem__(self, name: str, value: float) -> None:
        store = self._lattice._store
        with store.handle.lock:
            lattice = store.handle.alone()
            count = lib.dk_lattice_count(lattice)
            store.found.clear()
            try:
                check(lib.dk_lattice_set_variable(lattice, encode(str(name)), value))
            except InputError:
                self[name]  # an unknown name has an exception of its own
                raise
            finally:
                if lib.dk_lattice_count(lattice) != count:
                    store.renumber()

    def update(self, values: Mapping[str, float] | None = None, /, **more: float) -> None:
        changes = {**(values or {}), **more}
        for name in changes:
            self[name]  # so that a misspelt one changes nothing
        for name, value in changes.items():
            self[name] = value

    def _names(self) -> list[str]:
        return list(self._lattice._ask(partial(texts, lib.dk_lattice_variable_name)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        names = self._names()
        listed = ("..., " if len(names) > 12 else "") + ", ".join(
            names[-12:]
        )  # constants are first
        return f"<{len(names)} variables{': ' if names else ''}{listed}>"


class Knob:
    """Adds `value` times a weight to each of its targets. See `Lattice.knob`."""

    __slots__ = ("_at_zero", "_last", "_lattice", "_numbering", "_value", "_weights")

    def __init__(self, lattice: Lattice, weights: Mapping[Target, Any]) -> None:
        self._lattice, self._value = lattice, 0.0
        self._numbering = lattice._store.numbering
        self._weights = {target: np.array(weight, float) for target, weight in weights.items()}
        self._at_zero = {target: self._get(target) for target in weights}
        self._last = dict(self._at_zero)

    def _get(self, target: Target) -> Any:
        if isinstance(target, str):
            return self._lattice.variables[target]
        if not isinstance(target[0], str) and self._numbering is not self._lattice._store.numbering:
            raise StateError("elements have been inserted or removed since; make the knob again")
        return getattr(self._lattice[target[0]], target[1])

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in self.__slots__}
        return state | {"_numbering": self._numbering is self._lattice._store.numbering}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._numbering = self._lattice._store.numbering if state["_numbering"] else None

    def _set(self, target: Target, value: Any) -> None:
        if isinstance(target, str):
            self._lattice.variables[target] = value
        else:
            setattr(self._lattice[target[0]], target[1], value)

    @property
    def value(self) -> float:
        """0 at first. What anything else does to the targets is kept."""
        return self._value

    @value.setter
    def value(self, value: float) -> None:
        if not math.isfinite(value):
            raise InputError(f"a knob's value must be finite, not {value}")
        with self._lattice._store.handle.lock:
            before, at_zero, last = {}, {}, {}
            try:
                for target, weight in self._weights.items():
                    now = self._get(target)
                    at_zero[target] = self._at_zero[target] + (now - self._last[target])
                    self._set(target, at_zero[target] + value * weight)
                    before[target], last[target] = now, self._get(target)
            except BaseException:
                for target, old in reversed(before.items()):
                    self._set(target, old)
                raise
            self._value, self._at_zero, self._last = float(value), at_zero, last

    def __repr__(self) -> str:
        return f"<Knob at {self._value:g} on {', '.join(map(repr, self._weights))}>"
