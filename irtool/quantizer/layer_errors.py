"""How far each layer of a quantized function is from the float one that it was made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.calibration import as_arguments
from irtool.analysis.interpreter import interpret
from irtool.analysis.names import tensor_name, value_names
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.ir import Array, Constant, Effects, Op, Type, Value, f32
from irtool.ir.locations import FileLocation
from irtool.progress import progress
from irtool.quantizer.bench import Bench
from irtool.quantizer.building import Built
from irtool.quantizer.harm import Known, can_be_disturbed, harms
from irtool.quantizer.trials import LEAST_SIGNAL, Trial
from irtool.semantics import Tensor, TensorOp

_WORK_OF_COMPARING, _WORK_OF_WEIGHING = 3e10, 2e12
_MOST_SAMPLES = 32


@dataclass(frozen=True)
class LayerError:
    name: str
    """That of its tensor in the float model, or else of its value, or the line that it was lowered from."""
    op: str
    element: str
    relative: float
    """The RMS of the difference from the float model's value, over the RMS of that value."""
    own: float | None
    """The same when this layer alone is quantized, and gets the float model's inputs."""
    rms: float
    greatest: float
    harm: float | None = None
    """The relative RMS error of the worst output when this layer alone is quantized."""


@dataclass
class _Difference:
    count: int = 0
    squares: float = 0
    signal: float = 0
    greatest: float = 0

    def add(self, expected: Tensor, actual: Tensor) -> None:
        """Elements that are not finite in the float model, as those of a mask, are left out."""
        wanted, got = expected.data.astype(np.float64), _converted(actual, f32).data
        finite = np.isfinite(wanted)
        errors = np.abs(wanted[finite] - got[finite]) if got.shape == wanted.shape else np.array([np.inf])
        errors = np.nan_to_num(errors, nan=np.inf, posinf=np.inf)
        self.count += errors.size
        self.squares += float(errors @ errors)
        self.signal += float(np.square(wanted[finite]).sum())
        self.greatest = float(errors.max(initial=self.greatest))

    @property
    def relative(self) -> float:
        return math.sqrt(self.squares / max(self.signal, max(self.count, 1) * LEAST_SIGNAL**2))


@dataclass
class _Layer:
    result: Value
    total: _Difference = field(default_factory=_Difference)
    own: _Difference = field(default_factory=_Difference)


def layer_errors(bench: Bench, built: Built) -> list[LayerError]:
    """A row for each float result of the signatures' own ops, the most harmful first."""
    rows = [row for trial in bench.trials for row in _rows(bench, built, trial)]
    return sorted(rows, key=lambda row: (-(row.harm or 0), -row.relative))


def _rows(bench: Bench, built: Built, trial: Trial) -> list[LayerError]:
    original, quantized = trial.function, built.functions[trial.function]
    pairs = {op: source for op, source in built.origins.items() if source.parent_op is original}
    layers: dict[Value, _Layer] = {}
    for index in progress(trial.affordable(trial.compared[:_MOST_SAMPLES], _WORK_OF_COMPARING), "comparing"):
        arguments = as_arguments(original, trial.samples[index])
        expected, actual = _values(original, arguments), _values(quantized, arguments)
        for op, source in pairs.items():
            alone = _run_alone(op, source, expected.__getitem__)
            for result, reference in zip(op.results, source.results, strict=True):
                if reference.type.element is f32:
                    layer = layers.setdefault(reference, _Layer(result))
                    layer.total.add(expected[reference], actual[result])
                    if alone:
                        layer.own.add(expected[reference], Tensor.of(alone[reference], f32))
    weighed = {source: op for op, source in pairs.items() if can_be_disturbed(source, trial) and _is_pure(op)}
    indices = trial.affordable(trial.compared[:8], _WORK_OF_WEIGHING / max(len(weighed), 1))
    changes = {source: partial(_run_alone, op, source) for source, op in weighed.items()}
    found = harms(bench.engine, trial, indices, list(weighed), changes)
    harm = {x: math.sqrt(squares.max(initial=0)) for source, squares in found.items() for x in source.results}
    names = value_names(original)
    return [_row(tensor_name(x) or names.get(x) or _place(x), layer, harm.get(x)) for x, layer in layers.items()]


def _place(value: Value) -> str:
    written = value.defining_op and value.defining_op.location.written
    return f"line {written.line}" if isinstance(written, FileLocation) else ""


def _row(name: str, layer: _Layer, harm: float | None) -> LayerError:
    total, op, element = layer.total, layer.result.defining_op, layer.result.type.element
    assert op
    stored = str(element.storage if isinstance(element, UniformType) else element)
    own, rms = layer.own.relative if layer.own.count else None, math.sqrt(total.squares / max(total.count, 1))
    return LayerError(name, op.op_name, stored, total.relative, own, rms, total.greatest, harm)


def _values(function: Func, arguments: Sequence[Tensor]) -> dict[Value, Tensor]:
    values: dict[Value, Tensor] = {}
    elements = [type.element for type in function.function_type.inputs]
    interpret(function, list(map(_converted, arguments, elements)), values.__setitem__)
    return values


def _is_pure(op: Op) -> bool:
    return isinstance(op, TensorOp) and not op.regions and op.side_effects() is Effects.NONE


def _run_alone(op: Op, source: Op, known: Known) -> dict[Value, Array]:
    """The float results of `source` as `op` gives them, with its own weights but the float model's other operands."""
    if not _is_pure(op):
        return {}
    operands = [
        _stored(x) if isinstance(given, Constant) else _converted(known(given), x.type.element)
        for x, given in zip(op.operands, source.operands, strict=True)
    ]
    results = zip(source.results, op.evaluate(operands), strict=False)  # type: ignore[attr-defined]
    return {value: _converted(tensor, f32).data for value, tensor in results if value.type.element is f32}


def _stored(value: Value) -> Tensor:
    """A constant, or one that is converted when the model runs."""
    if isinstance(value, Constant):
        return Tensor.of_value(value)
    assert isinstance(value, TensorOp)
    return value.evaluate(list(map(_stored, value.operands)))[0]


def _converted(x: Tensor, element: Type) -> Tensor:
    if x.element is element:
        return x
    real: Any = x.element.real(x.data) if isinstance(x.element, UniformType) else x.data
    return Tensor.of(element.stored(real) if isinstance(element, UniformType) else real, element)
