"""The `driftkick` command of a wheel. It stands outside the package, whose import takes longer than
many a run."""

import os
import sys


def main() -> None:
    """Become the compiled program, and tell it which Python has the package, for `plot`."""
    program = os.path.join(os.path.dirname(__file__), "driftkick", "bin", "driftkick")
    os.environ.setdefault("DRIFTKICK_PYTHON", sys.executable)
    os.execv(program, [program, *sys.argv[1:]])
