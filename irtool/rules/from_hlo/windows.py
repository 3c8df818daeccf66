"""Reductions over windows: pools, running totals, and any other."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import DenseElements, Value, i1, i32
from irtool.rewrite import rule
from irtool.rules.build.hlo import body
from irtool.rules.from_hlo.building import (
    after_spreading,
    indices,
    padded,
    relayout,
    shape,
    span,
    spread,
    with_rank,
    with_unit_axes,
)
from irtool.rules.from_hlo.reductions import combined, in_body_types, starts_neutral
from irtool.rules.from_hlo.scatters import kernel_body, kernel_op
from irtool.rules.hlo.query import constant_pattern, dims, implicit_padding, uniform
from irtool.rules.query import is_float
from irtool.semantics import Tensor
from irtool.semantics.combining import fold_windows
from irtool.semantics.window import Padding
from irtool.targets import litert

_MOST_OVERLAP = 64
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


@rule(example=lambda x: hlo.ReduceWindow([x], [0.0], body(hlo.Add), (1, 3), padding=((0, 0), (2, 0))))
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
    if kind is tf.Cumprod and litert.runs(op) and not _overlaps_much(op):
        return None  # LiteRT has no Cumprod, and a loop costs more than so short a window
    return kind(op.inputs[0], indices(axis), exclusive=False, reverse=reach[0] == 0)


@rule(example=lambda x: hlo.ReduceWindow([x], [-math.inf], body(hlo.Maximum), (2, 2)))
def max_pool(op: hlo.ReduceWindow) -> Value | None:
    """reduce_window(x, max) -> MaxPool(x)"""
    if not _slides(op, hlo.Maximum) or not is_float(op) or _overlaps_much(op):
        return None
    return _pool(op, {4: tf.MaxPool, 5: tf.MaxPool3D}, _implicit_padding(op))


@rule(example=lambda x="1x3x3x2xf32": hlo.ReduceWindow([x], [math.inf], body(hlo.Minimum), (1, 2, 2, 1)))
def min_pool(op: hlo.ReduceWindow) -> Value | None:
    """reduce_window(image, min) -> -reduce_window(-image, max)"""
    if not _slides(op, hlo.Minimum) or not is_float(op) or op.type.rank != 4:
        return None
    operands = [tf.Neg(op.inputs[0])], [hlo.Constant(DenseElements.of(-math.inf, op.type.element))]
    return tf.Neg(hlo.ReduceWindow(*operands, kernel_body(hlo.Maximum, op, op), **op.written_fields()).typed(op.type))


@rule(example=lambda x: hlo.Divide(hlo.ReduceWindow([x], [0.0], body(hlo.Add), (2, 2)), [[4.0, 4.0]]))
def average_pool(op: hlo.Divide) -> Value | None:
    """reduce_window(x, add) / (the number of elements in each window) -> AvgPool(x)"""
    sums: Any = op.lhs
    if sums.type.rank is None or not _slides(sums, hlo.Add):
        return None
    match op.rhs:
        case hlo.ReduceWindow([ones]) if _slides(op.rhs, hlo.Add) and uniform(ones) == 1:
            is_alike = ones.type is sums.inputs[0].type and op.rhs.written_fields() == sums.written_fields()
            if is_alike and _counts(sums) is not None and (padding := _implicit_padding(sums)):
                return _averages(sums, padding)
    if (divisors := constant_pattern(op.rhs)) is None:
        return None
    if (divisors == math.prod(sums.window_dimensions)).all():
        return _averages(sums, None)
    if (padding := _implicit_padding(sums)) and (counts := _counts(sums)) is not None and (divisors == counts).all():
        return _averages(sums, padding)
    return None


@rule(example=lambda x: hlo.ReduceWindow([x], [0.0], body(hlo.Add), (2, 2)))
def sum_pool(op: hlo.ReduceWindow) -> Value | None:
    """reduce_window(x, add) -> a depthwise convolution with ones. An average times its count would not be exact."""
    if not _slides(op, hlo.Add) or not is_float(op) or _overlaps_much(op):
        return None
    return _pool(op, {4: _window_sums}, _implicit_padding(op))


def _window_sums(x: Value, *, ksize: tuple[int, ...], **fields: Any) -> Value | None:
    layout = fields["data_format"]
    if (channels := shape(x)[layout.index("C")]) is None:
        return None
    ones = np.broadcast_to(1, (ksize[layout.index("H")], ksize[layout.index("W")], channels, 1))
    return tf.DepthwiseConv2dNative(x, tf.const(ones, x.type.element), **fields)


def _overlaps_much(op: hlo.ReduceWindow) -> bool:
    """Whether each element lies in so many windows that they had better share their work, as a running maximum's."""
    axes = zip(op.window_dimensions, op.window.strides, op.results[0].type.shape or (), strict=True)
    return any(min(extent // stride, count or 0) > _MOST_OVERLAP for extent, stride, count in axes)


@rule(example=lambda x="2x3xi1": hlo.ReduceWindow([x], [False], body(hlo.Or, [i1] * 2), (2, 2)))
def fold_in_kernel(op: hlo.ReduceWindow) -> Value | None:
    """reduce_window(x, or) -> reduce_window(x, max), and any other body of one op as LiteRT's own kernel takes it"""
    if len(op.inputs) != 1 or litert.runs(op) or not (kind := kernel_op(op.body)):
        return None
    fields = op.written_fields()
    respelled = hlo.ReduceWindow(op.inputs, op.init_values, kernel_body(kind, op, op), **fields).typed(op.type)
    return respelled if litert.runs(respelled) else None


@rule(example=lambda x="2x7xi32": hlo.ReduceWindow([x], [1], body(hlo.Xor, [i32] * 2), (2, 5)))
def fold_slices(op: hlo.ReduceWindow) -> Sequence[Value] | None:
    """With any other body or type, shifted slices are combined, each step doubling the length that they cover."""
    window, counts = op.window, shape(op.results[0])
    if 0 in counts or 0 in shape(op.inputs[0]) or (litert.runs(op) and not _overlaps_much(op)):
        return None
    initial, edges = in_body_types(op, op.init_values), after_spreading(_edges(op), window.input_dilations)
    inputs = zip(in_body_types(op, op.inputs), initial, strict=True)
    folded: list[Value] | None = [padded(spread(x, window.input_dilations, fill), edges, fill) for x, fill in inputs]
    for axis in reversed(range(len(counts))):
        extent, stride, count = op.window_dimensions[axis], window.strides[axis], counts[axis]
        if folded and (extent, stride) != (1, 1):
            folded = _fold_along(op, folded, axis, extent, stride, count) if count else None
    return folded if not folded or starts_neutral(op) else combined(op, [*initial, *folded])


def _fold_along(
    op: hlo.ReduceWindow, inputs: list[Value], axis: int, extent: int, stride: int, count: int
) -> list[Value] | None:
    gap = op.window.dilations[axis]

    def taps(values: list[Value], tap: int) -> list[Value]:
        return [span(x, axis, tap * gap, count, stride) for x in values]

    if extent == 1:
        return taps(inputs, 0)
    if extent % 2:
        first = _fold_along(op, inputs, axis, extent - 1, stride, count)
        return first and combined(op, first + taps(inputs, extent - 1))
    half = extent // 2
    halves = inputs if half == 1 else _fold_along(op, inputs, axis, half, 1, (count - 1) * stride + half * gap + 1)
    return halves and combined(op, taps(halves, 0) + taps(halves, half))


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


def _pool(op: hlo.ReduceWindow, kinds: dict[int, Callable[..., Value | None]], padding: Padding | None) -> Value | None:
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
    return pooled and with_rank(relayout(pooled, order, axes), rank)
