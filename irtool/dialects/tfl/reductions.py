"""Ops that combine the elements along axes."""

from typing import ClassVar

import numpy as np

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import Value
from irtool.semantics import Kernel, Tensor
from irtool.semantics.reduction import reduce


class Reduction(TFLOp):
    input: Value
    axes: Value
    keep_dims: bool

    kernel: ClassVar[Kernel]

    def meaning(self, input: Tensor, axes: Tensor) -> Tensor:
        return reduce(type(self).kernel, input, axes.elements(), self.keep_dims)


class Sum(Reduction, name="tfl.sum"):
    kernel = np.sum


class Mean(Reduction, name="tfl.mean"):
    kernel = np.mean


class ReduceProd(Reduction, name="tfl.reduce_prod"):
    kernel = np.prod


class ReduceMax(Reduction, name="tfl.reduce_max"):
    kernel = np.max


class ReduceMin(Reduction, name="tfl.reduce_min"):
    kernel = np.min


class ReduceAll(Reduction, name="tfl.reduce_all"):
    kernel = np.all


class ReduceAny(Reduction, name="tfl.reduce_any"):
    kernel = np.any


class ArgMax(TFLOp, name="tfl.arg_max"):
    input: Value
    dim: Value


class ArgMin(TFLOp, name="tfl.arg_min"):
    input: Value
    dim: Value


class Cumsum(TFLOp, name="tfl.cumsum"):
    input: Value
    axis: Value
    exclusive: bool = False
    reverse: bool = False


class TopKV2(TFLOp, name="tfl.topk_v2", results="values indices"):
    input: Value
    k: Value
