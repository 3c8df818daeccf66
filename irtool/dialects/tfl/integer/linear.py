"""Convolutions and matrix products: on integers, or hybrid ones that quantize their float input as they run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irtool.dialects import tfl
from irtool.dialects.tfl.integer.kernel import (
    along_axis,
    centered,
    kernel,
    require_kinds,
    require_symmetric,
    scale,
    store,
    uniform,
    wide_scale,
)
from irtool.ir import f32
from irtool.semantics import Tensor
from irtool.semantics.contraction import dense, matmul
from irtool.semantics.fixed_point import Multiplier, round_half_away
from irtool.semantics.window import conv, conv_transpose
from irtool.symbolic import NotKnown

_Linear = Callable[[Tensor, Tensor], Tensor]
_INTEGER = "qi8 qu8 qi8,qi4>qi8 qi8,qi2>qi8 qi16,qi8>qi16 qi16,qi4>qi16 qi16,qi2>qi16"
_HYBRID = "f32,qi8>f32 f32,qi4>f32 f32,qi2>f32"


def _sums(linear: _Linear, steps: Any, weights: Tensor) -> Any:
    """f64 holds these sums exactly, and NumPy multiplies its matrices far faster than those of integers."""
    zero_points = along_axis(uniform(weights), weights.data.shape)[1]
    factors = (Tensor.of(each.astype(np.float64)) for each in (steps, weights.data - zero_points))
    return linear(*factors).data.astype(np.int64)


def _channel_scales(weights: Tensor, axis: int) -> Any:
    scales = along_axis(uniform(weights), weights.data.shape)[0].reshape(-1)
    if len(scales) > 1 and uniform(weights).axis != axis:
        raise NotKnown(f"its kernel needs weights with a scale for each index of axis {axis}, or a single one")
    return scales


def _with_bias(sums: Any, bias: Tensor | None) -> Any:
    if bias is None:
        return sums
    if (bias.data.dtype.kind == "f") != (sums.dtype.kind == "f"):
        raise NotKnown(f"its kernel takes no bias of {bias.element} with this input")
    return sums + bias.data.reshape(-1)


def _has_wide_sums(x: Tensor, bias: Tensor | None) -> bool:
    return uniform(x).width == 16 and (bias is None or bias.data.itemsize == 8)


def quantize_rows(rows: Any, asymmetric: bool) -> tuple[Any, Any]:
    """Each row in 8 bits, as steps from its own zero point, and the size of its step."""
    if not np.isfinite(rows).all():
        raise NotKnown("its kernel cannot quantize an input that is not finite")
    low, high = rows.min(-1, keepdims=True, initial=0), rows.max(-1, keepdims=True, initial=0)
    if not asymmetric:
        reach = np.where(high == low, 127, np.maximum(-low, high))
        return np.clip(round_half_away(rows * (127 / reach)), -127, 127), reach / 127
    wide = np.where(high == low, 1, (high.astype(np.float64) - low) / 255)
    zero = np.where(128 - low / wide < 127 + high / wide, -128 - low / wide, 127 - high / wide)
    zero, step = np.clip(round_half_away(zero), -128, 127).astype(np.float32), wide.astype(np.float32)
    return np.clip(round_half_away(zero + rows * (1 / step)), -128, 127) - zero, step


def _finish_hybrid(op: tfl.Affine, products: Any, bias: Tensor | None) -> Any:
    return op.fused_activation_function(Tensor.of(_with_bias(products, bias))).data


def _hybrid_convolution(op: tfl.Convolution, linear: _Linear, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    scales = _channel_scales(filter, op.output_channel_axis)
    is_plain = isinstance(op, tfl.Conv2D)
    asymmetric = not is_plain or len(set(scales)) > 1 or x.dims[3] != filter.dims[3]
    steps, step = quantize_rows(x.data.reshape(len(x.data), -1), asymmetric)
    sums, step = _sums(linear, steps.reshape(x.data.shape), filter).astype(np.float32), step.reshape(-1, 1, 1, 1)
    return _finish_hybrid(op, sums * scales * step if is_plain and asymmetric else sums * (scales * step), bias)


def _convolution(op: tfl.Convolution, linear: _Linear, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    require_kinds(op, f"{_INTEGER} {_HYBRID}", x, filter)
    if x.element is f32:
        return _hybrid_convolution(op, linear, x, filter, bias)
    require_symmetric(x, op)
    scales = _channel_scales(filter, op.output_channel_axis)
    step = scale(x) * (scales.astype(np.float64) if uniform(x).signed else scales)
    factor = Multiplier.of(step.astype(np.float64) / wide_scale(op))
    sums = _with_bias(_sums(linear, centered(x), filter), bias)
    return store(op, factor.times_wide(sums) if _has_wide_sums(x, bias) else factor.times(sums))


@kernel.register
def _conv(op: tfl.Convolution2D, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    return _convolution(op, lambda a, b: conv(a, b, op.window, op.layout), x, filter, bias)


@kernel.register
def _transpose_conv(op: tfl.TransposeConv, shape: Tensor, filter: Tensor, x: Tensor, bias: Tensor | None) -> Any:
    return _convolution(op, lambda a, b: conv_transpose(shape.ints(), b, a, op.window, op.layout), x, filter, bias)


def hybrid_product(x: Any, weights: Tensor, asymmetric: bool) -> Any:
    """x times the transpose of `weights`, with each row of `x` quantized by itself."""
    steps, step = quantize_rows(x, asymmetric)
    return _sums(dense, steps, weights).astype(np.float32) * (step * _channel_scales(weights, 0))


@kernel.register
def _fully_connected(op: tfl.FullyConnected, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    require_kinds(op, f"{_INTEGER} {_HYBRID} qi16 qu8>qi16 qi8>qi16", x, filter)
    if op.weights_format != "DEFAULT":
        raise NotKnown("irtool does not read shuffled weights")
    rows = (*x.data.shape[:-1], -1) if op.keep_num_dims else (-1, filter.data.shape[1])
    if x.element is f32:
        products = hybrid_product(x.data.reshape(rows), filter, bool(op.asymmetric_quantize_inputs))
        return _finish_hybrid(op, products, bias)
    sums = _with_bias(_sums(dense, centered(x).reshape(rows), filter), bias)
    factor = wide_scale(x) * _channel_scales(filter, 0).astype(np.float64) / wide_scale(op)
    return store(op, round_half_away(sums * factor))


@kernel.register
def _batch_matmul(op: tfl.BatchMatMul, x: Tensor, y: Tensor) -> Any:
    require_kinds(op, "qi8 qi16 qi16,qi8>qi16 qi8>i32 qi8>qi32 f32,qi8>f32", x, y)

    def linear(a: Tensor, b: Tensor) -> Tensor:
        return matmul(a, b, False, op.adj_y)

    rows = Tensor.of(x.data.swapaxes(-1, -2), x.element) if op.adj_x else x
    if x.element is f32:
        steps, step = quantize_rows(rows.data, bool(op.asymmetric_quantize_inputs))
        return _sums(linear, steps, y).astype(np.float32) * (step * scale(y))
    require_symmetric(x, y, *([op] if op.type.element.dtype.itemsize < 4 else []))
    sums = _sums(linear, centered(rows), y)
    if op.type.element.dtype.itemsize == 4:
        return sums
    factor = Multiplier.of(float(scale(x) * scale(y)) / wide_scale(op))
    return store(op, factor.times_wide(sums) if uniform(x).width == 16 else factor.times(sums))
