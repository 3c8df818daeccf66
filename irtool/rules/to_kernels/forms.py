"""Forms that LiteRT refuses or reads differently, written as ones that it reads as irtool does."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType, is_quantized
from irtool.dialects.quant.types import full_range
from irtool.dialects.tfl import Activation
from irtool.ir import DenseElements, IntegerType, Op, TensorType, Value, f32, f64, replace
from irtool.rewrite import ints, rule
from irtool.rules.build.tfl import constant
from irtool.rules.to_kernels.building import broadcast_operands, cast, folded, sizes_of, with_operands
from irtool.semantics.window import Padding
from irtool.targets import litert
from irtool.targets.litert import Limit, forms

_APART = {kind.activation: kind for kind in (tfl.Relu, tfl.Relu6, tfl.ReluN1To1)} | {Activation.TANH: tfl.Tanh}
_MASKS = "begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"


@rule(
    example=(
        lambda x: tfl.Add(x, x, fused_activation_function=Activation.TANH),
        lambda x: tfl.Concatenation([x, x], 0, fused_activation_function=Activation.RELU6),
        lambda x="2x3xi8": tfl.Add(x, x, fused_activation_function=Activation.RELU),
    )
)
def unfuse_activation(op: tfl.FusesActivation) -> Value | None:
    """f(x) {act} -> act(f(x)), where the kernel would ignore it, or where f is to run in another type"""
    activation = op.fused_activation_function
    if activation is Activation.NONE or isinstance(op, tfl.Recurrent) or len(op.results) != 1:
        return None
    if is_quantized(op.type) and not (activation.bounds and litert.exceeds(op, Limit.ACTIVATION)):
        return None
    if not litert.exceeds(op, Limit.ACTIVATION, Limit.ELEMENT):
        return None
    plain = replace(op, fused_activation_function=Activation.NONE).typed(op.type)
    return (
        cast(tfl.Less(plain, constant(0, op.type.element)), op.type.element)
        if activation is Activation.SIGN_BIT
        else _APART[activation](plain)
    )


@rule(example=lambda x="1x2x2x1xf32": tfl.Conv2D(x, np.ones((3, 1, 1, 1)), tfl.NoValue(), Padding.SAME, 1, 1, 1, 1))
def add_zero_bias(op: tfl.Convolution2D) -> Value | None:
    """conv(x, w, none) -> conv(x, w, zeros)"""
    if not forms.lacks_bias(op) or op.filter.type.rank != 4:
        return None
    channels, element = sizes_of(op.filter)[op.output_channel_axis], op.type.element
    if not is_quantized(element):
        sizes = constant([channels]) if isinstance(channels, int) else channels
        return replace(op, bias=folded(tfl.Fill(sizes, constant(0, element))))
    x, filter = op.input.type.element, op.filter.type.element
    if not (isinstance(channels, int) and isinstance(x, UniformType) and isinstance(filter, UniformType)):
        return None
    width, scales = 64 if x.width == 16 else 32, tuple(x.scales[0] * each for each in filter.scales)
    axis = None if filter.axis is None else 0
    type = TensorType(
        (channels,), UniformType(width, True, full_range(width, True), f32, scales, (0,) * len(scales), axis)
    )
    return replace(op, bias=tfl.QConst(type, DenseElements(type.with_element(IntegerType(width)), 0)).typed(type))


@rule(example=lambda x="?xf32", y="?xf32": tfl.Atan2(x, y))
def broadcast_beforehand(op: tfl.Atan2) -> Op | None:
    """Two operands of one type may still differ in an open size."""
    if not litert.exceeds(op, Limit.BROADCAST):
        return None
    return with_operands(op, dict(enumerate(broadcast_operands(op))), op.result_types)


@rule(example=lambda x, y: tfl.FloorDiv(x, y))
def floor_quotient(op: tfl.FloorDiv) -> Value | None:
    """x // y -> floor(x / y), for floats"""
    is_needed = forms.floors_wider_quotient(op) or op.type.element is f64
    return tfl.Floor(tfl.Div(op.lhs, op.rhs).typed(op.type)) if is_needed else None


@rule(example=lambda x, y: tfl.FloorMod(x, y))
def divide_by_nan(op: tfl.FloorMod) -> Value | None:
    """x % y -> x % (y == 0 ? NaN : y), which is NaN as well"""
    if not forms.may_divide_by_zero(op) or litert.exceeds(op, Limit.ELEMENT, Limit.RANK):
        return None
    return replace(op, rhs=tfl.SelectV2(tfl.Equal(op.rhs, 0), constant(np.nan, op.type.element), op.rhs))


@rule(example=lambda x: tfl.ReverseV2(x, constant([])))
def drop_idle_move(op: tfl.Transpose | tfl.ReverseV2) -> Value | None:
    """A transpose or a reversal along no axis gives its input."""
    return op.input if forms.moves_nothing(op) else None


@rule(example=[lambda x="?x0xf32": tfl.Softmax(x, 1.0), lambda x="2x0xf32": tfl.BatchMatMul(x, x, adj_y=True)])
def skip_empty_work(op: Op) -> Value | None:
    """What is computed from no elements is empty too, or a sum of nothing."""
    if not forms.has_empty_operand(op) or len(op.results) != 1:
        return None
    if isinstance(op, tfl.KeepsShape | tfl.ReverseV2 | tfl.ReverseSequence) and op.operands[0].type is op.type:
        return op.operands[0]
    shape = op.type.static_shape
    if shape is None or is_quantized(op.type) or not (0 in shape or isinstance(op, tfl.BatchMatMul)):
        return None
    return constant(np.broadcast_to(0, shape), op.type.element)


@rule(example=lambda x="2x?xi64": tuple(tfl.Unpack(x, 2, 0).results))
def unpack_by_split(op: tfl.Unpack) -> list[Value] | None:
    """unpack(x) -> squeeze(part) for each part in split(x)"""
    if (shape := op.input.type.shape) is None or not litert.exceeds(op, Limit.ELEMENT, Limit.FORM):
        return None
    axis = op.axis % len(shape)
    part = op.input.type.with_shape((*shape[:axis], 1, *shape[axis + 1 :]))
    parts = tfl.Split(constant(axis), op.input, op.num).typed(*[part] * op.num).results
    return [tfl.Squeeze(each, (axis,)).typed(type) for each, type in zip(parts, op.result_types, strict=True)]


@rule(example=(lambda x="2x3x4xf32": tfl.ReverseV2(x, [0, 2]), lambda x="2x?x?xf32": tfl.ReverseV2(x, [1])))
def reverse_by_slice(op: tfl.ReverseV2) -> Value | None:
    """reverse(x, [0, 2]) -> x[::-1, :, ::-1]"""
    given, rank = ints(op.axis), op.input.type.rank
    if given is None or not rank or not (forms.reverses_separate_axes(op) or forms.reverses_open_sizes(op)):
        return None
    steps, whole = [-1 if axis in given or axis - rank in given else 1 for axis in range(rank)], (1 << rank) - 1
    return tfl.StridedSlice(op.input, [0] * rank, [0] * rank, steps, whole, whole, 0, 0, 0, False)


@rule(example=lambda x="f32": tfl.Where(x))
def search_as_vector(op: tfl.Where) -> Value | None:
    """where(x) -> where([x])[:, :0], for a scalar"""
    return tfl.Slice(tfl.Where(tfl.Reshape(op.condition, [1])), [0, 0], [-1, 0]) if forms.searches_scalar(op) else None


@rule(example=lambda x: tfl.StridedSlice(x, [0, 1, 0], [0, 2, 2], [1, 1, 1], 0, 0, 1, 0, 2, False))
def drop_empty_ellipsis(op: tfl.StridedSlice) -> Value | None:
    """x[..., i, :] -> x[i, :], for a matrix"""
    if not forms.has_empty_ellipsis(op):
        return None
    at = (op.ellipsis_mask & -op.ellipsis_mask).bit_length() - 1
    kept = [entry for entry in range(op.begin.type.size or 0) if entry != at]
    if not kept:
        return op.input
    masks = {name: sum((getattr(op, name) >> old & 1) << new for new, old in enumerate(kept)) for name in _MASKS}
    bounds = {name: folded(tfl.Gather(getattr(op, name), kept, 0)) for name in ("begin", "end", "strides")}
    return replace(op, **bounds, **masks)


@rule(example=lambda x="4xf32", at="1xi32": tfl.StridedSlice(x, at, [2], [1], 0, 0, 0, 0, 0, True))
def add_offset(op: tfl.StridedSlice) -> Value | None:
    """x[begin : +length] -> x[begin : begin + length]"""
    return replace(op, end=folded(tfl.Add(op.begin, op.end)), offset=False) if forms.has_unsafe_offset(op) else None


@rule(example=lambda x: tfl.StridedSlice(x, [1, 0], [2, 2], [1, 1], 1, 1, 0, 0, 1, False))
def unmask_shrunk_axes(op: tfl.StridedSlice) -> Value | None:
    """An axis that is shrunk takes its index from `begin`, whatever the masks say."""
    if not forms.masks_shrunk_axis(op):
        return None
    return replace(op, begin_mask=op.begin_mask & ~op.shrink_axis_mask, end_mask=op.end_mask & ~op.shrink_axis_mask)


@rule(example=lambda limit="f32": tfl.Range(-0.5, tfl.Minimum(tfl.Abs(limit), 9), 0.3))
def scale_whole_steps(op: tfl.Range) -> Value | None:
    """range(start, limit, step) -> start + range(0, (limit - start) / step, 1) * step"""
    if not forms.accumulates_rounding(op) or op.type.element is not f32:
        return None
    count = folded(tfl.Div(folded(tfl.Sub(op.limit, op.start)), op.delta))
    return tfl.Add(tfl.Mul(tfl.Range(constant(0, f32), count, constant(1, f32)).typed(op.type), op.delta), op.start)


@rule(example=lambda x="3x2xf32": tfl.SegmentSum(x, [1, 1, 3]))
def sum_unsorted_segments(op: tfl.SegmentSum) -> Value | None:
    """segment_sum(x, ids) -> unsorted_segment_sum(x, ids, max(ids) + 1)"""
    if not litert.exceeds(op, Limit.FORM, Limit.ELEMENT):
        return None
    greatest = folded(tfl.Maximum(folded(tfl.ReduceMax(op.segment_ids, [0], False)), -1))
    return tfl.UnsortedSegmentSum(op.input, op.segment_ids, folded(tfl.Add(greatest, 1)))


@rule(example=lambda x="1x4x3x1xf32": tfl.SpaceToBatchNd(x, [2], [[1, 1]]))
def add_unit_block(op: tfl.SpaceToBatchNd | tfl.BatchToSpaceNd) -> Op | None:
    """An image whose width has no block size gets one of 1."""
    if not forms.lacks_block_sizes(op) or (op.input.type.rank, op.block_shape.type.size) != (4, 1):
        return None
    blocks = tfl.PadV2(op.block_shape, [[0, 1]], constant(1, op.block_shape.type.element))
    return with_operands(op, {1: folded(blocks), 2: folded(tfl.Pad(op.operands[2], [[0, 1], [0, 0]]))}, op.result_types)
