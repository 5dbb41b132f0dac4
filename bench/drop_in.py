"""Times driftkick.at.lattice_track beside pyAT's, as a user calls them, and prints Markdown tables.

docs/pyat.md has the method."""

import argparse
import importlib.util
import os
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import at
import numpy as np
from numpy.typing import NDArray
from optics import unpacked
from track import REAL_RINGS, ROOT, Rows, beside, figure, print_table

Track = Callable[..., Any]
LINE = "ten elements"
SIZES = [2e-4, 1e-5, 5e-5, 1e-5, 1e-3, 3e-3]
JOBS = [(1, 1), (1, 100), (10, 1), (100, 1), (100, 100), (10_000, 1), (10_000, 100), (10**6, 1)]
PYAT_BUDGET = (
    3 * 10**6
)  # particles x turns x elements; a larger job is scaled from one of this size


def bunch(count: int) -> NDArray[np.float64]:
    return (np.random.default_rng(1).normal(size=(count, 6)) * SIZES).T


def least_time(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    """Of at least three calls, and as many as fit in 0.2 s. The first warms the caches."""
    seconds: list[float] = []
    deadline = time.perf_counter() + 0.2
    while len(seconds) < 3 or time.perf_counter() < deadline:
        before()
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds[1:])


def compared(ours: float, theirs: float, goal: float | None = 1) -> list[str]:
    return [figure(1e3 * ours), figure(1e3 * theirs), beside(theirs / ours, goal, "x", True)]


def edit(magnets: list[Any]) -> None:
    for magnet in magnets:
        magnet.PolynomB[1] *= 1 + 1e-12


def disguise(ring: Any) -> None:
    """Nothing that was converted for another energy is used again."""
    ring.energy += 1


def one_particle(rings: dict[str, Any], track: Track) -> Rows:
    """One particle for one turn, in ms"""
    yield ["ring", "elements", "call", "Driftkick", "pyAT", "against pyAT"]
    start = bunch(1)
    for name, ring in rings.items():
        np.testing.assert_allclose(
            track(ring, start)[0], at.lattice_track(ring, start)[0], 0, 1e-11
        )
        magnets = ring[at.Quadrupole]
        largest = Counter(magnet.FamName for magnet in magnets).most_common(1)[0][0]

        cases: dict[str, tuple[dict[str, Any], Callable[[], object]]] = {
            "plain": ({}, lambda: None),
            "`keep_lattice=True`": ({"keep_lattice": True}, lambda: None),
            "`refpts=at.All`, `losses=True`": ({"refpts": at.All, "losses": True}, lambda: None),
            "after an edit of a family": ({}, partial(edit, magnets[largest])),
            "after an edit of every quadrupole": ({}, partial(edit, magnets)),
            "first sight": ({}, partial(disguise, ring)),
        }
        for case, (options, before) in cases.items():
            ours, theirs = (
                least_time(partial(function, ring, start, **options), before)
                for function in (track, at.lattice_track)
            )
            goal = None if case == "first sight" else 1
            yield [name, str(len(ring)), case, *compared(ours, theirs, goal)]


def time_pyat(ring: Any, count: int, turns: int) -> tuple[float, bool]:
    """The time, and whether it is scaled from fewer particles or turns."""
    passes = max(PYAT_BUDGET // len(ring), 1)
    few = min(count, passes)
    short = min(turns, max(passes // few, 1))
    work = partial(at.lattice_track, ring, bunch(few), short, losses=True, keep_lattice=True)
    return least_time(work) * (count * turns) / (few * short), (few, short) != (count, turns)


def beams(rings: dict[str, Any], track: Track, largest: float) -> Rows:
    """Beams, with `losses=True` and `keep_lattice=True`, in ms; * is scaled from a smaller job"""
    yield ["ring", "particles", "turns", "Driftkick", "pyAT", "against pyAT"]
    for name, ring in rings.items():
        for count, turns in JOBS:
            if count * turns * len(ring) > largest or (name == LINE and turns > 1):
                continue
            work = partial(track, ring, bunch(count), turns, losses=True, keep_lattice=True)
            if work()[2]["loss_map"].islost.mean() > 0.01:
                raise RuntimeError("the beam was lost, so its time means nothing")
            theirs, scaled = time_pyat(ring, count, turns)
            ours_text, theirs_text, ratio = compared(least_time(work), theirs)
            yield [name, f"{count:,}", str(turns), ours_text, theirs_text + "*" * scaled, ratio]


def load_rings(data: Path | None) -> dict[str, Any]:
    cell = at.load_lattice(ROOT / "examples/ring.json")
    rings = {LINE: cell[1:11].deepcopy(), "example cell": cell}
    if data is None:
        print("Without DRIFTKICK_DATA, only the example ring is timed.", file=sys.stderr)
        return rings
    with tempfile.TemporaryDirectory() as folder:
        for name in "ebs-ideal", "ebs-errors":
            rings[name] = at.load_lattice(unpacked(data / REAL_RINGS[name], Path(folder)))
    return rings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--data", type=Path, default=os.environ.get("DRIFTKICK_DATA"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=1, help="0 for all; pyAT's wheel has one")
    parser.add_argument("--largest", type=float, default=5e7, help="particles x turns x elements")
    arguments = parser.parse_args()
    if not importlib.util.find_spec("driftkick"):
        sys.path.insert(0, str(arguments.build / "python"))
    from driftkick.at import lattice_track

    warnings.simplefilter("ignore", at.AtWarning)
    rings = load_rings(arguments.data)
    options = {"device": arguments.device, "omp_num_threads": arguments.threads, "progress": False}
    track = partial(lattice_track, **options)
    print_table(one_particle.__doc__, one_particle(rings, track))
    print_table(beams.__doc__, beams(rings, track, arguments.largest))


if __name__ == "__main__":
    main()
