"""Clears away what exporters leave between the ops that compute something."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.ir import (
    Constant,
    DenseElements,
    Effects,
    TupleType,
    Value,
    replace,
)
from irtool.ir.elements import compact
from irtool.limits import MAX_FOLDED_ELEMENTS
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Bool, Float, Real, Sides, Unquantized, where
from irtool.rewrite.folding import fold
from irtool.rules.build.hlo import broadcast, reshape, shape_with
from irtool.rules.hlo.query import Broadcasting, has_quantized, uniform
from irtool.semantics import ShapeError, Tensor
from irtool.symbolic import NotKnown


@rule(example=lambda x, y: hlo.OptimizationBarrier([x, y]).results)
def drop_barrier(op: hlo.OptimizationBarrier) -> Sequence[Value]:
    """optimization_barrier(x) -> x"""
    return op.values


@rule(example=lambda x, y: hlo.GetTupleElement(hlo.Tuple([x, y]).typed(TupleType((x.type, y.type))), 1).typed(y.type))
def take_member(op: hlo.GetTupleElement) -> Value | None:
    """tuple(x, y)[0] -> x"""
    return op.operand.val[op.index] if isinstance(op.operand, hlo.Tuple) else None


@rule(example=lambda x: hlo.Transpose(x, (0, 1)))
def drop_idle_move(op: hlo.Convert | hlo.BroadcastInDim | hlo.Transpose) -> Value | None:
    """convert(x) -> x, where x has the type already; likewise a broadcast or a transpose that moves nothing"""
    axes = getattr(op, "broadcast_dimensions", None) or getattr(op, "permutation", ())
    return op.operand if op.operand.type is op.type and list(axes) == sorted(axes) else None


@rule(example=lambda x="2xf32": broadcast(broadcast(x, [0], [2, 1]), [1, 0], [3, 2]))
def merge_broadcasts(op: hlo.BroadcastInDim | hlo.DynamicBroadcastInDim) -> Value | None:
    """broadcast(broadcast(x)) -> broadcast(x)"""
    if not isinstance(inner := op.operand, Broadcasting):
        return None
    axes = tuple(op.broadcast_dimensions[axis] for axis in inner.broadcast_dimensions)
    return _broadcast_like(op, inner.operand, axes)


def _broadcast_like(op: hlo.Computes, x: Value, axes: Sequence[int]) -> Value | None:
    """`x` in the shape that `op` gives, by its type or by its last operand."""
    if op.type.static_shape is not None:
        return op.sibling(hlo.BroadcastInDim)(x, tuple(axes)).typed(op.type)
    if isinstance(op, hlo.DynamicBroadcastInDim | hlo.DynamicReshape):
        return op.sibling(hlo.DynamicBroadcastInDim)(x, op.operands[-1], tuple(axes)).typed(op.type)
    return None


@rule(example=lambda x="1x3xf32": reshape(broadcast(x, [0, 1], [4, 3]), 2, 2, 3))
def reshape_repeated_axes(op: hlo.Reshape | hlo.DynamicReshape) -> Value | None:
    """reshape(broadcast(x)) -> broadcast(x), where x runs only along last axes that the reshape leaves alone"""
    if not isinstance(inner := op.operand, Broadcasting) or (sizes := inner.operand.type.static_shape) is None:
        return None
    if (before := inner.type.shape) is None or (after := op.type.shape) is None:
        return None
    axes = [axis - len(before) for axis, size in zip(inner.broadcast_dimensions, sizes, strict=True) if size != 1]
    last = slice(min(axes), None) if axes else slice(0)
    if before[last] != after[last] or None in before[last] or inner.operand.type.size == inner.type.size:
        return None
    x = op.sibling(hlo.Reshape)(inner.operand).typed(op.type.with_shape(size for size in sizes if size != 1))
    return _broadcast_like(op, x, [axis + len(after) for axis in axes])


@rule(example=lambda x="2xf32": hlo.Transpose(broadcast(x, [0], [2, 3]), (1, 0)))
def transpose_repeated_axes(op: hlo.Transpose) -> Value | None:
    """transpose(broadcast(x)) -> broadcast(x)"""
    if not isinstance(inner := op.operand, hlo.BroadcastInDim):
        return None
    return _broadcast_like(op, inner.operand, [op.permutation.index(axis) for axis in inner.broadcast_dimensions])


@rule(example=lambda x="?x3xi32": hlo.DynamicIota(shape_with(x, 3), 1).typed(x.type))
def repeat_counting(op: hlo.DynamicIota) -> Value | None:
    """dynamic_iota(shape) -> broadcast(iota, shape), where the axis that it counts along has a fixed size"""
    if op.type.shape is None or (size := op.type.shape[op.iota_dimension]) is None:
        return None
    line = op.sibling(hlo.Iota)(0).typed(op.type.with_shape([size]))
    return op.sibling(hlo.DynamicBroadcastInDim)(line, op.output_shape, (op.iota_dimension,)).typed(op.type)


@rule(example=lambda x="2x0xf32": hlo.Abs(x))
def fold_empty(op: hlo.Computes) -> Value | None:
    """f(x) -> [], where the result has no elements"""
    if len(op.results) != 1 or op.type.size != 0 or op.side_effects() is not Effects.NONE or has_quantized(op):
        return None
    return op.sibling(hlo.Constant)(DenseElements(op.type, np.zeros(op.type.static_shape or (), op.type.element.dtype)))


@rule(example=lambda x, y="2x0xf32": hlo.Concatenate([x, y], 1))
def drop_empty_pieces(op: hlo.Concatenate) -> Value | None:
    """concatenate(x, []) -> x"""
    pieces = [each for each in op.inputs if not each.type.shape or each.type.shape[op.dimension] != 0]
    if len(pieces) == 1:
        return pieces[0]
    return replace(op, inputs=pieces) if 0 < len(pieces) < len(op.inputs) else None


def _is_filled(value: Value, number: float) -> bool:
    return bool(uniform(value) == number)


@equation(
    each=[(hlo.Maximum, -math.inf), (hlo.Minimum, math.inf)],
    example=lambda x="f32": (hlo.Maximum(x, -math.inf), hlo.Minimum(x, math.inf)),
)
def drop_infinite_bound(op: Any, idle: float, x: Float, bound: Float) -> Sides:
    return op(x, bound), x, where(_is_filled, bound, idle)


@equation(
    each=[(hlo.Add, 0), (hlo.Subtract, 0), (hlo.Multiply, 1), (hlo.Divide, 1)],
    example=lambda x="f32": (hlo.Add(0.0, x), hlo.Subtract(x, 0.0), hlo.Multiply(1.0, x), hlo.Divide(x, 1.0)),
)
def drop_neutral_operand(op: Any, neutral: int, x: Real, y: Real) -> Sides:
    return op(x, y), x, where(_is_filled, y, neutral)


@equation(each=[(True,), (False,)], example=lambda x, y: (hlo.Select(True, x, y), hlo.Select(False, x, y)))
def choose_known_side(choice: bool, pred: Bool, x: Unquantized, y: Unquantized) -> Sides:
    return hlo.Select(pred, x, y), x if choice else y, where(_is_filled, pred, choice)


@rule(example=lambda x: reshape(reshape(x, 6), 3, 2))
def merge_reshapes(op: hlo.Reshape) -> Value | None:
    """reshape(reshape(x)) -> reshape(x), or x if it has the shape already"""
    if op.type.static_shape is None:
        return None
    if op.operand.type is op.type:
        return op.operand
    return replace(op, operand=op.operand.operand).typed(op.type) if isinstance(op.operand, hlo.Reshape) else None


@rule(example=lambda x: hlo.Add(x, hlo.Negate(broadcast(hlo.Iota(0).typed(x.type.with_shape([3])), [1], [2, 3]))))
def fold_patterns(op: hlo.Computes) -> Sequence[Value] | None:
    """f(broadcast(c)) -> broadcast(f(c)), and f(c) -> a constant

    A large transpose stays, since a product may take the weights as they are.
    """
    if op.reads_only_shapes:
        return fold(op)  # type: ignore[return-value]
    sources = [each.operand if isinstance(each, hlo.BroadcastInDim) else each for each in op.operands]
    if not all(isinstance(each, Constant) and each.contents is not None for each in sources):
        return None
    if isinstance(op, Broadcasting) or op.side_effects() is not Effects.NONE or has_quantized(op):
        return None
    sizes = [type.size for type in (*op.operand_types, *op.result_types)]
    if any(size is None or size > MAX_FOLDED_ELEMENTS for size in sizes):
        return None
    try:
        given = [
            x.evaluate_locally()[0] if isinstance(x, hlo.BroadcastInDim) else Tensor.of_value(x) for x in op.operands
        ]
        arrays = [each.data for each in op.evaluate(given)]
    except (NotKnown, ShapeError):
        return None
    folded: list[Value] = []
    for array, type in zip(arrays, op.result_types, strict=True):
        pattern = array if compact(array).size <= 1 else compact(array)
        constant = op.sibling(hlo.Constant)(DenseElements(type.with_shape(pattern.shape), pattern))
        repeat = op.sibling(hlo.BroadcastInDim)(constant, tuple(range(array.ndim))).typed(type)
        folded.append(constant if pattern.shape == array.shape else repeat)
    return folded
