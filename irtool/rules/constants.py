"""Arithmetic on constants, for rules that fold two into one. Each gives None where that would lose what matters."""

import irtool.lazy_numpy as np
from irtool.ir import Array, Value
from irtool.ir.elements import compact, spread
from irtool.rules.query import must_stay_exact
from irtool.semantics import Kernel

MOST_CANCELLATION = 256
"""How many times larger than their sum the terms may be. It then loses 8 bits."""
MOST_ELEMENTS = 1 << 27


def combined(kernel: Kernel, a: Array, b: Array) -> Array | None:
    """`kernel` on two constants, unless that overflows or is too large to be worth a copy. Splats stay splats."""
    if a.size > MOST_ELEMENTS:
        return None
    with np.errstate(all="ignore"):
        result = np.asarray(kernel(compact(a), compact(b)), a.dtype)
    shape = a.shape if a.shape == b.shape else np.broadcast_shapes(a.shape, b.shape)
    return spread(result, shape) if np.isfinite(result).all() else None


def summed(kernel: Kernel, a: Array, b: Array, scale: float = 0) -> Array | None:
    """The one term that does the work of two in (x + a) + b, unless they cancel or a swallows b.

    That is no loss where both are small beside the `scale` of x, or beside what the other channels hold.
    """
    if (total := combined(kernel, a, b)) is None or total.dtype.kind in "iu" or not compact(a).any():
        return total
    a, b, rounded = map(_wide, (a, b, total))
    cancels = abs(b) > MOST_CANCELLATION * at_least_typical(rounded, scale)
    swallows = (abs(a) > MOST_CANCELLATION * at_least_typical(b, scale)) & (rounded - a != kernel(0, b))
    return None if (cancels | swallows).any() else total


def scaled(kernel: Kernel, a: Array, factors: Array) -> Array | None:
    """`a` multiplied or divided by `factors`, unless an extreme factor makes it underflow or cancels its size."""
    if (result := combined(kernel, a, factors)) is None or result.dtype.kind in "iu":
        return result
    limits = np.finfo(np.float16 if result.dtype == np.float16 else np.float32)
    extreme, sizes = float(limits.max) ** (1 / 8), abs(kernel(np.ones(()), _wide(factors)))
    before, shrinks = compact(a), (sizes > 0) & (sizes < 1 / extreme)
    underflows = shrinks.any() and (shrinks & (before != 0) & (abs(compact(result)) < limits.tiny)).any()
    ends = before if before.dtype.kind == "c" else np.array([before.min(initial=0), before.max(initial=0)])
    largest = abs(ends).max(initial=0)
    cancels = (largest > extreme and (sizes < 1).any()) or (largest < 1 / extreme and (sizes > extreme).any())
    return None if cancels or underflows else result


def reciprocal(divisor: Array, quotient: Value) -> Array | None:
    """1 / divisor, if that is a normal float and multiplying by it will do for the users of `quotient`."""
    one = np.ones((), divisor.dtype)
    inverse = combined(np.divide, one, divisor)
    if inverse is None or (abs(compact(inverse)) < np.finfo(one.dtype).tiny).any():
        return None
    return inverse if is_exact(np.divide, one, divisor) or not must_stay_exact(quotient) else None


def is_exact(kernel: Kernel, a: Array, b: Array) -> bool:
    """Whether `kernel` on two constants rounds nothing. Of f64 it cannot tell, and says no."""
    if a.dtype.kind in "iu":
        return True
    with np.errstate(all="ignore"):
        narrow = np.asarray(kernel(compact(a), compact(b)), a.dtype)
        return a.dtype != _wide(narrow).dtype and np.array_equal(narrow, kernel(_wide(a), _wide(b)))


def at_least_typical(array: Array, least: float = 0) -> Array:
    """The size of each element, but no less than `least` or than that of the middle one."""
    sizes = np.asarray(abs(array))
    return np.maximum(sizes, max(least, np.sort(sizes, axis=None)[(sizes.size - 1) // 2] if sizes.size else 0))


def _wide(array: Array) -> Array:
    return compact(array).astype(np.complex128 if array.dtype.kind == "c" else np.float64)
