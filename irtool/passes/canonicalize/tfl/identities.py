"""Ops that give back an operand. Like constant folding, these rules run in every pass that rewrites tfl ops."""

import numpy as np

from irtool.dialects import tfl
from irtool.ir import BlockArgument, Commutative, Constant, Terminator, Value, replace
from irtool.passes.tfl_terms import is_determined, is_float, is_plain, permutation, scalar
from irtool.rewrite import ints, rule, splat


@rule
def move_constant_right(op: Commutative) -> Value | None:
    """c + x -> x + c"""
    if isinstance(op, tfl.Binary) and isinstance(op.lhs, Constant) and not isinstance(op.rhs, Constant):
        op.set_operands(reversed(op.operands))
        return op
    return None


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
def drop_strided_slice(op: tfl.StridedSlice) -> Value | None:
    """x[:, :, ...] -> x"""
    keeps_shape = op.type is op.input.type and op.type.static_shape is not None
    return op.input if keeps_shape and splat(op.strides) == 1 else None


@rule
def drop_empty_parts(op: tfl.Concatenation) -> Value | None:
    """concatenation(x, [], y) -> concatenation(x, y), and concatenation(x) -> x"""
    parts = [part for part in op.values if part.type.size != 0]
    if len(parts) == 1 and is_plain(op, tfl.Concatenation):
        return parts[0]
    return replace(op, values=parts) if 0 < len(parts) < len(op.values) else None


@rule
def drop_unreachable_bound(op: tfl.Maximum | tfl.Minimum) -> Value | None:
    """max(x, -inf) -> x, and min(x, inf) -> x"""
    bound = -np.inf if isinstance(op, tfl.Maximum) else np.inf
    return op.lhs if is_float(op) and scalar(op.rhs, beside=op.lhs) == bound else None


@rule
def drop_whole_update(op: tfl.DynamicUpdateSlice) -> Value | None:
    """dynamic_update_slice(x, y, 0) -> y, if y covers x"""
    if op.update.type is not op.operand.type or op.update.type.static_shape is None:
        return None
    # From an argument straight to a result, the op is what lets the runtime update a buffer in place.
    if isinstance(op.operand, BlockArgument) and any(isinstance(user, Terminator) for user in op.uses):
        return None
    return op.update if ints(op.start_indices) is not None else None
