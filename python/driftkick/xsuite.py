"""Lattices and particles from live Xsuite objects."""

import json
import math
import warnings
from typing import Any

import numpy as np

from ._lattice_files import read_text
from ._particles import DTYPES, store
from ._snapshot import Origin
from ._structs import COORDINATES
from .beam import Beam
from .errors import DriftkickWarning, InputError
from .lattice import Lattice
from .parts import Reference

_UNUSED = -999999999  # xtrack's state of spare capacity
_STATES = np.array([1, 0, -1, -1])  # xtrack's, for each of our causes of loss


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.tolist()


def from_xsuite(line: Any, **options: Any) -> Lattice:
    """The lattice of an `xtrack.Line` as it is now, with its `particle_ref` and its live knobs.

    `options` are those of `load`. The line is only read.
    """
    if not hasattr(line, "element_names") or not hasattr(line, "config"):
        cure = "; give one of its lines" if hasattr(line, "lines") else ""
        raise TypeError(f"from_xsuite takes an xtrack.Line, not {type(line).__name__}{cure}")
    frozen = [key[11:] for key, on in line.config.items() if key.startswith("FREEZE_VAR_") and on]
    if frozen:
        raise InputError(f"the line freezes {', '.join(frozen)}, which Driftkick cannot; undo that")
    try:
        stored = line.to_dict()
        stored.pop("metadata", None)
        text = json.dumps(stored, default=_plain, separators=(",", ":"))
    except TypeError as error:
        raise InputError(f"the line cannot be converted: {error}") from error
    return Lattice._of(read_text("<xsuite>", text, format="xsuite", **options))


def particles_from_xsuite(particles: Any, *, device: str = "auto", threads: int = 0) -> Beam:
    """A copy of `xtrack.Particles` in the order of their ids, with their turn and losses."""
    if not hasattr(particles, "particle_id") or not hasattr(particles, "to_dict"):
        raise TypeError(f"this takes xtrack.Particles, not {type(particles).__name__}")
    given = particles.to_dict()
    used = np.flatnonzero(given.get("state", np.empty(0)) > _UNUSED)
    if used.size == 0:
        raise InputError("there are no particles")
    used = used[np.argsort(given["particle_id"][used])]
    state, turn, element = (given[name][used] for name in ("state", "at_turn", "at_element"))
    alive = state > 0
    present = used[alive] if alive.any() else used
    if any(np.any(given[ratio][used] != 1) for ratio in ("chi", "charge_ratio")):
        raise InputError("a beam has one species, so chi and charge_ratio must be 1")
    if alive.any() and (np.ptp(given["p0c"][present]) or np.ptp(turn[alive])):
        raise InputError("the live particles must all have the same p0c and at_turn")
    if element[alive].any():
        message = "the particles' at_element is not 0; give their place to track as start"
        warnings.warn(message, DriftkickWarning, stacklevel=2)
    arrays = {name: given[name][used] for name in COORDINATES}
    for values in arrays.values():
        values[~alive & ~np.isfinite(values)] = 0
    beam = Beam(**arrays, id=given["particle_id"][used], device=device, threads=threads)
    arrays["lost_turn"] = np.where(alive, -1, turn)
    arrays["lost_element"] = np.where(alive, -1, element)
    arrays["lost_cause"] = np.select([alive, state == -1], [0, 2], 1)
    store(beam._handle.alone(), arrays)
    beam.turn = int(turn.max())
    mass, momentum = float(given["mass0"]), float(given["p0c"][present[0]])
    reference = Reference(mass, float(given["q0"]), math.hypot(mass, momentum))
    beam._place(Origin(reference=reference))
    return beam


def particles_to_xsuite(beam: Beam, lattice: Lattice | None = None) -> Any:
    """A copy as `xtrack.Particles` on the CPU, with ids, turn and losses.

    The reference particle is that of `lattice`, or else of the last that the beam has seen.
    """
    import xtrack

    if not isinstance(beam, Beam):
        raise TypeError(f"this takes a driftkick.Beam, not {type(beam).__name__}")
    with beam._handle.lock:
        arrays, turn = beam._fetch(*DTYPES), beam.turn
        reference = beam._where().reference if lattice is None else lattice.reference
    if reference is None or not reference.energy:
        raise InputError("Xsuite needs the reference particle; give a lattice that has its energy")
    alive = arrays["lost_turn"] < 0
    return xtrack.Particles(
        mass0=reference.mass,
        q0=reference.charge,
        energy0=reference.energy,
        particle_id=arrays["id"],
        state=_STATES[arrays["lost_cause"]],
        at_turn=np.where(alive, turn, arrays["lost_turn"]),
        at_element=np.where(alive, 0, arrays["lost_element"]),
        **{name: arrays[name] for name in COORDINATES},
    )
