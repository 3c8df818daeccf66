"""Asking for shapes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from irtool.analysis.defaults import with_defaults_fed
from irtool.analysis.names import as_written, find_value, value_names
from irtool.analysis.shapes import Facts, infer_symbolically
from irtool.analysis.shapes.explain import explain
from irtool.analysis.shapes.inputs import Inputs
from irtool.analysis.symbols import entry_function
from irtool.dialects.func import Func
from irtool.ir import Diagnostic, IRError, Op, Region, TensorType, Type, Value
from irtool.semantics import Dims
from irtool.symbolic import is_known
from irtool.syntax import Wraps

Sizes = tuple[int | str | None, ...]
"""Integers, Python expressions over the named sizes, and None for what those do not determine."""


@dataclass(frozen=True)
class ValueShape:
    function: str
    value: str
    """Its name in the file; `_` if the file names other values but not this."""
    op: str | None
    """The name of the op that makes the value, or that its island wraps; None for an argument."""
    type: Type
    """As the program declares it."""
    shape: Sizes | None
    """None if even the rank is not known, or the value is no tensor."""
    elements: Sizes | None = None
    """Those of a shape computation's result, where any is known."""

    def as_json(self) -> dict[str, Any]:
        shape = None if self.shape is None else list(self.shape)
        return {"function": self.function, "value": self.value, "op": self.op, "type": str(self.type), "shape": shape}


class Shapes:
    """The shape of every value. Iterate for all in program order, or index by a `Value` or a name such as `"%5"`."""

    def __init__(self, module: Op, facts: Facts, function: str | None) -> None:
        self._module, self._facts, self._function = module, facts, function

    def __iter__(self) -> Iterator[ValueShape]:
        return iter(self._rows.values())

    def __getitem__(self, value: Value | str) -> ValueShape:
        return self._rows[as_written(self._find(value))]

    def why(self, value: Value | str) -> list[tuple[ValueShape, str | None]]:
        """The chain from an input to `value`. A link at which sizes were lost comes with the reason."""
        chain: dict[Value, str | None] = {}
        for each, reason in explain(self._facts, self._find(value)):
            chain[as_written(each)] = chain.get(as_written(each)) or reason
        return [(self._rows[each], reason) for each, reason in chain.items()]

    @cached_property
    def requirements(self) -> dict[str, Op]:
        """The conditions on the named sizes, as Python, each with the first op that needs it."""
        found: dict[str, Op] = {}
        for requirement, op in self._facts.requirements.items():
            found.setdefault(str(requirement), op)
        return found

    @property
    def contradictions(self) -> list[Diagnostic]:
        """A warning at each op whose shapes do not add up."""
        found = self._facts.contradictions.items()
        return [Diagnostic("warning", f"'{op.op_name}' {message}", op.location) for op, message in found]

    @cached_property
    def _rows(self) -> dict[Value, ValueShape]:
        rows: dict[Value, ValueShape] = {}
        for function in self._module.walk(Func):
            if function.body in self._facts.regions:
                names = value_names(function)
                rows |= {each: self._row(function, each, names.get(each, "_")) for each in _values(function.body)}
        return rows

    def _row(self, function: Func, value: Value, name: str) -> ValueShape:
        tensor, op = self._facts[value], value.defining_op
        if isinstance(op, Wraps) and value is not op.control:
            op = op.wrapped or op
        shape = _sizes(tensor.shape) if isinstance(value.type, TensorType) and tensor.shape is not None else None
        is_vector = tensor.can_hold_dims and tensor.rank <= 1 and (tensor.is_symbolic or tensor.is_concrete)
        elements = _sizes(tensor.elements()) if is_vector else ()
        told = any(each is not None for each in elements)
        return ValueShape(
            function.sym_name, name, op.op_name if op else None, value.type, shape, elements if told else None
        )

    def _find(self, wanted: Value | str) -> Value:
        return wanted if isinstance(wanted, Value) else find_value(entry_function(self._module, self._function), wanted)


def shapes(module: Op, inputs: Inputs | None = None, *, function: str | None = None, strict: bool = False) -> Shapes:
    """Infer the shape of every value, without changing `module`.

    `inputs` gives or names the sizes of the function's arguments, as in `{0: "BxTx32"}`; each `?` that is left gets
    a symbol of its own. With `function`, only it and what it calls are looked at. With `strict`, shapes that do not
    add up are an error.
    """
    module = with_defaults_fed(module, function, inputs or ())
    entry = entry_function(module, function) if inputs or function else None
    facts = infer_symbolically(module, inputs, entry, confined=bool(function))
    if strict and facts.contradictions:
        raise IRError.of_all([op.error(message) for op, message in facts.contradictions.items()])
    return Shapes(module, facts, function)


def _sizes(dims: Dims) -> Sizes:
    return tuple(dim if isinstance(dim, int) else str(dim) if is_known(dim) else None for dim in dims)


def _values(region: Region) -> Iterator[Value]:
    for block in region.blocks:
        yield from block.arguments
        for op in block:
            yield from (each for each in op.results if as_written(each) is each)
            for inner in op.regions:
                yield from _values(inner)
