"""Ops that give back an operand. Like constant folding, these rules run in every pass that rewrites tfl ops."""

from irtool.dialects import tfl
from irtool.ir import BlockArgument, Commutative, Constant, Terminator, Value, replace
from irtool.rewrite import ints, rule, splat
from irtool.rules.query import (
    bounds,
    broadcasts_into,
    is_determined,
    is_finite,
    is_float,
    is_plain,
    numbers,
    permutation,
    scalar,
)


@rule
def move_constant_right(op: Commutative) -> Value | None:
    """c + x -> x + c"""
    if isinstance(op, tfl.Binary) and numbers(op.lhs) is not None and not isinstance(op.rhs, Constant):
        op.set_operands(reversed(op.operands))
        return op
    return None


@rule
def drop_neutral(op: tfl.Arithmetic) -> Value | None:
    """x + 0 -> x, x - 0 -> x, x * 1 -> x, and x / 1 -> x"""
    return op.lhs if is_neutral(op) and is_plain(op, tfl.Arithmetic) else None


def is_neutral(op: tfl.Arithmetic) -> bool:
    """Whether `op` does no more to its left operand than to apply its activation."""
    return bool(scalar(op.rhs, beside=op.lhs) == (1 if isinstance(op, tfl.Mul | tfl.Div) else 0))


@rule
def multiply_by_zero(op: tfl.Mul) -> Value | None:
    """x * 0 -> 0, for a finite x"""
    is_whole = broadcasts_into(op.lhs.type.shape, op.rhs.type.shape)
    return op.rhs if scalar(op.rhs) == 0 and is_whole and is_plain(op, tfl.Mul) and is_finite(op.lhs) else None


@rule
def drop_reshape(op: tfl.Reshape) -> Value | None:
    """reshape(x, x's shape) -> x"""
    return op.input if op.type is op.input.type and is_determined(op.type.shape) else None


@rule
def drop_squeeze(op: tfl.Squeeze) -> Value | None:
    """squeeze(x) -> x, if the rank stays"""
    return op.input if op.type is op.input.type and op.type.rank is not None else None


@rule
def drop_cast(op: tfl.Cast) -> Value | None:
    """cast(x, x's type) -> x"""
    return op.input if op.type is op.input.type else None


@rule
def drop_transpose(op: tfl.Transpose) -> Value | None:
    """transpose(x, [0, 1, ...]) -> x"""
    order = permutation(op)
    return op.input if order is not None and list(order) == sorted(order) else None


@rule
def drop_padding(op: tfl.Pad | tfl.PadV2 | tfl.MirrorPad) -> Value | None:
    """pad(x, 0) -> x"""
    x, amounts, *_ = op.operands
    return x if splat(amounts) == 0 else None


@rule
def drop_slice(op: tfl.Slice) -> Value | None:
    """slice(x, 0, x's shape) -> x"""
    sizes, shape = ints(op.size), op.input.type.shape
    if splat(op.begin) != 0 or sizes is None or shape is None or len(sizes) != len(shape):
        return None
    return op.input if all(size in (-1, dim) for size, dim in zip(sizes, shape, strict=True)) else None


@rule
def drop_strided_slice(op: tfl.StridedSlice) -> Value | None:
    """x[:, :, ...] -> x"""
    keeps_shape = op.type is op.input.type and op.type.static_shape is not None
    return op.input if keeps_shape and splat(op.strides) == 1 and ints(op.begin) is not None else None


@rule
def drop_empty_parts(op: tfl.Concatenation) -> Value | None:
    """concatenation(x, [], y) -> concatenation(x, y), and concatenation(x) -> x"""
    parts = [part for part in op.values if part.type.size != 0]
    if len(parts) == 1 and is_plain(op, tfl.Concatenation):
        return parts[0]
    return replace(op, values=parts) if 0 < len(parts) < len(op.values) else None


@rule
def drop_unreachable_bound(op: tfl.Maximum | tfl.Minimum) -> Value | None:
    """max(x, c) -> x, where x cannot be less, and likewise for min"""
    if (bound := scalar(op.rhs, beside=op.lhs)) is None or not is_float(op):
        return None
    low, high = bounds(op.lhs)
    return op.lhs if (bound <= low if isinstance(op, tfl.Maximum) else high <= bound) else None


@rule
def drop_whole_update(op: tfl.DynamicUpdateSlice) -> Value | None:
    """dynamic_update_slice(x, y, 0) -> y, if y covers x"""
    if op.update.type is not op.operand.type or op.update.type.static_shape is None:
        return None
    # From an argument straight to a result, the op is what lets the runtime update a buffer in place.
    if isinstance(op.operand, BlockArgument) and any(isinstance(user, Terminator) for user in op.uses):
        return None
    return op.update if ints(op.start_indices) is not None else None
