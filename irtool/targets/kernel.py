"""How a kernel's limits are described, and how an op is held against them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any, TypeVar, get_args

from irtool.dialects import tfl
from irtool.dialects.quant import CalibratedType
from irtool.dialects.quant.types import StoredType
from irtool.dialects.tf_type import QuantizedInteger
from irtool.ir import ComplexType, Constant, FloatType, Op, Type, Value, none
from irtool.limits import MAX_RANK
from irtool.records import record

T = TypeVar("T")


class Limit(Enum):
    """What it is about an op that a runtime cannot take."""

    OPERATOR = auto()
    ACTIVATION = auto()
    INDEX = auto()
    """The element type of an operand or result that is not the op's data: axes, sizes, indices, conditions."""
    ELEMENT = auto()
    RANK = auto()
    BROADCAST = auto()
    SHARED_SCALE = auto()
    QUANTIZATION = auto()
    FORM = auto()


@record
class Fault:
    limit: Limit
    reason: str
    """It goes on from "the kernel": "takes no f64"."""
    element: Type | None = None
    """The element type that the kernel lacks, if that is the fault."""


@record
class Form:
    """A use of an operator that a runtime cannot take. Called with an op, it tells whether the op is one."""

    kinds: tuple[type, ...]
    fault: Fault
    holds: Callable[[Any], object]

    def __call__(self, op: Op) -> bool:
        return isinstance(op, self.kinds) and bool(self.holds(op))


class Forms:
    """Those of one runtime. As a decorator it adds one, of the ops that the function's annotation names."""

    def __init__(self) -> None:
        self._all: list[Form] = []
        self._by_class: dict[type, list[Form]] = {}

    def __call__(self, reason: str, limit: Limit = Limit.FORM) -> Callable[[Callable[[Any], object]], Form]:
        def add(holds: Callable[[Any], object]) -> Form:
            kind = holds.__annotations__["op"]
            self._all.append(Form(get_args(kind) or (kind,), Fault(limit, reason), holds))
            return self._all[-1]

        return add

    def faults(self, op: Op) -> Iterator[Fault]:
        if type(op) not in self._by_class:
            self._by_class[type(op)] = [each for each in self._all if isinstance(op, each.kinds)]
        return (each.fault for each in self._by_class[type(op)] if each.holds(op))


@cache
def name_of(element: Type) -> str:
    """What the tables call an element type. A quantized one is its storage with a q in front: qi8, qui8."""
    match element:
        case StoredType():
            return f"q{element.storage}"
        case QuantizedInteger():
            return str(element.storage)
        case CalibratedType():
            return name_of(element.expressed)
        case ComplexType() if not element.dtype.hasobject:
            return f"c{8 * element.dtype.itemsize}"
    return str(element).removeprefix("!tf_type.")


@record
class Kernel:
    """Element types are written as `name_of` gives them, with spaces between."""

    elements: str = "*"
    """The types of its data, which is every operand and result that `others` does not name. `*` is any."""
    others: Mapping[str, str] = field(default_factory=dict)
    """By the names of fields, their types: `{"begin size": "i32 i64"}`."""
    mixes: str = ""
    """The data may also have several types, in the order of the fields and without a bias: "f32,qi8,f32".

    `*` is any mix of `elements`.
    """
    ranks: range = range(MAX_RANK + 1)
    """Of the operands that hold data, the highest rank is one of these."""
    delegated_rank: int = MAX_RANK
    """The default delegate claims the op for floats and quantized types, and then fails past this rank."""
    broadcast_rank: int | None = None
    """Past this rank its operands need one shape. None if it does not broadcast them."""
    clamps: str = "*"
    """The types on which it applies a fused relu. Only a recurrent op's kernel has all the activations."""
    applies_tanh: bool = False
    constants: str = ""
    """The names of the operands that must be constant."""

    def takes(self, element: Type) -> bool:
        return _lists(self.elements, element)

    @cached_property
    def _others(self) -> dict[str, str]:
        return by_name(self.others)

    def data_positions(self, op: Op) -> tuple[list[int], list[int]]:
        """Where its data lies among the operands, and among the results. Absent operands are left out."""
        operands, results = (
            [at for at, (name, value) in enumerate(named) if name not in self._others and value.type is not none]
            for named in (named_operands(op), named_results(op))
        )
        return operands, results

    def data(self, op: Op) -> list[Value]:
        operands, results = self.data_positions(op)
        return [*(op.operands[at] for at in operands), *(op.results[at] for at in results)]

    def allowed(self, name: str) -> str | None:
        """The types that the field `name` may have, unless it holds data."""
        return self._others.get(name)

    def faults(self, op: Op) -> Iterator[Fault]:
        named = [each for each in (*named_operands(op), *named_results(op)) if each[1].type is not none]
        data = [value for name, value in named if name not in self._others and name != "bias"]
        activation = tfl.Activation.NONE if isinstance(op, tfl.Recurrent) else _activation(op)
        is_known = activation.bounds or (self.applies_tanh and activation is tfl.Activation.TANH)
        if activation is not tfl.Activation.NONE and not (is_known and _lists(self.clamps, data[0].type)):
            yield Fault(Limit.ACTIVATION, f"does not apply the activation {activation}")
        for name, value in named:
            if name in self._others and not _lists(self._others[name], value.type):
                allowed = " or ".join(self._others[name].split())
                yield Fault(Limit.INDEX, f"needs '{name}' to be of {allowed}, not of {value.type.element}")
        names = [name_of(value.type.element) for value in data]
        if self.elements != "*" and ",".join(names) not in self.mixes.split():
            if lacking := [value.type.element for value in data if not self.takes(value.type.element)]:
                yield Fault(Limit.ELEMENT, f"takes no {spell_element(lacking[0])}", lacking[0])
            elif len(set(names)) > 1 and self.mixes != "*":
                yield Fault(Limit.ELEMENT, f"does not mix {' and '.join(dict.fromkeys(names))}")
        if ranked := [value for value in data if value.type.rank is not None and value in op.operands]:
            highest = max(ranked, key=lambda value: value.type.rank or 0)
            if (rank := highest.type.rank or 0) not in self.ranks or rank > self._greatest_rank(highest):
                yield Fault(Limit.RANK, f"takes no rank {rank}")
        for name, value in named if self.constants else ():
            if name in _members(self.constants) and not is_constant(value):
                yield Fault(Limit.FORM, f"needs '{name}' to be constant")
        if self.broadcast_rank is not None:
            rank = max(1 if each.rank is None else each.rank for each in op.operand_types)  # it may be no scalar
            if rank > self.broadcast_rank and len(set(map(shape_source, op.operands))) > 1:
                yield Fault(Limit.BROADCAST, f"does not broadcast at rank {rank}")

    def _greatest_rank(self, value: Value) -> int:
        return self.delegated_rank if isinstance(value.type.element, FloatType | StoredType) else MAX_RANK


def by_name(rows: Mapping[str, T], prefix: str = "") -> dict[str, T]:
    """A table whose keys list several names, with a row for each."""
    return {prefix + name: row for names, row in rows.items() for name in names.split()}


def named_operands(op: Op) -> list[tuple[str, Value]]:
    groups = zip(op.signature.operands, op.operand_groups(), strict=True)
    return [(each.spelling, value) for each, group in groups for value in group]


def named_results(op: Op) -> list[tuple[str, Value]]:
    groups = zip(op.signature.results, op.result_groups(), strict=True)
    return [(each.spelling, value) for each, group in groups for value in group]


def is_constant(value: Value) -> bool:
    """A delegate expands narrow and sparse weights as it loads them."""
    if isinstance(value, tfl.Dequantize | tfl.Densify):
        return is_constant(value.input)
    return isinstance(value, Constant | tfl.SparseConst | tfl.SparseQConst | tfl.ExternalConst)


def shape_source(value: Value) -> object:
    """Equal for two values only if their shapes are."""
    if value.type.static_shape is not None:
        return value.type.static_shape
    return ("to", value.shape) if isinstance(value, tfl.BroadcastTo) else value


def _activation(op: Op) -> tfl.Activation:
    return op.fused_activation_function if isinstance(op, tfl.FusesActivation) else tfl.Activation.NONE


def _lists(names: str, type: Type) -> bool:
    return names == "*" or name_of(type.element) in _members(names)


@cache
def _members(names: str) -> frozenset[str]:
    return frozenset(names.split())


def spell_element(element: Type) -> str:
    return f"quantized {element.storage}" if isinstance(element, StoredType) else str(element)
