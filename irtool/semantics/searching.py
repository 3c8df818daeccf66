"""Primitives that find and group elements by their values. The data decides the size of most results."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, Type, i64
from irtool.semantics.elementwise import filled_like
from irtool.semantics.indexing import check_indices, gather, scatter, trailing_dims
from irtool.semantics.kernels import divide_toward_zero
from irtool.semantics.operands import along_some_axis
from irtool.semantics.requirements import unify
from irtool.semantics.shaping import broadcast_to, reshape
from irtool.semantics.tensor import Dims, ShapeError, Tensor, affordable, as_sizes, derive
from irtool.symbolic import Dim, unknown


def nonzero(x: Tensor) -> Tensor:
    """A row of coordinates for each element that is not zero."""
    if x.is_concrete:
        return Tensor.of(np.argwhere(x.data), i64)
    return Tensor(i64, (unknown(), unknown() if x.shape is None else x.rank))


def unique(x: Tensor, index_element: Type, axis: Dim = 0) -> tuple[Tensor, Tensor]:
    """The distinct slices along `axis` in the order of their first appearance, and where each slice is among them."""
    if x.shape is None:
        return x, Tensor(index_element, [unknown()])
    if not isinstance(axis, int):
        return along_some_axis(x.rank, lambda each: unique(x, index_element, each)[0]), Tensor(
            index_element, [unknown()]
        )
    axis = x.axis(axis)
    if not x.is_concrete:
        return gather(x, Tensor(i64, [unknown()]), axis), Tensor(index_element, [x.dims[axis]])
    slices = np.moveaxis(x.data, axis, 0)
    codes = _codes(slices.reshape(-1)).reshape(len(slices), slices[:1].size)
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True, axis=0)
    places = np.argsort(np.argsort(firsts))[inverse.reshape(-1)]
    return gather(x, Tensor.of(np.sort(firsts)), axis), Tensor.of(places, index_element)


def difference(x: Tensor, y: Tensor, index_element: Type) -> tuple[Tensor, Tensor]:
    """The elements of `x` that `y` lacks, and their indices."""
    x, y = x.with_rank(1, "an input"), y.with_rank(1, "an input")
    kept = Tensor(index_element, [unknown()])
    if x.is_concrete and y.is_concrete:
        codes = _codes(np.concatenate([x.data, y.data]))
        kept = Tensor.of(np.flatnonzero(~np.isin(codes[: len(x.data)], codes[len(x.data) :])), index_element)
    return gather(x, kept), kept


def _codes(vector: Array) -> Array:
    """Integers that are equal just where the elements are."""
    sortable = vector.astype(np.float32) if vector.dtype.kind == "V" else vector
    return np.unique(sortable, return_inverse=True, equal_nan=False)[1]


def search_sorted(rows: Tensor, values: Tensor, element: Type, side: Any) -> Tensor:
    """Where each of a row of `values` would go in its sorted row: "left" or "right" of its equals."""
    rows, values = rows.with_rank(2, "sorted inputs"), values.with_rank(2, "values")
    shape = (unify(rows.dims[0], values.dims[0], "the numbers of rows"), values.dims[1])

    def kernel(haystacks: Array, needles: Array) -> Array:
        found = [np.searchsorted(*pair, side) for pair in zip(haystacks, needles, strict=True)]
        return np.array(found).reshape(needles.shape)

    return derive(element, shape, kernel, rows, values)


def partition(x: Tensor, groups: Tensor, count: int) -> list[Tensor]:
    """For each of `count` groups, the slices of `x` that belong to it."""
    if (row := trailing_dims(x, groups)) is None:
        return [Tensor(x.element, None)] * count
    if not groups.is_concrete:
        return [Tensor(x.element, (unknown(), *row)) for _ in range(count)]
    check_indices(groups.data, count)
    rows = reshape(x, (groups.size, *row))
    return [gather(rows, Tensor.of(np.flatnonzero(groups.data == group))) for group in range(count)]


def reduce_segments(combine: np.Ufunc, x: Tensor, ids: Tensor, count: Dim) -> Tensor:
    """Combine the slices that share an id into one of `count` rows. Those with a negative id are dropped."""
    (count,) = as_sizes([count])
    if (row := trailing_dims(x, ids)) is None:
        return Tensor(x.element, None)
    if not (x.is_concrete and ids.is_concrete):
        return Tensor(x.element, (count, *row))
    check_indices(ids.data, count, least=None)
    start = broadcast_to(Tensor.of(_neutral(combine, x.element.dtype), x.element), (count, *row))
    return scatter(start, reshape(ids, (*ids.dims, 1)), x, combine, lenient=True)


def count_in_bins(numbers: Tensor, count: Dim, weights: Tensor, batch: Dims) -> Tensor:
    """Without weights, each occurrence counts 1. A number past the last bin is left out."""
    shape = (*batch, *as_sizes([count]))
    weights = filled_like(Tensor(weights.element, numbers.shape), 1) if weights.type.size == 0 else weights

    def kernel(array: Array, amounts: Array) -> Array:
        if (array < 0).any() or array.size != amounts.size:
            raise ShapeError("needs numbers that are not negative, and a weight for each or for none")
        bins, inside = np.zeros(affordable(shape), amounts.dtype), array < count
        np.add.at(bins, (*np.nonzero(inside)[:1] * len(batch), array[inside]), amounts.reshape(array.shape)[inside])
        return bins

    numbers, weights = (reshape(each, (1,)) if each.shape == () else each for each in (numbers, weights))
    return derive(weights.element, shape, kernel, numbers, weights)


def reduce_sorted_segments(combine: np.Ufunc, x: Tensor, ids: Tensor, count: Dim | None = None) -> Tensor:
    """Like `reduce_segments`. Without a `count` the last id tells it, and an empty maximum or minimum is 0."""
    ids = ids.with_rank(1, "segment ids")
    if not ids.is_concrete:
        return reduce_segments(combine, x, ids, unknown() if count is None else count)
    if (np.diff(ids.data, prepend=0) < 0).any():
        raise ShapeError("needs segment ids that are sorted and not negative")
    rows = int(ids.data.max(initial=-1)) + 1
    result = reduce_segments(combine, x, ids, rows if count is None else count)
    if count is not None or combine.identity is not None:
        return result

    def kernel(array: Array) -> Array:
        extremes = np.zeros((rows, *array.shape[1:]), array.dtype)
        filled, starts = np.unique(ids.data, return_index=True)
        extremes[filled] = combine.reduceat(array, starts)
        return extremes

    return derive(x.element, result.shape, kernel, x)


def average_segments(x: Tensor, ids: Tensor, count: Dim | None = None, root: bool = False) -> Tensor:
    """The sum of each sorted segment over the number of its slices, or over the `root` of that."""
    sums = reduce_sorted_segments(np.add, x, ids, count)

    def kernel(array: Array) -> Any:
        sizes = np.maximum(_populations(ids, array), 1)
        if array.dtype.kind in "iu":
            return divide_toward_zero(array, sizes.astype(array.dtype))
        return array / (np.sqrt(sizes) if root else sizes)

    return derive(x.element, sums.shape, kernel, sums)


def _populations(ids: Tensor, rows: Array) -> Array:
    """How many slices went into each of `rows`, in a shape that broadcasts to theirs."""
    return np.bincount(ids.data, minlength=len(rows)).reshape(-1, *[1] * (rows.ndim - 1))


def _neutral(combine: np.Ufunc, dtype: np.DType) -> Any:
    if combine.identity is not None:
        return combine.identity
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
    else:
        import ml_dtypes

        limits = ml_dtypes.finfo(dtype)  # type: ignore[assignment]
    return limits.min if combine is np.maximum else limits.max
