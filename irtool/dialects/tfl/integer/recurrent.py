"""Recurrent layers on integers: 8-bit activations, with gates and cells in 16 bits."""

import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.integer import hybrid
from irtool.dialects.tfl.integer.kernel import (
    centered,
    raw,
    require_kinds,
    require_symmetric,
    scale,
    store,
    wide_scale,
    zero_point,
)
from irtool.dialects.tfl.integer.weights import exact_sums, with_bias
from irtool.dialects.tfl.on_integers import kernel
from irtool.ir import f32
from irtool.semantics import Tensor
from irtool.semantics.contraction import dense
from irtool.semantics.fixed_point import (
    Multiplier,
    divide_half_away,
    divide_toward_zero,
    multiply,
    saturate,
    shift_half_away,
    shift_half_up,
)
from irtool.semantics.fixed_point_functions import inverse_square_root, logistic, tanh
from irtool.semantics.recurrence import bias_of
from irtool.semantics.state import run_state
from irtool.symbolic import NotKnown

_GATE_BITS = 3
"""The integer bits of what a gate's activation takes."""


@kernel.register
def _rnn(op: tfl.Recurrent, *operands: Tensor | None) -> Any:
    return hybrid.recurrent(op, *operands)


@kernel.register
def _svdf(op: tfl.SVDF, x: Tensor, feature: Tensor, time: Tensor, bias: Tensor | None, state: Tensor) -> Any:
    """The runtime demands the activation RELU here, and applies none."""
    if x.element is f32:
        return hybrid.recurrent(op, x, feature, time, bias, state)
    require_kinds(op, "qi8,qi8,qi16,qi16>qi8", x, feature, time, state)
    require_symmetric(state)
    past = run_state().get(op, raw(state)).reshape(len(x.data), *time.data.shape)
    latest = Multiplier.of(wide_scale(x) * wide_scale(feature) / wide_scale(state)).times(
        exact_sums(dense, centered(x), feature)
    )
    run_state()[op] = past = np.concatenate([past[..., 1:], saturate(latest, 16)[..., None]], -1)
    sums = with_bias((past * time.data).sum(-1).reshape(len(past), -1, op.rank).sum(-1), bias)
    return store(op, Multiplier.of(wide_scale(state) * wide_scale(time) / wide_scale(op)).times(sums), (None, None))


@kernel.register
def _basic_lstm(op: tfl.BasicLSTM, x: Tensor, hidden: Tensor, weights: Tensor, bias: Tensor, cell: Tensor) -> Any:
    require_kinds(op, "qu8,qu8,qu8,qi32,qi16>qu8", x, hidden, weights, bias, cell)
    if abs(math.log2(scale(cell)) + 11) > 1e-3 or {zero_point(each) for each in (x, hidden, op)} != {128}:
        raise NotKnown("its kernel needs a cell of the scale 1/2048, and activations with the zero point 128")
    joined = np.concatenate([raw(x), raw(hidden)], 1)
    sums = with_bias(exact_sums(dense, joined - 128, weights), bias)
    mantissa, exponent = Multiplier.of(wide_scale(bias) * 4096)
    gates = saturate(shift_half_up(multiply(sums << max(exponent, 0), mantissa), max(-exponent, 0)), 16)
    admit, _, forget, output = np.split(logistic(gates, _GATE_BITS), 4, 1)
    admitted = multiply(admit, tanh(np.split(gates, 4, 1)[1], _GATE_BITS), 16)
    state = saturate(shift_half_away(admitted, 4) + multiply(forget, raw(cell), 16), 16)
    return [saturate(shift_half_away(multiply(output, tanh(state, 4), 16), 8), 8) + 128, state, joined, gates]


class _LSTM:
    def __init__(self, op: tfl.FullLSTM, given: dict[str, Tensor]) -> None:
        self.op, self.given = op, given
        self.input, self.hidden, self.cell = given["input"], given["input_activation_state"], given["input_cell_state"]
        require_kinds(op, "qi8,qi8,qi8,qi16>qi8", self.input, given["input_to_cell_weights"], self.hidden, self.cell)
        self.cell_bits = 15 + round(math.log2(scale(self.cell)))
        if abs(math.log2(scale(self.cell)) + 15 - self.cell_bits) > 1e-3 or not 0 <= self.cell_bits <= 6:
            raise NotKnown("its kernel needs a cell whose scale is a power of two from 2^-15 to 2^-9")
        if op.fused_activation_function is not tfl.Activation.TANH or getattr(op, "diagonal_recurrent_tensors", None):
            raise NotKnown("its integer kernel has only the activation TANH, and takes no diagonal weights")

    def intermediate(self, name: str) -> Tensor:
        if (type := getattr(self.op, f"{name}_intermediate")) is None:
            raise NotKnown(f"its integer kernel needs the scale in '{name}_intermediate'")
        return Tensor(type.element, ())

    def gate(self, name: str, x: Any, hidden: Any, cell: Any) -> Any:
        """What the gate's activation takes. Each term is rescaled and saturated by itself."""
        gain, bias = map(self.given.get, (f"{name}_layer_norm_coefficients", bias_of(name)))
        step = scale(self.intermediate(f"input_to_{name}")) if gain else np.float32(2.0 ** (_GATE_BITS - 15))
        total: Any = 0
        for source, values, like in (("input", x, self.input), ("recurrent", hidden, self.hidden)):
            weights = self.given[f"{source}_to_{name}_weights"]
            sums = exact_sums(dense, values - zero_point(like), weights)
            sums = with_bias(sums, bias) if source == "input" and not gain else sums
            total = saturate(total + Multiplier.of(scale(weights) * scale(like) / step).times(sums), 16)
        if peephole := self.given.get(f"cell_to_{name}_weights"):
            factor = Multiplier.of(np.float32(2.0 ** (self.cell_bits - 15)) * scale(peephole) / step)
            total = saturate(total + factor.times(cell * peephole.data), 16)
        return _normalize(total, gain, bias) if gain else total

    def step(self, x: Any, hidden: Any, cell: Any) -> tuple[Any, Any]:
        def opening(name: str) -> Any:
            return logistic(self.gate(name, x, hidden, cell), _GATE_BITS)

        forget = opening("forget")
        admit = opening("input") if "input_to_input_weights" in self.given else 32767 - forget
        admitted = shift_half_away(admit * tanh(self.gate("cell", x, hidden, cell), _GATE_BITS), 15 + self.cell_bits)
        cell = _clipped(shift_half_away(forget * cell, 15) + admitted, self.op.cell_clip, self.cell)
        inner = self.intermediate("effective_hidden_scale")
        factor = Multiplier.of(np.float32(2.0**-30 / wide_scale(inner)))
        steps, zero = factor.times(opening("output") * tanh(cell, self.cell_bits)), zero_point(inner)
        if not (projection := self.given.get("projection_weights")):
            return saturate(steps + zero, 8), cell
        # Before a projection, the runtime saturates around the negative of the zero point.
        sums = with_bias(
            exact_sums(dense, saturate(steps - zero, 8) + zero, projection), self.given.get("projection_bias")
        )
        steps = Multiplier.of(scale(projection) * scale(inner) / scale(self.hidden)).times(sums)
        return _clipped(steps + zero_point(self.hidden), self.op.proj_clip, self.hidden), cell


def _clipped(stored: Any, limit: float, like: Tensor) -> Any:
    """The runtime limits the stored values, whatever their zero point."""
    stored, steps = saturate(stored, width := 8 * like.data.itemsize), int(saturate(limit / scale(like), width))
    return np.clip(stored, -steps, steps) if steps else stored


def _normalize(x: Any, gain: Tensor, bias: Tensor | None) -> Any:
    """Each row to a mean of 0 and a variance of 1, with ten bits after the point, and then to a gate's scale."""
    count = x.shape[1]
    mean = divide_toward_zero(x.sum(1, keepdims=True) << 10, count)
    variance = ((x * x).sum(1, keepdims=True) * ((1 << 20) // count) - mean * mean) >> 20
    variance = np.where(variance < 1, max(1, int(10000 * scale(gain))), variance)
    sums = with_bias(inverse_square_root(variance).times((x << 10) - mean) * gain.data, bias)
    return saturate(Multiplier.of(scale(gain)).shifted(15 - _GATE_BITS).times(divide_half_away(sums, 1 << 10)), 16)


@kernel.register
def _lstm(op: tfl.FullLSTM, x: Tensor, *others: Tensor | None) -> Any:
    if x.element is f32:
        return hybrid.recurrent(op, x, *others)
    named = zip(op.signature.operands, (x, *others), strict=True)
    lstm = _LSTM(op, {field.name: tensor for field, tensor in named if tensor})
    time_axis = 0 if getattr(op, "time_major", True) else 1
    moments = raw(x)[None] if x.rank == 2 else raw(x).swapaxes(0, time_axis)
    first = [raw(each).reshape(moments.shape[1], -1) for each in (lstm.hidden, lstm.cell)]
    state = run_state().get(op, first)
    outputs = np.empty((len(moments), *first[0].shape), np.int64)
    for moment, rows in enumerate(moments):
        run_state()[op] = state = lstm.step(rows, *state)
        outputs[moment] = state[0]
    return outputs[0] if x.rank == 2 else outputs.swapaxes(0, time_axis)
