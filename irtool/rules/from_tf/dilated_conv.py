"""Finds the dilated convolutions that TensorFlow spells as plain ones between a space-to-batch and its inverse."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.shapes import Facts
from irtool.dialects import tf
from irtool.ir import Array, FloatType, Op, Value, replace
from irtool.rewrite import ints, rule, splat
from irtool.rules.from_tf.legalize.convolutions import named_padding
from irtool.semantics import Tensor


@rule(
    example=lambda x="1x5x5x1xf32", w="2x2x1x1xf32": tf.BatchToSpaceND(
        tf.Conv2D(tf.SpaceToBatchND(x, [2, 2], [[0, 1], [1, 2]]), w, strides=(1, 1, 1, 1), padding="VALID"),
        [2, 2],
        [[0, 1], [0, 1]],
    )
)
def dilate(op: tf.BatchToSpaceND, facts: Facts | None = None, dynamic_shapes: bool = False) -> Value | None:
    """batch_to_space(conv(space_to_batch(x, block, pads)), block, crops) -> conv(x) {block, pads - crops}

    An expand_dims and a squeeze may stand around the convolution, and a bias or an empty pad after it.
    """
    bias, rest = _peel(op.operands[0], tf.BiasAdd)
    pad, rest = _peel(rest, tf.Pad)
    squeeze, rest = _peel(rest, tf.Squeeze)
    conv, rest = _peel(rest, tf.Conv2D | tf.DepthwiseConv2dNative)
    expand, split = _peel(rest, tf.ExpandDims)
    if conv is None or not isinstance(split, tf.SpaceToBatchND) or (pad and splat(pad.operands[1]) != 0):
        return None
    x, block, added = split.operands[0], ints(split.operands[1]), _net_padding(split, op, facts or Facts())
    if not block or block != ints(op.operands[1]) or added is None:
        return None
    axes = _image_axes(x, expand, squeeze)
    if axes is None or len(added) != len(block) or not _is_plain(conv):
        return None
    blocked, shape = axes[1 : 1 + len(block)], list(x.type.shape or ())
    if axes[0] != 0 or not set(blocked) <= {1, 2} or len(blocked) != len(block) or (added < 0).any():
        return None
    if bias and (axes[-1] in blocked or bias.data_format != "NHWC"):
        return None
    if not dynamic_shapes and (shape[0] is None or (axes[-1] == 3 and shape[-1] is None)):
        return None

    dilations, edges = np.ones(4, int), np.zeros((4, 2), int)
    dilations[blocked], edges[blocked] = block, added
    image = replace(expand, input=x) if expand else x
    dilated = replace(conv, input=image, dilations=tuple(dilations.tolist()))
    if (padding := named_padding(dilated, edges)) is None:
        dilated.explicit_paddings = tuple(edges.ravel().tolist())
    dilated.padding = type(conv.padding)(padding or "EXPLICIT")
    sizes = dict(zip(axes, op.type.shape or (None,) * len(axes), strict=False))
    result: Op = dilated.typed(op.type.with_shape(sizes.get(axis, 1) for axis in range(4)) if expand else op.type)
    for later in filter(None, (squeeze, bias)):
        result, operand = replace(later).typed(op.type), result
        result.set_operand(0, operand)
    return result


def _net_padding(split: Op, join: Op, facts: Facts) -> Array | None:
    """pads - crops. Both grow alike to fit the blocks, so this may be constant where neither is."""
    pads, crops = (facts.tensors.get(op.operands[2]) or Tensor.of_value(op.operands[2]) for op in (split, join))
    if not (pads.can_hold_dims and crops.can_hold_dims) or pads.shape != crops.shape or pads.dims[1:] != (2,):
        return None
    net = [pad - crop for pad, crop in zip(pads.elements(), crops.elements(), strict=True)]
    return np.array(net).reshape(-1, 2) if all(isinstance(each, int) for each in net) else None


def _peel(value: Value, kind: Any) -> tuple[Any, Value]:
    """The op of `kind` that gives `value` to its only user, and that op's input; else None and `value`."""
    if isinstance(value, Op) and isinstance(value, kind) and value.has_one_use:
        return value, value.operands[0]
    return None, value


def _is_plain(conv: Any) -> bool:
    is_float = isinstance(conv.type.element, FloatType)
    return (
        is_float and (conv.padding, conv.data_format) == ("VALID", "NHWC") and {*conv.strides, *conv.dilations} == {1}
    )


def _image_axes(x: Value, expand: Any, squeeze: Any) -> list[int] | None:
    """Which of the convolution's four axes each axis of `x` is."""
    if expand is None and squeeze is None:
        return [0, 1, 2, 3] if x.type.rank == 4 else None
    added = splat(expand.operands[1]) if expand and squeeze and x.type.rank == 3 else None
    if added is None or [axis % 4 for axis in squeeze.squeeze_dims] != [added % 4]:
        return None
    return [axis for axis in range(4) if axis != added % 4]
