"""What the tests of the package share."""

import contextlib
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


@contextlib.contextmanager
def python(script, **options):
    """Start a script in an interpreter of its own, with `dk`, `np` and the example `ring`."""
    prelude = f"""
import signal, numpy as np, driftkick as dk
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
ring = dk.load({str(RING)!r})
"""
    command = [sys.executable, "-W", "ignore", "-c", prelude + script]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(BUILD / "python"), *sys.path])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def output_of(script):
    """Both streams of a script that must succeed."""
    with python(script) as child:
        out, errors = child.communicate(timeout=120)
    assert child.returncode == 0, errors
    return out, errors
