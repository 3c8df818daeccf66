"""Recurrent cells, and the loop that runs one over a sequence."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.records import record
from irtool.semantics.elementwise import same_shape
from irtool.semantics.kernels import logistic
from irtool.semantics.requirements import count_multiply_accumulates, divide_evenly, unify
from irtool.semantics.tensor import Dims, Kernel, ShapeError, Tensor, derive, product
from irtool.symbolic import Dim

Weights = Mapping[str, Tensor]
"""By name. One that is absent has no entry."""

_Arrays = Mapping[str, Array]
_Step = Callable[..., tuple[Array, ...]]
"""(weights, input, *state) -> (output, *state)"""

GATES = ("input", "forget", "cell", "output")


def _scan(
    step: _Step, x: Tensor, width: Dim, weights: Weights, state: Sequence[Tensor], shapes: Sequence[Dims]
) -> list[Tensor]:
    """The outputs [time, batch, width] for `x` [time, batch, features], then the last state, which has `shapes`."""
    time, batch, _ = x.dims
    count_multiply_accumulates(time * batch * sum(w.size for w in weights.values() if len(w.shape or ()) == 2))
    for given, shape in zip(state, shapes, strict=True):
        if given.shape is not None:
            unify(given.size, product(shape), "the sizes of the state and of its cells")
    results: list[Any] = [(time, batch, width), *shapes]

    @cache
    def run() -> list[Array]:
        arrays, outputs = {name: each.data for name, each in weights.items()}, np.empty(results[0], x.data.dtype)
        carried = [each.data.reshape(shape) for each, shape in zip(state, results[1:], strict=True)]
        for moment, row in enumerate(x.data):
            outputs[moment], *carried = step(arrays, row, *carried)
        return [outputs, *carried]

    def result(position: int) -> Tensor:
        return derive(x.element, results[position], lambda *_: run()[position], x, *state, *weights.values())

    return [result(position) for position in range(len(results))]


def _measure(weights: Weights, shapes: Mapping[str, Sequence[str]], **sizes: Dim) -> dict[str, Dim]:
    """The named sizes, of which `shapes` lists those of each weight."""
    for name, weight in weights.items():
        for size, dim in zip(shapes[name], weight.with_rank(len(shapes[name]), f"'{name}'").dims, strict=True):
            sizes[size] = unify(sizes.get(size, dim), dim, f"the {size} of '{name}' and of the other operands")
    return sizes


@record
class LSTMCell:
    """Its weights are named as the operands of `tfl.lstm` are. With none for the input gate, that is 1 - forget."""

    activation: Kernel
    cell_clip: float = 0
    projection_clip: float = 0
    diagonal: bool = False
    """The recurrent weights are vectors, which stand for diagonal matrices."""

    def scan(self, x: Tensor, weights: Weights, hidden: Tensor, cell: Tensor) -> list[Tensor]:
        for gate in GATES[1:] if "input_to_input_weights" not in weights else GATES:
            for name in (f"input_to_{gate}_weights", f"recurrent_to_{gate}_weights", bias_of(gate)):
                if name not in weights:
                    raise ShapeError(f"needs '{name}', but it is none")
        outputs = "outputs" if "projection_weights" in weights else "cells"
        shapes: dict[str, Sequence[str]] = {"projection_weights": (outputs, "cells"), "projection_bias": (outputs,)}
        for gate in GATES:
            shapes[f"input_to_{gate}_weights"] = "cells", "features"
            shapes[f"recurrent_to_{gate}_weights"] = ("cells",) if self.diagonal else ("cells", outputs)
            for name in (f"cell_to_{gate}_weights", f"{gate}_layer_norm_coefficients", bias_of(gate)):
                shapes[name] = ("cells",)
        _, batch, features = x.dims
        sizes = _measure(weights, shapes, features=features)
        state_shapes = (batch, sizes[outputs]), (batch, sizes["cells"])
        return _scan(self._step, x, sizes[outputs], weights, (hidden, cell), state_shapes)

    def _step(self, weights: _Arrays, x: Array, hidden: Array, cell: Array) -> tuple[Array, ...]:
        def gate(name: str) -> Any:
            recurrent = weights[f"recurrent_to_{name}_weights"]
            total = x @ weights[f"input_to_{name}_weights"].T
            total += hidden * recurrent if self.diagonal else hidden @ recurrent.T
            if (peephole := weights.get(f"cell_to_{name}_weights")) is not None:
                total += cell * peephole
            if (gain := weights.get(f"{name}_layer_norm_coefficients")) is not None:
                total = (total - total.mean(1, keepdims=True)) / np.sqrt(total.var(1, keepdims=True) + 1e-8) * gain
            return total + weights[bias_of(name)]

        forget = logistic(gate("forget"))
        admit = logistic(gate("input")) if "input_to_input_weights" in weights else 1 - forget
        cell = _clipped(forget * cell + admit * self.activation(gate("cell")), self.cell_clip)
        output = logistic(gate("output")) * self.activation(cell)
        if (projection := weights.get("projection_weights")) is not None:
            output = _clipped(output @ projection.T + weights.get("projection_bias", 0), self.projection_clip)
        return output, output, cell


def bias_of(gate: str) -> str:
    return "cell_bias" if gate == "cell" else f"{gate}_gate_bias"


def _clipped(array: Array, limit: float) -> Array:
    return np.clip(array, -limit, limit) if limit > 0 else array


def packed_lstm_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next output and cell, from the sums for the input gate, the cell, and the forget and output gates."""
    batch, width = gates.dims
    shape = same_shape([cell.shape, (batch, divide_evenly(width, 4, "the number of gates"))], "the state and a gate")

    def next_cell(sums: Array, last: Array) -> Any:
        admit, candidate, forget, _ = np.split(sums, 4, 1)
        return logistic(admit) * np.tanh(candidate) + logistic(forget) * last

    cell = derive(cell.element, shape, next_cell, gates, cell)
    return derive(
        gates.element, shape, lambda sums, c: logistic(np.split(sums, 4, 1)[3]) * np.tanh(c), gates, cell
    ), cell


def rnn(x: Tensor, weights: Weights, hidden: Tensor, activation: Kernel) -> list[Tensor]:
    """The weights are `input`, `recurrent` and `bias`."""
    _, batch, features = x.dims
    shapes = {"input": ("units", "features"), "recurrent": ("units", "units"), "bias": ("units",)}
    units = _measure(weights, shapes, features=features)["units"]

    def step(arrays: _Arrays, row: Array, last: Array) -> tuple[Array, ...]:
        output = activation(row @ arrays["input"].T + last @ arrays["recurrent"].T + arrays["bias"])
        return output, output

    return _scan(step, x, units, weights, [hidden], [(batch, units)])


def svdf(x: Tensor, weights: Weights, memory: Tensor, rank: int, activation: Kernel) -> list[Tensor]:
    """Each unit sums `rank` filters over the latest features. The weights are `feature`, `time` and maybe `bias`."""
    _, batch, features = x.dims
    shapes = {"feature": ("filters", "features"), "time": ("filters", "memory"), "bias": ("units",)}
    sizes = _measure(weights, shapes, features=features)
    if rank < 1:
        raise ShapeError(f"needs a positive rank, but has {rank}")
    units: Any = divide_evenly(sizes["filters"], rank, "the number of filters")
    units = unify(units, sizes.get("units", units), "the number of units and the bias's length")

    def step(arrays: _Arrays, row: Array, past: Array) -> tuple[Array, ...]:
        past = np.concatenate([past, (row @ arrays["feature"].T)[..., None]], -1)[..., 1:]
        sums = (past * arrays["time"]).sum(-1).reshape(len(row), units, rank).sum(-1)
        return activation(sums + arrays.get("bias", 0)), past

    return _scan(step, x, units, weights, [memory], [(batch, sizes["filters"], sizes["memory"])])
