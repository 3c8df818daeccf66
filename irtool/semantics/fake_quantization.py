"""Rounding real numbers to those that a few bits can hold."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.tensor import ShapeError


def levels(bits: int, narrow_range: bool) -> tuple[int, int]:
    """The least and greatest stored value."""
    if not 2 <= bits <= 16:
        raise ShapeError(f"needs 2 to 16 bits, but has {bits}")
    return int(narrow_range), (1 << bits) - 1


def step_and_zero_point(low: Any, high: Any, stored: tuple[int, int]) -> tuple[Array, Array]:
    """In the kernels' single precision, which decides where the zero of a symmetric range falls."""
    low, high, least, greatest = (np.asarray(each, np.float32) for each in (low, high, *stored))
    step = (high - low) / (greatest - least)
    return step, np.floor(np.clip(least - low / step, least, greatest).astype(np.float64) + 0.5).astype(np.float32)


def nudged(low: Any, high: Any, stored: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The range, moved so that a stored value stands for zero exactly, and the step between two values."""
    step, zero_point = step_and_zero_point(low, high, stored)
    return (stored[0] - zero_point) * step, (stored[1] - zero_point) * step, step


def inverse_step(low: Any, high: Any, stored: tuple[int, int]) -> Any:
    return np.float32(stored[1] - stored[0]) / (np.float32(high) - np.float32(low))


def fake_quantize(x: Array, low: Any, high: Any, stored: tuple[int, int], divides: bool = False) -> Array:
    """A range of [0, 0], as an untrained one is, gives zeros.

    Where a tie falls depends on whether the kernel `divides` by the step, or multiplies by its inverse.
    """
    start, end, step = nudged(low, high, stored)
    inverse = inverse_step(low, high, stored)
    shifted = np.clip(x, start, end) - start
    result = np.floor((shifted / step if divides else shifted * inverse) - np.floor(0.5 - start * inverse) + 0.5) * step
    return np.where((low == 0) & (high == 0), 0, result)


def fake_quantize_from_start(x: Array, low: float, high: float, stored: tuple[int, int]) -> Any:
    """LiteRT's form of `fake_quantize`. It rounds otherwise, so a tie may fall to the other level."""
    start, end, step = nudged(low, high, stored)
    return np.floor(((np.clip(x, start, end) - start) * (1 / step)).astype(np.float64) + 0.5) * step + start


def symmetric_scale(low: Array, high: Array, stored: tuple[int, int]) -> tuple[Array, Array]:
    """The largest factor that keeps both ends of the range within `stored`, and its inverse."""
    least, greatest = (low.dtype.type(each) for each in stored)
    largest = np.finfo(low.dtype).max
    by_low, by_high = (np.where(end * real > 0, end / real, largest) for end, real in ((least, low), (greatest, high)))
    return np.minimum(by_low, by_high), np.where(by_low < by_high, low / least, high / greatest)
