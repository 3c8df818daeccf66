"""Slices, gathers and one-hot encodings that a simpler op can do."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl import Activation
from irtool.ir import Array, Constant, Op, Value, f32, i1, i8, i16, i32, i64, replace, ui8
from irtool.limits import MAX_LISTED_INTEGERS
from irtool.rewrite import ints, rule, splat
from irtool.rules.build.tfl import constant, pseudo_constant, reshape, shape_operand, transpose
from irtool.rules.query import is_determined, is_plain, lies_within, numbers, permutation, used_once

_GATHERED = (f32, i1, i8, ui8, i16, i32, i64)
_MAX_SLICE_RANK = 5
_MAX_WINDOW = 16
"""A sliding window takes two ops for each of its positions."""


@rule
def strided_slice_to_slice(op: tfl.StridedSlice) -> Value | None:
    """x[a:b:1] -> slice(x, a, b - a)"""
    begin, end, shape = ints(op.begin), ints(op.end), op.input.type.static_shape
    if begin is None or end is None or shape is None or not len(begin) == len(end) == len(shape) or not _is_range(op):
        return None
    if not all(0 <= start <= stop <= dim for start, stop, dim in zip(begin, end, shape, strict=True)):
        return None
    return tfl.Slice(op.input, constant(begin), constant(np.subtract(end, begin)))


@rule
def slice_by_offset(op: tfl.StridedSlice) -> Value | None:
    """x[a : a + c] -> x[a : c] {offset}, where a is not negative"""
    end, shape = op.end, op.begin.type.static_shape
    if not isinstance(end, tfl.Add | tfl.Sub) or not is_plain(end, tfl.Arithmetic) or end.lhs is not op.begin:
        return None
    if (step := numbers(end.rhs)) is None or shape is None or end.type is not op.begin.type or not _is_range(op):
        return None
    if not lies_within(op.begin, 0) or not lies_within(end, 0):  # LiteRT adds the offset after wrapping the start
        return None
    lengths = np.broadcast_to(step if isinstance(end, tfl.Add) else -step, shape)
    return replace(op, end=constant(lengths, end.type.element), offset=True) if (lengths >= 0).all() else None


def _is_range(op: tfl.StridedSlice) -> bool:
    masks = op.begin_mask, op.end_mask, op.ellipsis_mask, op.new_axis_mask, op.shrink_axis_mask
    return not any(masks) and not op.offset and splat(op.strides) == 1


@rule(retypes=True)
def shorten_top_k(op: tfl.TopKV2) -> Op | None:
    """top_k(x, k)[..., :n] -> top_k(x, n)"""
    whole, shapes = op.results[0].type.static_shape, set()
    for user in (user for result in op.results for user in result.uses):
        if not isinstance(user, tfl.Slice) or splat(user.begin) != 0:
            return None
        shapes.add(user.type.static_shape)
    if not whole or len(shapes) != 1 or not (shape := shapes.pop()) or shape[:-1] != whole[:-1] or shape == whole:
        return None
    shorter = replace(op, k=pseudo_constant(shape[-1], op.k.type.element))
    return shorter.typed(*(type.with_shape(shape) for type in op.result_types))


@rule
def gather_to_slices(op: tfl.GatherNd) -> Value | None:
    """gather_nd(x, [[a], [a + 1], ...]) -> x[a:...], and a sliding window -> a concatenation of such slices"""
    rows, shape = _row_indices(op.indices), op.params.type.shape
    if rows is None or not shape or shape[0] is None or rows.ndim not in (1, 2) or is_quantized(op.type):
        return None
    if rows.min() < 0 or rows.max() >= shape[0] or (np.diff(rows, axis=0) != 1).any() or len(shape) > _MAX_SLICE_RANK:
        return None
    sizes = (len(rows), *shape[1:])

    def run(start: int) -> Value:
        begin = constant([start] + [0] * (len(sizes) - 1))
        return tfl.Slice(op.params, begin, constant(shape_operand(sizes))).typed(op.type.with_shape(sizes))

    if rows.ndim == 1:
        return run(rows[0])
    width = rows.shape[1]
    if width > min(len(rows), _MAX_WINDOW) or (rows[0] != np.arange(width)).any() or not is_determined(sizes):
        return None
    columns = [reshape(run(start), (len(rows), 1, *shape[1:])) for start in rows[0]]
    return tfl.Concatenation(columns, axis=1, fused_activation_function=Activation.NONE)


@rule
def drop_scatter(op: tfl.ScatterNd) -> Value | None:
    """scatter_nd([[0], [1], ...], x, x's shape) -> x"""
    rows, shape = _row_indices(op.indices), op.updates.type.static_shape
    if rows is None or not shape or ints(op.shape) != shape:
        return None
    return op.updates if np.array_equal(rows, np.arange(shape[0])) else None


@rule
def recognize_upscaling(op: tfl.Transpose) -> Value | None:
    """each row of an image repeated, and then each column -> resize_nearest_neighbor"""
    match op.input:
        case tfl.GatherNd(tfl.Transpose(tfl.GatherNd(image) as rows) as turned) as columns:
            if permutation(turned) != (2, 1, 0, 3) or permutation(op) != (1, 2, 0, 3) or op.type.element is not f32:
                return None
            height, width = _repeated_length(rows), _repeated_length(columns)
            if height and width:
                batch_first = transpose(image, (1, 0, 2, 3))
                size = constant([height, width])
                return tfl.ResizeNearestNeighbor(batch_first, size, align_corners=False, half_pixel_centers=True)
    return None


def _repeated_length(op: tfl.GatherNd) -> int | None:
    """How many rows `op` gives, if it repeats each row equally often."""
    rows, shape = _row_indices(op.indices), op.params.type.shape
    if rows is None or not shape or not shape[0]:
        return None
    return len(rows) if np.array_equal(rows, np.arange(shape[0]).repeat(len(rows) // shape[0])) else None


def _row_indices(indices: Value) -> Array | None:
    """Constant indices into the first axis alone."""
    array = numbers(indices)
    if array is None or not 0 < array.size <= MAX_LISTED_INTEGERS:
        return None
    return array[..., 0] if array.ndim > 1 and array.shape[-1] == 1 else None


@rule
def gather_before_cast(op: tfl.Gather) -> Value | None:
    """gather(cast(x)) -> cast(gather(x)), unless the cast narrows"""
    cast = op.params
    if not isinstance(cast, tfl.Cast) or not used_once(cast):
        return None
    narrow = cast.input.type.element
    if narrow not in _GATHERED or narrow.dtype.itemsize > op.type.element.dtype.itemsize:
        return None
    return tfl.Cast(replace(op, params=cast.input).typed(op.type.with_element(narrow)))


@rule
def recognize_one_hot(op: tfl.Equal) -> Value | None:
    """x[..., None] == [0, 1, ...] -> one_hot(x)"""
    classes, shape = numbers(op.rhs), op.lhs.type.shape
    if classes is None or op.lhs.type.element is not i32 or not is_determined(shape) or len(shape) < 2:
        return None
    if shape[-1] != 1 or classes.size < 2 or not np.array_equal(classes, np.arange(classes.size)):
        return None
    return tfl.OneHot(reshape(op.lhs, shape[:-1]), constant(classes.size), constant(True, i1), constant(False, i1), -1)


@rule
def cast_one_hot(op: tfl.Cast) -> Value | None:
    """cast(one_hot(x, on, off)) -> one_hot(x, cast(on), cast(off))"""
    hot = op.input
    if not isinstance(hot, tfl.OneHot) or op.type.element not in (f32, i32, i64, i1):
        return None
    if not isinstance(hot.on_value, Constant) or not isinstance(hot.off_value, Constant):
        return None
    on, off = (tfl.Cast(each).typed(each.type.with_element(op.type.element)) for each in (hot.on_value, hot.off_value))
    return replace(hot, on_value=on, off_value=off)


@rule
def unpack_and_concatenate(op: tfl.Concatenation) -> Value | None:
    """concatenation(unpack(x, axis), axis) -> reshape(x)"""
    source, shape = op.values[0].defining_op if op.values else None, op.type.shape
    if not isinstance(source, tfl.Unpack) or source.results != op.operands or not is_plain(op, tfl.Concatenation):
        return None
    if not shape or not is_determined(shape) or op.type.element is not source.input.type.element:
        return None
    if op.axis % len(shape) != source.axis % (len(shape) + 1):
        return None
    return tfl.Reshape(source.input, pseudo_constant(shape_operand(shape)))
