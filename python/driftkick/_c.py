"""The C library, and the plainest of conversions to and from it.

A structure or an array inside a structure does not keep that alive: take none from a temporary.
"""

import errno
import os
from collections.abc import Callable
from typing import Any, TypeAlias

from . import errors
from ._cffi import ffi, lib

__all__ = ["CData", "FilePath", "check", "encode", "existing", "ffi", "lib", "text", "texts"]

CData: TypeAlias = Any
FilePath: TypeAlias = str | os.PathLike[str]

_ERRORS: dict[int, type[errors.DriftkickError]] = {
    lib.DK_NO_MEMORY: errors.OutOfMemoryError,
    lib.DK_IO_ERROR: errors.OutputError,
    lib.DK_DEVICE_ERROR: errors.DeviceError,
    lib.DK_INTERRUPTED: errors.StateError,
}


def check(status: int, bad_input: type[errors.InputError] = errors.InputError) -> None:
    """Raise the library's message, if the status is a failure."""
    if status:
        raise _ERRORS.get(status, bad_input)(text(lib.dk_error_message()))


def text(pointer: CData) -> str:
    return str(ffi.string(pointer), "utf-8", "replace")


def texts(item: Callable[[CData, int], CData], owner: CData) -> list[str]:
    """A list that C gives by index, with NULL past the last."""
    found: list[str] = []
    while pointer := item(owner, len(found)):
        found.append(text(pointer))
    return found


def encode(name: FilePath | None) -> CData:
    """A name or a path for C; NULL for None. Keep it for as long as C may read it."""
    if name is None:
        return ffi.NULL
    encoded = os.fsencode(name)
    if b"\0" in encoded:
        raise errors.InputError(f"{name!r} has a zero byte")
    return ffi.new("char[]", encoded)


def existing(path: FilePath) -> CData:
    """Likewise, for a file to read."""
    encoded = encode(path)
    if not os.path.exists(path):
        raise errors.MissingFileError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return encoded
