"""Optics along s."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..errors import InputError
from ..table import Table
from .curves import draw_curves, smooth, span_of, within
from .figures import caption
from .layout import exits_of, has_magnets, or_zero, stack
from .quantities import Columns, Values, numbers, panels_of

# A column's slope is a factor times another column. The last is its share of a pole face's kick.
_SLOPES = {
    "betx": ("alfx", -2, 2), "bety": ("alfy", -2, -2),
    "dx": ("dpx", 1, 1), "dy": ("dpy", 1, -1),
    "x": ("px", 1, 1), "y": ("py", 1, -1),
}  # fmt: skip


def _curve(table: Table, name: str) -> tuple[Values, Values]:
    """The rows hold only the elements' ends, but their slopes give the curve between."""
    s, values = numbers(table, "s"), numbers(table, name)
    if name not in _SLOPES or _SLOPES[name][0] not in table:
        return s, values
    column, factor, share = _SLOPES[name]
    slope = factor * numbers(table, column)
    length, angle, tilt, e1, e2 = (
        or_zero(table, n)[1:] for n in ("l", "angle", "tilt", "e1", "e2")
    )
    known = (length > 0) & np.isclose(np.diff(s), length, rtol=1e-3)
    kick = share * np.cos(2 * tilt) * angle / np.where(known, length, 1)
    inside = (
        slope[:-1] + kick * np.tan(e1) * values[:-1],
        slope[1:] - kick * np.tan(e2) * values[1:],
    )
    return smooth(s, values, inside, known)


def _default_columns(table: Table) -> list[str]:
    columns = ["beta"] if "betx" in table or "bety" in table else []
    sizes = {name: np.abs(or_zero(table, name)).max() for name in ("dx", "dy")}
    least = max(1e-9, 1e-3 * max(sizes.values()))
    if dispersion := ":".join(name for name, size in sizes.items() if size > least):
        columns.append(dispersion)
    return columns or ["orbit"]


def _dispersion_note(table: Table) -> str:
    """MAD-X's dispersion differs from the usual one for a slow particle."""
    gamma = table.parameters.get("gamma")
    is_slow = isinstance(gamma, float) and 1 < gamma < 30
    return r"Per $p_t$, as in MAD-X: the dispersion per $\delta$, over $v/c$" if is_slow else ""


def optics(
    table: Table,
    layout: Table | None = None,
    columns: Columns | None = None,
    s: Sequence[float] | None = None,
    log: bool = False,
) -> Figure:
    """Beta and dispersion, or other columns, under the magnets."""
    panels = panels_of(table, _default_columns(table) if columns is None else columns)
    span = span_of(numbers(table, "s"), s)
    figure, axes = stack(len(panels), table if layout is None else layout, span)
    for ax, names in zip(axes, panels, strict=True):
        draw_curves(ax, {name: within(*_curve(table, name), span) for name in names}, log)
        if {"dx", "dy"} & set(names):
            caption(ax, _dispersion_note(table))
    tunes = [table.parameters.get(name, 0.0) for name in ("q1", "q2")]
    if all(isinstance(tune, float) and tune > 0 for tune in tunes):
        text = "$Q_x$ = {:.4f},  $Q_y$ = {:.4f}".format(*tunes)
        caption(axes[0], f"{text}    {axes[0].get_title('left')}".rstrip())
    return figure


def magnets(table: Table, s: Sequence[float] | None = None) -> Figure:
    """The layout alone."""
    if not has_magnets(table):
        raise InputError("the table has no magnets or cavities to draw")
    figure, _ = stack(0, table, span_of(exits_of(table), s))
    strip = figure.axes[0]
    strip.set_axis_on()
    strip.set_yticks([])
    strip.spines[["left", "top", "right"]].set_visible(False)
    return figure
