"""Resizing images, and choosing among boxes."""

from collections.abc import Sequence

from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import TFLOp
from irtool.dialects.tfl.operands import Matrix, Rank4, Scalar, Vector
from irtool.semantics import Tensor
from irtool.semantics.boxes import non_max_suppression
from irtool.semantics.checks import checks_shapes, dims_of
from irtool.semantics.requirements import unify
from irtool.semantics.resampling import Grid, resize_bilinear, resize_nearest


class Resize(TFLOp):
    input: Rank4
    size: Vector
    align_corners: bool
    half_pixel_centers: bool = False

    same_element = "input output"
    scaling = Scaling.SHARED

    def verify(self) -> None:
        self.require_same_scale("input output")
        if self.size.type.size not in (None, 2):
            raise self.error(f"needs a height and a width as its size, but has {self.size.type}")

    @property
    def grid(self) -> Grid:
        return Grid(self.align_corners, self.half_pixel_centers)


class ResizeBilinear(Resize, name="tfl.resize_bilinear"):
    def meaning(self, input: Tensor, size: Tensor) -> Tensor:
        return resize_bilinear(input, size, self.grid)


class ResizeNearestNeighbor(Resize, name="tfl.resize_nearest_neighbor"):
    def meaning(self, input: Tensor, size: Tensor) -> Tensor:
        return resize_nearest(input, size, self.grid)


class _Suppression(TFLOp):
    boxes: Matrix
    scores: Vector
    max_output_size: Scalar
    iou_threshold: Scalar
    score_threshold: Scalar

    def meaning(self, *operands: Tensor) -> Sequence[Tensor]:
        return non_max_suppression(*operands, pad=True, exceeds=lambda overlap, most, _: overlap >= most)

    @checks_shapes
    def verify(self) -> None:
        unify(dims_of(self.boxes, 2, "boxes")[1], 4, "the last size of the boxes and 4")


class NonMaxSuppressionV4(_Suppression, name="tfl.non_max_suppression_v4", results="selected_indices valid_outputs"):
    def meaning(self, *operands: Tensor) -> Sequence[Tensor]:
        return super().meaning(*operands)[::2]


class NonMaxSuppressionV5(
    _Suppression, name="tfl.non_max_suppression_v5", results="selected_indices selected_scores valid_outputs"
):
    soft_nms_sigma: Scalar
