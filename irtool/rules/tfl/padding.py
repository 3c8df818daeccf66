"""Explicit padding that a convolution can do itself."""

from irtool.dialects import tfl
from irtool.ir import Value, replace
from irtool.rewrite import contents, rule
from irtool.rules.query import scalar
from irtool.semantics.window import Padding, Window


@rule
def pad_with_zeros(op: tfl.PadV2) -> Value | None:
    """padv2(x, p, 0) -> pad(x, p)"""
    return tfl.Pad(op.input, op.padding) if scalar(op.constant_values) == 0 else None


@rule
def fuse_padding(op: tfl.Conv2D | tfl.DepthwiseConv2D | tfl.Conv3D) -> Value | None:
    """conv(pad(x)) {VALID} -> conv(x) {SAME}"""
    pad = op.input
    if (
        not isinstance(pad, tfl.Pad)
        or op.padding is not Padding.VALID
        or pad.type.element is not pad.input.type.element
    ):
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
    if amounts.tolist() != [[0, 0], *map(list, edges), [0, 0]]:
        return None
    return replace(op, input=pad.input, padding=Padding.SAME)
