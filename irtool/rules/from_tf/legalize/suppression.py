"""Non-maximum suppression that keeps the boxes that TensorFlow keeps."""

import math
from collections.abc import Sequence
from typing import Any

from irtool.dialects import tf, tfl
from irtool.ir import TensorType, Value, f32, i32
from irtool.rewrite import rule, splat
from irtool.rules.build.tf import (
    bitcast,
    cast,
    expanded,
    filled,
    gathered,
    padded,
    positions,
    repeated,
    reshape,
    size_along,
    sliced,
    up_to,
)
from irtool.rules.build.tfl import constant

_INDEX = TensorType((), i32)


@rule(
    on=(tf.NonMaxSuppressionV4, tf.NonMaxSuppressionV5),
    example=(
        lambda boxes="6x4xf32", scores="6xf32", overlap="f32": (
            tf.NonMaxSuppressionV4(tf.Tanh(boxes), scores, constant(4), overlap, -1.0, True).results
        ),
        lambda boxes="?x4xf32", scores="?xf32": (
            tf.NonMaxSuppressionV5(tf.Tanh(boxes), tf.Tanh(scores), constant(4), 0.5, -0.5, 0.25).results
        ),
    ),
)
def suppress_boxes(op: Any) -> Sequence[Value] | None:
    """Either way of choosing gives indices and scores of which only the first `count` hold."""
    boxes, scores, most, *thresholds = op.operands
    if boxes.type.rank != 2 or scores.type.rank != 1:
        return None
    most = most if op.pad_to_max_output_size else tf.Minimum(most, size_along(scores, 0))
    choose = _choose_in_a_loop if thresholds[2:] and splat(thresholds[2]) != 0 else _choose_by_kernel
    indices, values, count = choose(cast(boxes, f32), cast(scores, f32), most, *(cast(t, f32) for t in thresholds))
    lists = (indices, cast(values, scores.type.element))[: len(op.results) - 1]
    if op.pad_to_max_output_size:
        return *(tf.SelectV2(tf.Less(up_to(most), count), each, 0) for each in lists), count
    return *(tf.Slice(each, [0], reshape(count, [1])) for each in lists), count


def _choose_by_kernel(boxes: Value, scores: Value, most: Value, overlap: Value, least: Value, *_: Value) -> Any:
    """LiteRT's kernel breaks ties otherwise, so it gets ranks for scores. It drops a box whose overlap only reaches
    the threshold, and chooses again and again one that does not drop itself. So a box that can drop none is moved away.
    """
    ranked, order = tf.TopKV2(scores, size_along(scores, 0)).results
    boxes, turns = gathered(boxes, order), cast(positions(scores, 0), f32)
    beyond = tf.Mul(tf.AddV2(tf.Max(tf.Abs(boxes), [0, 1]), 1), [0.0, 1.0, 0.0, 2.0])
    apart = tf.AddV2(tf.Mul(tf.AddV2(expanded(turns, 1), [0.0, 0.0, 1.0, 0.0]), [1.0, 0.0, 1.0, 0.0]), beyond)
    area = tf.Prod(tf.Sub(sliced(boxes, 1, 2), sliced(boxes, 1, 0, 2)), [1], keep_dims=True)
    boxes = tf.SelectV2(tf.LogicalOr(tf.Equal(area, 0), tf.GreaterEqual(overlap, 1)), apart, boxes)
    ranks = tf.SelectV2(tf.Greater(ranked, least), tf.Neg(turns), -math.inf)
    # The next float, but no subnormal one, which the runtime takes for zero.
    above = tf.ClipByValue(bitcast(tf.AddV2(bitcast(overlap, i32), 1), f32), 2.0**-126, 1)
    chosen, count = tfl.NonMaxSuppressionV4(boxes, ranks, most, above, constant(-math.inf, f32)).results
    return *(gathered(padded(each, {0: (0, 1)}), chosen) for each in (order, ranked)), count


def _choose_in_a_loop(boxes: Value, scores: Value, most: Value, *thresholds: Value) -> Any:
    """For scores that decay, which the kernel cannot do without dropping boxes. A box that is out scores -inf."""
    boxes, scores = padded(boxes, {0: (0, 1)}), padded(scores, {0: (0, 1)}, -math.inf)
    corners = sliced(boxes, 1, 0, 2), sliced(boxes, 1, 2)
    lists = filled([most], constant(0)), filled([most], constant(0, f32))
    scores = tf.SelectV2(tf.Greater(scores, thresholds[1]), scores, -math.inf)
    state = *lists, scores, tf.Minimum(*corners), tf.Maximum(*corners), *thresholds
    indices, values, *_ = repeated(most, state, _choose_one)
    return indices, values, tf.Sum(cast(tf.Greater(values, -math.inf), i32), [0])


def _choose_one(turn: Value, indices: Value, values: Value, scores: Value, *fixed: Value) -> Sequence[Value]:
    low, high, overlap, least, sigma = fixed
    best, areas = expanded(tf.ArgMax(scores, constant(0)).typed(_INDEX), 0), tf.Prod(tf.Sub(high, low), [1])
    extents = tf.Sub(tf.Minimum(high, gathered(high, best)), tf.Maximum(low, gathered(low, best)))
    shared = tf.Prod(tf.Relu(extents), [1])
    ratios: Value = tf.Div(shared, tf.Sub(tf.AddV2(areas, gathered(areas, best)), shared))
    ratios, is_soft = tf.SelectV2(tf.Greater(shared, 0), ratios, 0), tf.Greater(sigma, 0)
    decayed = tf.Mul(scores, tf.Exp(tf.Mul(tf.Mul(tf.SelectV2(is_soft, tf.Div(-0.5, sigma), 0), ratios), ratios)))
    stays = tf.LogicalAnd(tf.NotEqual(positions(scores, 0), best), tf.LogicalOr(is_soft, tf.LessEqual(ratios, overlap)))
    stays = tf.LogicalAnd(stays, tf.Greater(tf.Minimum(scores, decayed), least))
    found = zip((indices, values), (best, gathered(scores, best)), strict=True)
    lists = [tf.XlaDynamicUpdateSlice(each, new, expanded(turn, 0)) for each, new in found]
    return *lists, tf.SelectV2(stays, decayed, -math.inf).typed(scores.type), *fixed
