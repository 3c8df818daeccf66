"""Scalar functions, on arrays, that NumPy lacks or defines otherwise than TensorFlow does."""

import math

import numpy as np

from irtool.ir import Array


def rsqrt(x: Array) -> Array:
    return np.reciprocal(np.sqrt(x))


def logistic(x: Array) -> Array:
    return np.reciprocal(1 + np.exp(-x))


def erf(x: Array) -> Array:
    return np.asarray(np.frompyfunc(math.erf, 1, 1)(x.astype(np.float64)), np.float64)


def erfc(x: Array) -> Array:
    return np.asarray(np.frompyfunc(math.erfc, 1, 1)(x.astype(np.float64)), np.float64)


def squared_difference(x: Array, y: Array) -> Array:
    return (x - y) * np.conj(x - y) if x.dtype.kind == "c" else np.square(x - y)


def divide_toward_zero(x: Array, y: Array) -> Array:
    return (x - np.fmod(x, y)) // y


def divide(x: Array, y: Array) -> Array:
    """As C divides: integers toward zero."""
    return divide_toward_zero(x, y) if x.dtype.kind in "iu" else x / y


def gelu(x: Array) -> Array:
    return x * erfc(-x / math.sqrt(2)) / 2


def gelu_by_tanh(x: Array) -> Array:
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
