"""Choosing the scale and zero point for a range of real numbers."""

from dataclasses import dataclass, replace
from typing import Self

import irtool.lazy_numpy as np
from irtool.dialects.quant import UniformType
from irtool.dialects.quant.types import full_range
from irtool.ir import Array, f32
from irtool.ir.elements import compact
from irtool.lazy_numpy import ArrayLike

_LEAST_SPAN = 1e-6
GREATEST_BIAS = {32: (2**31 - 1) // 2, 64: 2**46}
"""By its width. Half of the accumulator is left for the products, and the 64-bit kernels use only 48 bits."""


@dataclass(frozen=True)
class Storage:
    """The integers that a grid's points are stored as."""

    width: int
    signed: bool
    narrow: bool = False
    """The least integer is left out, so that zero can be in the middle."""
    single_precision: bool = False
    """Scales are rounded to f32 at once, rather than when a file is written."""

    @property
    def bounds(self) -> tuple[int, int]:
        least, greatest = full_range(self.width, self.signed)
        return least + self.narrow, greatest

    @property
    def for_weights(self) -> Self:
        return replace(self, width=8, narrow=True)

    def grid(self, scales: ArrayLike, zero_points: ArrayLike = 0, axis: int | None = None) -> UniformType:
        steps = np.ravel(scales).astype(np.float32 if self.single_precision else np.float64)
        zeros = np.broadcast_to(zero_points, steps.shape).astype(int)
        return UniformType(self.width, self.signed, self.bounds, f32, (*steps.tolist(),), (*zeros.tolist(),), axis)

    def spanning(self, low: ArrayLike, high: ArrayLike, axis: int | None = None) -> UniformType:
        """The grid over [low, high], which holds zero, shifted so that zero lies on it."""
        low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        is_tiny = high - low <= _LEAST_SPAN
        low = np.where(is_tiny, np.minimum(low, -_LEAST_SPAN / 2), low)
        high = np.where(is_tiny, np.maximum(high, _LEAST_SPAN / 2), high)
        least, greatest = self.bounds
        scales = (high - low) / (greatest - least)
        # Both ends give the zero point; the one with the smaller terms has the smaller rounding error.
        from_low = abs(least) + np.abs(low / scales) < abs(greatest) + np.abs(high / scales)
        zeros = np.where(from_low, least - low / scales, greatest - high / scales)
        return self.grid(scales, np.clip(np.trunc(zeros + np.copysign(0.5, zeros)), least, greatest), axis)

    def covering(self, low: ArrayLike, high: ArrayLike, axis: int | None = None) -> UniformType:
        """The finest grid that the kernels take for values from `low` to `high`."""
        low, high = np.minimum(low, 0), np.maximum(high, 0)
        if not self.signed or not (self.narrow or self.width == 16):
            return self.spanning(low, high, axis)
        limit = np.maximum(-low, high)
        return self.grid(replace(self, narrow=True).spanning(-limit, limit).scales, 0, axis)

    def observed(self, ranges: Array, axis: int | None = None) -> UniformType:
        """For pairs of the least and greatest value seen. Other inputs may exceed a range that is all but empty."""
        low, high = np.minimum(ranges[..., 0], 0).astype(np.float64), np.maximum(ranges[..., 1], 0).astype(np.float64)
        margin = np.where(high - low < _LEAST_SPAN, _LEAST_SPAN, 0)
        return self.covering(low - margin, high + margin, axis)

    def holding(self, values: Array, axis: int | None = None) -> UniformType:
        """For a constant, with a scale for each index along `axis` if that is given."""
        others = tuple(each for each in range(values.ndim) if each != axis)
        stored, channels = compact(values), () if axis is None else values.shape[axis]
        low, high = (np.broadcast_to(end, channels) for end in (stored.min(others), stored.max(others)))
        return self.covering(low, high, axis)

    def fixed(self, low: float, high: float) -> UniformType:
        """For an op's `output_range`."""
        if self.width == 16:
            return self.grid(max(-low, high) / 2**15)
        scale = (high - low) / 2**self.width
        return self.grid(scale, self.bounds[0] - low / scale)

    def accumulator(self, input: UniformType, filter: UniformType, rank: int, width: int) -> UniformType | None:
        """For a bias of `rank` axes, which is added to the products of `input` and `filter` as they are stored."""
        if len({(each.axis, len(each.scales)) for each in (input, filter) if each.axis is not None}) > 1:
            return None
        axis = None if input.axis is None and filter.axis is None else max(rank - 1, 0)
        return replace(self, width=width, signed=True).grid(np.multiply(input.scales, filter.scales), 0, axis)


def widened_for(
    values: Array, input: UniformType, filter: UniformType, bias: UniformType
) -> tuple[UniformType, UniformType]:
    """The grids of filter and bias, made coarser in each channel where the bias `values` would overflow."""
    channels = len(bias.scales)
    if input.axis is not None or (channels > 1 and values.shape[-1:] != (channels,)):
        return filter, bias
    needed = np.abs(values).reshape(-1, channels).max(0).astype(np.float64) / GREATEST_BIAS[bias.width]
    overflows = needed > bias.scales
    return (
        replace(filter, scales=(*np.where(overflows, needed / input.scales[0], filter.scales).tolist(),)),
        replace(bias, scales=(*np.where(overflows, needed, bias.scales).tolist(),)),
    )


def as_signed(element: UniformType) -> UniformType:
    """The same real numbers, stored as signed integers."""
    shift = 1 << element.width - 1
    least, greatest = element.bounds
    zero_points = tuple(zero - shift for zero in element.zero_points)
    return replace(element, signed=True, bounds=(least - shift, greatest - shift), zero_points=zero_points, prefix="")
