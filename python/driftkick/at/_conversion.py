"""Whole lattices from pyAT and to it."""

import os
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
    import tempfile

    import at

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "to_at.json")
        _lattice_files.write(
            "to_at", lattice._snapshot(), path, None, name, rf, radiation, apertures
        )
        ring = at.load_lattice(path)
    del ring.in_file
    return ring
