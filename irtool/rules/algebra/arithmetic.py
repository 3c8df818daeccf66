"""Arithmetic that takes fewer or cheaper ops."""

from irtool.rewrite import equation
from irtool.rewrite.equations import Float, Number, Sides, filled
from irtool.rules.algebra.ops import Add, Maximum, Neg, Pow, Relu, Sub


@equation(dialects="tf tfl")
def add_negation(x: Number, y: Number) -> Sides:
    return Add(Neg(y), x), Sub(x, y)


@equation(dialects="tf tfl")
def subtract_negation(x: Number, y: Number) -> Sides:
    return Sub(x, Neg(y)), Add(x, y)


@equation(dialects="tf tfl")
def raise_to_zero(x: Number) -> Sides:
    return Pow(x, filled(0)), 1


@equation(dialects="tf tfl")
def maximum_to_relu(x: Float) -> Sides:
    return Maximum(x, 0), Relu(x)
