"""Generators for the recurrent layers of tfl. Their state starts at zero, as LiteRT's variables do."""

from typing import Any

import numpy as np

from irtool.dialects.tfl import Activation
from irtool.ir import f32
from irtool.semantics.recurrence import GATES
from tools.differential.generators import Draw, Use, fixed, generates


def _weights(draw: Draw, *shape: int) -> Any:
    return draw.tensor(shape, low=-1, high=1)


def _state(*shape: int) -> Any:
    return fixed(np.zeros(shape), f32)


def _sequence(draw: Draw, batch: int, features: int) -> tuple[Any, dict[str, Any]]:
    time, time_major = draw.integer(1, 4), draw.flag()
    shape = (time, batch, features) if time_major else (batch, time, features)
    return _weights(draw, *shape), {"time_major": time_major}


def _activation(draw: Draw) -> dict[str, Any]:
    """With NONE, LiteRT's LSTM kernels multiply by stale scratch space."""
    return {"fused_activation_function": draw.choice(Activation.TANH, Activation.RELU, Activation.RELU6)}


class _LSTM:
    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self.batch, self.features, self.cells, outputs = draw.shape(4, 4, min_size=2)
        self.gates = GATES[draw.flag() :]
        self.projects = draw.flag()
        self.outputs = outputs if self.projects else self.cells
        self.fields = _activation(draw) | {"cell_clip": draw.choice(0, 0.5), "proj_clip": draw.choice(0, 0.25)}

    def per_gate(self, *shape: int, present: bool = True) -> list[Any]:
        return [_weights(self.draw, self.cells, *shape) if present and gate in self.gates else None for gate in GATES]

    def weights(self) -> list[Any]:
        peepholes = self.per_gate(present=self.draw.flag())
        del peepholes[GATES.index("cell")]
        projection = _weights(self.draw, self.outputs, self.cells) if self.projects else None
        bias = _weights(self.draw, self.outputs) if self.projects and self.draw.flag() else None
        return [
            *self.per_gate(self.features),
            *self.per_gate(self.outputs),
            *peepholes,
            *self.per_gate(),
            projection,
            bias,
        ]

    def state(self) -> list[Any]:
        return [_state(self.batch, self.outputs), _state(self.batch, self.cells)]


@generates("tfl", "lstm unidirectional_sequence_lstm")
def lstm(draw: Draw) -> Use:
    layer = _LSTM(draw)
    x, fields = _sequence(draw, layer.batch, layer.features)
    if draw.op_name == "tfl.lstm":
        x, fields = _weights(draw, layer.batch, layer.features), {}
    return Use(x, *layer.weights(), *layer.state(), *layer.per_gate(present=draw.flag()), **layer.fields, **fields)


@generates("tfl", "bidirectional_sequence_lstm")
def bidirectional_lstm(draw: Draw) -> Use:
    layer = _LSTM(draw)
    x, fields = _sequence(draw, layer.batch, layer.features)
    auxiliary = draw.choice(None, _weights(draw, *x.dims))
    weighted = auxiliary is not None and draw.flag()
    extra = [each for _ in range(2) for each in layer.per_gate(layer.features, present=weighted)]
    operands = x, *layer.weights(), *layer.weights(), *layer.state(), *layer.state(), auxiliary, *extra
    return Use(*operands, merge_outputs=False, **layer.fields, **fields)


@generates("tfl", "basic_lstm")
def basic_lstm(draw: Draw) -> Use:
    batch, features, cells = draw.shape(3, 3)
    shapes = (batch, features), (batch, cells), (4 * cells, features + cells), (4 * cells,), (batch, cells)
    return Use(*(_weights(draw, *shape) for shape in shapes))


@generates("tfl", "rnn unidirectional_sequence_rnn bidirectional_sequence_rnn")
def rnn(draw: Draw) -> Use:
    batch, features, units = draw.shape(3, 3)
    x, fields = (_weights(draw, batch, features), {}) if draw.op_name == "tfl.rnn" else _sequence(draw, batch, features)

    def direction() -> list[Any]:
        return [*(_weights(draw, units, *rest) for rest in ([features], [units], [])), _state(batch, units)]

    if "bidirectional" not in draw.op_name:
        return Use(x, *direction(), **fields, **_activation(draw))
    auxiliary = draw.choice(None, _weights(draw, *x.dims))
    extra = [_weights(draw, units, features) for _ in range(2)] if auxiliary and draw.flag() else [None, None]
    if not extra[0] and not fields["time_major"]:
        auxiliary = None  # LiteRT would ignore it, but only in this layout
    return Use(
        x, *direction(), *direction(), auxiliary, *extra, merge_outputs=draw.flag(), **fields, **_activation(draw)
    )


@generates("tfl", "svdf")
def svdf(draw: Draw) -> Use:
    batch, features, units, rank, memory = draw.shape(5, 5)
    weights = _weights(draw, units * rank, features), _weights(draw, units * rank, memory)
    bias, state = draw.choice(None, _weights(draw, units)), _state(batch, memory * units * rank)
    return Use(_weights(draw, batch, features), *weights, bias, state, rank=rank, **_activation(draw))
