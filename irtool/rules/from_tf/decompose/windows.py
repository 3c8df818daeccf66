"""The windowed ops that TFLite lacks, in terms of its two-dimensional pools and convolutions."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Value, f32, replace
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.rewrite import rule
from irtool.rules.build.tf import reshaped
from irtool.rules.build.tfl import constant
from irtool.rules.query import numbers

_MAX_PATCH_SIZE = 4096
"""The filter that cuts patches has the square of this many elements."""


@rule(on=(tf.MaxPool3D, tf.AvgPool3D))
def pool_in_two_steps(op: Any) -> Value | None:
    """pool_3d(x) -> pool(pool(x) {height, width}) {depth}"""
    x, kind = op.operands[0], tf.MaxPool if isinstance(op, tf.MaxPool3D) else tf.AvgPool
    before, after = (list(each.type.shape or ())[1:] for each in (x, op))
    if op.data_format != "NDHWC" or not len(before) == len(after) == 4 or not all((*before, *after)):
        return None
    if (op.ksize[0], op.strides[0]) != (1, 1):
        return None
    planes = kind(
        reshaped(x, (None, *before[1:])), ksize=(1, *op.ksize[2:]), strides=(1, *op.strides[2:]), padding=op.padding
    )
    columns = reshaped(planes, (None, before[0], after[1] * after[2], after[3]))
    pooled = kind(columns, ksize=(1, op.ksize[1], 1, 1), strides=(1, op.strides[1], 1, 1), padding=op.padding)
    return reshaped(pooled, op.type.shape)


@rule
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
    return tf.ConcatV2([replace(op, input=x, filter=filter) for x, filter in parts], constant(-1))


def _split_last_axis(x: Value, count: int, size: int) -> Sequence[Value]:
    part = x.type.with_shape((*(x.type.shape or ())[:-1], size))
    return tf.Split(constant(-1), x).typed(*[part] * count).results


@rule(on=[tf.ExtractImagePatches])
def patches(op: Any) -> Value | None:
    """patches(x) -> space_to_depth(x) where they tile the image, else conv(x, identity)"""
    x, (_, height, width, _) = op.operands[0], op.ksizes
    if x.type.shape is None or x.type.rank != 4:
        return None
    _, *sizes, channels = x.type.shape
    tiles = height == width > 1 and all(size and size % width == 0 for size in sizes)
    if tiles and op.ksizes == op.strides and set(op.rates) == {1}:
        return tf.SpaceToDepth(x, block_size=width)
    if not channels or x.type.element is not f32 or (count := height * width * channels) > _MAX_PATCH_SIZE:
        return None
    identity = constant(np.eye(count, dtype=np.float32).reshape(height, width, channels, count), f32)
    return tf.Conv2D(x, identity, strides=op.strides, dilations=op.rates, padding=op.padding)


@rule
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
