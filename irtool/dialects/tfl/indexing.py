"""Ops that read or write elements by index."""

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, Value


class Gather(TFLOp, name="tfl.gather"):
    params: Value
    indices: Value
    axis: I32
    batch_dims: I32 = 0


class GatherNd(TFLOp, name="tfl.gather_nd"):
    params: Value
    indices: Value


class EmbeddingLookup(TFLOp, name="tfl.embedding_lookup"):
    lookup: Value
    value: Value


class ScatterNd(TFLOp, name="tfl.scatter_nd"):
    indices: Value
    updates: Value
    shape: Value


class SparseToDense(TFLOp, name="tfl.sparse_to_dense"):
    sparse_indices: Value
    output_shape: Value
    sparse_values: Value
    default_value: Value


class OneHot(TFLOp, name="tfl.one_hot"):
    indices: Value
    depth: Value
    on_value: Value
    off_value: Value
    axis: I32


class Where(TFLOp, name="tfl.where"):
    condition: Value


class Unique(TFLOp, name="tfl.unique", results="output idx"):
    input: Value


class MatrixDiag(TFLOp, name="tfl.matrix_diag"):
    diagonal: Value


class MatrixSetDiag(TFLOp, name="tfl.matrix_set_diag"):
    input: Value
    diagonal: Value


class SegmentSum(TFLOp, name="tfl.segment_sum"):
    input: Value
    segment_ids: Value


class UnsortedSegment(TFLOp):
    input: Value
    segment_ids: Value
    num_segments: Value


class UnsortedSegmentMax(UnsortedSegment, name="tfl.unsorted_segment_max"):
    pass


class UnsortedSegmentMin(UnsortedSegment, name="tfl.unsorted_segment_min"):
    pass


class UnsortedSegmentProd(UnsortedSegment, name="tfl.unsorted_segment_prod"):
    pass


class UnsortedSegmentSum(UnsortedSegment, name="tfl.unsorted_segment_sum"):
    pass
