"""Reading and writing lattices. What the library notes becomes a warning."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import Any

from ._c import CData, FilePath, check, encode, existing, ffi, lib, text, texts
from ._handle import create
from ._physics import Radiation, tracker_def
from ._snapshot import Snapshot
from ._structs import whole
from .errors import DriftkickWarning, InputError
from .parts import Pair, Reference, reference_of


def _read(
    label: str,
    function: Any,
    arguments: tuple[Any, ...],
    sequence: str | None = None,
    particle: str | Pair | None = None,
    energy: float | None = None,
    periods: int | None = None,
    format: str | None = None,
    collective: bool = True,
) -> CData:
    words = encode(sequence), encode(format)
    definition = ffi.new(
        "dk_read_def *", {"energy": energy or 0, "skip_collective": not collective}
    )
    definition.sequence, definition.format = words
    definition.periods = 0 if periods is None else whole("periods", periods, 1)
    if particle is not None:
        reference = Reference.of(particle)
        definition.mass, definition.charge = reference.mass, reference.charge
    lattice = create("lattice", function, *arguments, definition)
    if particle is not None and not reference_of(lattice).energy:
        raise InputError("a particle needs the energy, which the lattice does not state")
    for note in texts(lib.dk_lattice_note, lattice):
        warnings.warn(f"{label}: {note}", DriftkickWarning, stacklevel=4)
    return lattice


def read(paths: Sequence[FilePath], *options: Any) -> CData:
    names = [existing(path) for path in paths]
    label = os.fspath(paths[0]) if paths else ""
    return _read(label, lib.dk_lattice_read_files, (names, len(names)), *options)


def read_text(name: str, contents: str, **options: Any) -> CData:
    encoded = contents.encode()
    return _read(name, lib.dk_lattice_read_text, (encode(name), encoded, len(encoded)), **options)


def write(
    label: object,
    lattice: Snapshot,
    path: FilePath,
    format: str | None,
    name: str | None,
    rf: bool | None,
    radiation: Radiation | None,
    apertures: bool | None,
) -> None:
    physics, notes = tracker_def(rf, radiation, None, apertures), ffi.new("dk_write_notes *")
    words = encode(format), encode(name)
    switches = physics.rf, physics.apertures, physics.radiation, physics.quantum
    definition = ffi.new("dk_write_def *", (*words, *switches))
    lib.dk_collect_notes(definition, notes)
    check(lib.dk_lattice_write(lattice.pointer, encode(path), definition))
    for note in list(notes.notes)[: notes.count]:
        where = f" ({note.count} elements, first {lattice.names[note.first]})" if note.count else ""
        warnings.warn(f"{label}: {text(note.text)}{where}", DriftkickWarning, stacklevel=3)
