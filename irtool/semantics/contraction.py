"""Matrix products."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, Type
from irtool.semantics.elementwise import broadcast_shapes
from irtool.semantics.requirements import count_multiply_accumulates, divide_evenly, unify
from irtool.semantics.state import is_running
from irtool.semantics.tensor import ShapeError, Tensor, derive, product, spell
from irtool.symbolic import unknown

AxisPairs = tuple[Sequence[int], Sequence[int]]


def widened(array: Array) -> Array:
    """`array` in a dtype fit to accumulate in."""
    if array.dtype.kind in "biu":
        return array.astype(np.int64)
    return array.astype(np.float32) if array.dtype.itemsize < 4 else array


def matmul(
    a: Tensor, b: Tensor, transpose_a: bool = False, transpose_b: bool = False, element: Type | None = None
) -> Tensor:
    """Multiply the last two axes, and broadcast the others."""
    if a.rank < 2 or b.rank < 2:
        raise ShapeError(f"needs operands of rank 2 or more, but they are {spell(a.shape)} and {spell(b.shape)}")
    rows, inner_a = a.dims[-2:][:: -1 if transpose_a else 1]
    inner_b, columns = b.dims[-2:][:: -1 if transpose_b else 1]
    inner = unify(inner_a, inner_b, f"the contracted sizes of {spell(a.shape)} and {spell(b.shape)}")
    shape = (*(broadcast_shapes(a.dims[:-2], b.dims[:-2]) or ()), rows, columns)
    count_multiply_accumulates(product(shape) * inner)

    def kernel(x: Array, y: Array) -> Any:
        return widened(x.swapaxes(-1, -2) if transpose_a else x) @ widened(y.swapaxes(-1, -2) if transpose_b else y)

    return derive(element or a.element, shape, kernel, a, b)


def dense(x: Tensor, weights: Tensor, keep_rank: bool = True) -> Tensor:
    """Multiply by the transpose of `weights`: along the last axis of `x`, or else after cutting `x` into rows."""
    units, depth = weights.with_rank(2, "a filter").dims
    if x.shape is None:
        return Tensor(x.element, None if keep_rank else (unknown(), units))
    keep_rank = keep_rank or (depth == 0 and x.rank == 2)  # no elements could tell the number of rows
    if keep_rank:
        depth = unify(x.dims[x.axis(-1)], depth, "the last sizes of input and filter")
    shape: Any = (*(x.dims[:-1] if keep_rank else [divide_evenly(x.size, depth, "the input's size")]), units)
    count_multiply_accumulates(product(shape) * depth)

    def kernel(array: Array, matrix: Array) -> Any:
        rows = widened(array).reshape(math.prod(shape[:-1]), matrix.shape[1])
        exactly = folds and rows.dtype == np.float32
        return (_exact_products(rows, matrix) if exactly else rows @ widened(matrix).T).reshape(shape)

    folds = not is_running()
    return derive(x.element, shape, kernel, x, weights)


def _exact_products(rows: Array, others: Array) -> Array:
    """`rows @ others.T` for float32, in which no term is lost beside large ones that then cancel."""
    a, b = rows.astype(np.float64), others.astype(np.float64)
    sums, errors = a @ b.T, abs(a) @ abs(b).T * (a.shape[1] * 2.0**-53)
    least_terms = np.outer(*(abs(each).min(1, where=each != 0, initial=np.inf) for each in (a, b)))
    for i, j in np.argwhere(np.isfinite(errors) & (errors > np.maximum(abs(sums), least_terms) * 2.0**-24)):
        sums[i, j] = math.fsum(a[i] * b[j])
    return sums


def dot_general(
    a: Tensor, b: Tensor, contracted: AxisPairs, batch: AxisPairs = ((), ()), element: Type | None = None
) -> Tensor:
    """The result's axes are the batch's, then the rest of `a`, then the rest of `b`."""

    def paired(pairs: AxisPairs, what: str) -> list[Any]:
        if len(pairs[0]) != len(pairs[1]):
            raise ShapeError(f"needs as many {what} axes on each side, but has {list(pairs[0])} and {list(pairs[1])}")
        return [unify(a.dims[a.axis(i)], b.dims[b.axis(j)], f"the {what} sizes") for i, j in zip(*pairs, strict=True)]

    outer, inner = paired(batch, "batch"), paired(contracted, "contracted")
    free_a, free_b = ([i for i in range(x.rank) if i not in (*batch[s], *contracted[s])] for s, x in enumerate((a, b)))
    rows: list[Any] = [a.dims[axis] for axis in free_a]
    columns: list[Any] = [b.dims[axis] for axis in free_b]
    shape = (*outer, *rows, *columns)
    count_multiply_accumulates(product(shape) * product(inner))

    def kernel(x: Array, y: Array) -> Any:
        x = x.transpose([*batch[0], *free_a, *contracted[0]]).reshape(*map(math.prod, (outer, rows, inner)))
        y = y.transpose([*batch[1], *contracted[1], *free_b]).reshape(*map(math.prod, (outer, inner, columns)))
        return (widened(x) @ widened(y)).reshape(shape)

    return derive(element or a.element, shape, kernel, a, b)
