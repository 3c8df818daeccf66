"""Moves the outliers of a layer's input into its weights, where that lessens the error of rounding both.

    x W^T + b  =  ((x - m) / s) (W s)^T + (b + W m)

The scales are those of SmoothQuant (Xiao et al., 2022), with the exponent that suits each layer best.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Op, f32, insert_before, none
from irtool.quantizer import scales
from irtool.quantizer.engines import Engine
from irtool.quantizer.statistics import has_patches, observe
from irtool.quantizer.trials import Trial
from irtool.quantizer.weights import Weights, bias_of, replace_constant
from irtool.rewrite import contents
from irtool.rules.build.tfl import constant, fused

_SAMPLES, _PATCHES, _CHANNELS = 4, 256, 32
_EXPONENTS = (0.25, 0.5, 0.75, 1.0)
_WIDEST = 32
"""The ratio of the scales is at most this, since a channel that was quiet on a few samples need not stay so."""
_WORTH_FOLDING, _WORTH_AN_OP = 0.9, 0.75
"""What share of the squared error may be left."""


@dataclass(frozen=True)
class Noise:
    """How a layer will be rounded."""

    weight_steps: int
    input_steps: int | None
    """None if its input stays float."""
    is_static: bool = False
    """The input has one range for good, so an op that scaled it would come too late."""
    block: int | None = None


def smooth(
    engine: Engine, trials: Sequence[Trial], found: Sequence[Weights], kept: Collection[Op], noise: Noise
) -> bool:
    """Rewrites the float model, apart from the ops that are `kept`. Tells whether it did."""
    untrained = [each for each in found if each.axis is not None and not scales.is_on_a_grid(each.matrix, 127)]
    free = {each.ops[0] for each in untrained if len(each.uses) == 1 and each.ops[0] not in kept}
    layers = [op for each in untrained if each.is_large or noise.is_static for op in each.ops if has_patches(op)]
    producers = {op: _producer(op, free) for op in layers if op not in kept}
    chosen = [
        op
        for op, producer in producers.items()
        if producer or (isinstance(op, tfl.FullyConnected) and not noise.is_static)
    ]
    if not chosen:
        return False
    statistics, changed = observe(engine, trials, (), chosen, _PATCHES, _SAMPLES), False
    # From the last, since to scale what a layer gives leaves what it takes as it was observed.
    for op in reversed(chosen):
        if (patches := statistics.inputs_of(op)) is not None and len(patches) >= 16:
            assert isinstance(op, tfl.Affine)
            changed |= _smooth(op, producers[op], patches, noise, may_scale=op in free)
    return changed


def _producer(op: Op, free: Collection[Op]) -> tfl.Affine | None:
    """The layer whose weights can scale the input of `op`, channel by channel and at no cost."""
    x = op.operands[0]
    if (
        isinstance(x, tfl.Pad)
        and x.has_one_use
        and x.input.type.shape
        and x.type.shape
        and x.input.type.shape[-1] == x.type.shape[-1]
    ):
        x = x.input
    if op not in free or not isinstance(x, tfl.Affine) or x not in free or not x.has_one_use or bias_of(x) is None:
        return None
    return x if x.fused_activation_function in (tfl.Activation.NONE, tfl.Activation.RELU) else None


def _smooth(op: tfl.Affine, producer: tfl.Affine | None, patches: Array, noise: Noise, *, may_scale: bool) -> bool:
    filter, channels = contents(op.filter), patches.shape[-1]
    if filter is None or filter.shape[-1] != channels or (op.input.type.shape or (None,))[-1] != channels:
        return False
    x = patches[:, patches.shape[1] // 2].astype(np.float64)
    some = filter[:: max(len(filter) // _CHANNELS, 1)].astype(np.float64)
    some = some.reshape(len(some), -1, channels)

    def error(shift: Array | float, scale: Array) -> float:
        return _squared_error((x - shift) / scale, some * scale, noise, isinstance(op, tfl.DepthwiseConv2D))

    shift, scale = None, np.ones(channels)
    least = error(0, scale)
    may_shift = isinstance(op, tfl.FullyConnected) and not noise.is_static and bias_of(op) is not None
    if may_shift and (centered := error(x.mean(0), scale)) < _WORTH_AN_OP * least:
        shift, least = x.mean(0), centered
    offset = 0 if shift is None else shift
    candidates = _scales(x - offset, some) if may_scale else []
    best = min(candidates, key=lambda each: error(offset, each), default=scale)
    is_scaled = error(offset, best) < (_WORTH_FOLDING if producer else _WORTH_AN_OP) * least
    if shift is not None:
        _set(op, "bias", bias_of(op) + filter @ shift.astype(np.float32))
    if is_scaled:
        scale = best.astype(np.float32)
        _set(op, "filter", filter * scale)
        if producer:
            _divide_result(producer, scale)
        else:
            _precede(op, tfl.Mul, 1 / scale)
    if shift is not None:
        _precede(op, tfl.Sub, shift / scale)
    return is_scaled or shift is not None


def _scales(x: Array, filter: Array) -> list[Array]:
    def floored(sizes: Array) -> Array:
        return np.maximum(sizes, max(np.median(sizes) / 4, sizes.max() * 1e-4, 1e-20))

    inputs, weights = floored(np.abs(x).max(0)), floored(np.abs(filter).max((0, 1)))
    found = [inputs**exponent / weights ** (1 - exponent) for exponent in _EXPONENTS] + [inputs**0.25, inputs**0.5]
    return [np.clip(each / np.median(each), _WIDEST**-0.5, _WIDEST**2) for each in found]


def _squared_error(x: Array, filter: Array, noise: Noise, is_depthwise: bool) -> float:
    """Of the layer's result, up to a factor, if the errors of rounding are uniform and independent."""
    variances, magnitudes = x.var(0), np.abs(filter)
    if is_depthwise:
        reaches = magnitudes.max(1, keepdims=True)
    elif noise.block and filter.shape[1] == 1 and filter.shape[2] % noise.block == 0:
        reaches = magnitudes.reshape(len(filter), 1, -1, noise.block).max(3).repeat(noise.block, 2)
    else:
        reaches = magnitudes.max((1, 2), keepdims=True)
    of_weights = (np.square(2 * reaches / noise.weight_steps) * variances).sum() * filter.shape[1]
    if noise.input_steps is None:
        return float(of_weights)
    along = None if noise.is_static or is_depthwise else 1
    spans = x.max(along, initial=0) - x.min(along, initial=0)
    # A zero stays exact.
    of_input = np.mean(np.square(spans / noise.input_steps)) * (np.square(filter) * np.mean(x != 0, 0)).sum()
    return float(of_weights + of_input)


def _divide_result(op: tfl.Affine, scale: Array) -> None:
    filter, bias = contents(op.filter), bias_of(op)
    assert filter is not None and bias is not None
    _set(
        op,
        "filter",
        filter / scale.reshape([-1 if axis == op.output_channel_axis else 1 for axis in range(filter.ndim)]),
    )
    if op.bias.type is not none:
        _set(op, "bias", bias / scale)


def _precede(op: tfl.Affine, kind: type[tfl.Mul] | type[tfl.Sub], operand: Array) -> None:
    made = kind(op.input, constant(operand, f32), **fused(tfl.Activation.NONE))
    op.set_operand(0, insert_before(op, made.typed(op.input.type)))


def _set(op: tfl.Affine, field: str, values: Array) -> None:
    (position,) = op.operand_positions(field)
    replace_constant(op, position, constant(values, f32))
