"""Columns as curves against s or the turn."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..errors import InputError
from .figures import COLOURS, legend, remark
from .quantities import Values, symbol, unit_for

Span: TypeAlias = tuple[float, float]

_PIECES = 12  # of a curve within an element
_FEW_REVERSALS = 120  # beyond which a curve is drawn thin
_FEW_POINTS = 40  # which each get a marker


def span_of(s: Values, wanted: Sequence[float] | None = None) -> Span:
    """From 0 to the last s, unless another stretch is wanted."""
    whole = float(np.fmin.reduce(s, initial=0.0)), float(np.fmax.reduce(s, initial=0.0))
    if wanted is None:
        return whole if whole[0] < whole[1] else (-0.5, 0.5)
    if np.shape(wanted) != (2,) or not max(wanted[0], whole[0]) < min(wanted[1], whole[1]):
        raise InputError(
            f"s must be two positions in rising order, between {whole[0]:g} and {whole[1]:g} m"
        )
    return max(wanted[0], whole[0]), min(wanted[1], whole[1])


def within(s: Values, values: Values, span: Span) -> tuple[Values, Values]:
    """The part of a curve in the span, so that the rest does not set the scale."""
    inside = (s >= span[0]) & (s <= span[1])
    cuts = [[end] if s[0] < end < s[-1] and end not in s else [] for end in span]
    ends = [np.interp(cut, s, values) for cut in cuts]
    return np.r_[cuts[0], s[inside], cuts[1]], np.r_[ends[0], values[inside], ends[1]]


def smooth(
    s: Values, values: Values, slopes: tuple[Values, Values], known: NDArray[np.bool_]
) -> tuple[Values, Values]:
    """Hermite's cubics between the rows, from the slopes at each one's start and end.

    Where those are not `known`, the line is straight."""
    pieces = np.where(known, _PIECES, 1)
    step = np.repeat(np.arange(len(pieces)), pieces)
    t = (np.arange(len(step)) - (np.cumsum(pieces) - pieces)[step]) / pieces[step]
    length, rise = np.diff(s)[step], np.diff(values)[step]
    first, last = (slope[step] * length - rise for slope in slopes)
    change = np.where(t > 0, t * rise + t * (1 - t) * ((1 - t) * first - t * last), 0)
    return np.r_[s[step] + t * length, s[-1]], np.r_[values[step] + change, values[-1]]


def _reversals(values: Values) -> int:
    steps = np.diff(values)
    return int(np.count_nonzero(np.diff(steps[steps != 0] > 0)))


def draw_curves(
    axes: Axes,
    curves: Mapping[str, tuple[Values, Values]],
    log: bool = False,
    markers: bool = False,
) -> None:
    """Each column's abscissae and values, in one unit. `log` is for a panel with none negative."""
    values = [y for _, y in curves.values()]
    unit, every = unit_for(list(curves), values), np.concatenate(values)
    for (name, (x, y)), colour in zip(curves.items(), cycle(COLOURS)):
        marker = "o" if len(x) <= (_FEW_POINTS if markers else 1) else ""
        width, alpha = (1.5, 1) if _reversals(y) < _FEW_REVERSALS else (0.8, 0.8)
        (line,) = axes.plot(x, y / unit.size, color=colour, label=symbol(name))
        line.set(linewidth=width, alpha=alpha, marker=marker, markersize=3.5, clip_on=not marker)
    axes.set_ylabel(unit.label(", ".join(map(symbol, curves))))
    if list(curves) == ["alive"]:
        axes.locator_params(axis="y", integer=True)
    if len(curves) > 1:
        legend(axes)
    if np.isnan(every).all():
        remark(axes, "No finite values")
    elif np.nanmin(every) >= 0 and np.nanmax(every) > 0:
        if log:
            axes.set_yscale("log")
        elif np.nanmin(every) < 0.6 * np.nanmax(every):
            axes.set_ylim(0, 1.06 * np.nanmax(every) / unit.size)
