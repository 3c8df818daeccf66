"""Copying ops and putting pending ones in place."""

from collections.abc import Iterable
from typing import Any, TypeVar

from irtool.ir.locations import UNKNOWN, Location
from irtool.ir.op import Block, BlockArgument, Op, OpResult, Region, Value
from irtool.ir.signature import Arity, Role

AnOp = TypeVar("AnOp", bound=Op)


def replace(op: AnOp, **changes: Any) -> AnOp:
    """A pending copy of `op` with other values in some fields. Its result types are left open."""
    if unknown := changes.keys() - op.signature.fields.keys():
        raise TypeError(f"{op.op_name} has no field '{unknown.pop()}'")
    copy = _bare_copy(op)
    if op.regions:
        copy.set_regions(clone_region(region) for region in op.regions)
    for name, value in changes.items():
        setattr(copy, name, value)
    for name, value in changes.items():
        field = op.signature.fields[name]
        if field.role is Role.OPERAND and field.arity is Arity.ONE and not isinstance(value, Value):
            setattr(copy, name, copy.constant_operand(value, field))
    return copy


def clone(op: AnOp, mapping: dict[Value, Value] | None = None) -> AnOp:
    """A pending deep copy whose operands go through `mapping`. The copied values are added to `mapping`."""
    mapping = {} if mapping is None else mapping
    copy = _copy_tree(op, mapping)
    _remap(copy.walk(), mapping)
    return copy


def clone_region(region: Region, mapping: dict[Value, Value] | None = None) -> Region:
    mapping = {} if mapping is None else mapping
    copy = _copy_region(region, mapping)
    _remap(copy.walk(), mapping)
    return copy


def place(values: Iterable[Value], block: Block, before: Op | None = None, location: Location = UNKNOWN) -> list[Op]:
    """Insert the pending ops that `values` need, operands first. Those without a location get `location`."""
    placed: list[Op] = []
    stack = [value.defining_op for value in values][::-1]
    ready: set[Op] = set()
    while stack:
        if (op := stack.pop()) is None or op.parent:
            continue
        if op.operands and op not in ready:
            ready.add(op)
            stack.append(op)
            stack += [operand.defining_op for operand in reversed(op.operands)]
            continue
        if not op.is_typed:
            op.typed(*op.infer_types())
        if op.location is UNKNOWN:
            op.location = location
        block.insert(op, before)
        placed.append(op)
    return placed


def insert_before(anchor: Op, op: AnOp) -> AnOp:
    """Place `op` and the pending ops that it needs before `anchor`, with its location."""
    assert anchor.parent
    place([op], anchor.parent, anchor, anchor.location)
    return op


def insert_after(anchor: Op, op: AnOp) -> AnOp:
    assert anchor.parent
    place([op], anchor.parent, anchor.next_op, anchor.location)
    return op


def defining_block(value: Value) -> Block | None:
    if isinstance(value, BlockArgument):
        return value.block
    return value.defining_op.parent if value.defining_op else None


def result_position(value: Value) -> int:
    """Which of its op's results it is."""
    return value.position if isinstance(value, OpResult) else 0


def captured_values(*regions: Region) -> list[Value]:
    """The values from outside that `regions` use, in order of first use."""
    ops = [op for region in regions for op in region.walk()]
    inside = {op.parent for op in ops}
    return list({value: None for op in ops for value in op.operands if defining_block(value) not in inside})


def _bare_copy(op: AnOp) -> AnOp:
    copy = op.__new__(type(op))
    vars(copy).update({name: value for name, value in vars(op).items() if name not in ("results", "type")})
    copy.operands, copy.operand_sizes, copy.successors = op.operands, op.operand_sizes, op.successors
    copy.attributes, copy.location = dict(op.attributes), op.location
    return copy


def _copy_tree(op: AnOp, mapping: dict[Value, Value]) -> AnOp:
    copy = _bare_copy(op).typed(*op.result_types)
    for old, new in zip(op.results, copy.results, strict=True):
        mapping[old], new.ssa_name = new, old.ssa_name
    if op.regions:
        copy.set_regions(_copy_region(region, mapping) for region in op.regions)
    return copy


def _copy_region(region: Region, mapping: dict[Value, Value]) -> Region:
    blocks = {block: Block() for block in region.blocks}
    for block, copy in blocks.items():
        for argument in block.arguments:
            mapping[argument] = copy.add_argument(argument.type, argument.location)
            mapping[argument].ssa_name = argument.ssa_name
        for op in block:
            copy.append(new := _copy_tree(op, mapping))
            if op.successors:
                new.successors = tuple(blocks[successor] for successor in op.successors)
    return Region(*blocks.values())


def _remap(ops: list[Op], mapping: dict[Value, Value]) -> None:
    # A second sweep, since a use may come before its definition.
    for op in ops:
        op.set_operands([mapping.get(operand, operand) for operand in op.operands])
