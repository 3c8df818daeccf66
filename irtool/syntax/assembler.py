"""Turns parsed ops into IR, by looking up the names of their values, blocks and locations."""

import re
from dataclasses import replace
from typing import Any

from irtool.errors import counted, did_you_mean
from irtool.ir import Block, IRError, Isolated, Op, Region, UnknownOp, Value, create
from irtool.ir.locations import CallSiteLocation, FusedLocation, Location, NameLocation, Place
from irtool.ir.op import type_of
from irtool.syntax.aliases import LaterLocation
from irtool.syntax.parsed import ParsedBlock, ParsedOp, ParsedRegion, Prototype
from irtool.syntax.reader import Reader

Scopes = tuple[dict[str, Value], ...]  # innermost first


class Assembler:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.source = reader, reader.source

    def assemble(self, ops: list[ParsedOp]) -> Block:
        region = Region()
        self._fill(region, [ParsedBlock(ops=ops)], ())
        return region.entry

    def _fill(self, region: Region, parsed_blocks: ParsedRegion, outer: Scopes) -> None:
        # Everything is defined before anything is looked up, since a use may come first.
        scope: dict[str, Value] = {}
        labels: dict[str, Block] = {}
        made: list[tuple[Block, list[ParsedOp], list[Op]]] = []
        for parsed_block in parsed_blocks:
            region.append(block := Block())
            if (label := parsed_block.label) and labels.setdefault(label.text, block) is not block:
                raise self.reader.fault(f"the block {label.text} is defined twice", label.start_pos)
            for name, type, location in parsed_block.arguments:
                argument = block.add_argument(type, self._place(name.start_pos, location))
                self._define(scope, name.text, argument, name.start_pos)
            ops = [
                self._repeat(parsed, parsed.prototype, scope) if parsed.prototype else self._create(parsed, scope)
                for parsed in parsed_block.ops
            ]
            made.append((block, parsed_block.ops, ops))

        scopes = (scope, *outer)
        for block, parsed_ops, ops in made:
            for parsed, op in zip(parsed_ops, ops, strict=True):
                if parsed.operands or parsed.operand_types:
                    op.operands, parsed.operands = self._operands(parsed, scopes), ()
                for label in parsed.successors:
                    if label.text not in labels:
                        raise self.reader.fault(f"the block {label.text} is not defined", label.start_pos)
                    op.successors += (labels[label.text],)
                block.insert(op, None)
                if op.regions:
                    for nested, parsed_region in zip(op.regions, parsed.regions, strict=True):
                        self._fill(nested, parsed_region, () if isinstance(op, Isolated) else scopes)

    def _repeat(self, parsed: ParsedOp, prototype: Prototype, scope: dict[str, Value]) -> Op:
        location = Place(self.source, parsed.offset, parsed.location and self._resolved(parsed.location))
        if (model := prototype.made) is None:
            first = prototype.parsed
            op = create(first.name, (), parsed.result_types, first.attributes, (), location, first.properties)
            # An unknown op is made anew each time, so that each gets its warning.
            prototype.made = None if isinstance(op, UnknownOp) else op
        else:
            op = model.__new__(type(model))
            op.__dict__ = model.__dict__.copy()
            op.type, op.results = parsed.result_types[0], (op,)
            op.location, op.operand_sizes = location, model.operand_sizes
            if model.attributes:
                op.attributes = model.attributes.copy()
        if parsed.splat and "value" in op.signature.attributes:
            op.value = parsed.splat  # type: ignore[attr-defined]
        elif parsed.splat:
            (op.attributes if "value" in op.attributes else vars(op)["properties"])["value"] = parsed.splat
        op.ssa_name = name = parsed.result_names[0][0]
        if scope.setdefault(name, op) is not op:
            raise self.reader.fault(f"{name} is defined twice", parsed.offset)
        return op

    def _create(self, parsed: ParsedOp, scope: dict[str, Value]) -> Op:
        regions = [Region() for _ in parsed.regions] if parsed.regions else ()
        location = self._place(parsed.offset, parsed.location)
        op = create(parsed.name, (), parsed.result_types, parsed.attributes, regions, location, parsed.properties)
        parsed.attributes = parsed.properties = None  # room for the next ops
        if len(parsed.result_names) == len(op.results) == 1 == parsed.result_names[0][1]:
            self._define(scope, parsed.result_names[0][0], op, parsed.offset)
            return op
        named = sum([count for _, count in parsed.result_names])
        if parsed.result_names and named != len(op.results):
            raise op.error(f"has {counted(len(op.results), 'result')}, but the text names {named}")
        results = iter(op.results)
        for name, count in parsed.result_names:
            for position in range(count):
                self._define(scope, f"{name}#{position}" if count > 1 else name, next(results), parsed.offset)
            if count > 1 and scope.setdefault(name, first := scope[f"{name}#0"]) is not first:
                raise self.reader.fault(f"{name} is defined twice", parsed.offset)
        return op

    def _define(self, scope: dict[str, Value], name: str, value: Value, offset: int) -> None:
        if scope.setdefault(name, value) is not value:
            raise self.reader.fault(f"{name} is defined twice", offset)
        value.ssa_name = name

    def _operands(self, parsed: ParsedOp, scopes: Scopes) -> tuple[Value, ...]:
        nearest: Any = tuple(map(scopes[0].get, parsed.operands))
        if None not in nearest and tuple(map(type_of, nearest)) == parsed.operand_types:
            return nearest
        if len(parsed.operands) != len(parsed.operand_types):
            counts = counted(len(parsed.operands), "operand"), counted(len(parsed.operand_types), "operand type")
            raise self.reader.fault(f"'{parsed.name}' has {counts[0]} but {counts[1]}", parsed.offset)
        operands = []
        for name, type in zip(parsed.operands, parsed.operand_types, strict=True):
            for scope in scopes:
                if value := scope.get(name) or scope.get(name.removesuffix("#0")):
                    break
            else:
                known = [each for scope in scopes for each in scope][-1000:]
                raise self._fault_at_use(parsed, name, f"is not defined{did_you_mean(name, known)}")
            if value.type is not type and type is not None:
                raise self._fault_at_use(parsed, name, f"is used as {type}, but its type is {value.type}")
            operands.append(value)
        return tuple(operands)

    def _fault_at_use(self, parsed: ParsedOp, name: str, complaint: str) -> IRError:
        found = re.compile(re.escape(name) + r"(?![\w$.#])").search(self.reader.source.text, parsed.offset)
        return self.reader.fault(f"{name} {complaint}", found.start() if found else parsed.offset)

    def _place(self, offset: int, given: Location | None) -> Place:
        return Place(self.reader.source, offset, given and self._resolved(given))

    def _resolved(self, location: Location) -> Location:
        match location:
            case LaterLocation():
                return self.reader.defined_location(location.alias, location.offset)
            case NameLocation(child=LaterLocation() | NameLocation() | CallSiteLocation() | FusedLocation()):
                return replace(location, child=self._resolved(location.child))
            case CallSiteLocation():
                return CallSiteLocation(self._resolved(location.callee), self._resolved(location.caller))
            case FusedLocation():
                return replace(location, parts=tuple(map(self._resolved, location.parts)))
        return location
