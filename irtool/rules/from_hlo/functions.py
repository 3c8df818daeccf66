"""The functions of real numbers that tf lacks, as formulas in the ops that it has."""

import math
from collections.abc import Callable

import irtool.lazy_numpy as np
from irtool.dialects import chlo, hlo, tf
from irtool.ir import Value, i32, i64
from irtool.rules.build.tf import cast, scalar_like
from irtool.rules.query import is_float, numbers, scalar


def integer_division(x: Value, y: Value, *, remainder: bool) -> Value:
    """LiteRT stops at a divisor of 0. XLA gives all ones and leaves all of `x`, and JAX's code counts on going on."""
    divide = _remainder if remainder else tf.Div
    if _is_never_zero(y):
        return divide(x, y)
    is_zero = tf.Equal(y, 0)
    fallback = x if remainder else tf.const(~np.zeros((), x.type.element.dtype), x.type.element)
    return tf.SelectV2(is_zero, fallback, divide(x, tf.SelectV2(is_zero, scalar_like(1, y), y)))


def _remainder(x: Value, y: Value) -> Value:
    """tf.Mod takes only i32 and i64."""
    if x.type.element.dtype.kind == "u":
        return tf.FloorMod(x, y)
    element = i64 if x.type.element is i64 else i32
    return cast(tf.Mod(cast(x, element), cast(y, element)), x.type.element)


def _is_never_zero(y: Value) -> bool:
    match y:
        case tf.SelectV2(tf.Equal(tested, zero), instead, kept) if tested is kept:
            return scalar(zero) == 0 and _is_never_zero(instead)
    return (known := numbers(y)) is not None and bool(known.all())


def integer_power(x: Value, exponent: Value) -> Value:
    """tf refuses a negative exponent. hlo then gives 0, unless `x` is 1 or -1."""
    if (known := numbers(exponent)) is not None and (known >= 0).all():
        return tf.Pow(x, exponent)
    is_negative = tf.Less(exponent, scalar_like(0, x))
    power = tf.Pow(x, tf.SelectV2(is_negative, tf.FloorMod(exponent, scalar_like(2, x)), exponent))
    vanishes = tf.LogicalAnd(is_negative, tf.NotEqual(tf.Abs(x), scalar_like(1, x)))
    return tf.SelectV2(vanishes, scalar_like(0, x), power)


def _round_away_from_zero(x: Value) -> Value:
    size = tf.Abs(x)
    whole = tf.Floor(size)
    goes_up = tf.GreaterEqual(tf.Sub(size, whole), scalar_like(0.5, x))
    return tf.Mul(tf.Sign(x), tf.AddV2(whole, cast(goes_up, x.type.element)))


def _cube_root(x: Value) -> Value | None:
    return tf.Mul(tf.Sign(x), tf.Pow(tf.Abs(x), scalar_like(1 / 3, x))) if is_float(x) else None


FORMULAS: dict[type, Callable[..., Value | None]] = {
    chlo.IsNegInf: lambda x: tf.Equal(x, -math.inf),
    chlo.IsPosInf: lambda x: tf.Equal(x, math.inf),
    hlo.Cbrt: _cube_root,
    hlo.RoundNearestAfz: _round_away_from_zero,
}
