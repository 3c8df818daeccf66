"""Compositions, declarations and calls. `@tf__my_op` composes `tf.MyOp`, and `@tf__my_op_` declares its signature."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from irtool.dialects import func
from irtool.dialects.tfr.types import Keyed, a_list, a_tensor, an_attribute
from irtool.ir import FunctionType, Op, SymbolRef, Type, Value
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Returns, Token


class Parameter(NamedTuple):
    type: Type
    name: str = ""
    """Of the op's attribute that it stands for. A tensor or a list stands for operands."""
    default: Any = None
    kind: str | None = None


class Func(func.FunctionLike, name="tfr.func"):
    """Its attributes list the keys that its types use. One whose value is a type fixes the key to that type."""

    @property
    def parameters(self) -> Iterator[Parameter]:
        for position, type in enumerate(self.function_type.inputs):
            given: dict[str, Any] = {} if isinstance(type, Keyed) else self.argument_attributes(position)
            yield Parameter(type, given.get("tfr.name", ""), given.get("tfr.default"), given.get("tfr.type"))

    def verify(self) -> None:
        after_attribute = False
        for position, (type, name, *_) in enumerate(self.parameters):
            if isinstance(type, Keyed):
                if after_attribute:
                    raise self.error(f"needs its tensors before its attributes, but argument {position} is {type}")
            elif not an_attribute.accepts(type):
                raise self.error(f"takes tfr tensors, lists of them and attributes, but argument {position} is {type}")
            elif not name or not isinstance(name, str):
                raise self.error(f"needs a string 'tfr.name' on argument {position}, which stands for an attribute")
            after_attribute = not isinstance(type, Keyed)
        for type in self.function_type.results:
            if not isinstance(type, Keyed):
                raise self.error(f"gives only tfr tensors and lists of them, not {type}")
        types = (*self.function_type.inputs, *self.function_type.results)
        used = {key for type in types if isinstance(type, Keyed) for key in type.keys}
        if undefined := sorted(used - self.attributes.keys()):
            raise self.error(
                f"uses {', '.join(undefined)} in its types, so it needs `attributes {{{', '.join(undefined)}}}`"
            )


class Return(Returns, name="tfr.return"):
    values: Sequence[Annotated[Value, a_tensor | a_list]]

    parents = ("tfr.func",)
    takes_refined_operands: ClassVar[bool] = True


class Call(CustomSyntax, name="tfr.call", results={"*results": a_tensor | a_list}):
    """The tf op that the callee is named for. The module need not hold the callee."""

    callee: SymbolRef
    inputs: Sequence[Annotated[Value, a_tensor | a_list | an_attribute]]

    takes_refined_operands: ClassVar[bool] = True

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        callee: SymbolRef,
        inputs: list[Token],
        attributes: func.Attributes | None,
        type: FunctionType,
    ) -> None:
        func.Call.parse(op, callee, inputs, attributes, type)

    def print(self, printer: Printer) -> str:
        return func.Call.print(self, printer)  # type: ignore[arg-type]


class Composed(Op):
    """A registered op that brings its composition along."""

    composition: ClassVar[Func]
    declaration: ClassVar[Func]


def function_name(op_name: str) -> str:
    """`tf.Conv2D` -> `tf__conv2_d`"""
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", op_name).replace(".", "_")


def composed_name(function_name: str) -> str:
    """`tf__conv2_d` -> `tf.Conv2D`"""
    return "tf." + re.sub("_([a-z])", lambda found: found[1].upper(), function_name.removeprefix("tf_"))
