"""Some places in a lattice, and the reading and editing of the elements there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ._c import CData, check, ffi, lib
from ._fields import Draft, Field, Strength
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
                pairs = list(map(field.pair, elements, changes[field]))
                for index, (normal, skew) in zip(self.indices, pairs, strict=True):
                    check(lib.dk_lattice_set_strength(lattice, index, field.order, normal, skew))
            else:
                self._replace(lattice, elements, changes)

    def _replace(
        self, lattice: CData, elements: list[CData], changes: Mapping[Field[Any], Sequence[Any]]
    ) -> None:
        drafts = [Draft(element[0]) for element in elements]
        for field, values in changes.items():
            for draft, value in zip(drafts, values, strict=True):
                field.write(draft, value)
        checked = new_lattice([draft.element for draft in drafts])
        if any(field.name in ("name", "kind") for field in changes):
            self.store.found.clear()
        for n, index in enumerate(self.indices):
            check(lib.dk_lattice_replace(lattice, index, lib.dk_lattice_element(checked, n)))
