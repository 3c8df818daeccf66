"""Resizing, moving blocks between axes, and choosing among boxes."""

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import Value
from irtool.semantics import Tensor
from irtool.semantics.resampling import Grid, resize_bilinear, resize_nearest


class Resize(TFLOp):
    input: Value
    size: Value
    align_corners: bool
    half_pixel_centers: bool = False

    @property
    def grid(self) -> Grid:
        return Grid(self.align_corners, self.half_pixel_centers)


class ResizeBilinear(Resize, name="tfl.resize_bilinear"):
    def meaning(self, input: Tensor, size: Tensor) -> Tensor:
        return resize_bilinear(input, size, self.grid)


class ResizeNearestNeighbor(Resize, name="tfl.resize_nearest_neighbor"):
    def meaning(self, input: Tensor, size: Tensor) -> Tensor:
        return resize_nearest(input, size, self.grid)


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
