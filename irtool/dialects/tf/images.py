"""Resizing and other ops on images."""

from dataclasses import KW_ONLY

from irtool.dialects.tf.base import TFOp
from irtool.ir import Value, f32
from irtool.semantics import Tensor
from irtool.semantics.resampling import (
    Grid,
    resize_bilinear,
    resize_bilinear_gradient,
    resize_nearest,
    resize_nearest_gradient,
)
from irtool.semantics.window import requested_sizes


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
