"""Addresses are those of C objects, and the first int of each result is a dk_status."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

def take_image(elements: list[Any], /) -> bytearray:
    """All that the AT reader may ask of the elements. Images join as their lists do."""

def convert(lattice: int, image: bytearray, old_lattice: int, old_image: bytearray, /) -> int:
    """Fill an empty lattice, or bring the old one up to date if their lengths agree."""

def load(beam: int, particles: NDArray[np.float64], element: int, /) -> tuple[int, int]:
    """Also counts those that are not finite, which are lost in `element`."""

def unload(
    beam: int, particles: NDArray[np.float64], records: NDArray[np.float64], losses: Any, /
) -> int:
    """Also puts the records in AT's form, and fills the loss map unless that is empty."""
