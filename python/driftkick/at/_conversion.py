"""Whole lattices from pyAT and to it."""

import os
import tempfile
import warnings
from collections.abc import Iterable
from typing import Any

from .. import _at, _lattice_files
from .._c import lib
from .._physics import Radiation
from .._structs import whole
from ..errors import DriftkickWarning
from ..lattice import Lattice
from . import _rings


def from_at(
    ring: Iterable[Any], *, periods: int | None = None, energy: float | None = None
) -> Lattice:
    """A copy of a pyAT lattice or of a list of its elements, as `load` gives from its saved file.

    It is the whole ring: `periods` copies of the cell, by default the ring's periodicity.
    `energy` [eV] replaces the ring's. The reader's notes become warnings."""
    elements = list(ring)
    if periods is None:
        periods = getattr(ring, "periodicity", 1)
    copies = whole("periods", periods, 1, lib.DK_MAX_ELEMENTS // max(len(elements), 1))
    reference = _rings.reference_of(ring, energy, None)
    lattice = Lattice._of(_rings.convert(_at.take_image(elements) * copies, reference))
    for note in lattice.notes:
        warnings.warn(f"from_at: {note}", DriftkickWarning, stacklevel=2)
    return lattice


class _Scratch(os.PathLike[str]):
    """A file that warnings call by the function's name."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, "to_at.json")

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return "to_at"


def to_at(
    lattice: Lattice,
    *,
    name: str | None = None,
    rf: bool | None = None,
    radiation: Radiation | None = None,
    apertures: bool | None = None,
) -> Any:
    """An at.Lattice, as pyAT reads what `Lattice.save` writes. What is changed is a warning."""
    if not isinstance(lattice, Lattice):
        raise TypeError(f"to_at takes a driftkick.Lattice, not {type(lattice)}")
    import at

    with tempfile.TemporaryDirectory() as folder:
        path = _Scratch(folder)
        _lattice_files.write(lattice._snapshot(), path, None, name, rf, radiation, apertures)
        ring = at.load_lattice(os.fspath(path))
    del ring.in_file
    return ring
