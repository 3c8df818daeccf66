"""Resizing images of the layout NHWC, and its gradients."""

from collections.abc import Callable
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, Type, f32
from irtool.records import record
from irtool.semantics.contraction import widened
from irtool.semantics.filtering import Taps
from irtool.semantics.indexing import check_indices
from irtool.semantics.requirements import require_one_of, unify
from irtool.semantics.tensor import Dims, ShapeError, Tensor, affordable, derive, spell
from irtool.semantics.window import requested_sizes


@record
class Grid:
    """Where new pixels lie among the old. The runtimes work that out in f32, which decides the ties."""

    align_corners: bool = False
    half_pixel_centers: bool = False

    def positions(self, old: int, new: int) -> Array:
        inset = self.align_corners and new > 1
        scale = np.float32(old - inset) / np.float32(new - inset)
        return (np.arange(new, dtype=np.float32) + np.float32(0.5) * self.half_pixel_centers) * scale

    def nearest(self, old: int, new: int) -> Array:
        positions = self.positions(old, new).astype(np.float64)
        return np.minimum(np.floor(positions + 0.5 * self.align_corners).astype(int), old - 1)

    def between(self, old: int, new: int) -> tuple[Array, Array, Array]:
        """The old pixels before and after each new one, and the weight of the second."""
        positions = self.positions(old, new) - np.float32(0.5) * self.half_pixel_centers
        before, after = (np.clip(each(positions).astype(int), 0, old - 1) for each in (np.floor, np.ceil))
        return before, after, positions - np.floor(positions)

    def cubic(self, old: int, new: int) -> Taps:
        """The four old pixels around each new one, whose place counts in steps of 1/1024."""
        positions = self.positions(old, new) - np.float32(0.5) * self.half_pixel_centers
        offsets, a = np.arange(-1, 3), -0.5 if self.half_pixel_centers else -0.75
        sources = np.floor(positions).astype(int)[:, None] + offsets
        d = np.abs(np.rint(positions % 1 * 1024)[:, None] / 1024 - offsets)
        weights = np.where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a)
        if self.half_pixel_centers:
            weights *= (sources >= 0) & (sources < old)
            weights /= weights.sum(1, keepdims=True)
        return np.clip(sources, 0, old - 1), weights.astype(np.float32)


def resize_nearest(x: Tensor, size: Tensor, grid: Grid) -> Tensor:
    def along(array: Array, axis: int, new: int) -> Array:
        return array.take(grid.nearest(array.shape[axis], new), axis)

    return _resample(x, requested_sizes(size, 2, "the size"), along, x.element)


def resize_bilinear(x: Tensor, size: Tensor, grid: Grid, element: Type | None = None) -> Tensor:
    def along(array: Array, axis: int, new: int) -> Any:
        before, after, weight = grid.between(array.shape[axis], new)
        first, second = (array.take(each, axis).astype(np.float32, copy=False) for each in (before, after))
        return first + (second - first) * _on_axis(weight, axis)

    return _resample(x, requested_sizes(size, 2, "the size"), along, element or x.element)


def resize_by_taps(x: Tensor, size: Tensor, taps_along: Callable[[int, int, int], Taps]) -> Tensor:
    """`taps_along` takes 0 for the height or 1 for the width, and the old size and the new."""

    def along(array: Array, axis: int, new: int) -> Any:
        taps = zip(*(each.T for each in taps_along(axis - 1, array.shape[axis], new)), strict=True)
        return sum(array.take(sources, axis).astype(np.float32) * _on_axis(weights, axis) for sources, weights in taps)

    return _resample(x, requested_sizes(size, 2, "the size"), along, f32)


def crop_and_resize(x: Tensor, boxes: Tensor, owners: Tensor, size: Dims, nearest: bool, outside: float) -> Tensor:
    """Samples each box of the image that `owners` names. A box's corners are fractions of the height and the width."""
    count, corners = boxes.with_rank(2, "boxes").dims
    unify(corners, 4, "the last size of the boxes and 4")
    count = unify(count, owners.with_rank(1, "indices").size, "the numbers of boxes and indices")

    def samples(first: Array, last: Array, old: int, new: Any) -> tuple[Array, Array]:
        """The places along an axis, in f32 as TensorFlow has them, and whether each lies within the image."""
        step = (last - first) * (old - 1) / max(new - 1, 1)
        at = first * (old - 1) + np.arange(new, dtype=np.float32) * step if new > 1 else (first + last) / 2 * (old - 1)
        inside = (at >= 0) & (at <= old - 1)
        return np.where(inside, at, 0), inside

    def kernel(images: Array, edges: Array, indices: Array) -> Any:
        check_indices(indices, len(images))
        top, left, bottom, right = edges.T[..., None]
        (ys, in_rows), (xs, in_columns) = map(samples, (top, left), (bottom, right), images.shape[1:3], size)

        def blended(read: Callable[[Array], Array], at: Array) -> Any:
            weight = at - np.floor(at)
            if nearest:
                return read(at.astype(int) + (weight >= 0.5))
            before, after = read(at.astype(int)), read(np.ceil(at).astype(int))
            return before + (after - before) * weight[..., None]

        def row(y: Array) -> Any:
            return blended(lambda x: images[indices[:, None, None], y, x].astype(np.float32), xs[:, None, :])

        inside = in_rows[:, :, None, None] & in_columns[:, None, :, None]
        return np.where(inside, blended(row, ys[:, :, None]), outside)

    return derive(f32, (count, *size, x.with_rank(4, "an image").dims[3]), kernel, x, boxes, owners)


def project(x: Tensor, transforms: Tensor, size: Dims, fill: Tensor, nearest: bool, outside: str) -> Tensor:
    """Pixel (x, y) comes from ((ax + by + c) / k, (dx + ey + f) / k) for k = gx + hy + 1 and a row [a, ..., h]."""
    batch, _, _, channels = x.with_rank(4, "an image").dims
    count, length = transforms.with_rank(2, "transforms").dims
    unify(length, 8, "the length of a transform and 8")
    require_one_of(count, batch, 1)

    def kernel(images: Array, rows: Array, value: Array) -> Any:
        framed = np.pad(images.astype(np.float32), [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=value)
        ys, xs = np.indices(affordable(size), np.float32)
        a, b, c, d, e, f, g, h = rows.T[..., None, None]
        depth = g * xs + h * ys + 1

        def blended(read: Callable[[Array], Array], scaled: Array, old: int) -> Any:
            def pixel(place: Array) -> Array:
                return read(np.clip(np.nan_to_num(place), -1, old).astype(int) + 1)

            at = np.where(depth == 0, -1, _folded(scaled / depth, old, outside))
            if nearest:
                return pixel(np.sign(at) * np.floor(np.abs(at) + 0.5))
            below = np.floor(at)
            return (below + 1 - at)[..., None] * pixel(below) + (at - below)[..., None] * pixel(below + 1)

        def row(y: Array) -> Any:
            members = np.arange(len(images))[:, None, None]
            return blended(lambda x: framed[members, y, x], a * xs + b * ys + c, images.shape[2])

        return blended(row, d * xs + e * ys + f, images.shape[1])

    return derive(x.element, (batch, *size, channels), kernel, x, transforms, fill.with_rank(0, "a fill value"))


def _folded(at: Array, length: int, mode: str) -> Any:
    """A place brought into the image. TensorFlow counts the laps of a wrap in steps of one pixel less."""
    if mode == "REFLECT":
        at = at % (2 * length)
        at = np.where(at < length, at, 2 * length - 1 - at)
    elif mode == "WRAP":
        laps = np.floor(np.abs(at) / max(length - 1, 1))
        at = at + length * np.where(at < 0, laps + 1, np.where(at > length - 1, -laps, 0))
    return at if mode == "CONSTANT" else np.clip(at, 0, length - 1)


def resize_nearest_gradient(gradient: Tensor, original: Dims, grid: Grid) -> Tensor:
    def along(array: Array, axis: int, old: int) -> Array:
        return _collected(array, grid.nearest(old, array.shape[axis]), axis, old)

    return _resample(gradient, original, along, gradient.element)


def resize_bilinear_gradient(gradient: Tensor, original: Dims, grid: Grid, element: Type) -> Tensor:
    def along(array: Array, axis: int, old: int) -> Any:
        before, after, weight = grid.between(old, array.shape[axis])
        second = array * _on_axis(weight, axis)
        return _collected(array - second, before, axis, old) + _collected(second, after, axis, old)

    return _resample(gradient, original, along, element)


def _resample(x: Tensor, size: Dims, along: Callable[[Array, int, Any], Array], element: Type) -> Tensor:
    batch, *old, channels = x.with_rank(4, "an image").dims
    if 0 in (*old, *size):
        raise ShapeError(f"needs images that are not empty, but resizes {spell(old)} to {spell(size)}")
    return derive(element, (batch, *size, channels), lambda array: along(along(array, 2, size[1]), 1, size[0]), x)


def _on_axis(vector: Array, axis: int) -> Array:
    return vector.reshape(-1, *[1] * (3 - axis))


def _collected(array: Array, targets: Array, axis: int, size: int) -> Array:
    """The adjoint of `take`."""
    array = widened(array).swapaxes(0, axis)
    total = np.zeros((size, *array.shape[1:]), array.dtype)
    np.add.at(total, targets, array)
    return total.swapaxes(0, axis)
