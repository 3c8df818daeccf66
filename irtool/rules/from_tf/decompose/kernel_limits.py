"""Ops that TFLite has, but whose kernels lack a type, a broadcast, or the range that TensorFlow's have."""

from irtool.dialects import tf
from irtool.ir import Value, i1, i64, replace
from irtool.rewrite import rule
from irtool.rules.build.tf import scalar_like, shape_of
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_float
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.elementwise import broadcast_shapes

_SOFTPLUS_IS_LINEAR = {2: 10, 4: 20, 8: 40}
"""By the bytes of a float: from here on softplus(x) rounds to x, and up to here exp(x) is finite."""


@rule
def softplus_without_overflow(op: tf.Softplus) -> Value | None:
    """softplus(x) -> max(x, log(1 + exp(min(x, limit))))"""
    x = op.operands[0]
    if not is_float(x) or (limit := _SOFTPLUS_IS_LINEAR.get(x.type.element.dtype.itemsize)) is None:
        return None
    return tf.Maximum(x, tf.Log1p(tf.Exp(tf.Minimum(x, scalar_like(limit, x)))))


@rule
def compare_strictly(op: tf.Equal | tf.NotEqual) -> Value | None:
    """Python's == gives False for shapes that do not broadcast. Unless they provably do not, TFLite's error will do."""
    if op.incompatible_shape_error:
        return None
    try:
        shape = broadcast_shapes(*(Tensor.of_type(type).shape for type in op.operand_types))
    except ShapeError:
        return constant(isinstance(op, tf.NotEqual), i1)
    return replace(op, incompatible_shape_error=True).typed(Tensor(i1, shape).type)


@rule
def broadcast_angle(op: tf.Atan2) -> Value | None:
    """atan2(y, x) -> atan2(broadcast_to(y), broadcast_to(x))"""
    y, x = op.operands
    if y.type is x.type:
        return None
    shape = tf.BroadcastArgs(shape_of(y), shape_of(x))
    return tf.Atan2(*(tf.BroadcastTo(each, shape).typed(op.type) for each in (y, x)))


@rule
def wide_magnitude(op: tf.Abs) -> Value | None:
    """|x| -> max(x, -x), for i64"""
    return tf.Maximum(op.x, tf.Neg(op.x)) if op.type.element is i64 else None


@rule
def stack_booleans(op: tf.Pack) -> Value | None:
    """pack(xs) -> concat(expand_dims(x) for x in xs), for i1"""
    if op.type.element is not i1:
        return None
    rows = [tf.ExpandDims(x, constant(op.axis)) for x in op.operands]
    return tf.ConcatV2(rows, constant(op.axis)) if rows[1:] else rows[0]
