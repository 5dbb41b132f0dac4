"""Particle tracking and optics for accelerators, on CPU vectors and GPUs."""

from ._c import lib as _lib
from ._c import text as _text

__version__ = _text(_lib.dk_version())
