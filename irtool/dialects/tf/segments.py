"""Ops that combine the slices of a tensor that share an id."""

from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.ir import Value
from irtool.semantics import ShapeError, Tensor, checks, indexing, searching
from irtool.semantics.elementwise import filled_like
from irtool.semantics.operands import scalar
from irtool.semantics.shaping import broadcast_to, expand_dims, zero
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


class _SparseAverage(TFOp):
    data: Value
    indices: Value
    segment_ids: Value

    root: ClassVar[bool] = False

    def meaning(self, data: Tensor, indices: Tensor, ids: Tensor, num_segments: Tensor | None = None) -> Tensor:
        count = scalar(num_segments, "'num_segments'") if num_segments else None
        return searching.average_segments(indexing.gather(data, indices.with_rank(1)), ids, count, self.root)


class SparseSegmentMean(_SparseAverage, name="tf.SparseSegmentMean"):
    pass


class SparseSegmentMeanWithNumSegments(_SparseAverage, name="tf.SparseSegmentMeanWithNumSegments"):
    num_segments: Value


class SparseSegmentSqrtN(_SparseAverage, name="tf.SparseSegmentSqrtN"):
    root = True


class SparseSegmentSqrtNWithNumSegments(_SparseAverage, name="tf.SparseSegmentSqrtNWithNumSegments"):
    num_segments: Value

    root = True


class Bincount(TFOp, name="tf.Bincount"):
    def meaning(self, arr: Tensor, size: Tensor, weights: Tensor) -> Tensor:
        """Without weights, each occurrence counts 1. A number past the last bin is left out."""
        (count,) = as_sizes([scalar(size, "a size")])
        if not (arr.is_concrete and weights.is_static):
            return Tensor(weights.element, [count])
        weights = weights if weights.size else filled_like(Tensor(weights.element, arr.shape), 1)
        bins = broadcast_to(zero(weights.element), [count])
        if (arr.data < 0).any():
            raise ShapeError("needs numbers that are not negative")
        return indexing.scatter(bins, expand_dims(arr, -1), weights, np.add, lenient=True)
