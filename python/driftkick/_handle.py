"""Who may use a C object when: threads, forks and closing.

A call holds `lock` while it uses the pointer. A long one, during which Python code may run, also
adds a token to `borrowers` and discards it in a `finally`. Both are written out where they are
needed, since Ctrl-C can cut a context manager in Python short and leave the object locked.
"""

import functools
import os
import weakref
from collections.abc import Callable
from threading import RLock

import numpy as np

from ._c import CData, check, ffi, lib
from .errors import InputError, StateError


class _Owner:
    """It is the base of an array, through which the garbage collector cannot see. Otherwise the
    object might be destroyed, as part of a cycle, before a finaliser in that cycle used it."""

    __slots__ = ("__array_interface__", "_owned")

    def __init__(self, out: CData, keep: object) -> None:
        address = int(ffi.cast("uintptr_t", out[0]))
        self.__array_interface__ = {"shape": (1,), "typestr": "|u1", "data": (address, True)}
        self._owned = keep, out


@functools.cache
def _type_of(kind: str) -> tuple[CData, Callable[[CData], None]]:
    return ffi.typeof(f"dk_{kind} **"), getattr(lib, f"dk_{kind}_destroy")


def create(
    kind: str,
    function: Callable[..., int],
    *arguments: object,
    bad_input: type[InputError] = InputError,
    keep: object = None,
) -> CData:
    """Call a function whose last argument is `dk_KIND **out`, and own the object.

    It is destroyed with its last reference. `keep` lives for as long."""
    ctype, destroy = _type_of(kind)
    out = ffi.gc(ffi.new(ctype), destroy)
    check(function(*arguments, out), bad_input)
    return ffi.from_buffer(ctype.item, np.asarray(_Owner(out, keep)))


class Handle:
    """The pointer to a C object. Closing frees it once nothing else refers to it."""

    __slots__ = ("__weakref__", "_absence", "_kind", "_pointer", "borrowers", "lock")

    def __init__(self, kind: str, pointer: CData) -> None:
        self._kind, self._pointer, self._absence = kind, pointer, ""
        self.lock = RLock()
        self.borrowers: set[object] = set()
        _handles.add(self)

    @property
    def closed(self) -> bool:
        return self._pointer is None

    def shared(self) -> CData:
        """The pointer, for a call that changes nothing."""
        pointer = self._pointer
        if pointer is None:
            raise StateError(f"the {self._kind} {self._absence}")
        return pointer

    def alone(self) -> CData:
        """The pointer, for a call that no borrower could bear."""
        if self.borrowers:
            raise StateError(
                f"the {self._kind} is being tracked; wait for that run to end, or work on a copy"
            )
        return self.shared()

    def close(self, reason: str = "has been closed") -> None:
        self._absence, self._pointer = reason, None

    def _recover_from_fork(self) -> None:
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:
            _half_changed.append(self._pointer)
            self.close("was in use by another thread when this process was forked")
            self.lock = RLock()
        self.borrowers = set()


_handles: weakref.WeakSet[Handle] = weakref.WeakSet()
_half_changed: list[CData] = []  # not safe to destroy


def _recover_from_fork() -> None:
    for handle in list(_handles):
        handle._recover_from_fork()


os.register_at_fork(after_in_child=_recover_from_fork)
