"""The module, and the cast that stands in for any other."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

from irtool.ir import Effects, Isolated, Region, SymbolRef, SymbolTable, Type, Unordered, Value
from irtool.ir.types import spell_types
from irtool.syntax import CustomSyntax, ParsedBlock, ParsedOp, ParsedRegion, Printer


class Module(CustomSyntax, SymbolTable, Isolated, Unordered, name="builtin.module", results=""):
    body: Region
    _: KW_ONLY
    sym_name: str | None = None
    sym_visibility: str | None = None

    default_dialect = "builtin"

    @classmethod
    def parse(cls, op: ParsedOp, name: SymbolRef | None, attributes: dict[str, Any] | None, body: ParsedRegion) -> None:
        op.add_attributes(attributes, sym_name=name and name.name)
        op.add_region(body or [ParsedBlock()])

    def print(self, printer: Printer) -> str:
        name = "" if self.sym_name is None else f" {SymbolRef(self.sym_name)}"
        return f"{name}{printer.attributes(self, ['sym_name'], 'attributes')} {printer.region(self.body)}"

    def verify(self) -> None:
        if len(self.body.blocks) != 1 or self.body.entry.arguments:
            raise self.error("needs a body of one block without arguments")
        for name in self.attributes:
            if "." not in name:
                raise self.error(f"takes only attributes with a dialect's prefix, such as 'tf.{name}', not '{name}'")


class UnrealizedConversionCast(
    CustomSyntax, name="builtin.unrealized_conversion_cast", results="*outputs", effects=Effects.NONE
):
    inputs: Sequence[Value]

    @classmethod
    def parse(
        cls, op: ParsedOp, inputs: list[Any] | None, types: list[Type], attributes: dict[str, Any] | None
    ) -> None:
        op.add_operands(*(inputs or [()]))
        op.result_types = types
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        inputs = f" {printer.values(self.inputs)} : {spell_types(self.operand_types)}" if self.inputs else ""
        return f"{inputs} to {spell_types(self.result_types)}{printer.attributes(self)}"
