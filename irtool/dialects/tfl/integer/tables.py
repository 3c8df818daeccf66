"""Functions that the runtime looks up in a table: one with every 8-bit value, or with points between 16-bit ones."""

import math
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.integer.kernel import (
    raw,
    require_kinds,
    require_output,
    require_symmetric,
    scale,
    store,
    uniform,
    wide_scale,
    zero_point,
)
from irtool.dialects.tfl.on_integers import kernel
from irtool.semantics import Kernel, Tensor, kernels
from irtool.semantics.fixed_point import round_half_away, saturate, shift_half_up, wrap

_INTERVALS = 512
_ENDS = np.array([-(1 << 15), (1 << 15) - 1], np.float32)


def _rounded_once(function: Kernel) -> Kernel:
    """NumPy's f32 functions differ among processors, and from C's, in the last bit."""
    return lambda real: function(real.astype(np.float64)).astype(np.float32)


_exp, _expm1, _log = _rounded_once(np.exp), _rounded_once(np.expm1), _rounded_once(np.log)
_tanh, _erfc = _rounded_once(np.tanh), _rounded_once(kernels.erfc)


def _look_up(op: tfl.TFLOp, x: Tensor, function: Kernel) -> Any:
    if uniform(x).width == 16:
        return interpolate(op, x, function)
    stored = np.arange(256).astype(x.data.dtype).astype(np.float32)
    steps = function(scale(x) * (stored - zero_point(x))) * (1 / scale(op))
    return store(op, round_half_away(np.clip(steps, -512, 512)))[x.data.view(np.uint8)]


def sample(function: Kernel, low: Any, high: Any, gain: Any) -> Any:
    """A 16-bit table of gain * function, worked out in the precision of `low`.

    Each point is moved by half of the error in the middle of its interval.
    """
    step = (high - low) / _INTERVALS
    points = low + np.arange(_INTERVALS + 1, dtype=type(low)) * step
    values, middles = function(points) * gain, round_half_away(function(points[:-1] + step / 2) * gain)
    starts = round_half_away(values[:-1])
    errors = round_half_away((values[1:] + starts) / 2) - middles
    table = np.append(starts - round_half_away(errors / 2), round_half_away(function(np.array([high])) * gain))
    return saturate(np.where(np.isnan(table), np.sign(values) * np.inf, table), 16).astype(np.int64)


def between_points(table: Any, x: Any) -> Any:
    index = _INTERVALS // 2 + (x >> 7)
    return wrap(table[index] + shift_half_up(wrap(table[index + 1] - table[index], 16) * (x & 127), 7), 16)


def interpolate(op: tfl.TFLOp, x: Tensor, function: Kernel) -> Any:
    require_symmetric(x, op)
    (low, high), gain = scale(x) * _ENDS, (1 << 16) / np.diff(scale(op) * _ENDS)
    return between_points(sample(function, low, high, gain), raw(x))


@kernel.register
def _exponential(op: tfl.Exp, x: Tensor) -> Any:
    require_kinds(op, "qi8 qi16", x)
    return _look_up(op, x, _exp)


@kernel.register
def _logarithm(op: tfl.Log, x: Tensor) -> Any:
    require_kinds(op, "qi8 qi16", x)
    least = (uniform(op).bounds[0] - zero_point(op)) * scale(op)
    return _look_up(op, x, lambda real: np.where(real <= 0, least, _log(real)))


@kernel.register
def _elu(op: tfl.Elu, x: Tensor) -> Any:
    require_kinds(op, "qi8", x)
    return _look_up(op, x, lambda real: np.where(real < 0, _expm1(real), real))


@kernel.register
def _gelu(op: tfl.Gelu, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    if op.approximate:
        slope = math.sqrt(2 / math.pi)
        return _look_up(op, x, lambda real: real / 2 * (1 + _tanh(slope * (real + 0.044715 * real * real * real))))
    return _look_up(op, x, lambda real: real / 2 * _erfc(real * -math.sqrt(0.5)))


@cache
def _logistic_table() -> Any:
    """65536 * logistic(i / 24), raised by half of what a straight line between two points falls short."""
    y = kernels.logistic(np.arange(255) / 24)
    curvature = y * (1 - y) * (2 * y - 1)
    return np.append(np.rint((y + curvature / 24**2 / 16) * 65536), 65535).astype(np.int64)


def _in_table_steps(x: Tensor, exact_exponents: tuple[int, ...]) -> Any:
    """In steps of 1 / (3 * 4096). A scale that is nearly one of some powers of two counts as that."""
    step, exponent = wide_scale(x), math.log2(wide_scale(x))
    if round(exponent) in exact_exponents and abs(exponent - round(exponent)) < 1e-3:
        step = 2.0 ** round(exponent)
    factor, shift = step * 3 * 4096, 0
    while factor <= 32767 / 2 and shift <= 30:
        factor, shift = factor * 2, shift + 1
    return shift_half_up(raw(x) * int(factor), shift)


def _upper_logistic(steps: Any, bits: int, limit: int) -> Any:
    """The table's line at |steps| / 2 ** bits, times 2 ** bits."""
    table, index, fraction = _logistic_table(), np.minimum(np.abs(steps) >> bits, 254), np.abs(steps) & (1 << bits) - 1
    line = (table[index] << bits) + fraction * (table[index + 1] - table[index])
    return np.where(np.abs(steps) >> bits >= 255, limit << bits, line)


@kernel.register
def _logistic(op: tfl.Logistic, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    if uniform(x).width == 8:
        return _look_up(op, x, lambda real: 1 / (1 + _exp(-real)))
    require_symmetric(x)
    require_output(op, 2.0**-15, 0)
    upper = _upper_logistic(steps := _in_table_steps(x, (-12,)), 9, 0xFFFE)
    return shift_half_up(np.where(steps >= 0, upper, (1 << 25) - upper - 1), 10)


@kernel.register
def _hyperbolic_tangent(op: tfl.Tanh, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    if uniform(x).width == 8:
        return _look_up(op, x, _tanh)
    require_symmetric(x)
    require_output(op, 2.0**-15, 0)
    upper = _upper_logistic(steps := _in_table_steps(x, (-12, -11)), 8, 0xFFFF) - (1 << 23)
    return shift_half_up(np.where(steps >= 0, upper, -upper - 1), 8)
