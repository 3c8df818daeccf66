"""Batch normalization."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

import irtool.lazy_numpy as np
from irtool.dialects.hlo.base import Computes, Operand, alike, distinct_axes
from irtool.ir import F32, I64, Array
from irtool.semantics import Tensor
from irtool.semantics.contraction import widened
from irtool.semantics.elementwise import elementwise, filled_like
from irtool.semantics.reduction import reduce
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import derive


class _BatchNorm(Computes):
    operand: Operand
    scale: Operand
    _: KW_ONLY
    epsilon: F32
    feature_index: I64

    def _other_axes(self, x: Tensor) -> tuple[int, ...]:
        distinct_axes([self.feature_index], x.rank, "feature_index")
        return tuple(axis for axis in range(x.rank) if axis != self.feature_index)

    def _normalized(self, x: Tensor, *per_feature: Tensor) -> Tensor:
        others = self._other_axes(x)
        for each in per_feature:
            length = each.with_rank(1, "parameters").dims[0]
            unify(x.dims[self.feature_index], length, "the number of features and the length of each parameter")

        def kernel(array: Array, *vectors: Array) -> Array:
            scale, offset, mean, variance = (np.expand_dims(widened(each), others) for each in vectors)
            return (array - mean) / np.sqrt(variance + self.epsilon) * scale + offset

        return derive(x.element, x.shape, kernel, x, *per_feature)


class BatchNormInference(_BatchNorm, name="stablehlo.batch_norm_inference"):
    offset: Operand
    mean: Operand
    variance: Operand

    def meaning(self, operand: Tensor, *per_feature: Tensor) -> Tensor:
        return self._normalized(operand, *per_feature)


class BatchNormTraining(_BatchNorm, name="stablehlo.batch_norm_training", results="output batch_mean batch_var"):
    offset: Operand

    def meaning(self, operand: Tensor, scale: Tensor, offset: Tensor) -> Sequence[Tensor]:
        mean, variance = (reduce(kernel, operand, self._other_axes(operand)) for kernel in (np.mean, np.var))
        return self._normalized(operand, scale, offset, mean, variance), mean, variance


class BatchNormGrad(_BatchNorm, name="stablehlo.batch_norm_grad", results="grad_operand grad_scale grad_offset"):
    mean: Operand
    variance: Operand
    grad_output: Operand

    def meaning(
        self, operand: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, gradient: Tensor
    ) -> Sequence[Tensor]:
        (operand, gradient), others = alike(operand, gradient), self._other_axes(operand)
        unit = self._normalized(operand, filled_like(scale, 1), filled_like(scale, 0), mean, variance)

        def kernel(dy: Array, x: Array, *vectors: Array) -> Array:
            dy, (factor, spread) = widened(dy), (np.expand_dims(widened(each), others) for each in vectors)
            centred = dy - dy.mean(others, keepdims=True) - x * (dy * x).mean(others, keepdims=True)
            return centred * factor / np.sqrt(spread + self.epsilon)

        of_operand = derive(operand.element, operand.shape, kernel, gradient, unit, scale, variance)
        return of_operand, *(reduce(np.sum, x, others) for x in (elementwise(np.multiply, gradient, unit), gradient))
