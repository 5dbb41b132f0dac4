"""From the ways that users name elements to their indices. The caller holds the lattice's lock."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._c import encode, lib
from ._places import Places, Store
from ._structs import unknown
from .element import Element, Family
from .errors import NotFoundError


def _count(store: Store) -> int:
    return int(lib.dk_lattice_count(store.handle.shared()))


def _all(store: Store) -> Family:
    return Family(Places(store, range(_count(store))))


def _matching(store: Store, pattern: str) -> tuple[int, ...]:
    lattice = store.handle.shared()
    if pattern not in store.found:
        encoded, count, found = encode(pattern), _count(store), [-1]
        while (index := lib.dk_lattice_find(lattice, encoded, found[-1] + 1)) < count:
            found.append(index)
        if len(found) == 1:
            raise NotFoundError(unknown("element", pattern, set(_all(store).name.tolist())))
        store.found[pattern] = tuple(found[1:])
    return store.found[pattern]


def _is_mask(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, bool | np.bool_) for item in items)


def index_of(store: Store, index: Any, past_end: bool = False) -> int:
    if isinstance(index, bool | np.bool_):
        raise TypeError(f"{index} names no element; give an index, a name or a pattern")
    number, count = operator.index(index), _count(store)
    if not -count <= number < count + past_end:
        raise IndexError(f"there is no element {number}: the lattice has {count}")
    return number + count if number < 0 else number


def indices_of(store: Store, which: Any, as_places: bool = False) -> Sequence[int]:
    """Places are entrances: they include the end, and have the command line's words."""
    if isinstance(which, str):
        if as_places and which == "monitors":
            return np.flatnonzero(_all(store).kind == "monitor").tolist()
        if as_places and which in ("start", "end"):
            return (0 if which == "start" else _count(store),)
        return _matching(store, which)
    if isinstance(which, slice):
        return range(_count(store))[which]
    if isinstance(which, Element | Family):
        return which._places.checked(store)
    if not isinstance(which, Iterable):
        return (index_of(store, which, as_places),)
    items = which.tolist() if isinstance(which, np.ndarray) and which.ndim else list(which)
    if set(map(type, items)) == {int} and 0 <= min(items) <= max(items) < _count(store) + as_places:
        return items
    if not _is_mask(items):
        return [index for item in items for index in indices_of(store, item, as_places)]
    if not 0 <= len(items) - _count(store) <= as_places:
        raise IndexError(f"the mask has {len(items)} values for {_count(store)} elements")
    return [index for index, chosen in enumerate(items) if chosen]
