"""Reductions over windows: pools and running totals."""

import math
from collections.abc import Callable
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import Value
from irtool.rewrite import rule
from irtool.rules.build.tf import scalar_like
from irtool.rules.from_hlo.building import indices, padded, relayout, shape, with_rank, with_unit_axes
from irtool.rules.from_hlo.reductions import starts_neutral
from irtool.rules.hlo.query import constant_pattern, dims, implicit_padding
from irtool.rules.query import is_float
from irtool.semantics import Tensor
from irtool.semantics.combining import fold_windows
from irtool.semantics.window import Padding

_FORMATS = {4: ("NHWC", "NCHW"), 5: ("NDHWC", "NCDHW")}


def _slides(op: Value, kinds: Any) -> bool:
    """Whether `op` folds one of `kinds` over solid windows, from the value that changes nothing."""
    return (
        isinstance(op, hlo.ReduceWindow)
        and isinstance(op.applied(), kinds)
        and starts_neutral(op)
        and {*op.window.dilations, *op.window.input_dilations} == {1}
        and 0 not in (*shape(op.inputs[0]), *shape(op))
    )


def _edges(op: hlo.ReduceWindow) -> list[Any]:
    return list(op.padding or [(0, 0)] * len(op.window_dimensions))


def _implicit_padding(op: hlo.ReduceWindow) -> Padding | None:
    return implicit_padding(op.window, dims(op.inputs[0]), op.window_dimensions)


@rule
def running_total(op: hlo.ReduceWindow) -> Value | None:
    """A window as long as its axis, which starts or ends on one element -> Cumsum or Cumprod"""
    axes = [axis for axis, size in enumerate(op.window_dimensions) if size > 1]
    if not _slides(op, hlo.Add | hlo.Multiply) or len(axes) != 1 or max(op.window.strides) > 1:
        return None
    (axis,), edges = axes, _edges(op)
    size, reach = op.window_dimensions[axis], edges.pop(axis)
    if shape(op.inputs[0])[axis] != size or np.any(edges) or sorted(reach) != [0, size - 1]:
        return None
    kind = tf.Cumsum if isinstance(op.applied(), hlo.Add) else tf.Cumprod
    return kind(op.inputs[0], indices(axis), exclusive=False, reverse=reach[0] == 0)


@rule
def max_pool(op: hlo.ReduceWindow) -> Value | None:
    """reduce_window(x, max) -> MaxPool(x)"""
    if not _slides(op, hlo.Maximum):
        return None
    return _pool(op, {4: tf.MaxPool, 5: tf.MaxPool3D}, _implicit_padding(op))


@rule
def average_pool(op: hlo.Divide) -> Value | None:
    """reduce_window(x, add) / (the number of elements in each window) -> AvgPool(x)"""
    sums: Any = op.lhs
    if sums.type.rank is None or not _slides(sums, hlo.Add) or (divisors := constant_pattern(op.rhs)) is None:
        return None
    if (divisors == math.prod(sums.window_dimensions)).all():
        return _averages(sums, None)
    if (padding := _implicit_padding(sums)) and (counts := _counts(sums)) is not None and (divisors == counts).all():
        return _averages(sums, padding)
    return None


@rule
def sum_pool(op: hlo.ReduceWindow) -> Value | None:
    """reduce_window(x, add) -> AvgPool(x) * (the size of the window)"""
    if not _slides(op, hlo.Add) or not (averages := _averages(op, None)):
        return None
    return tf.Mul(averages, scalar_like(math.prod(op.window_dimensions), op))


def _averages(op: hlo.ReduceWindow, padding: Padding | None) -> Value | None:
    return _pool(op, {4: tf.AvgPool, 5: tf.AvgPool3D}, padding) if is_float(op) else None


def _counts(op: hlo.ReduceWindow) -> Any:
    """How many elements of each window are no padding, as an array that broadcasts to the result."""
    sizes = [
        size if any(pair) else extent
        for size, pair, extent in zip(shape(op.inputs[0]), _edges(op), op.window_dimensions, strict=True)
    ]
    if None in sizes:
        return None
    ones = Tensor.of(np.broadcast_to(1, sizes))  # type: ignore[arg-type]
    return fold_windows(lambda a, b: [a + b], [ones], [Tensor.of(0)], op.window_dimensions, op.window)[0].data


def _pool(op: hlo.ReduceWindow, kinds: dict[int, Callable[..., Value]], padding: Padding | None) -> Value | None:
    """The pool of `op`'s window. Without `padding`, the input is padded first."""
    x, edges, rank = op.inputs[0], _edges(op), len(op.window_dimensions)
    if padding is None:
        x, padding = padded(x, edges, None if isinstance(op.applied(), hlo.Add) else op.init_values[0]), Padding.VALID
    steps = list(zip(op.window_dimensions, op.window.strides, strict=True))
    while steps.count((1, 1)) < 2 or len(steps) < 4:  # tf needs a batch and channels, along which nothing slides
        steps.append((1, 1))
    if len(steps) not in kinds:
        return None
    axes, still = list(range(len(steps))), [axis for axis, step in enumerate(steps) if step == (1, 1)]
    channels_first = still[:2] == [0, 1] and still[-1] != axes[-1]
    order = axes if channels_first else [still[0], *(a for a in axes if a not in (still[0], still[-1])), still[-1]]
    extent, strides = zip(*(steps[axis] for axis in order), strict=True)
    fields: dict[str, Any] = {"explicit_paddings": ()} if kinds[len(axes)] is tf.MaxPool else {}
    fields |= {
        "ksize": extent,
        "strides": strides,
        "padding": padding,
        "data_format": _FORMATS[len(axes)][channels_first],
    }
    pooled = kinds[len(axes)](relayout(with_unit_axes(x, axes[rank:]), axes, order), **fields)
    return with_rank(relayout(pooled, order, axes), rank)
