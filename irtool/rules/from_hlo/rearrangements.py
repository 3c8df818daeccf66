"""Mirror pads and nearest-neighbour resizes, which exporters write as slices or as gathers by constants."""

from collections.abc import Iterator
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Array, Value, i32
from irtool.rewrite import contents, ints, rule, splat
from irtool.rules.from_hlo.building import relayout, shape, span
from irtool.rules.query import is_float, used_once
from irtool.semantics import Tensor


def _step(value: Value, axis: int) -> tuple[Value, Array] | None:
    """The operand, and which of its elements along `axis` the op takes, if it leaves the other axes alone."""
    x = value.operands[0] if isinstance(value, tf.TFOp) and value.operands else value
    if x is value or x.type.rank != value.type.rank or (size := shape(x)[axis]) is None:
        return None
    others, every = [each for each in range(len(shape(x))) if each != axis], np.arange(size)
    match value:
        case tf.Slice(_, begin, extent) if (starts := ints(begin)) and (counts := ints(extent)):
            if all(starts[each] == 0 and counts[each] in (-1, shape(x)[each]) for each in others):
                return x, every[starts[axis] :][: None if counts[axis] < 0 else counts[axis]]
        case tf.ReverseV2(_, axes) if ints(axes) == (axis,):
            return x, every[::-1]
        case tf.GatherV2(_, places, along, batch_dims=0) if splat(along) == axis and contents(places) is not None:
            return x, np.asarray(contents(places))
        case tf.MirrorPad(_, paddings) if (edges := contents(paddings)) is not None and not edges[others].any():
            return x, np.pad(every, edges[axis], value.mode.lower())  # type: ignore[call-overload]
    return None


def _origins(value: Value, axis: int) -> Iterator[tuple[Value, Array]]:
    """`value`, and each earlier tensor of which it is a selection along `axis`."""
    found: tuple[Value, Array] | None = value, np.arange(shape(value)[axis] or 0)
    while found:
        yield found
        step = _step(found[0], axis)
        found = step and (step[0], step[1][found[1]])


def _mirrored(x: Value, axis: int, taken: Array) -> Value | None:
    """The MirrorPad that takes these elements of `x`."""
    size = shape(x)[axis] or 0
    if not 1 < size < len(taken) <= 3 * size:
        return None
    for low in np.flatnonzero(taken == 0).tolist():
        edges = (low, len(taken) - size - low)
        for mode, most in (("REFLECT", size - 1), ("SYMMETRIC", size)):
            if min(edges) >= 0 and max(edges) <= most and (np.pad(np.arange(size), edges, mode.lower()) == taken).all():  # type: ignore[call-overload]
                paddings = [edges if each == axis else (0, 0) for each in range(len(shape(x)))]
                return tf.MirrorPad(x, tf.const(paddings, i32), mode=mode)
    return None


@rule(example=lambda x="2x4xf32": tf.ConcatV2([tf.ReverseV2(tf.Slice(x, [0, 1], [2, 2]), [1]), x], np.int32(1)))
def mirror_slices(op: tf.ConcatV2) -> Value | None:
    """concat(reverse(x[1:n]), x) -> MirrorPad(x), and likewise at the end"""
    *pieces, along = op.operands
    if (axis := splat(along)) is None or axis < 0 or not all(each.type.rank and shape(each)[axis] for each in pieces):
        return None
    origins = [dict(_origins(each, axis)) for each in pieces]
    for x in origins[0]:
        if all(x in each for each in origins) and (
            padded := _mirrored(x, axis, np.concatenate([each[x] for each in origins]))
        ):
            return padded
    return None


@rule(example=lambda x="2x3xf32": tf.GatherV2(x, [1, 0, 1, 2, 1], np.int32(1)))
def gather_in_order(op: tf.GatherV2) -> Value | None:
    """gather(x, [1, 2, 3]) -> x[1:4], and gather(x, [1, 0, 1, 2, 1]) -> MirrorPad(x)"""
    if (step := _gathered(op)) is None:
        return None
    x, axis, taken = step
    steps = set(np.diff(taken).tolist()) or {1}
    if len(steps) == 1 and min(steps) > 0 and len(taken) and 0 <= taken[0] <= taken[-1] < (shape(x)[axis] or 0):
        return span(x, axis, int(taken[0]), len(taken), *steps)
    return _mirrored(x, axis, taken)


def _gathered(op: Value) -> tuple[Value, int, Array] | None:
    axis = splat(op.axis) if isinstance(op, tf.GatherV2) else None
    step = _step(op, axis) if axis is not None and 0 <= axis < len(shape(op)) else None
    return step and (step[0], axis, step[1])  # type: ignore[return-value]


@rule(
    example=lambda x: tf.MirrorPad(tf.MirrorPad(x, [[1, 0], [0, 0]], mode="REFLECT"), [[0, 0], [2, 1]], mode="REFLECT")
)
def merge_mirror_pads(op: tf.MirrorPad) -> Value | None:
    """MirrorPad(MirrorPad(x)) -> MirrorPad(x), where they pad different axes"""
    inner = op.input
    if not isinstance(inner, tf.MirrorPad) or inner.mode != op.mode or not used_once(inner):
        return None
    first, second = contents(inner.paddings), contents(op.paddings)
    if first is None or second is None or (first.any(axis=1) & second.any(axis=1)).any():
        return None
    return tf.MirrorPad(inner.input, tf.const(first + second, i32), mode=op.mode)


@rule(example=lambda x="1x2x2x3xf32": tf.GatherV2(tf.GatherV2(x, [0, 0, 1, 1], np.int32(1)), [0, 0, 1], np.int32(2)))
def resize_by_gathers(op: tf.GatherV2) -> Value | None:
    """gather(gather(image, rows), columns) -> ResizeNearestNeighbor(image), between transposes"""
    second = _gathered(op) if op.type.rank == 4 and is_float(op) else None
    if second is None or (first := _gathered(second[0])) is None or first[1] == second[1] or not second[0].has_one_use:
        return None
    x, taken = first[0], dict(sorted([first[1:], second[1:]], key=lambda pair: pair[0]))
    batch, channels = (axis for axis in range(4) if axis not in taken)
    order, (rows, columns) = [batch, *taken, channels], taken.values()
    if batch != 0 or not len(rows) or not len(columns):
        return None
    sizes: list[Any] = [shape(x)[axis] for axis in taken]
    places = Tensor.of(np.arange(np.prod(sizes)).reshape(1, *sizes, 1))
    for corners, centers in ((False, False), (False, True), (True, False)):
        size = tf.const([len(rows), len(columns)], i32)
        resized = tf.ResizeNearestNeighbor(
            relayout(x, range(4), order), size, align_corners=corners, half_pixel_centers=centers
        )
        if (
            resized.evaluate([places, Tensor.of_value(size)])[0].data[0, :, :, 0] == rows[:, None] * sizes[1] + columns
        ).all():
            return relayout(resized, order, range(4))
    return None
