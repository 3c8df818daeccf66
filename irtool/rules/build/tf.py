"""Pending tf ops, from which rules build their results."""

import math
from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects import tf, tfl
from irtool.ir import Type, Value, i32, i64
from irtool.ir.elements import compact
from irtool.rules.build.tfl import constant, shape_operand
from irtool.rewrite import contents


def scalar_like(number: float, like: Value) -> Value:
    """`number` in the element type of `like`."""
    return tf.const(np.asarray(number, like.type.element.dtype), like.type.element)


def as_i32(indices: Value) -> Value:
    """Constants saturate, so that a bound such as 2^63 - 1 still means "to the end"."""
    if indices.type.element is i32:
        return indices
    if (array := contents(indices)) is not None:
        return constant(np.clip(array.astype(np.int64), -(1 << 31), (1 << 31) - 1))
    return tfl.Cast(indices).typed(indices.type.with_element(i32))


def as_type(x: Value, type: Type) -> Value:
    return x if x.type is type else tf.Cast(x, Truncate=False).typed(type)


def cast(x: Value, element: Type) -> Value:
    return as_type(x, x.type.with_element(element))


def transposed(x: Value, permutation: Sequence[int]) -> Value:
    if list(permutation) == sorted(permutation):
        return x
    shape = x.type.shape if x.type.shape and x.type.rank == len(permutation) else (None,) * len(permutation)
    return tf.Transpose(x, tf.const(permutation, i32)).typed(x.type.with_shape(shape[axis] for axis in permutation))


def reshaped(x: Value, shape: Sequence[int | None]) -> Value:
    """At most one size may be None."""
    sizes = shape_operand(shape)
    element = i32 if sizes.max(initial=0) < 1 << 31 else i64
    return tf.Reshape(x, tf.const(sizes, element)).typed(x.type.with_shape(shape))


def shape_of(x: Value, element: Type = i32) -> Value:
    if x.type.static_shape is not None:
        return constant(x.type.static_shape, element)
    return tf.Shape(x).typed(x.type.with_shape([x.type.rank]).with_element(element))


def size_along(x: Value, axis: int) -> Value:
    """The size of one axis of a ranked tensor, as a scalar."""
    shape = x.type.shape or ()
    if (size := shape[axis]) is not None:
        return constant(size)
    axis %= len(shape)
    return tf.StridedSlice(shape_of(x), constant([axis]), constant([axis + 1]), constant([1]), shrink_axis_mask=1)


