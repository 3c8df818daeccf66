"""Batch normalization as a product and a sum, which fold into a convolution before them."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Op, Type, Value, f32, i32, shapes_compatible
from irtool.rewrite import rule
from irtool.rules.build.tf import cast, transpose
from irtool.rules.query import numbers

_MAX_FOLDED_MEAN = 1 << 10
"""In deviations. A mean that is moved past the product costs the result as many times its rounding error."""


@rule(
    on=(tf.FusedBatchNormV2, tf.FusedBatchNormV3),
    retypes=True,
    example=lambda x="2x1x2x2xf32", y="2xf32": tf.FusedBatchNormV3(
        x, y, y, [0.5, 4e6], [2.0, 1.0], is_training=False
    ).results[0],
)
def fused_batch_norm(op: Any, elements: Sequence[Type] = (f32,), centers: bool = False) -> Sequence[Value] | None:
    """In training, the statistics are those of the batch itself."""
    x, scale, offset, mean, variance = op.operands
    rank, is_channels_first = len(op.data_format), op.data_format[1] == "C"
    if x.type.element not in elements or x.type.rank not in (None, rank) or any(each.uses for each in op.results[1:]):
        return None
    x = transpose(x, (0, *range(2, rank), 1)) if is_channels_first else x
    parameters = (scale, offset) if op.is_training else (scale, offset, mean, variance)
    if not all(shapes_compatible(each.type.shape, x.type.shape and x.type.shape[-1:]) for each in parameters):
        return None
    wide = cast(x, scale.type.element)
    if op.is_training:
        axes = tf.const(range(rank - 1), i32)
        mean = tf.Mean(wide, axes, keep_dims=False)
        variance = tf.Mean(tf.SquaredDifference(wide, mean), axes, keep_dims=False)
    factor = tf.Mul(scale, tf.Rsqrt(tf.Add(variance, op.epsilon)))
    y = _normalized(x, factor, mean, offset, _must_center(mean, variance, op.epsilon, centers))
    y = transpose(y, (0, rank - 1, *range(1, rank - 1))) if is_channels_first else y
    assert isinstance(y, Op)
    return [y.typed(op.results[0].type)] * len(op.results)


@rule(
    example=lambda x="1x2x2x2xf32", y="2xf32": tf.BatchNormWithGlobalNormalization(
        x, [0.5, -1.0], [2.0, 1.0], y, [1.0, 3.0], variance_epsilon=1e-3, scale_after_normalization=True
    )
)
def global_batch_norm(op: tf.BatchNormWithGlobalNormalization, centers: bool = False) -> Value:
    """batch_norm(x) -> x * factor + offset"""
    x, mean, variance, offset, scale = op.operands
    factor: Value = tf.Rsqrt(tf.Add(variance, op.variance_epsilon))
    factor = tf.Mul(factor, scale) if op.scale_after_normalization else factor
    return _normalized(x, factor, mean, offset, _must_center(mean, variance, op.variance_epsilon, centers))


def _must_center(mean: Value, variance: Value, epsilon: float, if_unknown: bool) -> bool:
    means, variances = numbers(mean), numbers(variance)
    if means is None or variances is None or means.shape != variances.shape:
        return if_unknown
    return bool((np.abs(means) / _MAX_FOLDED_MEAN > np.sqrt(np.abs(variances + epsilon))).any())


def _normalized(x: Value, factor: Value, mean: Value, offset: Value, centers: bool) -> Value:
    """(x - mean) * factor + offset, or x * factor + (offset - mean * factor)"""
    element = x.type.element
    if centers:
        return cast(tf.Add(tf.Mul(tf.Sub(cast(x, mean.type.element), mean), factor), offset), element)
    return tf.Add(tf.Mul(x, cast(factor, element)), cast(tf.Sub(offset, tf.Mul(mean, factor)), element))
