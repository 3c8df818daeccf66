"""TFLite's windowed ops keep their channels last, and know only two kinds of padding."""

from collections.abc import Callable
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Op, Value, i32, replace
from irtool.rewrite import equation, ints, rule
from irtool.rewrite.equations import Anything, Captured, Sides
from irtool.rules.build.tf import as_i32, reshape, transpose
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_float

_IMAGE_OPS = (tf.AvgPool, tf.MaxPool, tf.Conv2D, tf.DepthwiseConv2dNative)
_VOLUME_OPS = (tf.AvgPool3D, tf.MaxPool3D, tf.Conv3D)
_UNIT_STEPS = {"strides": (1, 1, 1, 1), "padding": "VALID"}
_EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": (0, 0, 1, 0, 0, 1, 0, 0)}


def in_channels_last(op: Any, lower: Callable[[Any], Op | None] = lambda op: op) -> Value | None:
    """`op` on channels-last data between two transposes, after `lower` has had its say on it."""
    rank, (position,) = len(op.data_format), op.layout_operands
    order = (0, *range(2, rank), 1)
    if {op.type.rank, op.operands[position].type.rank} - {None, rank} or not op.knows_axes(rank):
        return None
    sizes = {name: tf.GatherV2(getattr(op, name), constant(order), constant(0)) for name in op.format_vectors.split()}
    moved = replace(op, **op.permuted_fields(order) | sizes)
    moved.set_operand(position, transpose(op.operands[position], order))
    if (lowered := lower(moved)) is None:
        return None
    lowered.typed(op.type.with_shape(op.type.shape[axis] if op.type.shape else None for axis in order))
    return tf.Transpose(lowered, tf.const(np.argsort(order), i32))


@rule(
    on=(*_IMAGE_OPS, *_VOLUME_OPS, tf.Conv2DBackpropInput, tf.Conv3DBackpropInputV2),
    example=lambda x="1x2x3x3xf32": tf.AvgPool(x, ksize=(1, 1, 2, 2), **_UNIT_STEPS, data_format="NCHW"),
)
def channels_last(op: Any) -> Value | None:
    """op(x) {NCHW} -> transpose(op(transpose(x)) {NHWC})"""
    return in_channels_last(op) if op.data_format in ("NCHW", "NCDHW") else None


@equation(
    each=[tf.SpaceToDepth, tf.DepthToSpace],
    example=lambda x="1x4x2x2xf32": tf.DepthToSpace(x, block_size=2, data_format="NCHW"),
)
def channels_first_blocks(kind: Any, x: Anything, size: Captured) -> Sides:
    moved = kind(tf.Transpose(x, [0, 2, 3, 1]), block_size=size, data_format="NHWC")
    return kind(x, block_size=size, data_format="NCHW"), tf.Transpose(moved, [0, 3, 1, 2])


@rule(example=lambda x="1x2x3xf32", bias="2xf32": tf.BiasAdd(x, bias, "NCHW"))
def channels_first_bias(op: tf.BiasAdd) -> Value | None:
    """bias_add(x, b) {NCHW} -> x + b[:, None, ...]"""
    x, bias = op.operands
    if op.data_format != "NCHW" or x.type.rank is None or bias.type.shape is None:
        return None
    return tf.AddV2(x, reshape(bias, (*bias.type.shape, *[1] * (x.type.rank - 2))))


@rule(example=lambda x="1x2x3x1xf32": tf.MaxPool(x, ksize=(1, 2, 2, 1), **_UNIT_STEPS | _EXPLICIT))
def pad_before_pool(op: tf.MaxPool) -> Value | None:
    """max_pool(x) {EXPLICIT} -> max_pool(pad(x, -inf)) {VALID}"""
    x = op.operands[0]
    if op.padding != "EXPLICIT" or len(op.explicit_paddings) != 8 or not is_float(x):
        return None
    padded = tf.PadV2(x, constant(np.reshape(op.explicit_paddings, (4, 2))), -np.inf)
    return tf.MaxPool(padded, ksize=op.ksize, strides=op.strides, padding="VALID", data_format=op.data_format)


@rule(
    example=lambda x="1x2x2x1xf32", w="2x2x1x1xf32": tf.Conv2DBackpropInput(
        [1, 2, 2, 1], w, x, **_UNIT_STEPS | _EXPLICIT
    )
)
def crop_after_transposed_convolution(op: tf.Conv2DBackpropInput) -> Value | None:
    """transposed_conv(x) {EXPLICIT} -> transposed_conv(x) {VALID}[before:-after]"""
    if op.padding != "EXPLICIT" or len(op.explicit_paddings) != 8 or op.input_sizes.type.shape != (4,):
        return None
    edges, sizes = np.reshape(op.explicit_paddings, (4, 2)), as_i32(op.input_sizes)
    whole = replace(
        op, input_sizes=tf.AddV2(sizes, constant(edges.sum(1))), padding=type(op.padding)("VALID"), explicit_paddings=()
    )
    return tf.Slice(whole, constant(edges[:, 0]), sizes)


@rule(example=lambda x="1x2x3x1xf32": tf.MaxPoolV2(x, [1, 2, 2, 1], [1, 1, 1, 1], padding="SAME"))
def constant_pool_window(op: tf.MaxPoolV2) -> Value | None:
    """max_pool_v2(x, window, strides) -> max_pool(x) {window, strides}, for constants"""
    x, window, strides = op.operands
    if (sizes := ints(window)) is None or (steps := ints(strides)) is None:
        return None
    return tf.MaxPool(x, ksize=sizes, strides=steps, padding=op.padding, data_format=op.data_format)
