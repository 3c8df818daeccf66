"""Resizing, moving blocks between axes, and choosing among boxes."""

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, Value


class Resize(TFLOp):
    input: Value
    size: Value
    align_corners: bool
    half_pixel_centers: bool = False


class ResizeBilinear(Resize, name="tfl.resize_bilinear"):
    pass


class ResizeNearestNeighbor(Resize, name="tfl.resize_nearest_neighbor"):
    pass


class SpaceToBatchNd(TFLOp, name="tfl.space_to_batch_nd"):
    input: Value
    block_shape: Value
    paddings: Value


class BatchToSpaceNd(TFLOp, name="tfl.batch_to_space_nd"):
    input: Value
    block_shape: Value
    crops: Value


class SpaceToDepth(TFLOp, name="tfl.space_to_depth"):
    input: Value
    block_size: I32


class DepthToSpace(TFLOp, name="tfl.depth_to_space"):
    input: Value
    block_size: I32


class NonMaxSuppressionV4(TFLOp, name="tfl.non_max_suppression_v4", results="selected_indices valid_outputs"):
    boxes: Value
    scores: Value
    max_output_size: Value
    iou_threshold: Value
    score_threshold: Value


class NonMaxSuppressionV5(
    TFLOp, name="tfl.non_max_suppression_v5", results="selected_indices selected_scores valid_outputs"
):
    boxes: Value
    scores: Value
    max_output_size: Value
    iou_threshold: Value
    score_threshold: Value
    soft_nms_sigma: Value
