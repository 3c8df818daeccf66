"""Primitives that make vectors of numbers: ranges, and the results of arithmetic on shapes."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, FloatType
from irtool.semantics.elementwise import broadcast_shapes, same_shape
from irtool.semantics.operands import common_length, entries, scalar, target_shape
from irtool.semantics.shaping import single
from irtool.semantics.tensor import ShapeError, Tensor, as_sizes, derive
from irtool.symbolic import Dim, ceil_div, provably_differ, provably_le, unknown


def arange(start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    start, limit, delta = single(start, "'start'"), single(limit, "'limit'"), single(delta, "'delta'")
    count = (_float_steps if isinstance(start.element, FloatType) else _integer_steps)(start, limit, delta)

    def kernel(first: Array, step: Array) -> Any:
        return first + np.arange(count).astype(step.dtype) * step  # type: ignore[arg-type]

    return derive(start.element, [count], kernel, start, delta, on_dims=kernel)


def _integer_steps(*operands: Tensor) -> Dim:
    start, limit, delta = (scalar(each, "a bound") for each in operands)
    if not provably_differ(delta, 0) and delta != 0:
        return unknown()
    distance, step = (limit - start, delta) if provably_le(0, delta) else (start - limit, -delta)
    if step == 0 or provably_le(distance, -1):
        raise _never_arrives(start, limit, delta)
    return as_sizes([ceil_div(distance, step)])[0]


def _float_steps(*operands: Tensor) -> Dim:
    if not all(each.is_concrete for each in operands):
        return unknown()
    start, limit, delta = (each.data for each in operands)
    with np.errstate(all="ignore"):
        steps = float((limit - start) / delta)
    if not 0 <= steps < math.inf:
        raise _never_arrives(start, limit, delta)
    return math.ceil(steps)


def _never_arrives(start: object, limit: object, delta: object) -> ShapeError:
    return ShapeError(f"cannot get from {start} to {limit} in steps of {delta}")


def linspace(start: Tensor, stop: Tensor, count: Dim) -> Tensor:
    if provably_le(count, 0):
        raise ShapeError(f"needs a positive number of values, but has {count}")

    def kernel(first: Array, last: Array) -> Any:
        return np.linspace(float(first), float(last), count)  # type: ignore[arg-type]

    return derive(start.element, as_sizes([count]), kernel, single(start, "'start'"), single(stop, "'stop'"))


def broadcast_extents(a: Tensor, b: Tensor) -> Tensor:
    """The shape that the shapes `a` and `b` broadcast to."""
    shape = broadcast_shapes(*(target_shape(each.with_rank(1, "a shape")) for each in (a, b)))
    return Tensor(a.element, [unknown()]) if shape is None else Tensor.of_dims(shape, a.element)


def broadcast_axes(a: Tensor, b: Tensor) -> list[Tensor]:
    """For each of the shapes `a` and `b`, the axes of their broadcast along which its size is 1."""
    first, second = (target_shape(each.with_rank(1, "a shape")) for each in (a, b))
    result = broadcast_shapes(first, second)
    if first is not None and first == second:
        return [Tensor.of_dims((), a.element)] * 2
    if first is None or second is None or result is None or not all(map(_decides_unit, first + second)):
        return [Tensor(a.element, [unknown()]) for _ in range(2)]
    if len(first) == len(second) and not any(map(provably_differ, first, second)):
        return [Tensor(a.element, [unknown()]) for _ in range(2)]
    aligned = [(1,) * (len(result) - len(shape)) + shape for shape in (first, second)]
    return [Tensor.of_dims([axis for axis, dim in enumerate(shape) if dim == 1], a.element) for shape in aligned]


def _decides_unit(dim: Dim) -> bool:
    return dim == 1 or provably_differ(dim, 1)


def concat_offsets(axis: Dim, shapes: Sequence[Tensor]) -> list[Tensor]:
    """Where each tensor of `shapes` starts in their concatenation."""
    rank = common_length(*(shape.with_rank(1, "a shape") for shape in shapes))
    if rank is None or not isinstance(axis, int):
        return [Tensor(shape.element, [unknown() if rank is None else rank]) for shape in shapes]
    sizes = [entries(shape, "each shape", rank) for shape in shapes]
    axis = Tensor(shapes[0].element, sizes[0]).axis(axis)
    same_shape([each[:axis] + each[axis + 1 :] for each in sizes], f"the shapes off axis {axis}")
    starts = accumulate((each[axis] for each in sizes[:-1]), initial=0)
    return [Tensor.of_dims([start * (each == axis) for each in range(rank)], shapes[0].element) for start in starts]
