"""LiteRT's few StableHLO kernels take types that their tfl kin lack, f64 above all.

The pass tries these last, and only on a type that the tfl kernel lacks. They load that dialect only when they fire.
"""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Op, Value, f64, i32, i64, op_class, ui32, ui64
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant
from irtool.rules.to_kernels.bounds import ends_of
from irtool.rules.to_kernels.building import IN_STABLEHLO, broadcast_operands, shape_vector, sizes_of
from irtool.semantics.window import Padding

_WIDE = f64, i64, ui64
_COMBINING = {
    tfl.UnsortedSegmentSum: tfl.Add,
    tfl.UnsortedSegmentProd: tfl.Mul,
    tfl.UnsortedSegmentMax: tfl.Maximum,
    tfl.UnsortedSegmentMin: tfl.Minimum,
}


def _counterpart(kind: type[Op]) -> type[Op]:
    found = op_class(IN_STABLEHLO[kind])
    assert found
    return found


@rule(on=IN_STABLEHLO, example=lambda x="2x3xf64", y="3xf64": tfl.Add(x, y))
def combine_doubles(op: Op) -> Value | None:
    """tfl.add(x, y) -> stablehlo.add(broadcast(x), broadcast(y)), and likewise for mul, maximum and minimum"""
    return _counterpart(type(op))(*broadcast_operands(op)) if op.type.element is f64 else None


def _scattered(start: Value, indices: Value, updates: Value, combine: type[Op]) -> Value:
    """The last axis of `indices` holds positions along the first axes of `start`."""
    from irtool.dialects import hlo
    from irtool.rules.build.hlo import body

    *batch, depth = indices.type.shape or ()
    indexed, window = tuple(range(depth or 0)), tuple(range(len(batch), updates.type.rank or 0))
    numbers = hlo.ScatterDimensions(window, indexed, (), (), indexed, len(batch))
    combiner = body(_counterpart(combine), [start.type.element] * 2)
    return hlo.Scatter([start], indices, [updates], combiner, numbers).typed(start.type)


@rule(example=lambda x="4x2xi64", ids="4xi32": tfl.UnsortedSegmentMax(x, ids, np.int32(3)))
def scatter_segments(op: tfl.UnsortedSegment) -> Value | None:
    """unsorted_segment_max(x, ids, n) -> scatter(fill(least), ids, x, maximum), and likewise for the others"""
    element, ids, combine = op.type.element, op.segment_ids, _COMBINING[type(op)]
    if element not in _WIDE or ids.type.rank is None or op.input.type.rank is None:
        return None
    least, greatest = ends_of(element, finite=True)
    neutral = {tfl.Add: 0, tfl.Mul: 1, tfl.Maximum: least, tfl.Minimum: greatest}[combine]
    shape = shape_vector([tfl.Reshape(op.num_segments, [1]), *sizes_of(op.input)[ids.type.rank :]])
    start = tfl.Fill(shape, constant(neutral, element)).typed(op.type)
    return _scattered(start, tfl.ExpandDims(ids, np.int32(-1)), op.input, combine)


@rule(example=lambda x="3x2xf64": tfl.ScatterNd([[1], [0], [1]], x, [4, 2]))
def scatter_into_zeros(op: tfl.ScatterNd) -> Value | None:
    """scatter_nd(indices, x, shape) -> scatter(fill(shape, 0), indices, x, add)"""
    if op.type.element is not f64 or op.updates.type.rank is None or not (op.indices.type.shape or [None])[-1]:
        return None
    return _scattered(tfl.Fill(op.shape, constant(0, f64)).typed(op.type), op.indices, op.updates, tfl.Add)


@rule(example=lambda x="1x4x5x2xi64": tfl.MaxPool2D(x, 2, 3, Padding.SAME, 1, 2))
def reduce_windows(op: tfl.MaxPool2D) -> Value | None:
    """max_pool(x) -> reduce_window(x, least, maximum), where the height and the width are known"""
    element, shape = op.type.element, op.input.type.shape
    if element not in (*_WIDE, i32, ui32) or shape is None or None in shape[1:3]:
        return None
    from irtool.dialects import hlo
    from irtool.rules.build.hlo import body

    edges = tuple(op.window.edges([size or 1 for size in shape], op.extent))
    least, combiner = constant(ends_of(element)[0], element), body(hlo.Maximum, [element] * 2)
    return hlo.ReduceWindow([op.input], [least], combiner, op.extent, tuple(op.window.strides), padding=edges)
