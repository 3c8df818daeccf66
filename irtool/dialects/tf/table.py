"""An op's signature in the dialect, from the table of tf ops."""

from dataclasses import replace
from functools import cache
from typing import Any

from irtool import ir
from irtool.dialects import tf_type
from irtool.dialects.tf_table import Column, cell, ops_in
from irtool.ir import Constraint, Type, kinds
from irtool.ir.op import field_name
from irtool.ir.signature import REQUIRED, Arity, Field, Role
from irtool.records import record

_ELEMENTS: dict[str, Type] = vars(ir) | vars(tf_type)
_KINDS = {
    "any": kinds.ANY,
    "array": kinds.instance_of(tuple),
    "bool": kinds.instance_of(bool),
    "f32": kinds.floating(ir.f32),
    "f32s": kinds.array_of(kinds.floating(ir.f32)),
    "flag": kinds.FLAG,
    "float": kinds.floating(ir.f32),
    "i64": kinds.integer(ir.i64),
    "i64s": kinds.array_of(kinds.integer(ir.i64)),
    "integer": kinds.instance_of(ir.IntegerAttr),
    "string": kinds.instance_of(str),
    "strings": kinds.array_of(kinds.instance_of(str)),
    "symbol": kinds.instance_of(ir.SymbolRef),
    "type": kinds.instance_of(Type),
}


@record
class Row:
    operands: list[Field]
    results: list[Field]
    others: list[Field]
    traits: frozenset[str]
    minimums: dict[str, int]
    """Of integer attributes, and of the lengths of array attributes."""


def rows() -> list[str]:
    """The full name of each op that has one."""
    return [f"tf.{name}" for name in ops_in(Column.DIALECT)]


def row_of(name: str) -> Row | None:
    if (row := cell(name.removeprefix("tf."), Column.DIALECT)) is None:
        return None
    traits = frozenset(row.get("traits", ()))
    others = [_attribute(*entry) for entry in row.get("attributes", {}).items()]
    others += [Field(field_name(region.lower()), Role.REGION) for region in row.get("regions", ())]
    if "sized_results" in traits:
        others.append(Field("resultSegmentSizes", Role.ATTRIBUTE, kind=kinds.dense_array(ir.i32), keyword_only=True))
    operands = [_value(text, Role.OPERAND) for text in row.get("operands", ())]
    minimums = {field_name(key): each["least"] for key, each in row.get("attributes", {}).items() if "least" in each}
    return Row(operands, [_value(text, Role.RESULT) for text in row.get("results", ())], others, traits, minimums)


def at_least(field: Field, least: int) -> Field:
    def holds(value: Any) -> bool:
        return (len(value) if isinstance(value, tuple) else value) >= least

    words = f"with a length of at least {least}" if field.kind.accepts(()) else f"of at least {least}"
    return replace(field, kind=field.kind.where(words, holds))


@cache
def _value(text: str, role: Role) -> Field:
    name, _, elements = text.lstrip("*").partition(":")
    arity = Arity.VARIADIC if text.startswith("*") else Arity.ONE
    return Field(field_name(name) if role is Role.OPERAND else name, role, arity, _tensor_of(elements))


@cache
def _tensor_of(names: str) -> Constraint:
    if not names:
        return ir.any_tensor
    elements = [_ELEMENTS[name] for name in names.split("|") if name in _ELEMENTS]

    def accepts(element: Type) -> bool:
        return any(tf_type.compatible(element, each) for each in elements)

    return ir.TensorOf(Constraint(str(ir.one_of(*elements)), accepts))


def _attribute(name: str, entry: dict[str, Any]) -> Field:
    kind, default = _KINDS[entry["kind"]], entry.get("default", REQUIRED)
    if cases := entry.get("cases"):
        kind = kind.where("that is one of " + ", ".join(map(ir.quote, cases)), cases.__contains__)
    default = tuple(default) if isinstance(default, list) else default
    always = entry.get("always", False)
    return Field(field_name(name), Role.ATTRIBUTE, kind=kind, default=default, always_written=always, keyword_only=True)
