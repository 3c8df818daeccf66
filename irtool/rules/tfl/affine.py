"""Constant shifts and scales, folded into the convolution or fully_connected before or after them."""

import math

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Constant, Value, replace
from irtool.ir.elements import compact
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, pseudo_constant, reshape
from irtool.rules.query import (
    broadcasts_into,
    has_trained_weights,
    is_absent,
    is_determined,
    is_plain,
    must_stay_exact,
    numbers,
    used_once,
    without_leading_ones,
)
from irtool.rules.tfl.weights import (
    MOST_CANCELLATION,
    combined,
    is_affine,
    is_exact,
    real_values,
    rescaled,
    scaled,
    summed,
    typical,
)
from irtool.semantics import Kernel
from irtool.semantics.window import Padding


@rule
def shift_output(op: tfl.Add | tfl.Sub) -> Value | None:
    """(w * x + b) + c -> w * x + (b + c)"""
    if (found := _follows_affine(op)) is None:
        return None
    producer, shift = found
    if is_absent(producer.bias) and isinstance(producer, tfl.Convolution2D):
        return None  # LiteRT runs no such convolution, and upstream leaves it as it is
    if (bias := _bias(producer)) is None or len(shift) not in (1, len(bias)):
        return None
    kernel, weights = type(op).kernel, real_values(producer.filter)
    if (shifted := summed(kernel, bias, shift)) is None and weights is not None:
        shifted = summed(kernel, bias, shift, scale=_output_scale(weights, len(bias)))
    if shifted is None or not (is_exact(kernel, bias, shift) or _may_round(op, producer)):
        return None
    return _absorb(op, producer, bias=constant(shifted, producer.type.element))


@rule
def shift_computed_bias(op: tfl.Add) -> Value | None:
    """fully_connected(x, w, b) + c -> fully_connected(x, w, b + c), where b is no constant: one row is summed"""
    if (found := _follows_affine(op)) is None:
        return None
    producer, shift = found
    bias = producer.bias
    if not isinstance(producer, tfl.FullyConnected) or isinstance(bias, Constant | tfl.Dequantize):
        return None
    if bias.type.element is not op.type.element or bias.type.rank != 1 or len(shift) not in (1, bias.type.size):
        return None
    shifted = tfl.Add(bias, constant(shift, op.type.element), fused_activation_function=tfl.Activation.NONE)
    return _absorb(op, producer, bias=shifted.typed(bias.type))


@rule
def scale_output(op: tfl.Mul | tfl.Div) -> Value | None:
    """(w * x + b) * c -> (w * c) * x + b * c"""
    if (found := _follows_affine(op)) is None:
        return None
    (producer, factors), kernel = found, type(op).kernel
    if not _may_round(op, producer) and not _scales_exactly(kernel, factors, producer.filter, producer.bias):
        return None
    bias = producer.bias if is_absent(producer.bias) else rescaled(producer.bias, kernel, factors, 0)
    filter = bias and rescaled(producer.filter, kernel, factors, producer.output_channel_axis)
    return _absorb(op, producer, filter=filter, bias=bias) if filter and bias else None


@rule
def shift_input(op: tfl.Conv2D | tfl.DepthwiseConv2D | tfl.FullyConnected) -> Value | None:
    """w * (x + c) + b -> w * x + (w * c + b), where no padding stands in for x + c"""
    source = op.input
    if not isinstance(source, tfl.Add | tfl.Sub) or (shift := _precedes_affine(source, op)) is None:
        return None
    if getattr(op, "padding", Padding.VALID) is not Padding.VALID or (len(shift) > 1 and is_absent(op.bias)):
        return None
    weights, bias = real_values(op.filter), _bias(op)
    if weights is None or bias is None or (products := combined(np.multiply, weights, shift)) is None:
        return None
    others = tuple(axis for axis in range(weights.ndim) if axis != op.output_channel_axis)
    sums = products.sum(others, np.float64)
    if sums.shape != bias.shape or (shifted := combined(type(source).kernel, bias, sums)) is None:
        return None
    # Where x is near -c the products cancel the new bias. Only a bias of their size hides what that loses.
    if (
        np.sqrt(np.square(products, dtype=np.float64).sum(others))
        > MOST_CANCELLATION * np.maximum(abs(bias), typical(bias))
    ).any():
        return None
    if not (is_exact(np.multiply, weights, shift) and is_exact(type(source).kernel, bias, sums)) and not _may_round(
        op, op
    ):
        return None
    spelled = pseudo_constant if len(shift) == 1 else constant
    return replace(op, input=source.lhs, bias=spelled(shifted, op.type.element))


@rule
def scale_input(
    op: tfl.Conv2D | tfl.DepthwiseConv2D | tfl.TransposeConv | tfl.FullyConnected, spare_fully_connected: bool = False
) -> Value | None:
    """w * (x * c) + b -> (w * c) * x + b"""
    source = op.input
    if not isinstance(source, tfl.Mul | tfl.Div) or (factors := _precedes_affine(source, op)) is None:
        return None
    if (spare_fully_connected and isinstance(op, tfl.FullyConnected)) or (weights := numbers(op.filter)) is None:
        return None
    if op.filter.type.element is not op.type.element:
        return None
    if (filter := scaled(kernel := type(source).kernel, weights, factors)) is None:
        return None
    if not _may_round(op, op) and not is_exact(kernel, weights, factors):
        return None
    spelled = pseudo_constant if len(factors) == 1 else constant
    return replace(op, input=source.lhs, filter=spelled(filter, op.type.element))


def _may_round(result: Value, op: tfl.Affine) -> bool:
    """Whether `result`, which comes of `op`, has no exact value to lose."""
    return has_trained_weights(op) or not must_stay_exact(result)


def _scales_exactly(kernel: Kernel, factors: Array, *constants: Value) -> bool:
    """Whether each element would, by whichever of the factors."""
    arrays = [real_values(each) for each in constants if not is_absent(each)]
    return all(
        each is not None and is_exact(kernel, np.unique(compact(each))[:, None], np.unique(factors)) for each in arrays
    )


def _output_scale(weights: Array, channels: int) -> float:
    """How large the sums are, for inputs of about 1."""
    return float(
        np.linalg.norm(compact(weights).ravel()) * math.sqrt(weights.size / max(compact(weights).size * channels, 1))
    )


def _follows_affine(op: tfl.Arithmetic) -> tuple[tfl.Affine, Array] | None:
    """The op that `op` could be folded into, and `op`'s constant as a vector along its channels."""
    producer = op.lhs
    if not is_affine(producer) or not is_plain(producer, tfl.Affine) or not used_once(producer):
        return None
    if (array := real_values(op.rhs)) is None:
        return None
    shape = producer.type.shape
    if not broadcasts_into(without_leading_ones(array.shape), shape):
        return None
    if array.ndim > len(shape or ()) and not (shape and is_determined(op.type.shape)):
        return None
    return None if (vector := _vector(array)) is None else (producer, vector)


def _precedes_affine(source: tfl.Arithmetic, op: tfl.Affine) -> Array | None:
    """The constant of `source` as a vector along the filter's last axis, which meets the input's channels."""
    array = numbers(source.rhs)
    if array is None or not is_affine(op) or not is_plain(source, tfl.Arithmetic) or not op.filter.type.shape:
        return None
    if source.type.element is not op.type.element or not broadcasts_into(array.shape, source.lhs.type.shape):
        return None
    fits = array.size == 1 or array.size == array.shape[-1] == op.filter.type.shape[-1]
    return array.reshape(-1) if fits else None


def _vector(array: Array) -> Array | None:
    """The row of a constant that is stored as one row."""
    array = np.atleast_1d(array)
    stored = compact(array)
    return array[(0,) * (array.ndim - 1)] if array.size and stored.size == stored.shape[-1] else None


def _bias(op: tfl.Affine) -> Array | None:
    """The constant bias, with an element for each channel."""
    channels = op.type.shape[-1] if op.type.shape else None
    if is_absent(op.bias):
        return None if channels is None else np.broadcast_to(np.zeros((), op.type.element.dtype), channels)
    array = numbers(op.bias) if op.bias.type.element is op.type.element else None
    if array is None or (bias := _vector(array)) is None:
        return None
    return np.broadcast_to(bias, channels) if len(bias) == 1 and channels else bias


def _absorb(op: tfl.Arithmetic, producer: tfl.Affine, **operands: Value) -> Value:
    fused = replace(producer, fused_activation_function=op.fused_activation_function, **operands)
    if op.type.shape and producer.type.shape and len(op.type.shape) > len(producer.type.shape):
        return reshape(fused.typed(producer.type), op.type.shape)
    return fused
