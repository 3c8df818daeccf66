"""Prints a function that a pass has changed, with the comments, names and locations of the text that it came from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import count

from irtool.ir import BlockArgument, Location, Op, Value
from irtool.ir.locations import FusedLocation, Place
from irtool.lsp.document import Part
from irtool.lsp.outline import VALUE, Statement
from irtool.lsp.scanner import scan
from irtool.syntax import Printer, PrintOptions

_MARK = "\ud801"  # the printer escapes it in any string
_ORIGIN = re.compile(f"{_MARK}(\\d+){_MARK}")
_PRINTERS_OWN = re.compile(r"// (?:(?:pred|\d+ preds): \^[\w^, ]+|no predecessors)\s*")
_PLAIN_NAME = re.compile(r"%([\w$.\-]+)(?:#\d+)?")


def reprint(op: Op, part: Part, statement: Statement | None, indent: str) -> str:
    """`statement` is where `op` stood, if it is not new."""
    span = range(statement.start, statement.end) if statement else range(0)
    printer = _Printer(op, span, indent)
    text = "".join(printer.file()).rstrip("\n")
    lines = _renamed(text, _earlier_names(printer, part, span)).split("\n")
    return "\n".join(_commented(lines, part, span, indent))


class _Printer(Printer):
    """Marks each op with the offset that it came from, and prints only the locations that the text gave."""

    def __init__(self, root: Op, span: range, indent: str) -> None:
        super().__init__(root, PrintOptions(debug_info=True, local_scope=True))
        self.span, self.indent = span, indent

    def op(self, op: Op) -> str:
        origin = _origin(op.location)
        return f"{_MARK}{origin}{_MARK}{super().op(op)}" if origin in self.span else super().op(op)

    def location(self, location: Location) -> str:
        return super().location(location) if _is_given(location) else ""

    def argument(self, argument: BlockArgument, attributes: str = "") -> str:
        return f"{self.value(argument)}: {argument.type}{attributes}{self.location(argument.location)}"


def _origin(location: Location) -> int:
    if isinstance(location, FusedLocation):
        return max(map(_origin, location.parts), default=-1)
    return location.offset if isinstance(location, Place) else -1


def _is_given(location: Location) -> bool:
    if isinstance(location, Place):
        return location.given is not None
    if isinstance(location, FusedLocation):
        return location.metadata is not None or any(map(_is_given, location.parts))
    return location.label is not None


def _earlier_names(printer: _Printer, part: Part, span: range) -> dict[str, str]:
    """From the printer's names to the text's. The last op that a pass made of another takes over its name."""
    definitions = [each for each in part.outline.names if each.sigil == VALUE and each.is_definition]
    results = {
        each.statement.name_start: each.text
        for each in reversed(definitions)
        if each.statement and each.start in span and each.start < each.statement.name_start
    }

    def inherited(value: Value) -> str | None:
        return results.get(_origin(op.location)) if (op := value.defining_op) else None

    def own(value: Value) -> str | None:
        return found[1] if (found := _PLAIN_NAME.fullmatch(value.ssa_name or "")) else None

    chosen: dict[str, str] = {}
    taken = set[str]()
    printed = list(printer.names.values.items())
    for earlier_name, pairs in ((own, printed), (inherited, printed[::-1])):
        for value, spelled in pairs:
            stem = spelled[1:].partition("#")[0]
            if (name := earlier_name(value)) and stem not in chosen and name not in taken:
                chosen[stem] = name
                taken.add(name)
    return chosen


def _renamed(text: str, chosen: dict[str, str]) -> str:
    """Distinct names stay distinct, so the meaning cannot change."""
    names = [each for each in scan(text).names if each.sigil == VALUE]
    taken = set(chosen.values())
    used = taken | {each.text for each in names}
    fresh = (name for name in map(str, count()) if name not in used)
    pieces, position = list[str](), 0
    for name in names:
        if name.text not in chosen:
            chosen[name.text] = next(fresh) if name.text in taken else name.text
        pieces += text[position : name.start], f"%{chosen[name.text]}"
        position = name.end
    return "".join([*pieces, text[position:]])


def _commented(marked: list[str], part: Part, span: range, indent: str) -> Iterator[str]:
    """A comment stays with its op, or goes to the next that is left. Comments keep their order, as CHECK lines need."""
    last = len(marked) - 1
    lines_of = {int(found[1]): number for number, line in enumerate(marked) if (found := _ORIGIN.search(line))}
    origins, lines = sorted(lines_of), [_ORIGIN.sub("", line) for line in marked]
    starts = [each.name_start for each in part.outline.statements]
    above: list[list[str]] = [[] for _ in lines]
    reached = 0
    for start, end in part.outline.comments:
        comment, line_start = part.text[start:end], part.text.rfind("\n", 0, start) + 1
        if start not in span or _PRINTERS_OWN.fullmatch(comment):
            continue
        owner = starts[bisect_right(starts, start) - 1]
        if owner >= line_start and lines_of.get(owner, -1) >= reached:
            lines[lines_of[owner]] += f"  {comment}"
            reached = min(lines_of[owner] + 1, last)
            continue
        following = bisect_left(origins, start)
        reached = max(reached, lines_of[origins[following]] if following < len(origins) else last)
        above[reached].append(comment)
    for number, (comments, line) in enumerate(zip(above, lines, strict=True)):
        margin = line[: len(line) - len(line.lstrip())] if number < last else f"{indent}  "
        yield from (margin + comment for comment in comments)
        yield line
