"""How far each layer of a quantized function is from the float one that it was made of."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.calibration import Samples, as_arguments
from irtool.analysis.interpreter import interpret
from irtool.analysis.names import tensor_name, value_names
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.ir import Constant, Effects, Op, Type, Value, clone, f32
from irtool.ir.locations import FileLocation
from irtool.progress import progress
from irtool.semantics import Tensor, TensorOp

_MARK = "irtool.layer"
_LEAST_SIGNAL = 1e-5
"""Smaller values, such as the mean of a centered tensor, are mostly f32's own rounding."""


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


@contextmanager
def tracing_layers(module: Op, function: Func) -> Iterator[tuple[Func, dict[Op, Op]]]:
    """A copy of `function` as it is now; and once the block has changed the module, the original of each op."""
    copy = clone(module).walk(Func)[module.walk(Func).index(function)]
    originals, pairs = copy.body.entry.ops, dict[Op, Op]()
    for position, op in enumerate(function.body.entry):
        if not isinstance(op, Constant):
            op.attributes[_MARK] = str(position)
    try:
        yield copy, pairs
    finally:
        pairs |= {op: originals[int(op.attributes.pop(_MARK))] for op in function.walk() if _MARK in op.attributes}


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
        return math.sqrt(self.squares / max(self.signal, max(self.count, 1) * _LEAST_SIGNAL**2))


@dataclass
class _Layer:
    result: Value
    total: _Difference = field(default_factory=_Difference)
    own: _Difference = field(default_factory=_Difference)


def layer_errors(original: Func, quantized: Func, pairs: Mapping[Op, Op], samples: Samples) -> list[LayerError]:
    """A row for each float result of the function's own ops, worst first."""
    layers: dict[Value, _Layer] = {}
    for sample in progress(samples, "comparing"):
        arguments = as_arguments(original, sample)
        expected, actual = _values(original, arguments), _values(quantized, arguments)
        for op, source in pairs.items():
            alone = _run_alone(op, source, expected, actual)
            for position, (result, reference) in enumerate(zip(op.results, source.results, strict=True)):
                if reference.type.element is f32:
                    layer = layers.setdefault(reference, _Layer(result))
                    layer.total.add(expected[reference], actual[result])
                    if alone:
                        layer.own.add(expected[reference], alone[position])
    names = value_names(original)
    rows = [_row(tensor_name(value) or names.get(value) or _place(value), layer) for value, layer in layers.items()]
    return sorted(rows, key=lambda row: -row.relative)


def _place(value: Value) -> str:
    written = value.defining_op and value.defining_op.location.written
    return f"line {written.line}" if isinstance(written, FileLocation) else ""


def _row(name: str, layer: _Layer) -> LayerError:
    total, op, element = layer.total, layer.result.defining_op, layer.result.type.element
    assert op
    stored = str(element.storage if isinstance(element, UniformType) else element)
    own, rms = layer.own.relative if layer.own.count else None, math.sqrt(total.squares / max(total.count, 1))
    return LayerError(name, op.op_name, stored, total.relative, own, rms, total.greatest)


def _values(function: Func, arguments: Sequence[Tensor]) -> dict[Value, Tensor]:
    values: dict[Value, Tensor] = {}
    elements = [type.element for type in function.function_type.inputs]
    interpret(function, list(map(_converted, arguments, elements)), values.__setitem__)
    return values


def _run_alone(op: Op, source: Op, expected: Mapping[Value, Tensor], actual: Mapping[Value, Tensor]) -> list[Tensor]:
    if not isinstance(op, TensorOp) or op.regions or op.side_effects() is not Effects.NONE:
        return []
    return op.evaluate(
        [
            actual[operand] if isinstance(given, Constant) else _converted(expected[given], operand.type.element)
            for operand, given in zip(op.operands, source.operands, strict=True)
        ]
    )


def _converted(x: Tensor, element: Type) -> Tensor:
    if x.element is element:
        return x
    real: Any = x.element.real(x.data) if isinstance(x.element, UniformType) else x.data
    return Tensor.of(element.stored(real) if isinstance(element, UniformType) else real, element)
