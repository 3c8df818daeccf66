"""Ops that combine the elements along axes."""

from typing import Annotated, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import AlongAxes, Permutable
from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import TFLOp
from irtool.ir import TensorOf, Value, i32, i64
from irtool.semantics import Kernel, Tensor, reduction


class Reduction(TFLOp, AlongAxes):
    input: Value
    axes: Value
    keep_dims: bool

    kernel: ClassVar[Kernel]
    axis_numbers = "axes"
    same_element = "input output"
    scaling = Scaling.OWN

    def meaning(self, input: Tensor, axes: Tensor) -> Tensor:
        return reduction.reduce_along(type(self).kernel, input, axes, self.keep_dims)


class Sum(Reduction, name="tfl.sum"):
    kernel = np.later.sum


class Mean(Reduction, name="tfl.mean"):
    kernel = reduction.mean


class ReduceProd(Reduction, name="tfl.reduce_prod"):
    kernel = np.later.prod


class ReduceMax(Reduction, name="tfl.reduce_max"):
    kernel = reduction.greatest
    scaling = Scaling.SHARED


class ReduceMin(Reduction, name="tfl.reduce_min"):
    kernel = reduction.least
    scaling = Scaling.SHARED


class _LogicalReduction(Reduction):
    same_element = ""


class ReduceAll(_LogicalReduction, name="tfl.reduce_all"):
    kernel = np.later.all


class ReduceAny(_LogicalReduction, name="tfl.reduce_any"):
    kernel = np.later.any


class _IndexOfExtreme(TFLOp, AlongAxes):
    input: Value
    dim: Value

    kernel: ClassVar[Kernel]
    axis_numbers = "dim"
    scaling = Scaling.OWN

    def meaning(self, input: Tensor, dim: Tensor) -> Tensor:
        return reduction.index_of(type(self).kernel, input, reduction.single_axis(dim), self.result_element(i64))


class ArgMax(_IndexOfExtreme, name="tfl.arg_max"):
    kernel = np.later.argmax


class ArgMin(_IndexOfExtreme, name="tfl.arg_min"):
    kernel = np.later.argmin


class Cumsum(TFLOp, Permutable, name="tfl.cumsum"):
    input: Value
    axis: Annotated[Value, TensorOf(rank=0)]
    exclusive: bool = False
    reverse: bool = False

    axis_numbers = "axis"
    same_element = "input output"

    def meaning(self, input: Tensor, axis: Tensor) -> Tensor:
        return reduction.accumulate(np.add, input, reduction.single_axis(axis), self.exclusive, self.reverse)


class TopKV2(TFLOp, Permutable, name="tfl.topk_v2", results="values indices"):
    input: Value
    k: Annotated[Value, TensorOf(rank=0)]

    fixed_axes = (-1,)
    same_element = "input values"
    scaling = Scaling.SHARED

    def meaning(self, input: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
        return reduction.top_k(input, k.with_rank(0, "a k").elements()[0], self.result_element(i32, position=1))

    def verify(self) -> None:
        if self.input.type.rank == 0:
            raise self.error(f"needs an input of rank 1 or more, but it is {self.input.type}")
