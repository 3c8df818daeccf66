"""Ops that inference does not need, and ops whose types or ranks TFLite lacks."""

from collections.abc import Sequence

from irtool.dialects import tf
from irtool.ir import Op, Value, i32, ui32
from irtool.rewrite import ints, rule
from irtool.rules.build.tf import cast
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.indices import are_distinct

_PASS_ON = (
    *(tf.Identity, tf.IdentityN, tf.Snapshot, tf.StopGradient, tf.PreventGradient),
    *(tf.CheckNumerics, tf.EnsureShape, tf.PlaceholderWithDefault, tf.XlaSharding),
)


@rule(on=_PASS_ON)
def pass_on(op: Op) -> Sequence[Value]:
    """identity(x) -> x"""
    return op.operands


@rule
def shape_of_fill(op: tf.Shape) -> Value | None:
    """shape(fill(dims, x)) -> dims"""
    filled = op.operands[0]
    return filled.operands[0] if isinstance(filled, tf.Fill) else None


@rule
def merge_transposes(op: tf.Transpose) -> Value | None:
    """transpose(transpose(x, p), q) -> transpose(x, p[q])"""
    inner, order = op.operands[0], permutation(op)
    if order is None or not isinstance(inner, tf.Transpose) or len(first := permutation(inner) or ()) != len(order):
        return None
    return tf.Transpose(inner.operands[0], constant([first[axis] for axis in order]))


@rule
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


@rule
def add_as_signed(op: tf.AddV2) -> Value | None:
    """Sums wrap alike with and without a sign."""
    return cast(tf.AddV2(*(cast(x, i32) for x in op.operands)), ui32) if op.type.element is ui32 else None


@rule
def fourier_transform_in_2d(op: tf.RFFT) -> Value | None:
    """rfft(x, n) -> rfft2d(x[..., None, :], [1, n])[..., 0, :]"""
    x, length = op.operands
    if not x.type.rank:
        return None
    shape = op.type.shape
    lengths = tf.ConcatV2([tf.const([1], i32), length], constant(0))
    spectrum = tf.RFFT2D(tf.ExpandDims(x, constant(-2)), lengths)
    return tf.Squeeze(spectrum.typed(op.type.with_shape(shape and (*shape[:-1], 1, shape[-1]))), squeeze_dims=(-2,))


@rule
def add_at_distinct_indices(op: tf.TensorScatterAdd) -> Value | None:
    """x[indices] += updates -> x[indices] = updates + x[indices], where no index can occur twice"""
    x, indices, updates = op.operands
    if not are_distinct(indices):
        return None
    present = tf.GatherNd(x, indices, bad_indices_policy="").typed(updates.type)
    return tf.TensorScatterUpdate(x, indices, tf.Add(updates, present), bad_indices_policy="")
