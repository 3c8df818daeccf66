"""The types of quantized elements: real = scale * (stored - zero point)."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterable
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, DenseElements, FloatType, IntegerType, Type, f16, f32, f64, i64
from irtool.ir.elements import compact, wrap_to_width
from irtool.ir.floats import spell_float
from irtool.lazy_numpy import ArrayLike, DTypeLike
from irtool.syntax import Token, literals, reads, reads_quickly

_PER_TENSOR = re.compile(r"([iu])(8|16|32):f32, (\d++\.\d*+(?:[eE][-+]?\d++)?)(?::(-?\d{1,9}))?", re.ASCII)


class QuantizedType(Type):
    pass


def is_quantized(type: Type) -> bool:
    return isinstance(type.element, QuantizedType) and not isinstance(type.element, CalibratedType)


def full_range(width: int, signed: bool) -> tuple[int, int]:
    return (-(1 << width - 1), (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)


class StoredType(QuantizedType):
    width: int
    signed: bool
    bounds: tuple[int, int]
    """The least and greatest stored value."""

    @property
    def storage(self) -> IntegerType:
        return IntegerType(self.width, "" if self.signed else "u")

    @property
    def dtype(self) -> np.DType:
        return self.storage.dtype

    def spell_storage(self) -> str:
        bounds = "" if self.bounds == full_range(self.width, self.signed) else "<{}:{}>".format(*self.bounds)
        return f"{'i' if self.signed else 'u'}{self.width}{bounds}"


class AnyQuantizedType(StoredType):
    expressed: Type | None

    def spell(self) -> str:
        return f"!quant.any<{self.spell_storage()}{f':{self.expressed}' if self.expressed else ''}>"


class UniformType(StoredType):
    """One scale for the whole tensor, or one for each index along `axis`."""

    expressed: Type
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None = None
    prefix: str = ""
    """`si` or `ui`, where the storage was written so. Upstream keeps that as a type of its own."""

    def spell(self) -> str:
        storage = self.prefix + self.spell_storage()[1:] if self.prefix else self.spell_storage()
        scales = ",".join(map(_spell_scale, self.scales, self.zero_points))
        tail = f", {scales}" if self.axis is None else f":{self.axis}, {{{scales}}}"
        return f"!quant.uniform<{storage}:{self.expressed}{tail}>"

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Whether there is a scale for each element of a tensor of `shape`."""
        return self.axis is None or shape[self.axis : self.axis + 1] == (len(self.scales),)

    def stored(self, real: Array, precision: DTypeLike = float) -> Array:
        """The integers nearest to `real`, with halves rounded away from zero."""
        scales, zero_points = self._along_axis(real.ndim)
        exact = np.nan_to_num(np.divide(compact(real), scales, dtype=precision)) + zero_points
        nearest = np.clip(np.trunc(exact + np.copysign(0.5, exact)), *self.bounds)
        return np.broadcast_to(nearest.astype(self.dtype), real.shape)

    def real(self, stored: Array) -> Array:
        """The numbers that the bits in `stored` stand for, in double precision."""
        scales, zero_points = self._along_axis(stored.ndim)
        integers = wrap_to_width(compact(stored).astype(self.dtype), self.storage)
        return np.broadcast_to((integers - zero_points) * scales, stored.shape)

    def _along_axis(self, rank: int) -> tuple[Array, Array]:
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return np.reshape(self.scales, shape), np.reshape(self.zero_points, shape)


class BlockwiseType(StoredType):
    """One scale for each block. Make one with `of`.

    A language model has tens of millions of scales, so they are arrays, which have the shape of the grid of blocks.
    """

    expressed: Type
    scales: DenseElements
    zero_points: DenseElements
    block_sizes: tuple[tuple[int, int], ...]
    """Pairs of an axis and the size of a block along it. Along the other axes a block spans the tensor."""

    @staticmethod
    def of(
        storage: IntegerType,
        scales: Array | DenseElements,
        block_sizes: Iterable[tuple[int, int]],
        zero_points: ArrayLike = 0,
        *,
        bounds: tuple[int, int] | None = None,
        expressed: Type = f32,
    ) -> BlockwiseType:
        """Scales are held in the narrowest type that keeps them exact, so that equal ones give one type."""
        if not (isinstance(scales, DenseElements) and scales.type.element is f16):
            scales = DenseElements.of(_narrowest(scales.array if isinstance(scales, DenseElements) else scales))
        zeros, signed = DenseElements(scales.type.with_element(i64), zero_points), storage.signedness != "u"
        bounds = bounds or full_range(storage.width, signed)
        return BlockwiseType(storage.width, signed, bounds, expressed, scales, zeros, tuple(block_sizes))

    def spell(self) -> str:
        texts = list(map(_spell_scale, *(each.array.ravel().tolist() for each in (self.scales, self.zero_points))))
        for size in reversed(self.scales.array.shape):
            texts = [f"{{{', '.join(texts[start : start + size])}}}" for start in range(0, len(texts), size)]
        blocks = ", ".join(f"{axis}:{size}" for axis, size in self.block_sizes)
        return f"!quant.uniform<{self.spell_storage()}:{self.expressed}:{{{blocks}}}, {texts[0]}>"

    def block_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(dict(self.block_sizes).get(axis, size) for axis, size in enumerate(shape))

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Whether the blocks tile a tensor of `shape`, with a scale for each."""
        grid, blocks = self.scales.type.static_shape or (), self.block_shape(shape)
        return len(grid) == len(shape) and tuple(map(operator.mul, grid, blocks)) == shape

    def stored(self, real: Array) -> Array:
        """The integers nearest to `real`, with halves rounded away from zero."""
        blocks, scales, zero_points = self._by_block(real, slice(None))
        exact = np.divide(blocks, scales, out=np.zeros(blocks.shape), where=scales != 0, dtype=float) + zero_points
        return np.clip(np.trunc(exact + np.copysign(0.5, exact)), *self.bounds).astype(self.dtype).reshape(real.shape)

    def real(self, stored: Array, rows: Array | None = None) -> Array:
        """The numbers that `stored` stands for, in single precision. With `rows` it holds only those rows."""
        grid_rows = slice(None) if rows is None else rows // dict(self.block_sizes).get(0, 1 << 30)
        blocks, scales, zero_points = self._by_block(stored, grid_rows)
        steps = np.subtract(blocks, zero_points, dtype=np.float32)
        return np.multiply(steps, scales, out=steps, dtype=np.float32).reshape(stored.shape)

    def _by_block(self, array: Array, rows: slice | Array) -> tuple[Array, Array, Array]:
        """`array` with two axes for each, across the blocks and within one, and the parameters to match."""
        scales, zero_points = self.scales.array[rows], self.zero_points.array[rows]
        pairs = [(count, size // max(count, 1)) for count, size in zip(scales.shape, array.shape, strict=True)]
        within = tuple(range(1, 2 * array.ndim, 2))
        return array.reshape(sum(pairs, ())), np.expand_dims(scales, within), np.expand_dims(zero_points, within)


def _narrowest(floats: Array) -> Array:
    with np.errstate(over="ignore"):
        narrowed = (floats.astype(dtype) for dtype in (np.float16, np.float32))
        return next((each for each in narrowed if np.array_equal(each, floats, equal_nan=True)), floats)


class CalibratedType(QuantizedType):
    expressed: Type
    low: float
    high: float

    def spell(self) -> str:
        return f"!quant.calibrated<{self.expressed}<{spell_float(self.low)}:{spell_float(self.high)}>>"


def _spell_scale(scale: float, zero_point: int) -> str:
    return f"{spell_float(scale)}:{zero_point}" if zero_point else spell_float(scale)


def _read_storage(storage: list[Any]) -> tuple[int, bool, tuple[int, int]]:
    token, low, high = storage
    width, signed = literals.integer(token.text.lstrip("siu")), not token.text.startswith("u")
    if not 1 <= width <= 32 and width != 64:  # a .tflite file has 64-bit biases beside 16-bit activations
        raise ValueError(f"a quantized type stores 1 to 32 bits, or 64, not {width}")
    least, greatest = full_range(width, signed)
    if low is not None and not least <= low < high <= greatest:
        raise ValueError(f"the bounds <{low}:{high}> must rise, and lie within <{least}:{greatest}>")
    return width, signed, (least, greatest) if low is None else (low, high)


def _read_scales(scales: Any) -> tuple[tuple[int, ...], list[tuple[float, int]]]:
    """The shape of nested scales, and each with its zero point."""
    if isinstance(scales, Token):
        pairs = [each.partition(":") for each in scales.text[1:-1].split(",")]
        return (len(pairs),), [(float(scale), int(zero_point or 0)) for scale, _, zero_point in pairs]
    if isinstance(scales[0], Token) and scales[0].type == "NUMBER":
        return (), [(literals.scalar(scales[0], f64), scales[1] or 0)]
    shapes, rows = zip(*map(_read_scales, scales), strict=True)
    if len(set(shapes)) > 1:
        raise ValueError("the rows of scales differ in length")
    return (len(rows), *shapes[0]), [pair for row in rows for pair in row]


@reads_quickly("!quant.uniform")
def _read_per_tensor(body: str) -> Type | None:
    if (found := _PER_TENSOR.fullmatch(body)) is None or not 0 < (scale := float(found[3])) < math.inf:
        return None
    width, signed = int(found[2]), found[1] == "i"
    return UniformType(width, signed, full_range(width, signed), f32, (scale,), (int(found[4] or 0),), None, "")


@reads("!quant.uniform")
def _read_uniform(name: str, storage: list[Any], expressed: Type, axes: Any, nested: Any) -> Type:
    grid, pairs = _read_scales(nested)
    scales, zero_points = zip(*pairs, strict=True)
    if not isinstance(expressed, FloatType):
        raise ValueError(f"a quantized type expresses floats, not {expressed}")
    if isinstance(axes, list) and grid:  # a block of zeros may have the scale 0, and some quantizers use its sign
        width, signed, bounds = _read_storage(storage)
        if max(map(abs, zero_points)) >> 63 or any(axis < 0 or size < 1 for axis, size in axes):
            raise ValueError("blocks need axes from 0 up, positive sizes, and zero points of 64 bits")
        stored, blocks = IntegerType(width, "" if signed else "u"), [(axis, size) for axis, size in axes]
        zeros = np.reshape(zero_points, grid)
        return BlockwiseType.of(stored, np.reshape(scales, grid), blocks, zeros, bounds=bounds, expressed=expressed)
    if not all(0 < scale < math.inf for scale in scales):
        raise ValueError("a scale must be positive and finite")
    if len(grid) != (axes is not None) or (axes or 0) < 0:
        raise ValueError("a quantized type takes one scale, or an axis from 0 up and a list of scales in braces")
    prefix = storage[0].text[:2] if storage[0].text.startswith(("si", "ui")) else ""
    return UniformType(*_read_storage(storage), expressed, scales, zero_points, axes, prefix)


@reads("!quant.any")
def _read_any(name: str, storage: list[Any], expressed: Type | None) -> Type:
    return AnyQuantizedType(*_read_storage(storage), expressed)


@reads("!quant.calibrated")
def _read_calibrated(name: str, expressed: Type, low: Token, high: Token) -> Type:
    return CalibratedType(expressed, literals.scalar(low, f64), literals.scalar(high, f64))
