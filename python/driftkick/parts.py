"""The values that elements and lattices are made of. include/driftkick/element.h has their fields.

They are frozen: assign a new one, such as `dataclasses.replace(element.cavity, on=False)`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ._c import CData, check, encode, ffi, lib
from ._structs import read, to_c

Pair = tuple[float, float]
Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]


@dataclass(frozen=True)
class Reference:
    """The reference particle."""

    mass: float  #: rest energy [eV]
    charge: float  #: [e]
    energy: float = 0.0  #: total [eV]; 0 if unknown
    light_speed: bool = False  #: every particle moves at c, as in AT

    @staticmethod
    def of(particle: str | Pair, energy: float = 0.0) -> Reference:
        """From a name such as "proton", or from (mass [eV], charge [e])."""
        if not isinstance(particle, str):
            mass, charge = particle
            return Reference(mass, charge, energy)
        reference = ffi.new("dk_reference *", {"energy": energy})
        check(lib.dk_reference_set_particle(reference, encode(particle)))
        return read(Reference, reference)

    @property
    def beta(self) -> float:
        """v / c."""
        return float(lib.dk_reference_beta(ffi.new("dk_reference *", reference_to_c(self))))


def reference_to_c(reference: Reference) -> CData:
    return to_c("reference", reference, ffi.typeof("dk_reference"))


def reference_of(lattice: CData) -> Reference:
    """At the start of a dk_lattice."""
    return read(Reference, lib.dk_lattice_reference_at(lattice, 0))


@dataclass(frozen=True)
class Patch:
    """Where one frame lies in another: a point r of it is at shift + rotation r."""

    shift: Vector
    rotation: Matrix

    @staticmethod
    def of(
        dx: float = 0,
        dy: float = 0,
        dz: float = 0,
        theta: float = 0,
        phi: float = 0,
        psi: float = 0,
    ) -> Patch:
        """Shifted [m], then turned by MAD's angles [rad]: z to x, z to y, and the roll, x to y."""
        return read(Patch, lib.dk_patch_of(dx, dy, dz, theta, phi, psi))


@dataclass(frozen=True)
class Aperture:
    """A particle must lie inside all that is given: a rectangle, an oval and a polygon [m]."""

    min: Pair = (-math.inf, -math.inf)
    max: Pair = (math.inf, math.inf)
    center: Pair = (0.0, 0.0)
    half_axis: Pair = (0.0, 0.0)
    exponent: int = 2  #: 2 is an ellipse, 1 a rhombus
    after_exit: bool = False
    flat: Pair = (0.0, 0.0)  #: moves the oval's quarters out, to make a racetrack
    vertices: Sequence[Pair] = ()

    @staticmethod
    def rectangle(x: float, y: float) -> Aperture:
        """From its half width and half height."""
        return Aperture(min=(-x, -y), max=(x, y))

    @staticmethod
    def ellipse(x: float, y: float) -> Aperture:
        """From its half axes."""
        return Aperture(half_axis=(x, y))


@dataclass(frozen=True)
class Frame:
    """A linear change of the six coordinates at an end of an element, as AT's T and R are."""

    shift: Vector
    matrix: Matrix


@dataclass(frozen=True)
class Face:
    """An end of a magnet."""

    angle: float = 0.0
    fringe_integral: float = 0.0
    curvature: float = 0.0
    edge: str = "brown"
    quad_fringe: str = "off"
    excess: float = 0.0
    feed_down: float = 0.0


@dataclass(frozen=True)
class Cavity:
    """The RF of an element, in V, Hz, m and rad."""

    voltage: float = 0.0
    frequency: float = 0.0
    time_lag: float = 0.0
    phase_lag: float = 0.0
    on: bool = True
    slips: bool = True
    model: str = "gap"
    end_focus: tuple[bool, bool] = (False, False)


@dataclass(frozen=True)
class Integrator:
    """Of a paraxial or exact magnet that states its steps."""

    flow: str = "drift"
    scheme: str = "forest_ruth"
    dipole: float = 0.0
    gradient: float = 0.0
    flat_field: bool = False


@dataclass(frozen=True)
class StraightBody:
    """Of a bend whose field is that of a straight magnet."""

    length: float
    angle: Pair
    offset: Pair
    path: float
