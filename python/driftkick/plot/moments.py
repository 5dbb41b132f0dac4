"""Beam sizes and other moments."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..table import Table
from .curves import draw_curves, smooth, span_of, within
from .figures import caption
from .layout import stack
from .monitors import at_monitor, on_turn
from .quantities import Columns, Values, numbers, panels_of


def _panels(table: Table, columns: Columns | None) -> list[tuple[str, ...]]:
    has_losses = "alive" in table and np.ptp(numbers(table, "alive")) > 0
    default = ["size", "alive"] if has_losses else ["size"]
    return panels_of(table, default if columns is None else columns)


def _curve(rows: Table, name: str) -> tuple[Values, Values]:
    """Across a single element, a size follows d(sigma_x^2)/ds = 2 cov_x_px, so waists show."""
    s, values = numbers(rows, "s"), numbers(rows, name)
    covariance = {"sigma_x": "cov_x_px", "sigma_y": "cov_y_py"}.get(name, "")
    if covariance not in rows:
        return s, values
    slope, known = 2 * numbers(rows, covariance), np.diff(numbers(rows, "element")) == 1
    at, variance = smooth(s, values**2, (slope[:-1], slope[1:]), known & (np.diff(s) > 0))
    return at, np.sqrt(variance.clip(min=0))


def along(
    table: Table,
    layout: Table | None = None,
    columns: Columns | None = None,
    s: Sequence[float] | None = None,
    turn: int | None = None,
    log: bool = False,
) -> Figure:
    """The rms sizes at the monitors on one turn."""
    rows, text = on_turn(table, turn)
    panels, span = _panels(rows, columns), span_of(numbers(rows, "s"), s)
    sparse = not (np.diff(numbers(rows, "element")) == 1).any()
    figure, axes = stack(len(panels), layout, span)
    for ax, names in zip(axes, panels, strict=True):
        draw_curves(ax, {name: within(*_curve(rows, name), span) for name in names}, log, sparse)
    caption(axes[0], text if rows.row_count > 1 else "Only one monitor was recorded")
    return figure


def turns(
    table: Table,
    columns: Columns | None = None,
    monitor: int | str | None = None,
    log: bool = False,
) -> Figure:
    """The rms sizes at one monitor, turn by turn."""
    rows, text = at_monitor(table, monitor)
    panels, turn = _panels(rows, columns), numbers(rows, "turn")
    figure, axes = stack(len(panels), span=(turn[0], max(turn[-1], turn[0] + 1)), label="Turn")
    for ax, names in zip(axes, panels, strict=True):
        draw_curves(ax, {name: (turn, numbers(rows, name)) for name in names}, log, markers=True)
    axes[0].locator_params(axis="x", integer=True)
    caption(axes[0], text)
    return figure
