"""Constant shifts and scales, folded into the convolution or fully_connected before or after them."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Constant, Value, replace
from irtool.ir.elements import compact
from irtool.ir.types import broadcasts_into
from irtool.rewrite import rule
from irtool.rules import query, spelling
from irtool.rules.build.tfl import constant, fully_connected, reshape
from irtool.rules.constants import (
    MOST_CANCELLATION,
    MOST_ELEMENTS,
    at_least_typical,
    combined,
    is_exact,
    scaled,
    summed,
)
from irtool.rules.query import is_absent, is_determined, is_plain, numbers, used_once, without_leading_ones
from irtool.rules.tfl.weights import is_affine, real_values, rescaled
from irtool.semantics.window import Padding

_CHANNELS_AT_ONCE = 64
"""So that what is computed of them stays in the processor's cache."""


def _layer(x: Value, bias: Any = (0.5, -1.5)) -> Value:
    return fully_connected(x, [[0.1, 0.2, -0.3], [1.4, -0.5, 0.6]], bias)


@rule(example=lambda x: (tfl.Add(_layer(x), [0.3, 2.0]), tfl.Sub(_layer(x, None), 4)))
def shift_output(op: tfl.Add | tfl.Sub) -> Value | None:
    """(w * x + b) + c -> w * x + (b + c)"""
    if (found := _follows_affine(op)) is None:
        return None
    (producer, shift), kernel = found, type(op).kernel
    if is_absent(producer.bias) and isinstance(producer, tfl.Convolution2D):
        return None  # LiteRT runs no such convolution, and upstream leaves it as it is
    if (bias := _bias(producer)) is None or len(shift) not in (1, len(bias)):
        return None
    if (shifted := summed(kernel, bias, shift)) is None and (weights := real_values(producer.filter)) is not None:
        # How large the sums are, for inputs of about 1.
        scale = np.sqrt(np.square(compact(weights), dtype=np.float64).mean() * weights.size / len(bias))
        shifted = summed(kernel, bias, shift, scale)
    if shifted is None or (not is_exact(kernel, bias, shift) and _has_exact_value(op, producer)):
        return None
    return _absorb(op, producer, bias=constant(shifted, producer.type.element))


@rule(example=lambda x, bias="2xf32": tfl.Add(_layer(x, bias), [0.3, 2.0]))
def shift_computed_bias(op: tfl.Add) -> Value | None:
    """fully_connected(x, w, b) + c -> fully_connected(x, w, b + c), where b is no constant: one row is summed"""
    match _follows_affine(op):
        case tfl.FullyConnected(bias=bias) as producer, shift if not isinstance(bias, Constant | tfl.Dequantize):
            if bias.type.element is op.type.element and bias.type.rank == 1 and len(shift) in (1, bias.type.size):
                return _absorb(op, producer, bias=tfl.Add(bias, shift).typed(bias.type))
    return None


@rule(example=lambda x: (tfl.Mul(_layer(x), [0.3, -2.0]), tfl.Div(_layer(x, None), 3)))
def scale_output(op: tfl.Mul | tfl.Div) -> Value | None:
    """(w * x + b) * c -> (w * c) * x + b * c"""
    if (found := _follows_affine(op)) is None:
        return None
    (producer, factors), kernel = found, type(op).kernel
    if (np.frexp(abs(factors))[0] != 0.5).any() and _has_exact_value(op, producer):
        return None
    bias = producer.bias if is_absent(producer.bias) else rescaled(producer.bias, kernel, factors, 0)
    filter = bias and rescaled(producer.filter, kernel, factors, producer.output_channel_axis)
    return _absorb(op, producer, filter=filter, bias=bias) if filter and bias else None


@rule(example=lambda x: (_layer(tfl.Add(x, [0.3, 2.0, -1])), _layer(tfl.Sub(x, 0.5))))
def shift_input(op: tfl.Conv2D | tfl.DepthwiseConv2D | tfl.FullyConnected) -> Value | None:
    """w * (x + c) + b -> w * x + (w * c + b), where no padding stands in for x + c"""
    source = op.input
    if not isinstance(source, tfl.Add | tfl.Sub) or (shift := _precedes_affine(source, op)) is None:
        return None
    if getattr(op, "padding", Padding.VALID) is not Padding.VALID or is_absent(op.bias) or _has_exact_value(op, op):
        return None
    weights, bias = real_values(op.filter), _bias(op)
    if weights is None or bias is None or bias.shape != weights.shape[op.output_channel_axis :][:1]:
        return None
    if weights.size > MOST_ELEMENTS:
        return None
    others = tuple(axis for axis in range(weights.ndim) if axis != op.output_channel_axis)
    bearable, sums = MOST_CANCELLATION * at_least_typical(bias), np.empty(len(bias))
    for start in range(0, len(bias), _CHANNELS_AT_ONCE):
        some = (*[slice(None)] * op.output_channel_axis, channels := slice(start, start + _CHANNELS_AT_ONCE))
        if (products := combined(np.multiply, weights[some], np.broadcast_to(shift, weights.shape)[some])) is None:
            return None
        # Where x is near -c, the products cancel the new bias. Only an old bias of about their size hides that loss.
        if (np.sqrt(np.square(products, dtype=np.float64).sum(others)) > bearable[channels]).any():
            return None
        sums[channels] = products.sum(others, np.float64)
    if (shifted := combined(type(source).kernel, bias, sums)) is None:
        return None
    return replace(op, input=source.lhs, bias=spelling.weights_after(shift, shifted, op.type.element))


@rule(example=lambda x: (_layer(tfl.Mul(x, [0.3, 2.0, -1])), _layer(tfl.Div(x, 3))))
def scale_input(op: tfl.Conv2D | tfl.DepthwiseConv2D | tfl.TransposeConv | tfl.FullyConnected) -> Value | None:
    """w * (x * c) + b -> (w * c) * x + b"""
    source = op.input
    if not isinstance(source, tfl.Mul | tfl.Div) or (factors := _precedes_affine(source, op)) is None:
        return None
    if (weights := numbers(op.filter)) is None or op.filter.type.element is not op.type.element:
        return None
    if (filter := scaled(kernel := type(source).kernel, weights, factors)) is None:
        return None
    if _has_exact_value(op, op) and not is_exact(kernel, weights, factors):
        return None
    return replace(op, input=source.lhs, filter=spelling.weights_after(factors, filter, op.type.element))


def _has_exact_value(result: Value, op: tfl.Affine) -> bool:
    """Whether `result`, which comes of `op`, may be exact and is needed so."""
    return not query.has_trained_weights(op) and query.must_stay_exact(result)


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
