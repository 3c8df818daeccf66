"""Ops that read or write elements by index."""

from collections.abc import Sequence
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import AlongAxes, Frame
from irtool.dialects.quant import Scaling
from irtool.dialects.tf_type import string
from irtool.dialects.tfl.array_base import MovesElements
from irtool.dialects.tfl.base import TFLOp
from irtool.dialects.tfl.operands import Matrices, Vector, Vectors
from irtool.ir import I32, Value, i32
from irtool.semantics import Tensor, checks, diagonals, indexing, searching
from irtool.semantics.operands import scalar


class Gather(MovesElements, AlongAxes, name="tfl.gather"):
    params: Vectors
    indices: Value
    axis: I32
    batch_dims: I32 = 0

    axis_numbers = "axis"
    unpermuted = "indices"
    same_element = "params output"
    weight_operands = "params"

    def meaning(self, params: Tensor, indices: Tensor) -> Tensor:
        return indexing.gather(params, indices, self.axis, self.batch_dims)

    def verify(self) -> None:
        if self.params.type.element is string:
            checks.require_ranks(self, params=1)

    def frame(self) -> Frame | None:
        return super().frame() if self.indices.type.rank in (0, 1) and not self.batch_dims else None


class GatherNd(MovesElements, name="tfl.gather_nd"):
    params: Value
    indices: Value

    same_element = "params output"

    def meaning(self, params: Tensor, indices: Tensor) -> Tensor:
        return indexing.gather_nd(params, indices)


class EmbeddingLookup(TFLOp, name="tfl.embedding_lookup"):
    lookup: Vector
    value: Matrices

    scaling = Scaling.SHARED
    weight_operands = "value"
    has_hybrid_kernel = True

    def meaning(self, lookup: Tensor, value: Tensor) -> Tensor:
        return indexing.gather(value, lookup.with_rank(1, "ids"))


class ScatterNd(TFLOp, name="tfl.scatter_nd"):
    indices: Vectors
    updates: Vectors
    shape: Vector

    def meaning(self, indices: Tensor, updates: Tensor, shape: Tensor) -> Tensor:
        return indexing.scatter_into_zeros(shape, indices, updates)

    def verify(self) -> None:
        self.require_same_element("updates output")
        if self.indices.type.static_shape is not None and self.updates.type.static_shape is not None:
            with checks.blaming(self):
                indices, updates = Tensor.of_type(self.indices.type), Tensor.of_type(self.updates.type)
                checks.require_results(self, [self.meaning(indices, updates, Tensor.of_value(self.shape))])


class SparseToDense(TFLOp, name="tfl.sparse_to_dense"):
    sparse_indices: Value
    output_shape: Value
    sparse_values: Value
    default_value: Value

    def meaning(self, indices: Tensor, shape: Tensor, values: Tensor, default: Tensor) -> Tensor:
        return indexing.sparse_to_dense(indices, shape, values, default)

    def verify(self) -> None:
        self.require_same_element("sparse_values default_value output")


class OneHot(TFLOp, name="tfl.one_hot"):
    indices: Value
    depth: Value
    on_value: Value
    off_value: Value
    axis: I32

    def meaning(self, indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor) -> Tensor:
        return indexing.one_hot(indices, scalar(depth, "a depth"), on_value, off_value, self.axis)


class Where(TFLOp, name="tfl.where"):
    condition: Value

    def meaning(self, condition: Tensor) -> Tensor:
        return searching.nonzero(condition)


class Unique(TFLOp, name="tfl.unique", results="output idx"):
    input: Vector

    def meaning(self, input: Tensor) -> Sequence[Tensor]:
        return searching.unique(input.with_rank(1, "an input"), self.result_element(i32, 1))


class MatrixDiag(MovesElements, name="tfl.matrix_diag"):
    diagonal: Vectors

    same_element = "diagonal output"
    scaling = Scaling.NONE  # the kernel fills with stored zeros, whatever the zero point

    def meaning(self, diagonal: Tensor) -> Tensor:
        return diagonals.from_diagonals(diagonal)


class MatrixSetDiag(MovesElements, name="tfl.matrix_set_diag"):
    input: Matrices
    diagonal: Value

    def meaning(self, input: Tensor, diagonal: Tensor) -> Tensor:
        return diagonals.set_diagonals(input, diagonal)


class SegmentSum(TFLOp, name="tfl.segment_sum"):
    input: Value
    segment_ids: Value

    def meaning(self, input: Tensor, segment_ids: Tensor) -> Tensor:
        return searching.reduce_sorted_segments(np.add, input, segment_ids)

    def verify(self) -> None:
        self.require_same_element("input output")


class UnsortedSegment(TFLOp):
    input: Value
    segment_ids: Value
    num_segments: Value

    combine: ClassVar[np.Ufunc]

    def meaning(self, input: Tensor, segment_ids: Tensor, num_segments: Tensor) -> Tensor:
        return searching.reduce_segments(self.combine, input, segment_ids, scalar(num_segments, "'num_segments'"))

    def verify(self) -> None:
        self.require_same_element("input output")


class UnsortedSegmentMax(UnsortedSegment, name="tfl.unsorted_segment_max"):
    combine = np.later.maximum


class UnsortedSegmentMin(UnsortedSegment, name="tfl.unsorted_segment_min"):
    combine = np.later.minimum


class UnsortedSegmentProd(UnsortedSegment, name="tfl.unsorted_segment_prod"):
    combine = np.later.multiply


class UnsortedSegmentSum(UnsortedSegment, name="tfl.unsorted_segment_sum"):
    combine = np.later.add
