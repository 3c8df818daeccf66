"""Transcendental functions over TFLite's. Each formula keeps the digits of a small result, and overflows no sooner."""

from irtool.dialects import tf
from irtool.ir import Type, Value
from irtool.rewrite import equation
from irtool.rewrite.equations import Float, Sides, computed


@equation
def log1p(x: Float) -> Sides:
    """What the sum rounds away is added back. Past 1 that is too little to count."""
    total = tf.AddV2(x, 1)
    lost = tf.Sub(tf.Minimum(x, 1), tf.Sub(tf.Minimum(total, 2), 1))
    return tf.Log1p(x), tf.AddV2(tf.Log(total), lost)


@equation
def expm1(x: Float) -> Sides:
    return tf.Expm1(x), tf.Mul(tf.Tanh(tf.Mul(x, 0.5)), tf.AddV2(tf.Exp(x), 1))


@equation
def softplus(x: Float) -> Sides:
    limit = computed(_where_softplus_is_linear, x.type.element)
    return tf.Softplus(x), tf.Maximum(x, tf.Log1p(tf.Exp(tf.Minimum(x, limit))))


def _where_softplus_is_linear(element: Type) -> float | None:
    """From here on softplus(x) rounds to x, and up to here exp(x) is finite."""
    return {2: 10.0, 4: 20.0, 8: 40.0}.get(element.dtype.itemsize)


@equation
def cosh(x: Float) -> Sides:
    """It is 1 + 2 * sinh(x / 2)^2. exp(x) itself would overflow before the result does."""
    root = tf.Exp(tf.Mul(x, 0.5))
    difference = tf.Sub(root, tf.Div(1, root))
    return tf.Cosh(x), tf.AddV2(tf.Mul(tf.Mul(difference, 0.5), difference), 1)


@equation
def sinh(x: Float) -> Sides:
    return tf.Sinh(x), tf.Mul(tf.Tanh(x), tf.Cosh(x))


@equation
def asinh(x: Float) -> Sides:
    """It is log(a + sqrt(a^2 + 1)) for a = |x|, with the factor 1 + a taken out and the rest written in 1 / a."""
    size = tf.Abs(x)
    inverse = tf.Div(1, size)
    rest = tf.Div(tf.Div(1, tf.AddV2(inverse, 1)), tf.AddV2(inverse, tf.Sqrt(tf.AddV2(tf.Square(inverse), 1))))
    return tf.Asinh(x), tf.Mul(tf.Sign(x), tf.AddV2(tf.Log1p(size), tf.Log1p(rest)))


@equation
def acosh(x: Float) -> Sides:
    return tf.Acosh(x), tf.Mul(tf.Asinh(tf.Sqrt(tf.Mul(tf.Sub(x, 1), 0.5))), 2)


@equation
def atanh(x: Float) -> Sides:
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
