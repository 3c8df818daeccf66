"""Scalar functions, on arrays, that look at how a number is stored."""

import irtool.lazy_numpy as np
from irtool.ir import Array


def signed(x: Array) -> Array:
    return x.view(f"i{x.itemsize}")


def unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def leading_zeros(x: Array) -> Array:
    smeared, width = unsigned(x), 8 * x.itemsize
    for shift in range(width.bit_length() - 1):
        smeared = smeared | smeared >> (1 << shift)
    return width - np.bitwise_count(smeared)


def total_order(x: Array) -> Array:
    """Integers that are ordered as the floats are by IEEE 754's totalOrder: -NaN < -inf < -0 < 0 < inf < NaN."""
    stored = signed(x)
    return np.where(stored < 0, stored ^ np.iinfo(stored.dtype).max, stored)


def to_precision(x: Array, exponent_bits: int, mantissa_bits: int) -> Array:
    """Round to a narrower format, in which what is too large is infinite and what would be subnormal is zero."""
    fraction, exponent = np.frexp(x.astype(np.float64))
    digits = min(mantissa_bits + 1, 53)
    rounded = np.ldexp(np.rint(np.ldexp(fraction, digits)), exponent - digits)
    if exponent_bits >= {"float16": 5, "float64": 11}.get(x.dtype.name, 8):
        return rounded
    bias = (1 << exponent_bits - 1) - 1
    magnitude = np.where(abs(rounded) < 2.0 ** (1 - bias), 0, abs(rounded))
    return np.copysign(np.where(magnitude >= 2.0 ** (bias + 1), np.inf, magnitude), rounded)
