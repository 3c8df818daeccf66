"""The ops that tf has too, under another name or with operands in place of attributes."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import ComplexType, DenseElements, FloatType, IntegerType, Op, Type, Value, i1
from irtool.rewrite import rule
from irtool.rules.build.tf import cast, scalar_like, size_along
from irtool.rules.from_hlo.building import (
    after_spreading,
    indices,
    padded,
    reshaped,
    shape,
    spread,
    transposed,
    with_unit_axes,
)
from irtool.rules.hlo.query import constant_pattern
from irtool.rules.query import is_determined

_ON_NUMBERS: dict[type, str] = {
    hlo.Abs: "Abs",
    hlo.Add: "AddV2",
    hlo.And: "BitwiseAnd",
    hlo.Atan2: "Atan2",
    hlo.BitcastConvert: "Bitcast",
    hlo.Ceil: "Ceil",
    hlo.Complex: "Complex",
    hlo.Cosine: "Cos",
    hlo.Divide: "Div",
    hlo.DynamicReshape: "Reshape",
    hlo.Erf: "Erf",
    hlo.Exponential: "Exp",
    hlo.ExponentialMinusOne: "Expm1",
    hlo.Floor: "Floor",
    hlo.Imag: "Imag",
    hlo.IsFinite: "IsFinite",
    hlo.Log: "Log",
    hlo.LogPlusOne: "Log1p",
    hlo.Logistic: "Sigmoid",
    hlo.Maximum: "Maximum",
    hlo.Minimum: "Minimum",
    hlo.Multiply: "Mul",
    hlo.Negate: "Neg",
    hlo.Not: "Invert",
    hlo.Or: "BitwiseOr",
    hlo.Power: "Pow",
    hlo.Real: "Real",
    hlo.Remainder: "Mod",
    hlo.RoundNearestEven: "Round",
    hlo.Rsqrt: "Rsqrt",
    hlo.Sign: "Sign",
    hlo.Sine: "Sin",
    hlo.Sqrt: "Sqrt",
    hlo.Subtract: "Sub",
    hlo.Tan: "Tan",
    hlo.Tanh: "Tanh",
    hlo.Xor: "BitwiseXor",
}
_ON_BOOLEANS: dict[type, str] = {
    **dict.fromkeys([hlo.And, hlo.Multiply, hlo.Minimum], "LogicalAnd"),
    **dict.fromkeys([hlo.Or, hlo.Add, hlo.Maximum], "LogicalOr"),
    hlo.DynamicReshape: "Reshape",
    hlo.Not: "LogicalNot",
    hlo.Select: "SelectV2",
    hlo.Xor: "NotEqual",
}
_COMPARISONS = {"EQ": "Equal", "NE": "NotEqual", "GE": "GreaterEqual", "GT": "Greater", "LE": "LessEqual", "LT": "Less"}
_REDUCTIONS = {
    "AddV2": "Sum",
    "Mul": "Prod",
    "Maximum": "Max",
    "Minimum": "Min",
    "LogicalAnd": "All",
    "LogicalOr": "ReduceAny",
}


def _counterpart(op: Op) -> str | None:
    element = op.operands[0].type.element
    if isinstance(op, hlo.Abs) and isinstance(element, ComplexType):
        return "ComplexAbs"
    table = _ON_BOOLEANS if element is i1 else _ON_NUMBERS
    return next((table[cls] for cls in type(op).__mro__ if cls in table), None)


@rule(on={*_ON_NUMBERS, *_ON_BOOLEANS})
def rename(op: Op) -> Value | None:
    if isinstance(op, hlo.Power) and isinstance(op.type.element, IntegerType) and not _is_within(op.rhs, math.inf):
        return None  # tf refuses a negative exponent
    return getattr(tf, name)(*op.operands) if (name := _counterpart(op)) else None


def _is_within(value: Value, limit: float) -> bool:
    pattern = constant_pattern(value)
    return pattern is not None and bool(((pattern >= 0) & (pattern < limit)).all())


@rule
def shift(op: hlo.ShiftLeft | hlo.ShiftRightArithmetic | hlo.ShiftRightLogical) -> Value | None:
    """tf clamps the count, and shifts right as the type's sign says."""
    element = op.type.element
    if not isinstance(element, IntegerType) or not _is_within(op.rhs, element.width):
        return None
    if isinstance(op, hlo.ShiftLeft):
        return tf.LeftShift(*op.operands)
    return tf.RightShift(*op.operands) if isinstance(op, hlo.ShiftRightLogical) == (element.signedness == "u") else None


@rule
def compare(op: hlo.Compare) -> Value | None:
    if op.compare_type is hlo.ComparisonType.TOTALORDER:
        return None
    return getattr(tf, _COMPARISONS[op.comparison_direction])(*op.operands)


@rule
def clamp(op: hlo.Clamp) -> Value:
    return tf.Minimum(tf.Maximum(op.operand, op.min), op.max)


@rule
def convert(op: hlo.Convert) -> Value:
    return cast(op.operand, op.type.element)


@rule
def constant(op: hlo.Constant) -> Value:
    return tf.Const(op.value)


@rule
def iota(op: hlo.Iota) -> Value | None:
    """iota -> BroadcastTo([0, 1, ...])"""
    if (sizes := op.type.static_shape) is None:
        return None
    line = op.type.with_shape(size if axis == op.iota_dimension else 1 for axis, size in enumerate(sizes))
    counting = tf.Const(DenseElements(line, np.arange(line.size or 0).reshape(line.static_shape or ())))
    return counting if line is op.type else tf.BroadcastTo(counting, indices(sizes))


@rule
def dimension_size(op: hlo.GetDimensionSize) -> Value:
    return size_along(op.operand, op.dimension)


@rule
def reshape(op: hlo.Reshape) -> Value | None:
    return reshaped(op.operand, shape(op)) if is_determined(op.type.shape) else None


@rule
def transpose(op: hlo.Transpose) -> Value:
    return transposed(op.operand, op.permutation)


@rule
def reverse(op: hlo.Reverse) -> Value:
    return tf.ReverseV2(op.operand, indices(op.dimensions))


@rule
def concatenate(op: hlo.Concatenate) -> Value:
    return tf.ConcatV2(op.inputs, indices(op.dimension)) if op.inputs[1:] else op.inputs[0]


@rule
def take_slice(op: hlo.Slice) -> Value:
    if set(op.strides) == {1}:
        return tf.Slice(op.operand, indices(op.start_indices), indices(np.subtract(op.limit_indices, op.start_indices)))
    return tf.StridedSlice(op.operand, *map(indices, (op.start_indices, op.limit_indices, op.strides)))


@rule
def pad(op: hlo.Pad) -> Value | None:
    steps = [gap + 1 for gap in op.interior_padding]
    if any(step > 1 and not size for step, size in zip(steps, shape(op.operand), strict=True)):
        return None  # an empty axis would have no last element to cut the gap from
    edges = after_spreading(list(zip(op.edge_padding_low, op.edge_padding_high, strict=True)), steps)
    return padded(spread(op.operand, steps, op.padding_value), edges, op.padding_value)


@rule
def broadcast(op: hlo.Broadcast) -> Value | None:
    return None if op.type.static_shape is None else tf.BroadcastTo(op.operand, indices(op.type.static_shape))


@rule
def broadcast_in_dim(op: hlo.BroadcastInDim | hlo.DynamicBroadcastInDim) -> Value | None:
    """The operand's axes are put in order, and those that are new are added unless they lead."""
    if isinstance(op, hlo.BroadcastInDim) and op.type.static_shape is None:
        return None
    axes, rank = op.broadcast_dimensions, len(shape(op))
    first = min(axes, default=rank)
    added = [axis - first for axis in range(first, rank) if axis not in axes]
    x = with_unit_axes(transposed(op.operand, np.argsort(axes).tolist()), added)
    return tf.BroadcastTo(
        x, indices(op.type.static_shape) if isinstance(op, hlo.BroadcastInDim) else op.output_dimensions
    )


@rule
def batch_norm(op: hlo.BatchNormInference) -> Value:
    """batch_norm(x) -> (x - mean) * (scale / sqrt(variance + epsilon)) + offset"""
    factor = tf.Mul(op.scale, tf.Rsqrt(tf.AddV2(op.variance, scalar_like(op.epsilon, op))))
    after = range(1, len(shape(op)) - op.feature_index)
    mean, factor_along_axis, offset = (with_unit_axes(each, after) for each in (op.mean, factor, op.offset))
    return tf.AddV2(tf.Mul(tf.Sub(op.operand, mean), factor_along_axis), offset)


def widened_operands(op: Op) -> Sequence[Value] | None:
    """The operands of a product in its result's element type, if that loses nothing."""
    element = op.type.element
    if all(np.can_cast(type.element.dtype, element.dtype) for type in op.operand_types):
        return [cast(operand, element) for operand in op.operands]
    return None


@rule
def dot(op: hlo.Dot | hlo.DotGeneral) -> Value | None:
    """Each side becomes [batch..., rows, columns] for BatchMatMulV3."""
    if (operands := widened_operands(op)) is None or getattr(op, "algorithm", None):
        return None
    plain = hlo.DotDimensions((), (), (len(shape(op.lhs)) - 1,), (0,))
    axes = op.dot_dimension_numbers if isinstance(op, hlo.DotGeneral) else plain
    matrices, free_sizes = [], []
    for x, batch, inner, side in zip(operands, axes.batching, axes.contracting, (1, -1), strict=True):
        free = [axis for axis in range(len(shape(x))) if axis not in batch + inner]
        groups = [*([axis] for axis in batch), *[free, list(inner)][::side]]
        matrices.append(_merged(x, groups))
        free_sizes.append(len(free))
    left, right = matrices
    if left is None or right is None:
        return None
    product = tf.BatchMatMulV3(left, right, adj_x=False, adj_y=False)
    if free_sizes == [1, 1]:
        return product
    (*batch_sizes, rows, _), columns = shape(product.x), shape(product.y)[-1]
    product.typed(op.type.with_shape((*batch_sizes, rows, columns)))
    return reshaped(product, shape(op)) if is_determined(op.type.shape) else None


def _merged(x: Value, groups: Sequence[Sequence[int]]) -> Value | None:
    """`x` with one axis for each group of its axes."""
    sizes: list[Any] = [[shape(x)[axis] for axis in group] for group in groups]
    target = tuple(None if None in group else math.prod(group) for group in sizes)
    x = transposed(x, [axis for group in groups for axis in group])
    return x if all(len(group) == 1 for group in groups) else reshaped(x, target) if is_determined(target) else None


def _neutral(name: str | None, element: Type) -> Any:
    """The number that the tf op `name` ignores."""
    if name not in ("Maximum", "Minimum"):
        return {"AddV2": 0, "LogicalOr": 0, "Mul": 1, "LogicalAnd": 1}.get(name or "")
    if isinstance(element, FloatType):
        return -math.inf if name == "Maximum" else math.inf
    return (
        getattr(np.iinfo(element.dtype), "min" if name == "Maximum" else "max") if element.dtype.kind in "iu" else None
    )


def starts_neutral(op: hlo.Reduce | hlo.ReduceWindow) -> bool:
    """Whether a fold of one op starts from the value that changes nothing, and keeps its input's element type."""
    applied, initial = op.applied(), constant_pattern(op.init_values[0])
    if applied is None or initial is None or op.type.element is not op.inputs[0].type.element:
        return False
    return initial.item() == _neutral(_counterpart(applied), op.type.element)


@rule
def reduce(op: hlo.Reduce) -> Value | None:
    """reduce(x, c, op) -> op(Sum(x), c), or Prod, Max, Min, All or Any"""
    if not (applied := op.applied()) or (name := _counterpart(applied)) not in _REDUCTIONS:
        return None
    x, initial = (cast(each, op.type.element) for each in op.operands)
    reduced = getattr(tf, _REDUCTIONS[name])(x, indices(op.dimensions), keep_dims=False)
    return reduced if starts_neutral(op) else getattr(tf, name)(reduced, initial)
