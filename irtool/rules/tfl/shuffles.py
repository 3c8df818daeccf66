"""A shuffle of the channels next to a convolution, as in ShuffleNet or around a pixel shuffle, goes into its filter."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Value, f32, replace
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, reshape, transpose
from irtool.rules.query import is_absent, is_float, numbers, permutation, used_once
from irtool.semantics.window import Padding


def _shuffle(value: Value) -> tuple[Value, Array] | None:
    """x and the order of its channels, if `value` is reshape(transpose(reshape(x))) that moves only those."""
    match value:
        case tfl.Reshape(tfl.Transpose(tfl.Reshape(x) as split) as swap) if x.type is value.type and is_float(x):
            before, sizes = x.type.shape or (), split.type.shape or ()
            if permutation(swap) == (0, 1, 2, 4, 3) and sizes[:3] == before[:-1] and None not in sizes[1:]:
                return (
                    (x, np.arange(before[-1] or 0).reshape(sizes[3:]).T.ravel())
                    if all(map(used_once, (split, swap)))
                    else None
                )  # type: ignore[arg-type]
    return None


def _shuffled(x: Value) -> Value:
    return reshape(transpose(reshape(x, (1, 2, 2, 2, 3)), (0, 1, 2, 4, 3)), (1, 2, 2, 6))


def _pointwise(x: Value) -> Value:
    weights = constant(np.sin(np.arange(36)).reshape(6, 1, 1, 6), f32)
    steps = dict.fromkeys(("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"), 1)
    return tfl.Conv2D(x, weights, constant(np.arange(6), f32), padding=Padding.VALID, **steps)  # type: ignore[arg-type]


def _ungrouped_filter(op: Value) -> Array | None:
    """The weights of a float convolution in one group, unless another op shares them."""
    if not isinstance(op, tfl.Conv2D) or not is_float(op.filter) or not op.filter.has_one_use:
        return None
    weights = numbers(op.filter)
    return weights if weights is not None and weights.shape[-1:] == (op.input.type.shape or ())[-1:] else None


@rule(example=lambda x="1x2x2x6xf32": _shuffled(_pointwise(x)))
def shuffle_output_channels(op: tfl.Reshape) -> Value | None:
    """shuffle(conv(x, w, b)) -> conv(x, shuffle(w), shuffle(b))"""
    if (found := _shuffle(op)) is None or (weights := _ungrouped_filter(found[0])) is None:
        return None
    conv, order = found
    assert isinstance(conv, tfl.Conv2D)
    offsets = numbers(conv.bias)
    if not used_once(conv) or not (is_absent(conv.bias) or (offsets is not None and offsets.shape == order.shape)):
        return None
    bias = conv.bias if offsets is None else constant(offsets[order], conv.bias.type.element)
    return replace(conv, filter=constant(weights[order], conv.filter.type.element), bias=bias)


@rule(example=lambda x="1x2x2x6xf32": _pointwise(_shuffled(x)))
def shuffle_input_channels(op: tfl.Conv2D) -> Value | None:
    """conv(shuffle(x), w) -> conv(x, unshuffle(w))"""
    if (found := _shuffle(op.input)) is None or (weights := _ungrouped_filter(op)) is None:
        return None
    return replace(op, input=found[0], filter=constant(weights[..., np.argsort(found[1])], op.filter.type.element))
