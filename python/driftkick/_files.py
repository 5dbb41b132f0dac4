"""Particle files."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from ._c import CData, FilePath, check, encode, existing, ffi, lib, text
from ._handle import create
from ._snapshot import Origin
from ._structs import choose, words
from .errors import DriftkickWarning, InputError
from .parts import Reference, reference_to_c

_WRITTEN_AT_ONCE = 1 << 18  # particles, between which Ctrl-C is heard


def _reference(reference: Reference | None) -> CData:
    return reference_to_c(reference or Reference.of("electron"))


@contextmanager
def writers(
    paths: Mapping[int, FilePath], origin: Origin, threads: int, convention: str = "driftkick"
) -> Iterator[CData]:
    """A writer for each dk_content that has a path. The files appear once all are whole."""
    opened = ffi.new("dk_writer *[3]")
    fields = {
        "convention": choose("convention", convention, words(ffi.typeof("dk_convention"))),
        "reference": _reference(origin.reference),
        "turn_length": origin.turn_length,
        "threads": threads,
    }
    with ExitStack() as stack:
        for content, path in paths.items():
            stack.callback(lib.dk_writer_destroy, opened + content)
            definition = ffi.new("dk_writer_def *", {"content": content, **fields})
            check(lib.dk_writer_open(encode(path), definition, opened + content))
        yield opened
        check(lib.dk_writer_commit(opened, len(opened)))


def write_beam(beam: CData, origin: Origin, path: FilePath, threads: int, convention: str) -> None:
    if convention == "madx" and origin.reference is None:
        raise InputError("MAD-X's coordinates need the reference particle; give the lattice")
    name = encode("end" if origin.at_end else "")
    place = ffi.new("dk_place *", (lib.dk_beam_turn(beam), origin.element, name, origin.s))
    count = lib.dk_beam_count(beam)
    with writers({lib.DK_CONTENT_BEAM: path}, origin, threads, convention) as opened:
        for first in range(0, count, _WRITTEN_AT_ONCE):
            size = min(count - first, _WRITTEN_AT_ONCE)
            check(lib.dk_beam_write(beam, first, size, opened[lib.DK_CONTENT_BEAM], place))


def read_beam(context: CData, path: FilePath, origin: Origin, threads: int) -> tuple[CData, Origin]:
    """`origin` has the reference particle, if that is known."""
    definition = ffi.new("dk_reader_def *", (_reference(origin.reference), threads))
    reader = create("reader", lib.dk_reader_open, existing(path), definition)
    if origin.reference is None and lib.dk_reader_convention(reader) == lib.DK_CONVENTION_MADX:
        raise InputError(
            f"{path}: MAD-X's coordinates need the reference particle; give the lattice"
        )
    stated = lib.dk_reader_origin(reader)
    notes = []
    if ignored := text(lib.dk_reader_ignored(reader)):
        notes.append(f"these columns are not used: {ignored}")
    if origin.reference and abs(stated.energy - origin.reference.energy) > 1e-6 * stated.energy > 0:
        notes.append("its reference energy is not the lattice's, which is used")
    for note in notes:
        warnings.warn(f"{path}: {note}", DriftkickWarning, stacklevel=3)
    beam = create("beam", lib.dk_beam_read, context, reader, keep=context)
    return beam, origin._replace(element=stated.element, s=stated.s)
