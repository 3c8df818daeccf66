"""The fast path for runs of ops that each fill one line.

Most lines repeat an earlier one but for their names, their location and a splat's number. The grammar parses the
first, and the others are copied from it. Whatever is unusual, a fault above all, ends the run and is left to the
grammar.
"""

import re
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from irtool.errors import Error
from irtool.ir import Type
from irtool.ir.elements import SplatElements
from irtool.syntax import literals
from irtool.syntax.parsed import ParsedOp, Prototype, Token

if TYPE_CHECKING:
    from irtool.syntax.reader import Reader

# The next line must start an op, or it might continue this one. Long lines hold weights, which are not copied.
_LINE = re.compile(
    r"(%\w++) = ([^%\n]{0,500}+)(?:(%[\w#]++(?:, %[\w#]++)*+)(.{0,2000}+))?\n[ \t]*+(?=%\w++ = )", re.ASCII
)
_SPLAT = re.compile(r"dense<(-?\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?)>", re.ASCII)
_LOCATION = re.compile(r'loc\((?:"[^"\\]*+"|#[A-Za-z_]\w*+)\)', re.ASCII)


class Lines:
    def __init__(self, reader: "Reader") -> None:
        self.reader = reader
        self.prototypes: dict[Hashable, Prototype] = {}

    def read(self, position: int, end: int) -> tuple[list[ParsedOp], int]:
        """The ops from `position` on, and where the first that it left begins."""
        text, ops, prototypes = self.reader.source.text, list[ParsedOp](), self.prototypes
        while line := _LINE.match(text, position, end):
            result, head, operands, tail = line.groups()
            names, number, location = operands.split(", ") if operands else (), None, None
            offset, tail = position + len(result) + 3, tail if operands else head
            stop = line.end(4 if operands else 2)
            try:
                if tail[-1:] == ")" and (at := tail.rfind(" loc(")) >= 0 and _LOCATION.fullmatch(tail, at + 1):
                    stop -= len(tail) - at
                    tail, location = tail[:at], self.reader.LOCATION(Token("LOCATION", tail[at + 1 :], stop + 1))
                if operands:
                    key: Hashable = head, len(names), tail
                elif splat := _SPLAT.search(tail):
                    key, number = (tail[: splat.start()], tail[splat.end() :]), splat[1]
                else:
                    key = tail
                if (prototype := prototypes.get(key)) is None:
                    op = self._first(line, stop)
                    if _can_repeat(op, names, tail):
                        self._keep(key, op, tail if number else None)
                else:
                    first = prototype.parsed
                    op = ParsedOp(first.name, offset, ((result, 1),), names, first.operand_types, first.result_types)
                    op.prototype = prototype
                    if prototype.splat_type and number:
                        op.splat = SplatElements(
                            prototype.splat_type, literals.number(number, prototype.splat_type.element)
                        )
            except (Error, ValueError):
                break
            op.location = location or op.location
            ops.append(op)
            position = line.end()
        return ops, position

    def _first(self, line: re.Match[str], stop: int) -> ParsedOp:
        op = self.reader.parser.parse_line(line.start(), stop)
        if (
            op is None
            or "//" in line.string[line.start() : stop]
            or (op.location and stop < max(line.end(2), line.end(4)))
        ):
            raise ValueError
        return op

    def _keep(self, key: Hashable, op: ParsedOp, text_with_splat: str | None) -> None:
        splat_type: Type | None = None
        if text_with_splat:
            value = (op.attributes or {}).get("value") or (op.properties or {}).get("value")
            if type(value) is not SplatElements or text_with_splat.count("dense") > 1:
                return
            splat_type = value.type
        op.operand_types = tuple(op.operand_types)
        op.prototype = self.prototypes[key] = Prototype(op, splat_type)


def _can_repeat(op: ParsedOp, names: Sequence[str], tail: str) -> bool:
    """Whether the names that the pattern found are just the op's operands, in their order."""
    is_plain = not (op.regions or op.successors or op.location) and "%" not in tail and len(op.result_types) == 1
    return is_plain and list(op.operands) == list(names) and len(set(op.operands)) == len(op.operands)
