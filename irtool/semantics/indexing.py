"""Primitives that read or write elements at indices that another tensor holds."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.ir.elements import compact
from irtool.semantics.elementwise import same_shape
from irtool.semantics.operands import along_some_axis
from irtool.semantics.requirements import unify
from irtool.semantics.shaping import broadcast_to, concatenate, fill, reshape, single, zero
from irtool.semantics.tensor import Dims, ShapeError, Tensor, as_sizes, derive, product, rearrange, spell
from irtool.symbolic import Dim, provably_le, unknown


def check_indices(indices: Array, size: Dim, least: int | None = 0) -> None:
    """Raise unless all `indices` lie below `size`, and none below `least`."""
    if indices.dtype.kind not in "iu":
        raise ShapeError("needs integers as indices")
    stored = compact(indices)
    for index in (int(stored.min()), int(stored.max())) if stored.size else ():
        if (least is not None and index < least) or provably_le(size, index):
            raise ShapeError(f"has the index {index} for an axis of size {size}")


def gather(x: Tensor, indices: Tensor, axis: Dim = 0, batch_dims: int = 0) -> Tensor:
    """Replace `axis` by the axes of `indices`, but for its first `batch_dims`, which it shares with `x`."""
    if x.shape is None or indices.shape is None:
        return Tensor(x.element, None)
    if not isinstance(axis, int):
        return along_some_axis(x.rank, lambda each: gather(x, indices, each, batch_dims))
    along, shared = x.axis(axis), batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if not 0 <= shared <= min(along, indices.rank):
        raise ShapeError(f"cannot have {batch_dims} batch axes with axis {axis} and indices of rank {indices.rank}")
    batch = same_shape([x.dims[:shared], indices.dims[:shared]], "the batch axes of input and indices") or ()
    outer, picks, inner = x.dims[shared:along], indices.dims[shared:], x.dims[along + 1 :]
    shape = (*batch, *outer, *picks, *inner)
    if not indices.is_concrete:
        return Tensor(x.element, shape)
    check_indices(indices.data, x.dims[along])

    def kernel(array: Array) -> Any:
        if not shared:
            # Indexing keeps a broadcast input as it is stored, where `take` would copy all of it.
            index: Any = (*[slice(None)] * along, indices.data, ...)
            return array[index]
        grid = np.indices(indices.data.shape, sparse=True)[:shared]
        picked = np.moveaxis(array, along, shared)[(*grid, indices.data)]
        return np.moveaxis(picked, range(indices.rank, indices.rank + len(outer)), range(shared, along))

    return rearrange(shape, kernel, x)


def gather_nd(x: Tensor, indices: Tensor, lenient: bool = False) -> Tensor:
    """The slices whose leading coordinates lie along the last axis of `indices`. If `lenient`, zeros lie outside."""
    depth = _index_depth(x, indices)
    if x.shape is None or depth is None:
        return Tensor(x.element, None)
    shape = (*indices.dims[:-1], *x.dims[depth:])
    if not indices.is_concrete or not x.is_static:
        return Tensor(x.element, shape)
    inside, places = _places(x, indices, lenient)
    if inside.all():
        return rearrange(shape, lambda array: _rows(array, depth)[places].reshape(shape), x)
    found = gather(reshape(x, (product(x.dims[:depth]), *x.dims[depth:])), Tensor.of(places))
    blank = broadcast_to(zero(x.element), (inside.size, *x.dims[depth:]))
    return reshape(scatter(blank, Tensor.of(np.argwhere(inside)), found), shape)


def scatter(
    x: Tensor, indices: Tensor, updates: Tensor, combine: np.Ufunc | None = None, lenient: bool = False
) -> Tensor:
    """`x` with `updates` written to, or combined with, the slices that `gather_nd` reads."""
    depth = _index_depth(x, indices)
    if depth is None or updates.shape is None:
        return x.without_contents()
    count = indices.rank - 1
    x = x.with_rank(depth + max(updates.rank - count, 0)) if x.shape is None else x
    slices = same_shape([updates.shape, (*indices.dims[:-1], *x.dims[depth:])], "the updates' and the slices' shape")
    shape = (*x.dims[:depth], *(slices or ())[count:])
    if not indices.is_concrete or not x.is_static:
        return Tensor(x.element, shape)
    inside, places = _places(x, indices, lenient)

    def kernel(array: Array, new: Array) -> Array:
        rows, new = _rows(array, depth).copy(), _rows(new, count)[inside]
        if combine:
            combine.at(rows, places, new)
        else:
            rows[places] = new
        return rows.reshape(array.shape)

    return derive(
        x.element, shape, kernel, x, updates, on_dims=kernel if combine in (None, np.add, np.subtract) else None
    )


def scatter_into_zeros(shape: Tensor, indices: Tensor, updates: Tensor, lenient: bool = False) -> Tensor:
    return scatter(fill(shape, zero(updates.element)), indices, updates, np.add, lenient)


def sparse_to_dense(indices: Tensor, shape: Tensor, values: Tensor, default: Tensor) -> Tensor:
    """`indices` is one index, a vector of them, or a matrix with the coordinates of an element in each row."""
    dense = fill(shape, single(default, "the default"))
    if indices.shape is None or dense.shape is None:
        return dense.without_contents()
    if indices.rank > 2:
        raise ShapeError(f"needs indices of rank 2 at most, but they have the shape {spell(indices.dims)}")
    count, depth = (*indices.dims, 1, 1)[:2]
    unify(depth, dense.rank, "the length of an index and the rank of the result")
    return scatter(dense, reshape(indices, (count, dense.rank)), broadcast_to(values, (count,)))


def stitch(indices: Sequence[Tensor], parts: Sequence[Tensor]) -> Tensor:
    """Interleave `parts`: each slice becomes the row that its index names."""
    if not parts:
        raise ShapeError("needs at least one pair of indices and data")
    element, rows = parts[0].element, [trailing_dims(part, index) for index, part in zip(indices, parts, strict=True)]
    if (row := same_shape(rows, "the shapes of the slices")) is None:
        return Tensor(element, None)
    if not all(index.is_concrete for index in indices):
        return Tensor(element, (unknown(), *row))
    places = np.concatenate([index.data.reshape(-1) for index in indices])
    if (places < 0).any():
        raise ShapeError(f"needs indices that are not negative, but has {places.min()}")
    merged = concatenate([reshape(part, (index.size, *row)) for index, part in zip(indices, parts, strict=True)], 0)
    blank = broadcast_to(zero(element), (int(places.max(initial=-1)) + 1, *row))
    return scatter(blank, Tensor.of(places[:, None]), merged)


def one_hot(indices: Tensor, depth: Dim, on: Tensor, off: Tensor, axis: int) -> Tensor:
    on, off, (depth,) = single(on, "'on_value'"), single(off, "'off_value'"), as_sizes([depth])
    if indices.shape is None:
        return Tensor(on.element, None)
    axis = indices.axis(axis, spare=1)

    def kernel(chosen: Array, hot: Array, cold: Array) -> Array:
        classes = np.arange(depth).reshape(-1, *[1] * (chosen.ndim - axis))  # type: ignore[arg-type]
        return np.where(np.expand_dims(compact(chosen), axis) == classes, hot, cold)

    return derive(on.element, (*indices.dims[:axis], depth, *indices.dims[axis:]), kernel, indices, on, off)


def invert_permutation(x: Tensor) -> Tensor:
    x = x.with_rank(1, "a permutation")
    if not x.is_concrete:
        return x.without_contents()
    inverse = np.argsort(x.data)
    if (x.data[inverse] != np.arange(inverse.size)).any():
        raise ShapeError(f"needs each of the numbers below {inverse.size} once")
    return Tensor.of(inverse, x.element)


def trailing_dims(x: Tensor, indices: Tensor) -> Dims | None:
    """The shape of the slices of `x`, if `indices` has an element for each."""
    if x.shape is None or indices.shape is None:
        return None
    same_shape([x.shape[: indices.rank], indices.shape], "the leading sizes of the data and the shape of the indices")
    return x.shape[indices.rank :]


def _index_depth(x: Tensor, indices: Tensor) -> int | None:
    """How many coordinates each index has, if that is known."""
    if indices.shape == ():
        raise ShapeError("needs indices of rank 1 at least, but has a scalar")
    if indices.shape is None or not isinstance(depth := indices.shape[-1], int):
        return None
    if x.shape is not None and depth > x.rank:
        raise ShapeError(f"has indices of {depth} coordinates for the shape {spell(x.shape)}")
    return depth


def _places(x: Tensor, indices: Tensor, lenient: bool) -> tuple[Array, Array]:
    """Which indices lie within `x`, and which of its `_rows` each of those names."""
    coordinates = _rows(indices.data, indices.rank - 1).astype(np.int64)
    inside, places = np.ones(len(coordinates), bool), np.zeros(len(coordinates), np.int64)
    for column, size in zip(coordinates.T, x.type.static_shape or (), strict=False):
        if not lenient:
            check_indices(column, size)
        inside &= (column >= 0) & (column < size)
        places = places * size + column
    return inside, places[inside]


def _rows(array: Array, leading: int) -> Array:
    """`array` as a matrix, whose rows the `leading` axes count."""
    return array.reshape(math.prod(array.shape[:leading]), math.prod(array.shape[leading:]))
