"""What the columns mean: their symbols, their units, and the panels that they share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..table import Table
from .figures import plain

Values: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = str | Sequence[str]

# Three pairs, each with its position first.
_CONVENTIONS = (
    ("x", "px", "y", "py", "zeta", "delta"),
    ("x", "px", "y", "py", "t", "pt"),
    ("x", "px", "y", "py", "ct", "dp"),
    ("rx", "px", "ry", "py", "dl", "de"),
)

# The units that a quantity may be shown in, from the largest.
_Units: TypeAlias = Mapping[str, float]
_SIZE: _Units = {"m": 1, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}
_ANGLE: _Units = {"rad": 1, "mrad": 1e-3, "µrad": 1e-6, "nrad": 1e-9}
_RATIO: _Units = {"%": 1e-2, "$10^{-3}$": 1e-3, "$10^{-6}$": 1e-6}
_METRES: _Units = {"m": 1}
_NONE: _Units = {"": 1}

_COORDINATES = {
    "x": ("x", _SIZE), "rx": ("x", _SIZE), "px": ("p_x", _ANGLE),
    "y": ("y", _SIZE), "ry": ("y", _SIZE), "py": ("p_y", _ANGLE),
    "zeta": (r"\zeta", _SIZE), "t": ("t", _SIZE), "ct": ("ct", _SIZE), "dl": (r"\Delta l", _SIZE),
    "delta": (r"\delta", _RATIO), "dp": (r"\delta", _RATIO), "de": (r"\delta", _RATIO),
    "pt": ("p_t", _RATIO),
}  # fmt: skip
_QUANTITIES = {
    **_COORDINATES,
    **{f"mean_{n}": (rf"\langle {s} \rangle", u) for n, (s, u) in _COORDINATES.items()},
    **{f"sigma_{n}": (rf"\sigma_{{{s}}}", u) for n, (s, u) in _COORDINATES.items()},
    **{f"bet{p}": (rf"\beta_{p}", _METRES) for p in "xy"},
    **{f"alf{p}": (rf"\alpha_{p}", _NONE) for p in "xy"},
    **{f"mu{p}": (rf"\mu_{p}", {"2π": 1}) for p in "xy"},
    **{f"d{p}": (f"D_{p}", {"m": 1, "mm": 1e-3}) for p in "xy"},
    **{f"dp{p}": (f"D'_{p}", _NONE) for p in "xy"},
    "energy": ("E", {"GeV": 1, "MeV": 1e-3}),
    "s": ("s", _METRES),
}
_GROUPS = {
    "beta": ("betx", "bety"),
    "alpha": ("alfx", "alfy"),
    "phase": ("mux", "muy"),
    "dispersion": ("dx", "dy"),
    "orbit": ("x", "y"),
    "size": ("sigma_x", "sigma_y"),
    "centre": ("mean_x", "mean_y"),
}
_HUGE = 1e100  # a lost particle may be further out than an axis can reach


class Unit(NamedTuple):
    name: str
    size: float

    def label(self, symbols: str) -> str:
        return f"{symbols} [{self.name}]" if self.name else symbols


def symbol(name: str) -> str:
    if name == "alive":
        return "Particles alive"
    return f"${_QUANTITIES[name][0]}$" if name in _QUANTITIES else plain(name)


def unit_for(names: Sequence[str], values: Iterable[Values]) -> Unit:
    """The largest in which the values reach 0.5. Columns of mixed units keep their own."""
    units, *others = (_QUANTITIES.get(name, ("", _NONE))[1] for name in names)
    if any(other != units for other in others):
        return Unit("", 1)
    largest = max(np.fmax.reduce(np.abs(part), initial=0.0) for part in values)
    largest = largest or 1e-3
    fitting = [name for name, size in units.items() if largest >= 0.5 * size]
    name = fitting[0] if fitting else list(units)[-1]
    return Unit(name, units[name])


def numbers(table: Table, name: str) -> Values:
    """A column as floats, with NaN for what cannot be drawn."""
    if name not in table:
        raise InputError(f"there is no column {name!r}; the table has {', '.join(table)}")
    if table[name].dtype.kind not in "fiub":
        raise InputError(f"the column {name!r} holds text, such as {str(table[name][0])!r}")
    values = table[name].astype(float, copy=False)
    return np.where(np.abs(values) < _HUGE, values, np.nan)


def coordinate_pairs(table: Table) -> list[tuple[str, ...]]:
    """The names of the horizontal, vertical and longitudinal pairs."""
    names = max(_CONVENTIONS, key=lambda names: sum(name in table for name in names))
    return [names[0:2], names[2:4], names[4:6]]


def panels_of(table: Table, columns: Columns) -> list[tuple[str, ...]]:
    """The columns of each panel, from "beta,dx:dy" or ["beta", "dx:dy"]."""
    items = columns.replace(",", " ").split() if isinstance(columns, str) else columns
    if not items:
        raise InputError("columns is empty; name at least one")
    panels = []
    for item in items:
        names = _GROUPS.get(item.lower(), item.split(":"))
        panel = tuple(name if name in table else name.lower() for name in names)
        if item.lower() in _GROUPS:
            panel = tuple(name for name in panel if name in table) or panel
        for name in panel:
            numbers(table.rows(0), name)
        panels.append(panel)
    return panels
