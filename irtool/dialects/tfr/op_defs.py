"""An op's definition in the words of TensorFlow's `REGISTER_OP`, and the `tfr.func` signature that says the same.

The table of tf ops defines TensorFlow's own ops in those words.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from irtool import ir
from irtool.dialects import func
from irtool.dialects.tf_table import Column, cell, ops_in
from irtool.dialects.tfr.attribute_defs import ELEMENTS, AttributeDef, read_attribute
from irtool.dialects.tfr.functions import Func, function_name
from irtool.dialects.tfr.types import AnyTensorType, Keyed, ListType
from irtool.errors import Error, counted, did_you_mean
from irtool.ir import FunctionType, Region, Type
from irtool.records import record

_ARGUMENT = re.compile(r"\s*([A-Za-z]\w*)\s*:\s*(?:(\w+)\s*\*\s*)?(\w+)\s*", re.ASCII)


@record
class ArgumentDef:
    """An input or an output."""

    name: str
    element: Type | str
    """Its element type, or the attribute that holds it."""
    length: str | None = None
    """The attribute that counts the tensors of a list."""
    is_list: bool = False

    @property
    def key(self) -> str:
        return self.element if isinstance(self.element, str) else f"{str(self.element).removeprefix('!tf_type.')}_"

    @property
    def type(self) -> Keyed:
        return (ListType if self.is_list else AnyTensorType)((self.length, self.key) if self.length else (self.key,))


class OpDef:
    """`attrs` are given by whoever makes the op. `derived_attrs` follow from its operands or results."""

    def __init__(
        self,
        name: str,
        inputs: Sequence[str],
        attrs: Sequence[str],
        derived_attrs: Sequence[str],
        outputs: Sequence[str],
        marks: Sequence[str] = (),
    ) -> None:
        self.is_stateful, self.has_references = "stateful" in marks, "references" in marks
        self.name, self.op_name = name, f"tf.{name}"
        self._clauses = {"Input": inputs, "Attr": [*attrs, *derived_attrs], "Output": outputs}
        self.attrs, self.derived_attrs = list(map(read_attribute, attrs)), list(map(read_attribute, derived_attrs))
        self.all_attrs = {each.name: each for each in (*self.attrs, *self.derived_attrs)}
        self.inputs, self.outputs = list(map(self._read_argument, inputs)), list(map(self._read_argument, outputs))

    @property
    def parameters(self) -> list[ArgumentDef | AttributeDef]:
        return [*self.inputs, *self.attrs]

    @cached_property
    def keys(self) -> set[str]:
        """The attributes that the types of the operands and results tell."""
        return {key for each in (*self.inputs, *self.outputs) for key in each.type.keys}

    @cached_property
    def declaration(self) -> Func:
        inputs, outputs = (tuple(each.type for each in group) for group in (self.parameters, self.outputs))
        marks: list[dict[str, Any]] = [{} for _ in self.inputs]
        for each in self.attrs:
            marks.append({"tfr.name": each.name} | ({} if each.default is None else {"tfr.default": each.default}))
        name, type = f"{function_name(self.op_name)}_", FunctionType(inputs, outputs)
        keys = dict.fromkeys([*self.keys, *(each.name for each in self.derived_attrs)], ir.UNIT)
        fixed = {each.key: each.element for each in (*self.inputs, *self.outputs) if isinstance(each.element, Type)}
        return Func(name, type, Region(), arg_attrs=func.dictionaries(marks)).typed().with_attributes(keys | fixed)

    def bind(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a call in Python, by name and in order. Those that are left out get their defaults."""
        names = [each.name for each in self.parameters]
        if len(arguments) > len(names):
            raise Error(
                f"{self.name} takes {counted(len(names), 'argument')} ({', '.join(names)}), not {len(arguments)}"
            )
        given = dict(zip(names, arguments, strict=False))
        for name in keywords:
            if name in given:
                raise Error(f"{self.name} is given '{name}' twice")
            if name not in names:
                advice = did_you_mean(name, names) or f"; it has {', '.join(names)}"
                raise Error(f"{self.name} has no argument '{name}'{advice}")
        given |= keywords
        given = {each.name: each.plain_default for each in self.attrs if each.default is not None} | given
        if missing := [name for name in names if name not in given]:
            raise Error(f"{self.name} needs the argument '{missing[0]}'")
        return {name: given[name] for name in names}

    def registration(self) -> str:
        """The C++ that makes the op known to TensorFlow."""
        clauses = (f"\n    .{kind}({json.dumps(text)})" for kind, texts in self._clauses.items() for text in texts)
        return f'REGISTER_OP("{self.name}"){"".join(clauses)};\n'

    def _read_argument(self, text: str) -> ArgumentDef:
        if not (found := _ARGUMENT.fullmatch(text)):
            raise Error(f"cannot read '{text}'; an input or output is like 'x: T', 'x: float' or 'xs: N * T'")
        name, length, element = found.groups()
        if length and (length not in self.all_attrs or self.all_attrs[length].type is not ir.i64):
            raise Error(f"'{text}' needs an attribute '{length}: int'")
        if (source := self.all_attrs.get(element)) is None:
            if element not in ELEMENTS:
                advice = did_you_mean(element, [*self.all_attrs, *ELEMENTS])
                raise Error(f"in '{text}', '{element}' is neither an element type nor an attribute{advice}")
            return ArgumentDef(name, ELEMENTS[element], length, bool(length))
        if source.kind != "type" or (length and source.is_list):
            raise Error(f"'{text}' needs the attribute '{element}' to be a type")
        return ArgumentDef(name, element, length, bool(length) or source.is_list)


@cache
def registered_op(name: str) -> OpDef | None:
    """The op of that name in TensorFlow's registry."""
    found = cell(name, Column.DEFINITION)
    return found and OpDef(name, *found)


@cache
def raw_op_def(name: str) -> OpDef | None:
    """A composition can use the public ops of the dialect that take no references."""
    found = registered_op(name) if name.isalnum() and cell(name, Column.DIALECT) is not None else None
    return None if found is None or found.has_references else found


def raw_op_names() -> list[str]:
    return list(filter(raw_op_def, ops_in(Column.DIALECT)))
