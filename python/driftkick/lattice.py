"""A ring or a line."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack, final, overload

import numpy as np
from numpy.typing import NDArray

from . import _lattice_files, tracking
from ._c import CData, FilePath, check, encode, ffi, lib, texts
from ._handle import create
from ._physics import OpticsOptions, Radiation, optics_def
from ._places import Places, Store, call_all, new_lattice, pack, unpack
from ._selection import index_of, indices_of
from ._snapshot import Snapshot
from ._structs import Array
from .element import Element, Family
from .errors import InputError, OpticsError
from .fit import fit
from .knobs import Knob, Target, Variables
from .optics import Optics, TransportMaps, transport_maps, tunes_of
from .parts import Pair, Reference, Vector, reference_of, reference_to_c
from .table import Table, from_c

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Elements = Element | Iterable["Elements"]


@final
class Lattice:
    """A reference particle and a sequence of elements, from `load` or built.

    `ring[3]` is an Element. A name or pattern in any letter case (`ring["QF*"]`), a slice, indices
    or a mask give a Family. Both are live: setting their fields edits the lattice.
    """

    __slots__ = ("__weakref__", "_latest", "_store")

    def __init__(
        self,
        elements: Elements = (),
        *,
        particle: str | Pair | Reference | None = None,
        energy: float | None = None,
    ) -> None:
        """Copies of elements, which may be in nested lists, families or lattices.

        `particle` is a name or (mass [eV], charge [e]), and `energy` the total one [eV]. They
        default to those of the elements' own lattice, or else to an electron and unknown."""
        sources = list(_sources_of(elements))
        pointer = self._own(_copies_of(sources))._store.handle.shared()
        first: dict[Store, Places] = {}
        for source in sources:
            first.setdefault(source.store, source)
        stated = [d for d in map(Places.definition, first.values()) if d.reference.energy]
        if stated:
            check(lib.dk_lattice_set_def(pointer, stated[0]))
        if particle is None and len({(d.reference.mass, d.reference.charge) for d in stated}) > 1:
            raise InputError("the elements come from lattices of different particles; name one")
        if isinstance(particle, Reference):
            self.reference = particle
        elif particle is not None:
            self.reference = Reference.of(particle, self.energy if energy is None else energy)
        if energy is not None:
            self.energy = energy

    def _own(self, pointer: CData) -> Self:
        self._store = Store(pointer)
        self._latest: Snapshot | None = None
        return self

    @classmethod
    def _of(cls, pointer: CData) -> Self:
        return cls.__new__(cls)._own(pointer)

    def _ask(self, function: Any, *arguments: object) -> Any:
        handle = self._store.handle
        with handle.lock:
            return function(handle.shared(), *arguments)

    def _snapshot(self) -> Snapshot:
        handle = self._store.handle
        with handle.lock:
            pointer = handle.shared()
            if self._latest is None or self._latest.revision != lib.dk_lattice_revision(pointer):
                self._latest = Snapshot(pointer)
            return self._latest

    # What it is

    def __len__(self) -> int:
        return int(self._ask(lib.dk_lattice_count))

    @property
    def length(self) -> float:
        """[m]"""
        return float(self._ask(lib.dk_lattice_length))

    @property
    def is_ring(self) -> bool:
        return bool(self._ask(lib.dk_lattice_is_ring))

    @property
    def s(self) -> Array:
        """Of each element's entrance, and of the end [m]."""
        return self._snapshot().s.copy()

    @property
    def notes(self) -> list[str]:
        """What the reader would have you know."""
        return list(self._ask(lambda lattice: texts(lib.dk_lattice_note, lattice)))

    def _define(self, **fields: Any) -> None:
        handle = self._store.handle
        with handle.lock:
            definition = ffi.new("dk_lattice_def *", lib.dk_lattice_get_def(handle.alone()))
            for name, value in fields.items():
                setattr(definition, name, value)
            check(lib.dk_lattice_set_def(handle.alone(), definition))

    @property
    def reference(self) -> Reference:
        """The reference particle at the start."""
        reference: Reference = self._ask(reference_of)
        return reference

    @reference.setter
    def reference(self, reference: Reference) -> None:
        self._define(reference=reference_to_c(reference))

    @property
    def energy(self) -> float:
        """Total [eV]. When it is set, magnets keep their strengths, and cavities their voltage."""
        return self.reference.energy

    @energy.setter
    def energy(self, energy: float) -> None:
        self.reference = dataclasses.replace(self.reference, energy=energy)

    @property
    def amplitude_limit(self) -> float:
        """A particle is lost where |x|, |px|, |y|, |py| or |delta| passes it."""
        return float(self._ask(lib.dk_lattice_get_def).amplitude_limit)

    @amplitude_limit.setter
    def amplitude_limit(self, limit: float) -> None:
        self._define(amplitude_limit=limit)

    def table(self) -> Table:
        """MAD-X's columns for the elements, with `s` at each one's exit."""
        return from_c(lib.dk_lattice_table, self._snapshot().pointer)

    def to_pandas(self) -> pd.DataFrame:
        return self.table().to_pandas()

    def __repr__(self) -> str:
        if self._store.handle.closed:
            return "<Lattice, closed>"
        energy = f", {self.energy / 1e9:.9g} GeV" if self.energy else ""
        kind = "ring" if self.is_ring else "line"
        return f"<Lattice: a {kind} of {len(self):,} elements, {self.length:.9g} m{energy}>"

    # Its elements

    def _places_of(self, which: Any) -> Sequence[int]:
        with self._store.handle.lock:
            places = indices_of(self._store, which, as_places=True)
        if not places:
            raise InputError(f"{which!r} names no place in the lattice")
        return places

    @overload
    def __getitem__(self, which: int | np.integer[Any]) -> Element: ...
    @overload
    def __getitem__(self, which: str | slice | Iterable[Any] | NDArray[Any]) -> Family: ...
    def __getitem__(self, which: Any) -> Element | Family:
        with self._store.handle.lock:
            places = Places(self._store, indices_of(self._store, which))
        return Element._at(places) if isinstance(which, int | np.integer) else Family(places)

    def __iter__(self) -> Iterator[Element]:
        return iter(self[:])

    def __contains__(self, what: object) -> bool:
        if isinstance(what, str):
            return bool(self._ask(lib.dk_lattice_find, encode(what), 0) < len(self))
        if isinstance(what, Element) and what._places.store is self._store:
            return bool(what._places.checked(self._store))
        return any(element == what for element in self)

    def _splice(self, indices: Sequence[int], removed: int, copies: CData) -> None:
        count = lib.dk_lattice_count(copies)
        added = ffi.new("dk_element *[]", [lib.dk_lattice_element(copies, n) for n in range(count)])
        store = self._store
        lattice = store.handle.alone()
        if not (count == removed <= 1 or list(indices) == [len(self)]):
            store.renumber()
        store.found.clear()
        calls = [(lattice, i, removed, added, count) for i in sorted(set(indices), reverse=True)]
        call_all(lib.dk_lattice_splice, calls)

    def insert(self, index: int, elements: Elements) -> None:
        """Put copies before an element. Elements and families looked up earlier then lapse."""
        copies = _copies_of(_sources_of(elements))
        with self._store.handle.lock:
            self._splice([index_of(self._store, index, past_end=True)], 0, copies)

    def append(self, elements: Elements) -> None:
        self.insert(len(self), elements)

    def __setitem__(self, which: Any, elements: Elements) -> None:
        """Replace each element that is named, or a whole slice, with copies of these."""
        copies = _copies_of(_sources_of(elements))
        with self._store.handle.lock:
            indices = indices_of(self._store, which)
            if isinstance(indices, range) and indices.step == 1:
                self._splice([indices.start], len(indices), copies)
            else:
                self._splice(indices, 1, copies)

    def __delitem__(self, which: Any) -> None:
        self[which] = ()

    @property
    def variables(self) -> Variables:
        """The file's, by name: `ring.variables["kqf"] = 0.53`."""
        return Variables(self)

    def knob(self, weights: Mapping[Target, Any]) -> Knob:
        """One number that moves several things: `{("QF*", "k1"): 1, ("QD*", "k1"): -0.5}`.

        A target is a variable's name, or elements and their field. A weight may be an array."""
        return Knob(self, weights)

    # What it does

    track = tracking.track
    fit = fit

    def optics(self, **options: Unpack[OpticsOptions]) -> Optics:
        """The periodic optics of a ring at the momentum `delta`, or those along a line.

        A ring is 4D unless rf=True or radiation="mean". A line starts from its file's optics, or
        from betx, bety, alfx, dx, x and so on; periodic=True takes it as a cell.
        """
        return Optics(self._snapshot(), options)

    def tunes(self, **options: Unpack[OpticsOptions]) -> Vector:
        """`optics(...).tune`, sooner."""
        handle, tunes = self._store.handle, ffi.new("double[3]")
        with handle.lock:
            lattice = handle.shared()
            check(lib.dk_tunes(lattice, optics_def(lattice, options), tunes), OpticsError)
        return tunes_of(tunes)

    def transport_maps(self, **options: Unpack[OpticsOptions]) -> TransportMaps:
        """Each element's R and T: about a ring's closed orbit, or from a line's axis."""
        return transport_maps(self._snapshot(), options)

    def survey(self) -> Table:
        """MAD-X's table of where each element lies."""
        return from_c(lib.dk_survey_table, self._snapshot().pointer)

    def plot(self, view: str | None = None, **options: Any) -> Figure:
        """The same as `optics().plot()`."""
        return self.optics().plot(view, **options)

    # Keeping it

    def save(
        self,
        path: FilePath,
        format: str | None = None,
        *,
        name: str | None = None,
        rf: bool | None = None,
        radiation: Radiation | None = None,
        apertures: bool | None = None,
    ) -> None:
        """Write it for another code, as docs/convert.md describes. What is changed is a warning."""
        _lattice_files.write(path, self._snapshot(), path, format, name, rf, radiation, apertures)

    def copy(self) -> Self:
        """An independent one, with live variables of its own."""
        return self._of(self._ask(lambda own: create("lattice", lib.dk_lattice_copy, own)))

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __getstate__(self) -> bytes:
        return bytes(self._ask(pack))

    def __setstate__(self, state: bytes) -> None:
        self._own(unpack(state))

    def close(self) -> None:
        """Free its memory now. Results that came of it stay whole."""
        with self._store.handle.lock:
            self._store.handle.close()
            self._store.trackers.clear()
            self._latest = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


def _sources_of(elements: Elements) -> Iterator[Places]:
    if isinstance(elements, Element | Family | Lattice):
        yield (elements[:] if isinstance(elements, Lattice) else elements)._places
    elif isinstance(elements, Iterable) and not isinstance(elements, str | bytes):
        for part in elements:
            yield from _sources_of(part)
    else:
        raise TypeError(f"{elements!r} is no Element; see also driftkick.load and from_at")


def _copies_of(sources: Iterable[Places]) -> CData:
    """A dk_lattice of their elements."""
    copies = new_lattice()
    for source in sources:
        source.append_to(copies)
    return copies


def load(
    *paths: FilePath,
    sequence: str | None = None,
    particle: str | Pair | None = None,
    energy: float | None = None,
    periods: int | None = None,
    format: str | None = None,
    collective: bool = True,
) -> Lattice:
    """Read a lattice of MAD-X, MAD-8, elegant, AT, Xsuite, PALS or trackcpp, gzipped or not.

    Several files are read in order, as MAD-X would call them. The options are the command line's;
    `energy` is the total one [eV]. The reader's notes become warnings.
    """
    options = sequence, particle, energy, periods, format, collective
    return Lattice._of(_lattice_files.read(paths, *options))
