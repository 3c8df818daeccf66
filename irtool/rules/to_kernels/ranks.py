"""An op whose kernel lacks its rank runs on a reshape, in which neighbouring axes that it treats alike are one.

The pass tries these only on a rank that the kernel lacks.
"""

from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Op, Value, i32, replace
from irtool.records import record
from irtool.rewrite import contents, ints, rule, splat
from irtool.rules.build.tfl import constant, transpose
from irtool.rules.to_kernels.building import (
    Size,
    broadcast_operands,
    cast,
    folded,
    known_shape,
    product,
    reshape_to,
    shape_vector,
    sizes_of,
    with_operands,
)
from irtool.semantics.window import Padding

_PADDED_AT_ONCE = 2
_RANK_7, _RANK_9 = "2x1x3x1x2x2x2xf32", "2x1x3x1x2x2x2x1x2xf32"


@record
class _Merging:
    """The axes of a tensor in groups. Each axis that the op works along is a group of its own."""

    groups: list[list[int]]
    kept_apart: Collection[int]

    @classmethod
    def around(cls, axes: Collection[int], rank: int) -> "_Merging":
        runs = groupby(range(rank), key=lambda axis: axis if axis in axes else None)
        return cls([list(run) for _, run in runs], axes)

    def position(self, axis: int) -> int:
        return next(position for position, group in enumerate(self.groups) if axis in group)

    def merge(self, x: Value) -> Value:
        sizes = sizes_of(x)
        return reshape_to(x, [product([sizes[axis] for axis in group]) for group in self.groups])

    def restore(self, merged: Value, source: Value, result: Value) -> Value:
        """`merged` in the shape of `result`, which has the sizes of `source` but along the op's own axes."""
        own, others, known = sizes_of(merged), sizes_of(source), result.type.shape or [None] * source.type.rank  # type: ignore[operator]
        sizes = [own[self.position(axis)] if axis in self.kept_apart else size for axis, size in enumerate(others)]
        return reshape_to(merged, [a if b is None else b for a, b in zip(sizes, known, strict=True)], result.type)

    def retyped(self, op: Op, old: Op) -> Op:
        """`op` works on merged operands, and gives the element types of `old`."""
        op.typed(*(type.with_shape(None) for type in old.result_types))
        shapes = [each.type.shape for each in op.evaluate_locally()]  # type: ignore[attr-defined]
        return op.typed(*(type.with_shape(shape) for type, shape in zip(old.result_types, shapes, strict=True)))


def can_be_reshaped(op: Op) -> bool:
    """A type with a scale for each channel names its axis."""
    types = (*op.operand_types, *op.result_types)
    return isinstance(op, tfl.Affine) or all(getattr(type.element, "axis", None) is None for type in types)


@rule(example=lambda x=_RANK_7: tfl.Softmax(x, 1.0))
def merge_rows(op: tfl.Softmax | tfl.FullyConnected) -> Value | None:
    """An op on the last axis takes all before it as one."""
    x, rank = op.input, op.input.type.rank
    if not rank or rank < 3 or len(op.results) != 1:
        return None
    merging = _Merging.around([rank - 1], rank)
    rows = merging.retyped(replace(op, input=merging.merge(x)), op)
    return merging.restore(rows, x, op) if getattr(op, "keep_num_dims", True) else rows


@rule(example=lambda x=_RANK_7: tfl.Concatenation([x, x], 2))
def merge_around_concatenation(op: tfl.Concatenation) -> Value | None:
    """The axes before the one that is joined become one, and so do those after it."""
    if not (rank := op.type.rank) or any(type.rank != rank for type in op.operand_types):
        return None
    merging = _Merging.around([axis := op.axis % rank], rank)
    joined = replace(op, values=list(map(merging.merge, op.values)), axis=merging.position(axis))
    return merging.restore(merging.retyped(joined, op), op.values[0], op)


@rule(example=lambda x=_RANK_7: tuple(tfl.Split(np.int32(4), x, 2).results))
def merge_around_split(op: tfl.Split) -> Sequence[Value] | None:
    """The axes before the one that is split become one, and so do those after it."""
    if not (rank := op.value.type.rank) or (axis := splat(op.split_dim)) is None:
        return None
    merging = _Merging.around([axis % rank], rank)
    split = replace(op, value=merging.merge(op.value), split_dim=constant(merging.position(axis % rank)))
    parts = merging.retyped(split, op).results
    return [merging.restore(part, op.value, result) for part, result in zip(parts, op.results, strict=True)]


@rule(example=lambda x=_RANK_9: tfl.ReverseV2(x, [2, 4]))
def merge_around_reversal(op: tfl.ReverseV2) -> Value | None:
    """Each axis is reversed in turn, with those on either side of it as one."""
    x, rank, axes = op.input, op.input.type.rank, ints(op.axis)
    if not rank or axes is None:
        return None
    for axis in axes:
        merging = _Merging.around([axis % rank], rank)
        merged = merging.merge(x)
        x = merging.restore(tfl.ReverseV2(merged, [merging.position(axis % rank)]).typed(merged.type), x, op)
    return x


@rule(example=lambda x="2x1x3x1x2x?xf32": tfl.Pad(x, [[1, 0], [0, 0], [0, 1], [0, 0], [0, 0], [2, 1]]))
def merge_unpadded_axes(op: tfl.Pad | tfl.PadV2) -> Value | None:
    """It takes several steps if many axes are padded."""
    x, rank, given = op.input, op.input.type.rank, contents(op.padding)
    if rank is None or op.padding.type.shape != (rank, 2):
        return None
    padded = [axis for axis in range(rank) if given is None or given[axis].any()]
    at_once = len(padded) if len(_Merging.around(padded, rank).groups) <= 5 else _PADDED_AT_ONCE
    rows = folded(tfl.Pad(op.padding, [[0, 1], [0, 0]]))  # the last is for the axes that a step leaves alone
    for start in range(0, len(padded), at_once or 1):
        merging = _Merging.around(padded[start : start + at_once], rank)
        padding = folded(tfl.Gather(rows, [g[0] if g[0] in merging.kept_apart else rank for g in merging.groups], 0))
        merged = merging.retyped(replace(op, input=merging.merge(x), padding=padding), op)
        shape = [(op if axis in merging.kept_apart else x).type.shape for axis in range(rank)]
        step = op.type.with_shape(each[axis] if each else None for axis, each in enumerate(shape))
        x = merging.restore(merged, x, replace(op).typed(step))
    return x


def gathered_last(op: tfl.Reduction) -> tuple[Value, list[Size]] | None:
    """Its input as a matrix with a row for each element of the result, and the sizes of the result."""
    given, rank = ints(op.axes), op.input.type.rank
    if given is None or rank is None:
        return None
    axes, sizes = sorted({axis % max(rank, 1) for axis in given} & set(range(rank))), sizes_of(op.input)
    kept = [axis for axis in range(rank) if axis not in axes]
    matrix = [product([sizes[axis] for axis in each]) for each in (kept, axes)]
    result = [1 if axis in axes else sizes[axis] for axis in range(rank) if op.keep_dims or axis in kept]
    return reshape_to(transpose(op.input, kept + axes), matrix), result


@rule(example=lambda x=_RANK_7: tfl.Sum(x, [0, 2, -1], True))
def reduce_rows(op: tfl.Reduction) -> Value | None:
    """The reduced axes go last and become one, and so do the others."""
    if (found := gathered_last(op)) is None:
        return None
    rows, sizes = found
    reduced = type(op)(rows, [1], False).typed(op.type.with_shape((rows.type.shape or ())[:1]))
    return reshape_to(reduced, sizes, op.type)


@rule(example=lambda x=_RANK_9: tfl.Transpose(x, [8, 7, 6, 5, 4, 3, 2, 1, 0]))
def merge_axes_that_move_together(op: tfl.Transpose) -> Value | None:
    """If that is not enough, the first three axes of the result are moved first."""
    x, rank, given = op.input, op.input.type.rank, ints(op.perm)
    if not rank or given is None:
        return None
    order = [axis % rank for axis in given]
    starts = [0, *(at + 1 for at, (a, b) in enumerate(pairwise(order)) if b != a + 1), rank]
    runs = [order[start:stop] for start, stop in pairwise(starts)]
    if len(runs) > 8:
        first = [*order[: starts[3]], *sorted(order[starts[3] :])]
        return transpose(transpose(x, first), [first.index(axis) for axis in order])
    sizes, groups = sizes_of(x), sorted(runs)
    moved = transpose(_Merging(groups, ()).merge(x), list(map(groups.index, runs)))
    return reshape_to(moved, [sizes[axis] for axis in order], op.type)


@rule(example=lambda x=_RANK_9: tfl.Squeeze(x, (1, -2)))
def squeeze_by_reshape(op: tfl.Squeeze) -> Value | None:
    """squeeze(x) -> reshape(x)"""
    sizes = sizes_of(op.input)
    if not op.squeeze_dims and op.input.type.static_shape is None:
        return None
    axes = [axis % len(sizes) for axis in op.squeeze_dims] or [axis for axis, size in enumerate(sizes) if size == 1]
    return reshape_to(op.input, [size for axis, size in enumerate(sizes) if axis not in axes], op.type)


@rule(example=lambda x=_RANK_9, y="2xf32": tfl.Add(x, y))
def flatten_elementwise(op: tfl.Binary | tfl.SelectV2 | tfl.PRelu) -> Value | None:
    """op(x, y) -> reshape(op(flatten(broadcast(x)), flatten(broadcast(y))))"""
    if op.type.rank is None or isinstance(op, tfl.PRelu):
        return None
    whole, size = broadcast_operands(op), op.type.size
    flat = [tfl.Reshape(each, [-1]).typed(each.type.with_shape([size])) for each in whole]
    result = with_operands(op, dict(enumerate(flat)), [op.type.with_shape([size])])
    return reshape_to(result, sizes_of(whole[0]), op.type)


@rule(example=lambda x="2x1x3x1x2x2xf32", y="2x3x2x2x4xf32": tfl.BatchMatMul(x, y))
def merge_batches(op: tfl.BatchMatMul) -> Value | None:
    """The kernel broadcasts the last two batch axes itself. Those before them become one."""
    rank = op.type.rank or 0
    if rank < 5 or not all((type.rank or 0) >= 2 for type in op.operand_types):
        return None
    shapes = [[1] * (rank - (x.type.rank or 0)) + sizes_of(x) for x in op.operands]
    full = [reshape_to(x, sizes) if x.type.rank != rank else x for x, sizes in zip(op.operands, shapes, strict=True)]
    leading = [_broadcast_size(a, b) for a, b in zip(shapes[0][:-4], shapes[1][:-4], strict=True)]

    def merged(x: Value, sizes: list[Size]) -> Value:
        if all(size == 1 for size in sizes[:-4]):
            return reshape_to(x, sizes[-4:])
        if sizes[:-4] != leading:
            whole = leading + sizes[-4:]
            x = tfl.BroadcastTo(x, shape_vector(whole)).typed(x.type.with_shape(known_shape(whole)))
        return reshape_to(x, [product(leading), *sizes[-4:]])

    x, y = map(merged, full, shapes)
    result = _Merging([], ()).retyped(replace(op, x=x, y=y), op)
    return reshape_to(result, leading + sizes_of(result)[-4:], op.type)


def _broadcast_size(a: Size, b: Size) -> Size:
    if isinstance(a, int) or isinstance(b, int):
        known, other = (a, b) if isinstance(a, int) else (b, a)
        return other if known == 1 else known
    return tfl.BroadcastArgs(a, b)


@rule(example=lambda x="2xf32": tfl.SparseToDense([[0, 1, 0, 1, 1], [1, 0, 0, 1, 0]], [2, 2, 1, 2, 3], x, 0.5))
def scatter_into_vector(op: tfl.SparseToDense) -> Value | None:
    """The coordinates become positions in a vector, which is then reshaped."""
    if (shape := ints(op.output_shape)) is None or op.sparse_indices.type.rank != 2:
        return None
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    positions = tfl.Sum(tfl.Mul(cast(op.sparse_indices, i32), constant(strides)), [1], True)
    size = int(strides[0]) * shape[0]
    flat = with_operands(op, {0: positions, 1: constant([size])}, [op.type.with_shape([size])])
    return reshape_to(flat, shape, op.type)


@rule(example=lambda x="1x2x2x1xf32", b="1x1x1x1xf32": _convolution(x, b))
def flatten_bias(op: tfl.Convolution2D) -> Value | None:
    """conv(x, w, b) -> conv(x, w, flatten(b))"""
    if op.bias.type.rank in (None, 1):
        return None
    return replace(op, bias=folded(tfl.Reshape(op.bias, [-1]).typed(op.bias.type.with_shape([op.bias.type.size]))))


def _convolution(x: Value, bias: Value) -> Value:
    return tfl.Conv2D(x, np.ones((1, 1, 1, 1)), bias, Padding.SAME, 1, 1, 1, 1)
