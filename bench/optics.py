"""Times the optics beside pyAT and MAD-X, in processor seconds, and prints Markdown tables."""

import argparse
import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import at
from track import REAL_RINGS, ROOT, Rows, beside, figure, print_table

PYAT_GOALS = {"ESRF-EBS": 20, "ebs-ideal": 20, "ebs-errors": None}
KNOB_GOALS = {"ESRF-EBS": 3, "ebs-ideal": 3, "ebs-errors": None, "Sirius": None}  # ms
LHC_FILES = ["lhc.seq.gz", "hllhc_sequence.madx", "opt_round_150_1500.madx"]
LHC_JOB = """
call, file="lhc.seq"; call, file="hllhc_sequence.madx";
beam, sequence=lhcb1, particle=proton, energy=7000;
call, file="opt_round_150_1500.madx"; use, sequence=lhcb1;
"""

# In the process itself, without NumPy or cpymad's proxies, so that the time is MAD-X's own.
MADX = """
from cpymad import libmadx
libmadx.start()
libmadx.input('option, -echo, -warn, -info; call, file="job.madx"; twiss;')
print("tunes", libmadx.eval("table(summ, q1)"), libmadx.eval("table(summ, q2)"), flush=True)
"""


def unpacked(path: Path, folder: Path) -> Path:
    packed = path.suffix == ".gz"
    copy = folder / (path.stem if packed else path.name)
    copy.write_bytes(gzip.decompress(path.read_bytes()) if packed else path.read_bytes())
    return copy


def time_process(command: list[str], folder: Path) -> tuple[float, str]:
    """The least of three runs, and what it printed."""
    times = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times), result.stdout


def time_pyat(path: Path) -> float:
    """Its cheapest call: at the start of the ring alone."""
    ring = at.load_lattice(path).disable_6d(copy=True)
    times = []
    for _ in range(3):
        began = time.process_time()
        ring.get_optics(get_chrom=True)
        times.append(time.process_time() - began)
    return min(times)


def against_pyat(build: Path, data: Path, folder: Path) -> Rows:
    yield ["ring", "Driftkick, at every element", "pyAT, at one", "against pyAT"]
    for name, goal in PYAT_GOALS.items():
        path = unpacked(data / REAL_RINGS[name], folder)
        ours = json.loads(subprocess.check_output([build / "bench/time_optics", path]))["seconds"]
        theirs = time_pyat(path)
        yield [
            name,
            figure(1e3 * ours),
            figure(1e3 * theirs),
            beside(theirs / ours, goal, "x", True),
        ]


def knobs(build: Path, data: Path, folder: Path) -> Rows:
    yield ["ring", "magnets in the family", "ms"]
    for name, goal in KNOB_GOALS.items():
        path = unpacked(data / REAL_RINGS[name], folder)
        timing = json.loads(subprocess.check_output([build / "bench/time_optics", path]))
        yield [name, str(timing["magnets"]), beside(1e3 * timing["knob_seconds"], goal)]


def against_madx(build: Path, data: Path, folder: Path) -> Rows:
    for name in LHC_FILES:
        unpacked(data / "lattices/hllhc" / name, folder)
    (folder / "job.madx").write_text(LHC_JOB)
    ours, text = time_process([str(build / "driftkick"), "optics", "job.madx", "--json"], folder)
    theirs, log = time_process([sys.executable, "-c", MADX], folder)
    python, _ = time_process([sys.executable, "-c", "from cpymad import libmadx"], folder)
    tunes = [float(word) for word in log.split("\ntunes")[1].split()[:2]]
    if max(abs(a - b) for a, b in zip(tunes, json.loads(text)["tune"], strict=True)) > 1e-6:
        raise RuntimeError("the tunes differ, so the times mean nothing")
    yield ["Driftkick", "MAD-X, less the start of Python", "against MAD-X"]
    ratio = beside((theirs - python) / ours, 5, "x", True)
    yield [figure(1e3 * ours), figure(1e3 * (theirs - python)), ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--data", type=Path, default=os.environ.get("DRIFTKICK_DATA"))
    arguments = parser.parse_args()
    if not arguments.data:
        print("Without DRIFTKICK_DATA, the optics is not timed.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        places = arguments.build.resolve(), arguments.data.resolve(), Path(folder)
        print_table("4D optics with chromaticity, in ms", against_pyat(*places))
        print_table("Setting a family of quadrupoles and finding the tunes, in C", knobs(*places))
        print_table(
            "Reading the HL-LHC and its optics, whole process, in ms", against_madx(*places)
        )


if __name__ == "__main__":
    main()
