"""Lattices from a live MAD-X, as cpymad holds it."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ._lattice_files import read_text
from .errors import InputError, NotFoundError
from .lattice import Lattice

_DEFERRED, _INTEGER = 2, 1  # cpymad's var_type and dtype
_TERM = re.compile(
    r"[\d.]+(?:e[-+]?\d+)?|(?P<name>[a-z_][\w.$%]*)\s*(?:->\s*(?P<key>\w+)|(?P<call>\())?"
)
_UNREPEATABLE = {"ranf", "gauss", "tgauss", "table", "tabindex", "tabstring"}
_OF_THE_NODE = {"at", "from", "l", "chkick", "cvkick"}
_OF_THE_BEAM = ("mass", "charge", "energy", "bv", "radiate")


def from_cpymad(madx: Any, sequence: Any = None, **options: Any) -> Lattice:
    """The lattice of a sequence that a `cpymad.madx.Madx` has expanded with USE.

    It has the beam, apertures, errors and corrections, and its deferred expressions stay live.
    `sequence` is a name or one of `madx.sequence`; by default the active one. `options` are those
    of `load`. MAD-X is only read.
    """
    if not hasattr(madx, "sequence") or not hasattr(madx, "globals"):
        raise TypeError(f"from_cpymad takes a cpymad.madx.Madx, not {type(madx).__name__}")
    text = _Job(madx).text(_choose(madx, sequence))
    name = os.path.join(madx._libmadx.getcwd(), "<cpymad>")  # aperture files lie beside it
    return Lattice._of(read_text(name, text, format="madx", **options))


def _choose(madx: Any, sequence: Any) -> Any:
    name = getattr(sequence, "name", sequence) or getattr(madx.sequence(), "name", None)
    if name is None:
        raise InputError("MAD-X has no sequence in use; call madx.use(sequence=...) first")
    if str(name).lower() not in madx.sequence:
        raise NotFoundError(f"MAD-X has no sequence {name!r}; it has: {', '.join(madx.sequence)}")
    return madx.sequence[name.lower()]


def _node_names(sequence: Any) -> list[str]:
    """After SEQEDIT the nodes are gone, though `is_expanded` holds; to read them may crash."""
    try:
        names: list[str] = sequence.expanded_element_names()
    except ValueError:
        names = []
    if names[:1] + names[-1:] != [f"{sequence.name}$start", f"{sequence.name}$end"]:
        raise InputError(
            f"the sequence {sequence.name!r} is not in use, or was edited since; "
            f"call madx.use(sequence={sequence.name!r}) first"
        )
    return names


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise InputError(f"MAD-X holds a value that is {value}")
    return repr(float(value))


def _errors(node: Any) -> Iterator[str]:
    if node.phase_errors and any(map(any, node.phase_errors)):
        raise InputError(
            f"{node.name!r} has errors of its RF phases, which Driftkick does not have"
        )
    if node.align_errors and any(node.align_errors):
        values = node.align_errors._asdict().items()
        yield "ealign" + "".join(f", {key}={_number(x)}" for key, x in values if x) + ";"
    if node.field_errors and any(map(any, node.field_errors)):
        normal, skew = (", ".join(map(_number, values)) for values in node.field_errors)
        yield f"efcomp, dkn={{{normal}}}, dks={{{skew}}};"


class _Job:
    """Writes a MAD-X job, with only the variables that the sequence depends on: to read any other
    could draw a random number."""

    def __init__(self, madx: Any) -> None:
        self.madx = madx
        self.defaults: dict[str, Any] = {}  # of each base type
        self.wanted: dict[str, None] = {}  # variables; and elements that expressions name, as "q->"
        self.pending: list[str] = []
        self.definitions: dict[str, str] = {}

    def want(self, name: str) -> None:
        if name not in self.wanted:
            self.wanted[name] = None
            self.pending.append(name)

    def term(self, match: re.Match[str]) -> str:
        name, key, call = match.groups()
        if call and name in _UNREPEATABLE:
            raise InputError(
                f"the deferred expression {match.string!r} uses {name}(), whose value cannot be "
                "carried over; assign it with = in place of :="
            )
        if name is None or call:
            return match[0]
        if key is None:
            self.want(name)
            return match[0]
        if key == "l" or name.startswith("beam%") or name not in self.madx.elements:
            return f"({_number(self.madx.eval(match[0]))})"
        self.want(f"{name}->")
        return f"{name}$named->{key}"

    def value(self, value: float, expression: str | None) -> str:
        return _TERM.sub(self.term, expression) if expression else _number(value)

    def attributes(self, element: Any, base: str) -> Iterator[str]:
        if base not in self.defaults:
            self.defaults[base] = self.madx.command[base].cmdpar
        for key, given in element.cmdpar.items():
            usual = self.defaults[base].get(key)
            if key in _OF_THE_NODE or (given.value, given.expr) == (usual.value, usual.expr):
                continue
            if isinstance(given.value, str):
                quote = "'" if '"' in given.value else '"'
                yield f"{key}={quote}{given.value}{quote}"
            elif isinstance(given.value, list):
                yield f"{key}:={{{', '.join(map(self.value, given.value, given.expr))}}}"
            else:
                yield f"{key}:={self.value(given.value, given.expr)}"

    def define(self, name: str, definition: str) -> str:
        """The name that it goes by, which is another if that one is taken by other attributes."""
        free, count = name, 1
        while self.definitions.setdefault(free, definition) != definition:
            count += 1
            free = f"{name}..{count}"
        return free

    def define_node(self, node: Any) -> str:
        fixed = {"l": node.length, "chkick": node.chkick, "cvkick": node.cvkick}
        attributes = [f"{key}={_number(x)}" for key, x in fixed.items() if x]
        attributes += self.attributes(node, node.base_name)
        return self.define(node.name, ", ".join([node.base_name, *attributes]))

    def assignments(self) -> Iterator[str]:
        while self.pending:
            name = self.pending.pop()
            if name.endswith("->"):
                element = self.madx.elements[name[:-2]]
                base = element.base_type.name
                parts = [base, f"l={_number(element.length)}", *self.attributes(element, base)]
                self.define(f"{name[:-2]}$named", ", ".join(parts))
                continue
            variable = self.madx.globals.cmdpar[name]
            if variable.var_type == _DEFERRED and variable.expr:
                kind = "int " * (variable.dtype == _INTEGER)
                yield f"{kind}{name} := {self.value(variable.value, variable.expr)};"
            elif variable.inform:  # or else it is one of MAD-X's own constants
                yield f"{'const ' * (variable.var_type == 0)}{name} = {_number(variable.value)};"

    def text(self, sequence: Any) -> str:
        names, nodes = _node_names(sequence), sequence.expanded_elements
        starts = sequence.expanded_element_positions()
        members: list[str] = []
        errors: list[str] = []
        seen: Counter[str] = Counter()
        for i in range(1, len(names) - 1):
            if names[i].endswith("[0]"):  # an implicit drift, which is not worth a request
                length = _number(starts[i + 1] - starts[i])
                members.append(self.define(names[i][:-3], f"drift, l={length}"))
                continue
            node = nodes[i]
            members.append(name := self.define_node(node))
            seen[name] += 1
            if commands := " ".join(_errors(node)):
                errors.append(f"select, flag=error, range={name}[{seen[name]}]; {commands}")
                errors.append("select, flag=error, clear;")
        beam = sequence.beam
        facts = (f"{key}={_number(beam[key])}" for key in _OF_THE_BEAM)
        return "\n".join(
            [
                f"option, rbarc=false, thin_foc={self.madx.options.thin_foc};",
                f"beam, particle=ion, {', '.join(facts)};",
                *self.assignments(),
                *(f"{name}: {definition};" for name, definition in self.definitions.items()),
                f"{sequence.name}: line=({', '.join(members)});",
                f"use, sequence={sequence.name};",
                *errors,
            ]
        )
