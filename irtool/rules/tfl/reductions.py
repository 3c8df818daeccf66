"""Reductions, and the normalizations that are built from them."""

import math
from typing import TypeGuard

from irtool.dialects import tfl
from irtool.dialects.tfl import Activation
from irtool.ir import Value, replace
from irtool.rewrite import ints, rule
from irtool.rules.query import (
    has_safe_exponential,
    is_determined,
    is_float,
    is_last_axis,
    is_plain,
    must_stay_exact,
    scalar,
    used_once,
    without_leading_ones,
)

_LEAST_NORM = 1e-6
"""What l2_normalization divides by at least. A program with another guard, or none, treats small vectors otherwise."""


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
    if count & (count - 1) and must_stay_exact(op):
        return None
    return tfl.Mean(total.input, total.axes, total.keep_dims)


@rule
def recognize_softmax(op: tfl.Div) -> Value | None:
    """exp(x) / sum(exp(x)) -> softmax(x)"""
    if isinstance(op.lhs, tfl.Exp) and _rows_reduced(op.rhs, tfl.Sum) is op.lhs and is_plain(op, tfl.Div):
        return tfl.Softmax(op.lhs.x, beta=1.0) if is_float(op) and _sums_safely(op.lhs.x) else None
    return None


@rule
def recognize_log_softmax(op: tfl.Sub) -> Value | None:
    """x - log(sum(exp(x))) -> log_softmax(x)"""
    if isinstance(op.rhs, tfl.Log) and isinstance(powers := _rows_reduced(op.rhs.x, tfl.Sum), tfl.Exp):
        return (
            tfl.LogSoftmax(op.lhs)
            if powers.x is op.lhs and is_plain(op, tfl.Sub) and is_float(op) and _sums_safely(op.lhs)
            else None
        )
    return None


@rule
def drop_softmax_shift(op: tfl.Softmax | tfl.LogSoftmax) -> Value | None:
    """softmax(x - max(x)) -> softmax(x)"""
    return replace(op, input=op.input.lhs) if _is_shifted(op.input) else None


def _is_shifted(x: Value) -> TypeGuard[tfl.Sub]:
    return is_plain(x, tfl.Sub) and is_float(x) and _rows_reduced(x.rhs, tfl.ReduceMax) is x.lhs


def _sums_safely(x: Value) -> bool:
    """Whether sum(exp(x)) can be neither 0 nor infinite."""
    return _is_shifted(x) or has_safe_exponential(x)


@rule
def recognize_l2_normalization(op: tfl.Mul | tfl.Div) -> Value | None:
    """x / max(sqrt(sum(x * x)), 1e-6) -> l2_normalization(x)"""
    x, root = op.operands
    reshaped = isinstance(root, tfl.Reshape)
    if isinstance(root, tfl.Reshape):
        if not is_determined(root.type.shape) or root.type.shape != (*(x.type.shape or ())[:-1], 1):
            return None
        root = root.input
    unguarded = _unguarded(root, _LEAST_NORM, x) if isinstance(op, tfl.Div) else None
    root = unguarded or root
    if not isinstance(root, tfl.Rsqrt if isinstance(op, tfl.Mul) else tfl.Sqrt) or not is_float(op):
        return None
    if (total := root.operands[0] if unguarded else _unguarded(root.operands[0], _LEAST_NORM**2, x)) is None:
        return None
    squares = _rows_reduced(total, tfl.Sum, reshaped)
    if not (isinstance(squares, tfl.Square) or (squares and is_plain(squares, tfl.Mul))) or not is_plain(
        op, tfl.Binary
    ):
        return None
    return tfl.L2Normalization(x, fused_activation_function=Activation.NONE) if set(squares.operands) == {x} else None


def _unguarded(value: Value, least: float, beside: Value) -> Value | None:
    """x, if `value` is max(x, least)."""
    if isinstance(value, tfl.Maximum) and value.rhs.type.size == 1:
        return value.lhs if math.isclose(scalar(value.rhs, beside) or 0, least, rel_tol=1e-6) else None
    return None


def _rows_reduced(value: Value, kind: type[tfl.Reduction], reshaped: bool = False) -> Value | None:
    """x, if `value` reduces each row of x to a number that broadcasts along that row again."""
    if isinstance(value, kind) and is_last_axis(value.axes, value.input):
        is_one_row = len(without_leading_ones(value.input.type.shape or (None, None))) <= 1
        return value.input if value.keep_dims or reshaped or is_one_row else None
    return None
