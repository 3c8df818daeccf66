"""Ops that combine the slices of a tensor that share an id."""

from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp, Unlisted
from irtool.ir import Value
from irtool.semantics import ShapeError, Tensor, checks, indexing, searching
from irtool.semantics.elementwise import clamp
from irtool.semantics.operands import scalar
from irtool.semantics.tensor import as_sizes


class _Sorted(TFOp):
    data: Value
    segment_ids: Value

    combine: ClassVar[np.Ufunc]

    def meaning(self, data: Tensor, segment_ids: Tensor, num_segments: Tensor | None = None) -> Tensor:
        count = scalar(num_segments, "'num_segments'") if num_segments else None
        return searching.reduce_sorted_segments(self.combine, data, segment_ids, count)


class _Counted(_Sorted):
    num_segments: Value


class _Unsorted(_Counted):
    def meaning(self, data: Tensor, segment_ids: Tensor, num_segments: Tensor) -> Tensor:
        return searching.reduce_segments(self.combine, data, segment_ids, scalar(num_segments, "'num_segments'"))

    def verify(self) -> None:
        checks.require_ranks(self, num_segments=0)
        with checks.blaming(self):
            as_sizes([scalar(Tensor.of_value(self.num_segments))])
            indexing.trailing_dims(Tensor.of_type(self.data.type), Tensor.of_type(self.segment_ids.type))


class SegmentSum(_Sorted, name="tf.SegmentSum"):
    combine = np.later.add


class SegmentSumV2(_Counted, name="tf.SegmentSumV2"):
    combine = np.later.add


class UnsortedSegmentSum(_Unsorted, name="tf.UnsortedSegmentSum"):
    combine = np.later.add


class SegmentProd(_Sorted, name="tf.SegmentProd"):
    combine = np.later.multiply


class SegmentProdV2(_Counted, name="tf.SegmentProdV2"):
    combine = np.later.multiply


class UnsortedSegmentProd(_Unsorted, name="tf.UnsortedSegmentProd"):
    combine = np.later.multiply


class SegmentMax(_Sorted, name="tf.SegmentMax"):
    combine = np.later.maximum


class SegmentMaxV2(_Counted, name="tf.SegmentMaxV2"):
    combine = np.later.maximum


class UnsortedSegmentMax(_Unsorted, name="tf.UnsortedSegmentMax"):
    combine = np.later.maximum


class SegmentMin(_Sorted, name="tf.SegmentMin"):
    combine = np.later.minimum


class SegmentMinV2(_Counted, name="tf.SegmentMinV2"):
    combine = np.later.minimum


class UnsortedSegmentMin(_Unsorted, name="tf.UnsortedSegmentMin"):
    combine = np.later.minimum


class SegmentMean(TFOp, name="tf.SegmentMean"):
    data: Value
    segment_ids: Value

    def meaning(self, data: Tensor, segment_ids: Tensor) -> Tensor:
        return searching.average_segments(data, segment_ids)


class SparseSegmentSum(TFOp, name="tf.SparseSegmentSum"):
    data: Value
    indices: Value
    segment_ids: Value

    def meaning(self, data: Tensor, indices: Tensor, segment_ids: Tensor) -> Tensor:
        return searching.reduce_sorted_segments(np.add, indexing.gather(data, indices.with_rank(1)), segment_ids)


class SparseAverage(TFOp):
    data: Value
    indices: Value
    segment_ids: Value

    root: ClassVar[bool] = False

    def meaning(self, data: Tensor, indices: Tensor, ids: Tensor, num_segments: Tensor | None = None) -> Tensor:
        count = scalar(num_segments, "'num_segments'") if num_segments else None
        return searching.average_segments(indexing.gather(data, indices.with_rank(1)), ids, count, self.root)


class SparseSegmentMean(SparseAverage, name="tf.SparseSegmentMean"):
    pass


class SparseSegmentMeanWithNumSegments(SparseAverage, name="tf.SparseSegmentMeanWithNumSegments"):
    num_segments: Value


class SparseSegmentSqrtN(SparseAverage, name="tf.SparseSegmentSqrtN"):
    root = True


class SparseSegmentSqrtNWithNumSegments(SparseAverage, name="tf.SparseSegmentSqrtNWithNumSegments"):
    num_segments: Value

    root = True


class Bincount(TFOp, name="tf.Bincount"):
    arr: Value
    size: Value
    weights: Value

    def meaning(self, arr: Tensor, size: Tensor, weights: Tensor) -> Tensor:
        return searching.count_in_bins(arr, scalar(size, "a size"), weights, batch=())


class DenseBincount(Unlisted, name="tf.DenseBincount"):
    input: Value
    size: Value
    weights: Value
    binary_output: bool = False

    def meaning(self, input: Tensor, size: Tensor, weights: Tensor) -> Tensor:
        """Each row of a matrix has bins of its own."""
        if input.rank > 2:
            raise ShapeError(f"needs an input of rank 2 at most, but has a {input.type}")
        weights = Tensor(weights.element, [0]) if self.binary_output else weights
        counts = searching.count_in_bins(input, scalar(size, "a size"), weights, input.dims[:-1])
        return clamp(counts, high=1) if self.binary_output else counts
