"""Elementwise ops that are plain formulas over TFLite's."""

import math
from typing import Annotated, Any

from irtool.dialects import tf
from irtool.rewrite import equation
from irtool.rewrite.equations import (
    Captured,
    Float,
    Integer,
    Like,
    Number,
    Real,
    Sides,
    Unquantized,
    computed,
    constant,
)
from irtool.rules.build.tf import shape_of
from irtool.semantics.kernels import SELU_ALPHA, SELU_SCALE

_Bound = Annotated[Real, Like("f32")]


@equation
def clip(x: Annotated[Real, Like("2x?xf32")], low: _Bound, high: _Bound) -> Sides:
    return tf.ClipByValue(x, low, high), tf.Maximum(tf.Minimum(x, high), low)


@equation(each=[tf.Inv, tf.Reciprocal])
def reciprocal(kind: Any, x: Number) -> Sides:
    return kind(x), tf.Div(1, x)


@equation
def ones(x: Unquantized) -> Sides:
    return tf.OnesLike(x), tf.Fill(computed(shape_of, x), constant(1, x))


@equation
def approximately_equal(x: Float, y: Float, tolerance: Captured) -> Sides:
    return (
        tf.ApproximateEqual(x, y, tolerance),
        tf.Less(tf.Abs(tf.Sub(x, y)), tolerance),
        x.type.element == y.type.element,
    )


# Integers


@equation(each=[tf.Mod, tf.TruncateMod])
def integer_remainder(kind: Any, x: Integer, y: Integer) -> Sides:
    return kind(x, y), tf.Sub(x, tf.Mul(tf.Div(x, y), y))


@equation
def integer_quotient(x: Integer, y: Integer) -> Sides:
    return tf.TruncateDiv(x, y), tf.Div(x, y), x.type.element == y.type.element


@equation
def integer_relu(x: Integer) -> Sides:
    return tf.Relu(x), tf.Maximum(x, 0)


@equation
def integer_relu6(x: Integer) -> Sides:
    return tf.Relu6(x), tf.Minimum(tf.Maximum(x, 0), 6)


@equation
def integer_round(x: Integer) -> Sides:
    return tf.Round(x), x


@equation
def integer_square(x: Integer) -> Sides:
    return tf.Square(x), tf.Mul(x, x)


# Floats


@equation(each=[tf.Mod, tf.TruncateMod])
def remainder(kind: Any, x: Float, y: Float) -> Sides:
    return kind(x, y), tf.Mul(tf.Sign(x), tf.FloorMod(tf.Abs(x), tf.Abs(y)))


@equation
def truncated_quotient(x: Float, y: Float) -> Sides:
    quotient = tf.Div(x, y)
    return tf.TruncateDiv(x, y), tf.Mul(tf.Sign(quotient), tf.Floor(tf.Abs(quotient)))


@equation(each=[(tf.IsFinite, tf.Less), (tf.IsInf, tf.Equal)])
def compare_with_infinity(test: Any, compare: Any, x: Float) -> Sides:
    return test(x), compare(tf.Abs(x), math.inf)


@equation
def is_nan(x: Float) -> Sides:
    return tf.IsNan(x), tf.NotEqual(x, x)


@equation(each=[(tf.DivNoNan, tf.Div), (tf.MulNoNan, tf.Mul)])
def unless_right_is_zero(guarded: Any, plain: Any, x: Float, y: Float) -> Sides:
    return guarded(x, y), tf.SelectV2(tf.Equal(y, 0), 0, plain(x, y))


@equation
def quotient_unless_zero(x: Float, y: Float) -> Sides:
    return tf.Xdivy(x, y), tf.SelectV2(tf.Equal(x, 0), 0, tf.Div(x, y))


@equation(each=[(tf.Xlogy, tf.Log), (tf.Xlog1py, tf.Log1p)])
def logarithm_unless_zero(guarded: Any, logarithm: Any, x: Float, y: Float) -> Sides:
    return guarded(x, y), tf.SelectV2(tf.Equal(x, 0), 0, tf.Mul(x, logarithm(y)))


@equation
def selu(x: Float) -> Sides:
    return tf.Selu(x), tf.Mul(tf.SelectV2(tf.Greater(x, 0), x, tf.Mul(tf.Elu(x), SELU_ALPHA)), SELU_SCALE)


@equation
def softsign(x: Float) -> Sides:
    return tf.Softsign(x), tf.Div(x, tf.AddV2(tf.Abs(x), 1))


# Gradients


@equation
def relu_gradient(dy: Float, x: Float) -> Sides:
    return tf.ReluGrad(dy, x), tf.Mul(dy, tf.Cast(tf.Greater(x, 0)).typed(x.type))


@equation
def rsqrt_gradient(y: Float, dy: Float) -> Sides:
    return tf.RsqrtGrad(y, dy), tf.Mul(tf.Mul(tf.Mul(dy, -0.5), y), tf.Square(y))


@equation
def sigmoid_gradient(y: Float, dy: Float) -> Sides:
    return tf.SigmoidGrad(y, dy), tf.Mul(dy, tf.Mul(y, tf.Sub(1, y)))


@equation
def sqrt_gradient(y: Float, dy: Float) -> Sides:
    return tf.SqrtGrad(y, dy), tf.Mul(tf.Div(dy, y), 0.5)


@equation
def tanh_gradient(y: Float, dy: Float) -> Sides:
    return tf.TanhGrad(y, dy), tf.Mul(dy, tf.Sub(1, tf.Square(y)))
