"""Times Driftkick and Xsuite on the LHC, SPS and PSB at equal accuracy, and prints Markdown tables.

    proton_rings.py --prepared FOLDER [--data FOLDER] [--devices [cpu] [cuda]]

What FOLDER lacks is first made from --data, which takes minutes and needs cpymad.
An error is the rms distance in x and y after one turn of a matched beam from where the file's
physics puts it, with integrators that have converged. Xsuite takes the fastest of SETTINGS whose
error is below ADEQUATE. Driftkick reads the ring's own file, and takes the widest tolerance at
which its error is no larger."""

import argparse
import gzip
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import numpy as np
import xobjects as xo
import xtrack as xt
from numpy.typing import NDArray
from track import ROOT, Bench, Rows, beside, each, figure, print_table

warnings.simplefilter("ignore")
xo.settings.allow_kernel_compilation = True

Array = NDArray[np.float64]
Models = dict[str, tuple[str, str, int]]  # by class: the model, the integrator and the kicks

NAMES = ["x", "px", "y", "py", "zeta", "delta"]
RINGS = {  # the rms of zeta [m] and delta, at a normalized emittance of 2.5 µm
    "lhc-thin": (0.076, 1.1e-4),
    "lhc-thick": (0.076, 1.1e-4),
    "sps": (0.23, 1.5e-3),
    "psb": (10.0, 1.3e-3),
}
COUNTS = {"cpu": [400], "cuda": [1000, 1_000_000]}
GOALS = {"cpu": 15, "cuda": 3}
ADEQUATE = 1e-3  # of the beam's rms radius
ROUND_OFF = 1e-12  # [m]

KICKS, MATRIX = "drift-kick-drift-expanded", "mat-kick-mat"
SETTINGS: dict[str, Models] = {
    "1 kick a bend": {"Bend": (KICKS, "uniform", 1)},
    "2 kicks a bend": {"Bend": (KICKS, "teapot", 2)},
    "matrices": {"Bend": (MATRIX, "uniform", 1)},
    "exact bends": {"Bend": ("bend-kick-bend", "uniform", 1)},
    "exact bends, 2 kicks a sextupole": {
        "Bend": ("bend-kick-bend", "uniform", 1),
        "Sextupole": (KICKS, "teapot", 2),
    },
    "the file's": {},
}
CONVERGED: Models = {
    "Bend": ("bend-kick-bend", "yoshida-6", 28),
    "Quadrupole": (MATRIX, "yoshida-6", 28),
    **dict.fromkeys(("Sextupole", "Octupole", "Multipole"), (KICKS, "yoshida-6", 28)),
}


def load(path: Path) -> Any:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    loaded = xt.load(string=text.decode(), format="json", with_progress=False)
    return next(iter(loaded.lines.values())) if isinstance(loaded, xt.Environment) else loaded


def save(line: Any, path: Path) -> None:
    """Without expressions, or elements that the line does not need: both are slow to load."""
    text = StringIO()
    line.to_json(text, include_var_management=False)
    content = json.loads(text.getvalue())
    elements, placed = content["elements"], content["element_names"]
    needed = {*placed, *(elements[name].get("parent_name", name) for name in placed)}
    content["elements"] = {name: elements[name] for name in sorted(needed)}
    path.write_bytes(gzip.compress(json.dumps(content).encode()))


def thick_lhc(folder: Path) -> Any:
    from cpymad.madx import Madx

    with tempfile.TemporaryDirectory() as scratch, Madx(stdout=False, cwd=scratch) as mad:
        sequence = Path(scratch) / "lhc.seq"
        sequence.write_bytes(gzip.decompress((folder / "lhc.seq.gz").read_bytes()))
        mad.call(str(sequence))
        mad.call(str(folder / "hllhc_sequence.madx"))
        mad.input("beam, sequence=lhcb1, particle=proton, pc=7000;")
        mad.input("seqedit, sequence=lhcb1; flatten; cycle, start=ip7; flatten; endedit;")
        mad.call(str(folder / "opt_round_150_1500.madx"))
        mad.input("vrf400 = 16; lagrf400.b1 = 0.5; use, sequence=lhcb1;")
        line = xt.Line.from_madx_sequence(mad.sequence.lhcb1)
    line.particle_ref = xt.Particles(p0c=7e12, mass0=xt.PROTON_MASS_EV)
    return line


def thin_lhc(thick: Path) -> Any:
    line = load(thick)
    slices = {xt.Bend: 2, xt.RBend: 2, xt.Quadrupole: 4}
    line.slice_thick_elements(
        [
            xt.Strategy(xt.Teapot(1)),
            xt.Strategy(None, element_type=xt.UniformSolenoid),
            *(xt.Strategy(xt.Teapot(n), element_type=kind) for kind, n in slices.items()),
            xt.Strategy(xt.Teapot(16), name="mqx.*"),
        ]
    )
    return line


def original(name: str, lattices: Path, folder: Path) -> Any:
    if name == "lhc-thick":
        return thick_lhc(lattices / "hllhc")
    if name == "lhc-thin":
        return thin_lhc(folder / "lhc-thick.json.gz")
    return load(next((lattices / name).glob("*.json*")))


def set_models(line: Any, models: Models) -> None:
    """A class that they do not name goes back to Xsuite's defaults, which these files have."""
    for name in set(line.element_names):
        element = line.element_dict[name]
        kind = type(element).__name__.replace("RBend", "Bend")
        if kind in CONVERGED and element.isthick:
            settings = models.get(kind, ("adaptive", "adaptive", 0))
            element.model, element.integrator, element.num_multipole_kicks = settings


def make_lean(line: Any) -> None:
    """Beyond optimize_for_tracking, thick elements that are switched off become drifts."""
    line.discard_tracker()
    for name in set(line.element_names):
        element = line.element_dict[name]
        if hasattr(element, "get_total_knl_ksl"):
            strengths = [*element.get_total_knl_ksl(), [getattr(element, "ks", 0)]]
        else:
            strengths = [[getattr(element, "voltage", getattr(element, "crab_voltage", 1))]]
        if element.isthick and not np.concatenate(strengths).any():
            line.element_dict[name] = xt.Drift(length=element.length)
    line.build_tracker()
    line.optimize_for_tracking(compile=False, verbose=False)
    line.use_prebuilt_kernels = True
    line.discard_tracker()


def matched_beam(line: Any, name: str) -> Array:
    normal = np.random.default_rng(1).normal(size=(6, 200))
    particles = line.build_particles(
        **{f"{name}_norm": row for name, row in zip(NAMES[:4], normal, strict=False)},
        zeta=RINGS[name][0] * normal[4],
        delta=RINGS[name][1] * normal[5],
        nemitt_x=2.5e-6,
        nemitt_y=2.5e-6,
        method="4d",
    )
    return np.array([getattr(particles, name) for name in NAMES])


def particles_of(line: Any, start: Array, context: Any = None) -> Any:
    reference = line.particle_ref
    return xt.Particles(
        _context=context,
        mass0=reference.mass0,
        p0c=float(reference.p0c[0]),
        **dict(zip(NAMES, start, strict=True)),
    )


def one_turn(line: Any, start: Array) -> tuple[Array, float]:
    """x and y, and the seconds of processor time."""
    particles = particles_of(line, start)
    line.track(particles_of(line, start[:, :1]))
    began = time.process_time()
    line.track(particles)
    return np.array([particles.x, particles.y]), time.process_time() - began


def distance(found: Array, expected: Array) -> float:
    return float(np.sqrt(np.mean(np.sum((found - expected) ** 2, axis=0))))


def prepare(name: str, lattices: Path, folder: Path) -> None:
    line = original(name, lattices, folder)
    save(line, folder / f"{name}.json.gz")
    start = matched_beam(line, name)
    set_models(line, CONVERGED)
    converged, _ = one_turn(line, start)
    radius = distance(converged, converged.mean(axis=1, keepdims=True))
    make_lean(line)
    trials = {}
    for setting, models in SETTINGS.items():
        set_models(line, models)
        end, seconds = one_turn(line, start)
        trials[setting] = {"seconds": seconds, "error": distance(end, converged)}
    adequate = [setting for setting in SETTINGS if trials[setting]["error"] < ADEQUATE * radius]
    thin = all(trial["error"] == trials["the file's"]["error"] for trial in trials.values())
    best = "the file's" if thin else min(adequate, key=lambda setting: trials[setting]["seconds"])
    set_models(line, SETTINGS[best])
    save(line, folder / f"{name}-lean.json.gz")
    facts = {"start": start.tolist(), "converged": converged.tolist(), "radius": radius}
    (folder / f"{name}-facts.json").write_text(
        json.dumps({**facts, "trials": trials, "best": best})
    )


def serve_xsuite(path: Path, start: Array, device: str, pipe: Connection) -> None:
    """Compiles a kernel for this ring alone, waits for its turn, and sends the seconds a
    particle-turn."""
    with redirect_stdout(StringIO()):
        line, context = load(path), xo.ContextCupy() if device == "cuda" else xo.ContextCpu()
        beams = [
            particles_of(line, start[:, np.arange(count) % start.shape[1]], context)
            for count in COUNTS[device]
        ]
        line.build_tracker(_context=context, use_prebuilt_kernels=False)
        line.track(beams[0])

    clock = time.perf_counter if device == "cuda" else time.process_time

    def seconds(particles: Any, turns: int) -> float:
        context.synchronize()
        began = clock()
        line.track(particles, num_turns=turns)
        context.synchronize()
        return (clock() - began) / turns

    pipe.send(None)
    pipe.recv()
    for count, particles in zip(COUNTS[device], beams, strict=True):
        best = seconds(particles, 1)
        if best < 1:
            best = min(best, *(seconds(particles, 1 + int(0.25 / best)) for _ in range(2)))
        if int((particles.state > 0).sum()) < 0.99 * count:
            raise RuntimeError("Xsuite lost the beam, so its time means nothing")
        pipe.send(best / count)


@dataclass
class Ring:
    name: str
    path: Path
    start: Array
    converged: Array
    radius: float
    setting: str
    xsuite_error: float
    tolerance: float = 0
    error: float = 0


def read_ring(name: str, folder: Path) -> Ring:
    facts = json.loads((folder / f"{name}-facts.json").read_text())
    start, converged = np.array(facts["start"]), np.array(facts["converged"])
    error = facts["trials"][facts["best"]]["error"]
    path = folder / f"{name}.json.gz"
    return Ring(name, path, start, converged, facts["radius"], facts["best"], error)


def driftkick_error(build: Path, ring: Ring) -> float:
    command = [str(build / "driftkick"), "track", str(ring.path), "--particles", "/dev/stdin"]
    command += ["--device", "cpu", "--quiet"]
    command += ["--tolerance", repr(ring.tolerance)] if ring.tolerance else []
    rows = [",".join(NAMES), *(",".join(map(repr, row)) for row in ring.start.T.tolist())]
    text = subprocess.check_output(command, input="\n".join(rows) + "\n", text=True)
    end = np.loadtxt(StringIO(text), delimiter=",", skiprows=1, usecols=(0, 2), unpack=True)
    return distance(end, ring.converged)


def choose_tolerance(build: Path, ring: Ring) -> None:
    """A tolerance is for Driftkick's probe beam, so the error is measured for this one. Where
    Xsuite has only round-off, the ring is thin, and both do just what the file says."""
    widest = 100 * ring.xsuite_error if ring.xsuite_error > ROUND_OFF else 0
    for step in range(16):
        ring.tolerance = float(f"{widest / 3**step:.1e}")
        ring.error = driftkick_error(build, ring)
        if ring.error <= ring.xsuite_error + ROUND_OFF:
            return
    raise RuntimeError(f"Driftkick does not reach Xsuite's accuracy on {ring.name}")


def compare_accuracy(rings: list[Ring]) -> Rows:
    yield ["ring", "beam radius", "Xsuite's setting", "Xsuite", "Driftkick", "--tolerance"]
    for ring in rings:
        errors = [f"{value:.1e}" for value in (ring.xsuite_error, ring.error)]
        yield [ring.name, f"{ring.radius:.1e}", ring.setting, *errors, f"{ring.tolerance or ''}"]


def time_xsuite(rings: list[Ring], device: str) -> Iterator[tuple[Ring, list[float]]]:
    """All load and compile at once, and are timed one by one: on a GPU as each is ready."""
    spawn, workers = multiprocessing.get_context("spawn"), {}
    for ring in rings:
        ours, theirs = spawn.Pipe()
        lean = ring.path.with_name(f"{ring.name}-lean.json.gz")
        process = spawn.Process(target=serve_xsuite, args=(lean, ring.start, device, theirs))
        process.daemon = True
        process.start()
        theirs.close()
        workers[ours] = ring, process
    while workers:
        wait(list(workers))
        ready = [pipe for pipe in workers if pipe.poll(0 if device == "cuda" else None)]
        pipe = ready[0]
        ring, process = workers.pop(pipe)
        pipe.recv()
        pipe.send(None)
        times = [pipe.recv() for _ in COUNTS[device]]
        process.join()
        yield ring, times


def compare_speed(bench: Bench, rings: list[Ring], device: str) -> Rows:
    yield ["ring", "particles", "Driftkick", "Xsuite", "against Xsuite"]
    for ring, times in time_xsuite(rings, device):
        sigmas = ",".join(f"{sigma:.3g}" for sigma in ring.start.std(axis=1))
        jobs = [f"{ring.path}:{count}:{ring.tolerance}:{sigmas}" for count in COUNTS[device]]
        results = bench.kernel(device, int(device == "cpu"), *jobs)
        for count, ours, theirs in zip(COUNTS[device], map(each, results), times, strict=True):
            ratio = beside(theirs / ours, GOALS[device], "x", True)
            yield [ring.name, figure(count), figure(1e9 * ours), figure(1e9 * theirs), ratio]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--data", type=Path, default=os.environ.get("DRIFTKICK_DATA"))
    parser.add_argument("--prepared", type=Path, required=True)
    parser.add_argument("--devices", nargs="*", choices=COUNTS, default=["cpu"])
    parser.add_argument("--rings", nargs="+", choices=RINGS, default=list(RINGS))
    arguments = parser.parse_args()
    build, folder = arguments.build.resolve(), arguments.prepared.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(RINGS):  # the thick LHC before the thin
        if not (folder / f"{name}-facts.json").exists():
            if not arguments.data:
                parser.error(f"{folder} lacks {name}; give --data to prepare it")
            with redirect_stdout(sys.stderr):
                prepare(name, arguments.data.resolve() / "lattices", folder)
    rings = [read_ring(name, folder) for name in arguments.rings]
    for ring in rings:
        choose_tolerance(build, ring)
    print_table("The errors after one turn, in metres", compare_accuracy(rings))
    for device in arguments.devices:
        title = f"{'One core' if device == 'cpu' else 'The GPU'}, in ns a particle-turn"
        print_table(title, compare_speed(Bench(build, {}, device == "cuda"), rings, device))


if __name__ == "__main__":
    main()
