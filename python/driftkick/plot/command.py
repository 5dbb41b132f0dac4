"""driftkick plot."""

import argparse
import io
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ..errors import DriftkickError, InputError
from ..lattice import load
from ..table import Table, printable, read
from . import VIEWS

_FORMATS = (".png", ".pdf", ".svg")
_IN_MEMORY = ("lattice", "optics")  # kinds of table that no file has
_DPI = 150
_LOAD_OPTIONS = ("sequence", "periods", "format")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see 'driftkick plot --help'")


def positions(text: str) -> list[float]:
    return [float(item) for item in text.replace(":", ",").split(",")]


def integers(text: str) -> list[int]:
    return [int(item) for item in text.split(",")]


def _parser() -> _Parser:
    views = "".join(
        f"\n  {kind:9} {', '.join(names)}"
        for kind, names in VIEWS.items()
        if kind not in _IN_MEMORY
    )
    parser = _Parser(
        prog="driftkick plot",
        usage="driftkick plot RESULT [VIEW] [OPTIONS]",
        description=f"Draw a result of track or optics. The views of each kind:\n{views}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("result", metavar="RESULT", help=argparse.SUPPRESS)
    add("view", metavar="VIEW", nargs="?", default=None, help=argparse.SUPPRESS)
    add("-o", "--output", metavar="FILE", help=".png, .pdf or .svg (a window, or RESULT as .png)")
    add("--lattice", metavar="FILE", action="append", help="for the layout; repeat it for several")
    add("--sequence", metavar="NAME", help="of that lattice, as are the next two")
    add("--periods", metavar="N", type=int, help="copies of the stored lattice in a turn")
    add("--format", metavar="NAME", help="such as madx or elegant (as the file looks)")
    add("--columns", metavar="LIST", help="a panel each, as in beta,orbit or x:px,x:y")
    add("--s", metavar="FROM,TO", type=positions, help="a stretch, in metres (all)")
    add("--log", action="store_true", help="a logarithmic scale for what is never negative")
    add("--density", action=argparse.BooleanOptionalAction, help="in place of points (if many)")
    add("--monitor", metavar="ELEMENT", type=lambda text: int(text) if text.isdecimal() else text,
        help="an index, a name or a pattern (the first)")  # fmt: skip
    add("--turn", metavar="N", type=int, help="of a view along s (the first)")
    add(
        "--ids",
        metavar="LIST",
        type=integers,
        help="the recorded particles to draw (the first few)",
    )
    add("--title", metavar="TEXT", help="above the figure")
    return parser


def _say(text: object) -> None:
    print("driftkick:", printable(text), file=sys.stderr)


def _check_output(output: Path, inputs: list[str]) -> None:
    if output.suffix.lower() not in _FORMATS:
        raise InputError(
            f"{output}: the name does not say the format; end it in .png, .pdf or .svg"
        )
    if output.exists() and any(os.path.exists(p) and output.samefile(p) for p in inputs):
        raise InputError(f"'{output}' is given twice; the figure needs a name of its own")


def _layout(paths: list[str], options: dict[str, Any]) -> Table | None:
    given = {name: options.pop(name) for name in _LOAD_OPTIONS if name in options}
    if given and not paths:
        raise InputError(f"--{next(iter(given))} needs --lattice")
    with warnings.catch_warnings(action="ignore"):  # the readers' notes are about physics
        return load(*paths, collective=False, **given).table() if paths else None


def _save(figure: Figure, output: Path) -> None:
    """The file gets its name only when it is whole; no signal cuts that moment's work short."""
    picture = io.BytesIO()
    figure.savefig(picture, format=output.suffix[1:].lower(), dpi=_DPI)
    target = output.resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        target.write_bytes(picture.getvalue())  # a pipe or a device, or else the fitting error
        return
    temporary = target.with_name(f"{target.name[:200]}.{os.getpid()}.part")
    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in stopping}
    try:
        temporary.write_bytes(picture.getvalue())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _run(arguments: list[str] | None) -> int:
    options = vars(_parser().parse_intermixed_args(arguments))
    result, lattices = options.pop("result"), options.pop("lattice", [])
    output = Path(options.pop("output")) if "output" in options else None
    if output:
        _check_output(output, [result, *lattices])
        plt.switch_backend("agg")
    table, layout = read(result), _layout(lattices, options)
    try:
        figure = table.plot(layout=layout, **options)
    except InputError as error:
        raise InputError(f"{result}: {error}") from None
    if not output and figure.canvas.required_interactive_framework:
        plt.show()
        return 0
    if not output and (result.startswith("/dev/") or not os.path.isfile(result)):
        raise InputError("there is no display, so name the figure with -o")
    path = output or Path(result.removesuffix(".gz")).with_suffix(".png")
    _check_output(path, [result, *lattices])
    try:
        _save(figure, path)
    except OSError as error:
        _say(f"{path}: cannot write it: {error.strerror}")
        return 1
    if not output:
        _say(f"there is no display, so the figure is in {path}")
    return 0


def main(arguments: list[str] | None = None) -> int:
    """The exit status is as for the other commands."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"note: {message}")
            return _run(arguments)
    except InputError as error:
        _say(error)
        return 2
    except (DriftkickError, MemoryError) as error:
        _say(str(error) or "out of memory")
        return 1
