"""Reductions, pools and interpolation."""

import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.integer.kernel import (
    centered,
    raw,
    require_kinds,
    require_symmetric,
    scale,
    store,
    uniform,
    wide_scale,
    zero_point,
)
from irtool.dialects.tfl.on_integers import kernel
from irtool.semantics import Tensor
from irtool.semantics.fixed_point import Multiplier, divide_half_away, round_half_away
from irtool.semantics.pooling import max_pool
from irtool.semantics.reduction import reduce_along
from irtool.semantics.window import reduce_window

_ONE = 1 << 10
"""A pixel, in the fixed point of interpolation."""


@kernel.register
def _sum(op: tfl.Sum | tfl.Mean, x: Tensor, axes: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    require_symmetric(x, op)
    sums = reduce_along(np.sum, Tensor.of(centered(x)), axes, op.keep_dims).data
    factor = Multiplier.of(wide_scale(x) / wide_scale(op))
    if isinstance(op, tfl.Mean) and x.data.size:
        count = x.data.size // sums.size
        shift = min(count.bit_length() - 1, 32, 31 + factor.exponent)
        factor = Multiplier((factor.mantissa << shift) // count, factor.exponent - shift)
    return store(op, factor.times(sums))


@kernel.register
def _product(op: tfl.ReduceProd, x: Tensor, axes: Tensor) -> Any:
    """Each factor is rescaled by an equal share of the result's scale, so that no partial product overflows."""
    require_kinds(op, "qi8 qi16", x)
    require_symmetric(x, op)

    def multiply_all(steps: Any, axis: tuple[int, ...], keepdims: bool) -> Any:
        if not steps.size:
            return round_half_away(1 / scale(op))
        count = math.prod(steps.shape[each] for each in axis)
        shape = steps.sum(axis, keepdims=keepdims).shape
        product, *others = np.moveaxis(steps, axis, range(len(axis))).reshape(count, *shape)
        factor = Multiplier.of(wide_scale(x) / wide_scale(op) ** (1 / count))
        for other in others:
            product = factor.times_wide(product * other)
        return factor.times_wide(product)

    return store(op, reduce_along(multiply_all, Tensor.of(centered(x)), axes, op.keep_dims).data)


@kernel.register
def _max_pool(op: tfl.MaxPool2D, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    return store(op, raw(max_pool(x, op.extent, op.window)) - zero_point(x))


@kernel.register
def _average_pool(op: tfl.AveragePool2D, x: Tensor) -> Any:
    require_kinds(op, "qi8 qu8 qi16", x)
    ones = np.ones((1, *x.data.shape[1:3], 1), np.int64)
    sums, counts = (reduce_window(np.add, Tensor.of(each), op.extent, op.window, 0).data for each in (raw(x), ones))
    return store(op, divide_half_away(sums, counts) - zero_point(x))


def _neighbours(op: tfl.ResizeBilinear, old: int, new: int, one: int) -> list[tuple[Any, Any]]:
    """The old pixels before and after each new one, with weights that add up to `one`."""
    if one == 1:
        positions = op.grid.positions(old, new) - 0.5 * op.half_pixel_centers
    else:
        inset = op.align_corners and new > 1
        step = divide_half_away(one * (old - inset), new - inset)
        positions = np.arange(new) * step + (step // 2 - one // 2) * op.half_pixel_centers
    before, after = (np.clip(each, 0, old - 1) for each in (positions // one, -(-positions // one)))
    weight = positions - before * one
    return [(before.astype(int), one - weight), (after.astype(int), weight)]


@kernel.register
def _resize_bilinear(op: tfl.ResizeBilinear, x: Tensor, size: Tensor) -> Any:
    """Signed pixels are weighted in fixed point, and unsigned ones in f32."""
    require_kinds(op, "qi8 qu8 qi16", x)
    signed, axes = uniform(x).signed, zip(x.data.shape[1:3], size.ints(), strict=True)
    sides = [_neighbours(op, old, new, _ONE if signed else 1) for old, new in axes]
    pixels = raw(x) if signed else x.data.astype(np.float32)
    total = sum(
        pixels[:, rows[:, None], columns] * down[:, None, None] * across[:, None]
        for columns, across in sides[1]
        for rows, down in sides[0]
    )
    return divide_half_away(total, _ONE * _ONE) if signed else np.trunc(total + 0.5)
