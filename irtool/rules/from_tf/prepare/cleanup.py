"""Ops that inference does not need, and ops that TFLite has only in another rank."""

from collections.abc import Sequence

from irtool.dialects import tf
from irtool.ir import Op, Value, i32
from irtool.rewrite import equation, ints, rule
from irtool.rewrite.equations import Anything, Integer, Sides
from irtool.rules.build.tfl import constant

_PASS_ON = (
    *(tf.Identity, tf.IdentityN, tf.Snapshot, tf.StopGradient, tf.PreventGradient),
    *(tf.PlaceholderWithDefault, tf.XlaSharding),
)


@rule(on=_PASS_ON, example=lambda x: tf.Snapshot(x))
def pass_on(op: Op) -> Sequence[Value]:
    """identity(x) -> x"""
    return op.operands


@equation(example=lambda x="?xf32", y="f32": tf.Shape(tf.Fill(tf.Shape(x), y)))
def shape_of_fill(sizes: Integer, x: Anything) -> Sides:
    return tf.Shape(tf.Fill(sizes, x)), sizes


@rule(example=lambda x="2x3x4xf32": tf.Transpose(tf.Transpose(x, [1, 0, 2]), [0, 2, 1]))
def merge_transposes(op: tf.Transpose) -> Value | None:
    """transpose(transpose(x, p), q) -> transpose(x, p[q])"""
    inner, order = op.operands[0], permutation(op)
    if order is None or not isinstance(inner, tf.Transpose) or len(first := permutation(inner) or ()) != len(order):
        return None
    return tf.Transpose(inner.operands[0], constant([first[axis] for axis in order]))


@rule(example=lambda x="2x1x3xf32": tf.Reshape(tf.Transpose(x, [2, 1, 0]), [1, 3, 2]))
def reshape_into_transpose(op: tf.Reshape) -> Value | None:
    """reshape(transpose(x, p)) -> transpose(x, q), where the reshape only moves axes of size 1"""
    inner = op.operands[0]
    if not isinstance(inner, tf.Transpose) or not inner.has_one_use or (order := permutation(inner)) is None:
        return None
    before, after = inner.type.static_shape, op.type.static_shape
    if before is None or after is None or not len(before) == len(after) == len(order):
        return None
    if [size for size in before if size != 1] != [size for size in after if size != 1]:
        return None
    sources = {
        is_unit: iter([a for a, n in zip(order, before, strict=True) if (n == 1) == is_unit]) for is_unit in (0, 1)
    }
    return tf.Transpose(inner.operands[0], constant([next(sources[size == 1]) for size in after]))


def permutation(transpose: Op) -> tuple[int, ...] | None:
    order = ints(transpose.operands[1])
    return order if order and sorted(order) == list(range(len(order))) else None


@rule(example=lambda x: tf.RFFT(x, [4]))
def fourier_transform_in_2d(op: tf.RFFT) -> Value | None:
    """rfft(x, n) -> rfft2d(x[..., None, :], [1, n])[..., 0, :]"""
    x, length = op.operands
    if not x.type.rank:
        return None
    shape = op.type.shape
    lengths = tf.ConcatV2([tf.const([1], i32), length], constant(0))
    spectrum = tf.RFFT2D(tf.ExpandDims(x, constant(-2)), lengths)
    return tf.Squeeze(spectrum.typed(op.type.with_shape(shape and (*shape[:-1], 1, shape[-1]))), squeeze_dims=(-2,))
