"""The ops that compute weights * input + bias, and their constant weights."""

from dataclasses import replace as replace_fields
from typing import TypeGuard

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.ir import Array, Value, replace
from irtool.ir.elements import compact
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_float, numbers, permutation
from irtool.semantics import Kernel

_MAX_REWRITTEN_WEIGHTS = 1 << 27
MOST_CANCELLATION = 256
"""How many times larger than the result the terms of a folded sum may be. It may then lose 8 bits."""


def is_affine(value: Value) -> TypeGuard[tfl.Affine]:
    """Whether `value` is such an op on floats, with weights in their plain order."""
    if not isinstance(value, tfl.Affine) or getattr(value, "weights_format", "DEFAULT") != "DEFAULT":
        return False
    return len(value.results) == 1 and is_float(value)


def real_values(value: Value) -> Array | None:
    """The elements of a float constant, or of one that is quantized and dequantized again."""
    match value:
        case tfl.Dequantize(tfl.Quantize(source) as quantized) if (array := numbers(source)) is not None:
            if not isinstance(grid := quantized.type.element, UniformType):
                return None
            if grid.axis is not None and array.shape[grid.axis : grid.axis + 1] != (len(grid.scales),):
                return None
            scale, zero = (
                along(np.array(each), grid.axis or 0, array.ndim) for each in (grid.scales, grid.zero_points)
            )
            steps = np.trunc(compact(array) / scale + np.copysign(0.5, compact(array)))
            real = np.asarray((np.clip(steps + zero, *grid.bounds) - zero) * scale, array.dtype)
            return np.broadcast_to(real if array.ndim else real.reshape(()), array.shape)
    return numbers(value) if is_float(value) else None


def along(vector: Array, axis: int, rank: int) -> Array:
    return vector.reshape([-1 if each == axis else 1 for each in range(max(rank, 1))])


def combined(kernel: Kernel, array: Array, other: Array) -> Array | None:
    """`kernel` on two constants, unless that overflows or is too large to be worth a copy. Splats stay splats."""
    if array.size > _MAX_REWRITTEN_WEIGHTS:
        return None
    with np.errstate(all="ignore"):
        result = np.asarray(kernel(compact(array), compact(other)), array.dtype)
    return np.broadcast_to(result, np.broadcast_shapes(array.shape, other.shape)) if np.isfinite(result).all() else None


def is_exact(kernel: Kernel, array: Array, other: Array) -> bool:
    """Whether `kernel` on two constants rounds nothing."""
    a, b = compact(array), compact(other)
    with np.errstate(all="ignore"):
        return np.array_equal(
            np.asarray(kernel(a, b), a.dtype), kernel(a.astype(np.longdouble), b.astype(np.longdouble))
        )


def summed(kernel: Kernel, first: Array, second: Array, scale: float = 0) -> Array | None:
    """The one term that does the work of two in (x + first) + second, unless they cancel or one swallows the other.

    That is no loss if both are small beside the `scale` of x, or beside the sums in other channels.
    """
    if (total := combined(kernel, first, second)) is None or total.dtype.kind in "iu" or not total.size:
        return total
    a, b, rounded = (
        compact(each).astype(np.complex128 if total.dtype.kind == "c" else np.float64)
        for each in (first, second, total)
    )
    cancels = abs(b) > MOST_CANCELLATION * np.maximum(abs(rounded), max(scale, typical(rounded)))
    swallows = (abs(a) > MOST_CANCELLATION * np.maximum(abs(b), max(scale, typical(b)))) & (rounded - a != kernel(0, b))
    return None if cancels.any() or swallows.any() else total


def scaled(kernel: Kernel, array: Array, factors: Array) -> Array | None:
    """`array` multiplied or divided by `factors`, unless an extreme factor makes it underflow or cancels its size."""
    if (result := combined(kernel, array, factors)) is None or result.dtype.kind in "iu":
        return result
    limits = np.finfo(np.float16 if result.dtype == np.float16 else np.float32)
    extreme, sizes = float(limits.max) ** (1 / 8), abs(kernel(np.float64(1), compact(factors).astype(np.complex128)))
    if not (shrinks := (sizes > 0) & (sizes < 1 / extreme)).any() and not (sizes > extreme).any():
        return result
    before, after = abs(compact(array)), abs(compact(result))
    underflows = (before > 0) & (after < limits.tiny) & shrinks
    cancels = shrinks.any() if before.max() > extreme else before.max() < 1 / extreme and (sizes > extreme).any()
    return None if cancels or underflows.any() else result


def typical(array: Array) -> float:
    """The size of the middle element."""
    sizes = np.sort(abs(compact(array)), axis=None)
    return float(sizes[(sizes.size - 1) // 2]) if sizes.size else 0


def rescaled(weights: Value, kernel: Kernel, factors: Array, axis: int) -> Value | None:
    """`weights` multiplied or divided by one of `factors` for each index along `axis`."""
    match weights:
        case tfl.Transpose(source) if (order := permutation(weights)) and axis < len(order):
            inner = rescaled(source, kernel, factors, order[axis])
            return inner and replace(weights, input=inner).typed(weights.type)
        case tfl.Dequantize(tfl.Quantize() as quantized):
            inner = _requantized(quantized, kernel, factors, axis)
            return inner and replace(weights, input=inner).typed(weights.type)
    array = numbers(weights) if is_float(weights) else None
    if array is None or axis >= array.ndim or len(factors) not in (1, array.shape[axis]):
        return None
    result = scaled(kernel, array, along(factors, axis, array.ndim))
    return None if result is None else constant(result, weights.type.element)


def _requantized(op: tfl.Quantize, kernel: Kernel, factors: Array, axis: int) -> Value | None:
    """The scales grow with the weights, so the stored integers stay what they were."""
    grid = op.type.element
    if not isinstance(grid, UniformType) or not (factors > 0).all():
        return None
    if len(compact(factors)) > 1 and (grid.axis != axis or len(factors) != len(grid.scales)):
        return None
    if (source := rescaled(op.input, kernel, factors, axis)) is None:
        return None
    scales = tuple(kernel(np.array(grid.scales), compact(factors).astype(np.float64)).tolist())
    type = op.type.with_element(replace_fields(grid, scales=scales))
    return replace(op, input=source, qtype=type).typed(type)
