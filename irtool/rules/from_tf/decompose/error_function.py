"""The error function, by formula 7.1.26 of Abramowitz and Stegun. Its absolute error is below 1e-6 in f32."""

from irtool.dialects import tf
from irtool.ir import Value, f32
from irtool.rewrite import rule
from irtool.rules.build.tf import scalar_like

_STEEPNESS = 0.3275911
_COEFFICIENTS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


@rule
def error_function(op: tf.Erf | tf.Erfc) -> Value | None:
    """erfc(|x|) -> polynomial(1 / (1 + p * |x|)) * exp(-x^2)"""
    x = op.operands[0]
    if x.type.element is not f32:
        return None
    one = scalar_like(1, x)
    t = tf.Div(one, tf.AddV2(tf.Mul(tf.Abs(x), scalar_like(_STEEPNESS, x)), one))
    polynomial = tf.Mul(t, scalar_like(_COEFFICIENTS[0], x))
    for coefficient in _COEFFICIENTS[1:]:
        polynomial = tf.Mul(tf.AddV2(polynomial, scalar_like(coefficient, x)), t)
    tail = tf.Mul(polynomial, tf.Exp(tf.Neg(tf.Square(x))))
    if isinstance(op, tf.Erf):
        return tf.Mul(tf.Sign(x), tf.Sub(one, tail))
    return tf.SelectV2(tf.Less(x, scalar_like(0, x)), tf.Sub(scalar_like(2, x), tail), tail)
