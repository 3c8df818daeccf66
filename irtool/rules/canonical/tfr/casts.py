"""Looks through the casts between builtin tensors and tfr tensors."""

from irtool.dialects import shape, tf, tfr
from irtool.dialects.quant import is_quantized
from irtool.dialects.tf_type import ShapeAttr
from irtool.ir import TensorType, Value
from irtool.rewrite import rule
from irtool.rules.canonical import examples


def builtin_tensor(value: Value) -> Value | None:
    """x, if `value` is cast(x) of a builtin tensor."""
    return value.arg if isinstance(value, tfr.Cast) and isinstance(value.arg.type, TensorType) else None


@rule(example=examples.TFR)
def skip_idle_cast(op: tfr.Cast) -> Value | None:
    """cast(x) -> x, where only keys change"""
    is_idle = isinstance(op.type, tfr.Keyed) and isinstance(op.arg.type, tfr.Keyed)
    return op.arg if is_idle or op.type is op.arg.type else None


@rule(example=examples.TFR)
def cancel_casts(op: tfr.Cast) -> Value | None:
    """cast(cast(x)) -> x, where the result's type tells no more than that of x"""
    x = builtin_tensor(op.arg)
    return x if x and op.type in (x.type, x.type.with_shape(None)) else None


@rule(example=examples.TFR)
def convert_between_casts(op: tfr.Cast) -> Value | None:
    """cast(cast(x)) -> tf.Cast(tf.EnsureShape(x)), with each only where the types call for it"""
    x = builtin_tensor(op.arg)
    if x is None or not isinstance(op.type, TensorType) or is_quantized(x.type) or is_quantized(op.type):
        return None
    if op.type.shape not in (None, x.type.shape):
        x = tf.EnsureShape(x, ShapeAttr(op.type.shape)).typed(x.type.with_shape(op.type.shape))
    return x if x.type is op.type else tf.Cast(x, Truncate=False)


@rule(example=examples.TFR)
def read_shape(op: tfr.GetShape) -> Value | None:
    """get_shape(cast(x)) -> shape_of(x)"""
    x = builtin_tensor(op.arg)
    return x and shape.ShapeOf(x)


@rule(example=examples.TFR)
def read_element_type(op: tfr.GetElementType) -> Value | None:
    """get_element_type(cast(x)) -> constant"""
    x = builtin_tensor(op.arg)
    return x and tfr.Constant(x.type.element)
