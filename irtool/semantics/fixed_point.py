"""Fixed-point arithmetic that rounds as LiteRT's reference kernels do. Numbers are held in int64 arrays.

A number in Qn has n bits before the point: in 32 bits, the integer i stands for i / 2 ** (31 - n).
"""

from typing import Any, NamedTuple

import irtool.lazy_numpy as np

INT32_MAX = (1 << 31) - 1


def round_half_away(x: Any) -> Any:
    """As C's `round`, in the precision of `x`."""
    whole = np.trunc(x)
    return whole + np.trunc((x - whole) * 2)


def saturate(x: Any, bits: int = 32) -> Any:
    return np.clip(x, -(1 << bits - 1), (1 << bits - 1) - 1)


def wrap(x: Any, bits: int = 32) -> Any:
    return np.asarray(x).astype(f"i{bits // 8}").astype(np.int64)


def leading_zeros(x: Any) -> Any:
    """Of a 32-bit number that is not negative."""
    return 32 - np.frexp(x)[1].astype(np.int64)


def divide_toward_zero(x: Any, divisor: Any) -> Any:
    """`divisor` is positive."""
    return np.sign(x) * (np.abs(x) // divisor)


def divide_half_away(x: Any, divisor: Any) -> Any:
    """`divisor` is positive."""
    return np.sign(x) * ((np.abs(x) + divisor // 2) // divisor)


def shift_half_up(x: Any, bits: Any) -> Any:
    """x / 2 ** bits"""
    return (x + (1 << bits >> 1)) >> bits


def shift_half_away(x: Any, bits: Any) -> Any:
    """x / 2 ** bits"""
    return shift_half_up(x - ((x < 0) & (bits > 0)), bits)


def shift_left(x: Any, places: Any, bits: int = 32) -> Any:
    """x * 2 ** places, saturated or rounded."""
    return shift_half_away(saturate(x << np.maximum(places, 0), bits), np.maximum(-places, 0))


def multiply(a: Any, b: Any, bits: int = 32) -> Any:
    """Qm * Qn -> Q(m + n)"""
    return np.minimum(shift_half_up(np.multiply(a, b, dtype=np.int64), bits - 1), (1 << bits - 1) - 1)


class Multiplier(NamedTuple):
    """A real factor, or one for each channel: a mantissa in Q0 times 2 ** exponent."""

    mantissa: Any
    exponent: Any

    @staticmethod
    def of(real: Any) -> "Multiplier":
        fraction, exponent = np.frexp(np.asarray(real, np.float64))
        mantissa = round_half_away(fraction * 2.0**31).astype(np.int64)
        carry = (mantissa == 1 << 31).astype(np.int64)
        fits = exponent + carry >= -31
        return Multiplier((mantissa >> carry) * fits, (exponent + carry) * fits)

    def shifted(self, places: Any) -> "Multiplier":
        return Multiplier(self.mantissa, self.exponent + places)

    def times(self, x: Any) -> Any:
        """For 32-bit numbers. It rounds twice: after the mantissa, and after the exponent."""
        if np.any(self.exponent > 0):
            x = x << np.maximum(self.exponent, 0)
        return shift_half_away(multiply(wrap(x), self.mantissa), np.maximum(-self.exponent, 0))

    def times_wide(self, x: Any) -> Any:
        """For 48-bit numbers. It keeps 16 bits of the mantissa, and rounds once."""
        return wrap(shift_half_up(x * self.short_mantissa, 15 - self.exponent))

    @property
    def short_mantissa(self) -> Any:
        return saturate(shift_half_up(self.mantissa, 16), 16)
