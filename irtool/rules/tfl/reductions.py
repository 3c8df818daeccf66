"""Reductions, and the normalizations that are built from them."""

import math
from typing import Annotated, Any

from irtool.dialects import tfl
from irtool.dialects.tfl import Div, Exp, Log, LogSoftmax, Maximum, Mul, ReduceMax, Softmax, Sqrt, Sub, Sum
from irtool.ir import Array, Value, f32, replace
from irtool.rewrite import equation, ints, rule
from irtool.rewrite.equations import Anything, Captured, Const, Float, Like, Scalar, Sides, once, where
from irtool.rules.build.tfl import constant
from irtool.rules.query import has_safe_exponential, is_determined, is_plain, keeps_type, must_stay_exact, used_once

F32 = Annotated[Float, f32]
Axis = Annotated[Const, Like([-1], [0], [1])]
_SQUARES = [tfl.Square, lambda x: Mul(x, x)]
_LEAST_NORM = 1e-6
"""What l2_normalization divides by at least. A program with another guard, or none, treats small vectors otherwise."""


@rule(example=lambda x="?x1xf32": Sum(x, [1], True))
def drop_reduction(op: tfl.Reduction) -> Value | None:
    """sum(x) -> x, over axes of one element that it keeps"""
    if not keeps_type(op) or (shape := op.type.shape) is None:
        return None
    unknown = {index for axis, dim in enumerate(shape) if dim is None for index in (axis, axis - len(shape))}
    return op.input if not unknown or ((axes := ints(op.axes)) is not None and unknown.isdisjoint(axes)) else None


def _count(x: Value, axes: Array) -> int:
    """How many elements of `x` lie along `axes`, or 0 if that is unknown."""
    shape, named = x.type.shape or (), set(axes.flat[: len(x.type.shape or ()) * 2])
    sizes = [dim or 0 for axis, dim in enumerate(shape) if axis in named or axis - len(shape) in named]
    return math.prod(sizes) if sizes and axes.size <= len(shape) * 2 else 0


@equation(example=lambda x="?x1xf32": tfl.Cumsum(x, constant(-1)))
def drop_cumsum(x: Anything, axis: Const, reverse: Captured) -> Sides:
    return tfl.Cumsum(x, axis, reverse=reverse), x, where(_count, x, axis) == 1


@rule(example=lambda x: (tfl.Reshape(Sum(x, [1], False), [2, 1]), tfl.ExpandDims(Sum(x, [0], False), [0])))
def keep_dims(op: tfl.Reshape | tfl.ExpandDims) -> Value | None:
    """reshape(sum(x)) -> sum(x) {keep_dims}, where the reshape puts the reduced axes back"""
    reduction = op.input
    if not isinstance(reduction, tfl.Reduction) or reduction.keep_dims or not used_once(reduction):
        return None
    if (axes := ints(reduction.axes)) is None or not (shape := reduction.input.type.shape):
        return None
    kept = tuple(1 if axis in axes or axis - len(shape) in axes else dim for axis, dim in enumerate(shape))
    if isinstance(op, tfl.ExpandDims):
        restores = len(axes) == 1 and [axis % len(shape) for axis in ints(op.dim) or ()] == [axes[0] % len(shape)]
    else:
        restores = kept == op.type.shape and is_determined(kept)
    return replace(reduction, keep_dims=True) if restores else None


def _averages(op: Mul | Div, c: float, count: int) -> bool:
    """A mean may divide or multiply, and only for a power of two is that the same."""
    is_count = count > 0 and math.isclose(c, count if isinstance(op, Div) else 1 / count, rel_tol=1e-6)
    return is_count and (count.bit_count() == 1 or not must_stay_exact(op))


@equation(each=[Div, Mul], example=lambda x: (Div(Sum(x, [1], True), 3), Mul(Sum(x, [0], False), 0.5)))
def recognize_mean(scale: Any, x: Float, axes: Axis, keep: Captured, c: Scalar) -> Sides:
    op = scale(once(Sum(x, axes, keep)), c)
    return op, tfl.Mean(x, axes, keep), where(_averages, op, c, where(_count, x, axes))


def _reduces_rows(op: tfl.Reduction) -> bool:
    """Whether it gives a number for each row, which broadcasts along that row again."""
    shape = op.input.type.shape
    is_last = shape != () and ints(op.axes) in [(-1,), (len(shape or ()) - 1,)]
    return is_last and (op.keep_dims or (shape is not None and set(shape[:-1]) <= {1}))


def _sums_safely(x: Value) -> bool:
    """Whether sum(exp(x)) can be neither 0 nor infinite."""
    if is_plain(x, Sub) and isinstance(x.rhs, ReduceMax) and x.rhs.input is x.lhs and _reduces_rows(x.rhs):
        return True
    return has_safe_exponential(x)


@equation(example=lambda x: Div(powers := Exp(tfl.Tanh(x)), Sum(powers, [1], True)))
def recognize_softmax(x: Float, axis: Axis, keep: Captured) -> Sides:
    total = Sum(powers := Exp(x), axis, keep)
    return Div(powers, total), Softmax(x, beta=1.0), where(_reduces_rows, total), where(_sums_safely, x)


@equation(example=lambda x: Sub(y := Sub(x, ReduceMax(x, [1], True)), Log(Sum(Exp(y), [1], True))))
def recognize_log_softmax(x: Float, axis: Axis, keep: Captured) -> Sides:
    total = Sum(Exp(x), axis, keep)
    return Sub(x, Log(total)), LogSoftmax(x), where(_reduces_rows, total), where(_sums_safely, x)


@equation
def drop_softmax_shift(x: Float, axis: Axis, keep: Captured, beta: Annotated[Captured, Like(1.0, 0.5)]) -> Sides:
    return Softmax(Sub(x, top := ReduceMax(x, axis, keep)), beta), Softmax(x, beta), where(_reduces_rows, top)


@equation
def drop_log_softmax_shift(x: Float, axis: Axis, keep: Captured) -> Sides:
    return LogSoftmax(Sub(x, top := ReduceMax(x, axis, keep))), LogSoftmax(x), where(_reduces_rows, top)


@equation(each=[(square, *by) for square in _SQUARES for by in [(Div, Sqrt), (Mul, tfl.Rsqrt)]])
def normalize_by_guarded_sum(square: Any, scale: Any, root: Any, x: F32, axis: Axis, keep: Captured) -> Sides:
    total = Sum(square(x), axis, keep)
    return scale(x, root(Maximum(total, _LEAST_NORM**2))), tfl.L2Normalization(x), where(_reduces_rows, total)


@equation(each=_SQUARES)
def normalize_by_guarded_norm(square: Any, x: F32, axis: Axis, keep: Captured) -> Sides:
    total = Sum(square(x), axis, keep)
    return Div(x, Maximum(Sqrt(total), _LEAST_NORM)), tfl.L2Normalization(x), where(_reduces_rows, total)
