"""Batch normalization, which PyTorch's exporter also uses for layer, group and instance norms."""

import math
from collections.abc import Sequence

from irtool.dialects import hlo, tf
from irtool.ir import Value
from irtool.rewrite import rule
from irtool.rules.build import hlo as build_hlo
from irtool.rules.build.tf import reshape, scalar_like
from irtool.rules.from_hlo.building import aligned, indices, shape, without_axes
from irtool.rules.hlo.query import uniform
from irtool.rules.query import is_determined


@rule(example=lambda x, c="3xf32": hlo.BatchNormInference(x, c, c, c, [1.0, 2, 3], epsilon=0.5, feature_index=1))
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


@rule(example=lambda x, c="3xf32": hlo.BatchNormTraining(x, c, c, epsilon=0.5, feature_index=1).results)
def batch_norm_of_batch(op: hlo.BatchNormTraining) -> Sequence[Value]:
    """batch_norm_training(x) -> (x - mean(x)) / sqrt(variance(x) + epsilon) * scale + offset"""
    rank = len(shape(op.operand))
    others = [axis for axis in range(rank) if axis != op.feature_index]
    y, *moments = _standardized(op.operand, [axis for axis in others if shape(op.operand)[axis] != 1], op.epsilon)
    for kind, vector, neutral in ((tf.Mul, op.scale, 1), (tf.AddV2, op.offset, 0)):
        if uniform(vector) != neutral:
            y = kind(y, aligned(vector, [op.feature_index], rank))
    return y, *(without_axes(each, others) for each in moments)


@rule(
    example=lambda x: (
        hlo.BatchNormTraining(build_hlo.reshape(x, 1, 2, 3), [1.0, 1], [0.0, 0], epsilon=0.5, feature_index=1).results
    )
)
def layer_norm(op: hlo.BatchNormTraining) -> Sequence[Value] | None:
    """batch_norm_training(reshape(x, [1, rows, ...])) -> x standardized along its last axes, then reshaped"""
    rows = shape(op.operand)
    if not isinstance(op.operand, hlo.Reshape | hlo.DynamicReshape) or not is_determined(rows) or None in rows[2:]:
        return None
    if rows[0] != 1 or op.feature_index != 1 or (uniform(op.scale), uniform(op.offset)) != (1, 0):
        return None
    x, length = op.operand.operand, math.prod(filter(None, rows[2:]))
    for first in reversed(range(len(shape(x)))):
        if all(last := shape(x)[first:]) and math.prod(filter(None, last)) == length:
            results = _standardized(x, range(first, len(shape(x))), op.epsilon)
            return [reshape(new, shape(old)) for new, old in zip(results, op.results, strict=True)]
    return None
