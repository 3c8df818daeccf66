"""Tensors that store only some of their elements."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.records import record
from irtool.semantics.indexing import check_indices, gather
from irtool.semantics.operands import entries
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import Dims, ShapeError, Tensor, as_sizes, derive, product, spell


class Level(NamedTuple):
    """One axis in the order of storage: either all `size` indices, or a segment of `indices` for each parent."""

    is_dense: bool
    size: int
    segments: Sequence[int]
    indices: Sequence[int]


@record
class SparseLayout:
    order: Sequence[int]
    """The axis of each level. Those past the tensor's rank run within a block."""
    block_map: Sequence[int]
    """The tensor's axis for each axis of a block."""
    levels: Sequence[Level]

    def expand(self, stored: Tensor, shape: Dims) -> Tensor:
        sizes: Any = shape

        def kernel(array: Array) -> Array:
            places = self._places(sizes)
            unify(len(places[0]), array.size, "the numbers of indices and of stored elements")
            for indices, size in zip(places, sizes, strict=True):
                check_indices(indices, size)
            dense = np.zeros(sizes, array.dtype)
            dense[tuple(places)] = array.reshape(-1)
            return dense

        return derive(stored.element, shape, kernel, stored)

    def _places(self, shape: Sequence[int]) -> list[Array]:
        """For each axis, where each stored element lies."""
        rank, axes = len(shape), range(len(shape) + len(self.block_map))
        is_ordered = sorted(self.order) == list(axes) and len(self.levels) == len(axes)
        if not rank or not is_ordered or not set(self.block_map) <= set(range(rank)):
            raise ShapeError(f"needs a level of sparsity for each axis of {spell(shape)} and of its blocks")
        count, columns = 1, dict[int, Array]()
        for axis, level in zip(self.order, self.levels, strict=True):
            if level.is_dense and count * level.size <= product(shape):
                children, indices = np.full(count, level.size), np.tile(np.arange(level.size), count)
            else:
                children, indices = np.diff(np.array(level.segments, int)), np.array(level.indices, int)
            if len(children) != count or children.sum() != len(indices) or (children < 0).any():
                raise ShapeError(f"has sparse indices for axis {axis} that do not fit the shape {spell(shape)}")
            columns = {outer: np.repeat(each, children) for outer, each in columns.items()} | {axis: indices}
            count = len(indices)
        for inner, axis in enumerate(self.block_map, rank):
            columns[axis] = columns[axis] * self.levels[self.order.index(inner)].size + columns[inner]
        return [columns[axis] for axis in range(rank)]


def combine_rows(table: Tensor, ids: Tensor, places: Tensor, shape: Tensor, weights: Tensor, norm: int) -> Tensor:
    """Weighted sums of rows of `table`, along the last axis of a sparse tensor of `ids` at `places` in `shape`.

    Each sum is divided by the `norm` of its weights: 1 for their sum, 2 for their length, and 0 for nothing.
    """
    rows, places = gather(table, ids.with_rank(1, "ids")), places.with_rank(2, "indices")
    outer: Any = as_sizes(entries(shape, "its dense shape"))[:-1]
    unify(places.dims[1], len(outer) + 1, "the length of an index and the rank of the ids")
    for count in (places.dims[0], weights.with_rank(1, "weights").size):
        unify(count, rows.dims[0], "the numbers of ids, indices and weights")

    def kernel(found: Array, at: Array, factors: Array) -> Any:
        factors = factors.reshape(-1, *[1] * (found.ndim - 1))
        sums, totals = (np.zeros((1, *outer, *each.shape[1:])) for each in (found, factors))
        for indices, size in zip(at.T, outer, strict=False):
            check_indices(indices, size)
        where = (np.zeros(len(at), int), *at.T[:-1])
        np.add.at(sums, where, found * factors)
        np.add.at(totals, where, factors**norm)
        return (sums / np.where(totals == 0, 1, totals) ** (1 / norm) if norm else sums)[0]

    return derive(table.element, (*outer, *rows.dims[1:]), kernel, rows, places, weights)
