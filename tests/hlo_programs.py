"""Seeded one-op stablehlo functions, with inputs for them."""

from contextlib import suppress

import numpy as np

from irtool.analysis.interpreter import CannotRunError, interpret
from irtool.dialects import hlo
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.ir import Block, DenseElements, Region, TensorType, place
from irtool.semantics import ShapeError, Tensor


class Draft:
    """A function being built. With `dynamic`, the types of its arguments leave some sizes open."""

    def __init__(self, seed, dynamic=False):
        self.rng = np.random.default_rng(seed)
        self.dynamic = dynamic
        self.function = Func.declare("main", [])
        self.inputs = []

    def ints(self, low, high, count):
        return tuple(self.rng.integers(low, high, count, endpoint=True).tolist())

    def int(self, low, high):
        return self.ints(low, high, 1)[0]

    def choice(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def shuffled(self, members):
        members = list(members)
        return tuple(members[i] for i in self.rng.permutation(len(members)))

    def sometimes(self, low, high, count, idle):
        return self.choice((idle,) * count, self.ints(low, high, count))

    def edges(self, count):
        low, high = self.choice((0, 0), (0, 1), (0, 2), (1, 1), (-2, 3))
        return tuple(self.ints(low, high, 2) for _ in range(count))

    def argument(self, shape, dtype=np.float32, fixed=(), bounds=(-4, 4)):
        tensor = Tensor.of(self.rng.integers(*bounds, shape, endpoint=True).astype(dtype))
        known = [
            size if not self.dynamic or axis in fixed or self.int(0, 1) else None for axis, size in enumerate(shape)
        ]
        self.inputs.append(tensor)
        return self.function.body.entry.add_argument(TensorType(tuple(known), tensor.element))


def constant(values, dtype=np.float32):
    return hlo.Constant(DenseElements.of(np.asarray(values, dtype)))


def body(like, compute, count=2):
    block = Block([like.type.with_shape(())] * count)
    place([hlo.Return([compute(*block.arguments)])], block)
    return Region(block)


def convolution(d):
    count = d.choice(1, 2, 2, 3)
    spatial, groups = "012"[:count], d.choice(1, 1, 2, 3)
    layouts = hlo.ConvDimensions(*("".join(d.shuffled(named + spatial)) for named in ("bf", "io", "bf")))
    batch_groups, inputs = d.choice(*[1] * 9, 2) if groups == 1 else 1, d.int(1, 2)
    sizes = {"b": d.int(1, 2) * batch_groups, "f": inputs * groups} | {axis: d.int(2, 6) for axis in spatial}
    extent = {"i": inputs, "o": d.int(1, 2) * groups * batch_groups} | {axis: d.int(1, 3) for axis in spatial}
    return hlo.Convolution(
        d.argument([sizes[label] for label in layouts.input]),
        d.argument([extent[label] for label in layouts.kernel], fixed=range(5)),
        layouts,
        groups,
        batch_groups,
        d.edges(count),
        window_strides=d.sometimes(1, 3, count, 1),
        lhs_dilation=d.sometimes(1, 3, count, 1),
        rhs_dilation=d.choice(None, d.sometimes(1, 2, count, 1)),
        window_reversal=tuple(map(bool, d.sometimes(0, 1, count, 0))),
    )


def _windowed(d, x, kind, initial, extent, strides, edges):
    return hlo.ReduceWindow([x], [constant(initial)], body(x, kind), extent, strides, padding=edges)


def _sliding(d, rank):
    moving = d.shuffled(range(rank))[: d.int(1, 3)]
    lists = (d.ints(1, 3, rank), 1), (d.sometimes(1, 2, rank, 1), 1), (d.edges(rank), (0, 0))
    return [tuple(each[axis] if axis in moving else idle for axis in range(rank)) for each, idle in lists]


def pool(d):
    x = d.argument(d.ints(3, 5, rank := d.int(1, 5)))
    return _windowed(d, x, *d.choice((hlo.Maximum, -np.inf), (hlo.Add, 0)), *_sliding(d, rank))


def average(d):
    x = d.argument(sizes := d.ints(3, 5, rank := d.int(2, 5)), fixed=range(5))
    window = _sliding(d, rank)
    sums, counts = (_windowed(d, each, hlo.Add, 0, *window) for each in (x, constant(np.ones(sizes))))
    if not counts.evaluate_locally()[0].data.all():
        raise ShapeError("a window lies in the padding")
    whole = hlo.BroadcastInDim(constant(np.prod(window[0])), ()).typed(sums.type)
    return hlo.Divide(sums, d.choice(counts, whole))


def running_total(d):
    sizes = d.ints(2, 4, rank := d.int(1, 3))
    along = d.int(0, rank - 1)
    extent = tuple(size if axis == along else 1 for axis, size in enumerate(sizes))
    edges = tuple(d.shuffled((0, size - 1)) for size in extent)
    x = d.argument(sizes, fixed=[along])
    return _windowed(d, x, *d.choice((hlo.Add, 0), (hlo.Multiply, 1)), extent, (1,) * rank, edges)


def reduction(d):
    dtype = d.choice(np.float32, np.int32, bool)
    x = d.argument(d.ints(1, 5, rank := d.int(1, 3)), dtype, bounds=(-2, 2))
    kinds = [(hlo.Add, 0), (hlo.Multiply, 1), (hlo.Maximum, 1), (hlo.Minimum, 0)]
    kind, initial = d.choice(*([(hlo.And, 1), (hlo.Or, 0)] if dtype is bool else kinds))
    return hlo.Reduce([x], [constant(initial, dtype)], body(x, kind), d.shuffled(range(rank))[: d.int(0, rank)])


def product(d):
    batch, inner, rows, columns = (list(letters[: d.int(0, 2)]) for letters in ("ab", "cd", "ef", "gh"))
    sizes = {label: d.int(1, 3) for label in "abcdefgh"}
    sides = [d.shuffled(batch + inner + free) for free in (rows, columns)]
    axes = hlo.DotDimensions(*(tuple(map(side.index, labels)) for labels in (batch, inner) for side in sides))
    return hlo.DotGeneral(*(d.argument([sizes[label] for label in side]) for side in sides), axes)


def pad(d):
    x = d.argument(d.ints(2, 4, rank := d.int(1, 3)))
    return hlo.Pad(x, constant(7), *zip(*d.edges(rank), strict=True), d.sometimes(0, 2, rank, 0))


def movement(d):
    x = d.argument(sizes := d.ints(1, 4, rank := d.int(1, 3)), fixed=range(3))
    axes = d.shuffled(range(rank + 2))[:rank]
    spread = [
        sizes[axes.index(axis)] if axis in axes and sizes[axes.index(axis)] > 1 else 2 for axis in range(rank + 2)
    ]
    return d.choice(
        hlo.Transpose(x, d.shuffled(range(rank))),
        hlo.Reverse(x, d.shuffled(range(rank))[: d.int(1, rank)]),
        hlo.Slice(x, tuple(d.int(0, size - 1) for size in sizes), sizes, d.sometimes(1, 3, rank, 1)),
        hlo.Concatenate([x, x], d.int(0, rank - 1)),
        hlo.Broadcast(x, d.ints(1, 3, d.int(0, 2))),
        hlo.BroadcastInDim(x, axes).typed(x.type.with_shape(spread)),
        hlo.Reshape(x).typed(x.type.with_shape([np.prod(sizes)])),
        hlo.Iota(d.int(0, rank - 1)).typed(x.type),
        hlo.Clamp(constant(-1), x, constant(2)),
        hlo.Select(hlo.Compare(x, hlo.Negate(x), d.choice(*hlo.ComparisonDirection)), x, hlo.Abs(x)),
    )


def _blocks(d):
    """The sizes of an operand, of its blocks and of the indices, and the dimension numbers."""
    sizes = d.ints(2, 4, rank := d.int(1, 4))
    order, split = d.shuffled(range(rank)), d.int(0, 1)
    batch, others = order[:split], order[split:]
    collapsed = tuple(sorted(d.shuffled(others)[: d.int(0, len(others))]))
    indexed = d.shuffled(others)[: d.int(1, max(len(others), 1))]
    block = tuple(1 if axis in batch + collapsed else d.int(1, size) for axis, size in enumerate(sizes))
    labels = d.shuffled([*"xy"[: d.int(0, 2)], *"b"[:split], *"v"[: len(indexed) != 1 or d.int(0, 1)]])
    index_sizes = [{"v": len(indexed), "b": sizes[order[0]]}.get(label, 3) for label in labels]
    kept = rank - len(batch + collapsed)
    block_axes = tuple(sorted(d.shuffled(range(kept + len(labels) - labels.count("v")))[:kept]))
    vector_axis = (*labels, "v").index("v")
    return (
        sizes,
        block,
        index_sizes,
        (block_axes, collapsed, batch, tuple(map(labels.index, "b"[:split])), indexed, vector_axis),
    )


def gather(d):
    sizes, block, index_sizes, numbers = _blocks(d)
    indices = d.argument(index_sizes, np.int32, bounds=(-1, 4))
    return hlo.Gather(d.argument(sizes), indices, hlo.GatherDimensions(*numbers), block)


def scatter(d):
    sizes, block, index_sizes, numbers = _blocks(d)
    x, indices = d.argument(sizes), d.argument(index_sizes, np.int32, bounds=(0, min(np.subtract(sizes, block))))
    updates = d.argument(hlo.Gather(x, indices, hlo.GatherDimensions(*numbers), block).type.shape)
    return hlo.Scatter([x], indices, [updates], body(x, hlo.Add), hlo.ScatterDimensions(*numbers))


def sort(d):
    sizes = d.ints(1, 11, rank := d.int(1, 2))
    keys, values, direction = d.argument(sizes), d.argument(sizes), hlo.ComparisonDirection(d.choice("LT", "GT"))
    comparator = body(keys, lambda a, b, *_: hlo.Compare(a, b, direction), 4)
    return hlo.Sort([keys, values], comparator, d.int(0, rank - 1), True).results[1]


def dynamic_slices(d):
    x = d.argument(sizes := d.ints(1, 4, d.int(1, 3)))
    starts, block = [d.argument((), np.int32) for _ in sizes], tuple(d.int(1, size) for size in sizes)
    return hlo.DynamicUpdateSlice(x, hlo.DynamicSlice(x, starts, block), starts[::-1])


def lookup(d):
    """A gather that takes whole axes."""
    x = d.argument(sizes := d.ints(2, 4, rank := d.int(1, 3)), fixed=range(3))
    indexed = d.shuffled(range(rank))[: d.int(1, rank)]
    counts = list(d.ints(1, 3, batch := d.int(0, 2)))
    counts.insert(vector_axis := d.int(0, batch), len(indexed))
    if len(indexed) == 1 and vector_axis == batch and d.int(0, 1):
        counts.pop()
    offsets = tuple(sorted(d.shuffled(range(batch + rank - len(indexed)))[batch:]))
    numbers = hlo.GatherDimensions(offsets, tuple(sorted(indexed)), (), (), indexed, vector_axis)
    block = tuple(1 if axis in indexed else size for axis, size in enumerate(sizes))
    return hlo.Gather(x, d.argument(counts, np.int32, fixed=[vector_axis]), numbers, block)


def dynamic_slice(d):
    x = d.argument(sizes := d.ints(1, 4, d.int(1, 3)), fixed=range(3))
    return hlo.DynamicSlice(x, [d.argument((), np.int32) for _ in sizes], tuple(d.int(1, size) for size in sizes))


def batch_norm(d):
    x, axis = d.argument(sizes := d.ints(1, 3, rank := d.int(1, 4))), d.int(0, rank - 1)
    vectors = [d.argument([sizes[axis]], bounds=(low, 4)) for low in (-4, -4, -4, 0)]
    return hlo.BatchNormInference(x, *vectors, epsilon=0.5, feature_index=axis)


def programs(family, count, dynamic=False):
    """Modules, each with inputs for its one function and its result. Draws that give no elements are left out."""
    for seed in range(count):
        with suppress(ShapeError, CannotRunError):
            function = (draft := Draft(seed, dynamic)).function.returns(family(draft))
            (result,) = interpret(function, draft.inputs)
            if result.size != 0:
                yield Module(Region(Block(ops=[function]))).typed(), draft.inputs, result.data
