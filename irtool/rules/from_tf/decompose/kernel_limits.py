"""Ops that TFLite has, but with less freedom than TensorFlow gives them."""

from irtool.dialects import tf
from irtool.ir import Value, f32, i1, i32, i64, replace
from irtool.rewrite import contents, rule
from irtool.rules.build.tf import cast
from irtool.rules.build.tfl import constant
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.elementwise import broadcast_shapes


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
    is_converted = op.images.type.element is not f32 and op.type.element is f32
    return replace(op, images=cast(op.images, f32)) if is_converted else None


@rule(example=lambda x, begin="2xi64", end="2xi64": tf.StridedSlice(x, begin, end, tf.const([1, -1], i64)))
def saturate_bounds(op: tf.StridedSlice) -> Value | None:
    """TFLite's bounds have 32 bits, and one that is computed may be as far as 2^63 - 1 for "to the end"."""
    bounds, limit = op.operands[1:], (1 << 31) - 1
    if op.begin.type.element is not i64 or all(contents(each) is not None for each in bounds):
        return None
    begin, end, strides = (cast(tf.ClipByValue(each, -limit, limit), i32) for each in bounds)
    return replace(op, begin=begin, end=end, strides=strides)
