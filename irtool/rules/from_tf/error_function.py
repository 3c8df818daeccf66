"""The error function and its complement, by polynomials that were fitted for the least greatest relative error."""

import math
from collections.abc import Sequence
from typing import Any

from irtool.dialects import tf
from irtool.ir import Value, f32
from irtool.rewrite import equation
from irtool.rewrite.equations import Sides, computed
from irtool.rules.build.tf import cast
from irtool.rules.from_tf.decompose.functions import Narrow, Single

_ATANH_OF_ERF = 0.102770022, -1.93914017e-4, -6.18095086e-4, 8.70413474e-5, -5.57709661e-6, 1.36929717e-7
"""Of x^2 and its powers, in atanh(erf(x)) / x. The error is 1.1e-7."""

_SCALED_ERFC = 0.225464187, 0.229607248, 0.177345463, 0.297090614, -0.181749212, 0.492020441, -0.29067372, 0.0508945438
"""Of t = 1 / (1 + 0.4x) and its powers, in erfc(x) * exp(x^2). The error is 4.4e-7 up to where f32 underflows."""


@equation(each=[tf.Erf, tf.Erfc])
def in_single_precision(function: Any, x: Narrow) -> Sides:
    return function(x), tf.Cast(function(computed(cast, x, f32))).typed(x.type)


@equation
def erf(x: Single) -> Sides:
    slope = tf.AddV2(_polynomial(_ATANH_OF_ERF, tf.Square(x)), 2 / math.sqrt(math.pi))
    return tf.Erf(x), tf.Tanh(tf.Mul(x, slope))


@equation
def erfc(x: Single) -> Sides:
    t = tf.Div(2.5, tf.AddV2(tf.Abs(x), 2.5))
    tail = tf.Mul(_polynomial(_SCALED_ERFC, t), tf.Exp(tf.Neg(tf.Square(x))))
    return tf.Erfc(x), tf.SelectV2(tf.Less(x, 0), tf.Sub(2, tail), tail)


def _polynomial(coefficients: Sequence[float], x: Value) -> Value:
    """It has no constant term."""
    first, *rest = coefficients
    return tf.Mul(tf.AddV2(_polynomial(rest, x), first), x) if rest else tf.Mul(x, first)
