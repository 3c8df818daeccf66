"""Ops on the boxes that a detector finds."""

import math
from collections.abc import Callable, Sequence

from irtool.dialects import tf
from irtool.ir import TensorType, Value, f32, i32
from irtool.rewrite import rule
from irtool.rules.build.tf import (
    Size,
    as_scalar,
    cast,
    expanded,
    gathered,
    padded,
    product,
    repeated,
    reshaped,
    sizes_of,
    transposed,
    unstacked,
    up_to,
    vector,
)
from irtool.rules.build.tfl import constant


@rule(
    example=[
        lambda x="2x4x5x3xf32", boxes="3x4xf32": tf.CropAndResize(x, boxes, [1, 0, 1], [3, 1]),
        lambda x="1x4x5x1xf32", boxes="2x4xf32": tf.CropAndResize(x, boxes, [0, 0], [2, 4], method="nearest"),
    ]
)
def gather_crops(op: tf.CropAndResize) -> Value | None:
    """Reads the pixels around each sample from the list of all pixels."""
    if op.image.type.rank != 4 or op.boxes.type.rank != 2:
        return None
    batch, height, width, channels = sizes_of(op.image)
    pixels = reshaped(op.image, (product(batch, height, width), channels))
    top, left, bottom, right = (expanded(edge, 1) for edge in unstacked(op.boxes, 4))
    rows, columns = unstacked(op.crop_size, 2)
    (ys, in_rows), (xs, in_columns) = _samples(top, bottom, height, rows), _samples(left, right, width, columns)
    first_row = tf.Mul(expanded(op.box_ind, 1, 1), height)

    def blended(read: Callable[[Value], Value], at: Value) -> Value:
        below, weight = cast(at, i32), tf.Sub(at, tf.Floor(at))
        if op.method == "nearest":
            return read(tf.AddV2(below, cast(tf.GreaterEqual(weight, 0.5), i32)))
        before, after = read(below), read(cast(tf.Ceil(at), i32))
        return tf.AddV2(before, tf.Mul(tf.Sub(after, before), expanded(weight, -1)))

    def row(y: Value) -> Value:
        start = tf.Mul(tf.AddV2(first_row, y), width)
        return blended(lambda x: cast(gathered(pixels, tf.AddV2(start, x)), f32), expanded(xs, 1))

    inside = expanded(tf.LogicalAnd(expanded(in_rows, 2), expanded(in_columns, 1)), -1)
    return tf.SelectV2(inside, blended(row, expanded(ys, 2)), op.extrapolation_value)


def _samples(first: Value, last: Value, old: Size, new: Value) -> tuple[Value, Value]:
    """The places along an axis, rounded as TensorFlow does, and whether each lies within the image."""
    end = cast(tf.Sub(as_scalar(old), 1), f32)
    step = tf.Div(tf.Mul(tf.Sub(last, first), end), cast(tf.Maximum(tf.Sub(new, 1), 1), f32))
    start = tf.SelectV2(tf.Greater(new, 1), first, tf.Mul(tf.AddV2(first, last), 0.5))
    at = tf.AddV2(tf.Mul(start, end), tf.Mul(cast(up_to(new), f32), step))
    inside = tf.LogicalAnd(tf.GreaterEqual(at, 0), tf.LessEqual(at, end))
    return tf.SelectV2(inside, at, 0), inside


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
    boxes, most = transposed(op.boxes, (0, 2, 1, 3)), op.max_output_size_per_class
    state = (
        reshaped(transposed(op.scores, (0, 2, 1)), (product(batch, classes), count)),
        reshaped(boxes, (product(batch, versions), count, 4)),
        tf.FloorDiv(as_scalar(classes), versions),
        *(most, op.iou_threshold, op.score_threshold),
    )
    survivors = reshaped(
        repeated(product(batch, classes), state, _suppress_in_row)[0], (batch, product(classes, count))
    )
    total = tf.Minimum(op.max_total_size, product(most, classes)) if op.pad_per_class else op.max_total_size
    scores, places = tf.TopKV2(padded(survivors, {1: (0, total)}, -math.inf), total).results
    is_found, choices = tf.Greater(scores, -math.inf), product(versions, count)
    corners = gathered(reshaped(boxes, (batch, choices, 4)), tf.FloorMod(places, choices), 1, batch_dims=1)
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
