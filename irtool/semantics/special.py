"""Kernels of the special functions. They work in f64, and give NaN outside their domains."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.kernels import lgamma
from irtool.semantics.tensor import Kernel

_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510
"""B2, B4 and so on."""
_SHIFT = 24
"""How many terms of a series are summed before its asymptotic form takes over."""
_MOST_TERMS = 10_000


def _in_f64(kernel: Kernel) -> Kernel:
    return wraps(kernel)(lambda *arrays: kernel(*np.broadcast_arrays(*(each.astype(np.float64) for each in arrays))))


def _is_pole(x: Array) -> Any:
    return (x <= 0) & (x == np.floor(x))


@_in_f64
def ndtri(p: Array) -> Any:
    from statistics import NormalDist

    inside = (p > 0) & (p < 1)
    quantiles = np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.where(inside, p, 0.5))
    return np.select([inside, p == 0, p == 1], [quantiles, -np.inf, np.inf], np.nan)


@_in_f64
def erfinv(x: Array) -> Any:
    near_zero = math.sqrt(math.pi) / 2 * (x + math.pi / 12 * x**3)
    return np.where(abs(x) < 1e-4, near_zero, -np.sign(x) * ndtri((1 - abs(x)) / 2) / math.sqrt(2))


@_in_f64
def digamma(x: Array) -> Any:
    positive = np.where(x > 0, x, 1 - x)
    far = positive + _SHIFT
    value = np.log(far) - 0.5 / far - sum(b / (2 * k * far ** (2 * k)) for k, b in enumerate(_BERNOULLI, 1))
    value = value - sum(1 / (positive + k) for k in range(_SHIFT))
    return np.select(
        [x > 0, x == 0, _is_pole(x)], [value, -np.inf, np.nan], value - np.pi / np.tan(np.pi * (x - np.round(x)))
    )


@_in_f64
def zeta(x: Array, q: Array) -> Any:
    """Hurwitz's, by the Euler-Maclaurin formula."""
    shift = _SHIFT + int(np.clip(-q[np.isfinite(q)].min(initial=0), 0, _MOST_TERMS))
    far = q + shift
    total = sum((q + k) ** -x for k in range(shift)) + far ** (1 - x) / (x - 1) + far**-x / 2
    term = x * far ** (-x - 1) / 2
    for k, number in enumerate(_BERNOULLI, 1):
        total = total + number * term
        term = term * (x + 2 * k - 1) * (x + 2 * k) / (far**2 * (2 * k + 1) * (2 * k + 2))
    pole = np.where(x % 2 == 0, np.inf, np.nan)
    return np.select([x == 1, x < 1, _is_pole(q)], [np.inf, np.nan, pole], total)


@_in_f64
def polygamma(n: Array, x: Array) -> Any:
    higher = (-1) ** (n + 1) * np.exp(lgamma(n + 1)) * zeta(n + 1, x)
    return np.select([(n < 0) | (n != np.floor(n)), n == 0], [np.nan, digamma(x)], higher)


def _bessel_e(order: int, x: Array) -> Any:
    """exp(-|x|) I(|x|): by its power series, or far out by its asymptotic one."""
    size = abs(x)
    near = term = (size / 2) ** order
    for k in range(1, 80):
        term = term * (size / 2) ** 2 / (k * (k + order))
        near = near + term
    far = term = np.ones_like(size)
    for k in range(1, 20):
        term = term * ((2 * k - 1) ** 2 - 4 * order**2) / (8 * k * size)
        far = far + term
    return np.where(size < 30, near * np.exp(-size), far / np.sqrt(2 * np.pi * size))


bessel_i0e = _in_f64(lambda x: _bessel_e(0, x))
bessel_i1e = _in_f64(lambda x: np.sign(x) * _bessel_e(1, x))


def _continued_fraction(first: Array, terms: Callable[[int], tuple[Any, Any]]) -> Any:
    """1 / (first + a1 / (b1 + a2 / (b2 + ...))) for (ak, bk) = terms(k), by Lentz's method."""

    def nonzero(array: Any) -> Any:
        return np.where(array == 0, 1e-300, array)

    value = upper = nonzero(first)
    lower: Any = 0
    for k in range(1, _MOST_TERMS):
        a, b = terms(k)
        upper, lower = nonzero(b + a / upper), 1 / nonzero(b + a * lower)
        value = value * upper * lower
        if not (abs(upper * lower - 1) > 1e-15).any():
            break
    return 1 / value


def _incomplete_gammas(a: Array, x: Array) -> tuple[Any, Any]:
    """The lower and the upper one, regularized. Each fraction gets only the arguments where it converges fast."""
    is_low, factor = x < a + 1, np.exp(a * np.log(x) - x - lgamma(a))
    low, high = np.where(is_low, x, 0), np.where(is_low, a + 1, x)
    lower = factor * _continued_fraction(a, lambda k: ((-(a + k // 2) if k % 2 else k // 2) * low, a + k))
    upper = factor * _continued_fraction(high + 1 - a, lambda k: (k * (a - k), high + 2 * k + 1 - a))
    upper, outside = np.where(x == np.inf, 0, upper), ~((a > 0) & (x >= 0))
    return np.select([outside, is_low], [np.nan, lower], 1 - upper), np.select(
        [outside, is_low], [np.nan, 1 - lower], upper
    )


igamma = _in_f64(lambda a, x: np.where(x == 0, 0, _incomplete_gammas(a, x)[0]))
igammac = _in_f64(lambda a, x: _incomplete_gammas(a, x)[1])


@_in_f64
def betainc(a: Array, b: Array, x: Array) -> Any:
    outside, mirrored = ~((a > 0) & (b > 0) & (x >= 0) & (x <= 1)), x > (a + 1) / (a + b + 2)
    a, b, x = np.where(mirrored, (b, a, 1 - x), (a, b, x))

    def terms(k: int) -> tuple[Any, Any]:
        m = k // 2
        return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k)), 1

    factor = np.exp(a * np.log(x) + b * np.log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a
    value = factor * _continued_fraction(np.ones_like(x), terms)
    return np.select([outside, mirrored], [np.nan, 1 - value], value)
