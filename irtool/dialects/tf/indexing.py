"""Gathers, scatters, segments and searches."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.ir import I64, Value, i32
from irtool.semantics import ShapeChecked, ShapeError, Tensor, checks, indexing, searching, shaping
from irtool.semantics.operands import scalar


class Gather(TFOp, name="tf.Gather"):
    params: Value
    indices: Value

    def meaning(self, params: Tensor, indices: Tensor) -> Tensor:
        return indexing.gather(params, indices)


class GatherV2(TFOp, name="tf.GatherV2"):
    params: Value
    indices: Value
    axis: Value
    batch_dims: I64 = 0

    def meaning(self, params: Tensor, indices: Tensor, axis: Tensor) -> Tensor:
        return indexing.gather(params, indices, scalar(axis), self.batch_dims)

    def verify(self) -> None:
        checks.require_rank(self, "axis", 0, 1)
        shared, rank, axis = self.batch_dims, self.indices.type.rank, Tensor.of_value(self.axis)
        if rank is not None:
            if not -rank <= shared <= rank:
                raise self.error(f"needs 'batch_dims' in [{-rank}, {rank}] for its indices, but has {shared}")
            shared += rank if shared < 0 else 0
        if axis.is_concrete and axis.size:
            with checks.blaming(self):
                first = axis.ints()[0]
                along = first if self.params.type.rank is None else Tensor.of_type(self.params.type).axis(first)
                if 0 <= along < shared:
                    raise ShapeError(f"gathers along axis {along}, which is one of its {shared} batch axes")


class _ByCoordinates(TFOp):
    _: KW_ONLY
    bad_indices_policy: str = ""

    @property
    def ignores_bad_indices(self) -> bool:
        return self.bad_indices_policy == "IGNORE"


class GatherNd(_ByCoordinates, name="tf.GatherNd"):
    params: Value
    indices: Value

    def meaning(self, params: Tensor, indices: Tensor) -> Tensor:
        return indexing.gather_nd(params, indices, self.ignores_bad_indices)


class ScatterNd(_ByCoordinates, name="tf.ScatterNd"):
    indices: Value
    updates: Value
    shape: Value

    def meaning(self, indices: Tensor, updates: Tensor, shape: Tensor) -> Tensor:
        return indexing.scatter_into_zeros(shape, indices, updates, self.ignores_bad_indices)


class TensorScatter(_ByCoordinates):
    tensor: Value
    indices: Value
    updates: Value

    combine: ClassVar[np.Ufunc | None] = None

    def meaning(self, tensor: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return indexing.scatter(tensor, indices, updates, self.combine, self.ignores_bad_indices)


class TensorScatterUpdate(TensorScatter, name="tf.TensorScatterUpdate"):
    def verify(self) -> None:
        checks.require_least_rank(self, "tensor", self.tensor, 1)
        checks.require_least_rank(self, "indices", self.indices, 1)
        with checks.blaming(self):
            indexing.gather_nd(Tensor.of_type(self.tensor.type), Tensor.of_type(self.indices.type))


class TensorScatterAdd(TensorScatter, name="tf.TensorScatterAdd"):
    combine = np.later.add


class TensorScatterSub(TensorScatter, name="tf.TensorScatterSub"):
    combine = np.later.subtract


class TensorScatterMax(TensorScatter, name="tf.TensorScatterMax"):
    combine = np.later.maximum


class TensorScatterMin(TensorScatter, name="tf.TensorScatterMin"):
    combine = np.later.minimum


class InplaceUpdate(TFOp, name="tf.InplaceUpdate"):
    x: Value
    i: Value
    v: Value

    def meaning(self, x: Tensor, i: Tensor, v: Tensor) -> Tensor:
        return indexing.scatter(x, shaping.expand_dims(i.with_rank(1, "indices"), 1), v)


class InplaceAdd(TFOp, name="tf.InplaceAdd"):
    x: Value
    i: Value
    v: Value

    def meaning(self, x: Tensor, i: Tensor, v: Tensor) -> Tensor:
        return indexing.scatter(x, shaping.expand_dims(i.with_rank(1, "indices"), 1), v, np.add)


class SparseToDense(TFOp, name="tf.SparseToDense"):
    sparse_indices: Value
    output_shape: Value
    sparse_values: Value
    default_value: Value

    def meaning(self, indices: Tensor, shape: Tensor, values: Tensor, default: Tensor) -> Tensor:
        return indexing.sparse_to_dense(indices, shape, values, default)


class OneHot(TFOp, name="tf.OneHot"):
    indices: Value
    depth: Value
    on_value: Value
    off_value: Value
    axis: I64 = -1

    def meaning(self, indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor) -> Tensor:
        return indexing.one_hot(indices, scalar(depth, "a depth"), on_value, off_value, self.axis)

    def verify(self) -> None:
        if self.axis < -1:
            raise self.error(f"needs an axis of -1 or more, but has {self.axis}")
        checks.require_ranks(self, depth=0, on_value=0, off_value=0)
        checks.verify_operands(self)


class _Stitch(TFOp):
    indices: Sequence[Value]
    data: Sequence[Value]

    def meaning(self, indices: Sequence[Tensor], data: Sequence[Tensor]) -> Tensor:
        return indexing.stitch(indices, data)


class DynamicStitch(ShapeChecked, _Stitch, name="tf.DynamicStitch"):
    def verify(self) -> None:
        checks.require_least_rank(self, "merged", self, 1)
        indices = list(map(Tensor.of_value, self.indices))
        if all(each.is_concrete for each in indices):
            named = np.unique(np.concatenate([each.data.reshape(-1) for each in indices]))
            if (gaps := np.flatnonzero(named != np.arange(named.size))).size:
                raise self.error(f"has no data for row {gaps[0]} of its result")


class ParallelDynamicStitch(_Stitch, name="tf.ParallelDynamicStitch"):
    pass


class DynamicPartition(TFOp, name="tf.DynamicPartition"):
    data: Value
    partitions: Value

    def meaning(self, data: Tensor, partitions: Tensor) -> list[Tensor]:
        if not self.is_typed:
            raise TypeError("tf.DynamicPartition cannot infer its number of results; give it with .typed(...)")
        return searching.partition(data, partitions, len(self.results))


class Where(TFOp, name="tf.Where"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return searching.nonzero(input)


class Unique(TFOp, name="tf.Unique"):
    x: Value

    def meaning(self, x: Tensor) -> Sequence[Tensor]:
        return searching.unique(x.with_rank(1, "an input"), self.result_element(i32, 1))


class UniqueV2(TFOp, name="tf.UniqueV2"):
    x: Value
    axis: Value

    def meaning(self, x: Tensor, axis: Tensor) -> Sequence[Tensor]:
        if axis.type.size == 0:
            return searching.unique(x.with_rank(1, "an input"), self.result_element(i32, 1))
        return searching.unique(x, self.result_element(i32, 1), scalar(axis))


class ListDiff(TFOp, name="tf.ListDiff"):
    x: Value
    y: Value

    def meaning(self, x: Tensor, y: Tensor) -> Sequence[Tensor]:
        return searching.difference(x, y, self.result_element(i32, 1))


class Search(TFOp):
    sorted_inputs: Value
    values: Value

    side: ClassVar[str]

    def meaning(self, sorted_inputs: Tensor, values: Tensor) -> Tensor:
        return searching.search_sorted(sorted_inputs, values, self.result_element(i32), self.side)


class LowerBound(Search, name="tf.LowerBound"):
    side = "left"


class UpperBound(Search, name="tf.UpperBound"):
    side = "right"
