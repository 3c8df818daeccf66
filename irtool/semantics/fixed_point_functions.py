"""Exponentials, logarithms and reciprocals in fixed point, by the approximations of LiteRT's reference kernels."""

import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.semantics.fixed_point import (
    INT32_MAX,
    Multiplier,
    divide_half_away,
    leading_zeros,
    multiply,
    saturate,
    shift_half_away,
    shift_left,
)


def _fixed(real: float, integer_bits: int = 0, bits: int = 32) -> int:
    return int(shift_half_away(round(real * 2 ** (31 - integer_bits)), 32 - bits))


def _one(bits: int) -> int:
    """As near as Q0 comes."""
    return (1 << bits - 1) - 1


def exp_of_negative(x: Any, integer_bits: int, bits: int = 32) -> Any:
    """In Q0: a Taylor series around -1/8 for the part of `x` below a quarter, and a factor for each higher bit."""
    point = bits - 1 - integer_bits
    quarter = 1 << point - 2
    fraction = (x & quarter - 1) - quarter
    t = (fraction << integer_bits) + (1 << bits - 4)
    square = multiply(t, t, bits)
    higher = shift_half_away(multiply(square, square, bits), 2) + multiply(square, t, bits)
    series = t + shift_half_away(multiply(higher, _fixed(1 / 3, 0, bits), bits) + square, 1)
    center = _fixed(math.exp(-1 / 8), 0, bits)
    result = saturate(center + multiply(center, series, bits), bits)
    for power in range(-2, min(integer_bits, 5)):
        factor = _fixed(math.exp(-(2.0**power)), 0, bits)
        result = np.where((fraction - x) >> point + power & 1, multiply(result, factor, bits), result)
    return np.where(x == 0, _one(bits), np.where(x < -32 << point, 0, result))


def _two_over_one_plus(x: Any, bits: int) -> Any:
    """Q0 -> Q2, by three steps of Newton's method."""
    half = divide_half_away(x + _one(bits), 2)
    estimate = _fixed(48 / 17, 2, bits) + multiply(half, _fixed(-32 / 17, 2, bits), bits)
    for _ in range(3):
        shortfall = (1 << bits - 3) - multiply(half, estimate, bits)
        estimate = estimate + shift_left(multiply(estimate, shortfall, bits), 2, bits)
    return estimate


def _one_over_one_plus(x: Any, bits: int = 32) -> Any:
    return shift_left(_two_over_one_plus(x, bits), 1, bits)


def reciprocal(x: Any, integer_bits: int) -> Multiplier:
    """Of a positive number."""
    zeros = leading_zeros(x)
    return Multiplier(_one_over_one_plus((x << zeros) - (1 << 31)), zeros - integer_bits)


def inverse_square_root(x: Any) -> Multiplier:
    """Of an integer, by five steps of Newton's method in Q3. Zero counts as one."""
    pairs = (leading_zeros(x) - 1) // 2 - 1
    scaled = np.where(pairs < 0, x >> 2, x << 2 * np.maximum(pairs, 0))
    half, estimate = shift_half_away(scaled >> 1, 1), 1 << 28
    for _ in range(5):
        cube = shift_left(multiply(multiply(estimate, estimate), estimate), 6)
        estimate = shift_left(multiply(3 << 27, estimate) - multiply(half, cube), 3)
    mantissa = multiply(estimate, _fixed(math.sqrt(0.5))) << np.maximum(pairs - 11, 0)
    return Multiplier(np.where(x <= 1, INT32_MAX, mantissa), np.minimum(pairs - 11, 0))


def logarithm(x: Any, integer_bits: int, result_bits: int) -> Any:
    """Of a number from 1 up: the nearest odd power of 2 ** (1/4), and a rational function of what is left."""
    root, sqrt_half, point = 2**0.25, _fixed(math.sqrt(0.5)), 30 - result_bits
    zeros, lower_zeros = leading_zeros(x), leading_zeros(multiply(x, sqrt_half)) - 1
    rest = np.minimum(shift_left(multiply(shift_left(x, zeros - 1), sqrt_half), 1), shift_left(x, lower_zeros))
    power = np.maximum(4 * (integer_bits - zeros) + 1, 4 * (integer_bits - lower_zeros) - 1) << point - 2
    middle, gap = divide_half_away(rest + _fixed(1 / root), 2), 2 * (rest - _fixed(1 / root))
    square = multiply(gap, gap)
    numerator = multiply(gap, rest) + multiply(multiply(gap, square), _fixed(11 / 240 * root))
    inner = _fixed(2 / root - root) + gap + multiply(_fixed(root / 20), square)
    inverse = _one_over_one_plus(multiply(middle, inner) + multiply(_fixed(root / 4), gap))
    fraction = multiply(shift_half_away(numerator, result_bits + 1), inverse)
    return shift_left(multiply(power, _fixed(math.log(2))) + fraction, 1)


def logistic(x: Any, integer_bits: int) -> Any:
    """In 16 bits, to Q0."""
    upper = _one_over_one_plus(exp_of_negative(-np.abs(x), integer_bits, 16), 16)
    return np.select([x > 0, x < 0], [upper, _one(16) - upper], 1 << 14)


def tanh(x: Any, integer_bits: int) -> Any:
    """In 16 bits, to Q0."""
    power = exp_of_negative(-np.abs(x), integer_bits + 1, 16)
    return np.sign(x) * shift_left(_two_over_one_plus(power, 16) - (1 << 13), 2, 16)
