"""Where the work runs. Results are the same, bit for bit, on every device."""

import atexit
from dataclasses import dataclass

from ._c import CData, encode, ffi, lib, text
from ._handle import create
from ._structs import whole

_contexts: dict[tuple[str, int], CData] = {}


@dataclass(frozen=True)
class Device:
    name: str  #: for a `device` argument
    model: str
    units: int  #: threads or multiprocessors
    memory: int  #: [bytes]


def devices() -> list[Device]:
    """Those of this machine. Asking starts CUDA, which a forked child then cannot use."""
    found = ffi.new("dk_device[]", lib.dk_devices(ffi.NULL, 0))
    count = lib.dk_devices(found, len(found))
    return [Device(text(d.name), text(d.model), d.units, d.memory) for d in list(found)[:count]]


def context_for(device: str, threads: int) -> CData:
    """One for each choice, so that beams share trackers, and a GPU wakes once."""
    key = str(device), threads
    if key not in _contexts:
        name = encode(key[0])
        definition = ffi.new("dk_context_def *", (name, whole("threads", threads)))
        _contexts.setdefault(key, create("context", lib.dk_context_create, definition))
    return _contexts[key]


@atexit.register
def _wait_for_gpus() -> None:
    for context in list(_contexts.values()):
        lib.dk_context_wait(context)
