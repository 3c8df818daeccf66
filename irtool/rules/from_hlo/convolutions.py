"""Convolutions of up to three spatial axes, in any layout."""

import math
from dataclasses import replace
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import Op, TensorType, Value, editing, f32, i32
from irtool.records import record
from irtool.rewrite import rule
from irtool.rules.build.tf import cast, joined, reshape, scalar_like
from irtool.rules.from_hlo.building import (
    after_spreading,
    cropped,
    indices,
    padded,
    relayout,
    shape,
    sizes_from,
    span,
    spread,
    with_rank,
    with_unit_axes,
)
from irtool.rules.from_hlo.products import widened_operands
from irtool.rules.hlo.query import constant_pattern, dims, implicit_padding, is_sound
from irtool.rules.spelling import place_first
from irtool.semantics.window import Padding, Window

_ONE_AXIS = hlo.ConvDimensions("b0f", "0io", "b0f")


@record
class _Convolution:
    """Of two or three spatial axes, with the input's channels last."""

    x: Value
    kernel: Value
    layout: str
    """The kernel's."""
    reversal: tuple[bool, ...]
    groups: int
    strides: tuple[int, ...]
    edges: tuple[Any, ...]
    dilations: tuple[int, ...]
    input_dilations: tuple[int, ...]

    @property
    def spatial(self) -> str:
        return "012"[: len(self.strides)]

    @property
    def extent(self) -> list[Any]:
        return [self.kernel_size(label) for label in self.spatial]

    def kernel_size(self, label: str) -> Any:
        return shape(self.kernel)[self.layout.index(label)]

    def filter(self, features: str, *, mirrored: bool = False) -> Value:
        """The kernel with its spatial axes first, then `features`."""
        kernel = relayout(self.kernel, self.layout, self.spatial + features)
        axes = [axis for axis, is_reversed in enumerate(self.reversal) if is_reversed != mirrored]
        return tf.ReverseV2(kernel, indices(axes)) if axes else kernel

    def fields(self, strides: tuple[int, ...], padding: str) -> dict[str, Any]:
        fields = {"strides": (1, *strides, 1), "dilations": (1, *self.dilations, 1), "padding": padding}
        if len(strides) == 3:
            return fields | {"data_format": "NDHWC"}
        explicit = np.ravel(_on_all_axes(self.edges)).tolist() if padding == "EXPLICIT" else ()
        return fields | {"data_format": tf.DataFormat.NHWC, "explicit_paddings": tuple(explicit)}


def _on_all_axes(edges: Any) -> list[Any]:
    return [(0, 0), *edges, (0, 0)]


@rule(example=lambda x="2x5x2xf32", w="3x2x4xf32": hlo.Convolution(x, w, _ONE_AXIS, 1, 1, ((1, 1),)))
def convolution(op: hlo.Convolution) -> Value | None:
    """convolution(x, w) -> Conv2D, Conv3D, or their depthwise and transposed kin, between transposes"""
    layouts, window, count = op.dimension_numbers, op.window, len(op.dimension_numbers.spatial)
    if count > 3 or op.batch_group_count != 1 or op.rhs.type.static_shape is None:
        return None
    if count == 3 and op.feature_group_count != 1:
        return None
    if (operands := widened_operands(op)) is None or 0 in (*shape(op.lhs), *shape(op.rhs), *shape(op)):
        return None
    added = "01"[count:]  # tf has no convolution along fewer than two axes
    x, kernel = (with_unit_axes(each, range(count + 2, 4)) for each in operands)
    channels_last = f"b{layouts.spatial}{added}f"

    def extended(values: Any, idle: Any) -> tuple[Any, ...]:
        return (*values, *[idle] * len(added))

    conv = _Convolution(
        relayout(x, layouts.input + added, channels_last),
        kernel,
        layouts.kernel + added,
        extended(op.window_reversal or [False] * count, False),
        op.feature_group_count,
        extended(window.strides, 1),
        extended(window.padding, (0, 0)),
        extended(window.dilations, 1),
        extended(window.input_dilations, 1),
    )
    y = _transposed(conv, op) or _forward(conv)
    return with_rank(relayout(y, channels_last, layouts.output + added), count + 2)


def _forward(conv: _Convolution) -> Value:
    x = spread(conv.x, (1, *conv.input_dilations, 1))
    edges = after_spreading(conv.edges, conv.input_dilations)
    if any(
        size is None or min(pair) <= -size
        for size, pair in zip(shape(x)[1:], edges, strict=False)
        if min(pair) < 0 < max(pair)
    ):
        x, edges = padded(x, _on_all_axes(edges)), [(0, 0)] * len(edges)  # the cut may reach into the padding
    conv = replace(conv, x=cropped(x, _on_all_axes(edges)), edges=tuple(np.maximum(edges, 0).tolist()))
    padding = implicit_padding(Window(conv.strides, conv.edges, conv.dilations), dims(conv.x)[1:-1], conv.extent)
    filter = conv.filter("io")
    if len(conv.strides) == 3:
        x = conv.x if padding else padded(conv.x, _on_all_axes(conv.edges))
        return tf.Conv3D(x, filter, **conv.fields(conv.strides, padding or Padding.VALID))
    fields = conv.fields(conv.strides, padding or "EXPLICIT")
    if conv.groups > 1 and conv.kernel_size("i") == 1:
        filter = reshape(filter, (*conv.extent, conv.groups, conv.kernel_size("o") // conv.groups))
        return tf.DepthwiseConv2dNative(conv.x, filter, **fields)
    return tf.Conv2D(conv.x, filter, **fields, use_cudnn_on_gpu=True)  # type: ignore[call-arg]


def _transposed(conv: _Convolution, op: hlo.Convolution) -> Value | None:
    """With a dilated input it is the gradient of a strided convolution, whose padding complements this one's."""
    steps, extent = conv.input_dilations, conv.extent
    if max(steps) == 1 or max(conv.groups, *conv.strides, *conv.dilations) > 1 or np.min(conv.edges) < 0:
        return None
    cuts = [(size - 1 - low, size - 1 - high) for size, (low, high) in zip(extent, conv.edges, strict=True)]
    offsets = [size - step - sum(cut) for size, step, cut in zip(extent, steps, cuts, strict=True)]
    sizes = [size * step + offset for size, step, offset in zip(dims(conv.x)[1:], steps, offsets, strict=False)]
    if padding := implicit_padding(Window(steps, cuts), sizes, extent):
        cuts = [(0, 0)] * len(cuts)
    else:
        padding, offsets = Padding.VALID, [size - step for size, step in zip(extent, steps, strict=True)]
    factors, offsets = (1, *steps, 0), [0, *offsets, conv.kernel_size("o")]
    operands = sizes_from(conv.x, factors, offsets), conv.filter("oi", mirrored=True), conv.x
    if len(steps) == 3:
        y: Op = tf.Conv3DBackpropInputV2(*operands, **conv.fields(steps, padding))
    else:
        y = tf.Conv2DBackpropInput(*operands, **conv.fields(steps, padding), use_cudnn_on_gpu=True)  # type: ignore[call-arg]
    result = [n if n is None else n * f + c for n, f, c in zip((*shape(conv.x)[:-1], 0), factors, offsets, strict=True)]
    y.typed(conv.x.type.with_shape(result))
    if not is_sound(y):
        return None
    place_first(operands[:0:-1], op)  # the input, the filter, then the sizes
    return padded(y, np.negative(_on_all_axes(cuts)).tolist())


@rule(example=lambda x="2x5x2xf32", w="3x2x4xf32": hlo.DynamicConv(x, w, _ONE_AXIS, 1, 1, [[2, 0]]))
def convolve_after_padding(op: hlo.DynamicConv) -> Value | None:
    """dynamic_conv(x, w, edges) -> convolution(x, w), where the edges are constants, and else after a dynamic_pad"""
    fields, x, layout = op.written_fields(), op.lhs, op.dimension_numbers.input
    if (edges := constant_pattern(op.d_padding)) is not None:
        pairs = np.broadcast_to(edges, op.d_padding.type.static_shape or ()).reshape(-1, 2).tolist()
        return hlo.Convolution(x, op.rhs, **fields | {"padding": tuple(map(tuple, pairs))})
    # The batch and the channels take their edges from an added row of zeros.
    rows = [int(label) if label.isdigit() else len(layout) - 2 for label in layout]
    table = tf.GatherV2(tf.Pad(reshape(op.d_padding, (len(layout) - 2, 2)), [[0, 1], [0, 0]]), rows, indices(0))
    low, high = (with_rank(span(table, 1, side, 1), 1) for side in (0, 1))
    gaps = tf.const([[*op.window.input_dilations, 1][row] - 1 for row in rows], table.type.element)
    grown = x.type.with_shape(None if label.isdigit() else size for label, size in zip(layout, shape(x), strict=True))
    x = hlo.DynamicPad(x, scalar_like(0, x), low, high, gaps).typed(grown)
    return hlo.Convolution(x, op.rhs, **fields | {"lhs_dilation": None})


@rule(
    example=lambda x="2x5x2xi8", w="3x2x4xi8": hlo.Convolution(x, w, _ONE_AXIS, 1, 1).typed(TensorType((2, 3, 4), i32))
)
def convolve_small_integers(op: hlo.Convolution) -> Value | None:
    """convolution(x, w) -> the same in floats, on so few channels at a time that each sum is exact"""
    dtypes, sizes = [type.element.dtype for type in (*op.operand_types, op.type)], op.rhs.type.static_shape
    if not sizes or 0 in sizes or any(each.kind not in "iu" for each in dtypes) or op.batch_group_count != 1:
        return None
    layouts = op.dimension_numbers
    channels, taps = (
        sizes[layouts.kernel.index("i")],
        math.prod(sizes[layouts.kernel.index(n)] for n in layouts.spatial),
    )
    largest = math.prod(max(-np.iinfo(each).min, np.iinfo(each).max) for each in dtypes[:2])
    step = (1 << 24) // (largest * taps)
    if step < (1 if op.feature_group_count == 1 else channels):
        return None
    x, kernel, total = cast(op.lhs, f32), cast(op.rhs, f32), None
    for start in range(0, channels, step):
        count, axes = min(step, channels - start), (layouts.input.index("f"), layouts.kernel.index("i"))
        lhs, rhs = (
            each if count == channels else span(each, axis, start, count)
            for each, axis in zip((x, kernel), axes, strict=True)
        )
        part = cast(cast(editing.replace(op, lhs=lhs, rhs=rhs).typed(op.type.with_element(f32)), i32), op.type.element)
        total = part if total is None else tf.AddV2(total, part).typed(op.type)
    return total


@rule(example=lambda x="2x5x2xf32", w="3x2x4xf32": hlo.Convolution(x, w, _ONE_AXIS, 1, 2))
def convolve_groups_apart(op: hlo.Convolution) -> Value | None:
    """A convolution for each group, where tf has none in groups: of the batch, or along three axes"""
    layouts, label = op.dimension_numbers, "b" if op.batch_group_count > 1 else "f"
    count = op.batch_group_count * op.feature_group_count
    if count == 1 or (label == "f" and len(layouts.spatial) != 3):
        return None
    sides = (op.lhs, layouts.input.index(label)), (op.rhs, layouts.kernel.index("o"))
    if any(shape(x)[axis] is None for x, axis in sides):
        return None
    parts = [
        [span(x, axis, n * (size := (shape(x)[axis] or 0) // count), size) for n in range(count)] for x, axis in sides
    ]
    along = layouts.output.index("f")
    type = op.type.with_shape(
        shape(parts[1][0])[sides[1][1]] if axis == along else size for axis, size in enumerate(shape(op))
    )
    ungrouped = {"batch_group_count": 1, "feature_group_count": 1}
    return joined(
        [editing.replace(op, lhs=x, rhs=w, **ungrouped).typed(type) for x, w in zip(*parts, strict=True)], along
    )
