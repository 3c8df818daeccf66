"""Pending tf ops, from which rules build their results."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TypeAlias

import irtool.lazy_numpy as np
from irtool.dialects import tf, tfl
from irtool.ir import Block, Op, Region, TensorType, Type, Value, i32, i64, place
from irtool.lazy_numpy import ArrayLike
from irtool.rewrite import contents
from irtool.rules.build.tfl import constant, shape_operand
from irtool.semantics import Tensor, shaping
from irtool.semantics.elementwise import broadcast_shapes

Size: TypeAlias = int | Value
"""A number, or an i32 scalar that is computed."""

# Element types


def scalar_like(number: ArrayLike, like: Value) -> Value:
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


def bitcast(x: Value, element: Type) -> Value:
    """A last axis comes or goes where the widths differ."""
    if x.type.element is element:
        return x
    bits = Tensor(element, None) if x.type.rank is None else shaping.bitcast(Tensor.of_type(x.type), element)
    return tf.Bitcast(x).typed(bits.type)


# Sizes


def shape_of(x: Value, element: Type = i32) -> Value:
    if x.type.static_shape is not None:
        return constant(x.type.static_shape, element)
    return tf.Shape(x).typed(TensorType((x.type.rank,), element))


def size_along(x: Value, axis: int) -> Value:
    """The size of one axis of a ranked tensor, as a scalar."""
    return as_scalar(sizes_of(x)[axis])


def sizes_of(x: Value) -> list[Size]:
    """The sizes of a ranked tensor."""
    shape = shape_of(x)
    return [
        tf.StridedSlice(shape, constant([axis]), constant([axis + 1]), constant([1]), shrink_axis_mask=1)
        if size is None
        else size
        for axis, size in enumerate(x.type.shape or ())
    ]


def as_scalar(size: Size) -> Value:
    return size if isinstance(size, Value) else constant(size)


def product(*sizes: Size) -> Size:
    fixed = math.prod(size for size in sizes if not isinstance(size, Value))
    factors = [size for size in sizes if isinstance(size, Value)]
    return reduce(tf.Mul, factors + [constant(fixed)] * (fixed != 1)) if factors else fixed


def vector(sizes: Sequence[Size]) -> Value:
    fixed = [size for size in sizes if not isinstance(size, Value)]
    return constant(fixed) if len(fixed) == len(sizes) else tf.Pack(list(map(as_scalar, sizes)))


def up_to(count: Size) -> Value:
    """0, 1, ..., count - 1"""
    return tf.Range(constant(0), as_scalar(count), constant(1))


def positions(x: Value, axis: int) -> Value:
    return up_to(sizes_of(x)[axis])


# Moving elements


def filled(shape: Sequence[Size], value: Value) -> Value:
    return tf.Fill(vector(shape), value).typed(value.type.with_shape(_known(shape)))


def broadcast(x: Value, y: Value) -> tuple[Value, Value]:
    """Both in their common shape."""
    if x.type.shape == y.type.static_shape is not None:
        return x, y
    sizes = tf.BroadcastArgs(shape_of(x), shape_of(y))
    shape = Tensor(i32, broadcast_shapes(Tensor.of_type(x.type).shape, Tensor.of_type(y.type).shape)).type.shape
    return tf.BroadcastTo(x, sizes).typed(x.type.with_shape(shape)), tf.BroadcastTo(y, sizes).typed(
        y.type.with_shape(shape)
    )


def transpose(x: Value, permutation: Sequence[int]) -> Value:
    if list(permutation) == sorted(permutation):
        return x
    shape = x.type.shape if x.type.shape and x.type.rank == len(permutation) else (None,) * len(permutation)
    return tf.Transpose(x, tf.const(permutation, i32)).typed(x.type.with_shape(shape[axis] for axis in permutation))


def reshape(x: Value, shape: Sequence[Size | None]) -> Value:
    """At most one size may be None, which stands for what the others leave."""
    known = _known(shape)
    if known == (None,) and x.type.size is not None:
        known = (x.type.size,)
    if known.count(None) > (0 not in known) and any(isinstance(size, Value) for size in shape):
        operand = vector([-1 if size is None else size for size in shape])
    else:
        sizes = shape_operand(known)
        operand = tf.const(sizes, i32 if sizes.max(initial=0) < 1 << 31 else i64)
    return tf.Reshape(x, operand).typed(x.type.with_shape(known))


def _known(shape: Sequence[Size | None]) -> tuple[int | None, ...]:
    return tuple(None if isinstance(size, Value) else size for size in shape)


def expanded(x: Value, *axes: int) -> Value:
    """`x` with axes of size 1, which are added one by one."""
    return reduce(lambda x, axis: tf.ExpandDims(x, constant(axis)), axes, x)


def sliced(x: Value, axis: int, start: int = 0, stop: int | None = None, step: int = 1) -> Op:
    """x[start:stop:step] along one axis of a ranked tensor."""
    rank = x.type.rank or 1
    axis, every = axis % rank, (1 << rank) - 1
    begin, end, strides = [0] * rank, [0] * rank, [1] * rank
    begin[axis], end[axis], strides[axis] = start, stop or 0, step
    others = every & ~(1 << axis)
    bounds = constant(begin), constant(end), constant(strides)
    return tf.StridedSlice(x, *bounds, begin_mask=others, end_mask=every if stop is None else others)


def padded(x: Value, edges: Mapping[int, tuple[Size, Size]], fill: float = 0) -> Value:
    """A ranked tensor with so many elements before and after each axis that `edges` names."""
    rank = x.type.rank or 0
    sizes = [size for axis in range(rank) for size in edges.get(axis, edges.get(axis - rank, (0, 0)))]
    if not any(sizes):
        return x
    paddings = tf.Reshape(vector(sizes), constant([rank, 2]))
    result = tf.PadV2(x, paddings, scalar_like(fill, x)) if fill else tf.Pad(x, paddings)
    grown = zip(x.type.shape or (), _known(sizes[::2]), _known(sizes[1::2]), strict=True)
    return result.typed(x.type.with_shape(None if None in each else sum(filter(None, each)) for each in grown))


def gathered(x: Value, indices: Value, axis: int = 0, batch_dims: int = 0) -> Op:
    return tf.GatherV2(x, indices, constant(axis), batch_dims=batch_dims)


def joined(parts: Sequence[Value], axis: int) -> Value:
    return tf.ConcatV2(parts, constant(axis)) if parts[1:] else parts[0]


def unstacked(x: Value, count: int) -> Sequence[Value]:
    """The `count` slices along the last axis."""
    return tf.Unpack(x, axis=-1).typed(*[x.type.with_shape(x.type.shape and x.type.shape[:-1])] * count).results


# Loops


def repeated(count: Size, state: Sequence[Value], step: Callable[..., Sequence[Value]]) -> Sequence[Value]:
    """`state` after `state = step(i, *state)` for each i below `count`. `step` may read only its arguments."""
    initial = constant(0), as_scalar(count), *state
    types = [each.type for each in initial]
    cond, body = Block(types), Block(types)
    turn, limit, *carried = body.arguments
    place([tfl.Yield([tf.Less(*cond.arguments[:2])])], cond)
    place([tfl.Yield([tf.AddV2(turn, constant(1)), limit, *step(turn, *carried)])], body)
    return tfl.While(initial, Region(cond), Region(body), is_stateless=True).typed(*types).results[2:]
