"""The windowed ops that TFLite lacks, in terms of slices and of its two-dimensional pools and convolutions."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Value, replace
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.rewrite import rule
from irtool.rules.build.tf import (
    Size,
    cast,
    expanded,
    joined,
    padded,
    product,
    reshape,
    sizes_of,
    sliced,
    up_to,
)
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_finite, is_float, numbers
from irtool.semantics.window import Padding, Window

_MAX_TAPS = 1024
"""Along one axis of a window that is cut into slices."""

_CUBE = {"ksize": (1, 2, 2, 2, 1), "strides": (1, 2, 1, 2, 1), "padding": "SAME"}
_SQUARE = {"ksizes": (1, 2, 2, 1), "rates": (1, 1, 1, 1), "padding": "SAME"}


@rule(on=(tf.MaxPool3D, tf.AvgPool3D), example=lambda x="?x3x?x4x2xf32": tf.AvgPool3D(x, **_CUBE))
def pool_in_two_steps(op: Any) -> Value | None:
    """pool_3d(x) -> pool(pool(x) {height, width}) {depth}"""
    x, kind = op.operands[0], tf.MaxPool if isinstance(op, tf.MaxPool3D) else tf.AvgPool
    if op.data_format != "NDHWC" or x.type.rank != 5 or (op.ksize[0], op.strides[0]) != (1, 1):
        return None
    batch, depth, *image = sizes_of(x)
    images = reshape(x, (product(batch, depth), *image))
    planes = kind(images, ksize=(1, *op.ksize[2:]), strides=(1, *op.strides[2:]), padding=op.padding)
    _, height, width, channels = sizes_of(planes)
    columns = reshape(planes, (batch, depth, product(height, width), channels))
    pooled = kind(columns, ksize=(1, op.ksize[1], 1, 1), strides=(1, op.strides[1], 1, 1), padding=op.padding)
    return reshape(pooled, (batch, sizes_of(pooled)[1], height, width, channels))


@rule(example=lambda x="1x2x2x2x4xf32", w="1x2x1x2x6xf32": tf.Conv3D(x, w, strides=(1,) * 5, padding="VALID"))
def split_groups(op: tf.Conv3D) -> Value | None:
    """conv_3d(x, w) {groups} -> concat(conv_3d(x[..., group], w[..., group]) for each group)"""
    channels, (depth, outputs) = (op.input.type.shape or (None,))[-1], (op.filter.type.shape or (None, None))[-2:]
    if op.data_format != "NDHWC" or not channels or not depth or not outputs or channels <= depth:
        return None
    groups = channels // depth
    if channels % depth or outputs % groups:
        return None
    parts = zip(
        _split_last_axis(op.input, groups, depth), _split_last_axis(op.filter, groups, outputs // groups), strict=True
    )
    return joined([replace(op, input=x, filter=filter) for x, filter in parts], -1)


def _split_last_axis(x: Value, count: int, size: int) -> Sequence[Value]:
    part = x.type.with_shape((*(x.type.shape or ())[:-1], size))
    return tf.Split(constant(-1), x).typed(*[part] * count).results


@rule(example=lambda x="1x4x6x2xf32": tf.ExtractImagePatches(x, strides=(1, 2, 2, 1), **_SQUARE))
def patches_as_blocks(op: tf.ExtractImagePatches) -> Value | None:
    """patches(x) -> space_to_depth(x), where they tile the image"""
    (_, height, width, _), sizes = op.ksizes, (op.images.type.shape or (None,) * 4)[1:3]
    tiles = height == width > 1 and all(size and size % width == 0 for size in sizes)
    is_dense = op.ksizes == op.strides and set(op.rates) == {1}
    return tf.SpaceToDepth(op.images, block_size=width) if tiles and is_dense else None


@rule(example=lambda x="?x?x5x2xf32": tf.ExtractImagePatches(x, strides=(1, 2, 1, 1), **_SQUARE))
def patches_as_slices(op: tf.ExtractImagePatches) -> Value | None:
    """patches(x) -> concat(a strided slice of x for each place in the window)"""
    if op.images.type.rank != 4 or max(op.ksizes) > _MAX_TAPS:
        return None
    return _patches(op.images, op.ksizes, Window(op.strides, Padding(op.padding), op.rates), 0)


@rule(
    example=lambda x="?x?x5x2xf32": tf.Dilation2D(
        x, np.arange(12.0).reshape(2, 3, 2), (1, 2, 1, 1), (1, 1, 2, 1), "SAME"
    )
)
def greatest_sums(op: tf.Dilation2D) -> Value | None:
    """dilation(x, w) -> max(patches(x) + w), for floats"""
    shape = op.filter.type.static_shape
    if op.input.type.rank != 4 or not is_float(op) or not shape or len(shape) != 3 or max(shape[:2]) > _MAX_TAPS:
        return None
    if op.padding == "SAME" and not is_finite(op.filter):  # an infinite weight would make the padding NaN
        return None
    taps = (shape[0] * shape[1], shape[2])
    found = _patches(op.input, (1, *shape[:2], 1), Window(op.strides, Padding(op.padding), op.rates), -math.inf)
    return tf.Max(tf.AddV2(reshape(found, (*sizes_of(found)[:3], *taps)), reshape(op.filter, taps)), [3])


def _patches(x: Value, extent: Sequence[int], window: Window, fill: float) -> Value:
    """A slice for each column of the window, side by side, and then the same for its rows."""
    for axis in (2, 1):
        stride, gap = window.strides[axis], window.dilations[axis]
        reach = (extent[axis] - 1) * gap
        if window.padding is Padding.SAME:
            x = padded(x, {axis: _same_edges(sizes_of(x)[axis], reach, stride)}, fill)
        x = joined([sliced(x, axis, start, start - reach or None, stride) for start in range(0, reach + 1, gap)], 3)
    return x


def _same_edges(size: Size, reach: int, stride: int) -> tuple[Size, Size]:
    if isinstance(size, int) or stride == 1:
        total = max(reach - ((size - 1) % stride if isinstance(size, int) else 0), 0)
        return total // 2, total - total // 2
    missing = tf.Maximum(tf.Sub(reach, tf.FloorMod(tf.Sub(size, 1), stride)), 0)
    return tf.FloorDiv(missing, 2), tf.FloorDiv(tf.AddV2(missing, 1), 2)


@rule(example=lambda x="2x3x?x2xf32": tf.MaxPoolWithArgmax(x, (1, 2, 3, 1), (1, 2, 2, 1), "SAME").results)
def find_maxima(op: tf.MaxPoolWithArgmax) -> Sequence[Value] | None:
    """The place of a maximum is the least of those in its window that hold no less."""
    x, window = op.input, Window(op.strides, Padding(op.padding), (1, 1, 1, 1))
    if x.type.rank != 4 or not len(op.ksize) == len(op.strides) == 4 or max(op.ksize) > _MAX_TAPS:
        return None
    if {op.ksize[0], op.ksize[3], op.strides[0], op.strides[3]} != {1}:
        return None
    maxima = tf.MaxPool(x, ksize=op.ksize, strides=op.strides, padding=op.padding)
    batch, *image = sizes_of(x)
    numbered = batch if op.include_batch_in_index else 1
    places, nowhere = reshape(up_to(product(numbered, *image)), (numbered, *image)), (1 << 31) - 1
    taps = (*sizes_of(maxima)[1:3], math.prod(op.ksize), image[-1])
    is_less = tf.Less(reshape(_patches(x, op.ksize, window, 0), (batch, *taps)), expanded(maxima, 3))
    candidates = tf.SelectV2(is_less, nowhere, reshape(_patches(places, op.ksize, window, nowhere), (numbered, *taps)))
    return maxima, cast(tf.Min(candidates, [3]), op.results[1].type.element)


@rule(
    example=lambda x="1x2x2x1xf32": tf.Conv2DBackpropInput(
        [1, 4, 4, 1], np.arange(4.0).reshape(2, 2, 1, 1), x, strides=(1,) * 4, dilations=(1, 2, 2, 1), padding="VALID"
    )
)
def spread_transposed_filter(op: tf.Conv2DBackpropInput) -> Value | None:
    """transposed_conv(x, w) {dilations} -> transposed_conv(x, w with zeros between its taps)"""
    weights = numbers(op.filter)
    if weights is None or weights.ndim != 4 or op.data_format != "NHWC" or set(op.dilations) == {1}:
        return None
    (height, width, *channels), (_, down, across, _) = weights.shape, op.dilations
    shape = ((height - 1) * down + 1, (width - 1) * across + 1, *channels)
    if not weights.size or math.prod(shape) > MAX_RUN_ELEMENTS:
        return None
    spread = np.zeros(shape, weights.dtype)
    spread[::down, ::across] = weights
    return replace(op, filter=constant(spread, op.filter.type.element), dilations=(1, 1, 1, 1))
