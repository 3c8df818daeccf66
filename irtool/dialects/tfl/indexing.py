"""Ops that read or write elements by index."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, Value, i32
from irtool.semantics import Tensor, diagonals, indexing, searching
from irtool.semantics.operands import scalar


class Gather(TFLOp, name="tfl.gather"):
    params: Value
    indices: Value
    axis: I32
    batch_dims: I32 = 0

    def meaning(self, params: Tensor, indices: Tensor) -> Tensor:
        return indexing.gather(params, indices, self.axis, self.batch_dims)


class GatherNd(TFLOp, name="tfl.gather_nd"):
    params: Value
    indices: Value

    def meaning(self, params: Tensor, indices: Tensor) -> Tensor:
        return indexing.gather_nd(params, indices)


class EmbeddingLookup(TFLOp, name="tfl.embedding_lookup"):
    lookup: Value
    value: Value

    def meaning(self, lookup: Tensor, value: Tensor) -> Tensor:
        return indexing.gather(value, lookup.with_rank(1, "ids"))


class ScatterNd(TFLOp, name="tfl.scatter_nd"):
    indices: Value
    updates: Value
    shape: Value

    def meaning(self, indices: Tensor, updates: Tensor, shape: Tensor) -> Tensor:
        return indexing.scatter_into_zeros(shape, indices, updates)


class SparseToDense(TFLOp, name="tfl.sparse_to_dense"):
    sparse_indices: Value
    output_shape: Value
    sparse_values: Value
    default_value: Value

    def meaning(self, indices: Tensor, shape: Tensor, values: Tensor, default: Tensor) -> Tensor:
        return indexing.sparse_to_dense(indices, shape, values, default)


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
    input: Value

    def meaning(self, input: Tensor) -> Sequence[Tensor]:
        return searching.unique(input.with_rank(1, "an input"), self.result_element(i32, 1))


class MatrixDiag(TFLOp, name="tfl.matrix_diag"):
    diagonal: Value

    def meaning(self, diagonal: Tensor) -> Tensor:
        return diagonals.from_diagonals(diagonal)


class MatrixSetDiag(TFLOp, name="tfl.matrix_set_diag"):
    input: Value
    diagonal: Value

    def meaning(self, input: Tensor, diagonal: Tensor) -> Tensor:
        return diagonals.set_diagonals(input, diagonal)


class SegmentSum(TFLOp, name="tfl.segment_sum"):
    input: Value
    segment_ids: Value

    def meaning(self, input: Tensor, segment_ids: Tensor) -> Tensor:
        return searching.reduce_sorted_segments(np.add, input, segment_ids)


class UnsortedSegment(TFLOp):
    input: Value
    segment_ids: Value
    num_segments: Value

    combine: ClassVar[np.ufunc]

    def meaning(self, input: Tensor, segment_ids: Tensor, num_segments: Tensor) -> Tensor:
        return searching.reduce_segments(self.combine, input, segment_ids, scalar(num_segments, "'num_segments'"))


class UnsortedSegmentMax(UnsortedSegment, name="tfl.unsorted_segment_max"):
    combine = np.maximum


class UnsortedSegmentMin(UnsortedSegment, name="tfl.unsorted_segment_min"):
    combine = np.minimum


class UnsortedSegmentProd(UnsortedSegment, name="tfl.unsorted_segment_prod"):
    combine = np.multiply


class UnsortedSegmentSum(UnsortedSegment, name="tfl.unsorted_segment_sum"):
    combine = np.add
