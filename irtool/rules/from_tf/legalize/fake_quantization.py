"""TensorFlow's fake quantization becomes its own arithmetic, or a quantize and a dequantize."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf, tfl
from irtool.dialects.quant import UniformType
from irtool.ir import Array, Value, f32
from irtool.rewrite import contents, rule
from irtool.rules.build.tfl import constant
from irtool.semantics.fake_quantization import inverse_step, nudged, step_and_zero_point, symmetric_scale

_PER_CHANNEL = tf.FakeQuantWithMinMaxVarsPerChannel


@rule(
    on=(tf.FakeQuant, tf.QuantizeAndDequantizeV2, tf.QuantizeAndDequantizeV4),
    example=[
        lambda x: tf.FakeQuantWithMinMaxArgs(x, min=-128.0, max=127.0),
        lambda x: _PER_CHANNEL(x, [-1.0, 0.0, -3.0], [1.0, 6.0, 0.5], num_bits=12, narrow_range=True),
        lambda x: tf.QuantizeAndDequantizeV4(x, -2.0, 3.0, range_given=True),
    ],
)
def quantize_and_dequantize(op: Any, exact_bits: bool = True, exact_ties: bool = True) -> Value | None:
    """fake_quant(x, low, high) -> dequantize(quantize(x)) for a constant x, and else its rounding in floats

    A quantize rounds a tie otherwise than TensorFlow, so only without `exact_ties` does it get a computed x. Without
    `exact_bits` it does too, and the range is spread over all of the storage type, whatever the op's number of bits.
    """
    x, *limits = op.operands
    low, high = map(contents, limits) if limits else (np.float32(op.min), np.float32(op.max))
    if low is None or high is None or low.size != high.size or x.type.element is not f32 or not 2 <= op.num_bits <= 16:
        return None
    axis = x.type.rank - 1 if isinstance(op, _PER_CHANNEL) and x.type.rank else None
    if axis is None and (isinstance(op, _PER_CHANNEL) or low.size != 1):
        return None
    if exact_bits and not isinstance(op, tf.FakeQuant):
        element = _scaled_type(op, float(low.item()), float(high.item()))
    else:
        width = next(width for width in (4, 8, 16) if op.num_bits <= width)
        bounds = (int(op.narrow_range), (1 << (op.num_bits if exact_bits else width)) - 1)
        element = _nudged_type(max(width, 8) if exact_bits else width, bounds, low.ravel(), high.ravel(), axis)
    if element is None:
        return None
    if exact_bits:
        lacks_kernel = element.width > 8 and not element.signed
        if lacks_kernel or (exact_ties and contents(x) is None):
            return _rounded(op, low, high, element.bounds)
        x = _clamped(x, element) if contents(x) is None else constant(op.evaluate_locally()[0].data, f32)
    stored = x.type.with_element(element)
    return tfl.Dequantize(tfl.Quantize(x, stored).typed(stored))


def _rounded(op: Any, low: Any, high: Any, bounds: tuple[int, int]) -> Value:
    """Step by step as TensorFlow computes it, since that decides where a tie falls."""
    x = op.operands[0]
    if not isinstance(op, tf.FakeQuant):
        scale, step = symmetric_scale(low.reshape(()), high.reshape(()), bounds)
        level: Value = tf.Mul(tf.ClipByValue(x, bounds[0] * step, bounds[1] * step), scale)
        return tf.Mul(tf.Floor(tf.AddV2(level, 0.5)) if op.round_mode == "HALF_UP" else tf.Round(level), step)
    (start, end, step), inverse = nudged(low, high, bounds), inverse_step(low, high, bounds)
    shifted = tf.Sub(tf.Minimum(tf.Maximum(x, start), end), start)
    level = tf.Div(shifted, step) if isinstance(op, tf.FakeQuantWithMinMaxVars) else tf.Mul(shifted, inverse)
    return tf.Mul(tf.Floor(tf.AddV2(tf.Sub(level, np.floor(0.5 - start * inverse)), 0.5)), step)


def _nudged_type(width: int, bounds: tuple[int, int], low: Any, high: Any, axis: int | None) -> UniformType | None:
    """The grid over [low, high], shifted so that zero lies on it."""
    low, high = low.astype(np.float64), high.astype(np.float64)
    if not np.all((low < high) & np.isfinite(high - low)):
        return None
    scales = (high - low) / (bounds[1] - bounds[0])
    with np.errstate(all="ignore"):
        zero_points = np.nan_to_num(step_and_zero_point(low, high, bounds)[1], nan=bounds[0]).astype(int)
    return UniformType(width, False, bounds, f32, tuple(scales.tolist()), tuple(zero_points.tolist()), axis)


def _scaled_type(op: Any, low: float, high: float) -> UniformType | None:
    """The widest grid without an offset that covers [low, high]. Without a given range, it would depend on the data."""
    half = 1 << op.num_bits - 1
    bounds = (op.narrow_range - half, half - 1) if op.signed_input else (0, 2 * half - 1)
    scale = max(limit / bound if limit * bound > 0 else 0 for limit, bound in zip((low, high), bounds, strict=True))
    if not op.range_given or not 0 < scale < np.inf:
        return None
    return UniformType(8 if op.num_bits <= 8 else 16, op.signed_input, bounds, f32, (scale,), (0,), None)


def _clamped(x: Value, element: UniformType) -> Value:
    """A .tflite file keeps no bounds, so its kernel would clamp only to those of the storage type."""
    if element.bounds[1] - element.bounds[0] + 1 == 1 << element.width:
        return x
    low, high = (_real_value(bound, element) for bound in element.bounds)
    return tf.Minimum(tf.Maximum(x, constant(low, f32)), constant(high, f32))


def _real_value(stored: int, element: UniformType) -> Array:
    return np.squeeze((stored - np.array(element.zero_points)) * element.scales)
