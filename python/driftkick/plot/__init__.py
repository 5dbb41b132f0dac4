"""Plots of results. A view is a function of a table and its options that returns a Figure."""

import inspect
from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from ..errors import InputError
from ..table import Table
from . import beam, losses, moments, monitors, optics, record, survey
from .figures import plain

# By kind of table, and by name. The first is the default, unless the kind has a chooser.
VIEWS: dict[str, dict[str, Callable[..., Figure]]] = {
    "twiss": {"optics": optics.optics, "layout": optics.magnets},
    "optics": {"optics": optics.optics},
    "lattice": {"layout": optics.magnets},
    "survey": {"floor": survey.floor},
    "beam": {"phase-space": beam.phase_space, "losses": losses.losses},
    "moments": {"along": moments.along, "turns": moments.turns},
    "record": {"along": record.along, "turns": record.turns, "phase-space": record.phase_space},
}
CHOOSERS: dict[str, Callable[[Table], str]] = {
    "moments": monitors.best_view,
    "record": record.best_view,
}


def plot(
    table: Table,
    view: str | None = None,
    *,
    layout: Table | None = None,
    title: str | None = None,
    **options: Any,
) -> Figure:
    """Draw a view of the table. Those along s have the magnets of `layout` above them."""
    if table.kind not in VIEWS:
        raise InputError(
            f"there is no plot of a table of the kind {table.kind or 'unknown'!r}, "
            f"only of {', '.join(VIEWS)}"
        )
    if table.row_count == 0:
        raise InputError("the table has no rows to plot")
    views = VIEWS[table.kind]
    if view is None:
        view = CHOOSERS[table.kind](table) if table.kind in CHOOSERS else next(iter(views))
    if view not in views:
        raise InputError(f"a {table.kind} table has no view {view!r}, only {', '.join(views)}")
    taken = list(inspect.signature(views[view]).parameters)[1:]
    if unknown := [name for name in options if name not in taken]:
        raise InputError(
            f"the view {view!r} has no option {unknown[0]!r}, only {', '.join([*taken, 'title'])}"
        )
    if "layout" in taken:
        options["layout"] = layout
    figure = views[view](table, **options)
    if title:
        figure.suptitle(plain(title))
    return figure
