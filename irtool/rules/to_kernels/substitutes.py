"""Ops written with others whose kernels take more types. The pass tries these only on a type that the kernel lacks."""

from functools import reduce
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl import Abs, Add, Maximum, Minimum, Mul, Neg, Sign, Square, SquaredDifference, Sub
from irtool.ir import IntegerType, Op, TensorType, Value, bf16, f16, f32, i1, i8, i32, replace
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Bool, Integer, Number, Real, Sides, Signed
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_absent, last_two_swapped, numbers
from irtool.rules.to_kernels.bounds import holds_only, is_integer, magnitude, range_of
from irtool.rules.to_kernels.building import (
    bitcast,
    cast,
    data_element,
    data_positions,
    in_element,
    product,
    reshape_to,
    shape_vector,
    sizes_of,
)
from irtool.semantics.tensor_op import NUMERIC_TYPES

_WHOLE_IN_F32 = 1 << 24
_QUANTIZE_HALVES = """
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @main(%x: tensor<4xf16>) -> !q {
  %0 = "tfl.quantize"(%x) {qtype = !q} : (tensor<4xf16>) -> !q
  return %0 : !q
}
"""
_LOGICAL_REDUCTIONS = {
    **dict.fromkeys((tfl.Sum, tfl.ReduceMax), tfl.ReduceAny),
    **dict.fromkeys((tfl.ReduceProd, tfl.ReduceMin), tfl.ReduceAll),
}


@equation(
    each=[
        *((Add, tfl.LogicalOr), (Maximum, tfl.LogicalOr), (Mul, tfl.LogicalAnd), (Minimum, tfl.LogicalAnd)),
        (tfl.BitwiseXor, tfl.NotEqual),
    ]
)
def boolean_arithmetic(op: Any, logical: Any, x: Bool, y: Bool) -> Sides:
    return op(x, y), logical(x, y)


@rule(on=_LOGICAL_REDUCTIONS, example=lambda x="2x3xi1": tfl.ReduceMax(x, [1], False))
def boolean_reduction(op: tfl.Reduction) -> Value | None:
    """sum(x) and max(x) -> any(x), and prod(x) and min(x) -> all(x), for booleans"""
    return _LOGICAL_REDUCTIONS[type(op)](*op.operands, op.keep_dims) if op.type.element is i1 else None


@rule(example=[lambda x="2x3xi1": tfl.ZerosLike(x), lambda x="?x3xui8": tfl.ZerosLike(x)])
def fill_with_zeros(op: tfl.ZerosLike) -> Value | None:
    """zeros_like(x) -> fill(shape(x), 0)"""
    if not isinstance(element := op.type.element, NUMERIC_TYPES):
        return None
    return tfl.Fill(tfl.Shape(op.input), constant(0, element))


@equation
def square(x: Number) -> Sides:
    return Square(x), Mul(x, x)


@rule(example=lambda x="2x3xi64", y="3xi64": SquaredDifference(x, y))
def squared_difference(op: SquaredDifference) -> Value | None:
    """squared_difference(x, y) -> square(x - y)"""
    return Square(Sub(op.lhs, op.rhs)) if is_integer(op.type.element) or op.type.element.dtype.kind == "f" else None


@rule(example=[lambda x="2x3xi64": Abs(x), lambda x="2x3xui8": Abs(x), lambda x="2x3xf64": Abs(x)])
def absolute_value(op: Abs) -> Value | None:
    """|x| -> max(x, -x)"""
    kind = op.type.element.dtype.kind if isinstance(op.type.element, NUMERIC_TYPES) else None
    return op.x if kind in ("u", "b") else Maximum(op.x, Neg(op.x)) if kind in ("i", "f") else None


@rule(example=[lambda x="2x3xi64": Sign(x), lambda x="2x3xui32": Sign(x)])
def integer_sign(op: Sign) -> Value | None:
    """sign(x) -> max(min(x, 1), -1), for integers"""
    if not is_integer(element := op.type.element):
        return None
    return Maximum(Minimum(op.x, 1), -1) if range_of(element)[0] else Minimum(op.x, 1)


@equation(each=[(tfl.Floor,), (tfl.Ceil,), (tfl.Round,)])
def round_integer(op: Any, x: Integer) -> Sides:
    return op(x), x


@equation
def relu(x: Real) -> Sides:
    return tfl.Relu(x), Maximum(x, 0)


@equation(each=[(tfl.Relu6, 6), (tfl.Relu0To1, 1)])
def bounded_relu(op: Any, greatest: int, x: Real) -> Sides:
    return op(x), Minimum(Maximum(x, 0), greatest)


@equation
def unit_clamp(x: Signed) -> Sides:
    return tfl.ReluN1To1(x), Minimum(Maximum(x, -1), 1)


@rule(example=lambda x="2x3xi64": tfl.AddN([x, x, x]))
def add_in_turn(op: tfl.AddN) -> Value | None:
    """add_n(x, y, z) -> x + y + z"""
    return reduce(Add, op.inputs) if isinstance(op.type.element, NUMERIC_TYPES) else None


@rule(example=[lambda x="2x3xi64": tfl.Pow(x, 5), lambda x="2x3xi64": tfl.Pow(x, [0, 2, 3])])
def power_by_squaring(op: tfl.Pow) -> Value | None:
    """x^5 -> x * (x^2)^2, for constant exponents that are whole and not negative"""
    given, factors, x = numbers(op.rhs), list[Value](), op.lhs
    if given is None or given.dtype.kind in "bc" or not ((given >= 0) & (given < 1 << 62) & (given % 1 == 0)).all():
        return None
    exponents, one = given.astype(np.int64), constant(1, op.type.element)
    keeps_shape = op.type.shape == x.type.shape and (given.size == 1 or op.type.static_shape is not None)
    for bit in range(int(exponents.max(initial=0)).bit_length() or 1):
        x, is_set = Mul(x, x) if bit else x, (exponents >> bit & 1).astype(bool)
        if is_set.all() and keeps_shape:
            factors.append(x)
        elif is_set.any() or not exponents.any():
            factors.append(tfl.SelectV2(constant(is_set, i1), x, one))
    return reduce(Mul, factors)


@rule(example=lambda x="2x3xi64": tfl.ArgMax(x, np.int32(1)).typed(TensorType((2,), i32)))
def find_extreme(op: tfl.ArgMax | tfl.ArgMin) -> Value | None:
    """argmax(x) -> argmax(x == max(x))"""
    if not is_integer(op.input.type.element):
        return None
    extreme = (tfl.ReduceMax if isinstance(op, tfl.ArgMax) else tfl.ReduceMin)(op.input, op.dim, True)
    return tfl.ArgMax(tfl.Equal(op.input, extreme).typed(op.input.type.with_element(i1)), op.dim)


@rule(example=lambda x="2x3xi8", y="3x4xi8": tfl.BatchMatMul(cast(x, i32), cast(y, i32)))
def multiply_bytes(op: tfl.BatchMatMul) -> Value | None:
    """There is a kernel from i8 to i32."""
    if not is_integer(op.type.element) or op.type.element.dtype.itemsize > 4:
        return None
    if not all(holds_only(x, i8) for x in op.operands):
        return None
    x, y = (x.input if isinstance(x, tfl.Cast) and x.input.type.element is i8 else cast(x, i8) for x in op.operands)
    return cast(in_element(op, {0: x, 1: y}, i32), op.type.element)


@rule(example=lambda x="2x3xui8", y="3x4xui8": tfl.BatchMatMul(x, y))
def multiply_as_floats(op: tfl.Affine | tfl.BatchMatMul) -> Value | None:
    """Sums of products of integers are exact in f32 while they stay within 2^24."""
    x, y = op.operands if isinstance(op, tfl.BatchMatMul) else (op.input, op.filter)
    if not isinstance(element := data_element(op), IntegerType) or (terms := _terms(op, y)) is None:
        return None
    bias = 0 if isinstance(op, tfl.BatchMatMul) or is_absent(op.bias) else magnitude(op.bias)
    if terms * magnitude(x) * magnitude(y) + bias > _WHOLE_IN_F32:
        return None
    floats = {position: cast(op.operands[position], f32) for position in data_positions(op)[0]}
    return cast(cast(in_element(op, floats, f32), i32), element)


def _terms(op: Op, weights: Value) -> int | None:
    """How many products each element of the result is the sum of, at most."""
    shape = weights.type.shape
    if isinstance(op, tfl.BatchMatMul):
        return shape[-1 if op.adj_y else -2] if shape else None
    channels = shape[op.output_channel_axis] if shape and isinstance(op, tfl.Affine) else None
    return weights.type.size // channels if weights.type.size and channels else None


@rule(
    example=(
        lambda x="2x3xi32", y="4x3xi32": tfl.FullyConnected(x, y, tfl.NoValue(), False, "DEFAULT"),
        lambda x="?x3xi32", y="4x?xi32": tfl.FullyConnected(x, y, tfl.NoValue(), False, "DEFAULT"),
    )
)
def dense_as_matmul(op: tfl.FullyConnected) -> Value | None:
    """fully_connected(x, w, b) -> x @ transpose(w) + b"""
    if not isinstance(data_element(op), NUMERIC_TYPES) or op.input.type.rank is None or len(op.results) != 1:
        return None
    x, depth = op.input, sizes_of(op.filter)[-1]
    is_matrix = x.type.rank == 2 and (x.type.shape or ())[-1] in (None, depth)
    if not is_matrix and not (op.keep_num_dims and (x.type.rank or 0) > 1):
        x = tfl.Reshape(x, shape_vector([-1, depth])).typed(x.type.with_shape((None, None)))
    result: Value = tfl.BatchMatMul(x, op.filter, adj_y=True)
    result = result if is_absent(op.bias) else Add(result, op.bias)
    return tfl.Reshape(result, [-1]) if op.keep_num_dims and op.input.type.rank == 1 else result


@rule(example=lambda x="2x2x3xi32", y="3x4xi32": tfl.BatchMatMul(x, y))
def matmul_as_sum(op: tfl.BatchMatMul) -> Value | None:
    """x @ y -> sum(x[..., None] * y[..., None, :, :], axis=-2)"""
    if not isinstance(data_element(op), NUMERIC_TYPES) or None in (op.x.type.rank, op.y.type.rank):
        return None
    x, y = (
        tfl.Transpose(each, list(last_two_swapped(each.type.rank or 0))) if is_turned else each
        for each, is_turned in ((op.x, op.adj_x), (op.y, op.adj_y))
    )
    return tfl.Sum(Mul(tfl.ExpandDims(x, np.int32(-1)), tfl.ExpandDims(y, np.int32(-3))), [-2], False)


@rule(example=lambda x="2x3xf64": tfl.Where(x))
def search_nonzero(op: tfl.Where) -> Value | None:
    """where(x) -> where(x != 0)"""
    element = op.condition.type.element
    return tfl.Where(tfl.NotEqual(op.condition, constant(0, element))) if isinstance(element, NUMERIC_TYPES) else None


@rule(example=lambda x="1x2x3x2xi64": tfl.ResizeNearestNeighbor(x, [3, 5], False))
def resize_halves(op: tfl.ResizeNearestNeighbor) -> Value | None:
    """An element of 8 bytes is picked as two channels of i32."""
    element, x = op.type.element, op.input
    if not isinstance(element, NUMERIC_TYPES) or element.dtype.itemsize != 8 or x.type.rank is None:
        return None
    *leading, channels = sizes_of(x)
    resized = replace(op, input=reshape_to(bitcast(x, i32), [*leading, product([channels, 2])]))
    return bitcast(reshape_to(resized, [*sizes_of(resized)[:3], channels, 2]), element)


@rule(example=_QUANTIZE_HALVES)
def quantize_from_f32(op: tfl.Quantize) -> Value | None:
    """quantize(x) -> quantize(f32(x)), for f16 and bf16"""
    return replace(op, input=cast(op.input, f32)) if op.input.type.element in (f16, bf16) else None
