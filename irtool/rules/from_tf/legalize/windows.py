"""Pools, and the convolutions that are transposed or have three spatial axes."""

from typing import Any

from irtool.dialects import tf, tfl
from irtool.ir import Op, Value, shapes_compatible
from irtool.rewrite import rule
from irtool.rules.build.tf import as_i32, transpose
from irtool.rules.from_tf.decompose.layouts import in_channels_last
from irtool.rules.from_tf.legalize.convolutions import dilation_fields, stride_fields, window_fields
from irtool.rules.from_tf.spelling import absent_ahead_of


@rule(
    on=(tf.AvgPool, tf.MaxPool),
    example=lambda x="1x3x3x2xf32": tf.MaxPool(x, ksize=(1, 2, 3, 1), strides=(1, 2, 1, 1), padding="SAME"),
)
def pool(op: Any) -> Value | None:
    """A pool over height and width, between transposes if its channels come first."""
    return in_channels_last(op, _pool) if op.data_format == "NCHW" else _pool(op)


def _pool(op: Any) -> Op | None:
    fields = window_fields(op, stride_fields(op.strides, "hw"))
    if fields is None or len(op.ksize) != 4 or (op.ksize[0], op.ksize[3]) != (1, 1):
        return None
    kind = tfl.MaxPool2D if isinstance(op, tf.MaxPool) else tfl.AveragePool2D
    return kind(op.operands[0], filter_height=op.ksize[1], filter_width=op.ksize[2], **fields)


@rule(
    example=lambda x="1x2x2x3xf32", w="2x2x1x3xf32": tf.Conv2DBackpropInput(
        [1, 4, 3, 1], w, x, strides=(1, 2, 2, 1), padding="SAME"
    )
)
def transposed_convolution(op: tf.Conv2DBackpropInput) -> Value | None:
    """The filter goes from HWOI to OHWI."""
    sizes, filter, x = op.operands
    fields = window_fields(op, stride_fields(op.strides, "hw"))
    if fields is None or set(op.dilations) != {1} or not shapes_compatible(sizes.type.shape, (4,)):
        return None
    if filter.type.rank not in (None, 4) or _is_grouped(op, filter):
        return None
    return tfl.TransposeConv(as_i32(sizes), transpose(filter, (2, 0, 1, 3)), x, tfl.NoValue(), **fields)


@rule(example=lambda x="1x2x2x2x1xf32", w="2x1x2x1x2xf32": tf.Conv3D(x, w, strides=(1,) * 5, padding="SAME"))
def convolution_3d(op: tf.Conv3D) -> Value | None:
    """The filter keeps its layout."""
    fields = window_fields(op, stride_fields(op.strides, "dhw"), dilation_fields(op.dilations, "dhw"))
    return None if fields is None else tfl.Conv3D(op.input, op.filter, tfl.NoValue(), **fields)


@rule(
    example=lambda x="1x2x2x2x1xf32", w="2x1x2x2x1xf32": tf.Conv3DBackpropInputV2(
        [1, 2, 2, 2, 2], w, x, strides=(1,) * 5, padding="SAME"
    )
)
def transposed_convolution_3d(op: tf.Conv3DBackpropInputV2) -> Value | None:
    """The filter keeps its layout."""
    sizes, filter, x = op.operands
    fields = window_fields(op, stride_fields(op.strides, "dhw"), dilation_fields(op.dilations, "dhw"))
    if fields is None or _is_grouped(op, filter):
        return None
    return tfl.Conv3DTranspose(as_i32(sizes), filter, x, absent_ahead_of(op), **fields)


def _is_grouped(op: Op, filter: Value) -> bool:
    """Whether a transposed convolution provably has more channels in its result than its filter has."""
    result, weights = op.type.shape, filter.type.shape
    return result is not None and weights is not None and not shapes_compatible(result[-1:], weights[-2:-1])
