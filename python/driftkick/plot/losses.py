"""The loss map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from .._c import lib, texts
from ..errors import InputError
from ..table import Table
from .curves import Span, span_of
from .figures import BLUE, GREY, PURPLE, RED, caption, legend, new_figure, plain, remark, styled
from .layout import draw_layout, exits_of, has_magnets
from .quantities import Values, numbers

_STYLES = {"aperture": (BLUE, "o"), "amplitude": (RED, "s"), "not_finite": (PURPLE, "^")}
_NAMED = 3  # of the elements with the most losses


def _elements(layout: Table) -> Table:
    """With a row for each index: a twiss table has one more, at its start."""
    return layout.rows(slice(1, None)) if layout.get("name", [""])[0] == "$START" else layout


def _causes(lost: Table) -> NDArray[np.str_]:
    """A beam in memory has numbers for them."""
    column = lost["lost_cause"]
    if column.dtype.kind in "iu":
        column = np.take(texts(lambda _, cause: lib.dk_loss_name(cause), None), column, mode="clip")
    return column.astype(str)


def _draw_map(axes: Axes, lost: Table, places: Values) -> None:
    causes = _causes(lost)
    for cause in np.unique(causes):
        at, counts = np.unique(places[causes == cause], return_counts=True)
        colour, marker = _STYLES.get(cause, (GREY, "D"))
        label = f"{plain(cause.replace('_', ' '))} ({counts.sum():,})"
        axes.vlines(at, 0.5, counts, color=colour, linewidth=1)
        axes.plot(at, counts, marker, color=colour, ms=3.5, label=label, clip_on=False)
    most = np.unique(places, return_counts=True)[1].max(initial=1)
    axes.set(yscale="log", ylim=(0.5, max(3 * most, 12)), ylabel="Particles lost")
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    if axes.lines:
        legend(axes)
    else:
        remark(axes, "No losses")


def _name_worst(axes: Axes, lost: Table, elements: Table, span: Span) -> None:
    indices, counts = np.unique(lost["lost_element"].astype(int), return_counts=True)
    exits, named = exits_of(elements), list[float]()
    for rank in np.argsort(-counts, kind="stable")[:_NAMED]:
        at = exits[indices[rank]]
        fraction = (at - span[0]) / (span[1] - span[0])
        if all(abs(fraction - other) > 0.15 for other in named):
            named.append(fraction)
            axes.annotate(
                plain(elements["name"][indices[rank]][:20]), (at, counts[rank]), (0, 4), size=8,
                textcoords="offset points", color=GREY,
                ha="left" if fraction < 0.05 else "right" if fraction > 0.95 else "center",
            )  # fmt: skip


def _draw_survival(axes: Axes, losses: Values, total: int, span: Span) -> None:
    """`losses` has the turn or place from which each lost particle is missing."""
    at, counts = np.unique(np.r_[span[0], losses], return_counts=True)
    alive = 100 * (1 - (np.cumsum(counts) - 1) / total)
    axes.step(np.r_[at, max(span[1], at[-1])], np.r_[alive, alive[-1]], where="post", color=BLUE)
    axes.ticklabel_format(axis="y", useOffset=False)
    margin = 0.06 * (100 - alive[-1]) or 1
    axes.set(xlim=span, ylim=(alive[-1] - margin, 100 + margin), ylabel="Survival [%]")


def losses(table: Table, layout: Table | None = None, s: Sequence[float] | None = None) -> Figure:
    """Where particles were lost, by cause, and how many were left after each turn."""
    if any(name not in table for name in ("lost_turn", "lost_element", "lost_cause")):
        raise InputError("a loss map needs the columns lost_turn, lost_element and lost_cause")
    lost = table.rows(numbers(table, "lost_turn") >= 0)
    turn, places = numbers(lost, "lost_turn") + 1, numbers(lost, "lost_element")
    elements = None if layout is None or layout.row_count == 0 else _elements(layout)
    if elements is None and s is not None:
        raise InputError("a range of s needs the lattice")
    if elements is None:
        span = -0.5, places.max(initial=0) * 1.02 + 0.5
    elif not ((places >= 0) & (places < elements.row_count)).all():
        raise InputError(
            f"a particle was lost in element {places.max():.0f}, but the lattice has "
            f"{elements.row_count} elements; give the lattice that was tracked"
        )
    else:
        span, places = span_of(exits_of(elements), s), exits_of(elements)[places.astype(int)]

    heights = [0.5, 2.4, 1.5] if elements is not None and has_magnets(elements) else [2.4, 1.5]
    figure = new_figure(sum(heights) + 1.5)
    *strip, where, survival = map(styled, figure.subplots(len(heights), height_ratios=heights))
    shown = (places >= span[0]) & (places <= span[1])
    _draw_map(where, lost.rows(shown), places[shown])
    where.set(xlim=span, xlabel="Element" if elements is None else "$s$ [m]")
    caption(where, f"{lost.row_count:,} of {table.row_count:,} lost")
    if elements is None:
        where.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    elif "name" in elements:
        _name_worst(where, lost.rows(shown), elements, span)
    if elements is not None and strip:
        strip[0].sharex(where)
        draw_layout(strip[0], elements, span)

    turns = turn.max(initial=max(float(table.parameters.get("turn", 1)), 1))
    if turns > 1:
        _draw_survival(survival, turn, table.row_count, (0, turns * 1.01))
        survival.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    else:
        _draw_survival(survival, places, table.row_count, span)
        survival.sharex(where)
    survival.set_xlabel("Turn" if turns > 1 else where.get_xlabel())
    figure.align_ylabels()
    return figure
