"""Phase space."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..errors import InputError
from ..table import Table
from .curves import Span
from .figures import BLUE, RED, caption, new_figure, styled
from .quantities import (
    Columns,
    Unit,
    Values,
    coordinate_pairs,
    numbers,
    panels_of,
    symbol,
    unit_for,
)

_MOST_POINTS = 20_000  # beyond which the default is a density
_BINS = 128
_REACH = 5  # lost particles widen the frame by up to this many widths of the live beam


def dots(count: int) -> dict[str, Any]:
    """The style of so many points."""
    size = float(np.clip(22 / max(count, 1) ** 0.28, 1, 5))
    return {"ls": "", "marker": "o", "ms": size, "mew": 0, "rasterized": count > 2000}


def _frame(live: Values, lost: Values) -> Span:
    shown = live if live.size else lost
    low, high = (shown.min(), shown.max()) if shown.size else (0.0, 0.0)
    reach = _REACH * (high - low) or np.inf
    near = lost[(lost > low - reach) & (lost < high + reach)]
    low, high = near.min(initial=low), near.max(initial=high)
    margin = 0.05 * (high - low) if high - low > 1e-12 * abs(high) else 0.1 * abs(high) or 1e-3
    return low - margin, high + margin


def _draw_density(axes: Axes, points: Values) -> None:
    """Over the points' own range, so that lost particles do not coarsen the bins."""
    (left, right), (bottom, top) = (_frame(values, values[:0]) for values in points)
    column = ((points[0] - left) * (_BINS / (right - left))).astype(np.intp)
    row = ((points[1] - bottom) * (_BINS / (top - bottom))).astype(np.intp)
    counts = np.bincount(row * _BINS + column, minlength=_BINS**2).reshape(_BINS, _BINS)
    axes.imshow(
        np.where(counts > 0, counts / counts.max(), np.nan), extent=(left, right, bottom, top),
        origin="lower", aspect="auto", interpolation="nearest", cmap="viridis", vmin=0, vmax=1,
        zorder=3,
    )  # fmt: skip


def _rms(values: Values, unit: Unit) -> str:
    return f"{values.std():.3g} {unit.name}".replace(" $10", r" $\times\,10").strip()


def _draw_plane(axes: Axes, names: tuple[str, ...], live: Values, lost: Values, dense: bool) -> int:
    """Both arrays have a row for each name. Returns how many particles are out of the frame."""
    frames = np.array([_frame(*values) for values in zip(live, lost, strict=True)])
    units = [unit_for([name], [frame]) for name, frame in zip(names, frames, strict=True)]
    sizes = np.array([[unit.size] for unit in units])
    inside = ((lost >= frames[:, :1]) & (lost <= frames[:, 1:])).all(axis=0)
    live, lost, frames = live / sizes, lost[:, inside] / sizes, frames / sizes
    axes.plot(*lost, color=RED, **dots(lost.shape[1] + live.shape[1]))
    if dense and live.size:
        _draw_density(axes, live)
    else:
        axes.plot(*live, color=BLUE, **dots(lost.shape[1] + live.shape[1]))
    xlabel, ylabel = (unit.label(symbol(n)) for n, unit in zip(names, units, strict=True))
    axes.set(xlim=frames[0], ylim=frames[1], xlabel=xlabel, ylabel=ylabel)
    if live.shape[1] > 1:
        caption(axes, "rms " + ", ".join(map(_rms, live, units)))
    return int((~inside).sum())


def phase_space(
    table: Table, columns: Columns | None = None, density: bool | None = None
) -> Figure:
    """The three planes, or pairs of columns such as "x:y". Lost particles are as they were lost."""
    planes = coordinate_pairs(table) if columns is None else panels_of(table, columns)
    if any(len(names) != 2 for names in planes):
        raise InputError("phase space takes pairs of columns, such as x:y,x:px")
    values = [np.array([numbers(table, name) for name in names]) for names in planes]
    is_lost = (
        numbers(table, "lost_turn") >= 0
        if "lost_turn" in table
        else np.zeros(table.row_count, bool)
    )
    lost, live = int(is_lost.sum()), int((~is_lost).sum())
    dense = live > 0 and (live > _MOST_POINTS if density is None else density)
    figure = new_figure(3.6, 0.6 + 3.4 * len(planes))
    axes = [styled(ax) for ax in figure.subplots(1, len(planes), squeeze=False).flat]
    hidden = 0
    for ax, names, points in zip(axes, planes, values, strict=True):
        finite = np.isfinite(points).all(axis=0)
        kept, gone = (points.compress(finite & part, axis=1) for part in (~is_lost, is_lost))
        hidden = max(hidden, _draw_plane(ax, names, kept, gone, dense) + int((~finite).sum()))
    if dense:
        figure.colorbar(ScalarMappable(cmap="viridis"), ax=axes, label="Density / peak", pad=0.015)
    keys = [(live, "alive" if "lost_turn" in table else "points", BLUE, "" if dense else "o"),
            (lost, "lost", RED, "o"), (hidden, "out of the frame", "none", "")]  # fmt: skip
    handles = [
        Line2D([], [], ls="", marker=marker, color=colour, label=f"{count:,} {text}")
        for count, text, colour, marker in keys
        if count
    ]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=3, frameon=False, handletextpad=0
    )
    return figure
