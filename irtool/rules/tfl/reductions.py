"""Reductions, and the normalizations that are built from them."""

import math

from irtool.dialects import tfl
from irtool.dialects.tfl import Activation
from irtool.ir import Value, replace
from irtool.rewrite import ints, rule
from irtool.rules.query import is_determined, is_float, is_last_axis, is_plain, scalar, used_once, without_leading_ones

_L2_EPSILON = 1.001e-12
"""The square of the least norm that l2_normalization divides by. A larger guard would change small vectors."""


@rule
def drop_reduction(op: tfl.Reduction) -> Value | None:
    """sum(x) -> x, over axes of one element that it keeps"""
    axes, shape = ints(op.axes), op.type.shape
    if op.type is not op.input.type or shape is None:
        return None
    unknown = {index for axis, dim in enumerate(shape) if dim is None for index in (axis, axis - len(shape))}
    return op.input if not unknown or (axes is not None and unknown.isdisjoint(axes)) else None


@rule
def drop_cumsum(op: tfl.Cumsum) -> Value | None:
    """cumsum(x) -> x, along an axis of one element"""
    axes, shape = ints(op.axis), op.input.type.shape
    if op.exclusive or not axes or not shape or not -len(shape) <= axes[0] < len(shape):
        return None
    return op.input if shape[axes[0]] == 1 else None


@rule
def keep_dims(op: tfl.Reshape | tfl.ExpandDims) -> Value | None:
    """reshape(sum(x)) -> sum(x) {keep_dims}, where the reshape puts the reduced axes back"""
    reduction = op.input
    if not isinstance(reduction, tfl.Reduction) or reduction.keep_dims or not used_once(reduction):
        return None
    axes, shape = ints(reduction.axes), reduction.input.type.shape
    if axes is None or not shape:
        return None
    kept = tuple(1 if axis in axes or axis - len(shape) in axes else dim for axis, dim in enumerate(shape))
    if isinstance(op, tfl.ExpandDims):
        restores = len(axes) == 1 and [axis % len(shape) for axis in ints(op.dim) or ()] == [axes[0] % len(shape)]
    else:
        restores = kept == op.type.shape and is_determined(kept)
    return replace(reduction, keep_dims=True) if restores else None


@rule
def recognize_mean(op: tfl.Mul | tfl.Div) -> Value | None:
    """sum(x) / n -> mean(x), where it sums n elements"""
    total = op.lhs
    if not isinstance(total, tfl.Sum) or not used_once(total) or not is_plain(op, tfl.Arithmetic) or not is_float(op):
        return None
    factor, axes, shape = scalar(op.rhs, beside=total), ints(total.axes), total.input.type.shape
    if not factor or not axes or not shape:
        return None
    count = math.prod(dim or 0 for axis, dim in enumerate(shape) if axis in axes or axis - len(shape) in axes)
    if not math.isclose(count, factor if isinstance(op, tfl.Div) else 1 / factor, rel_tol=1e-6):
        return None
    return tfl.Mean(total.input, total.axes, total.keep_dims)


@rule
def recognize_softmax(op: tfl.Div) -> Value | None:
    """exp(x) / sum(exp(x)) -> softmax(x)"""
    if isinstance(op.lhs, tfl.Exp) and _rows_reduced(op.rhs, tfl.Sum) is op.lhs and is_plain(op, tfl.Div):
        return tfl.Softmax(op.lhs.x, beta=1.0) if is_float(op) else None
    return None


@rule
def recognize_log_softmax(op: tfl.Sub) -> Value | None:
    """x - log(sum(exp(x))) -> log_softmax(x)"""
    if isinstance(op.rhs, tfl.Log) and isinstance(powers := _rows_reduced(op.rhs.x, tfl.Sum), tfl.Exp):
        return tfl.LogSoftmax(op.lhs) if powers.x is op.lhs and is_plain(op, tfl.Sub) and is_float(op) else None
    return None


@rule
def drop_softmax_shift(op: tfl.Softmax | tfl.LogSoftmax) -> Value | None:
    """softmax(x - max(x)) -> softmax(x)"""
    shifted = op.input
    if is_plain(shifted, tfl.Sub) and is_float(shifted) and _rows_reduced(shifted.rhs, tfl.ReduceMax) is shifted.lhs:
        return replace(op, input=shifted.lhs)
    return None


@rule
def drop_softmax_before_choice(op: tfl.ArgMax | tfl.ArgMin) -> Value | None:
    """arg_max(softmax(x)) -> arg_max(x)"""
    scores = op.input
    if not isinstance(scores, tfl.Softmax | tfl.LogSoftmax) or not is_float(scores):
        return None
    return replace(op, input=scores.input) if getattr(scores, "beta", 1) > 0 and is_last_axis(op.dim, scores) else None


@rule
def recognize_l2_normalization(op: tfl.Mul | tfl.Div) -> Value | None:
    """x / sqrt(sum(x * x)) -> l2_normalization(x)"""
    x, root = op.operands
    reshaped = isinstance(root, tfl.Reshape)
    if isinstance(root, tfl.Reshape):
        if not is_determined(root.type.shape) or root.type.shape != (*(x.type.shape or ())[:-1], 1):
            return None
        root = root.input
    if not isinstance(root, tfl.Rsqrt if isinstance(op, tfl.Mul) else tfl.Sqrt) or not is_float(op):
        return None
    total = root.operands[0]
    if (is_plain(total, tfl.Add) or isinstance(total, tfl.Maximum)) and (guard := scalar(total.rhs, x)) is not None:
        total = total.lhs if 0 <= guard <= _L2_EPSILON and total.rhs.type.size == 1 else total
    squares = _rows_reduced(total, tfl.Sum, reshaped)
    if not (isinstance(squares, tfl.Square) or (squares and is_plain(squares, tfl.Mul))) or not is_plain(
        op, tfl.Binary
    ):
        return None
    return tfl.L2Normalization(x, fused_activation_function=Activation.NONE) if set(squares.operands) == {x} else None


def _rows_reduced(value: Value, kind: type[tfl.Reduction], reshaped: bool = False) -> Value | None:
    """x, if `value` reduces each row of x to a number that broadcasts along that row again."""
    if isinstance(value, kind) and is_last_axis(value.axes, value.input):
        is_one_row = len(without_leading_ones(value.input.type.shape or (None, None))) <= 1
        return value.input if value.keep_dims or reshaped or is_one_row else None
    return None
