"""Losses and segment reductions."""

from collections.abc import Sequence

from irtool.dialects import tf
from irtool.ir import Op, Value
from irtool.rewrite import rule
from irtool.rules.build.tf import as_i32, scalar_like, size_along
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_float


@rule
def half_sum_of_squares(op: tf.L2Loss) -> Value | None:
    """l2_loss(x) -> sum(x * x) / 2"""
    x = op.operands[0]
    return (
        None if x.type.rank is None else tf.Mul(tf.Sum(tf.Square(x), constant(range(x.type.rank))), scalar_like(0.5, x))
    )


@rule(on=(tf.SoftmaxCrossEntropyWithLogits, tf.SparseSoftmaxCrossEntropyWithLogits))
def cross_entropy(op: Op) -> Sequence[Value] | None:
    """cross_entropy(x, p) -> -sum(p * log_softmax(x)), and its gradient softmax(x) - p"""
    logits, labels = op.operands
    if logits.type.rank != 2:
        return None
    logarithms = tf.LogSoftmax(logits)
    if isinstance(op, tf.SparseSoftmaxCrossEntropyWithLogits):
        # A gather, since 0 * -inf in a class that is masked out would spoil a sum.
        chosen: Value = tf.GatherV2(logarithms, labels, constant(1), batch_dims=1)
        labels = tf.OneHot(labels, size_along(logits, 1), scalar_like(1, logits), scalar_like(0, logits))
    else:
        chosen = tf.Sum(tf.Mul(labels, logarithms), constant([1]))
    return tf.Neg(chosen), tf.Sub(tf.Softmax(logits), labels)


@rule(on=(tf.SegmentMean, tf.SegmentProd, tf.SegmentMax, tf.SegmentMin))
def sorted_segments(op: Op) -> Value | None:
    """segment_max(x, ids) -> unsorted_segment_max(x, ids, max(ids) + 1), where an empty segment gives 0"""
    x, ids = op.operands[0], as_i32(op.operands[1])
    if not is_float(x):
        return None
    count = tf.AddV2(tf.Max(ids, constant([0])), constant(1))
    if isinstance(op, tf.SegmentProd):
        return tf.UnsortedSegmentProd(x, ids, count)
    sizes = tf.UnsortedSegmentSum(tf.OnesLike(x), ids, count)
    if isinstance(op, tf.SegmentMean):
        return tf.Div(tf.UnsortedSegmentSum(x, ids, count), tf.Maximum(sizes, scalar_like(1, x)))
    kind = tf.UnsortedSegmentMax if isinstance(op, tf.SegmentMax) else tf.UnsortedSegmentMin
    return tf.SelectV2(tf.Greater(sizes, scalar_like(0, x)), kind(x, ids, count), scalar_like(0, x))
