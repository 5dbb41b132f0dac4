"""The floor plan."""

import numpy as np
from matplotlib.figure import Figure

from ..table import Table
from .curves import smooth
from .figures import GREY, legend, new_figure, styled
from .layout import families_of, or_zero
from .quantities import numbers


def floor(table: Table) -> Figure:
    """The reference orbit and the magnets from above."""
    s, theta, level = numbers(table, "s"), numbers(table, "theta"), np.cos(or_zero(table, "phi"))
    bent = (or_zero(table, "angle")[1:] != 0) & (np.diff(s) > 0)
    (at, z), (_, x) = (
        smooth(s, numbers(table, name), (slope[:-1], slope[1:]), bent)
        for name, slope in (("z", np.cos(theta) * level), ("x", np.sin(theta) * level))
    )
    shape = float(np.nan_to_num(np.ptp(x) / (np.ptp(z) or 1)))
    figure = new_figure(6, 6.4) if shape > 0.6 else new_figure(3.6)
    axes = styled(figure.subplots())
    axes.plot(z, x, color=GREY, linewidth=0.8)
    row = np.searchsorted(s, (at[1:] + at[:-1]) / 2).clip(max=len(s) - 1)  # of each piece
    for family, rows in families_of(table):
        if (piece := np.flatnonzero(rows[row])).size:
            ends = (np.c_[v[piece], v[piece + 1], piece * np.nan].ravel() for v in (z, x))
            width = 14 * family.height
            axes.plot(*ends, c=family.colour, label=family.label, lw=width, solid_capstyle="butt")
    axes.plot(z[0], x[0], "o", color="black", markersize=4, label="Start")
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="$Z$ [m]", ylabel="$X$ [m]")
    for key in legend(axes, fontsize="small").get_lines():
        key.set_linewidth(6)
    return figure
