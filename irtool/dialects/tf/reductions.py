"""Ops that combine the elements along axes."""

from typing import ClassVar

import numpy as np

from irtool.dialects.tf.base import TFOp
from irtool.ir import Value
from irtool.semantics import Kernel, Tensor
from irtool.semantics.reduction import reduce, softmax


class Reduction(TFOp):
    input: Value
    reduction_indices: Value
    keep_dims: bool = False

    kernel: ClassVar[Kernel]

    def meaning(self, input: Tensor, reduction_indices: Tensor) -> Tensor:
        return reduce(type(self).kernel, input, reduction_indices.elements(), self.keep_dims)


class Sum(Reduction, name="tf.Sum"):
    kernel = np.sum


class Prod(Reduction, name="tf.Prod"):
    kernel = np.prod


class Mean(Reduction, name="tf.Mean"):
    kernel = np.mean


class Softmax(TFOp, name="tf.Softmax"):
    logits: Value

    def meaning(self, logits: Tensor) -> Tensor:
        return softmax(logits)
