"""Recorded coordinates: turn by turn at a monitor, or along s."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InputError
from ..table import Table
from . import beam, monitors
from .curves import span_of, within
from .figures import BLUE, COLOURS, caption, legend, new_figure, remark, styled
from .layout import stack
from .quantities import Columns, Values, coordinate_pairs, numbers, symbol, unit_for

_TRAJECTORIES = 200  # drawn unless ids are given
_LEAST_TURNS = 8  # for a spectrum
_PADDING = 4


def best_view(table: Table) -> str:
    view = monitors.best_view(table)
    return "phase-space" if view == "along" and np.ptp(numbers(table, "element")) == 0 else view


def _particles(
    table: Table, ids: int | Sequence[int] | None, most: int
) -> tuple[list[Table], list[str]]:
    """The rows of each of these particles or of the first few, and a text if there are more."""
    column = numbers(table, "id")
    every = np.unique(column)
    chosen = every[:most] if ids is None else np.atleast_1d(ids)
    if chosen.size == 0 or not np.isin(chosen, every).all():
        raise InputError(
            f"ids must be among those recorded there, from {every[0]:.0f} to {every[-1]:.0f}"
        )
    rows = table.rows(np.isin(column, chosen))
    text = [f"{chosen.size:,} of {every.size:,} particles"] if chosen.size < every.size else []
    return [rows.rows(rows["id"] == number) for number in chosen], text


def spectrum(position: Values, momentum: Values) -> tuple[Values, float] | None:
    """The amplitudes at frequencies from 0 to 1, and the strongest one; None without motion.

    The momentum, made orthogonal to the position and as large, tells a tune Q from 1 - Q."""
    u, p = position - position.mean(), momentum - momentum.mean()
    if len(u) < _LEAST_TURNS or not u.std() > 1e-12 * np.abs(position).max():
        return None
    p -= u * (u @ p) / (u @ u)
    window = np.hanning(len(u) + 2)[1:-1]
    signal = (u - 1j * p * u.std() / (p.std() or 1)) * window / window.sum()
    amplitudes = np.abs(np.fft.fft(signal, _PADDING << (len(u) - 1).bit_length()))
    peak = int(amplitudes.argmax())
    before, top, after = np.log(amplitudes.take([peak - 1, peak, peak + 1], mode="wrap"))
    shift = (before - after) / (2 * (before - 2 * top + after))  # to the parabola's vertex
    return amplitudes, (peak + shift) / len(amplitudes) % 1


def _draw_spectra(axes: Axes, particles: list[Table], names: tuple[str, ...], size: float) -> None:
    tunes, every = [], 1
    for rows, colour in zip(particles, cycle(COLOURS)):
        steps = np.unique(np.diff(rows["turn"]))
        found = spectrum(*(numbers(rows, name) for name in names)) if steps.size == 1 else None
        if found is not None:
            amplitudes, every = found[0] / size, steps[0]
            axes.semilogy(
                np.arange(len(amplitudes)) / len(amplitudes), amplitudes, c=colour, lw=0.9
            )
            tunes.append(f"{found[1]:.4f}")
    label = "Fractional tune" if every == 1 else f"Phase advance in {every} turns [2π]"
    axes.set(xlim=(0, 1), xlabel=label)
    if tunes:
        top = axes.dataLim.y1
        axes.set_ylim(1e-5 * top, 3 * top)
        caption(axes, "Peak at " + " to ".join(sorted({min(tunes), max(tunes)})))
    else:
        remark(
            axes, "No oscillation" if particles[0].row_count >= _LEAST_TURNS else "Too few turns"
        )


def turns(
    table: Table, monitor: int | str | None = None, ids: int | Sequence[int] | None = None
) -> Figure:
    """For x and y: the position against the turn, the phase space, and the spectrum."""
    rows, place = monitors.at_monitor(table, monitor)
    particles, count = _particles(rows, ids, len(COLOURS))
    pairs = coordinate_pairs(table)[:2]
    values = [[[numbers(p, name) for p in particles] for name in names] for names in pairs]
    figure = new_figure(5.6, 11)
    grid = figure.subplots(2, 3, width_ratios=[1.5, 1, 1.3])
    style = beam.dots(sum(p.row_count for p in particles))
    for axes, names, (positions, momenta) in zip(grid, pairs, values, strict=True):
        history, plane, spectra = map(styled, axes)
        u, pu = unit_for(names[:1], positions), unit_for(names[1:], momenta)
        for p, x, px, colour in zip(particles, positions, momenta, cycle(COLOURS)):
            history.plot(p["turn"], x / u.size, color=colour, label=f"id {p['id'][0]}", **style)
            plane.plot(x / u.size, px / pu.size, color=colour, **style)
        history.set(xlabel="Turn", ylabel=u.label(symbol(names[0])))
        history.locator_params(axis="x", integer=True)
        plane.set(xlabel=u.label(symbol(names[0])), ylabel=pu.label(symbol(names[1])))
        plane.locator_params(axis="x", nbins=4)
        _draw_spectra(spectra, particles, names, u.size)
        spectra.set_ylabel(u.label("Amplitude"))
    caption(grid[0, 0], "; ".join([place, *count]))
    if 1 < len(particles) <= len(COLOURS):
        figure.legend(
            handles=grid[0, 0].lines, loc="outside lower center", ncols=len(COLOURS),
            frameon=False, markerscale=6 / style["ms"], handletextpad=0,
        )  # fmt: skip
    figure.align_ylabels()
    return figure


def along(
    table: Table,
    layout: Table | None = None,
    s: Sequence[float] | None = None,
    turn: int | None = None,
    ids: int | Sequence[int] | None = None,
) -> Figure:
    """Trajectories on one turn, straight from each monitor to the next."""
    rows, when = monitors.on_turn(table, turn)
    particles, count = _particles(rows, ids, _TRAJECTORIES)
    span, few = span_of(numbers(rows, "s"), s), len(particles) <= len(COLOURS)
    curves = {
        name: [within(numbers(p, "s"), numbers(p, name), span) for p in particles]
        for name, _ in coordinate_pairs(table)[:2]
    }
    figure, axes = stack(2, layout, span, heights=[2, 2])
    width, alpha = (1.3, 1.0) if few else (0.6, max(0.35, 6 / len(particles)))
    for ax, (name, lines) in zip(axes, curves.items(), strict=True):
        unit = unit_for([name], (y for _, y in lines))
        for p, (x, y), colour in zip(particles, lines, cycle(COLOURS if few else [BLUE])):
            (line,) = ax.plot(x, y / unit.size, color=colour, label=f"id {p['id'][0]}")
            line.set(linewidth=width, alpha=alpha, marker="o" if len(x) == 1 else "")
        ax.set_ylabel(unit.label(symbol(name)))
    caption(axes[0], "; ".join(filter(None, [when, *count])))
    if few and len(particles) > 1:
        legend(axes[0])
    return figure


def phase_space(
    table: Table,
    columns: Columns | None = None,
    monitor: int | str | None = None,
    turn: int | None = None,
    density: bool | None = None,
) -> Figure:
    """Every particle at one monitor, on one turn or on all."""
    rows, place = monitors.at_monitor(table, monitor)
    if turn is not None:
        rows, place = monitors.on_turn(rows, turn)[0], f"{place}, turn {turn}"
    figure = beam.phase_space(rows, columns, density)
    figure.suptitle(place)
    return figure
