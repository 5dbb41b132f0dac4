"""Times the Python package beside the C calls that it makes, and prints Markdown tables.

docs/python.md has the method."""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from track import REAL_RINGS, ROOT, Rows, beside, figure, print_table

Work = Callable[[], object]
Pairs = Iterator[tuple[str, Work, Work]]
LHC_FILES = ["lhc.seq.gz", "hllhc_sequence.madx", "opt_round_150_1500.madx"]
SIGMA = [2e-4, 1e-5, 5e-5, 1e-5, 1e-3, 1e-3]
IMPORT = """
import time, numpy
began = time.perf_counter()
import driftkick
print(time.perf_counter() - began)
"""


def times_of(*works: Work, budget: float = 1.5) -> list[list[float]]:
    """They take turns, so that the machine's moods fall on all alike."""
    times: list[list[float]] = [[] for _ in works]
    deadline = time.perf_counter() + budget
    while len(times[0]) < 9 or time.perf_counter() < deadline:
        for work, samples in zip(works, times, strict=True):
            samples.append(timeit.timeit(work, number=1))
    return times


class Raw:
    """The C interface, called with arguments that are ready."""

    def __init__(self, device: str) -> None:
        from driftkick._c import ffi, lib

        self.ffi, self.lib, self.kept = ffi, lib, [ffi.new("char[]", device.encode())]
        self.context = self.make("context", "create", ffi.new("dk_context_def *", self.kept))[0]

    def make(self, kind: str, verb: str, *arguments: object) -> Any:
        out = self.ffi.new(f"dk_{kind} **")
        if getattr(self.lib, f"dk_{kind}_{verb}")(*arguments, out):
            raise RuntimeError(self.ffi.string(self.lib.dk_error_message()))
        return out

    def once(self, kind: str, verb: str, *arguments: object) -> Work:
        destroy = getattr(self.lib, f"dk_{kind}_destroy")
        return lambda: destroy(self.make(kind, verb, *arguments))

    def tracking(self, lattice: Any, beam: Any, run: Any) -> Work:
        tracker = self.make("tracker", "create", beam._context, pointer(lattice), self.ffi.NULL)[0]
        particles = beam._handle.shared()
        return lambda: self.lib.dk_track(tracker, particles, run)

    def run(self, turns: int) -> Any:
        return self.ffi.new("dk_run *", self.lib.dk_run_default(turns))


def pointer(lattice: Any) -> Any:
    return lattice._store.handle.shared()


def lattice_pairs(dk: Any, c: Raw, name: str, paths: list[Path], **options: str) -> Pairs:
    ffi, lattice = c.ffi, dk.load(*paths, **options)
    c.kept += [
        ffi.new("char[]", os.fsencode(text)) for text in (*options.values(), *map(str, paths))
    ]
    names = c.kept[-len(paths) :]
    definition = ffi.new("dk_read_def *", [c.kept[-len(paths) - 1]] if options else [])
    read = c.once("lattice", "read_files", names, len(names), definition)
    yield f"load {name}", lambda: dk.load(*paths, **options), read
    yield (
        f"optics of {name}",
        lattice.optics,
        c.once("optics", "create", pointer(lattice), ffi.NULL),
    )


def beam_pairs(dk: Any, c: Raw, ring: Any, device: str, folder: Path) -> Pairs:
    ffi, lib, scale = c.ffi, c.lib, 100 if device == "cuda" else 1
    for count, turns in (1, 200), (100 * scale, 100), (10_000 * scale, 1), (10_000 * scale, 10):
        beam = dk.Beam.gaussian(count, SIGMA, device=device)
        yield (
            f"track {count:,} x {turns}",
            lambda beam=beam, turns=turns: ring.track(beam, turns, progress=False),  # type: ignore[misc]
            c.tracking(ring, beam, c.run(turns)),
        )

    beam, run = dk.Beam.gaussian(1000, SIGMA, device=device), c.run(100)
    run.monitors = end = ffi.new("size_t[]", [len(ring)])
    run.monitor_count, run.arrays.turn_count, run.arrays.stride, run.arrays.turn_stride = (
        1,
        100,
        1,
        1000,
    )
    track = c.tracking(ring, beam, run)

    def record() -> object:
        values = np.empty((6, 100 * 1000))
        run.arrays.coordinate = [ffi.from_buffer("double[]", row) + 0 for row in values]
        return track(), end

    yield (
        "track and record 1,000 x 100",
        lambda: ring.track(beam, 100, record=True, progress=False),
        record,
    )

    count = 2_000_000
    large = dk.Beam.gaussian(count, SIGMA, device=device)
    bunch = ffi.new("dk_bunch_def *", {"count": count, "sigma": SIGMA})
    draw = c.once("beam", "create_bunch", c.context, bunch)
    yield f"draw {count:,}", lambda: dk.Beam.gaussian(count, SIGMA, device=device), draw

    given = np.zeros((6, count))
    rows = ffi.new(
        "dk_particles *", (count, [ffi.from_buffer("double[]", row) + 0 for row in given])
    )

    def fill() -> None:
        made = c.make("beam", "create", c.context, count)
        lib.dk_beam_set(made[0], 0, rows)
        lib.dk_beam_destroy(made)

    yield f"a beam of {count:,} from an array", lambda: dk.Beam(given, device=device), fill

    def save() -> None:
        definition = ffi.new("dk_writer_def *", {"reference": vars(ring.reference)})
        writer = c.make("writer", "open", os.fsencode(folder / "beam.h5"), definition)
        place = ffi.new("dk_place *", lib.dk_place_of(pointer(ring), 0, 0))
        for first in range(0, count, count // 8):
            lib.dk_beam_write(large._handle.shared(), first, count // 8, writer[0], place)
        lib.dk_writer_commit(writer, 1)
        lib.dk_writer_destroy(writer)

    save()  # replacing a file takes longer, as the new one must first reach the disk
    yield f"save {count:,}", lambda: large.save(folder / "beam.h5"), save


def long_calls(dk: Any, data: Path | None, device: str) -> Rows:
    c, path = Raw(device), data / REAL_RINGS["Sirius"] if data else ROOT / "examples/ring.json"
    yield ["Call", "Python [ms]", "C [ms]", "Python over C"]
    with tempfile.TemporaryDirectory() as folder:
        groups = [beam_pairs(dk, c, dk.load(path), device, Path(folder))]
        if data and device != "cuda":
            lhc = [data / "lattices/hllhc" / name for name in LHC_FILES]
            groups += [
                lattice_pairs(dk, c, "ebs-errors", [data / REAL_RINGS["ebs-errors"]]),
                lattice_pairs(dk, c, "the HL-LHC", lhc, sequence="lhcb1"),
            ]
        for name, *works in (pair for group in groups for pair in group):
            samples = times_of(*works)
            ours, theirs = map(statistics.median, samples)
            ratio = statistics.median(a / b for a, b in zip(*samples, strict=True))
            goal = 1.05 if theirs > 0.01 else None
            yield [name, figure(1e3 * ours), figure(1e3 * theirs), beside(ratio, goal, "")]


def short_calls(dk: Any) -> Rows:
    """On so little work that nearly all of the time is Python's."""
    cell = dk.Lattice([dk.quadrupole("Q", 0.2, k1) for k1 in (5, -5)], energy=1e9)
    ring, beam = dk.load(ROOT / "examples/fodo.madx"), dk.Beam(device="cpu")
    magnet, c, tunes = cell[0], Raw("cpu"), np.zeros(3)
    memory = c.ffi.from_buffer("double[]", tunes)
    optics = c.once("optics", "create", pointer(cell), c.ffi.NULL)
    calls: dict[str, tuple[Work, Work | None]] = {
        "`ring.track(beam)`": (lambda: cell.track(beam), c.tracking(cell, beam, c.run(1))),
        "with `record=True`": (
            lambda: cell.track(beam, record=True),
            c.tracking(cell, beam, c.run(1)),
        ),
        "`ring.tunes()`": (cell.tunes, lambda: c.lib.dk_tunes(pointer(cell), c.ffi.NULL, memory)),
        "`ring.optics()`": (cell.optics, optics),
        "`beam.x`": (lambda: beam.x, None),
        "`beam.moments()`": (beam.moments, None),
        "`ring[3].k1`": (lambda: ring[0].k1, None),
        "`magnet.k1 = 5`": (lambda: setattr(magnet, "k1", 5), None),
        "`magnet.tilt = 0`": (lambda: setattr(magnet, "tilt", 0), None),
        '`ring.variables["kqf"]`': (lambda: ring.variables["kqf"], None),
    }
    yield ["Call", "Beyond C [µs]"]
    for name, works in calls.items():
        ours, theirs = (
            min(timeit.repeat(w, number=200, repeat=25)) / 200 if w else 0 for w in works
        )
        yield [name, beside(1e6 * (ours - theirs), 20, "")]


def import_and_knob(dk: Any, data: Path | None) -> Rows:
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-c", IMPORT]
    seconds = [float(subprocess.check_output(command, env=environment)) for _ in range(5)]
    yield ["Job", "Time [ms]"]
    yield ["import, beyond NumPy", beside(1e3 * statistics.median(seconds), 150, "")]
    for name in ("ESRF-EBS", "ebs-ideal", "ebs-errors") if data else ():
        ring = dk.load(data / REAL_RINGS[name])  # type: ignore[operator]
        knob = ring.knob({("QF1*", "k1"): 1e-6})

        def turn(knob: Any = knob) -> None:
            knob.value += 1

        tunes, optics = times_of(
            lambda ring=ring, turn=turn: (turn(), ring.tunes()),  # type: ignore[misc]
            lambda ring=ring, turn=turn: (turn(), ring.optics()),  # type: ignore[misc]
        )
        job = f"{name}: a knob on {len(ring['QF1*'])} magnets, and"
        yield [f"{job} the tunes", beside(1e3 * min(tunes), None if "errors" in name else 3, "")]
        yield [f"{job} all the optics", figure(1e3 * min(optics))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--data", type=Path, default=os.environ.get("DRIFTKICK_DATA"))
    arguments = parser.parse_args()
    if not importlib.util.find_spec("driftkick"):
        sys.path.insert(0, str(arguments.build.resolve() / "python"))
    import driftkick as dk

    warnings.simplefilter("ignore", dk.DriftkickWarning)
    print_table("Start and knobs", import_and_knob(dk, arguments.data))
    print_table("Short calls", short_calls(dk))
    for device in dict.fromkeys(found.name.partition(":")[0] for found in dk.devices()):
        print_table(f"Long calls on {device}", long_calls(dk, arguments.data, device))


if __name__ == "__main__":
    main()
