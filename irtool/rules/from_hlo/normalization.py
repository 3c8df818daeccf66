"""Batch normalization, which PyTorch's exporter also uses for layer, group and instance norms."""

import math
from collections.abc import Sequence

from irtool.dialects import hlo, tf
from irtool.ir import OpResult, Value
from irtool.rewrite import rule
from irtool.rules.build.tf import scalar_like
from irtool.rules.from_hlo.building import aligned, indices, reshaped, shape, without_axes
from irtool.rules.hlo.query import uniform
from irtool.rules.query import is_determined


@rule
def batch_norm(op: hlo.BatchNormInference) -> Value:
    """batch_norm(x) -> (x - mean) * (scale / sqrt(variance + epsilon)) + offset"""
    factor = tf.Mul(op.scale, tf.Rsqrt(tf.AddV2(op.variance, scalar_like(op.epsilon, op))))
    mean, along, offset = (aligned(each, [op.feature_index], len(shape(op))) for each in (op.mean, factor, op.offset))
    return tf.AddV2(tf.Mul(tf.Sub(op.operand, mean), along), offset)


def _standardized(x: Value, axes: Sequence[int], epsilon: float) -> tuple[Value, Value, Value]:
    """`x` with a mean of 0 and a variance of 1 along `axes`, and the mean and the variance that it had."""
    mean = tf.Mean(x, indices(axes), keep_dims=True)
    variance = tf.Mean(tf.SquaredDifference(x, mean), indices(axes), keep_dims=True)
    return tf.Mul(tf.Sub(x, mean), tf.Rsqrt(tf.AddV2(variance, scalar_like(epsilon, x)))), mean, variance


@rule
def batch_norm_of_batch(op: hlo.BatchNormTraining) -> Sequence[Value]:
    """batch_norm_training(x) -> (x - mean(x)) / sqrt(variance(x) + epsilon) * scale + offset"""
    rank = len(shape(op.operand))
    others = [axis for axis in range(rank) if axis != op.feature_index]
    y, *moments = _standardized(op.operand, [axis for axis in others if shape(op.operand)[axis] != 1], op.epsilon)
    for kind, vector, neutral in ((tf.Mul, op.scale, 1), (tf.AddV2, op.offset, 0)):
        if uniform(vector) != neutral:
            y = kind(y, aligned(vector, [op.feature_index], rank))
    return y, *(without_axes(each, others) for each in moments)


@rule
def layer_norm(op: hlo.Reshape | hlo.DynamicReshape) -> Value | None:
    """reshape(batch_norm_training(x of [1, rows, ...])) -> reshape(x), standardized along its last axes"""
    output, sizes = op.operand, shape(op)
    if not isinstance(output, OpResult) or output.position or not isinstance(norm := output.op, hlo.BatchNormTraining):
        return None
    rows = shape(norm.operand)
    if rows[:1] != (1,) or norm.feature_index != 1 or (uniform(norm.scale), uniform(norm.offset)) != (1, 0):
        return None
    if not is_determined(sizes) or None in rows[2:] or 0 in sizes:
        return None
    for first in reversed(range(len(sizes))):
        if None not in sizes[first:] and math.prod(sizes[first:]) == math.prod(rows[2:]):  # type: ignore[arg-type]
            return _standardized(reshaped(norm.operand, sizes), range(first, len(sizes)), norm.epsilon)[0]
    return None
