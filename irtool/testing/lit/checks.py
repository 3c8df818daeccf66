"""Turns a command's output into directives that match it, whatever its values are numbered."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from irtool.errors import Error
from irtool.ir import Location, Op, Source, Value, collect_diagnostics
from irtool.ir.locations import Place
from irtool.ir.traits import Symbol
from irtool.syntax import parse_module

_STRING_OR_VALUE = re.compile(r'("(?:[^"\\]|\\.)*")|%([\w$.-]+)')
# What FileCheck, lit or `opt` would take for its own if it stood in a test.
_NOT_PLAIN = re.compile(r"[{\[]{2,}|(?<=[A-Z]{3})[:.]|(?<=expected)-|(?<=// )-(?=----)")
_MODULE_FRAME = ("module {", "}")


@dataclass
class Section:
    """The directives for one function, or for what stands outside any."""

    symbol: str | None = None
    directives: list[tuple[str, str]] = field(default_factory=list)
    """Each is a suffix, such as `-NEXT`, and a pattern."""


def sections_of(output: str, volatile: str) -> Iterator[Section]:
    """`volatile` is a text that differs between machines: the test's folder."""
    ops = _parsed(output)
    variables = _Variables(ops)
    symbols = {_line(op.location): str(op.reference) for op in ops if isinstance(op, Symbol) and op.regions}
    section, follows = Section(), False
    for number, line in enumerate(output.split("\n"), start=1):
        if not line.strip() or (ops and line in _MODULE_FRAME):
            follows = False
            continue
        suffix, line = "-NEXT" if follows else "", line.strip()
        if (symbol := symbols.get(number)) and f"{symbol}(" in line:
            yield section
            label, _, line = line.partition(f"{symbol}(")
            section, suffix = Section(symbol, [("-LABEL", _escaped(f"{label}{symbol}("))]), "-SAME"
            variables.start_function()
        pattern = "{{.*}}".join(variables.pattern(number, part) for part in line.split(volatile))
        section.directives.append((suffix, pattern))
        follows = True
    yield section


class _Variables:
    def __init__(self, ops: list[Op]) -> None:
        self.stems: dict[tuple[int, str], tuple[object, str]] = {}
        """By a line and a name on it: what the name stands for, and a word for that."""
        self.start_function()
        for op in ops:
            arguments = (each for region in op.regions for block in region.blocks for each in block.arguments)
            for value in (*op.results, *op.operands):
                self._note(_line(op.location), value)
            for argument in arguments:
                self._note(_line(argument.location), argument)

    def _note(self, line: int, value: Value) -> None:
        name, op = (value.ssa_name or "")[1:].partition("#")[0], value.defining_op
        stem = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", op.op_name.rpartition(".")[2], flags=re.ASCII) if op else "arg"
        self.stems[line, name] = (op or value, name), stem.upper() if stem[:1].isalpha() else "VALUE"

    def start_function(self) -> None:
        self.names: dict[object, str] = {}
        self.counts = Counter[str]()

    def pattern(self, line: int, text: str) -> str:
        def variable(found: re.Match[str]) -> str:
            if found[1] or (line, found[2]) not in self.stems:
                return found[0]
            meant, stem = self.stems[line, found[2]]
            if meant in self.names:
                return f"%[[{self.names[meant]}]]"
            self.names[meant] = f"{stem}_{self.counts[stem]}"
            self.counts[stem] += 1
            return f"%[[{self.names[meant]}:[^ ,]+]]"

        return _STRING_OR_VALUE.sub(variable, _escaped(text))


def _parsed(output: str) -> list[Op]:
    """No ops, if it is other text than IR."""
    try:
        with collect_diagnostics():
            return parse_module(Source("<output>", output)).walk()[1:]
    except Error:
        return []


def _line(location: Location) -> int:
    return location.position.line if isinstance(location, Place) else 0


def _escaped(text: str) -> str:
    return _NOT_PLAIN.sub(lambda found: "{{" + "".join(f"\\{each}" for each in found[0]) + "}}", text)
