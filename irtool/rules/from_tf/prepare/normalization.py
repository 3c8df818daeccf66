"""Batch normalization as a product and a sum, which fold into a convolution before them."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects import tf
from irtool.ir import Op, Type, Value, f32, i32, shapes_compatible
from irtool.rewrite import rule
from irtool.rules.build.tf import cast, scalar_like, transposed


@rule(on=(tf.FusedBatchNormV2, tf.FusedBatchNormV3), retypes=True)
def fused_batch_norm(op: Any, elements: Sequence[Type] = (f32,)) -> Sequence[Value] | None:
    """In training, the statistics are those of the batch itself."""
    x, scale, offset, mean, variance = op.operands
    rank, is_channels_first = len(op.data_format), op.data_format[1] == "C"
    if x.type.element not in elements or x.type.rank not in (None, rank) or any(each.uses for each in op.results[1:]):
        return None
    x = transposed(x, (0, *range(2, rank), 1)) if is_channels_first else x
    parameters = (scale, offset) if op.is_training else (scale, offset, mean, variance)
    if not all(shapes_compatible(each.type.shape, x.type.shape and x.type.shape[-1:]) for each in parameters):
        return None
    if op.is_training:
        wide, axes = cast(x, scale.type.element), tf.const(range(rank - 1), i32)
        mean = tf.Mean(wide, axes, keep_dims=False)
        variance = tf.Mean(tf.SquaredDifference(wide, mean), axes, keep_dims=False)
    y = _normalized(x, tf.Mul(scale, _inverse_deviation(variance, op.epsilon)), mean, offset)
    y = transposed(y, (0, rank - 1, *range(1, rank - 1))) if is_channels_first else y
    assert isinstance(y, Op)
    return [y.typed(op.results[0].type)] * len(op.results)


@rule
def global_batch_norm(op: tf.BatchNormWithGlobalNormalization) -> Value:
    x, mean, variance, offset, scale = op.operands
    factor = _inverse_deviation(variance, op.variance_epsilon)
    return _normalized(x, tf.Mul(factor, scale) if op.scale_after_normalization else factor, mean, offset)


def _inverse_deviation(variance: Value, epsilon: float) -> Value:
    return tf.Rsqrt(tf.Add(variance, scalar_like(epsilon, variance)))


def _normalized(x: Value, factor: Value, mean: Value, offset: Value) -> Value:
    """x * factor + (offset - mean * factor)"""
    element = x.type.element
    return tf.Add(tf.Mul(x, cast(factor, element)), cast(tf.Sub(offset, tf.Mul(mean, factor)), element))
