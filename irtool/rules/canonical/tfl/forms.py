"""One spelling for ops that can be written in several."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Constant, Op, TensorType, Value, i32, i64, replace
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Anything, Captured, Sides, computed, where
from irtool.rewrite.folding import evaluate_within_budget
from irtool.rules.build.tfl import absent, constant, fully_connected, reshape, transpose
from irtool.rules.query import is_determined, is_static, numbers, permutation, scalar
from irtool.semantics import ShapeError
from irtool.symbolic import NotKnown, provably_le

_MAX_TRANSPOSE_RANK = 6
_INDEX_OPERANDS: dict[type[Op], tuple[str, ...]] = {
    tfl.Slice: ("begin", "size"),
    tfl.Pad: ("padding",),
    tfl.PadV2: ("padding",),
}
_OPTIONAL_BIASES: dict[type[Op], str] = {
    tfl.FullyConnected: "bias",
    tfl.LSTM: "projection_bias",
    tfl.UnidirectionalSequenceLSTM: "projection_bias",
}


@rule(example=lambda x: tfl.Rank(x).typed(TensorType((1,), i32)))
def fold_in_declared_shape(op: tfl.Rank | tfl.FullyConnected) -> Value | None:
    """op(constants) -> constant, where the result is declared with more or fewer axes of one element than it has"""
    shape = op.results[0].type.static_shape
    if shape is None or len(op.results) != 1 or not (op.reads_only_shapes or isinstance(op.operands[0], Constant)):
        return None
    try:
        (result,), budget = evaluate_within_budget(op)
    except (NotKnown, ShapeError):
        return None
    if not result.is_concrete or result.rank == len(shape) or result.element is not op.type.element:
        return None
    fits = result.size == op.type.size and provably_le(result.size, budget)
    return constant(result.data.reshape(shape), result.element) if fits else None


@equation(each=[tfl.Squeeze, tfl.ExpandDims], example=lambda x: tfl.Reshape(tfl.ExpandDims(x, [0]), [6]))
def reshape_unit_axes(move: Any, x: Anything, axes: Anything, shape: Anything) -> Sides:
    return tfl.Reshape(move(x, axes), shape), tfl.Reshape(x, shape)


@equation(example=lambda x: tfl.BroadcastTo(x, [1, 2, 3]))
def broadcast_to_reshape(x: Anything, shape: Anything, type: Captured) -> Sides:
    new = tfl.Reshape(x, tfl.Cast(shape).typed(shape.type.with_element(i32)))
    return tfl.BroadcastTo(x, shape).typed(type), new, where(is_static, x), type.size == x.type.size


@equation
def pack_to_reshape(x: Anything, axis: Captured, type: Captured) -> Sides:
    op = tfl.Pack([x], 1, axis).typed(type)
    return op, computed(reshape, x, type.shape), where(is_static, op), type.element == x.type.element


@rule(example=lambda x: tfl.Pack(tfl.Unpack(x, 2, 0).results, 2, 0))
def cancel_unpack(op: tfl.Pack) -> Value | None:
    """pack(unpack(x)) -> x"""
    source = op.values[0].defining_op if op.values else None
    if not isinstance(source, tfl.Unpack) or source.results != op.operands:
        return None
    rank = source.input.type.rank
    return source.input if op.axis == source.axis or (rank and (op.axis - source.axis) % rank == 0) else None


@rule(example=lambda x="1x2x1x3x1x1x4xf32": tfl.Transpose(x, [6, 5, 4, 3, 2, 1, 0]))
def lower_transpose_rank(op: tfl.Transpose) -> Value | None:
    """transpose(x) -> reshape(transpose(x without its unit axes)), for a rank that LiteRT cannot transpose"""
    shape, result = op.input.type.shape, op.type.shape
    if not is_determined(shape) or not is_determined(result) or len(shape) <= _MAX_TRANSPOSE_RANK:
        return None
    kept = [axis for axis, dim in enumerate(shape) if dim != 1]
    if len(kept) > _MAX_TRANSPOSE_RANK or (order := permutation(op)) is None or is_quantized(op.type):
        return None
    squeezed = reshape(op.input, [shape[axis] for axis in kept])
    return reshape(transpose(squeezed, [kept.index(axis) for axis in order if axis in kept]), result)


@rule(on=_INDEX_OPERANDS, example=lambda x: tfl.Pad(x, constant([[0, 1], [1, 0]], i64)))
def narrow_indices(op: Op) -> Value | None:
    """op(x, i64 constants) -> op(x, i32 constants)"""
    narrowed = {}
    for name in next(names for kind, names in _INDEX_OPERANDS.items() if isinstance(op, kind)):
        operand = getattr(op, name)
        array = numbers(operand) if operand.type.element is i64 else None
        if array is None or not np.array_equal(array, array.astype(np.int32)):
            return None
        narrowed[name] = constant(array)
    return replace(op, **narrowed)


@rule(on=_OPTIONAL_BIASES, example=lambda x, w: fully_connected(x, w, [0.0, 0.0]))
def drop_zero_bias(op: Op) -> Op | None:
    """op(x, bias = 0) -> op(x, no bias)"""
    name = _OPTIONAL_BIASES[type(op)]
    return replace(op, **{name: absent()}) if scalar(getattr(op, name)) == 0 else None
