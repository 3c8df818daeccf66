"""Cheaper or more exact forms of arithmetic and of comparisons."""

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.dialects.tf_type import StringType
from irtool.ir import DenseElements, FloatType, IntegerType, Value, f32, i1, i32, replace
from irtool.ir.elements import compact
from irtool.rewrite import splat
from irtool.rules.canonical.tf.placement import placed_rule
from irtool.rules.query import broadcasts_into, has_safe_exponential, must_stay_exact, numbers, scalar

_OPPOSITES: dict[type, type] = {
    tf.Less: tf.GreaterEqual,
    tf.LessEqual: tf.Greater,
    tf.Greater: tf.LessEqual,
    tf.GreaterEqual: tf.Less,
}


@placed_rule
def add_negation(op: tf.AddV2) -> Value | None:
    """-x + y -> y - x, and x + -y -> x - y"""
    if isinstance(op.x, tf.Neg):
        return tf.Sub(op.y, op.x.x)
    return tf.Sub(op.x, op.y.x) if isinstance(op.y, tf.Neg) else None


@placed_rule
def subtract_negation(op: tf.Sub) -> Value | None:
    """x - -y -> x + y"""
    return tf.AddV2(op.x, op.y.x) if isinstance(op.y, tf.Neg) else None


@placed_rule
def square_difference(op: tf.Square) -> Value | None:
    """(x - y)^2 -> squared_difference(x, y), but for complex numbers, of which that squares the modulus"""
    element = op.type.element
    has_kernel = isinstance(element, FloatType) or (element.dtype.kind == "i" and element.dtype.itemsize >= 4)
    return tf.SquaredDifference(op.x.x, op.x.y) if isinstance(op.x, tf.Sub) and has_kernel else None


@placed_rule
def divide_by_root(op: tf.Div | tf.RealDiv | tf.Xdivy) -> Value | None:
    """x / sqrt(y) -> x * rsqrt(y)"""
    if not isinstance(op.y, tf.Sqrt) or must_stay_exact(op):
        return None
    inverse = tf.Rsqrt(op.y.x).typed(op.y.type)
    return tf.MulNoNan(inverse, op.x) if isinstance(op, tf.Xdivy) else tf.Mul(op.x, inverse)


@placed_rule
def divide_by_constant(op: tf.RealDiv) -> Value | None:
    """x / c -> x * (1 / c), where c and 1 / c are normal floats"""
    if not isinstance(op.y, tf.Const) or op.y.type.element is not f32 or (divisor := numbers(op.y)) is None:
        return None
    least, magnitudes = np.finfo(np.float32).tiny, np.abs(compact(divisor))
    if not ((magnitudes >= least) & (magnitudes <= 1 / least)).all():
        return None
    if (np.frexp(magnitudes)[0] != 0.5).any() and must_stay_exact(op):
        return None
    return tf.Mul(op.x, tf.Const(DenseElements(op.y.type.with_shape(divisor.shape), 1 / compact(divisor))))


@placed_rule
def decide_zero_guard(op: tf.MulNoNan | tf.DivNoNan) -> Value | None:
    """mul_no_nan(x, c) -> x * c if no c is 0, and c if all are; likewise for div_no_nan"""
    if (constant := numbers(op.y)) is None:
        return None
    if compact(constant).all():
        return (tf.Mul if isinstance(op, tf.MulNoNan) else tf.Div)(op.x, op.y)
    return op.y if not compact(constant).any() and broadcasts_into(op.x.type.shape, constant.shape) else None


@placed_rule
def raise_to_zero(op: tf.Pow) -> Value | None:
    """x ^ 0 -> 1"""
    return tf.Const(DenseElements(op.type, 1)) if splat(op.y) == 0 and op.type.static_shape is not None else None


@placed_rule
def fuse_logarithm(op: tf.Log) -> Value | None:
    """log(softmax(x)) -> log_softmax(x), and log(x + 1) -> log1p(x) for a scalar 1"""
    match op.x:
        case tf.Softmax(logits=x) if has_safe_exponential(x):
            return tf.LogSoftmax(x)
        case tf.AddV2(x=x, y=one) if (array := numbers(one)) is not None and array.shape == () and array == 1:
            return tf.Log1p(x) if op.x.has_one_use and not must_stay_exact(op) else None
    return None


@placed_rule
def maximum_to_relu(op: tf.Maximum) -> Value | None:
    """max(x, 0) -> relu(x), which a GPU lacks for i32"""
    if op.type.element is i32 and "GPU" in str(op.attributes.get("device")):
        return None
    return tf.Relu(op.x) if scalar(op.y, beside=op.x) == 0 else None


@placed_rule
def minimum_to_relu6(op: tf.Relu) -> Value | None:
    """relu(min(x, 6)) -> relu6(x)"""
    return tf.Relu6(op.x.x) if isinstance(op.x, tf.Minimum) and scalar(op.x.y, beside=op.x.x) == 6 else None


@placed_rule
def negate_comparison(op: tf.LogicalNot) -> Value | None:
    """!(x == y) -> x != y, and !(x < y) -> x >= y where neither can be NaN"""
    match op.x:
        case tf.Equal() | tf.NotEqual() as test:
            opposite = tf.NotEqual if isinstance(test, tf.Equal) else tf.Equal
            return opposite(test.x, test.y, incompatible_shape_error=test.incompatible_shape_error)
        case tf.Comparison() as test if isinstance(test.x.type.element, IntegerType):
            return _OPPOSITES[type(test)](test.x, test.y)
    return None


@placed_rule
def require_compatible_shapes(op: tf.Equal | tf.NotEqual) -> Value | None:
    """Shapes that do not broadcast give a scalar, so any other result says that they do."""
    if op.incompatible_shape_error or op.type.rank is None:
        return None
    broadcasts = op.type.rank or op.x.type.rank == op.y.type.rank == 0
    return replace(op, incompatible_shape_error=True) if broadcasts else None


@placed_rule
def compare_with_nothing(op: tf.ToBool) -> Value | None:
    """to_bool(x) -> x != 0 for a scalar, and a constant for another tensor of a known size"""
    element, shape = op.input.type.element, op.input.type.shape
    if shape == () and element is i1:
        return op.input
    if shape == () and (isinstance(element, StringType) or not element.dtype.hasobject):
        return tf.NotEqual(op.input, tf.const(b"" if isinstance(element, StringType) else 0, element))
    return tf.const(0 not in shape) if shape and (0 in shape or None not in shape) else None
