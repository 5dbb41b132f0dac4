"""A lattice as it was at one moment. Results keep one, so that later edits leave them alone."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._c import CData, lib
from ._handle import create
from ._places import pack, unpack
from .parts import Reference, reference_of
from .table import Table, from_c


class Origin(NamedTuple):
    """Where a beam is, as a particle file has it."""

    element: int = 0
    s: float = 0.0
    at_end: bool = False
    reference: Reference | None = None
    turn_length: float = 0.0


class Snapshot:
    """Nothing changes it, so any thread may use it."""

    def __init__(self, lattice: CData) -> None:
        self.pointer = create("lattice", lib.dk_lattice_copy, lattice)
        self.revision: int = lib.dk_lattice_revision(lattice)

    def __getstate__(self) -> bytes:
        return pack(self.pointer)

    def __setstate__(self, state: bytes) -> None:
        self.pointer = unpack(state)

    @cached_property
    def count(self) -> int:
        return int(lib.dk_lattice_count(self.pointer))

    @cached_property
    def is_ring(self) -> bool:
        return bool(lib.dk_lattice_is_ring(self.pointer))

    @cached_property
    def layout(self) -> Table:
        return from_c(lib.dk_lattice_table, self.pointer)

    @cached_property
    def names(self) -> NDArray[Any]:
        """At each element's entrance, and at the end."""
        return np.append(self.layout.get("name", []), "end")

    @cached_property
    def s(self) -> NDArray[Any]:
        """Likewise [m]."""
        return np.append(0.0, self.layout.get("s", []))

    @cached_property
    def _start(self) -> Origin:
        reference = reference_of(self.pointer)
        return Origin(reference=reference, turn_length=lib.dk_lattice_length(self.pointer))

    def origin(self, element: int) -> Origin:
        s = lib.dk_place_of(self.pointer, element, 0).s
        return Origin(element, s, element == self.count, *self._start[3:])
