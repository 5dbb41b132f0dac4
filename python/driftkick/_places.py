"""Some places in a lattice, and the reading and editing of the elements there."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._c import CData, check, ffi, lib
from ._fields import Draft, Field, Strength, in_order
from ._handle import Handle, create
from .errors import InputError, StateError


class Store:
    """A dk_lattice, and what has been worked out for it."""

    __slots__ = ("found", "handle", "numbering", "trackers")

    def __init__(self, pointer: CData) -> None:
        self.handle = Handle("lattice", pointer)
        self.numbering = object()  # another once the elements have other indices
        self.found: dict[str, tuple[int, ...]] = {}  # by pattern
        self.trackers: dict[tuple[Any, ...], CData] = {}  # idle ones, by context and physics

    def renumber(self) -> None:
        self.numbering = object()
        self.found.clear()


def call_all(function: Callable[..., int], calls: Sequence[tuple[Any, ...]]) -> None:
    """Up to the first failure. The loop is not in Python, so Ctrl-C cannot cut it short."""
    check(next(filter(None, itertools.starmap(function, calls)), lib.DK_OK))


def new_lattice(elements: Sequence[CData] = ()) -> CData:
    """An electron lattice of unknown energy, with checked copies of these."""
    defaults = ffi.new("dk_lattice_def *", lib.dk_lattice_def_default())
    lattice = create("lattice", lib.dk_lattice_create, defaults)
    for element in elements:
        check(lib.dk_lattice_append(lattice, element))
    return lattice


def pack(lattice: CData) -> bytes:
    size = ffi.new("size_t *")
    check(lib.dk_lattice_pack(lattice, ffi.NULL, 0, size))
    packed = bytearray(size[0])
    check(lib.dk_lattice_pack(lattice, ffi.from_buffer(packed), len(packed), size))
    return bytes(packed)


def unpack(packed: bytes) -> CData:
    return create("lattice", lib.dk_lattice_unpack, ffi.from_buffer(packed), len(packed))


class Places:
    """Indices that are refused once elements have been inserted or removed."""

    __slots__ = ("_numbering", "indices", "store")

    def __init__(self, store: Store, indices: Sequence[int], numbering: object = None) -> None:
        self.store, self.indices = store, indices
        self._numbering = numbering or store.numbering

    def part(self, indices: Sequence[int]) -> Places:
        return Places(self.store, indices, self._numbering)

    def _elements(self, lattice: CData) -> list[CData]:
        """Borrowed, while the lock is held."""
        get = lib.dk_lattice_element
        elements = [get(lattice, index) for index in self.indices]
        if self._numbering is not self.store.numbering or not all(elements):
            raise StateError("elements have been inserted or removed since; look it up again")
        return elements

    def checked(self, store: Store) -> Sequence[int]:
        """The indices, if they hold in this lattice."""
        if store is not self.store:
            raise InputError("the element is not in this lattice; look it up there by its name")
        with store.handle.lock:
            self._elements(store.handle.shared())
        return self.indices

    def definition(self) -> CData:
        """The lattice's dk_lattice_def, for another that starts with these elements."""
        handle, first = self.store.handle, self.indices[0] if self.indices else 0
        with handle.lock:
            definition = ffi.new("dk_lattice_def *", lib.dk_lattice_get_def(handle.shared()))
            definition.reference = lib.dk_lattice_reference_at(handle.shared(), first)
        if first:
            definition.initial = ffi.new("dk_initial *")[0]
        return definition

    def append_to(self, other: CData) -> CData:
        handle = self.store.handle
        with handle.lock:
            lattice = handle.shared()
            for element in self._elements(lattice):
                check(lib.dk_lattice_append(other, element))
        return other

    def copy(self) -> CData:
        """A new dk_lattice of these elements."""
        return self.append_to(new_lattice())

    def get(self, field: Field[Any]) -> list[Any]:
        handle = self.store.handle
        with handle.lock:
            lattice = handle.shared()
            return [field.read(element) for element in self._elements(lattice)]

    def set(self, changes: Mapping[Field[Any], Sequence[Any]]) -> None:
        """A value for each field and element. If any is refused, nothing changes."""
        handle = self.store.handle
        with handle.lock:
            lattice = handle.alone()
            elements = self._elements(lattice)
            field = next(iter(changes), None)
            if len(changes) == 1 and isinstance(field, Strength):
                pairs = map(field.pair, elements, changes[field])
                calls = [
                    (lattice, i, field.order, *p) for i, p in zip(self.indices, pairs, strict=True)
                ]
                call_all(lib.dk_lattice_set_strength, calls)
            else:
                self._replace(lattice, elements, changes)

    def _replace(
        self, lattice: CData, elements: list[CData], changes: Mapping[Field[Any], Sequence[Any]]
    ) -> None:
        drafts = [Draft(element[0]) for element in elements]
        for field in in_order(changes):
            for draft, value in zip(drafts, changes[field], strict=True):
                field.write(draft, value)
        if any(field.name == "name" for field in changes):
            self.store.found.clear()
        if len(drafts) == 1:
            check(lib.dk_lattice_replace(lattice, self.indices[0], drafts[0].element))
            return
        checked = new_lattice([draft.element for draft in drafts])
        calls = [
            (lattice, i, lib.dk_lattice_element(checked, n)) for n, i in enumerate(self.indices)
        ]
        call_all(lib.dk_lattice_replace, calls)
