"""The rows of one monitor or one turn, among moments or recorded coordinates."""

import numpy as np

from ..errors import InputError
from ..table import Table
from .figures import plain
from .quantities import numbers

_FEW_TURNS = 10


def best_view(table: Table) -> str:
    turns, places = (np.unique(numbers(table, name)).size for name in ("turn", "element"))
    return "turns" if turns > min(places, _FEW_TURNS) else "along"


def at_monitor(table: Table, monitor: int | str | None) -> tuple[Table, str]:
    """The rows of an element's index or of a pattern's first match, and a text that names it.

    The default is the monitor of the first row."""
    elements = numbers(table, "element")
    if isinstance(monitor, str) and "name" not in table:
        raise InputError("the table has no names of monitors, so give the element's index")
    if monitor is None:
        found = table
    else:
        found = table.rows(monitor if isinstance(monitor, str) else elements == monitor)
    if found.row_count == 0:
        some = ", ".join(f"{index:.0f}" for index in np.unique(elements)[:8])
        raise InputError(f"there is no monitor {monitor!r}; the first are at the elements {some}")
    name = plain(found["name"][0]) if "name" in found else f"element {found['element'][0]}"
    rows = table.rows(elements == found["element"][0])
    return rows, f"At {name}, $s$ = {numbers(found.rows(0), 's')[0]:.6g} m"


def on_turn(table: Table, turn: int | None) -> tuple[Table, str]:
    """The rows of a turn in the order of s, and a text that names it if there are others.

    The default is the first."""
    turns = numbers(table, "turn")
    turn = int(turns[0]) if turn is None else turn
    rows = np.flatnonzero(turns == turn)
    if rows.size == 0:
        first, last = turns.min(), turns.max()
        raise InputError(f"turn {turn} is not among those recorded, from {first:.0f} to {last:.0f}")
    order = np.lexsort([numbers(table, name)[rows] for name in ("element", "s")])
    return table.rows(rows[order]), f"Turn {turn}" if rows.size < turns.size else ""
