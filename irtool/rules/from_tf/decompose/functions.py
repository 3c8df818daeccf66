"""Transcendental functions over TFLite's. Each formula keeps the digits of a small result, and overflows no sooner."""

from typing import Annotated, Any

from irtool.dialects import tf
from irtool.ir import Value, bf16, f16, f32
from irtool.rewrite import equation
from irtool.rewrite.equations import Float, Sides, computed
from irtool.rules.build.tf import cast

Single = Annotated[Float, f32]
Narrow = Annotated[Float, f16, bf16]


@equation(each=[tf.Acosh, tf.Asinh, tf.Atanh, tf.Cosh, tf.Expm1, tf.Log1p, tf.Sinh, tf.Softplus])
def in_single_precision(function: Any, x: Narrow) -> Sides:
    """A formula's steps must not each round to a few digits."""
    return function(x), tf.Cast(function(computed(cast, x, f32))).typed(x.type)


@equation
def log1p(x: Single) -> Sides:
    """Up to 1/16 it is Pade's x(6 + x) / (6 + 4x), within 7e-6. XNNPACK's logarithm itself loses digits near 1."""
    near = tf.Minimum(tf.Maximum(x, -0.0625), 0.0625)
    rest = tf.Log(tf.Div(tf.AddV2(x, 1), tf.AddV2(near, 1)))
    return tf.Log1p(x), tf.AddV2(tf.Div(near, tf.Sub(4, tf.Div(18, tf.AddV2(near, 6)))), rest)


@equation
def expm1(x: Single) -> Sides:
    return tf.Expm1(x), tf.Mul(tf.Tanh(tf.Mul(x, 0.5)), tf.AddV2(tf.Exp(x), 1))


@equation
def softplus(x: Single) -> Sides:
    """It is relu(x) + log(1 + e) for e = exp(-|x|). The fraction for e / log(1 + e) is fitted, to within 1e-5."""
    e = tf.Exp(tf.Neg(tf.Abs(x)))
    ratio = tf.Sub(tf.AddV2(tf.Mul(e, 0.3035832), 1.4795437), tf.Div(1.1734194, tf.AddV2(e, 2.447)))
    return tf.Softplus(x), tf.AddV2(tf.Relu(x), tf.Div(e, ratio))


@equation
def cosh(x: Single) -> Sides:
    """It is 1 + 2 * sinh(x / 2)^2. exp(x) itself would overflow before the result does."""
    root = tf.Exp(tf.Mul(x, 0.5))
    difference = tf.Sub(root, tf.Div(1, root))
    return tf.Cosh(x), tf.AddV2(tf.Mul(tf.Mul(difference, 0.5), difference), 1)


@equation
def sinh(x: Single) -> Sides:
    return tf.Sinh(x), tf.Mul(tf.Tanh(x), tf.Cosh(x))


@equation
def asinh(x: Single) -> Sides:
    """It is log(a + sqrt(a^2 + 1)) for a = |x|, with the factor 1 + a taken out and the rest written in 1 / a."""
    size = tf.Abs(x)
    inverse = tf.Div(1, size)
    rest = tf.Div(tf.Div(1, tf.AddV2(inverse, 1)), tf.AddV2(inverse, tf.Sqrt(tf.AddV2(tf.Square(inverse), 1))))
    return tf.Asinh(x), tf.Mul(tf.Sign(x), tf.AddV2(tf.Log1p(size), tf.Log1p(rest)))


@equation
def acosh(x: Single) -> Sides:
    return tf.Acosh(x), tf.Mul(tf.Asinh(tf.Sqrt(tf.Mul(tf.Sub(x, 1), 0.5))), 2)


@equation
def atanh(x: Single) -> Sides:
    return tf.Atanh(x), tf.Mul(tf.Sub(tf.Log1p(x), tf.Log1p(tf.Neg(x))), 0.5)


@equation
def tan(x: Float) -> Sides:
    return tf.Tan(x), tf.Div(tf.Sin(x), tf.Cos(x))


@equation
def asin(x: Float) -> Sides:
    return tf.Asin(x), tf.Atan2(x, _other_leg(x))


@equation
def acos(x: Float) -> Sides:
    return tf.Acos(x), tf.Atan2(_other_leg(x), x)


def _other_leg(x: Value) -> Value:
    return tf.Sqrt(tf.Mul(tf.Sub(1, x), tf.AddV2(x, 1)))


@equation
def atan(x: Float) -> Sides:
    return tf.Atan(x), tf.Atan2(x, tf.OnesLike(x))
