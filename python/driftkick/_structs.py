"""C structures as frozen dataclasses with the same field names, and enumerations as words."""

import dataclasses
import functools
import itertools
import operator
import typing
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._c import CData, ffi
from .errors import InputError

T = TypeVar("T")
Array = NDArray[np.float64]

COORDINATES = ("x", "px", "y", "py", "zeta", "delta")


def whole(name: str, value: Any, least: int = 0, most: int = 2**31 - 1) -> int:
    """An integer within bounds, which may be given as a float such as 1e6."""
    number = operator.index(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    if not least <= number <= most:
        raise InputError(f"{name} is {number}; it must be from {least} to {most}")
    return number


def choose(name: str, value: object, choices: Mapping[Any, T]) -> T:
    try:
        return choices[value]
    except (KeyError, TypeError):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} is {value!r}; it must be one of {listed}") from None


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not known, with the nearest that is."""
    from difflib import get_close_matches

    near = get_close_matches(str(name), list(known), n=1)
    return f"there is no {what} {name!r}" + (f"; did you mean {near[0]!r}?" if near else "")


def real_array(name: str, values: object) -> Array:
    """Any real numbers as doubles on the host; those on a GPU are copied here."""
    if hasattr(values, "__cuda_array_interface__") and hasattr(values, "__dlpack__"):
        values = np.from_dlpack(values, device="cpu", copy=True)
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return array.astype(np.float64, copy=False)


def _in_place(plain: Any, own: Any) -> Any:
    return lambda array, other: (own if array.flags.writeable else plain)(array, other)


class _Frozen(np.ndarray[Any, Any]):
    """While it is read-only, `owner.field *= 2` makes a new array, and assigns that."""

    __iadd__ = _in_place(operator.add, np.ndarray.__iadd__)
    __isub__ = _in_place(operator.sub, np.ndarray.__isub__)
    __imul__ = _in_place(operator.mul, np.ndarray.__imul__)
    __itruediv__ = _in_place(operator.truediv, np.ndarray.__itruediv__)

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def frozen(values: Any) -> NDArray[Any]:
    """A copy of a field's values. It is read-only, since a change would not reach the field."""
    array = np.array(values).view(_Frozen)
    array.flags.writeable = False
    return array


@functools.cache
def words(ctype: CData) -> dict[str, int]:
    """An enumeration's values by their names in lower case, less the prefix that all share."""
    names: dict[str, int] = ctype.relements
    shared = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    prefix = "".join(letters[0] for letters in shared).rindex("_") + 1
    return {name[prefix:].lower(): names[name] for name in sorted(names, key=names.__getitem__)}


@functools.cache
def members(ctype: CData) -> dict[str, CData]:
    return {name: field.type for name, field in ctype.fields}


@functools.cache
def dtype_of(ctype: CData) -> np.dtype[Any]:
    """Of a structure that holds only numbers and arrays of them."""
    if ctype.kind == "array":
        item = dtype_of(ctype.item)
        return np.dtype((item.base, (ctype.length, *item.shape)))
    if ctype.kind == "struct":
        return np.dtype([(name, dtype_of(field.type)) for name, field in ctype.fields], align=True)
    return np.dtype({"double": np.float64, "int64_t": np.int64}[ctype.cname])


@functools.cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)


def to_python(value: CData, ctype: CData, cls: Any = None) -> Any:
    """`cls` is the dataclass for a structure, or for the items of an array of them."""
    if ctype.kind == "enum":
        return next(word for word, number in words(ctype).items() if number == value)
    if ctype.kind == "array":
        return tuple(to_python(item, ctype.item, cls) for item in value)
    if ctype.kind != "struct":
        return value
    types, hints = members(ctype), _hints(cls)
    return cls(
        **{
            n: to_python(getattr(value, n), types[n], hints[n])
            for n in hints
            if n in types and types[n].kind != "pointer"
        }
    )


def read(cls: type[T], value: CData) -> T:
    """From a structure, or a pointer to one."""
    ctype = ffi.typeof(value)
    result: T = to_python(value, ctype.item if ctype.kind == "pointer" else ctype, cls)
    return result


def to_c(name: str, value: Any, ctype: CData) -> Any:
    """What cffi takes as the value of a field. Pointers inside a structure are left out."""
    if ctype.kind == "enum":
        return choose(name, value, words(ctype))
    if ctype.kind == "array":
        if not hasattr(value, "__len__") or len(value) != ctype.length:
            raise InputError(f"{name} takes {ctype.length} values, not {value!r}")
        return [to_c(name, item, ctype.item) for item in value]
    if ctype.kind == "struct":
        types = members(ctype)
        own = [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        if not own or not types.keys() >= set(own):
            wanted = ctype.cname.removeprefix("dk_").title().replace("_", "")
            raise TypeError(f"{name} takes a driftkick.{wanted}, not {value!r}")
        return {n: to_c(n, getattr(value, n), types[n]) for n in own if types[n].kind != "pointer"}
    if ctype.cname == "_Bool":
        return choose(name, value, {True: True, False: False})
    if ctype.cname == "int":
        return whole(name, value, -(2**31))
    if isinstance(value, str | bytes | complex) or np.ndim(value):
        raise TypeError(f"{name} takes one real number, not {value!r}")
    return float(value)
