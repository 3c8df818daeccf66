"""Conversions, arithmetic and comparisons."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.integer.kernel import (
    along_axis,
    centered,
    real,
    require_kinds,
    require_symmetric,
    scale,
    store,
    uniform,
    wide_scale,
)
from irtool.dialects.tfl.integer.tables import interpolate
from irtool.dialects.tfl.on_integers import kernel
from irtool.ir import FloatType
from irtool.semantics import Tensor
from irtool.semantics.fixed_point import Multiplier, leading_zeros, multiply, round_half_away, shift_half_away
from irtool.semantics.fixed_point_functions import inverse_square_root, reciprocal
from irtool.symbolic import NotKnown


@kernel.register
def _quantize(op: tfl.Quantize, x: Tensor) -> Any:
    if not isinstance(x.element, FloatType):
        return store(op, Multiplier.of(wide_scale(x) / wide_scale(op)).times(centered(x)))
    scales, zero_points = along_axis(uniform(op), x.data.shape)
    steps = np.clip(x.data.astype(np.float32) / scales, -(2.0**33), 2.0**33)
    return np.clip(np.nan_to_num(round_half_away(steps), nan=-np.inf) + zero_points, *uniform(op).bounds)


@kernel.register
def _dequantize(op: tfl.Dequantize, x: Tensor) -> Any:
    if not isinstance(op.type.element, FloatType):
        raise NotKnown(f"it gives floats, not {op.type.element}")
    return real(x)


def _on_common_scale(x: Tensor, y: Tensor, headroom: int) -> tuple[Any, Any, float]:
    """Both in finer steps of one size, and that size."""
    common = 2 * max(wide_scale(x), wide_scale(y))
    a, b = (Multiplier.of(wide_scale(each) / common).times(centered(each) << headroom) for each in (x, y))
    return a, b, common / (1 << headroom)


@kernel.register
def _add(op: tfl.Add | tfl.Sub, x: Tensor, y: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x, y)
    require_symmetric(x, y, op)
    a, b, step = _on_common_scale(x, y, 15 if uniform(x).width == 16 else 20)
    return store(op, Multiplier.of(step / wide_scale(op)).times(type(op).kernel(a, b)))


@kernel.register
def _squared_difference(op: tfl.SquaredDifference, x: Tensor, y: Tensor) -> Any:
    require_kinds(op, "qi8", x, y)
    a, b, step = _on_common_scale(x, y, 7)
    return store(op, Multiplier.of(step * step / wide_scale(op)).times((a - b) ** 2))


@kernel.register
def _mul(op: tfl.Mul, x: Tensor, y: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16 qi16>qi8", x, y)
    require_symmetric(x, y, op)
    if uniform(x).width > uniform(op).width:
        if not np.isclose(scale(x) * scale(y) / scale(op), 2.0**-23, 1e-3, 0):
            raise NotKnown("from 16 bits to 8, its kernel needs the scales 2^-15 and 2^-7")
        return store(op, shift_half_away(multiply(x.data, y.data, 16), 8))
    return store(op, Multiplier.of(wide_scale(x) * wide_scale(y) / wide_scale(op)).times(centered(x) * centered(y)))


@kernel.register
def _div(op: tfl.Div, x: Tensor, y: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x, y)
    if not (divisor := centered(y)).all():
        raise NotKnown("it divides by zero")
    dividend, inverse = centered(x) * np.sign(divisor), reciprocal(np.abs(divisor), 31)
    headroom = leading_zeros(np.where(dividend < 0, ~dividend, dividend)) - 1
    factor = Multiplier.of(wide_scale(x) / (wide_scale(y) * wide_scale(op))).shifted(inverse.exponent - headroom)
    return store(op, factor.times(multiply(dividend << headroom, inverse.mantissa)))


@kernel.register
def _compare(op: tfl.Comparison, x: Tensor, y: Tensor) -> Any:
    require_kinds(op, "qi8>i1 qu8>i1 qi16>i1", x, y)
    return type(op).kernel(*(Multiplier.of(scale(each)).times(centered(each) << 8) for each in (x, y)))


@kernel.register
def _abs(op: tfl.Abs, x: Tensor) -> Any:
    require_kinds(op, "qi8 qi16", x)
    require_symmetric(x, op)
    return store(op, Multiplier.of(wide_scale(x) / wide_scale(op)).times(np.abs(centered(x))))


def _not_negative(x: Tensor) -> Any:
    if ((steps := centered(x)) < 0).any():
        raise NotKnown("its kernel refuses the root of a negative number")
    return steps


@kernel.register
def _sqrt(op: tfl.Sqrt, x: Tensor) -> Any:
    require_kinds(op, "qi8 qi16", x)
    return store(op, np.trunc(np.sqrt(_not_negative(x).astype(np.float32) * scale(x)) / scale(op)))


@kernel.register
def _rsqrt(op: tfl.Rsqrt, x: Tensor) -> Any:
    require_kinds(op, "qi8 qi16", x)
    steps = _not_negative(x)
    if uniform(x).width == 16:
        largest = np.iinfo(np.int16).max * scale(op)
        return interpolate(op, x, lambda y: np.where(y <= 0, largest, 1 / np.sqrt(y)))
    roots = inverse_square_root(steps).shifted(20).times(1)
    factor = Multiplier.of(1 / (np.sqrt(wide_scale(x)) * wide_scale(op))).shifted(-20)
    return store(op, np.where(steps == 0, 255, factor.times(roots)))
