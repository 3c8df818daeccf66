"""Cheaper or more exact forms of arithmetic and of comparisons."""

from typing import Annotated, Any

from irtool.dialects import tf
from irtool.dialects.tf_type import StringType
from irtool.ir import Op, Value, any_float, f32, f64, i1, i32, i64, replace
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import (
    Anything,
    Captured,
    Const,
    Float,
    Integer,
    Like,
    Number,
    Real,
    Sides,
    Splat,
    computed,
    once,
    shared,
    where,
)
from irtool.rules.constants import reciprocal
from irtool.rules.query import has_no_zero, has_result_shape, has_safe_exponential, must_stay_exact

_OPPOSITES = [
    (tf.Less, tf.GreaterEqual),
    (tf.LessEqual, tf.Greater),
    (tf.Greater, tf.LessEqual),
    (tf.GreaterEqual, tf.Less),
]


@equation
def square_difference(x: Annotated[Real, any_float, i32, i64], y: Real) -> Sides:
    """Of complex numbers, that op squares the modulus."""
    return tf.Square(tf.Sub(x, y)), tf.SquaredDifference(x, y)


@equation(each=[tf.Div, tf.RealDiv])
def divide_by_root(divide: Any, x: Float, y: Float) -> Sides:
    return (op := divide(x, shared(tf.Sqrt(y)))), tf.Mul(x, tf.Rsqrt(y)), ~where(must_stay_exact, op)


@equation
def divide_nonzero_by_root(x: Float, y: Float) -> Sides:
    return (op := tf.Xdivy(x, shared(tf.Sqrt(y)))), tf.MulNoNan(tf.Rsqrt(y), x), ~where(must_stay_exact, op)


@equation
def divide_by_constant(x: Annotated[Float, f32], c: Annotated[Const, f32]) -> Sides:
    return (op := tf.RealDiv(x, c)), tf.Mul(x, computed(reciprocal, c, op))


@equation(each=[(tf.MulNoNan, tf.Mul), (tf.DivNoNan, tf.Div)])
def drop_zero_guard(guarded: Any, plain: Any, x: Number, c: Const) -> Sides:
    return guarded(x, c), plain(x, c), where(has_no_zero, c)


@equation(each=[tf.MulNoNan, tf.DivNoNan])
def take_zero_guard(guarded: Any, x: Number, zero: Annotated[Splat, Like(0)]) -> Sides:
    return (op := guarded(x, zero)), zero, zero == 0, where(has_result_shape, zero.operand, op)


@equation(example=lambda x: tf.Log(tf.Softmax(tf.Tanh(x))))
def log_of_softmax(x: Float) -> Sides:
    return tf.Log(tf.Softmax(x)), tf.LogSoftmax(x), where(has_safe_exponential, x)


@equation
def log_of_successor(x: Annotated[Float, f32, f64], one: Annotated[Const, Like(1.0)]) -> Sides:
    """A sum with other users may be part of a formula that makes up for its rounding."""
    return tf.Log(once(tf.AddV2(x, one))), tf.Log1p(x), one.shape == (), one == 1


def _has_relu(op: Op) -> bool:
    return op.type.element is not i32 or "GPU" not in str(op.attributes.get("device"))


@equation
def integer_maximum_to_relu(x: Integer) -> Sides:
    return (op := tf.Maximum(x, 0)), tf.Relu(x), where(_has_relu, op)


@equation
def minimum_to_relu6(x: Real) -> Sides:
    return tf.Relu(tf.Minimum(x, 6)), tf.Relu6(x)


@equation(each=[(tf.Equal, tf.NotEqual), (tf.NotEqual, tf.Equal)])
def negate_equality(test: Any, opposite: Any, x: Anything, y: Anything, strict: Captured) -> Sides:
    return tf.LogicalNot(test(x, y, strict)), opposite(x, y, strict)


@equation(each=_OPPOSITES)
def negate_order(test: Any, opposite: Any, x: Integer, y: Integer) -> Sides:
    """Floats may be NaN, of which neither holds."""
    return tf.LogicalNot(test(x, y)), opposite(x, y)


@rule(example=lambda x, y: tf.Equal(x, y, incompatible_shape_error=False))
def require_compatible_shapes(op: tf.Equal | tf.NotEqual) -> Value | None:
    """Shapes that do not broadcast give a scalar, so any other result says that they do."""
    broadcasts = op.type.rank or op.type.rank == op.x.type.rank == op.y.type.rank == 0
    return replace(op, incompatible_shape_error=True) if broadcasts and not op.incompatible_shape_error else None


@rule(example=lambda x, y="i32", z="i1": (tf.ToBool(x), tf.ToBool(y), tf.ToBool(z)))
def compare_with_nothing(op: tf.ToBool) -> Value | None:
    """to_bool(x) -> x != 0 for a scalar, and a constant for another tensor of a known size"""
    element, shape = op.input.type.element, op.input.type.shape
    if shape == () and element is i1:
        return op.input
    if shape == () and (isinstance(element, StringType) or not element.dtype.hasobject):
        return tf.NotEqual(op.input, tf.const(b"" if isinstance(element, StringType) else 0, element))
    return tf.const(0 not in shape) if shape and (0 in shape or None not in shape) else None
