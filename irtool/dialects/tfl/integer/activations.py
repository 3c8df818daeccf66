"""Activations and normalizations that the runtime computes in fixed point."""

from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant.types import full_range
from irtool.dialects.tfl.integer.kernel import (
    centered,
    raw,
    require_kinds,
    require_output,
    require_symmetric,
    scale,
    store,
    uniform,
    wide_scale,
)
from irtool.dialects.tfl.integer.tables import between_points, sample
from irtool.dialects.tfl.on_integers import kernel
from irtool.semantics import Tensor
from irtool.semantics.fixed_point import (
    INT32_MAX,
    Multiplier,
    divide_toward_zero,
    leading_zeros,
    multiply,
    saturate,
    shift_half_away,
    shift_half_up,
    shift_left,
)
from irtool.semantics.fixed_point_functions import exp_of_negative, inverse_square_root, logarithm, reciprocal
from irtool.symbolic import NotKnown

_GAP_BITS = 5
"""The integer bits of an element's distance from the greatest in its row."""
_SUM_BITS = 12


@kernel.register
def _relu(op: tfl.Fusable | tfl.Relu0To1, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    require_symmetric(x, op)
    bounds = op.activation.bounds if isinstance(op, tfl.Fusable) else (0, 1)
    return store(op, Multiplier.of(wide_scale(x) / wide_scale(op)).times(centered(x)), bounds)


def _with_slope(op: tfl.TFLOp, x: Tensor, slope_scale: float, slope_steps: Any) -> Any:
    steps = centered(x)
    above, below = (Multiplier.of(wide_scale(x) * each / wide_scale(op)) for each in (1, slope_scale))
    return store(op, np.where(steps >= 0, above.times(steps), below.times(steps * slope_steps)))


@kernel.register
def _leaky_relu(op: tfl.LeakyRelu, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    require_symmetric(x, op)
    return _with_slope(op, x, float(np.float32(op.alpha)), 1)


@kernel.register
def _prelu(op: tfl.PRelu, x: Tensor, alpha: Tensor) -> Any:
    require_kinds(op, "qi8 qu8", x, alpha)
    return _with_slope(op, x, wide_scale(alpha), centered(alpha))


@kernel.register
def _hard_swish(op: tfl.HardSwish, x: Tensor) -> Any:
    """In 16 bits: x on the result's scale, times a gate that is x / 3 saturated and moved to [0, 1]."""
    require_kinds(op, "qi8 qu8", x)
    fine, step = centered(x) << 7, scale(x) / 128
    to_result, to_gate = Multiplier.of(step / scale(op)), Multiplier.of(step / np.float32(3 / 32768))
    if to_result.exponent > 0:
        raise NotKnown("its kernel needs a result's scale above 1/128 of the input's")
    gate = multiply(shift_left(fine, max(to_gate.exponent - 1, 0), 16), to_gate.short_mantissa, 16)
    gate = (shift_left(gate, min(to_gate.exponent, 1), 16) + (1 << 15)) >> 1
    gated = divide_toward_zero(gate * multiply(fine, to_result.short_mantissa, 16), 1 << 15)
    return store(op, shift_half_away(gated, -to_result.exponent))


@kernel.register
def _l2_normalization(op: tfl.L2Normalization, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8", x)
    require_output(op, 1 / 128, 0 if uniform(op).signed else 128)
    steps = centered(x)
    inverse = inverse_square_root((steps * steps).sum(-1, keepdims=True))
    return store(op, inverse.shifted(7).times(steps) if uniform(x).signed else inverse.times(steps << 7))


def _gaps(x: Tensor) -> Any:
    """How many steps each element lies below the greatest in its row."""
    return x.data.max(-1, keepdims=True) - raw(x)


def _exponentials(step: float) -> tuple[Any, Any]:
    """For each 8-bit gap its negative in Q5 and the exponential of that in Q0.

    A gap that is too wide for Q5 has the exponential 0.
    """
    factor, gaps = Multiplier.of(min(step * 2.0 ** (31 - _GAP_BITS), INT32_MAX)), np.arange(256)
    if factor.exponent < 1:
        raise NotKnown("its kernel needs a larger product of beta and the input's scale")
    fits = gaps <= ((1 << _GAP_BITS) - 1 << 31 - _GAP_BITS) >> factor.exponent
    exponents = factor.times(-gaps * fits)
    return np.where(fits, exponents, -(1 << 31)), exp_of_negative(exponents, _GAP_BITS) * fits


def _row_sums(powers: Any) -> Any:
    sums = shift_half_away(powers, _SUM_BITS).sum(-1, keepdims=True)
    if (sums > INT32_MAX).any():
        raise NotKnown("the sum of a row's exponentials overflows in its kernel")
    return sums


@cache
def _softmax_tables() -> tuple[Any, Any]:
    """exp on [-10, 0], and 1 / (1 + x) on [0, 1]."""
    return sample(np.exp, -10.0, 0.0, 1 << 15), sample(lambda x: 1 / (1 + x), 0.0, 1.0, 1 << 15)


def _softmax_by_tables(op: tfl.Softmax, x: Tensor) -> Any:
    require_symmetric(x)
    require_output(op, 2.0**-15, 0)
    exponentials, reciprocals = _softmax_tables()
    exponents = Multiplier.of(wide_scale(x) * float(np.float32(op.beta)) / (10 / 65535)).times(-_gaps(x))
    powers = between_points(exponentials, saturate(exponents + 32767, 16))
    zeros = leading_zeros(sums := powers.sum(-1, keepdims=True))
    inverse = between_points(reciprocals, saturate(shift_half_up(sums << zeros - 1, 14) - (3 << 15), 16))
    return np.clip(shift_half_up(powers * inverse, 31 - zeros), 0, 32767)


@kernel.register
def _softmax(op: tfl.Softmax, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16 qi8>qi16 qu8>qi16", x)
    if uniform(x).width == 16:
        return _softmax_by_tables(op, x)
    require_output(op, 2.0 ** -uniform(op).width, full_range(uniform(op).width, uniform(op).signed)[0])
    powers = _exponentials(float(np.float32(op.beta)) * wide_scale(x))[1][_gaps(x)]
    return store(op, reciprocal(_row_sums(powers), _SUM_BITS).shifted(uniform(op).width - 31).times(powers))


@kernel.register
def _log_softmax(op: tfl.LogSoftmax, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8", x)
    require_output(op, 1 / 16, 127 if uniform(op).signed else 255)
    exponents, powers = _exponentials(wide_scale(x))
    gaps = _gaps(x)
    logarithms = exponents[gaps] - logarithm(_row_sums(powers[gaps]), _SUM_BITS, _GAP_BITS)
    return store(op, shift_half_away(logarithms, 31 - _GAP_BITS - 4))
