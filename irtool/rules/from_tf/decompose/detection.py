"""Choosing among the boxes that a detector finds."""

import math
from collections.abc import Sequence

from irtool.dialects import tf
from irtool.ir import TensorType, Value, f32, i32
from irtool.rewrite import rule
from irtool.rules.build.tf import (
    as_scalar,
    cast,
    expanded,
    gathered,
    padded,
    product,
    repeated,
    reshape,
    sizes_of,
    transpose,
    up_to,
    vector,
)
from irtool.rules.build.tfl import constant


@rule(
    example=lambda boxes="2x5x1x4xf32", scores="2x5x3xf32": (
        tf.CombinedNonMaxSuppression(boxes, scores, constant(2), constant(7), 0.25, 0.0).results
    )
)
def suppress_class_by_class(op: tf.CombinedNonMaxSuppression) -> Sequence[Value] | None:
    """A loop over images and classes gives each suppressed box a score of -inf. Then the best scores are taken."""
    if op.boxes.type.rank != 4 or op.scores.type.rank != 3:
        return None
    (batch, count, classes), versions = sizes_of(op.scores), sizes_of(op.boxes)[2]
    boxes, most = transpose(op.boxes, (0, 2, 1, 3)), op.max_output_size_per_class
    state = (
        reshape(transpose(op.scores, (0, 2, 1)), (product(batch, classes), count)),
        reshape(boxes, (product(batch, versions), count, 4)),
        tf.FloorDiv(as_scalar(classes), versions),
        *(most, op.iou_threshold, op.score_threshold),
    )
    survivors = reshape(repeated(product(batch, classes), state, _suppress_in_row)[0], (batch, product(classes, count)))
    total = tf.Minimum(op.max_total_size, product(most, classes)) if op.pad_per_class else op.max_total_size
    scores, places = tf.TopKV2(padded(survivors, {1: (0, total)}, -math.inf), total).results
    is_found, choices = tf.Greater(scores, -math.inf), product(versions, count)
    corners = gathered(reshape(boxes, (batch, choices, 4)), tf.FloorMod(places, choices), 1, batch_dims=1)
    return (
        tf.SelectV2(expanded(is_found, -1), tf.ClipByValue(corners, 0, 1) if op.clip_boxes else corners, 0),
        tf.SelectV2(is_found, scores, 0),
        tf.SelectV2(is_found, cast(tf.FloorDiv(places, count), f32), 0),
        tf.Sum(cast(is_found, i32), [1]),
    )


def _suppress_in_row(row: Value, scores: Value, boxes: Value, sharers: Value, *limits: Value) -> Sequence[Value]:
    own = gathered(scores, row)
    suppression = tf.NonMaxSuppressionV4(gathered(boxes, tf.FloorDiv(row, sharers)), own, *limits, True)
    chosen, count = suppression.typed(TensorType((None,), i32), TensorType((), i32)).results
    marks = tf.ScatterNd(expanded(chosen, 1), cast(tf.Less(up_to(limits[0]), count), i32), vector(sizes_of(own)))
    kept = expanded(tf.SelectV2(tf.Greater(marks, 0), own, -math.inf), 0)
    return tf.XlaDynamicUpdateSlice(scores, kept, vector([row, 0])), boxes, sharers, *limits


@rule(
    example=(
        lambda boxes="4x4xf32", scores="4xf32": tf.NonMaxSuppression(boxes, scores, constant(2), 0.25),
        lambda boxes="4x4xf32", scores="4xf32": tf.NonMaxSuppressionV2(boxes, scores, constant(2), 0.25),
    )
)
def suppress_at_any_score(op: tf.NonMaxSuppression | tf.NonMaxSuppressionV2) -> Value:
    """The first two versions are the later ones with no threshold on the scores."""
    boxes, scores, most = op.operands[:3]
    overlap = cast(op.iou_threshold, f32) if isinstance(op.iou_threshold, Value) else constant(op.iou_threshold, f32)
    operands = cast(boxes, f32), cast(scores, f32), most, overlap, constant(tf.LEAST_SCORE, f32)
    return tf.NonMaxSuppressionV4(*operands).typed(op.type, TensorType((), i32)).results[0]
