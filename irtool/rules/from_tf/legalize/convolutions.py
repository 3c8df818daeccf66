"""Two-dimensional convolutions, with their filter layouts and the zero bias that TFLite's kernels want."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf, tfl
from irtool.ir import Array, Type, Value, f32, i32
from irtool.rewrite import contents, rule
from irtool.rules.build.tf import reshape, transpose
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.window import Padding, Window

Fields = dict[str, Any]
_OHWI = (3, 0, 1, 2)


def stride_fields(strides: Sequence[int], axes: str) -> Fields | None:
    """`stride_h` and its kin. None if the window also strides along the batch or the channels."""
    return _spatial_fields("stride_{}", strides, axes)


def dilation_fields(dilations: Sequence[int], axes: str) -> Fields | None:
    return _spatial_fields("dilation_{}_factor", dilations, axes)


def _spatial_fields(name: str, steps: Sequence[int], axes: str) -> Fields | None:
    if len(steps) != len(axes) + 2 or (steps[0], steps[-1]) != (1, 1):
        return None
    return {name.format(axis): step for axis, step in zip(axes, steps[1:-1], strict=True)}


def window_fields(op: Any, *steps: Fields | None, padding: str | None = None) -> Fields | None:
    """The attributes that every windowed tfl op has, with `steps`. None if TFLite cannot slide the window of `op`."""
    padding = padding or op.padding
    if None in steps or not op.data_format.endswith("HWC") or padding not in ("SAME", "VALID"):
        return None
    return {"padding": Padding(padding)} | {name: step for each in steps for name, step in (each or {}).items()}


def named_padding(conv: Any, edges: Array) -> Padding | None:
    """The padding that adds `edges`, a pair for each axis, to the input of a channels-last tf convolution."""
    if not edges.any():
        return Padding.VALID
    x, filter = map(Tensor.of_type, conv.operand_types)
    try:
        window = Window(conv.strides[1:3], Padding.SAME, conv.dilations[1:3])
        same = window.edges(x.with_rank(4).dims[1:3], filter.with_rank(4).dims[:2])
    except ShapeError:
        return None
    return Padding.SAME if list(map(tuple, edges.tolist())) == [(0, 0), *same, (0, 0)] else None


def _outputs_first(filter: Value) -> Value:
    """Nearly every filter is a constant, which is quicker to transpose here than through an op that is then folded."""
    if (weights := contents(filter)) is None or weights.shape != filter.type.shape:
        return transpose(filter, _OHWI)
    return tf.const(weights.transpose(_OHWI), filter.type.element)


@rule(
    on=(tf.Conv2D, tf.DepthwiseConv2dNative),
    example=[
        lambda x="1x3x3x2xf32", w="2x2x1x4xf32": tf.Conv2D(x, w, strides=(1, 2, 1, 1), padding="SAME"),
        lambda x="1x3x3x2xf32", w="2x2x2x3xf32": tf.DepthwiseConv2dNative(x, w, strides=(1, 1, 1, 1), padding="VALID"),
    ],
)
def convolution(op: Any, elements: Sequence[Type] = (f32,)) -> Value | None:
    """The filter goes from HWIO to OHWI, or to 1HW(I*O) if it is depthwise. Explicit padding becomes a pad."""
    x, filter = op.operands
    padding, edges = op.padding, None
    if padding == "EXPLICIT" and len(op.explicit_paddings) == 8:
        edges = np.reshape(op.explicit_paddings, (4, 2))
        padding = named_padding(op, edges)
    steps = stride_fields(op.strides, "hw"), dilation_fields(op.dilations, "hw")
    fields = window_fields(op, *steps, padding=padding or "VALID")
    if fields is None or x.type.element not in elements or len(filter.type.static_shape or ()) != 4:
        return None
    height, width, depth, outputs = filter.type.static_shape
    kind: type[tfl.Convolution2D]
    if isinstance(op, tf.DepthwiseConv2dNative):
        kind, fields["depth_multiplier"], outputs = tfl.DepthwiseConv2D, outputs, depth * outputs
        filter = reshape(filter, (1, height, width, outputs))
    elif x.type.rank == 4 and x.type.shape[3] and depth and x.type.shape[3] % depth == 0:
        # TFLite takes the number of groups from the channels, so they must be known.
        kind, filter = tfl.Conv2D, _outputs_first(filter)
    else:
        return None
    if padding is None:
        x = tf.Pad(x, tf.const(edges, i32))
    return kind(x, filter, tf.const(np.broadcast_to(0, outputs), op.type.element), **fields)
