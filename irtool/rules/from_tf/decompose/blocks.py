"""Moving blocks of space into the batch and back. TFLite's ops want a block size for just the axes between the ends."""

from typing import Any

from irtool.dialects import tf
from irtool.ir import Value
from irtool.rewrite import ints, rule
from irtool.rules.build.tf import (
    Size,
    as_i32,
    padded,
    product,
    reshape,
    shape_of,
    sizes_of,
    transpose,
    unstacked,
    vector,
)


@rule(on=[tf.SpaceToBatch], example=lambda x="1x2x3x1xf32": tf.SpaceToBatch(x, [[0, 0], [1, 0]], block_size=2))
def square_blocks(op: Any) -> Value:
    """space_to_batch(x, n) -> space_to_batch_nd(x, [n, n])"""
    return tf.SpaceToBatchND(op.operands[0], [op.block_size] * 2, op.operands[1])


@rule(
    on=(tf.SpaceToBatchND, tf.BatchToSpaceND),
    example=lambda x="2x3x2x2xf32": tf.SpaceToBatchND(x, [2], [[1, 0]]),
)
def block_second_axis(op: Any) -> Value | None:
    """op(x, [n]) -> op(x, [n, 1]), for an image"""
    x, block, edges = op.operands
    if x.type.rank != 4 or block.type.shape != (1,) or edges.type.rank != 2:
        return None
    return type(op)(x, padded(block, {0: (0, 1)}, 1), padded(edges, {0: (0, 1)}))


@rule(example=lambda x="?x3x?xf32": tf.SpaceToBatchND(x, [2, 1], [[1, 0], [0, 2]]))
def space_to_batch(op: tf.SpaceToBatchND) -> Value | None:
    """Pads each axis, splits it, and moves the place within a block to the front."""
    if (block := _block_without_kernel(op)) is None:
        return None
    count = len(block)
    x = tf.Pad(op.input, padded(op.paddings, {0: (1, len(sizes_of(op.input)) - 1 - count)}))
    batch, *sizes = sizes_of(x)
    blocks, rest = list(map(_quotient, sizes, block)), sizes[count:]
    split = reshape(x, (batch, *(size for pair in zip(blocks, block, strict=True) for size in pair), *rest))
    order = (*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, split.type.rank or 0))
    return tf.Reshape(transpose(split, order), vector([product(batch, *block), *blocks, *rest]))


@rule(example=lambda x="4x3x?xf32": tf.BatchToSpaceND(x, [2, 1], [[1, 0], [0, 0]]))
def batch_to_space(op: tf.BatchToSpaceND) -> Value | None:
    """The inverse of `space_to_batch`, with a slice for its pad."""
    if (block := _block_without_kernel(op)) is None:
        return None
    count, (whole, *sizes) = len(block), sizes_of(op.operands[0])
    batch = _quotient(whole, product(*block))
    split = reshape(op.operands[0], (*block, batch, *sizes))
    pairs = (axis for inner in range(count) for axis in (count + 1 + inner, inner))
    merged = transpose(split, (count, *pairs, *range(2 * count + 1, split.type.rank or 0)))
    x = reshape(merged, (batch, *map(product, sizes, block), *sizes[count:]))
    before, after = unstacked(padded(as_i32(op.operands[2]), {0: (1, len(sizes) - count)}), 2)
    return tf.Slice(x, before, tf.Sub(shape_of(x), tf.AddV2(before, after)))


def _block_without_kernel(op: Any) -> tuple[int, ...] | None:
    rank, block = op.operands[0].type.rank, ints(op.operands[1])
    fits = rank and block and len(block) < rank and min(block) > 0 and op.operands[2].type.rank == 2
    return block if fits and (rank, len(block or ())) not in ((3, 1), (4, 2)) else None


def _quotient(size: Size, divisor: Any) -> Size:
    return tf.FloorDiv(size, divisor) if isinstance(size, Value) else size // divisor
