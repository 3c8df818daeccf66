"""Ops on floats with quantized weights. They quantize their input as they run, by the range that it then has."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.base import has_scale
from irtool.dialects.tfl.integer.kernel import blockwise, real, require_kinds, scale, uniform
from irtool.dialects.tfl.integer.weights import channel_scales, exact_sums, with_bias
from irtool.dialects.tfl.on_integers import unsupported
from irtool.ir import f32, none
from irtool.semantics import Tensor, TensorOp
from irtool.semantics.contraction import dense, matmul
from irtool.semantics.fixed_point import round_half_away
from irtool.semantics.tensor import affordable
from irtool.semantics.window import conv, positions
from irtool.symbolic import NotKnown


def _quantize_rows(rows: Any, asymmetric: bool) -> tuple[Any, Any]:
    """Each row in 8 bits, as steps from its own zero point, and the size of its step."""
    if not np.isfinite(rows).all():
        raise NotKnown("its kernel cannot quantize an input that is not finite")
    low, high = rows.min(-1, keepdims=True, initial=0), rows.max(-1, keepdims=True, initial=0)
    if not asymmetric:
        reach = np.where(high == low, 127, np.maximum(-low, high))
        return np.clip(round_half_away(rows * (127 / reach)), -127, 127), reach / 127
    wide = np.where(high == low, 1, (high - low).astype(np.float64) / 255)
    zero = np.where(128 - low / wide < 127 + high / wide, -128 - low / wide, 127 - high / wide)
    zero, step = np.clip(round_half_away(zero), -128, 127).astype(np.float32), wide.astype(np.float32)
    return np.clip(round_half_away(rows * (1 / step)), -128 - zero, 127 - zero), step


def _quantize_images(x: Tensor, asymmetric: bool) -> tuple[Any, Any]:
    steps, step = _quantize_rows(x.data.reshape(len(x.data), -1), asymmetric)
    return steps.reshape(x.data.shape), step.reshape(-1, 1, 1, 1)


def _check(op: tfl.TFLOp, x: Tensor, weights: Tensor) -> None:
    require_kinds(op, "f32,qi8>f32 f32,qi4>f32 f32,qi2>f32", x, weights)
    if any(uniform(weights).zero_points):
        raise NotKnown("its kernel needs weights with zero points of 0")


def _finish(op: tfl.Affine, products: Any, bias: Tensor | None) -> Any:
    return op.fused_activation_function(Tensor.of(with_bias(products, bias))).data


def convolution(op: tfl.Convolution2D, x: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    _check(op, x, filter)
    scales, is_depthwise = channel_scales(filter, op.output_channel_axis), isinstance(op, tfl.DepthwiseConv2D)
    per_channel = not is_depthwise and (len(set(scales)) > 1 or x.dims[3] != filter.dims[3])
    steps, step = _quantize_images(x, per_channel or is_depthwise)
    sums = exact_sums(lambda a, b: conv(a, b, op.window, op.layout), steps, filter).astype(np.float32)
    return _finish(op, sums * scales * step if per_channel else sums * (scales * step), bias)


def transposed_convolution(op: tfl.TransposeConv, shape: Tensor, filter: Tensor, x: Tensor, bias: Tensor | None) -> Any:
    """The runtime sums in f32, input by input, so each result meets the window's positions from last to first."""
    _check(op, x, filter)
    scales, (steps, step) = channel_scales(filter, 0), _quantize_images(x, asymmetric=True)
    (batch, *sizes, channels), extent = shape.ints(), filter.data.shape[1:3]
    (top, _), (left, _) = edges = np.array(op.window.edges(sizes, extent))
    height, width = np.multiply(steps.shape[1:3], op.window.strides)
    reach = np.maximum((height, width), sizes) + edges[:, 0] + extent
    total = np.zeros(affordable((batch, *reach, channels)), np.float32)
    for row, column in reversed(list(positions(extent, (*steps.shape, channels)))):
        met = total[:, row : row + height : op.stride_h, column : column + width : op.stride_w]
        for channel in range(steps.shape[3]):
            met += steps[..., channel, None] * filter.data[:, row, column, channel] * scales * step
    return _finish(op, total[:, top : top + sizes[0], left : left + sizes[1]], bias)


def fully_connected(op: tfl.FullyConnected, rows: Tensor, filter: Tensor, bias: Tensor | None) -> Any:
    if blockwise(filter) and op.results[0].type.element is f32:  # XNNPACK, which runs these, ignores the option
        steps, step = _quantize_rows(rows.data, asymmetric=True)
        return _finish(op, steps.astype(np.float32) @ real(filter).T * step, bias)
    _check(op, rows, filter)
    steps, step = _quantize_rows(rows.data, bool(op.asymmetric_quantize_inputs))
    return _finish(op, exact_sums(dense, steps, filter).astype(np.float32) * (step * channel_scales(filter, 0)), bias)


def batch_matmul(op: tfl.BatchMatMul, rows: Tensor, y: Tensor) -> Any:
    _check(op, rows, y)
    steps, step = _quantize_rows(rows.data, bool(op.asymmetric_quantize_inputs))
    return exact_sums(lambda a, b: matmul(a, b, False, op.adj_y), steps, y).astype(np.float32) * (step * scale(y))


def recurrent(op: tfl.Recurrent, *operands: Tensor | None) -> Any:
    """The float meaning, with weights that quantize each row that they are multiplied with."""
    asymmetric = bool(getattr(op, "asymmetric_quantize_inputs", False))

    class Weights(np.ndarray):
        def __rmatmul__(self, rows: Any) -> Any:
            return np.multiply(*_quantize_rows(np.asarray(rows), asymmetric)) @ np.asarray(self)

    def as_floats(name: str, x: Tensor | None) -> Tensor:
        if x is None or not has_scale(x.element):
            return x or Tensor(none, ())
        if "aux_" in name or not name.endswith("weights"):
            raise unsupported(op)
        _check(op, Tensor(f32, ()), x)
        return Tensor(f32, x.shape, real(x).view(Weights) if x.rank == 2 and name != "time_weights" else real(x))

    names = (field.name for field in op.signature.operands)
    return [each.data for each in TensorOp.evaluate(op, list(map(as_floats, names, operands)))]
