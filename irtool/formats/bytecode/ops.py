"""The section that holds the ops, their regions and their blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irtool.dialects.builtin import Module, UnrealizedConversionCast
from irtool.dialects.func import Func
from irtool.formats.bytecode.container import Container, OpName, Section, Since, read_section
from irtool.formats.bytecode.entries import Entries, Fields
from irtool.formats.bytecode.properties import DEFAULT_ACCURACY, read_properties
from irtool.ir import UNKNOWN, Block, Op, Region, Value, create
from irtool.limits import MAX_BRACKETS


class _Has:
    """The bits of the byte that says which parts of an op follow."""

    ATTRIBUTES, RESULTS, OPERANDS, SUCCESSORS, REGIONS, USE_ORDERS, PROPERTIES = (1 << bit for bit in range(7))


@dataclass(slots=True)
class _Slot:
    """The place of a value, which may be used before it is defined."""

    value: Value | None = None


def read_module(container: Container) -> Op:
    """The module that `container` holds, or a new one around its op. It is not yet verified."""
    section, reader = container.section(Section.OPS), _OpReader(container)
    fields, top = Fields(reader.entries, section.at, section.end), Block()
    reader.read_block(fields, top, [], None)
    if not fields.is_done:
        raise fields.damaged("the ops end early")
    reader.link()
    if isinstance(module := top.first_op, Module) and module is top.last_op:
        module.detach()
        return module
    return Module(Region(top))


class _OpReader:
    def __init__(self, container: Container) -> None:
        self.container, self.entries = container, Entries(container)
        self.visible: list[_Slot] = []
        """By their numbers, the values of the open regions, up to the nearest isolated one."""
        self.undefined: list[_Slot] = []
        """Those of the innermost region that are yet to come, the next one last."""
        self.made: list[tuple[Block, Op, tuple[_Slot, ...]]] = []
        self.properties: dict[tuple[str, int], dict[str, Any]] = {}
        self.depth = 0

    def link(self) -> None:
        for block, op, slots in self.made:
            op.operands = tuple([slot.value for slot in slots if slot.value])
            block.append(op)
        if "vhlo" in self.container.dialects:
            for _, op, _ in self.made:  # casts join the types of VHLO to those of other dialects, which here are one
                if isinstance(op, UnrealizedConversionCast) and op.operand_types == op.result_types:
                    for result, operand in zip(op.results, op.operands, strict=True):
                        result.replace_uses(operand)
                    op.erase()

    def _define(self, fields: Fields, values: Sequence[Value]) -> None:
        if len(values) > len(self.undefined):
            raise fields.damaged("a region has more values than it declares")
        for value in values:
            self.undefined.pop().value = value

    def _read_region(self, fields: Fields, region: Region) -> None:
        if not (blocks := fields.many(Block)):
            return
        outer, slots = self.undefined, fields.many(_Slot)
        self.visible += slots
        self.undefined = list(reversed(slots))
        for block in blocks:
            region.append(block)
            self.read_block(fields, block, blocks, region.parent)
        if self.undefined:
            raise fields.damaged("a region has fewer values than it declares")
        del self.visible[len(self.visible) - len(slots) :]
        self.undefined = outer

    def read_block(self, fields: Fields, block: Block, siblings: Sequence[Block], owner: Op | None) -> None:
        count, has_arguments = fields.flagged()
        if has_arguments:
            self._define(fields, fields.many(lambda: self._read_argument(fields, block)))
            if self.container.version >= Since.USE_ORDERS and fields.byte():
                _skip_use_orders(fields, len(block.arguments))
        for _ in range(count):
            self._read_op(fields, block, siblings, owner)

    def _read_argument(self, fields: Fields, block: Block) -> Value:
        is_optional = self.container.version >= Since.OPTIONAL_ARGUMENT_LOCATIONS
        index, has_location = fields.flagged() if is_optional else (fields.number(), True)
        return block.add_argument(fields.type_(index=index), fields.location() if has_location else UNKNOWN)

    def _read_op(self, fields: Fields, block: Block, siblings: Sequence[Block], owner: Op | None) -> None:
        named, parts, location = fields.pick(self.container.op_names, "op name"), fields.byte(), fields.location()
        name, attributes = named.name, fields.attribute(dict) if parts & _Has.ATTRIBUTES else {}
        properties = self._read_properties(fields, named) if parts & _Has.PROPERTIES else None
        if name.startswith("vhlo."):
            from irtool.formats.bytecode import upgrade

            name = upgrade.counterpart(name)[0]
            attributes, properties = upgrade.upgraded(name, attributes | (properties or {})), None
            if name == "stablehlo.return" and isinstance(owner, Func):
                name = "func.return"
        types = fields.types() if parts & _Has.RESULTS else ()
        operands = fields.many(lambda: fields.pick(self.visible, "value")) if parts & _Has.OPERANDS else ()
        successors = fields.many(lambda: fields.pick(siblings, "block")) if parts & _Has.SUCCESSORS else ()
        if parts & _Has.USE_ORDERS:
            _skip_use_orders(fields, len(types))
        count, is_isolated = fields.flagged() if parts & _Has.REGIONS else (0, False)
        op = create(name, (), types, attributes, fields.many(Region, count), location, properties)
        if op.attributes and op.attributes.get("result_accuracy") == DEFAULT_ACCURACY:
            del op.attributes["result_accuracy"]
        if successors:
            op.successors = successors
        if op.operand_sizes is not None:  # a sparse list leaves out the zeros at its end
            op.operand_sizes += (0,) * (len(op.signature.operands) - len(op.operand_sizes))
        self.made.append((block, op, operands))
        if owner:  # nothing can use the results of the outermost op
            self._define(fields, op.results)
        if count:
            self._read_regions(fields, op, is_isolated)

    def _read_regions(self, fields: Fields, op: Op, is_isolated: bool) -> None:
        outer, self.depth = self.visible, self.depth + 1
        if self.depth > MAX_BRACKETS:
            raise ValueError(f"regions nest deeper than the limit of {MAX_BRACKETS}")
        if is_isolated:
            self.visible = []
            if self.container.version >= Since.REGIONS_IN_SECTIONS:
                section = read_section(fields)[1]
                fields = Fields(self.entries, section.at, section.end)
        for region in op.regions:
            self._read_region(fields, region)
        self.visible, self.depth = outer, self.depth - 1

    def _read_properties(self, fields: Fields, named: OpName) -> dict[str, Any]:
        part = fields.pick(self.container.properties, "set of properties")
        if (key := (named.name, part.at)) not in self.properties:
            own, layouts = Fields(self.entries, part.at, part.end), None
            if named.name.startswith("vhlo."):
                from irtool.formats.bytecode import upgrade

                layouts = [dict.fromkeys(upgrade.counterpart(named.name)[1], True)]
            self.properties[key] = (
                read_properties(own, named.name, layouts) if named.was_registered else own.attribute(dict)
            )
        return self.properties[key]


def _skip_use_orders(fields: Fields, values: int) -> None:
    """The order of a value's uses means nothing to irtool."""
    for _ in range(fields.number() if values > 1 else 1):
        if values > 1:
            fields.number()
        fields.many(fields.number, fields.flagged()[0])
