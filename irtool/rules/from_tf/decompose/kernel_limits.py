"""Ops that TFLite has, but with less freedom than TensorFlow gives them."""

from irtool.dialects import tf
from irtool.ir import Value, f32, i1, replace
from irtool.rewrite import rule
from irtool.rules.build.tf import cast, scalar_like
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


@rule(example=lambda x, y: tf.Equal(x, y, incompatible_shape_error=False))
def compare_strictly(op: tf.Equal | tf.NotEqual) -> Value | None:
    """Python's == gives False for shapes that do not broadcast. Unless they provably do not, TFLite's error will do."""
    if op.incompatible_shape_error:
        return None
    try:
        shape = broadcast_shapes(*(Tensor.of_type(type).shape for type in op.operand_types))
    except ShapeError:
        return constant(isinstance(op, tf.NotEqual), i1)
    return replace(op, incompatible_shape_error=True).typed(Tensor(i1, shape).type)


@rule(example=lambda x="1x2x3x1xui8": tf.ResizeBilinear(x, [4, 5]))
def interpolate_floats(op: tf.ResizeBilinear) -> Value | None:
    """TensorFlow gives f32 for an image of any type, and TFLite the image's own."""
    image, size = op.operands
    if image.type.element is op.type.element or op.type.element is not f32:
        return None
    resized = replace(op).typed(op.type)
    resized.set_operands([cast(image, f32), size])
    return resized
