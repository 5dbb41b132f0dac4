"""The look that all plots share. It is set on each artist, so rcParams stay as they are."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from ..table import printable

# Okabe and Ito's colours, which stay distinct with any colour blindness.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#555555"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY)

WIDTH = 9.0  # inches


class _ShownOnce(Figure):
    """A notebook shows a cell's value, and then all open figures. This one leaves in between."""

    def _repr_html_(self) -> str | None:
        if "inline" in plt.get_backend():
            plt.close(self)
        return super()._repr_html_()


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return plt.figure(figsize=(width, height), layout="constrained", FigureClass=_ShownOnce)


def styled(axes: Axes) -> Axes:
    axes.grid(color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def legend(axes: Axes, fontsize: str = "medium") -> Legend:
    """In a row above the axes, where it hides no data."""
    return axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=8, frameon=False, borderaxespad=0,
        borderpad=0.1, handlelength=1.4, handletextpad=0.5, columnspacing=1.2, fontsize=fontsize,
    )  # fmt: skip


def caption(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize="medium", color=GREY)


def remark(axes: Axes, text: str) -> None:
    """In place of data."""
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color=GREY)
    axes.set_yticks([])
    axes.set_yticks([], minor=True)


def plain(text: object) -> str:
    """A user's text, such that matplotlib does not read it as mathematics."""
    return printable(text).replace("$", r"\$")
