"""Usage: bind.py OUTPUT.c. Writes the source of driftkick._cffi from the public headers."""

import re
import sys
from pathlib import Path

from cffi import FFI

HERE = Path(__file__).parent
INCLUDE = HERE.parent / "include"

# cffi takes no macros, so those that the package uses are declared as constants.
MACROS = """
static const size_t DK_FULL_TURN;
static const double DK_CONVERGED;
extern "Python+C" dk_verdict dk_python_progress(void *user, double fraction_done);
"""


def declarations(header: Path, seen: set[Path]) -> str:
    """Those of a header and of the public ones that it includes, each once."""
    if header in seen:
        return ""
    seen.add(header)
    text = header.read_text()
    included = re.findall(r"^#include <(driftkick/.*)>", text, re.MULTILINE)
    own = re.sub(r"^#(.*\\\n)*.*|\bDK_API\b", "", text, flags=re.MULTILINE)
    return "".join(declarations(INCLUDE / name, seen) for name in included) + own


ffi = FFI()
ffi.cdef(declarations(HERE / "glue" / "callbacks.h", set()) + MACROS)
ffi.set_source("driftkick._cffi", '#include "callbacks.h"')
ffi.emit_c_code(sys.argv[1])
