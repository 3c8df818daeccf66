"""Resizing and other ops on images."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated

from irtool.dialects.tf.base import TFOp, Unlisted
from irtool.dialects.tf.layouts import ImplicitPadding, string_among
from irtool.ir import F32, Array, I64s, Value, f32
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.boxes import combined_suppression, non_max_suppression
from irtool.semantics.elementwise import clamp
from irtool.semantics.filtering import FILTERS, Taps, area_taps, filter_taps
from irtool.semantics.pooling import dilate_image, patches
from irtool.semantics.requirements import unify
from irtool.semantics.resampling import (
    Grid,
    crop_and_resize,
    project,
    resize_bilinear,
    resize_bilinear_gradient,
    resize_by_taps,
    resize_nearest,
    resize_nearest_gradient,
)
from irtool.semantics.window import Padding, Window, requested_sizes

LEAST_SCORE = -3.4028234663852886e38
"""The threshold of the suppressions that take none: the least finite f32."""


class _OnGrid(TFOp):
    _: KW_ONLY
    align_corners: bool = False
    half_pixel_centers: bool = False

    @property
    def grid(self) -> Grid:
        return Grid(self.align_corners, self.half_pixel_centers)


class Resize(_OnGrid):
    images: Value
    size: Value


class ResizeBilinear(Resize, name="tf.ResizeBilinear"):
    def meaning(self, images: Tensor, size: Tensor) -> Tensor:
        return resize_bilinear(images, size, self.grid, f32)


class ResizeBicubic(Unlisted, Resize, name="tf.ResizeBicubic"):
    def meaning(self, images: Tensor, size: Tensor) -> Tensor:
        return resize_by_taps(images, size, self.taps)

    def taps(self, axis: int, old: int, new: int) -> Taps:
        return self.grid.cubic(old, new)


class ResizeArea(Unlisted, Resize, name="tf.ResizeArea"):
    def meaning(self, images: Tensor, size: Tensor) -> Tensor:
        return resize_by_taps(images, size, self.taps)

    def taps(self, axis: int, old: int, new: int) -> Taps:
        return area_taps(old, new, self.align_corners)


class ScaleAndTranslate(Unlisted, name="tf.ScaleAndTranslate"):
    images: Value
    size: Value
    scale: Value
    translation: Value
    kernel_type: Annotated[str, string_among(*FILTERS)] = "lanczos3"
    antialias: bool = True

    def meaning(self, images: Tensor, size: Tensor, scale: Tensor, translation: Tensor) -> Tensor:
        for each in (scale, translation):
            unify(each.with_rank(1).size, 2, "the length of a scale or a translation and 2")
        if not (scale.is_concrete and translation.is_concrete):
            return resize_bilinear(images.without_contents(), size, Grid(), f32)
        return resize_by_taps(images, size, partial(self.taps, scale.data, translation.data))

    def taps(self, scale: Array, translation: Array, axis: int, old: int, new: int) -> Taps:
        return filter_taps(old, new, scale[axis], translation[axis], self.kernel_type, self.antialias)


class ResizeNearestNeighbor(Resize, name="tf.ResizeNearestNeighbor"):
    def meaning(self, images: Tensor, size: Tensor) -> Tensor:
        return resize_nearest(images, size, self.grid)


class ResizeBilinearGrad(_OnGrid, name="tf.ResizeBilinearGrad"):
    def meaning(self, grads: Tensor, original_image: Tensor) -> Tensor:
        original = original_image.with_rank(4, "an image")
        result = resize_bilinear_gradient(grads, original.dims[1:3], self.grid, original.element)
        return result if result.is_static else original.without_contents()


class ResizeNearestNeighborGrad(_OnGrid, name="tf.ResizeNearestNeighborGrad"):
    def meaning(self, grads: Tensor, size: Tensor) -> Tensor:
        return resize_nearest_gradient(grads, requested_sizes(size, 2, "the size"), self.grid)


class CropAndResize(Unlisted, name="tf.CropAndResize"):
    image: Value
    boxes: Value
    box_ind: Value
    crop_size: Value
    method: Annotated[str, string_among("bilinear", "nearest")] = "bilinear"
    extrapolation_value: F32 = 0.0

    def meaning(self, image: Tensor, boxes: Tensor, box_ind: Tensor, crop_size: Tensor) -> Tensor:
        size = requested_sizes(crop_size, 2, "the size")
        return crop_and_resize(image, boxes, box_ind, size, self.method == "nearest", self.extrapolation_value)


class ImageProjectiveTransformV3(Unlisted, name="tf.ImageProjectiveTransformV3"):
    images: Value
    transforms: Value
    output_shape: Value
    fill_value: Value
    interpolation: Annotated[str, string_among("NEAREST", "BILINEAR")]
    fill_mode: Annotated[str, string_among("CONSTANT", "NEAREST", "REFLECT", "WRAP")] = "CONSTANT"

    def meaning(self, images: Tensor, transforms: Tensor, output_shape: Tensor, fill_value: Tensor) -> Tensor:
        size = requested_sizes(output_shape, 2, "the size")
        return project(images, transforms, size, fill_value, self.interpolation == "NEAREST", self.fill_mode)


def _require_spatial(op: TFOp, *names: str) -> None:
    for name in names:
        if len(values := getattr(op, name)) != 4 or min(values) < 1 or (values[0], values[3]) != (1, 1):
            raise op.error(f"needs its {name} to be 2 positive numbers between ones, but has {list(values)}")


class Dilation2D(Unlisted, name="tf.Dilation2D"):
    input: Value
    filter: Value
    strides: I64s
    rates: I64s
    padding: ImplicitPadding

    def verify(self) -> None:
        _require_spatial(self, "strides", "rates")

    def meaning(self, input: Tensor, filter: Tensor) -> Tensor:
        return dilate_image(input, filter, Window(self.strides, Padding(self.padding), self.rates))


class ExtractImagePatches(TFOp, name="tf.ExtractImagePatches"):
    images: Value
    ksizes: I64s
    strides: I64s
    rates: I64s
    padding: Padding

    def verify(self) -> None:
        _require_spatial(self, "ksizes", "strides", "rates")

    def meaning(self, images: Tensor) -> Tensor:
        return patches(images, self.ksizes, Window(self.strides, Padding(self.padding), self.rates))


class _Suppression(TFOp):
    boxes: Value
    scores: Value
    max_output_size: Value
    iou_threshold: Value
    score_threshold: Value


def _chosen(operands: Sequence[Tensor], pad: bool = False) -> tuple[Tensor, Tensor, Tensor]:
    """Where overlaps lower the scores, no overlap drops a box outright."""
    if operands[3].is_concrete and not 0 <= operands[3].item() <= 1:
        raise ShapeError(f"needs an 'iou_threshold' from 0 to 1, but has {operands[3].item():g}")
    return non_max_suppression(*operands, pad=pad, exceeds=lambda iou, most, sigma: (iou > most) & (sigma <= 0))


class NonMaxSuppression(Unlisted, name="tf.NonMaxSuppression"):
    boxes: Value
    scores: Value
    max_output_size: Value
    iou_threshold: F32 = 0.5

    def meaning(self, boxes: Tensor, scores: Tensor, most: Tensor) -> Tensor:
        return _chosen([boxes, scores, most, Tensor.of(self.iou_threshold, f32), Tensor.of(LEAST_SCORE, f32)])[0]


class NonMaxSuppressionV2(Unlisted, name="tf.NonMaxSuppressionV2"):
    boxes: Value
    scores: Value
    max_output_size: Value
    iou_threshold: Value

    def meaning(self, *operands: Tensor) -> Tensor:
        return _chosen([*operands, Tensor.of(LEAST_SCORE, f32)])[0]


class NonMaxSuppressionV3(_Suppression, name="tf.NonMaxSuppressionV3"):
    def meaning(self, *operands: Tensor) -> Tensor:
        return _chosen(operands)[0]


class NonMaxSuppressionV4(_Suppression, name="tf.NonMaxSuppressionV4"):
    pad_to_max_output_size: bool = False

    def meaning(self, *operands: Tensor) -> Sequence[Tensor]:
        return _chosen(operands, self.pad_to_max_output_size)[::2]


class NonMaxSuppressionV5(_Suppression, name="tf.NonMaxSuppressionV5"):
    soft_nms_sigma: Value
    pad_to_max_output_size: bool = False

    def meaning(self, *operands: Tensor) -> Sequence[Tensor]:
        return _chosen(operands, self.pad_to_max_output_size)


class CombinedNonMaxSuppression(Unlisted, name="tf.CombinedNonMaxSuppression", results="boxes scores classes counts"):
    boxes: Value
    scores: Value
    max_output_size_per_class: Value
    max_total_size: Value
    iou_threshold: Value
    score_threshold: Value
    pad_per_class: bool = False
    clip_boxes: bool = True

    def meaning(self, *operands: Tensor) -> Sequence[Tensor]:
        boxes, *others = combined_suppression(*operands, pad_per_class=self.pad_per_class)
        return clamp(boxes, 0, 1) if self.clip_boxes else boxes, *others
