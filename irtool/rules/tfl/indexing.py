"""Slices, gathers and one-hot encodings that a simpler op can do."""

from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, Constant, Op, Value, f32, i1, i8, i16, i32, i64, replace, ui8
from irtool.limits import MAX_LISTED_INTEGERS
from irtool.rewrite import equation, ints, rule, splat
from irtool.rewrite.equations import Anything, Captured, Const, Integer, Like, Sides, computed, where
from irtool.rules.build.tfl import constant, pseudo_constant, reshape, shape_operand, transpose
from irtool.rules.query import is_determined, is_plain, numbers, permutation

_GATHERED = (f32, i1, i8, ui8, i16, i32, i64)
_MAX_SLICE_RANK = 5
_MAX_WINDOW = 16
"""A sliding window takes two ops for each of its positions."""


@rule(example=lambda x: tfl.StridedSlice(x, [0, 1], [2, 3], [1, 1], 0, 0, 0, 0, 0, False))
def strided_slice_to_slice(op: tfl.StridedSlice) -> Value | None:
    """x[a:b:1] -> slice(x, a, b - a)"""
    begin, end, shape = ints(op.begin), ints(op.end), op.input.type.static_shape
    if begin is None or end is None or shape is None or not len(begin) == len(end) == len(shape):
        return None
    masks = op.begin_mask, op.end_mask, op.ellipsis_mask, op.new_axis_mask, op.shrink_axis_mask
    if any(masks) or op.offset or splat(op.strides) != 1:
        return None
    if not all(0 <= start <= stop <= dim for start, stop, dim in zip(begin, end, shape, strict=True)):
        return None
    return tfl.Slice(op.input, constant(begin), constant(np.subtract(end, begin)))


@rule(retypes=True, example=lambda x: tfl.Slice(tfl.TopKV2(x, constant(3)).results[0], [0, 0], [2, 1]))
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


@rule(example=lambda x="4x3xf32": (tfl.GatherNd(x, [[1], [2]]), tfl.GatherNd(x, [[[0], [1]], [[1], [2]]])))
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
    return tfl.Concatenation(columns, axis=1)


def _are_all_rows(indices: Value, x: Value, shape: Array) -> bool:
    rows = _row_indices(indices)
    fits = rows is not None and shape.shape == (x.type.rank,) and tuple(shape) == x.type.shape and x.type.rank != 0
    return fits and np.array_equal(rows, np.arange(shape[0]))


@equation(example=lambda x: tfl.ScatterNd([[0], [1]], x, [2, 3]))
def drop_scatter(indices: Anything, x: Anything, shape: Const) -> Sides:
    return tfl.ScatterNd(indices, x, shape), x, where(_are_all_rows, indices, x, shape)


def _upscaled(x: Any = "2x1x3x1xf32") -> Value:
    rows = tfl.GatherNd(x, [[0], [0], [1], [1]])
    return transpose(tfl.GatherNd(transpose(rows, [2, 1, 0, 3]), [[0], [1], [2]]), [1, 2, 0, 3])


@rule(example=_upscaled)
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


@equation
def reverse_twice(x: Anything, axes: Annotated[Const, Like([0], [-1])]) -> Sides:
    return tfl.ReverseV2(tfl.ReverseV2(x, axes), axes), x


def _widens(x: Value, cast: Value) -> bool:
    return x.type.element in _GATHERED and x.type.element.dtype.itemsize <= cast.type.element.dtype.itemsize


@equation(example=lambda x, y="2x3xi8": tfl.Gather(tfl.Cast(y).typed(x.type), [1, 1], 0))
def gather_before_cast(x: Anything, indices: Anything, axis: Captured, batch: Captured, type: Captured) -> Sides:
    old = tfl.Gather(cast := tfl.Cast(x), indices, axis, batch).typed(type)
    narrow = tfl.Gather(x, indices, axis, batch).typed(type.with_element(x.type.element))
    return old, tfl.Cast(narrow), where(_widens, x, cast)


def _are_classes(x: Value, classes: Array) -> bool:
    is_column = is_determined(shape := x.type.shape) and len(shape) > 1 and shape[-1] == 1
    return is_column and classes.size > 1 and np.array_equal(classes, np.arange(classes.size))


@equation
def recognize_one_hot(x: Annotated[Integer, i32, Like("?x1xi32")], classes: Annotated[Const, Like([0, 1, 2])]) -> Sides:
    new = tfl.OneHot(computed(reshape, x, x.type.shape[:-1]), classes.size, True, False, -1)
    return tfl.Equal(x, classes), new, where(_are_classes, x, classes)


@rule(example=lambda x, i="2xi32": tfl.Cast(tfl.OneHot(i, 3, True, False, -1)).typed(x.type))
def cast_one_hot(op: tfl.Cast) -> Value | None:
    """cast(one_hot(x, on, off)) -> one_hot(x, cast(on), cast(off))"""
    match op.input:
        case tfl.OneHot(_, _, Constant() as on, Constant() as off) as hot if op.type.element in (f32, i32, i64, i1):
            cast = [tfl.Cast(each).typed(each.type.with_element(op.type.element)) for each in (on, off)]
            return replace(hot, on_value=cast[0], off_value=cast[1])
    return None


@rule(example=lambda x: tfl.Concatenation(tfl.Unpack(x, 2, 0).results, 0))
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
