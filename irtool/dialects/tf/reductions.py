"""Ops that combine the elements along axes."""

from typing import Annotated, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import AlongAxes
from irtool.dialects.tf.base import TFOp, Unlisted
from irtool.dialects.tf.values import KeepsType
from irtool.ir import Array, TensorOf, Value, i1, i16, i32, i64
from irtool.semantics import Kernel, Tensor, reduction
from irtool.semantics.checks import OperandsChecked
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import derive


class Reduction(TFOp, AlongAxes):
    input: Value
    reduction_indices: Value
    keep_dims: bool = False

    kernel: ClassVar[Kernel]

    axis_numbers = "reduction_indices"

    def meaning(self, input: Tensor, reduction_indices: Tensor) -> Tensor:
        return reduction.reduce_along(type(self).kernel, input, reduction_indices, self.keep_dims)


class Sum(Reduction, name="tf.Sum"):
    kernel = np.later.sum


class Prod(Reduction, name="tf.Prod"):
    kernel = np.later.prod


class Mean(Reduction, name="tf.Mean"):
    kernel = reduction.mean


class Max(Reduction, name="tf.Max"):
    kernel = reduction.greatest


class Min(Reduction, name="tf.Min"):
    kernel = reduction.least


class EuclideanNorm(Unlisted, Reduction, name="tf.EuclideanNorm"):
    kernel = staticmethod(lambda array, **along: np.sqrt(np.sum(np.square(np.abs(array)), **along)))


class _LogicalReduction(OperandsChecked, Reduction):
    reduction_indices: Annotated[Value, TensorOf(i32, i64, rank=(0, 1))]


class All(_LogicalReduction, name="tf.All"):
    kernel = np.later.all


class ReduceAny(_LogicalReduction, name="tf.Any"):
    """Named apart from `typing.Any`, which the dialect's modules import."""

    kernel = np.later.any


class _IndexOfExtreme(TFOp):
    input: Value
    dimension: Value

    kernel: ClassVar[Kernel]

    def meaning(self, input: Tensor, dimension: Tensor) -> Tensor:
        return reduction.index_of(type(self).kernel, input, reduction.single_axis(dimension), self.result_element(i64))


class ArgMax(_IndexOfExtreme, name="tf.ArgMax"):
    kernel = np.later.argmax


class ArgMin(_IndexOfExtreme, name="tf.ArgMin"):
    kernel = np.later.argmin


class Accumulation(OperandsChecked, KeepsType):
    x: Value
    axis: Annotated[Value, TensorOf(i32, i64, rank=0)]
    exclusive: bool = False
    reverse: bool = False

    kernel: ClassVar[np.Ufunc]

    def meaning(self, x: Tensor, axis: Tensor) -> Tensor:
        return reduction.accumulate(self.kernel, x, reduction.single_axis(axis), self.exclusive, self.reverse)


class Cumsum(Accumulation, name="tf.Cumsum"):
    kernel = np.later.add


class Cumprod(Accumulation, name="tf.Cumprod"):
    kernel = np.later.multiply


class CumulativeLogsumexp(Accumulation, name="tf.CumulativeLogsumexp"):
    kernel = np.later.logaddexp


class TopKV2(TFOp, name="tf.TopKV2"):
    input: Value
    k: Annotated[Value, TensorOf(i16, i32, i64, rank=0)]
    sorted: bool = True

    def meaning(self, input: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
        return reduction.top_k(input, k.with_rank(0, "a k").elements()[0], self.result_element(i32, position=1))

    def verify(self) -> None:
        if self.input.type.rank == 0:
            raise self.error(f"needs an input of rank 1 or more, but it is {self.input.type}")


class InTopKV2(TFOp, name="tf.InTopKV2"):
    predictions: Value
    targets: Value
    k: Value

    def meaning(self, predictions: Tensor, targets: Tensor, k: Tensor) -> Tensor:
        predictions, targets = predictions.with_rank(2, "predictions"), targets.with_rank(1, "targets")
        rows = unify(predictions.dims[0], targets.dims[0], "the numbers of rows and targets")

        def kernel(scores: Array, classes: Array, count: Array) -> Array:
            is_target = classes[:, None] == np.arange(scores.shape[1])
            own = np.where(is_target, scores, 0).sum(1, keepdims=True)
            return is_target.any(1) & np.isfinite(scores).all(1) & ((scores > own).sum(1) < count)

        return derive(i1, [rows], kernel, predictions, targets, k.with_rank(0, "a k"))
