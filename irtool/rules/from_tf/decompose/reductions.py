"""Losses, running totals and segment reductions."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

from irtool.dialects import tf
from irtool.ir import Op, Value, i32
from irtool.rewrite import equation, rule, splat
from irtool.rewrite.equations import Captured, Float, Integer, Like, Real, Sides
from irtool.rules.build.tf import (
    as_i32,
    broadcast,
    cast,
    expanded,
    filled,
    gathered,
    positions,
    product,
    repeated,
    reshape,
    scalar_like,
    size_along,
    sizes_of,
    vector,
)
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_float

_Rows = Annotated[Real, Like("2x3xf32")]


@rule(example=lambda x: tf.L2Loss(x))
def half_sum_of_squares(op: tf.L2Loss) -> Value | None:
    """l2_loss(x) -> sum(x * x) / 2"""
    return None if op.x.type.rank is None else tf.Mul(tf.Sum(tf.Square(op.x), constant(range(op.x.type.rank))), 0.5)


@equation(example=lambda x: tf.EuclideanNorm(x, [1]))
def euclidean_norm(
    x: Annotated[Float, Like("2x3xf32")], axes: Annotated[Integer, Like("1xi32")], keep: Captured
) -> Sides:
    return tf.EuclideanNorm(x, axes, keep), tf.Sqrt(tf.Sum(tf.Square(x), axes, keep))


@rule(example=lambda dy="?x2x3xf32": tf.BiasAddGrad(dy))
def bias_gradient(op: tf.BiasAddGrad) -> Value | None:
    """bias_add_grad(dy) -> sum(dy), along all axes but the channels"""
    if not (rank := op.out_backprop.type.rank):
        return None
    channels = 1 if op.data_format == "NCHW" else rank - 1
    return tf.Sum(op.out_backprop, constant([axis for axis in range(rank) if axis != channels]))


@rule(example=lambda x="?x4xf32", targets="?xi32": tf.InTopKV2(x, targets, constant(2)))
def count_better_scores(op: tf.InTopKV2) -> Value | None:
    """in_top_k(x, t, k) -> sum(x > x[t]) < k, where t is a class and all of x is finite"""
    x = op.predictions
    if x.type.rank != 2:
        return None
    is_target = tf.Equal(expanded(op.targets, 1), cast(positions(x, 1), op.targets.type.element))
    own = tf.Sum(tf.SelectV2(is_target, x, 0), [1], keep_dims=True)
    is_valid = tf.LogicalAnd(tf.ReduceAny(is_target, [1]), tf.All(tf.IsFinite(x), [1]))
    return tf.LogicalAnd(is_valid, tf.Less(tf.Sum(cast(tf.Greater(x, own), op.k.type.element), [1]), op.k))


@rule(example=lambda x="2x1xf32", p="?x3xf32": tf.SoftmaxCrossEntropyWithLogits(x, p).results)
def cross_entropy(op: tf.SoftmaxCrossEntropyWithLogits) -> Sequence[Value] | None:
    """cross_entropy(x, p) -> -sum(p * log_softmax(x)), and its gradient softmax(x) - p"""
    logits, labels = op.operands
    if logits.type.rank != 2 or (logits.type.shape or ())[1] in (1, None):
        logits, labels = broadcast(logits, labels)
    return tf.Neg(tf.Sum(tf.Mul(labels, tf.LogSoftmax(logits)), [1])), tf.Sub(tf.Softmax(logits), labels)


@rule(example=lambda x: tf.SparseSoftmaxCrossEntropyWithLogits(x, [2, 0]).results)
def sparse_cross_entropy(op: tf.SparseSoftmaxCrossEntropyWithLogits) -> Sequence[Value] | None:
    """The loss is a gather, since 0 * -inf in a class that is masked out would spoil a sum."""
    logits, labels = op.operands
    if logits.type.rank != 2:
        return None
    chosen = tf.OneHot(labels, size_along(logits, 1), scalar_like(1, logits), scalar_like(0, logits))
    return tf.Neg(gathered(tf.LogSoftmax(logits), labels, 1, batch_dims=1)), tf.Sub(tf.Softmax(logits), chosen)


@rule(
    example=(
        lambda x="?x3xf32": tf.Cumprod(x, constant(0), exclusive=True, reverse=True),
        lambda x: tf.CumulativeLogsumexp(x, constant(-1)),
    )
)
def accumulate_in_a_loop(op: tf.Cumprod | tf.CumulativeLogsumexp) -> Value | None:
    """Slice by slice, since the products of other runs of elements may overflow where the running one does not."""
    rank, listed = op.x.type.rank, splat(op.axis)
    if not rank or listed is None:
        return None
    axis, sizes = listed % rank, sizes_of(op.x)
    combine, neutral = (tf.Mul, 1) if isinstance(op, tf.Cumprod) else (_log_of_sum, -math.inf)

    def step(turn: Value, x: Value, total: Value) -> Sequence[Value]:
        index = tf.Sub(tf.Sub(size_along(x, axis), 1), turn) if op.reverse else turn
        new = combine(total, gathered(x, expanded(index, 0), axis)).typed(total.type)
        place = vector([index if each == axis else 0 for each in range(rank)])
        return tf.XlaDynamicUpdateSlice(x, total if op.exclusive else new, place), new

    start = filled([*sizes[:axis], 1, *sizes[axis + 1 :]], scalar_like(neutral, op))
    return repeated(sizes[axis], (op.x, start), step)[0]


def _log_of_sum(x: Value, y: Value) -> Any:
    """log(exp(x) + exp(y)). Equal infinities have no difference."""
    high = tf.Maximum(x, y)
    return tf.AddV2(high, tf.Log1p(tf.Exp(tf.SelectV2(tf.Equal(x, y), 0, tf.Sub(tf.Minimum(x, y), high)))))


@rule(
    on=(tf.SegmentMean, tf.SegmentProd, tf.SegmentMax, tf.SegmentMin),
    example=[lambda x: tf.SegmentMean(x, [0, 2]), lambda x: tf.SegmentMin(x, [0, 2])],
)
def sorted_segments(op: Op) -> Value | None:
    """segment_max(x, ids) -> unsorted_segment_max(x, ids, max(ids) + 1), where an empty segment gives 0"""
    x, ids = op.operands[0], as_i32(op.operands[1])
    count = _segment_count(ids)
    if isinstance(op, tf.SegmentProd):
        return tf.UnsortedSegmentProd(x, ids, count)
    sizes = tf.UnsortedSegmentSum(tf.OnesLike(x), ids, count)
    if isinstance(op, tf.SegmentMean):
        return tf.Div(tf.UnsortedSegmentSum(x, ids, count), tf.Maximum(sizes, 1))
    kind, far = (
        (tf.UnsortedSegmentMax, -math.inf) if isinstance(op, tf.SegmentMax) else (tf.UnsortedSegmentMin, math.inf)
    )
    extremes: Value = kind(x, ids, count)
    if is_float(x):  # the unsorted op starts from a finite number
        others = tf.UnsortedSegmentSum(cast(tf.NotEqual(x, far), i32), ids, count)
        extremes = tf.SelectV2(tf.Greater(others, 0), extremes, far)
    return tf.SelectV2(tf.Greater(sizes, 0), extremes, 0)


@equation(
    each=[
        (tf.SegmentSumV2, tf.UnsortedSegmentSum),
        (tf.SegmentProdV2, tf.UnsortedSegmentProd),
        (tf.SegmentMaxV2, tf.UnsortedSegmentMax),
        (tf.SegmentMinV2, tf.UnsortedSegmentMin),
    ]
)
def counted_segments(
    in_order: Any,
    in_any_order: Any,
    x: _Rows,
    ids: Annotated[Integer, Like("2xi32")],
    count: Annotated[Integer, Like("i32")],
) -> Sides:
    return in_order(x, ids, count), in_any_order(x, ids, count)


@rule(example=lambda x: tf.SparseSegmentSum(x, [1, 0, 1], [0, 0, 2]))
def sum_chosen_rows(op: tf.SparseSegmentSum) -> Value:
    """sparse_segment_sum(x, rows, ids) -> unsorted_segment_sum(x[rows], ids, max(ids) + 1)"""
    return tf.UnsortedSegmentSum(gathered(op.data, op.indices), op.segment_ids, _segment_count(op.segment_ids))


@rule(example=lambda x: tf.SparseSegmentSqrtN(x, [1, 0, 1], [0, 0, 2]))
def average_chosen_rows(op: tf.SparseAverage) -> Value:
    """The sum of each segment's rows, over their number or its root."""
    rows, ids = gathered(op.data, op.indices), op.segment_ids
    count = op.operands[3] if op.operands[3:] else _segment_count(ids)
    sizes = tf.Maximum(tf.UnsortedSegmentSum(tf.OnesLike(rows), ids, count), 1)
    return tf.Div(tf.UnsortedSegmentSum(rows, ids, count), tf.Sqrt(sizes) if op.root else sizes)


def _segment_count(ids: Value) -> Value:
    return tf.AddV2(tf.Maximum(tf.Max(as_i32(ids), [0]), -1), 1)


@rule(
    example=(
        lambda x="?x3xi32": tf.DenseBincount(tf.Abs(x), constant(4), tf.const([], i32), binary_output=True),
        lambda x="2x3xi32", weights="2x3xf32": tf.Bincount(tf.Abs(x), constant(4), weights),
    )
)
def count_in_bins(op: tf.Bincount | tf.DenseBincount) -> Value | None:
    """A sum of segments. Each row has bins of its own, and a number past the last bin gets the id -1."""
    numbers, size, weights = op.operands
    is_binary = isinstance(op, tf.DenseBincount) and op.binary_output
    if numbers.type.rank is None or (weights.type.size is None and weights.type.rank != numbers.type.rank):
        return None
    batch = sizes_of(numbers)[:-1] if isinstance(op, tf.DenseBincount) else []
    bins, ids = as_i32(size), as_i32(numbers)
    ids = tf.AddV2(ids, expanded(tf.Mul(positions(numbers, 0), bins), 1)) if batch else ids
    ids = reshape(tf.SelectV2(tf.Less(numbers, cast(size, numbers.type.element)), ids, -1), [None])
    amounts = filled(sizes_of(ids), constant(1)) if is_binary or weights.type.size == 0 else weights
    counts = tf.UnsortedSegmentSum(reshape(amounts, [None]), ids, product(*batch, bins))
    return tf.Reshape(cast(tf.Minimum(counts, 1) if is_binary else counts, op.type.element), vector([*batch, bins]))
