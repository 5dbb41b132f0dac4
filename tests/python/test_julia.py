"""Julia, through the C library, gets the bits of the command line."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from support import BUILD, OURS, RING, ROOT, coordinates, table, track

JULIA = shutil.which("julia", path=os.environ.get("DRIFTKICK_JULIA"))
SANITIZED = "DK_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


@pytest.mark.skipif(not JULIA, reason="julia is not on the PATH, or in DRIFTKICK_JULIA")
@pytest.mark.skipif(SANITIZED, reason="a plain program cannot load a sanitized library")
def test_example(tmp_path):
    command = [JULIA, "--startup-file=no", ROOT / "examples/track.jl", BUILD / "libdriftkick.so"]
    reports = subprocess.check_output(command, text=True, cwd=tmp_path).split("# ")[1:]
    start, line, ring = (coordinates(table(text.partition("\n")[2]), OURS) for text in reports)
    for found, lattice, turns in ((line, ROOT / "examples/line.madx", 1), (ring, RING, 100)):
        expected = track(lattice, start, OURS, "--turns", turns)
        assert (expected["lost_turn"] == -1).all()
        np.testing.assert_array_equal(found, coordinates(expected, OURS))
