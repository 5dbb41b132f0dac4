"""pyAT's tracking functions, and conversions of its lattices. docs/pyat.md is the guide."""

from ._conversion import from_at, to_at
from ._tracking import element_track, lattice_pass, lattice_track

__all__ = ["element_track", "from_at", "lattice_pass", "lattice_track", "to_at"]
