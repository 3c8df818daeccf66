"""Primitives that repeat, mirror and rotate elements, or move blocks of them between axes."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.operands import Pairs, entries, margins
from irtool.semantics.requirements import divide_evenly, unify
from irtool.semantics.shaping import pad, reshape, transpose
from irtool.semantics.slicing import Span, take_spans
from irtool.semantics.tensor import Dims, ShapeError, Tensor, as_sizes, derive, product, rearrange, spell
from irtool.symbolic import Dim, provably_le, unknown


def tile(x: Tensor, multiples: Sequence[Dim]) -> Tensor:
    x, times = x.with_rank(len(multiples), "an input"), _at_least(0, multiples, "multiples")
    shape = [dim * each for dim, each in zip(x.dims, times, strict=True)]
    if not all(isinstance(each, int) for each in times):
        return Tensor(x.element, shape)
    return rearrange(shape, lambda array: np.tile(array, times), x)  # type: ignore[arg-type]


def dilate(x: Tensor, steps: Sequence[Dim], value: Tensor) -> Tensor:
    """Move the elements `steps` apart, and put `value` between them."""
    x, steps = x.with_rank(len(steps), "an input"), _at_least(1, steps, "dilations")
    spread = pad(x, [(0, 0)] * x.rank, value, [step - 1 if isinstance(step, int) else 0 for step in steps])
    if all(isinstance(step, int) for step in steps):
        return spread
    sizes = zip(spread.dims, steps, strict=True)
    return Tensor(x.element, [dim if isinstance(step, int) or dim in (0, 1) else unknown() for dim, step in sizes])


def pad_by(x: Tensor, paddings: Tensor, value: Tensor | None = None) -> Tensor:
    """`pad`, with the edges in the rows of an operand."""
    return pad(x, margins(paddings, "paddings", x.type.rank), value)


def mirror_pad(x: Tensor, paddings: Tensor, repeat_edge: bool) -> Tensor:
    edges: Any = margins(paddings, "paddings", x.type.rank)
    x = x.with_rank(len(edges))
    for axis, (dim, pair) in enumerate(zip(x.dims, edges, strict=True)):
        if any(edge != 0 and provably_le(dim + repeat_edge, edge) for edge in pair):
            raise ShapeError(f"cannot mirror {spell(pair)} elements of axis {axis}, whose size is {dim}")
    shape = as_sizes(dim + low + high for dim, (low, high) in zip(x.dims, edges, strict=True))
    if not paddings.is_concrete:
        return Tensor(x.element, shape)
    mode: Any = "symmetric" if repeat_edge else "reflect"
    return rearrange(shape, lambda array: np.pad(array, edges, mode) if edges else array, x)


def mirror_pad_gradient(y: Tensor, paddings: Tensor, repeat_edge: bool) -> Tensor:
    """Each element of the margins is added to the one that it mirrors."""
    edges = margins(paddings, "paddings", y.type.rank)
    shape: Any = as_sizes(
        dim - low - high for dim, (low, high) in zip(y.with_rank(len(edges)).dims, edges, strict=True)
    )

    def kernel(array: Array, _: Array) -> Array:
        total = np.zeros(shape, array.dtype)
        sources = mirror_pad(Tensor.of(np.arange(total.size).reshape(shape)), paddings, repeat_edge)
        np.add.at(total.reshape(-1), sources.data, array)
        return total

    return derive(y.element, shape, kernel, y, paddings)


def roll(x: Tensor, shifts: Tensor, axes: Tensor) -> Tensor:
    if x.shape is None or not (shifts.is_concrete and axes.is_concrete):
        return x.without_contents()
    unify(shifts.size, axes.size, "the numbers of shifts and axes")
    along = [x.axis(axis) for axis in axes.ints()]
    return rearrange(x.shape, lambda array: np.roll(array, shifts.ints(), along) if along else array, x)


def reverse_sequence(x: Tensor, lengths: Tensor, sequence_axis: int, batch_axis: int) -> Tensor:
    """Reverse the first `lengths[b]` steps of each sequence `b`."""
    if x.shape is None:
        return x
    steps, batch, shape = x.axis(sequence_axis), x.axis(batch_axis), list(x.shape)
    if steps == batch:
        raise ShapeError(f"needs different axes for the sequence and the batch, but both are {batch}")
    shape[batch] = unify(shape[batch], lengths.with_rank(1, "lengths").size, "the batch and the number of lengths")
    if not lengths.is_concrete:
        return Tensor(x.element, shape)
    if any(length < 0 or provably_le(shape[steps] + 1, length) for length in set(lengths.ints())):
        raise ShapeError(f"needs each length to lie in [0, {shape[steps]}]")

    def kernel(array: Array) -> Array:
        grid: Any = np.indices(array.shape, sparse=True)
        step, length = grid[steps], lengths.data[grid[batch]]
        return np.take_along_axis(array, np.where(step < length, length - 1 - step, step), steps)

    return rearrange(shape, kernel, x)


def blocks_and_margins(block_shape: Tensor, edges: Tensor, role: str) -> tuple[Dims, Pairs]:
    """The operands of `space_to_batch` and `batch_to_space`, each of which may tell the other's length."""
    pairs = margins(edges, role, block_shape.with_rank(1, "a block shape").type.size)
    return entries(block_shape, "a block shape", len(pairs)), pairs


def space_to_batch(x: Tensor, block: Sequence[Dim], paddings: Pairs) -> Tensor:
    """Pad the axes after the first, and make each position within a block a batch of its own."""
    block, count = _checked_block(x, block), len(block)
    x = pad(x, [(0, 0), *paddings, *[(0, 0)] * (x.rank - count - 1)])
    batch, rest = x.dims[0], x.dims[count + 1 :]
    grid = [divide_evenly(x.dims[axis], size, f"the padded axis {axis}") for axis, size in enumerate(block, 1)]
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2)]
    return _regroup(x, [batch, *_interleaved(grid, block)], order, [batch * product(block), *grid], rest)


def batch_to_space(x: Tensor, block: Sequence[Dim], crops: Pairs) -> Tensor:
    """The inverse of `space_to_batch`."""
    block, count = _checked_block(x, block), len(block)
    batch = divide_evenly(x.dims[0], product(block), "the batch")
    grid, rest = x.dims[1 : count + 1], x.dims[count + 1 :]
    order = [count, *_interleaved(range(count + 1, 2 * count + 1), range(count))]
    whole = [dim * size for dim, size in zip(grid, block, strict=True)]
    kept = [Span(low, dim - low - high) for dim, (low, high) in zip(whole, crops, strict=True)]
    x = _regroup(x, [*block, batch, *grid], order, [batch, *whole], rest)
    return take_spans(x, [Span(0, batch), *kept, *(Span(0, dim) for dim in rest)])


def space_to_depth(x: Tensor, block: int) -> Tensor:
    """Move each square block of an NHWC image into the channels."""
    x = x.with_rank(4, "an input")
    _at_least(1, [block], "a block size")
    batch, height, width, channels = x.dims
    rows, columns = divide_evenly(height, block, "the height"), divide_evenly(width, block, "the width")
    shape = [batch, rows, columns, channels * block * block]
    return _regroup(x, [batch, rows, block, columns, block * channels], [0, 1, 3, 2, 4], shape)


def depth_to_space(x: Tensor, block: int) -> Tensor:
    """The inverse of `space_to_depth`."""
    x = x.with_rank(4, "an input")
    _at_least(1, [block], "a block size")
    batch, rows, columns, depth = x.dims
    channels = divide_evenly(depth, block * block, "the number of channels")
    shape = [batch, rows * block, columns * block, channels]
    return _regroup(x, [batch, rows, columns, block, block * channels], [0, 1, 3, 2, 4], shape)


def to_channels_last(x: Tensor, vectors: bool = False) -> Tensor:
    """NCHW as NHWC. With `vectors`, a fifth axis holds groups of channels."""
    if not vectors:
        return transpose(x, (0, 2, 3, 1))
    x = transpose(x, (0, 2, 3, 1, 4))
    return reshape(x, (*x.dims[:3], product(x.dims[3:])))


def to_channels_first(x: Tensor, vectors: bool = False) -> Tensor:
    """The inverse of `to_channels_last`. A vector has four channels."""
    if not vectors:
        return transpose(x, (0, 3, 1, 2))
    groups = divide_evenly(x.dims[3], 4, "the number of channels")
    return transpose(reshape(x, (*x.dims[:3], groups, 4)), (0, 3, 1, 2, 4))


def _regroup(x: Tensor, parts: Sequence[Any], order: Sequence[int], shape: Sequence[Any], rest: Dims = ()) -> Tensor:
    """Split the leading axes into `parts`, put these in `order`, and merge them into `shape`."""
    result = as_sizes((*shape, *rest))
    if not all(isinstance(part, int) for part in parts):
        return Tensor(x.element, result)
    axes = (*order, len(order))
    return rearrange(result, lambda array: array.reshape(*parts, product(rest)).transpose(axes).reshape(result), x)


def _interleaved(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    return [each for pair in zip(first, second, strict=True) for each in pair]


def _checked_block(x: Tensor, block: Sequence[Dim]) -> Dims:
    if x.rank <= len(block):
        raise ShapeError(f"needs a batch axis and {len(block)} more for its blocks, but has the shape {spell(x.dims)}")
    return _at_least(1, block, "block sizes")


def _at_least(least: int, values: Sequence[Dim], role: str) -> Dims:
    if any(provably_le(each, least - 1) for each in values):
        raise ShapeError(f"needs {role} of at least {least}, but has {spell(values)}")
    return as_sizes(values)
