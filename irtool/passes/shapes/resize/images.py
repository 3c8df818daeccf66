"""Keeps a global pool global, a mean a mean, and an upsampling's factor."""

import math
from collections.abc import Iterator
from typing import Any

from irtool.analysis.shapes import Facts
from irtool.dialects import tf, tfl
from irtool.dialects.func import Return
from irtool.dialects.quant import is_quantized
from irtool.ir import Op, Terminator, Value
from irtool.passes.shapes.resize.edits import Edit, GlobalPool, NewNumber, NewSizes
from irtool.passes.shapes.resize.sizes import AmbiguousError, Sizes
from irtool.semantics import Dims, Tensor
from irtool.symbolic import Dim

_RESIZES = (tf.Resize, tfl.ResizeBilinear, tfl.ResizeNearestNeighbor)
_POOLS = (tf.AvgPool, tf.MaxPool, tf.AvgPool3D, tf.MaxPool3D, tfl.AveragePool2D, tfl.MaxPool2D, tfl.L2Pool2D)
_SPATIAL = (slice(1, 3), slice(2, 4))


def has_image_resize(module: Op) -> bool:
    return any(isinstance(op, _RESIZES) for op in module.walk())


class ImageSizes:
    """`survey` is what an earlier analysis found, by which an op can look at those after it."""

    def __init__(self, sizes: Sizes, survey: Facts | None, keeps_factors: bool) -> None:
        self.sizes, self.survey, self.keeps_factors = sizes, survey, keeps_factors
        self.local_pools: set[object] = set()
        """The last of a series of equal pools, as in VGG, only happens to cover what is left of the image."""

    def edit(self, op: Op, operands: list[Tensor], facts: Facts) -> Edit | None:
        if isinstance(op, _POOLS):
            return self._pool(op, operands[0])
        if isinstance(op, _RESIZES):
            return self._resize(op, operands[0].dims[1:3], operands[1].elements())
        if isinstance(op, tf.ScaleAndTranslate) and any(map(self.sizes.changes, operands[0].dims[1:3])):
            raise AmbiguousError("its size and its scale may stand for the old size of the image")
        if isinstance(op, tf.Mul | tf.RealDiv | tf.Div | tfl.Mul | tfl.Div):
            return self._mean(op, operands, facts)
        if op.op_name.endswith("hlo.reduce_window"):
            for extent, dim in zip(op.window_dimensions, operands[0].dims, strict=True):  # type: ignore[attr-defined]
                if extent != 1 and self.sizes.is_baked(extent, dim):
                    raise AmbiguousError("its window covers a whole axis that changes; convert the model first")
        return None

    def _pool(self, op: Any, x: Tensor) -> Edit | None:
        is_tf = isinstance(op, tf.TFOp)
        extents = op.ksize if is_tf else (1, op.filter_height, op.filter_width, 1)
        channels_first = is_tf and str(op.data_format).startswith("NC")
        spatial = range(2, x.rank) if channels_first else range(1, x.rank - 1)
        old = self.sizes.all_before(x.dims)
        pooled = op.evaluate([Tensor(x.element, old)])[0].dims
        whole = [axis for axis in spatial if extents[axis] == old[axis] and pooled[axis] == 1]
        # A window of 1 covers nothing, unless that is all that the pool does.
        whole = [axis for axis in whole if old[axis] != 1 or all(old[each] == 1 for each in spatial)]
        kind = op.op_name, tuple(extents), tuple(op.strides) if is_tf else (op.stride_h, op.stride_w)
        if not whole:
            self.local_pools.add(kind)
        if kind in self.local_pools or not any(self.sizes.changes(x.dims[axis]) for axis in whole):
            return None
        is_all = all(axis in whole or extents[axis] == 1 == old[axis] == x.dims[axis] for axis in spatial)
        return GlobalPool(tuple(whole), tuple(x.dims[axis] for axis in whole), tuple(extents), is_all)

    def _resize(self, op: Op, dims: Dims, target: Dims) -> Edit | None:
        if not all(isinstance(size, int) for size in target):
            return None
        if self.survey and (joined := self._joined_sizes(op, target)):
            return NewSizes(1, joined)
        if not any(map(self.sizes.changes, dims)):
            return None
        old = self.sizes.all_before(dims)
        is_whole = all(
            isinstance(size, int) and size and new % size == 0 for new, size in zip(target, old, strict=True)
        )
        if self.keeps_factors and is_whole and (target != old or self._is_shown(op, target)):
            return NewSizes(1, tuple(new // size * dim for new, size, dim in zip(target, old, dims, strict=True)))
        if self._is_shown(op, target):
            raise AmbiguousError(f"it is not clear whether {list(old)} to {list(target)} means that size or that ratio")
        return None

    def _is_shown(self, op: Op, size: Dims) -> bool:
        """Whether a result is still an image made from that of `op`, rather than a verdict on it."""
        return any(isinstance(user, Return) for _, user in self._downstream(op, None))

    def _joined_sizes(self, op: Op, size: Dims) -> Dims | None:
        """The new size of the image with which the result is put together, as at a skip connection."""
        assert self.survey
        met = list(self._downstream(op, size))
        own = {value for value, _ in met}
        for value, user in met:
            spatial = self._spatial(value, size)
            for other in user.operands if spatial and not isinstance(user, Terminator) else ():
                if other not in own and self._spatial(other, size) == spatial:
                    dims = self.survey[other].dims[spatial or slice(0)]
                    if any(map(self.sizes.changes, dims)):
                        return dims
        return None

    def _spatial(self, value: Value, size: Dims | None) -> slice | None:
        """The axes of an image of the old `size`, or of any size above one pixel."""
        shape = self.survey[value].shape if self.survey else None
        if shape is None or len(shape) != 4:
            return None
        old = self.sizes.all_before(shape)
        if size is None:
            return None if old[1:].count(1) > 1 else _SPATIAL[0]
        return next((axes for axes in _SPATIAL if old[axes] == size), None)

    def _downstream(self, start: Value, size: Dims | None) -> Iterator[tuple[Value, Op]]:
        """Each use of `start` and of the images of that `size` that are made from it."""
        order, seen = [start], {start}
        for value in order:
            for user in value.uses:
                yield value, user
                if not isinstance(user, _RESIZES):
                    made = _passed_on(value, user)
                    order += (new := [each for each in made if each not in seen and self._spatial(each, size)])
                    seen.update(new)

    def _mean(self, op: Op, operands: list[Tensor], facts: Facts) -> Edit | None:
        """sum(x) / n, where n counted the terms"""
        for position, number in enumerate(operands):
            count = _terms_of_sum(op.operands[1 - position], facts)
            if count is None or not self.sizes.changes(count) or not number.is_splat:
                continue
            value, is_product = number.data.flat[0], isinstance(op, tf.Mul | tfl.Mul)
            if is_quantized(number.element):
                raise AmbiguousError("it may divide a sum by its old number of terms, and that constant is quantized")
            if not isinstance(old := self.sizes.before(count), int) or old < 2 or not (is_product or position):
                continue
            if math.isclose(value, 1 / old if is_product else old, rel_tol=1e-3):
                return NewNumber(position, count, is_reciprocal=is_product)
        return None


def _passed_on(value: Value, user: Op) -> list[Value]:
    if not isinstance(user, Terminator):
        return list(user.results)
    results = user.parent_op.results if user.parent_op else ()
    return [result for result, given in zip(results, user.operands, strict=False) if given is value]


def _terms_of_sum(value: Value, facts: Facts) -> Dim | None:
    while isinstance(value, tf.Reshape | tf.Identity | tfl.Reshape | tfl.Transpose | tf.Transpose):
        value = value.operands[0]
    if not isinstance(value, tf.Sum | tfl.Sum) or (size := facts[value].size) == 0:
        return None
    return facts[value.operands[0]].size // size
