"""What the rules here build with: copies of ops on other operands, conversions, and reshapes to sizes known late."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TypeVar

from irtool.dialects import tfl
from irtool.dialects.tfl.array_base import MovesElements
from irtool.ir import Op, TensorType, Type, Value, i32, replace
from irtool.rewrite import fold
from irtool.rules.build.tfl import constant, shape_operand
from irtool.rules.query import is_determined
from irtool.targets import litert

AnOp = TypeVar("AnOp", bound=Op)
Size = int | Value
"""A number, or an i32 vector of one element."""
IN_STABLEHLO: dict[type[Op], str] = {
    tfl.Add: "stablehlo.add",
    tfl.Mul: "stablehlo.multiply",
    tfl.Maximum: "stablehlo.maximum",
    tfl.Minimum: "stablehlo.minimum",
}
_COUNTERPARTS = {name: kind for kind, name in IN_STABLEHLO.items()}


def data_positions(op: Op) -> tuple[list[int], list[int]]:
    return litert.KERNELS[op.op_name].data_positions(op)


def data_element(op: Op) -> Type | None:
    """The element type of its data, if all of that has one."""
    elements = {value.type.element for value in litert.KERNELS[op.op_name].data(op)}
    return elements.pop() if len(elements) == 1 else None


def with_operands(op: AnOp, operands: Mapping[int, Value], types: Sequence[Type]) -> AnOp:
    """A pending copy of `op`, with other operands at some positions."""
    copy = replace(op).typed(*types)
    copy.set_operands(operands.get(position, operand) for position, operand in enumerate(op.operands))
    return copy


def in_element(op: AnOp, operands: Mapping[int, Value], element: Type) -> AnOp:
    """A pending copy of `op` on other operands, whose data results are of `element`."""
    results = data_positions(op)[1]
    types = [type.with_element(element) if at in results else type for at, type in enumerate(op.result_types)]
    copy = with_operands(op, operands, types)
    for block in (region.entry for region in copy.regions):  # a StableHLO op's body, which combines two elements
        for value in (*block.arguments, *(result for step in block for result in step.results)):
            value.type = value.type.with_element(element)
    return copy


def acts_as(op: Op) -> type[Op]:
    """The class of the tfl ops that do with each element what `op` does. A StableHLO op may tell that by its body."""
    if isinstance(op, tfl.TFLOp):
        return type(op)
    step = op.regions[0].entry.first_op if op.regions else op
    return _COUNTERPARTS.get(step.op_name if step else "", MovesElements)


def folded(op: Op) -> Value:
    return constants[0] if isinstance(constants := fold(op), list) else op


def cast(x: Value, element: Type) -> Value:
    return x if x.type.element is element else folded(tfl.Cast(x).typed(x.type.with_element(element)))


def bitcast(x: Value, element: Type) -> Value:
    """A last axis comes or goes where the widths differ."""
    old, new, shape = x.type.element.dtype.itemsize, element.dtype.itemsize, x.type.shape
    if shape is not None and old != new:
        shape = (*shape, old // new) if old > new else shape[:-1]
    if isinstance(x, tfl.Bitcast) and x.input.type is TensorType(shape, element):
        return x.input
    return x if x.type.element is element else folded(tfl.Bitcast(x).typed(TensorType(shape, element)))


def sizes_of(x: Value) -> list[Size]:
    shape = x.type.shape or ()
    measured = tfl.Shape(x).typed(TensorType((len(shape),), i32))
    return [tfl.Slice(measured, [axis], [1]) if size is None else size for axis, size in enumerate(shape)]


def product(sizes: Sequence[Size]) -> Size:
    known = math.prod(size for size in sizes if isinstance(size, int))
    computed = [size for size in sizes if isinstance(size, Value)]
    if not computed or not known:
        return known
    return reduce(tfl.Mul, computed if known == 1 else [*computed, constant([known])])


def known_shape(sizes: Sequence[Size]) -> tuple[int | None, ...]:
    return tuple(size if isinstance(size, int) else None for size in sizes)


def shape_vector(sizes: Sequence[Size]) -> Value:
    if None not in (shape := known_shape(sizes)):
        return constant(shape_operand(shape))
    parts = [constant([size]) if isinstance(size, int) else size for size in sizes]
    return tfl.Concatenation(parts, 0) if len(parts) > 1 else parts[0]


def reshape_to(x: Value, sizes: Sequence[Size], type: Type | None = None) -> Value:
    shape = known_shape(sizes)
    vector = constant(shape_operand(shape)) if is_determined(shape) else shape_vector(sizes)
    return folded(tfl.Reshape(x, vector).typed(type or x.type.with_shape(shape)))


def common_shape(values: Sequence[Value]) -> Value:
    """The vector of the sizes that `values` broadcast to."""
    shapes = [folded(tfl.Shape(each).typed(TensorType((each.type.rank,), i32))) for each in values]
    return reduce(lambda a, b: folded(tfl.BroadcastArgs(a, b)), shapes)


def broadcast_operands(op: Op) -> list[Value]:
    """Its operands, each in the shape of its result."""
    static = op.type.static_shape
    shape = common_shape(op.operands) if static is None else constant(shape_operand(static))
    return [
        x
        if static is not None and x.type.shape == static
        else tfl.BroadcastTo(x, shape).typed(op.type.with_element(x.type.element))
        for x in op.operands
    ]
