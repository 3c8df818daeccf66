"""Uses of an operator that LiteRT refuses or computes differently, though it has the types and ranks."""

from itertools import pairwise

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.ir import Constant, FloatType, IntegerType, Op, Value, none
from irtool.rewrite import contents, ints, splat
from irtool.targets.kernel import Forms, Limit

form = Forms()
_EXACT_STEPS = 8
"""Sums of eighths are exact in f32 up to two million."""
_NEED_ELEMENTS = {
    *("tfl.softmax", "tfl.log_softmax", "tfl.reverse_v2", "tfl.reverse_sequence", "tfl.dilate"),
    *("tfl.gather_nd", "tfl.batch_matmul", "stablehlo.gather", "stablehlo.pad"),
}


@form("needs a bias")
def lacks_bias(op: tfl.Convolution2D) -> bool:
    return op.bias.type is none


@form("needs a bias of rank 1", Limit.RANK)
def has_shaped_bias(op: tfl.Convolution2D) -> bool:
    return op.bias.type is not none and op.bias.type.rank != 1


@form("needs a bias with an element for each channel")
def has_short_bias(op: tfl.TransposeConv) -> bool:
    channels = (op.filter.type.shape or (None,))[0]
    return op.bias.type is not none and None not in (channels, op.bias.type.size) and op.bias.type.size != channels


@form("pads 5 axes at most", Limit.RANK)
def pads_many_axes(op: tfl.Pad | tfl.PadV2) -> bool:
    return ((op.padding.type.shape or (0,))[0] or 0) > 5


@form("makes tensors up to rank 4", Limit.RANK)
def has_many_coordinates(op: tfl.SparseToDense) -> bool:
    shape = op.sparse_indices.type.shape or ()
    return len(shape) > 2 or (len(shape) == 2 and (shape[1] or 0) > 4)


@form("fails where a float divisor is 0")
def may_divide_by_zero(op: tfl.FloorMod) -> bool:
    return isinstance(op.type.element, FloatType) and not _is_never_zero(op.rhs)


def _is_never_zero(value: Value) -> bool:
    match value:
        case tfl.SelectV2(condition=tfl.Equal(lhs=tested, rhs=zero), x=instead, y=otherwise):
            return tested is otherwise and splat(zero) == 0 and _is_never_zero(instead)
    return (array := contents(value)) is not None and bool(array.all())


@form("reads only a variable whose shape is static")
def reads_open_shape(op: tfl.ReadVariable) -> bool:
    """It copies the value into a result of the old shape. The default delegate does so even without a rank."""
    return op.type.static_shape is None


@form("divides floats in f64, so its floor may be one less")
def floors_wider_quotient(op: tfl.FloorDiv) -> bool:
    if not isinstance(op.type.element, FloatType):
        return False
    divisors = contents(op.rhs)
    return divisors is None or not (abs(np.frexp(divisors.astype(np.float64))[0]) == 0.5).all()


@form("adds a float step again and again, and so drifts")
def accumulates_rounding(op: tfl.Range) -> bool:
    return isinstance(op.type.element, FloatType) and not (_has_few_digits(op.start) and _has_few_digits(op.delta))


def _has_few_digits(value: Value) -> bool:
    if isinstance(value, tfl.Cast):
        return isinstance(value.input.type.element, IntegerType)
    return (number := splat(value)) is not None and number * _EXACT_STEPS % 1 == 0


@form("takes index 0 of an axis that is both shrunk and masked")
def masks_shrunk_axis(op: tfl.StridedSlice) -> bool:
    return bool(op.shrink_axis_mask & op.begin_mask & ~op.new_axis_mask & ~op.ellipsis_mask)


@form("needs an axis to move elements along")
def moves_nothing(op: tfl.Transpose | tfl.ReverseV2) -> bool:
    return op.operands[0].type.rank == 0 or op.operands[1].type.size == 0


@form("fails on a tensor with no elements")
def has_empty_operand(op: Op) -> bool:
    return op.op_name in _NEED_ELEMENTS and any(0 in (type.shape or ()) for type in op.operand_types)


@form("fails on a tensor with no elements, which one with an open size may be")
def may_unpack_nothing(op: tfl.Unpack) -> bool:
    shape = list(op.input.type.shape or [1])
    del shape[op.axis % len(shape)]
    return not all(shape)


@form("reverses only axes that are constant and adjacent")
def reverses_separate_axes(op: tfl.ReverseV2) -> bool:
    axes, rank = ints(op.axis), op.input.type.rank
    if axes is None or not rank:
        return axes is None and op.axis.type.size not in (0, 1)
    return any(b - a != 1 for a, b in pairwise(sorted(axis % rank for axis in axes)))


@form("crashes where an open size within what it reverses is 0")
def reverses_open_sizes(op: tfl.ReverseV2) -> bool:
    axes, shape = ints(op.axis), op.input.type.shape
    return bool(axes and shape and None in shape[min(axis % len(shape) for axis in axes) :])


@form("takes no scalar")
def searches_scalar(op: tfl.Where) -> bool:
    return op.condition.type.rank == 0


@form("lets an ellipsis cover an axis where none is left for it")
def has_empty_ellipsis(op: tfl.StridedSlice) -> bool:
    count, rank = op.begin.type.size, op.input.type.rank
    if count is None or rank is None or not op.ellipsis_mask & ((1 << count) - 1):
        return False
    return count - ((op.ellipsis_mask | op.new_axis_mask) & ((1 << count) - 1)).bit_count() >= rank


@form("counts an offset from where a negative or masked start falls")
def has_unsafe_offset(op: tfl.StridedSlice) -> bool:
    if not op.offset:
        return False
    starts, lengths = ints(op.begin), ints(op.end)
    if starts is None or lengths is None or op.begin_mask:
        return True
    return any(start < 0 or start + length < 0 for start, length in zip(starts, lengths, strict=True))


@form("needs segment ids that count up from 0 with no gap")
def may_skip_segments(op: tfl.SegmentSum) -> bool:
    ids = contents(op.segment_ids)
    return ids is None or bool(ids[:1].any() or (np.diff(ids) > 1).any())


@form("needs a block size for each axis between the first and the last")
def lacks_block_sizes(op: tfl.SpaceToBatchNd | tfl.BatchToSpaceNd) -> bool:
    rank, count = op.input.type.rank, op.block_shape.type.size
    return rank is not None and count not in (None, rank - 2)


@form("needs lengths that are powers of two")
def has_odd_length(op: tfl.RFFT2d) -> bool:
    return any(length.bit_count() != 1 for length in ints(op.fft_length) or ())


@form("starts from a state of zeros, and takes no other")
def has_first_state(op: tfl.Recurrent) -> bool:
    return not all(map(_starts_at_zero, op.states))


def _starts_at_zero(state: Value) -> bool:
    if not isinstance(state, Constant):
        return False
    # The values of a quantized state only tell it from the others, as do those of one that is marked as a variable.
    return state.contents is None or isinstance(state.type.element, UniformType) or not state.contents.any()
