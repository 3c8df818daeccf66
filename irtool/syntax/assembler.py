"""Turns parsed ops into IR, by looking up the names of their values, blocks and locations."""

import re
from dataclasses import replace

from irtool.errors import counted, did_you_mean
from irtool.ir import Block, IRError, Isolated, Op, Region, UnknownOp, Value, create
from irtool.ir.locations import CallSiteLocation, FusedLocation, Location, NameLocation, Place
from irtool.syntax.aliases import LaterLocation
from irtool.syntax.parsed import ParsedBlock, ParsedOp, ParsedRegion, Prototype
from irtool.syntax.reader import Reader

Scopes = tuple[dict[str, Value], ...]  # innermost first


class Assembler:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def assemble(self, ops: list[ParsedOp]) -> Block:
        region = Region()
        self._fill(region, [ParsedBlock(ops=ops)], ())
        return region.entry

    def _fill(self, region: Region, parsed_blocks: ParsedRegion, outer: Scopes) -> None:
        # Everything is defined before anything is looked up, since a use may come first.
        scope: dict[str, Value] = {}
        labels: dict[str, Block] = {}
        made: list[tuple[Block, ParsedOp, Op]] = []
        for parsed_block in parsed_blocks:
            region.append(block := Block())
            if (label := parsed_block.label) and labels.setdefault(label.text, block) is not block:
                raise self.reader.fault(f"the block {label.text} is defined twice", label.start_pos)
            for name, type, location in parsed_block.arguments:
                argument = block.add_argument(type, self._place(name.start_pos, location))
                self._define(scope, name.text, argument, name.start_pos)
            for parsed in parsed_block.ops:
                if parsed.prototype:
                    op = self._repeat(parsed, parsed.prototype)
                    self._define(scope, parsed.result_names[0][0], op, parsed.offset)
                else:
                    op = self._create(parsed, scope)
                    parsed.attributes, parsed.properties, parsed.result_names = None, None, ()  # room for the next ops
                made.append((block, parsed, op))

        scopes = (scope, *outer)
        for block, parsed, op in made:
            if parsed.operands or parsed.operand_types:
                op.operands, parsed.operands = self._operands(parsed, scopes), ()
            for label in parsed.successors:
                if label.text not in labels:
                    raise self.reader.fault(f"the block {label.text} is not defined", label.start_pos)
                op.successors += (labels[label.text],)
            block.append(op)
            for nested, parsed_region in zip(op.regions, parsed.regions, strict=True) if op.regions else ():
                self._fill(nested, parsed_region, () if isinstance(op, Isolated) else scopes)

    def _repeat(self, parsed: ParsedOp, prototype: Prototype) -> Op:
        location = Place(self.reader.source, parsed.offset, parsed.location and self._resolved(parsed.location))
        if prototype.made is None:
            first = prototype.parsed
            op = create(first.name, (), first.result_types, first.attributes, (), location, first.properties)
            # An unknown op is made anew each time, so that each gets its warning.
            prototype.made = None if isinstance(op, UnknownOp) else (type(op), vars(op).copy())
        else:
            cls, state = prototype.made
            op = cls.__new__(cls)
            op.__dict__ = state.copy()
            op.uses, op.attributes, op.results, op.location = {}, op.attributes.copy(), (op,), location
        if parsed.splat:
            holder = vars(op) if "value" in op.signature.attributes else op.attributes
            (holder if "value" in holder else vars(op)["properties"])["value"] = parsed.splat
        return op

    def _create(self, parsed: ParsedOp, scope: dict[str, Value]) -> Op:
        regions = [Region() for _ in parsed.regions] if parsed.regions else ()
        location = self._place(parsed.offset, parsed.location)
        op = create(parsed.name, (), parsed.result_types, parsed.attributes, regions, location, parsed.properties)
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
        nearest = [*map(scopes[0].get, parsed.operands)]
        if None not in nearest and tuple([each.type for each in nearest]) == parsed.operand_types:  # type: ignore[union-attr]
            return tuple(nearest)  # type: ignore[arg-type]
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
