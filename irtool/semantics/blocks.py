"""Reading and updating blocks of a tensor at computed positions: the general gather and scatter."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.records import record
from irtool.semantics.combining import Combiner, derive_each
from irtool.semantics.elementwise import same_shape
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, spell
from irtool.symbolic import Dim, provably_le


@record
class Blocks:
    """How the axes of an operand, of a tensor of start indices, and of the stack of blocks between them correspond."""

    block_axes: Sequence[int]
    """The stack's axes that run within a block. Its others are those of the indices."""
    collapsed: Sequence[int]
    """The operand's axes along which a block is one element thick, and which the stack leaves out."""
    operand_batch: Sequence[int]
    indices_batch: Sequence[int]
    """Along these, the operand and the indices go in step."""
    indexed: Sequence[int]
    """The operand's axis for each entry of an index vector."""
    vector_axis: int
    """The axis of the indices that holds the vectors. One past the last stands for vectors of one entry."""

    def kept(self, rank: int) -> list[int]:
        """The operand's axis for each of `block_axes`."""
        return [axis for axis in range(rank) if axis not in (*self.collapsed, *self.operand_batch)]

    def stack_shape(self, operand: Tensor, indices: Tensor, sizes: Sequence[Dim]) -> Dims:
        """The shape of the stack, for blocks that have a size for each axis of the operand."""
        if not 0 <= self.vector_axis <= indices.rank:
            raise ShapeError(f"needs an index vector dimension in [0, {indices.rank}], not {self.vector_axis}")
        batch = [*indices.dims, 1]
        unify(
            batch.pop(self.vector_axis), len(self.indexed), "the length of an index and the number of axes it maps to"
        )
        batch = batch[: indices.rank - (self.vector_axis < indices.rank)]
        rank, kept = len(batch) + len(self.block_axes), self.kept(operand.rank)
        for axes, limit in (
            (self.block_axes, rank),
            ((*self.collapsed, *self.operand_batch), operand.rank),
            ((*self.indexed, *self.operand_batch), operand.rank),
            ((*self.indices_batch, self.vector_axis), max(indices.rank, self.vector_axis + 1)),
        ):
            if len(set(axes)) != len(axes) or not all(0 <= axis < limit for axis in axes):
                raise ShapeError(f"needs distinct axes in [0, {limit}) in its dimension numbers, but has {spell(axes)}")
        if len(kept) != len(self.block_axes) or sorted(self.block_axes) != list(self.block_axes):
            raise ShapeError(f"needs {len(kept)} ascending axes for its slices, but has {spell(self.block_axes)}")
        in_step = (
            [operand.dims[axis] for axis in self.operand_batch],
            [indices.dims[axis] for axis in self.indices_batch],
        )
        same_shape(map(tuple, in_step), "the batching sizes of the operand and of the indices")
        if len(sizes) != operand.rank or any(
            provably_le(size, -1) or provably_le((dim if axis in kept else 1) + 1, size)
            for axis, (dim, size) in enumerate(zip(operand.dims, sizes, strict=True))
        ):
            raise ShapeError(f"cannot take slices of {spell(sizes)} from {spell(operand.shape)}")
        for stack_axis, axis in zip(self.block_axes, kept, strict=True):
            batch.insert(stack_axis, sizes[axis])
        return tuple(batch)

    def positions(self, indices: Array, stack: Sequence[int], limits: Sequence[int] | None, rank: int) -> list[Array]:
        """For each axis of the operand, where each element of the stack lies. `limits` clamp the blocks' starts."""
        grid = np.indices(stack, sparse=True)
        vectors = indices[None] if self.vector_axis == indices.ndim else np.moveaxis(indices, self.vector_axis, 0)
        batch_axes = [axis for axis in range(len(stack)) if axis not in self.block_axes]
        at: list[Any] = [0] * rank
        for axis, starts in zip(self.indexed, vectors.astype(np.int64), strict=True):
            at[axis] = np.expand_dims(np.clip(starts, 0, limits[axis]) if limits else starts, tuple(self.block_axes))
        for axis, other in zip(self.operand_batch, self.indices_batch, strict=True):
            at[axis] = grid[batch_axes[other - (other > self.vector_axis)]]
        for axis, stack_axis in zip(self.kept(rank), self.block_axes, strict=True):
            at[axis] = at[axis] + grid[stack_axis]
        return [np.broadcast_to(each, stack) for each in at]


def gather_blocks(operand: Tensor, indices: Tensor, sizes: Sequence[Dim], blocks: Blocks) -> Tensor:
    """A block that would stick out of the operand is moved back in."""
    shape: Any = blocks.stack_shape(operand, indices, sizes)

    def kernel(array: Array, starts: Array) -> Any:
        if array.size == 0:
            return np.zeros((), array.dtype)
        limits: Any = [dim - (size or 1) for dim, size in zip(array.shape, sizes, strict=True)]
        return array[tuple(blocks.positions(starts, shape, limits, array.ndim))]

    return derive(operand.element, shape, kernel, operand, indices)


def scatter_blocks(
    combine: Combiner | None, inputs: Sequence[Tensor], indices: Tensor, updates: Sequence[Tensor], blocks: Blocks
) -> list[Tensor]:
    """Combine each element of `updates` into its place, in order. One that falls outside is dropped."""
    like, stack = inputs[0], updates[0]
    sizes: list[Dim] = [1] * like.rank
    for axis, stack_axis in zip(blocks.kept(like.rank), blocks.block_axes, strict=False):
        sizes[axis] = stack.dims[stack.axis(stack_axis)]
    same_shape(
        [stack.shape, blocks.stack_shape(like, indices, sizes)], "the updates' shape and what the indices ask for"
    )

    def kernel() -> Sequence[Array]:
        assert combine
        shape, flat = like.data.shape, np.zeros(stack.data.shape, np.int64)
        inside = np.ones(flat.shape, bool)
        for at, size in zip(blocks.positions(indices.data, flat.shape, None, like.rank), shape, strict=True):
            flat, inside = flat * size + at, inside & (at >= 0) & (at < size)
        results, places, values = [x.data.flatten() for x in inputs], flat[inside], [x.data[inside] for x in updates]
        for turn in _without_repeats(places):
            combined = combine(*(each[places[turn]] for each in results), *(each[turn] for each in values))
            for result, new in zip(results, combined, strict=True):
                result[places[turn]] = new
        return [each.reshape(shape) for each in results]

    return derive_each(inputs, like.dims, combine and kernel, *inputs, indices, *updates)


def _without_repeats(places: Array) -> list[Array]:
    """Indices into `places`: those of each first occurrence, then those of each second, and so on."""
    order = np.argsort(places, kind="stable")
    occurrence = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    return np.split(order[np.argsort(occurrence, kind="stable")], np.cumsum(np.bincount(occurrence))[:-1])
