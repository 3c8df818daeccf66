"""Scalar functions, on arrays, that NumPy lacks or defines otherwise than TensorFlow does."""

import math
from collections.abc import Callable
from functools import reduce, wraps
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.tensor import Kernel
from irtool.symbolic import NotKnown

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def widen(x: Array) -> Array:
    """Floats narrower than f32 as f32, in which their kernels compute."""
    return x.astype(np.float32) if x.dtype.kind in "fV" and x.itemsize < 4 else x


def widened(kernel: Kernel) -> Kernel:
    """`kernel` with no rounding to a narrow float between its steps."""
    return wraps(kernel)(lambda *arrays, **options: kernel(*map(widen, arrays), **options))


def _each(function: Callable[[float], float], x: Array) -> Array:
    return np.fromiter(map(function, x.astype(np.float64).ravel().tolist()), np.float64, x.size).reshape(x.shape)


# Division


def _divisor(y: Array) -> Array:
    if is_integer(y) and not y.all():
        raise NotKnown("it divides an integer by zero")
    return y


def divide_toward_zero(x: Array, y: Array) -> Array:
    return (x - np.fmod(x, y)) // y


def divide(x: Array, y: Array) -> Array:
    """As C divides: integers toward zero."""
    return divide_toward_zero(x, _divisor(y)) if is_integer(x) else x / y


def truncate_divide(x: Array, y: Array) -> Array:
    return divide(x, y) if is_integer(x) else np.trunc(x / y)


def floor_divide(x: Array, y: Array) -> Array:
    """The floor of the rounded quotient: 1 // 0.1 is 10 here, and 9 in NumPy."""
    return x // _divisor(y) if is_integer(x) else np.floor(x / y)


def truncate_mod(x: Array, y: Array) -> Array:
    return np.fmod(x, _divisor(y))


def floor_mod(x: Array, y: Array) -> Array:
    """It has the sign of `y`, unless it is zero."""
    rest = truncate_mod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


def reciprocal(x: Array) -> Array:
    return divide(np.ones((), x.dtype), x)


def divide_no_nan(x: Array, y: Array) -> Array:
    return np.where(y == 0, y.dtype.type(0), x / y)


def xdivy(x: Array, y: Array) -> Array:
    return np.where(x == 0, x, x / y)


# Other arithmetic


def add_all(*terms: Array) -> Array:
    return reduce(np.add, terms)


def multiply_no_nan(x: Array, y: Array) -> Array:
    return np.where(y == 0, y.dtype.type(0), x * y)


@widened
def xlogy(x: Array, y: Array) -> Array:
    return np.where(x == 0, x, x * np.log(y))


@widened
def xlog1py(x: Array, y: Array) -> Array:
    return np.where(x == 0, x, x * np.log1p(y))


def power(x: Array, y: Array) -> Array:
    if is_integer(y) and (y < 0).any():
        raise NotKnown("it raises an integer to a negative power")
    result = np.power(x, y)
    # NumPy takes a square root for a lone exponent of 0.5, and that of -inf is NaN.
    return (
        np.where(x == -np.inf, -x, result) if x.dtype.kind == "f" and y.size and y.min() == y.max() == 0.5 else result
    )


def truncated_power(x: Array, y: Array) -> Array:
    """An integer to a negative power is the reciprocal, toward zero."""
    if not is_integer(y):
        return power(x, y)
    magnitude = np.abs(_divisor(np.where(y < 0, x, 1)))
    return np.where(magnitude == 1, np.power(x, np.where(y < 0, y & 1, y)), 0)


def squared_difference(x: Array, y: Array) -> Array:
    return (x - y) * np.conj(x - y) if x.dtype.kind == "c" else np.square(x - y)


def round_half_even(x: Array) -> Array:
    return x if is_integer(x) else np.rint(x)


def clip(x: Array, low: Array, high: Array) -> Array:
    """`low` wins where it exceeds `high`."""
    return np.maximum(np.minimum(x, high), low)


def make_complex(real: Array, imaginary: Array) -> Array:
    # real + 1j * imaginary would turn an infinite part into a NaN in the other.
    parts = np.stack(np.broadcast_arrays(real, imaginary), -1)
    return parts.view(np.result_type(parts, np.complex64))[..., 0]


def float_to_integer(x: Array, dtype: np.DType) -> Array:
    """Toward zero. Where C leaves it open, this saturates to 32 bits or more and then wraps, and gives 0 for NaN."""
    limits = np.iinfo(dtype if dtype.itemsize >= 4 else np.int32)
    x = np.nan_to_num(x.astype(np.float64))
    too_large = x >= limits.max
    within = np.where(too_large, 0, np.maximum(x, limits.min)).astype(limits.dtype)
    return np.where(too_large, limits.max, within).astype(dtype)


def bucketize(x: Array, boundaries: tuple[float, ...]) -> Any:
    """How many of the sorted boundaries are no greater than each element."""
    edges = np.array(boundaries, np.float32)
    return np.searchsorted(edges, x.astype(np.float32) if is_integer(x) else x, side="right")


# Bits


def _shift_count(y: Array) -> Array:
    return np.clip(y, 0, 8 * y.itemsize - 1)


def shift_left(x: Array, y: Array) -> Array:
    return x << _shift_count(y)


def shift_right(x: Array, y: Array) -> Array:
    return x >> _shift_count(y)


def population_count(x: Array) -> Array:
    return np.bitwise_count(x.view(f"u{x.itemsize}"))


def drop_low_bits(x: Array, count: int) -> Array:
    """Floats with the last `count` bits of their significands cleared."""
    bits = x.view(f"u{x.itemsize}")
    return np.where(np.isnan(x), x, (bits >> count << count).view(x.dtype))


# Special functions and activations


@widened
def rsqrt(x: Array) -> Array:
    return np.reciprocal(np.sqrt(x))


def erf(x: Array) -> Array:
    return _each(math.erf, x)


def erfc(x: Array) -> Array:
    return _each(math.erfc, x)


def lgamma(x: Array) -> Array:
    x = x.astype(np.float64)
    is_infinite = ((x <= 0) & (x == np.floor(x))) | (x > 2.5e305)
    return np.where(is_infinite, np.inf, _each(math.lgamma, np.where(is_infinite, 1, x)))


@widened
def logistic(x: Array) -> Array:
    return np.reciprocal(1 + np.exp(-x))


def elu(x: Array) -> Array:
    return np.where(x < 0, np.expm1(x), x)


@widened
def selu(x: Array) -> Array:
    return SELU_SCALE * np.where(x < 0, SELU_ALPHA * np.expm1(x), x)


@widened
def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


@widened
def softsign(x: Array) -> Array:
    return x / (1 + np.abs(x))


@widened
def leaky_relu(x: Array, alpha: float) -> Array:
    return np.where(x > 0, x, x * alpha)


def prelu(x: Array, alpha: Array) -> Array:
    return np.where(x >= 0, x, x * alpha)


@widened
def hard_swish(x: Array) -> Array:
    return x * np.clip(x + 3, 0, 6) / 6


@widened
def gelu(x: Array) -> Array:
    return x * erfc(-x / math.sqrt(2)) / 2


@widened
def gelu_by_tanh(x: Array) -> Array:
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))) / 2
