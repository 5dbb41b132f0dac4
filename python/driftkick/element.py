"""Elements and families of them. Both are live views of their places in a lattice."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, final, overload

import numpy as np
from numpy.typing import NDArray

from ._c import CData, encode, ffi, lib
from ._fields import Draft, Field, Multipoles, Name, Numbers, Opening, Part, Strength, in_order
from ._places import Places, Store, new_lattice, pack, unpack
from ._structs import choose, frozen, unknown, words
from .errors import InputError
from .parts import Aperture, Cavity, Face, Frame, Integrator, Patch, StraightBody


@final
class Element:
    """One element, with the fields of `dk_element` in SI units and eV, and some of MAD's names.

    `ring[3].k1 = 0.2` changes the ring. One that is built, copied or unpickled stands alone, and a
    lattice takes a copy of it. Arrays and parts are read-only: assign a whole new one.
    """

    __slots__ = ("_places",)
    _places: Places

    name = Name()
    kind = Field[str]()
    length = Field[float]()
    tilt = Field[float]()
    aperture = Opening(cls=Aperture)
    misalignment = Part[Patch](cls=Patch)
    entrance = Part[Frame](cls=Frame)
    exit = Part[Frame](cls=Frame)
    drift = Field[str]()

    normal = Multipoles()
    skew = Multipoles()
    k0, k1, k2, k3 = (Strength("normal", n) for n in range(4))
    k0s, k1s, k2s, k3s = (Strength("skew", n) for n in range(4))
    k0l, k1l, k2l, k3l = (Strength("normal", n, integrated=True) for n in range(4))
    k0sl, k1sl, k2sl, k3sl = (Strength("skew", n, integrated=True) for n in range(4))
    angle = Field[float]()
    vertical_angle = Field[float]()
    kick = Field[tuple[float, float]]()
    hkick, vkick = (Field[float]("kick", n) for n in range(2))
    solenoid = Field[float]()
    field_scale = Field[float]()
    dipole_error = Field[float]()
    thin_length = Field[float]()

    gap = Field[float]()
    faces = Field[tuple[Face, Face]](cls=Face)
    e1, e2 = (Field[float]("faces", n, "angle") for n in range(2))
    fint, fintx = (Field[float]("faces", n, "fringe_integral") for n in range(2))
    quad_fringe_integrals = Numbers(10)

    model = Field[str]()
    steps = Field[int]()
    integrator = Field[Integrator](cls=Integrator)
    straight_body = Part[StraightBody](cls=StraightBody)
    path = Field[str]()
    first_order = Field[bool]()
    radiation = Field[str]()
    radiation_exempt = Field[bool]()

    cavity = Field[Cavity](cls=Cavity)
    voltage = Field[float]("cavity", "voltage")
    frequency = Field[float]("cavity", "frequency")
    time_lag = Field[float]("cavity", "time_lag")
    phase_lag = Field[float]("cavity", "phase_lag")
    energy_change = Field[float]()
    normal_phase = Multipoles()
    skew_phase = Multipoles()

    matrix = Numbers(6, 6)
    offset = Numbers(6)
    tensor = Numbers(6, 6, 6)
    matrix_coordinates = Field[str]()
    patch = Part[Patch](cls=Patch)

    def __init__(self, kind: str, name: str, length: float = 0.0, **fields: Any) -> None:
        """`kind` is "marker", "drift", "magnet", "thin_magnet", "cavity" or another of C's."""
        self._build(_default_of(kind), name=name, length=length, **fields)

    def _build(self, start: CData, **fields: Any) -> None:
        draft = Draft(start)
        for field in in_order(map(field_named, fields)):
            field.write(draft, fields[field.name])
        self._places = Places(Store(new_lattice([draft.element])), (0,))

    @staticmethod
    def _at(place: Places) -> Element:
        element = Element.__new__(Element)
        element._places = place
        return element

    @property
    def index(self) -> int:
        """Its place in its lattice, from 0."""
        return self._places.indices[0]

    def update(self, **fields: Any) -> None:
        """Set several fields at once. If any is refused, none changes."""
        self._places.set({field_named(name): [value] for name, value in fields.items()})

    def copy(self, **fields: Any) -> Element:
        """One that stands alone, with these fields changed."""
        element = Element._at(Places(Store(self._places.copy()), (0,)))
        element.update(**fields)
        return element

    def __getstate__(self) -> bytes:
        return pack(self._places.copy())

    def __setstate__(self, state: bytes) -> None:
        self._places = Places(Store(unpack(state)), (0,))

    def _differences(self, other: Callable[[str], Any]) -> list[str]:
        def plain(value: Any) -> Any:
            return np.trim_zeros(value.ravel(), "b").tolist() if hasattr(value, "ravel") else value

        return [n for n in _STORED if plain(getattr(self, n)) != plain(other(n))]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Element):
            return NotImplemented
        return not self._differences(lambda name: getattr(other, name))

    def __repr__(self) -> str:
        """The call that builds it."""
        plain = _default_of(self.kind)
        changed = self._differences(lambda name: FIELDS[name].read(plain))
        values = {name: getattr(self, name) for name in changed if name != "name"}
        shown = [f"{n}={v.tolist() if hasattr(v, 'ravel') else v!r}" for n, v in values.items()]
        return f"Element({', '.join([repr(self.kind), repr(self.name), *shown])})"


_NO_NAME = encode("")
FIELDS = {name: field for name, field in vars(Element).items() if isinstance(field, Field)}
_STORED = [name for name, field in FIELDS.items() if field.path == (name,)]  # the rest are aliases


def _default_of(kind: str) -> CData:
    number = choose("kind", kind, words(ffi.typeof("dk_element_kind")))
    return lib.dk_element_default(number, _NO_NAME, 0)


def field_named(name: str) -> Field[Any]:
    if name not in FIELDS:
        raise AttributeError(unknown("element field", name, FIELDS))
    return FIELDS[name]


@final
class Family(Sequence[Element]):
    """Several elements of a lattice, as `ring["QF*"]` gives them.

    A field reads as an array with a value for each. It takes one value for all, or one for each.
    """

    __slots__ = ("_places",)
    _places: Places

    def __init__(self, places: Places) -> None:
        object.__setattr__(self, "_places", places)

    @property
    def indices(self) -> NDArray[np.intp]:
        """Their places in the lattice."""
        return np.array(self._places.indices, np.intp)

    def __len__(self) -> int:
        return len(self._places.indices)

    @overload
    def __getitem__(self, which: int | np.integer[Any]) -> Element: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | NDArray[Any]) -> Family: ...
    def __getitem__(self, which: Any) -> Element | Family:
        if isinstance(which, int | np.integer):
            return Element._at(self._places.part((self._places.indices[int(which)],)))
        return Family(self._places.part(self.indices[which].tolist()))

    def __iter__(self) -> Iterator[Element]:
        return (self[n] for n in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        field = field_named(name)
        values = self._places.get(field)
        if isinstance(field, Part | Numbers | Multipoles) or field.cls:
            return tuple(values)
        return frozen(values)

    def __setattr__(self, name: str, value: Any) -> None:
        self.update(**{name: value})

    def update(self, **fields: Any) -> None:
        """Set several fields at once. If any value is refused, nothing changes."""
        changes = {field_named(name): value for name, value in fields.items()}
        self._places.set({field: self._spread(field, value) for field, value in changes.items()})

    def _spread(self, field: Field[Any], value: Any) -> Sequence[Any]:
        if _depth(value) <= field.depth():
            return [value] * len(self)
        if len(value) != len(self):
            raise InputError(f"{field.name} has {len(value)} values for {len(self)} elements")
        return value.tolist() if isinstance(value, np.ndarray) else list(value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *FIELDS]

    def __reduce__(self) -> tuple[Any, ...]:
        return _family_of, (pack(self._places.copy()),)

    def __repr__(self) -> str:
        names = list(dict.fromkeys(self.name.tolist()))
        listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        return f"<Family of {len(self)} elements: {listed}>"


def _depth(value: Any) -> int:
    if isinstance(value, list | tuple | range):
        return 1 + max(map(_depth, value), default=0)
    return int(getattr(value, "ndim", 0))


def _family_of(packed: bytes) -> Family:
    lattice = unpack(packed)
    return Family(Places(Store(lattice), range(lib.dk_lattice_count(lattice))))
