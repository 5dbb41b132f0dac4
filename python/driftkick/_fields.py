"""How each attribute of an element is read from a dk_element, and written into a draft of one."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

import numpy as np

from ._c import CData, encode, ffi, lib, text
from ._structs import Array, frozen, members, real_array, to_c, to_python, whole
from .errors import InputError
from .parts import Aperture

if TYPE_CHECKING:
    from .element import Element

T = TypeVar("T")

ELEMENT = ffi.typeof("dk_element")
MULTIPOLES = ("normal", "skew", "normal_phase", "skew_phase")  # each has order + 1 numbers


class Draft:
    """A changed copy of a dk_element, which keeps alive what it newly points to."""

    def __init__(self, element: CData) -> None:
        self.element = ffi.new("dk_element *", element)
        self._kept: list[CData] = []

    def keep(self, memory: CData) -> CData:
        self._kept.append(memory)
        return memory

    def multipoles(self, name: str) -> list[float]:
        pointer = getattr(self.element, name)
        return ffi.unpack(pointer, self.element.order + 1) if pointer else []

    def set_multipoles(self, name: str, values: list[float]) -> None:
        """All four arrays get the length of the longest, less any zeros past `values`."""
        arrays = {n: values if n == name else self.multipoles(n) for n in MULTIPOLES}
        used = [i + 1 for array in arrays.values() for i, value in enumerate(array) if value]
        size = max(len(values), *used, 1)
        self.element.order = size - 1
        for n, array in arrays.items():
            memory = self.keep(ffi.new(f"double[{size}]", array[:size])) if array else ffi.NULL
            setattr(self.element, n, memory)


class Field(Generic[T]):
    """A member of dk_element, at `path` if that is not the attribute's name.

    `cls` is the dataclass of a structure."""

    def __init__(self, *path: str | int, cls: type | None = None) -> None:
        self.path, self.cls = path, cls

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.path, self.ctype = name, self.path or (name,), ELEMENT
        for step in self.path:
            self.ctype = members(self.ctype)[step] if isinstance(step, str) else self.ctype.item

    @overload
    def __get__(self, element: None, owner: type) -> Self: ...
    @overload
    def __get__(self, element: Element, owner: type) -> T: ...
    def __get__(self, element: Element | None, owner: type) -> Self | T:
        return self if element is None else element._places.get(self)[0]

    def __set__(self, element: Element, value: object) -> None:
        element._places.set({self: [value]})

    def read(self, element: CData) -> Any:
        for step in self.path:
            element = getattr(element, step) if isinstance(step, str) else element[step]
        return self.decode(element)

    def decode(self, member: CData) -> Any:
        return to_python(member, self.ctype, self.cls)

    def encode(self, draft: Draft, value: Any) -> Any:
        return to_c(self.name, value, self.ctype)

    def write(self, draft: Draft, value: Any) -> None:
        ffi.addressof(draft.element, *self.path)[0] = self.encode(draft, value)

    def depth(self) -> int:
        """The number of axes of one element's value."""
        return int(self.ctype.kind == "array")


class Name(Field[str]):
    def decode(self, member: CData) -> Any:
        return text(member)

    def encode(self, draft: Draft, value: Any) -> Any:
        if not isinstance(value, str):
            raise TypeError(f"a name is a str, not {value!r}")
        return draft.keep(encode(value))


class Part(Field[T | None]):
    """A structure that an element may lack."""

    def decode(self, member: CData) -> Any:
        return to_python(member, self.ctype.item, self.cls) if member else None

    def encode(self, draft: Draft, value: Any) -> Any:
        if value is None:
            return ffi.NULL
        return draft.keep(ffi.new(self.ctype, to_c(self.name, value, self.ctype.item)))


class Opening(Part[Aperture]):
    def decode(self, member: CData) -> Any:
        aperture = super().decode(member)
        if aperture is None or not member.vertex_count:
            return aperture
        xy = ffi.unpack(member.vertices, 2 * member.vertex_count)
        return dataclasses.replace(aperture, vertices=tuple(zip(xy[::2], xy[1::2], strict=True)))

    def encode(self, draft: Draft, value: Any) -> Any:
        aperture = super().encode(draft, value)
        if aperture and len(value.vertices):
            vertices = _shaped("vertices", value.vertices, (len(value.vertices), 2))
            aperture.vertices = draft.keep(ffi.new("double[]", vertices))
            aperture.vertex_count = len(vertices) // 2
        return aperture


def _shaped(name: str, values: object, shape: tuple[int, ...]) -> list[float]:
    array = real_array(name, values)
    if array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}; it must be {shape}")
    flat: list[float] = array.ravel().tolist()
    return flat


class Numbers(Field[Array | None]):
    """An array of a fixed shape that an element may lack."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.shape = shape

    def decode(self, member: CData) -> Any:
        if not member:
            return None
        return frozen(np.reshape(ffi.unpack(member, math.prod(self.shape)), self.shape))

    def encode(self, draft: Draft, value: Any) -> Any:
        if value is None:
            return ffi.NULL
        return draft.keep(ffi.new("double[]", _shaped(self.name, value, self.shape)))

    def depth(self) -> int:
        return len(self.shape)


class Multipoles(Field[Array]):
    def read(self, element: CData) -> Any:
        pointer, size = getattr(element, self.name), element.order + 1
        return frozen(ffi.unpack(pointer, size) if pointer else np.zeros(size))

    def write(self, draft: Draft, value: Any) -> None:
        size = whole(f"the length of {self.name}", np.size(value), 0, lib.DK_MAX_ORDER + 1)
        draft.set_multipoles(self.name, _shaped(self.name, value, (size,)))

    def depth(self) -> int:
        return 1


class Strength(Field[float]):
    """MAD's k: n! times normal[n] or skew[n], and for `integrated` over the length too."""

    def __init__(self, array: str, order: int, integrated: bool = False) -> None:
        super().__init__(array)
        self.array, self.order, self.integrated = array, order, integrated
        self.factorial = math.factorial(order)

    def scale(self, element: CData) -> float:
        thin = element.kind in (lib.DK_THIN_MAGNET, lib.DK_RF_MULTIPOLE)
        if thin and not self.integrated:
            raise InputError(f"{text(element.name)} is thin, so its strength is {self.name}l")
        return self.factorial * (element.length if self.integrated and not thin else 1)

    def stored(self, element: CData, array: str) -> float:
        pointer = getattr(element, array)
        return pointer[self.order] if pointer and self.order <= element.order else 0.0

    def read(self, element: CData) -> Any:
        stored = self.stored(element, self.array)
        return stored and stored * self.scale(element)

    def pair(self, element: CData, value: float) -> tuple[float, float]:
        """normal[n] and skew[n] with this strength."""
        scale = self.scale(element)
        if element.kind not in (lib.DK_MAGNET, lib.DK_THIN_MAGNET) or not scale:
            raise InputError(
                f"{text(element.name)} has no {self.name}: it is no magnet, or has no length"
            )
        stored = value / scale
        if not math.isfinite(stored):
            raise InputError(f"{self.name} of {text(element.name)} must be finite, not {value}")
        if self.array == "normal":
            return stored, self.stored(element, "skew")
        return self.stored(element, "normal"), stored

    def write(self, draft: Draft, value: Any) -> None:
        values = draft.multipoles(self.array)
        values += [0.0] * (self.order + 1 - len(values))
        values[self.order] = self.pair(draft.element, value)[self.array == "skew"]
        draft.set_multipoles(self.array, values)


def in_order(fields: Iterable[Field[Any]]) -> list[Field[Any]]:
    """Members come before their aliases, such as `k1l`, which rests on the length."""
    return sorted(fields, key=lambda field: field.path != (field.name,))
