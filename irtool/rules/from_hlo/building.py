"""Pending tf ops that rearrange a ranked tensor. Each is left out where it would change nothing."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Shape, Type, Value, i32
from irtool.rules.build.tf import Size, as_scalar, product, reshape, sizes_of, sliced, transpose, up_to, vector
from irtool.rules.build.tfl import shape_operand
from irtool.rules.query import is_determined

Edges = Sequence[Sequence[Any]]


def shape(x: Value) -> Shape:
    return x.type.shape or ()


def indices(values: Any) -> Value:
    return tf.const(np.array(values, np.int64))


def relayout(x: Value, source: Sequence[Any], target: Sequence[Any]) -> Value:
    """From one order of labelled axes to another."""
    return transpose(x, [source.index(label) for label in target])


def with_unit_axes(x: Value, axes: Sequence[int]) -> Value:
    """`x` with axes of size 1, which are the ascending `axes` of the result."""
    target = list(shape(x))
    for axis in axes:
        target.insert(axis, 1)
    if axes and is_determined(tuple(target)):
        return reshape(x, target)
    for axis in axes:
        x = tf.ExpandDims(x, indices(axis))
    return x


def without_axes(x: Value, axes: Sequence[int]) -> Value:
    """`x` without `axes`, which are of size 1."""
    if not axes:
        return x
    kept = tuple(size for axis, size in enumerate(shape(x)) if axis not in axes)
    return reshape(x, kept) if is_determined(kept) else tf.Squeeze(x, tuple(axes))


def with_rank(x: Value, rank: int) -> Value:
    """`x` without the axes past `rank`, which are of size 1."""
    return without_axes(x, range(rank, len(shape(x))))


def minus(size: Size, less: Size) -> Size:
    if isinstance(size, int) and isinstance(less, int):
        return size - less
    return size if less == 0 else tf.Sub(as_scalar(size), as_scalar(less))


def as_shape(sizes: Sequence[Size | None]) -> Shape:
    return tuple(size if isinstance(size, int) else None for size in sizes)


def regrouped(x: Value, groups: Sequence[Sequence[int]]) -> Value:
    """`x` with one axis for each group of its axes."""
    sizes, moved = sizes_of(x), transpose(x, [axis for group in groups for axis in group])
    if all(len(group) == 1 for group in groups):
        return moved
    return reshape(moved, [product(*(sizes[axis] for axis in group)) for group in groups])


def broadcast_to(x: Value, sizes: Sequence[Size]) -> Value:
    if x.type.static_shape == as_shape(sizes):
        return x
    return tf.BroadcastTo(x, vector(sizes)).typed(x.type.with_shape(as_shape(sizes)))


def aligned(x: Value, axes: Sequence[int], rank: int) -> Value:
    """`x` in the form in which NumPy's broadcasting takes its axes to `axes` of a result of `rank`."""
    first = min(axes, default=rank)
    added = [axis - first for axis in range(first, rank) if axis not in axes]
    return with_unit_axes(transpose(x, np.argsort(axes).tolist()), added)


def counting(size: Size, axis: int, rank: int) -> Value:
    """0, 1, ... up to `size`, aligned with `axis` of a result of `rank`."""
    if isinstance(size, int):
        return tf.const(np.arange(size).reshape(size, *[1] * (rank - axis - 1)), i32)
    return aligned(up_to(size), [axis], rank)


def span(x: Value, axis: int, start: int, count: int, step: int = 1) -> Value:
    """`count` elements along `axis`."""
    return x if count == shape(x)[axis] else sliced(x, axis, start, start + (count - 1) * step + 1, step)


def sizes_from(x: Value, factors: Sequence[int], offsets: Sequence[int], element: Type = i32) -> Value:
    """shape(x) * factors + offsets"""
    if None not in (size for size, factor in zip(shape(x), factors, strict=True) if factor):
        return tf.const(np.multiply([size or 0 for size in shape(x)], factors) + offsets, element)
    sizes: Value = tf.Shape(x).typed(x.type.with_shape([len(factors)]).with_element(element))
    sizes = tf.Mul(sizes, tf.const(factors, element))
    return tf.AddV2(sizes, tf.const(offsets, element)) if any(offsets) else sizes


def cropped(x: Value, edges: Edges) -> Value:
    """`x` without what the negative `edges` cut."""
    starts, ends = ([max(-pair[side], 0) for pair in edges] for side in (0, 1))
    if not any(starts + ends):
        return x
    kept = [
        None if size is None else size - start - end for size, start, end in zip(shape(x), starts, ends, strict=True)
    ]
    if all(size is not None or not end for size, end in zip(kept, ends, strict=True)):
        return tf.Slice(x, indices(starts), indices(shape_operand(kept))).typed(x.type.with_shape(kept))
    to_the_end = sum((end == 0) << axis for axis, end in enumerate(ends))
    limits, steps = indices(np.negative(ends)), indices([1] * len(ends))
    return tf.StridedSlice(x, indices(starts), limits, steps, end_mask=to_the_end).typed(x.type.with_shape(kept))


def padded(x: Value, edges: Edges, value: Value | None = None) -> Value:
    """`value`, or zero, before and after each axis. Negative edges cut."""
    if (added := np.maximum(edges, 0)).any():
        x = tf.Pad(x, indices(added)) if value is None else tf.PadV2(x, indices(added), value)
    return cropped(x, edges)


def spread(x: Value, steps: Sequence[int], value: Value | None = None) -> Value:
    """`x` with `value`, or zero, after each element, until they stand `steps` apart."""
    for axis, step in enumerate(steps):
        if step > 1:
            factors = [step if each == axis else 1 for each in range(len(steps))]
            target = [size and size * factor for size, factor in zip(shape(x), factors, strict=True)]
            gaps = [(0, step - 1 if each == axis + 1 else 0) for each in range(len(steps) + 1)]
            filled = padded(with_unit_axes(x, [axis + 1]), gaps, value)
            x = tf.Reshape(filled, sizes_from(x, factors, [0] * len(steps))).typed(x.type.with_shape(target))
    return x


def after_spreading(edges: Edges, steps: Sequence[int]) -> list[tuple[int, int]]:
    """`edges`, less what `spread` puts after the last element."""
    return [(low, high - step + 1) for (low, high), step in zip(edges, steps, strict=True)]
