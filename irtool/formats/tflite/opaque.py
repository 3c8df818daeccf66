"""Operators that fit no op, such as one that a runtime loads but a verifier refuses. They pass through as they are."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from irtool.dialects import tfl
from irtool.errors import Error
from irtool.formats.tflite.differences import attribute_of, value_of
from irtool.formats.tflite.operators import Functions, Operator, Subgraphs
from irtool.formats.tflite.options import names_subgraphs
from irtool.formats.tflite.schema import listed, schema, snake_case
from irtool.ir import Op, SymbolRef, Type, Value

LINKS = ("opcodeIndex", "inputs", "outputs", "intermediates", "largeCustomOptionsOffset", "largeCustomOptionsSize")
"""The fields of an operator that say where other things are."""


def to_op(flat: Any, operands: Sequence[Value], types: Sequence[Type], functions: Functions) -> Op:
    operator, bare = Operator.of(flat), copy(flat)
    vars(bare).update({field: getattr(schema.OperatorT(), field) for field in LINKS})
    subgraphs: dict[str, Any] = {}
    for option, value in vars(operator.options).items() if operator.options else ():
        if names_subgraphs(option) and isinstance(value, int):
            subgraphs[snake_case(option)] = functions.function(value).reference
        elif names_subgraphs(option):
            subgraphs[snake_case(option)] = tuple(functions.function(each).reference for each in listed(value))
    fields = attribute_of(bare) | ({"custom_code": attribute_of(operator.custom_code)} if operator.custom_code else {})
    return tfl.Opaque(operands, operator.name, operator.version, fields, subgraphs).typed(*types)


def to_flat(op: tfl.Opaque, subgraphs: Subgraphs) -> Any:
    def number(reference: object) -> int:
        if not isinstance(reference, SymbolRef):
            raise Error("'subgraphs' must name functions")
        return subgraphs.of_function(reference, op)

    flat = value_of(op.fields | {"table": "Operator"})
    flat.opcodeIndex = (
        Operator(op.code, op.version, None, value_of(op.fields.get("custom_code", "")) or None).flat().opcodeIndex
    )
    for options in filter(None, (flat.builtinOptions, flat.builtinOptions2)):
        for option in [each for each in vars(options) if snake_case(each) in op.subgraphs]:
            named = op.subgraphs[snake_case(option)]
            setattr(options, option, list(map(number, named)) if isinstance(named, tuple) else number(named))
    return flat
