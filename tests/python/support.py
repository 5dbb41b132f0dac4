"""Runs the command line, and reads and writes its particle files."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import at
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("DRIFTKICK_BUILD", "build")
DRIFTKICK = BUILD / "driftkick"
RING = ROOT / "examples" / "ring.json"

OURS = ["x", "px", "y", "py", "zeta", "delta"]
MADX = ["x", "px", "y", "py", "t", "pt"]
AT = ["x", "px", "y", "py", "dp", "ct"]
TRACKCPP = ["rx", "px", "ry", "py", "de", "dl"]


def run(*arguments, status=0, **options):
    command = [DRIFTKICK, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == status, result.stderr
    return result


def devices():
    return [device["name"] for device in json.loads(run("devices", "--json").stdout)["devices"]]


def table(text):
    """The columns of CSV, as numbers but for the two that hold text."""
    names, *rows = csv.reader(io.StringIO(text))
    return {
        name: np.array([row[i] for row in rows], str if name in ("name", "lost_cause") else float)
        for i, name in enumerate(names)
    }


def coordinates(columns, names):
    return np.array([columns[name] for name in names])


def as_csv(particles, names):
    rows = [names] + [[repr(float(value)) for value in row] for row in np.transpose(particles)]
    return "".join(",".join(row) + "\n" for row in rows)


def track(lattice, particles, names, *options):
    """Track a 6 x N array that is in the convention of `names`, and return the output's columns."""
    text = as_csv(particles, names)
    return table(run("track", lattice, "--particles", "/dev/stdin", *options, input=text).stdout)


def sample(count, sizes=(5e-4, 2e-5, 2e-4, 2e-5, 1e-3, 3e-3), seed=1):
    return np.random.default_rng(seed).normal(size=(6, count)) * np.reshape(sizes, (-1, 1))


def line_of(*elements):
    return at.Lattice(elements, energy=3e9, periodicity=1)


def pyat(ring, particles, turns=1):
    """The final coordinates of pyAT, and its loss map."""
    start = np.array(particles, order="F")
    out, _, data = at.lattice_track(ring, start, nturns=turns, losses=True)
    return out[:, :, 0, -1], data["loss_map"]


def assert_close(found, expected, tolerance):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)
