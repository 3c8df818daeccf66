"""Explicit padding that a convolution can do itself."""

from typing import Any

from irtool.dialects import tfl
from irtool.ir import Value, replace
from irtool.rewrite import contents, equation, rule
from irtool.rewrite.equations import Anything, Sides, filled
from irtool.semantics.window import Padding, Window


@equation(example=lambda x: tfl.PadV2(x, [[0, 1], [2, 0]], 0.0))
def pad_with_zeros(x: Anything, amounts: Anything) -> Sides:
    return tfl.PadV2(x, amounts, filled(0)), tfl.Pad(x, amounts)


def _padded_convolution(x: Any = "1x4x?x1xf32", w: Any = "1x3x3x1xf32") -> Value:
    return tfl.Conv2D(tfl.Pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), w, [0.5], Padding.VALID, 1, 1, 1, 1)


@rule(example=_padded_convolution)
def fuse_padding(op: tfl.Conv2D | tfl.DepthwiseConv2D | tfl.Conv3D) -> Value | None:
    """conv(pad(x)) {VALID} -> conv(x) {SAME}"""
    if not isinstance(pad := op.input, tfl.Pad) or pad.type.element is not pad.input.type.element:
        return None
    amounts, shape, filter = contents(pad.padding), pad.input.type.shape, op.filter.type.static_shape
    if amounts is None or shape is None or filter is None or len(shape) != len(filter):
        return None
    window = Window(op.window.strides, Padding.SAME, op.window.dilations)
    if len(window.strides) != len(shape) - 2 or min((*window.strides, *window.dilations)) < 1:
        return None
    # With a stride of 1, SAME pads every size alike.
    sizes = [1 if stride == 1 else size for size, stride in zip(shape[1:-1], window.strides, strict=True)]
    if None in sizes:
        return None
    edges = window.edges([size or 0 for size in sizes], filter[:3] if isinstance(op, tfl.Conv3D) else filter[1:3])
    if op.padding is not Padding.VALID or amounts.tolist() != [[0, 0], *map(list, edges), [0, 0]]:
        return None
    return replace(op, input=pad.input, padding=Padding.SAME)
