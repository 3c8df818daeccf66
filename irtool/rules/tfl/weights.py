"""The ops that compute weights * input + bias, and their constant weights."""

from dataclasses import replace as replace_fields
from typing import TypeGuard

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.ir import Array, Value, replace
from irtool.ir.elements import compact
from irtool.rules.build.tfl import constant
from irtool.rules.constants import scaled
from irtool.rules.query import is_float, numbers, permutation
from irtool.semantics import Kernel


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
