"""What the tests of the package share."""

import os
import subprocess
import sys
import warnings

import numpy as np
from support import BUILD, RING, ROOT

import driftkick as dk

FODO, LINE = ROOT / "examples" / "fodo.madx", ROOT / "examples" / "line.madx"


def load(path=RING, **options):
    with warnings.catch_warnings(action="ignore", category=dk.DriftkickWarning):
        return dk.load(path, **options)


def host(array):
    return array.get() if isinstance(array, dk.GpuArray) else np.array(array)


def python(script, **options):
    """Start a script in an interpreter of its own, with `dk`, `np` and the example `ring`."""
    prelude = f"import numpy as np, driftkick as dk\nring = dk.load({str(RING)!r})\n"
    paths = os.pathsep.join([str(BUILD / "python"), *sys.path])
    return subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", prelude + script],
        env={**os.environ, "PYTHONPATH": paths},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def output_of(script):
    """Both streams of a script that must succeed."""
    with python(script) as child:
        try:
            out, errors = child.communicate(timeout=120)
        finally:
            child.kill()
    assert child.returncode == 0, errors
    return out, errors
