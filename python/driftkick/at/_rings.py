"""The rings that have been seen, converted and ready to track.

Each is known by its image, which is a copy of its numbers, so no object of pyAT's is kept alive."""

from copy import copy
from typing import Any, NamedTuple

from .. import _at, parts
from .._c import CData, check, ffi, lib
from .._handle import create
from .._places import Store
from ..errors import InputError

_MOST_KEPT = 8
_ELECTRON_MASS: float = parts.Reference.of("electron").mass


class Reference(NamedTuple):
    energy: float  # [eV]; 0 if unknown
    mass: float  # [eV]
    charge: float  # [e]


def reference_of(ring: object, energy: float | None, particle: Any) -> Reference:
    """The ring's, unless they are given. pyAT's "relativistic" particle is an electron."""
    if energy is None:
        energy = getattr(ring, "energy", 0.0)
    if particle is None:
        particle = getattr(ring, "particle", None)
    if particle is None:
        return Reference(float(energy), _ELECTRON_MASS, -1.0)
    if not hasattr(particle, "rest_energy"):
        raise TypeError(f"the particle must be an at.Particle, not {particle!r}")
    mass = float(particle.rest_energy) or _ELECTRON_MASS
    return Reference(float(energy), mass, float(particle.charge))


def address(pointer: CData) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def convert(image: bytearray, reference: Reference, old: "Ring | None" = None) -> CData:
    """A new lattice, which takes from `old` the elements that it can."""
    definition = ffi.new("dk_lattice_def *", lib.dk_lattice_def_default())
    definition.reference = {**reference._asdict(), "light_speed": True}
    lattice = create("lattice", lib.dk_lattice_create, definition)
    source = (address(old.lattice), old.image) if old else (0, bytearray())
    check(_at.convert(address(lattice), image, *source))
    return lattice


class Ring:
    """It serves one call at a time: `take` lends it, and `put_back` ends that."""

    def __init__(self, image: bytearray, count: int, reference: Reference, old: "Ring | None"):
        self.lattice = convert(image, reference, old)
        self.store = Store(self.lattice)
        self.image, self.count, self.reference = image, count, reference
        self.owner = 0  # the id of the list last seen; only a hint, as ids are used again
        self.beam_monitors: list[int] = []


# The latest is last. Each operation on it is atomic, so threads and forks need no lock.
_idle: dict[Ring, bool] = {}


def _beam_monitors(elements: list[Any], image: bytearray) -> list[int]:
    if b"MomentsPass\0" not in image:
        return []
    methods = [element.PassMethod for element in elements]
    if "SliceMomentsPass" in methods:
        index = methods.index("SliceMomentsPass")
        raise InputError(
            f"element {index} ({elements[index].FamName}): SliceMoments is not supported; "
            "remove it, or name its place in refpts"
        )
    return [index for index, method in enumerate(methods) if method == "BeamMomentsPass"]


def take(elements: list[Any], owner: int, reference: Reference) -> Ring:
    """One with these very elements, or else the owner's, brought up to date, or else a new one."""
    image = _at.take_image(elements)
    known = [ring for ring in reversed(list(_idle)) if ring.reference == reference]
    for ring in known:
        if ring.image == image and _idle.pop(ring, False):
            ring.owner = owner
            return ring
    old = next((ring for ring in known if ring.owner == owner and _idle.pop(ring, False)), None)
    if old and old.count == len(elements):
        ring = copy(old)  # another thread may still be comparing with the old image
        check(_at.convert(address(ring.lattice), image, address(ring.lattice), ring.image))
        ring.image = image
    else:
        ring = Ring(image, len(elements), reference, old)
    ring.owner, ring.beam_monitors = owner, _beam_monitors(elements, image)
    return ring


def put_back(ring: Ring) -> None:
    _idle[ring] = True
    for oldest in list(_idle)[:-_MOST_KEPT]:
        _idle.pop(oldest, False)
