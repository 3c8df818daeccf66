"""Convolutions and matrix products."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.integer import hybrid
from irtool.dialects.tfl.integer.kernel import (
    centered,
    require_kinds,
    require_symmetric,
    store,
    uniform,
    wide_scale,
    zero_point,
)
from irtool.dialects.tfl.integer.weights import Linear, channel_scales, exact_sums, with_bias
from irtool.dialects.tfl.on_integers import kernel
from irtool.ir import f32, i32
from irtool.semantics import Tensor
from irtool.semantics.contraction import dense, matmul
from irtool.semantics.fixed_point import Multiplier, round_half_away
from irtool.semantics.window import conv, conv_transpose
from irtool.symbolic import NotKnown

_KINDS = "qi8 qu8 qi8,qi4>qi8 qi8,qi2>qi8 qi16,qi8>qi16 qi16,qi4>qi16 qi16,qi2>qi16"


def _factors(op: tfl.Affine, x: Tensor, filter: Tensor) -> Any:
    return wide_scale(x) * channel_scales(filter, op.output_channel_axis).astype(np.float64) / wide_scale(op)


def _convolution(op: tfl.Convolution, linear: Linear, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    require_kinds(op, _KINDS, x, filter)
    require_symmetric(x, op)
    factor = Multiplier.of(_factors(op, x, filter))
    sums = with_bias(exact_sums(linear, centered(x), filter), bias)
    is_wide = uniform(x).width == 16 and (bias is None or bias.data.itemsize == 8)
    return store(op, factor.times_wide(sums) if is_wide else factor.times(sums))


@kernel.register
def _conv(op: tfl.Convolution2D, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    if x.element is f32:
        return hybrid.convolution(op, x, filter, bias)
    return _convolution(op, lambda a, b: conv(a, b, op.window, op.layout), x, filter, bias)


@kernel.register
def _transpose_conv(op: tfl.TransposeConv, shape: Tensor, filter: Tensor, x: Tensor, bias: Tensor | None) -> Any:
    if x.element is f32:
        return hybrid.transposed_convolution(op, shape, filter, x, bias)
    return _convolution(op, lambda a, b: conv_transpose(shape.ints(), b, a, op.window, op.layout), x, filter, bias)


@kernel.register
def _fully_connected(op: tfl.FullyConnected, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    """Alone among these kernels, it rescales in f64, unless its weights have 16 bits."""
    if op.weights_format != "DEFAULT":
        raise NotKnown("irtool does not read shuffled weights")
    rows = x if op.keep_num_dims else Tensor.of(x.data.reshape(-1, filter.data.shape[1]), x.element)
    if x.element is f32:
        return hybrid.fully_connected(op, rows, filter, bias)
    require_kinds(op, f"{_KINDS} qi16 qu8>qi16", x, filter)
    factor = _factors(op, x, filter)
    sums = with_bias(exact_sums(dense, centered(rows), filter), bias)
    if uniform(filter).width == 16:
        return store(op, Multiplier.of(factor).times_wide(sums))
    return store(op, round_half_away(sums * factor))


@kernel.register
def _batch_matmul(op: tfl.BatchMatMul, x: Tensor, y: Tensor) -> Any:
    rows = Tensor.of(x.data.swapaxes(-1, -2), x.element) if op.adj_x else x
    if x.element is f32:
        return hybrid.batch_matmul(op, rows, y)
    require_kinds(op, "qi8 qi16 qi16,qi8>qi16 qi8>i32", x, y)
    sums = exact_sums(lambda a, b: matmul(a, b, False, op.adj_y), centered(rows), y)
    if op.type.element is i32:
        if zero_point(x) or zero_point(y):
            raise NotKnown("to 32 bits, its kernel needs zero points of 0")
        return sums
    require_symmetric(x, y, op)
    factor = Multiplier.of(wide_scale(x) * wide_scale(y) / wide_scale(op))
    return store(op, factor.times_wide(sums) if uniform(x).width == 16 else factor.times(sums))
