"""Seeded one-op stablehlo functions, with inputs for them."""

from contextlib import suppress

import numpy as np

from irtool.analysis.interpreter import CannotRunError, interpret
from irtool.dialects import chlo, hlo
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.ir import Block, DenseElements, Region, TensorType, f32, i8, i32
from irtool.rules.build.hlo import body as body_on
from irtool.rules.build.hlo import broadcast, compare, reshape
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.window import Window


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
    return body_on(compute, [like.type.element] * count)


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


def grouped_attention(d):
    """A product with keys that are repeated along one of their axes, as often as not that of the heads."""
    sizes, axis, times = list(d.ints(1, 3, 4)), d.choice(1, 1, 1, 0, 2, 3), d.int(1, 3)
    place = axis + d.choice(1, 1, 0)
    keys = broadcast(
        d.argument(sizes, fixed=range(4)), [n + (n >= place) for n in range(4)], [*sizes[:place], times, *sizes[place:]]
    )
    sizes[axis] *= times
    queries = d.argument([*sizes[:2], d.int(1, 2), sizes[3]], fixed=range(4))
    return hlo.DotGeneral(queries, reshape(keys, *sizes), hlo.DotDimensions((0, 1), (0, 1), (3,), (3,)))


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
    updates = d.argument(hlo.Gather(x, indices, hlo.GatherDimensions(*numbers), block).evaluate(d.inputs)[0].shape)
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


def any_window(d):
    dtype, kind = d.choice((np.float32, hlo.Minimum), (np.int32, hlo.Xor), (np.uint16, hlo.Add), (bool, hlo.Or))
    x = d.argument(d.ints(3, 7, rank := d.int(1, 3)), dtype, bounds=(0, 4))
    extent, strides, edges = _sliding(d, rank)
    dilations = d.sometimes(1, 2, rank, 1), d.sometimes(1, 2, rank, 1)
    return hlo.ReduceWindow([x], [constant(d.int(0, 2), dtype)], body(x, kind), extent, strides, *dilations, edges)


def any_reduction(d):
    x = d.argument(d.ints(1, 7, rank := d.int(1, 3)), np.int32)
    kind = d.choice(hlo.Xor, hlo.And, lambda a, b: hlo.Add(hlo.Add(a, b), hlo.Multiply(a, b)))
    return hlo.Reduce([x], [constant(d.int(-1, 1), np.int32)], body(x, kind), d.shuffled(range(rank))[: d.int(0, rank)])


def extreme(d):
    """The place of the greatest or the least, as JAX writes it."""
    x, axis = d.argument(d.ints(1, 5, rank := d.int(1, 3)), fixed=range(3), bounds=(0, 2)), d.int(0, rank - 1)
    direction, initial = d.choice(("GT", -np.inf), ("LT", np.inf))
    tie = d.choice("LT", "LT", "GT")

    def keep(a, i, b, j):
        wins = hlo.Or(compare(a, direction, b), hlo.And(compare(a, "EQ", b), compare(i, tie, j)))
        return hlo.Select(wins, a, b), hlo.Select(wins, i, j)

    places, starts = hlo.Iota(axis).typed(x.type.with_element(i32)), [constant(initial), constant(0, np.int32)]
    return hlo.Reduce([x, places], starts, body_on(keep, [f32, i32] * 2), (axis,)).results[d.choice(0, 1, 1)]


def sort_by_two_keys(d):
    sizes = d.ints(1, 6, rank := d.int(1, 3))
    inputs = [d.argument(sizes, dtype, bounds=(0, 2)) for dtype in (d.choice(np.int32, bool), np.float32, np.int32)]

    def precedes(a, b, c, e, *_):
        return hlo.Or(
            compare(a, d.choice("LT", "GT"), b), hlo.And(compare(a, "EQ", b), compare(c, d.choice("LT", "GT"), e))
        )

    comparator = body_on(precedes, [x.type.element for x in inputs for _ in "ab"])
    return hlo.Sort(inputs, comparator, d.int(0, rank - 1), True).results[d.int(0, 2)]


def any_scatter(d):
    """Some indices are out of range."""
    sizes, block, index_sizes, numbers = _blocks(d)
    x, indices = d.argument(sizes), d.argument(index_sizes, d.choice(np.int32, np.int64, np.int8), bounds=(-1, 4))
    updates = d.argument(hlo.Gather(x, indices, hlo.GatherDimensions(*numbers), block).evaluate(d.inputs)[0].shape)
    kind = d.choice(hlo.Subtract, hlo.Maximum, hlo.Multiply, lambda _, new: new)
    return hlo.Scatter([x], indices, [updates], body(x, kind), hlo.ScatterDimensions(*numbers))


def pool_gradient(d):
    x = d.argument(sizes := d.ints(3, 5, rank := d.int(1, 4)), fixed=range(1, 4), bounds=(0, 2))
    extent, strides, edges = _sliding(d, rank)
    source = d.argument(Window(strides, edges).output(sizes, extent), fixed=range(1, 4))
    select = body(x, lambda a, b: compare(a, d.choice("GE", "GT", "LE", "LT"), b))
    return hlo.SelectAndScatter(x, source, constant(d.int(0, 1)), select, body(x, hlo.Add), extent, strides, edges)


def bits(d):
    dtype = np.dtype(d.choice("i1", "u1", "i2", "u2", "i4", "u4", "i8"))
    x, count = d.argument([24], dtype, bounds=(-200, 200)), d.argument([24], dtype, bounds=(-2, dtype.itemsize * 8 + 1))
    shift = d.choice(hlo.ShiftLeft, hlo.ShiftRightArithmetic, hlo.ShiftRightLogical)
    return d.choice(shift(x, count), shift(x, count), hlo.Popcnt(x), hlo.CountLeadingZeros(x))


def function(d):
    x, y = (hlo.Divide(d.argument([40], fixed=[0], bounds=(-40, 40)), constant([n] * 40)) for n in (8, 3))
    exponent = hlo.Convert(y).typed(x.type.with_element(i32))
    return d.choice(
        *(kind(x) for kind in (chlo.Lgamma, chlo.Digamma, chlo.ErfInv, chlo.BesselI1e, hlo.Cbrt, hlo.RoundNearestAfz)),
        hlo.ReducePrecision(y, d.int(2, 8), d.int(0, 10)),
        hlo.Subtract(chlo.NextAfter(x, y), x),
        hlo.Convert(hlo.Multiply(x, hlo.Multiply(y, y))).typed(x.type.with_element(i8)),
        hlo.Power(hlo.Convert(x).typed(exponent.type), exponent),
        hlo.Compare(x, hlo.Negate(y), hlo.ComparisonDirection.LT, hlo.ComparisonType.TOTALORDER),
    )


def triangular_solve(d):
    batch, count, left = d.ints(1, 2, d.int(0, 1)), d.int(1, 4), d.choice(True, False)
    a = d.argument([*batch, count, count], fixed=[len(batch), len(batch) + 1], bounds=(1, 2))
    b = d.argument([*batch, *((count, 2) if left else (2, count))])
    transposition = d.choice(hlo.Transposition.NO_TRANSPOSE, hlo.Transposition.TRANSPOSE)
    return hlo.TriangularSolve(a, b, left, d.choice(True, False), d.choice(True, False), transposition)


def standardization(d):
    x, axis = d.argument(sizes := d.ints(1, 3, rank := d.int(1, 4))), d.int(0, rank - 1)
    vectors = [d.argument([sizes[axis]]) for _ in range(2)]
    return hlo.BatchNormTraining(x, *vectors, epsilon=0.5, feature_index=axis).results[d.choice(0, 0, 1, 2)]


def programs(family, count, dynamic=False):
    """Modules, each with inputs for its one function and its result. Draws that give no elements are left out."""
    for seed in range(count):
        with suppress(ShapeError, CannotRunError):
            function = (draft := Draft(seed, dynamic)).function.returns(family(draft))
            (result,) = interpret(function, draft.inputs)
            if result.size != 0:
                yield Module(Region(Block(ops=[function]))).typed(), draft.inputs, result.data
