"""The options that tracking and optics share, as the fields of their C definitions."""

from typing import Any, Literal, TypedDict

from ._c import CData, ffi, lib
from ._structs import COORDINATES, choose, unknown
from .errors import InputError

Radiation = Literal["off", "mean", "quantum"]
Method = Literal["symplectic", "map2"]

_SWITCH: dict[object, int] = {None: lib.DK_AS_STORED, False: lib.DK_OFF, True: lib.DK_ON}
_SWITCH_OR_WORD = {**_SWITCH, "off": lib.DK_OFF, "on": lib.DK_ON}
_RADIATION = {**_SWITCH, "off": lib.DK_OFF, "mean": lib.DK_ON, "quantum": lib.DK_ON}
_METHOD = {"symplectic": lib.DK_SYMPLECTIC, "map2": lib.DK_MAP2}

# The member of dk_initial, and the place in it, for each of MAD's names.
_INITIAL = {
    name: (member, index)
    for member, names in [
        ("beta", ("betx", "bety")),
        ("alpha", ("alfx", "alfy")),
        ("dispersion", ("dx", "dpx", "dy", "dpy")),
        ("orbit", COORDINATES),
    ]
    for index, name in enumerate(names)
}


class OpticsOptions(TypedDict, total=False):
    """What `Lattice.optics` takes."""

    rf: bool | None
    radiation: Radiation | None
    tolerance: float | None
    periodic: bool
    betx: float
    bety: float
    alfx: float
    alfy: float
    dx: float
    dpx: float
    dy: float
    dpy: float
    x: float
    px: float
    y: float
    py: float
    zeta: float
    delta: float


def tracker_def(
    rf: bool | None = None,
    radiation: Radiation | None = None,
    tolerance: float | None = None,
    apertures: bool | None = None,
    method: Method = "symplectic",
    merge: bool = True,
) -> CData:
    if tolerance is not None and not tolerance > 0:
        raise InputError(f"the tolerance is {tolerance} m; it must be positive")
    fields = {
        "rf": choose("rf", rf, _SWITCH_OR_WORD),
        "apertures": choose("apertures", apertures, _SWITCH_OR_WORD),
        "radiation": choose("radiation", radiation, _RADIATION),
        "quantum": radiation == "quantum",
        "unmerged": choose("merge", merge, _SWITCH_OR_WORD) == lib.DK_OFF,
        "method": choose("method", method, _METHOD),
        "tolerance": tolerance or 0,
    }
    return ffi.new("dk_tracker_def *", fields)


def optics_def(lattice: CData, options: OpticsOptions, as_tracked: bool = False) -> CData:
    """`as_tracked` takes the RF and radiation that the options leave open from the lattice."""
    definition = ffi.new("dk_optics_def *", lib.dk_optics_def_default(lattice))
    if not options and not as_tracked:
        return definition
    initial: dict[str, Any] = dict(options)
    physics = tracker_def(*(initial.pop(name, None) for name in ("rf", "radiation", "tolerance")))
    periodic, has_beta = initial.pop("periodic", False), "betx" in initial and "bety" in initial
    if periodic or has_beta:
        definition.initial = ffi.new("dk_initial *")[0]
    for name, value in initial.items():
        if name not in _INITIAL:
            raise TypeError(unknown("option", name, OpticsOptions.__annotations__))
        member, index = _INITIAL[name]
        getattr(definition.initial, member)[index] = value
    if initial.keys() - {"delta"} and (periodic or not min(definition.initial.beta) > 0):
        raise InputError("initial optics need a positive betx and bety, and are not periodic")
    if as_tracked:
        lib.dk_optics_def_follow(definition, lattice, physics)
    else:
        lib.dk_optics_def_ask(definition, physics)
    return definition
