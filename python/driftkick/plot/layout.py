"""The strip of magnets above a plot along s."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..table import Table
from .curves import Span
from .figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, legend, new_figure, plain, styled
from .quantities import Values, numbers

_MOST_NAMES = 45


class Family(NamedTuple):
    label: str
    keywords: tuple[str, ...]
    strength: str  # the column that makes a thin multipole one of these
    signed: bool  # above the axis where that is positive, and below where it is negative
    height: float
    colour: str


FAMILIES = (
    Family("Dipole", ("sbend", "rbend"), "angle", False, 0.45, SKY),
    Family("Quadrupole", ("quadrupole",), "k1l", True, 1.0, RED),
    Family("Sextupole", ("sextupole",), "k2l", True, 0.7, GREEN),
    Family("Octupole", ("octupole",), "k3l", True, 0.55, PURPLE),
    Family("Solenoid", ("solenoid",), "ksi", False, 0.6, BLUE),
    Family("RF", ("rfcavity", "twcavity", "lcavity", "crabcavity"), "volt", False, 0.75, ORANGE),
)


def or_zero(table: Table, name: str) -> Values:
    return np.nan_to_num(numbers(table, name)) if name in table else np.zeros(table.row_count)


def families_of(table: Table) -> list[tuple[Family, NDArray[np.bool_]]]:
    """The rows of each. The keyword decides, or else the lowest order that has a strength."""
    keywords = np.char.lower(np.asarray(table.get("keyword", [""] * table.row_count), str))
    open_rows = np.isin(keywords, ("multipole", ""))
    found = []
    for family in FAMILIES:
        by_strength = open_rows & (or_zero(table, family.strength) != 0)
        open_rows &= ~by_strength
        found.append((family, np.isin(keywords, family.keywords) | by_strength))
    return found


def exits_of(table: Table) -> Values:
    """The s of each row's exit. MAD-X's TWISS, CENTRE gives that of its centre."""
    s, length = numbers(table, "s"), or_zero(table, "l")
    steps = np.diff(s)
    centred = np.allclose(steps, (length[1:] + length[:-1]) / 2, atol=1e-4)
    return s + length / 2 if centred and not np.allclose(steps, length[1:], atol=1e-4) else s


def has_magnets(table: Table) -> bool:
    return "l" in table and any(rows.any() for _, rows in families_of(table))


def _draw_names(axes: Axes, names: list[tuple[float, float, str]], span: Span) -> bool:
    """Above the magnets, if they are few. The slices of a magnet share one."""
    joined: list[tuple[float, float, str]] = []
    for start, end, name in sorted(names):
        if joined and joined[-1][2] == name and start - joined[-1][1] < 1e-6:
            start = joined.pop()[0]
        joined.append((start, end, name))
    if len(joined) > _MOST_NAMES:
        return False
    last = -np.inf
    for start, end, name in joined:
        last = max((max(start, span[0]) + min(end, span[1])) / 2, last + (span[1] - span[0]) / 75)
        axes.text(
            last, 1.2, plain(name[:20]), rotation=90, ha="center", va="bottom", size=7, color=GREY
        )
    return True


def draw_layout(axes: Axes, table: Table, span: Span) -> None:
    ends = exits_of(table)
    starts = ends - or_zero(table, "l")
    shown = (ends >= span[0]) & (starts <= span[1])
    families = [(family, rows & shown) for family, rows in families_of(table)]
    names: list[tuple[float, float, str]] = []
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=0)
    for family, rows in families:
        if not rows.any():
            continue
        sign = np.sign(or_zero(table, family.strength)[rows]) * family.signed
        top = family.height * np.where(sign == 0, 0.4 if family.signed else 1, sign)
        bottom = np.where(sign == 0, -top, 0)
        left, right = starts[rows], ends[rows]
        corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        boxes = PolyCollection(
            corners.transpose(2, 0, 1), color=family.colour, label=family.label,  # type: ignore[arg-type]
            linewidth=np.clip(60 / rows.sum(), 0.1, 0.8),  # which is all that a thin magnet has
        )  # fmt: skip
        boxes.set_snap(False)  # lest equal cells look unequal
        axes.add_collection(boxes)
        if "name" in table:
            names += zip(left, right, map(str, table["name"][rows]), strict=True)
    if axes.collections and not (names and _draw_names(axes, names, span)):
        legend(axes, fontsize="small")
    axes.set_ylim(-1.1, 1.1)
    axes.set_axis_off()


def stack(
    count: int,
    layout: Table | None = None,
    span: Span | None = None,
    label: str = "$s$ [m]",
    heights: list[float] | None = None,
) -> tuple[Figure, list[Axes]]:
    """A figure of panels that share their abscissa, under the layout if there is one."""
    strip = layout is not None and span is not None and has_magnets(layout)
    heights = [0.5] * strip + (heights or [2.6, *[1.6] * (count - 1)][:count])
    figure = new_figure(sum(heights) + 1.1)
    panels = list(
        figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights).flat
    )
    panels[-1].set_xlabel(label)
    if span is not None:
        panels[-1].set_xlim(span)
        if layout is not None and strip:
            draw_layout(panels.pop(0), layout, span)
    figure.align_ylabels()
    return figure, [styled(axes) for axes in panels]
