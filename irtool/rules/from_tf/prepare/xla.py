"""The ops through which JAX programs reach TensorFlow, where they say no more than TensorFlow's own."""

from collections import defaultdict

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Value, i64
from irtool.rewrite import ints, rule
from irtool.rules.build.tf import transpose
from irtool.rules.build.tfl import constant
from irtool.semantics import ShapeError

# Serialized dimension numbers, for the examples.
_CHANNELS_LAST = {"dimension_numbers": "\x18\2 \0032\2\0\1@\3P\3Z\2\1\2b\2\1\2", "precision_config": ""}
_ONE_ROW = {"dimension_numbers": "\n\1\0\x12\1\0\x1a\1\0", "indices_are_sorted": True}


@rule(
    example=lambda x="1x3x3x2xf32", w="2x2x2x1xf32": tf.XlaConvV2(
        x, w, [1, 2], [[1, 0], [0, 1]], [1, 1], [1, 1], constant(1), **_CHANNELS_LAST
    )
)
def convolution(op: tf.XlaConvV2) -> Value | None:
    """A convolution over two spatial axes, with its operands transposed to NHWC and HWIO."""
    x, filter = op.operands[:2]
    strides, edges, input_dilations, dilations = (ints(operand) or () for operand in op.operands[2:6])
    if (len(strides), len(edges), len(dilations)) != (2, 4, 2) or min(edges) < 0 or set(input_dilations) != {1}:
        return None
    numbers = _read_numbers(op.dimension_numbers)
    filter_in, filter_out, x_batch, x_feature, y_batch, y_feature = (
        (numbers[n] or [0])[0] for n in (3, 4, 7, 8, 9, 10)
    )
    orders = (
        [x_batch, *numbers[11], x_feature],
        [*numbers[6], filter_in, filter_out],
        [y_batch, *numbers[12], y_feature],
    )
    if any(sorted(order) != [0, 1, 2, 3] for order in orders) or {x.type.rank, filter.type.rank} != {4}:
        return None
    if op.batch_group_count != 1 or {x.type.element, filter.type.element} != {op.type.element}:
        return None
    y = tf.Conv2D(
        transpose(x, orders[0]),
        transpose(filter, orders[1]),
        strides=(1, *strides, 1),
        dilations=(1, *dilations, 1),
        padding="EXPLICIT",
        explicit_paddings=(0, 0, *edges, 0, 0),
    )
    return transpose(y, np.argsort(orders[2]).tolist())


@rule(example=lambda x: tf.XlaGather(x, [5], [1, 3], **_ONE_ROW))
def single_slice(op: tf.XlaGather) -> Value | None:
    """A gather of one slice at a constant place, which XLA clamps so that the slice fits."""
    x, indices, sizes = op.operands[0], ints(op.operands[1]), ints(op.operands[2])
    numbers, shape = _read_numbers(op.dimension_numbers), x.type.static_shape
    kept, collapsed, indexed, index_axis = (numbers[field] for field in (1, 2, 3, 4))
    if indices is None or sizes is None or shape is None or op.operands[1].type.rank != 1 or any(index_axis):
        return None
    if len(sizes) != len(shape) or len(indices) != len(indexed) or len(kept) + len(collapsed) != len(shape):
        return None
    starts = dict(zip(indexed, indices, strict=True))
    begin = [max(0, min(starts.get(axis, 0), shape[axis] - size)) for axis, size in enumerate(sizes)]
    part = tf.Slice(x, constant(begin, i64), constant(sizes, i64))
    return tf.Squeeze(part, squeeze_dims=tuple(collapsed)) if collapsed else part


def _read_numbers(serialized: str) -> defaultdict[int, list[int]]:
    """Numbers that cannot be read name no axes, so that no rule matches."""
    try:
        return tf.read_dimension_numbers(serialized)
    except ShapeError:
        return defaultdict(list)
