"""An op as the text gives it, before its names are looked up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from irtool.errors import counted
from irtool.ir import FunctionType, Location, Op, Terminator, Type, op_class


class Token:
    """A piece of the text. Lines are counted only for errors."""

    __slots__ = ("start_pos", "text", "type")

    def __init__(self, type: str, text: str, start_pos: int) -> None:
        self.type = type
        self.text = text
        self.start_pos = start_pos


class ParsedArgument(NamedTuple):
    name: Token
    type: Type
    location: Location | None = None


@dataclass(slots=True)
class ParsedBlock:
    label: Token | None = None
    arguments: Sequence[ParsedArgument] = ()
    ops: list[ParsedOp] = field(default_factory=list)


ParsedRegion = list[ParsedBlock]


class Prototype:
    """An op that later lines repeat."""

    __slots__ = ("made", "parsed", "splat_type", "types")

    def __init__(self, parsed: ParsedOp) -> None:
        self.parsed = parsed
        self.types = parsed.operand_types, parsed.result_types
        self.splat_type: Type | None = parsed.splat and parsed.splat.type
        self.made: Op | None = None
        """The first op that was made of it."""


@dataclass(slots=True)
class ParsedOp:
    name: str
    offset: int
    result_names: Sequence[tuple[str, int]] = ()
    operands: Sequence[str] = ()
    operand_types: Sequence[Type | None] = ()
    """None where the syntax leaves an operand's type unsaid."""
    result_types: Sequence[Type] = ()
    attributes: dict[str, Any] | None = None
    properties: dict[str, Any] | None = None
    regions: Sequence[ParsedRegion] = ()
    successors: Sequence[Token] = ()
    location: Location | None = None
    prototype: Prototype | None = None
    """It has the attributes of this earlier op, but for a `splat` as its value."""
    splat: Any = None

    def add_operands(self, values: Sequence[Token] | None, types: Sequence[Type | None] | Type | None = None) -> None:
        """Append operands, with a type for each or one for all."""
        values = values or ()
        types = [types] * len(values) if types is None or isinstance(types, Type) else types
        if len(types) != len(values):
            raise ValueError(f"'{self.name}' has {counted(len(values), 'operand')} but {counted(len(types), 'type')}")
        self.operands = [*self.operands, *(value.text for value in values)]
        self.operand_types = [*self.operand_types, *types]

    def set_signature(self, values: Sequence[Token] | None, signature: FunctionType) -> None:
        self.add_operands(values, signature.inputs)
        self.result_types = signature.results

    def add_attributes(self, given: dict[str, Any] | None = None, /, **named: Any) -> None:
        """Add attributes; those that are None are left out."""
        kept = {name: value for name, value in named.items() if value is not None}
        self.attributes = {**(self.attributes or {}), **(given or {}), **kept}

    def add_region(self, region: ParsedRegion | None, arguments: Sequence[ParsedArgument] = ()) -> ParsedRegion:
        """Append a region. `arguments` are its entry's, where the op's own syntax names them."""
        region = region or ([ParsedBlock()] if region is not None and arguments else [])
        if arguments:
            if region[0].label:
                raise ValueError(f"'{self.name}' names the arguments of its first block, so that block takes no label")
            region[0].arguments = arguments
        self.regions = [*self.regions, region]
        return region

    def terminated(self, region: ParsedRegion, terminator: str) -> ParsedOp:
        """The last op of a one-block region, after adding the terminator that the text may leave out."""
        if len(region) > 1:
            raise ValueError(f"'{self.name}' takes a region of one block, but has {len(region)}")
        region[:] = region or [ParsedBlock()]
        ops = region[0].ops
        if not ops or not (ops[-1].name == terminator or _is_terminator(ops[-1].name)):
            ops.append(ParsedOp(terminator, self.offset))
        return ops[-1]

    def wrap(self, inner: ParsedOp, terminator: str) -> None:
        """Make a region of `inner` and a terminator that returns its results, all at one location."""
        types = inner.result_types
        inner.result_names = [("%(wrapped)", len(types))] if types else []
        self.location, inner.offset = inner.location, self.offset
        operands = [f"%(wrapped)#{position}" for position in range(len(types))]
        end = ParsedOp(terminator, self.offset, (), operands, types, location=inner.location)
        self.regions = [[ParsedBlock(ops=[inner, end])]]


def _is_terminator(name: str) -> bool:
    return issubclass(op_class(name) or Op, Terminator)
