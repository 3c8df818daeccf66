"""The fast path for runs of ops that each fill one line.

Most lines repeat an earlier one but for their names, their location, their signature and a splat's number. The grammar
parses the first, and the others are copied from it. Whatever is unusual, a fault above all, ends the run and is left to
the grammar.
"""

import re
from collections.abc import Hashable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from irtool.errors import Error
from irtool.ir import Location, Type, op_class
from irtool.ir.elements import SplatElements
from irtool.syntax import literals
from irtool.syntax.lalr import NoParseError
from irtool.syntax.parsed import ParsedOp, Prototype

if TYPE_CHECKING:
    from irtool.syntax.reader import Reader

_USE = r"%\w++(?:#\d++)?+"
# The next line must start an op, or it might continue this one. Long lines hold weights, which are not copied.
# Where no such line stands, the pattern matches nothing, so that a search does not skip ahead.
_LINE = re.compile(
    rf"(%\w++) = ([^%\n]{{0,500}}+)(?:({_USE}(?:, {_USE})*+)(.{{0,2000}}+))?\n[ \t]*+(?=%\w++ = )|", re.ASCII
)
_SPLAT = re.compile(r"dense<(-?\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?)>", re.ASCII)
_LOCATION = re.compile(r' loc\((?:"[^"\\]*+"|#[A-Za-z_]\w*+)\)', re.ASCII)
_OP_NAME = re.compile(r"\w++\.\w++", re.ASCII)
_BETWEEN_TYPES = re.compile(", (?=tensor<|none)")
_FEW_LINES = 50
"""Compiling a pattern for whole ops pays only in a file with more distinct lines."""

Types = tuple[tuple[Type, ...], tuple[Type]]
"""Those of an op's operands, and of its result."""


class Lines:
    def __init__(self, reader: "Reader") -> None:
        self.reader = reader
        self.prototypes: dict[Hashable, Prototype] = {}
        self.takes_any_signature = cache(_takes_any_signature)
        self.signatures: dict[str, Types] = {}

    def read(self, position: int, end: int) -> tuple[list[ParsedOp], int]:
        """The ops from `position` on, and where the first that it left begins."""
        ops = list[ParsedOp]()
        for line in _LINE.finditer(self.reader.source.text, position, end):
            if line.lastindex is None:
                break
            try:
                ops.append(self._op(line))
            except (Error, ValueError, NoParseError):
                break
        return ops, line.start()

    def _op(self, line: re.Match[str]) -> ParsedOp:
        result, head, operands, tail = line.groups()
        offset, has_signature = line.start(2), head[:1] == '"' or (operands and self.takes_any_signature(head))
        names: Sequence[str] = ()
        if operands:
            names, start = operands.split(", "), line.start(4)
        else:
            head, tail, start = None, head, offset
        location = types = number = None
        if tail[-1:] == ")" and (found := _LOCATION.fullmatch(tail, at := tail.rfind(" loc("))):
            tail, location = tail[:at], self.reader.location(found[0][1:], start + at + 1)
        settings = tail
        if has_signature:
            before, _, signature = tail.rpartition(" : (")
            if before and (types := self.signatures.get(signature) or self._types(signature, offset)):
                settings = before
        key: Hashable
        if not operands and (splat := _SPLAT.search(settings)):
            key, number = (settings[: splat.start()], settings[splat.end() :], not types), splat[1]
        else:
            key = head, len(names), settings, not types
        if (prototype := self.prototypes.get(key)) is None:
            op = self._first(line, start + len(settings), start + len(tail), types, location)
            if _can_repeat(op, names, tail) and (
                not types or types == (tuple(op.operand_types), tuple(op.result_types))
            ):
                self._keep(key, op, tail if number else None)
            op.location = location or op.location
            return op
        operand_types, result_types = types or prototype.types
        op = ParsedOp(prototype.parsed.name, offset, ((result, 1),), names, operand_types, result_types)
        op.prototype, op.location = prototype, location
        if number and (type := prototype.splat_type):
            op.splat = SplatElements(type, literals.number(number, type.element))
        return op

    def _types(self, signature: str, offset: int) -> Types | None:
        """`signature` lacks its first bracket. Wherever it is cut, that was right if each piece is a type."""
        inputs, arrow, result = signature.rpartition(") -> ")
        pieces = [*_BETWEEN_TYPES.split(inputs), result] if inputs else [result]
        found: Any = tuple([self.reader.plain_type(piece, offset) for piece in pieces])
        if not arrow or None in found:
            return None
        types = self.signatures[signature] = found[:-1], found[-1:]
        return types

    def _first(
        self, line: re.Match[str], signature: int, stop: int, types: Types | None, location: Location | None
    ) -> ParsedOp:
        """The op that ends at `stop`. If its `types` are known, they stand from `signature` on."""
        if types and len(self.prototypes) > _FEW_LINES and (op := self.reader.generic_start(line.start(), signature)):
            op.operand_types, op.result_types = types
            return op
        op = self.reader.parser.parse_line(line.start(), stop)
        if op is None or "//" in line.string[line.start() : stop] or (op.location and location):
            raise ValueError
        return op

    def _keep(self, key: Hashable, op: ParsedOp, text_with_splat: str | None) -> None:
        if text_with_splat:
            value = (op.attributes or {}).get("value") or (op.properties or {}).get("value")
            if type(value) is not SplatElements or text_with_splat.count("dense") > 1:
                return
            op.splat = value
        op.operand_types = tuple(op.operand_types)
        op.prototype = self.prototypes[key] = Prototype(op)


def _takes_any_signature(head: str) -> bool:
    name = head.partition(" ")[0].removesuffix("(")
    return getattr(op_class(name), "takes_any_signature", False) if _OP_NAME.fullmatch(name) else False


def _can_repeat(op: ParsedOp, names: Sequence[str], tail: str) -> bool:
    """Whether the names that the pattern found are just the op's operands, in their order."""
    is_plain = not (op.regions or op.successors or op.location) and "%" not in tail and len(op.result_types) == 1
    return is_plain and list(op.operands) == list(names) and len(set(op.operands)) == len(op.operands)
