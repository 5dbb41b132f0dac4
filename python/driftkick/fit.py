"""Fits of tunes and chromaticities."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from ._c import check, encode, ffi, lib
from ._physics import OpticsOptions, optics_def
from .errors import OpticsError
from .table import Table

if TYPE_CHECKING:
    from .lattice import Lattice

Goal = tuple[float | None, float | None]


def fit(
    lattice: Lattice,
    vary: str | Sequence[str],
    *,
    tune: Goal = (None, None),
    chromaticity: Goal = (None, None),
    **options: Unpack[OpticsOptions],
) -> Table:
    """Change variables or families of magnets, such as ["QF*", "QD*"], to reach these goals.

    None leaves a plane free, and a tune below 1 keeps the integer part. A name may end in ":k1" or
    ":k2". Returns each knob's value before and after. A failure changes nothing.
    """
    asked = [vary] if isinstance(vary, str) else list(vary)
    if not all(isinstance(name, str) for name in asked):
        raise TypeError("vary takes the names of variables, or patterns of magnets' names")
    parts = [re.split(r":k(?=[12]$)", name, flags=re.IGNORECASE) for name in asked]
    names = [encode(part[0]) for part in parts]
    knobs = ffi.new("dk_knob[]", [(n, int((*p, 0)[1])) for n, p in zip(names, parts, strict=True)])
    pairs = [[math.nan if g is None else g for g in (x, y)] for x, y in (tune, chromaticity)]
    store = lattice._store
    with store.handle.lock:
        pointer, goals = store.handle.alone(), ffi.new("dk_goals *", pairs)
        store.found.clear()
        status = lib.dk_fit(pointer, optics_def(pointer, options), goals, knobs, len(knobs))
        check(status, OpticsError)
    columns = {
        "name": [part[0] for part in parts],
        "attribute": [("value", "k1", "k2")[knob.order] for knob in knobs],
        "magnets": [knob.magnets for knob in knobs],
        "before": [knob.before * math.factorial(knob.order) for knob in knobs],
        "after": [knob.after * math.factorial(knob.order) for knob in knobs],
    }
    return Table(columns, "fit")
