"""Particle tracking and optics for accelerators, on CPU vectors and GPUs.

ring = driftkick.load("ring.madx")
beam = driftkick.Beam.matched(ring, 10_000)
ring.track(beam, turns=1000, moments=True).plot()
"""

from ._c import lib as _lib
from ._c import text as _text
from .at import from_at, to_at
from .beam import Beam
from .builders import (
    bend,
    cavity,
    corrector,
    drift,
    marker,
    monitor,
    multipole,
    octupole,
    quadrupole,
    sextupole,
    solenoid,
)
from .cpymad import from_cpymad
from .device import Device, devices
from .element import Element, Family
from .errors import (
    DeviceError,
    DriftkickError,
    DriftkickWarning,
    InputError,
    MissingFileError,
    NotFoundError,
    OpticsError,
    OutOfMemoryError,
    OutputError,
    StateError,
)
from .gpu_array import GpuArray
from .knobs import Knob, Variables
from .lattice import Lattice, load
from .optics import Equilibrium, Optics, TransportMaps
from .parts import Aperture, Cavity, Face, Frame, Integrator, Patch, Reference, StraightBody
from .records import MomentRecord, Moments, Record
from .table import Table, read
from .tracking import Run
from .xsuite import from_xsuite, particles_from_xsuite, particles_to_xsuite

__version__ = _text(_lib.dk_version())

__all__ = [
    "Aperture",
    "Beam",
    "Cavity",
    "Device",
    "DeviceError",
    "DriftkickError",
    "DriftkickWarning",
    "Element",
    "Equilibrium",
    "Face",
    "Family",
    "Frame",
    "GpuArray",
    "InputError",
    "Integrator",
    "Knob",
    "Lattice",
    "MissingFileError",
    "MomentRecord",
    "Moments",
    "NotFoundError",
    "Optics",
    "OpticsError",
    "OutOfMemoryError",
    "OutputError",
    "Patch",
    "Record",
    "Reference",
    "Run",
    "StateError",
    "StraightBody",
    "Table",
    "TransportMaps",
    "Variables",
    "bend",
    "cavity",
    "corrector",
    "devices",
    "drift",
    "from_at",
    "from_cpymad",
    "from_xsuite",
    "load",
    "marker",
    "monitor",
    "multipole",
    "octupole",
    "particles_from_xsuite",
    "particles_to_xsuite",
    "quadrupole",
    "read",
    "sextupole",
    "solenoid",
    "to_at",
]
