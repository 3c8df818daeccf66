"""Ops that read an image between its pixels."""

from collections.abc import Callable
from typing import Any

from irtool.dialects import tf
from irtool.ir import Value, f32, i32
from irtool.limits import MAX_LISTED_INTEGERS
from irtool.rewrite import contents, ints, rule
from irtool.rules.build.tf import (
    Size,
    as_scalar,
    as_type,
    cast,
    expanded,
    gathered,
    product,
    reshape,
    sizes_of,
    unstacked,
    up_to,
)
from irtool.rules.build.tfl import constant

_Read = Callable[[Value], Value]


@rule(
    example=(
        lambda x="?x3x4x2xf32": tf.ResizeBicubic(x, [5, 3], half_pixel_centers=True),
        lambda x="?x7x4x2xf32": tf.ResizeArea(x, [3, 5]),
        lambda x="?x7x4x2xf32": tf.ScaleAndTranslate(x, constant([3, 5]), [0.5, 1.25], [0.0, 1.0]),
    )
)
def weigh_neighbours(op: tf.ResizeBicubic | tf.ResizeArea | tf.ScaleAndTranslate) -> Value | None:
    """resize(x) -> sum(x[neighbours] * weights), along the width and then the height, for static sizes"""
    old, new, x = (op.images.type.shape or ())[1:-1], ints(op.size) or (), cast(op.images, f32)
    if not len(old) == len(new) == 2 or not all(size and 0 < size <= MAX_LISTED_INTEGERS for size in (*old, *new)):
        return None
    settings: list[Any] = list(map(contents, op.operands[2:]))
    if any(each is None for each in settings):
        return None
    for axis in (2, 1):
        sources, weights = op.taps(*settings, axis - 1, old[axis - 1], new[axis - 1])  # type: ignore[call-arg]
        weights = weights.reshape(*weights.shape, *[1] * (3 - axis))
        x = tf.Sum(tf.Mul(gathered(x, constant(sources), axis), weights), [axis + 1])
    return x


@rule(
    example=(
        lambda x="2x4x5x3xf32", boxes="3x4xf32": tf.CropAndResize(x, boxes, [1, 0, 1], [3, 1]),
        lambda x="1x4x5x1xf32", boxes="2x4xf32": tf.CropAndResize(x, boxes, [0, 0], [2, 4], method="nearest"),
    )
)
def gather_crops(op: tf.CropAndResize) -> Value | None:
    """Reads the pixels around each sample from the list of all pixels."""
    if op.image.type.rank != 4 or op.boxes.type.rank != 2:
        return None
    batch, height, width, channels = sizes_of(op.image)
    pixels = reshape(op.image, (product(batch, height, width), channels))
    top, left, bottom, right = (expanded(edge, 1) for edge in unstacked(op.boxes, 4))
    rows, columns = unstacked(op.crop_size, 2)
    (ys, in_rows), (xs, in_columns) = _samples(top, bottom, height, rows), _samples(left, right, width, columns)
    first_row = tf.Mul(expanded(op.box_ind, 1, 1), height)

    def blended(read: _Read, at: Value) -> Value:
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
    example=(
        lambda x="2x3x4x1xf32": tf.ImageProjectiveTransformV3(
            x, [[0.75, 0.5, -2.0, -0.5, 1.25, 0.25, 0.0, 0.125]], [4, 3], 1.0, "BILINEAR", "REFLECT"
        ),
        lambda x="2x3x4x1xf32", moves="2x8xf32": tf.ImageProjectiveTransformV3(
            x, tf.Tanh(moves), [2, 3], 1.0, "NEAREST"
        ),
    )
)
def gather_projected(op: tf.ImageProjectiveTransformV3) -> Value | None:
    """Reads each pixel's source from the image with a border of the fill value around it."""
    if op.images.type.rank != 4 or op.transforms.type.rank != 2:
        return None
    batch, height, width, channels = sizes_of(op.images)
    framed = tf.PadV2(cast(op.images, f32), [[0, 0], [1, 1], [1, 1], [0, 0]], op.fill_value)
    _, framed_height, framed_width, _ = sizes_of(framed)
    pixels = reshape(framed, (product(batch, framed_height, framed_width), channels))
    ys, xs = (cast(up_to(size), f32) for size in unstacked(op.output_shape, 2))
    a, b, c, d, e, f, g, h = (expanded(each, 1, 1) for each in unstacked(op.transforms, 8))
    across, down, depth = (
        tf.AddV2(tf.AddV2(tf.Mul(p, xs), tf.Mul(q, expanded(ys, 1))), r)
        for p, q, r in ((a, b, c), (d, e, f), (g, h, 1))
    )

    def blended(read: _Read, scaled: Value, size: Size) -> Value:
        length = cast(as_scalar(size), f32)
        at = tf.SelectV2(tf.Equal(depth, 0), -1, _folded(tf.Div(scaled, depth), length, op.fill_mode))
        below = tf.Floor(at)

        def pixel(place: Value) -> Value:
            return read(tf.AddV2(cast(tf.Minimum(tf.Maximum(place, -1), length), i32), 1))

        if op.interpolation == "NEAREST":
            return pixel(tf.Mul(tf.Sign(at), tf.Floor(tf.AddV2(tf.Abs(at), 0.5))))
        above = tf.AddV2(below, 1)
        weights = (expanded(each, -1) for each in (tf.Sub(above, at), tf.Sub(at, below)))
        return tf.AddV2(*map(tf.Mul, weights, (pixel(below), pixel(above))))

    def row(y: Value) -> Value:
        start = tf.Mul(tf.AddV2(tf.Mul(expanded(up_to(batch), 1, 1), framed_height), y), framed_width)
        return blended(lambda x: gathered(pixels, tf.AddV2(start, x)), across, width)

    return as_type(blended(row, down, height), op.type)


def _folded(at: Value, length: Value, mode: str) -> Value:
    """Brings a place into the image, as `semantics.resampling` does."""
    last = tf.Sub(length, 1)
    if mode == "REFLECT":
        at = tf.FloorMod(at, tf.Mul(length, 2))
        at = tf.SelectV2(tf.Less(at, length), at, tf.Sub(tf.AddV2(length, last), at))
    elif mode == "WRAP":
        laps = tf.Floor(tf.Div(tf.Abs(at), tf.Maximum(last, 1)))
        back = tf.SelectV2(tf.Greater(at, last), tf.Neg(laps), 0)
        at = tf.AddV2(at, tf.Mul(length, tf.SelectV2(tf.Less(at, 0), tf.AddV2(laps, 1), back)))
    return at if mode == "CONSTANT" else tf.Minimum(tf.Maximum(at, 0), last)
