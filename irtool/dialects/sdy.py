"""The ops by which JAX says how a tensor is spread over devices. They change no value."""

from typing import Any

from irtool.ir import Effects, FunctionType, OpaqueAttr, Symbol, SymbolRef, Type, Value
from irtool.semantics import ShapeChecked, Tensor
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

_Attributes = dict[str, Any] | None


def _bracketed(attribute: OpaqueAttr) -> str:
    return f"<{attribute.text.partition('<')[2]}"


class Mesh(CustomSyntax, Symbol, name="sdy.mesh"):
    mesh: OpaqueAttr

    @classmethod
    def parse(cls, op: ParsedOp, name: SymbolRef, mesh: Token, attributes: _Attributes) -> None:
        op.add_attributes(attributes, sym_name=name.name, mesh=OpaqueAttr(f"#sdy.mesh{mesh.text}"))

    def print(self, printer: Printer) -> str:
        return f" {self.reference} = {_bracketed(self.mesh)}{printer.attributes(self, ['mesh', 'sym_name'])}"


class Placement(CustomSyntax, ShapeChecked, effects=Effects.NONE):
    input: Value
    sharding: OpaqueAttr

    def meaning(self, input: Tensor) -> Tensor:
        return input

    @classmethod
    def parse(cls, op: ParsedOp, value: Token, sharding: Token, attributes: _Attributes, type: Type) -> None:
        op.set_signature([value], FunctionType((type,), (type,)))
        op.add_attributes(attributes, sharding=OpaqueAttr(f"#sdy.sharding{sharding.text}"))

    def print(self, printer: Printer) -> str | None:
        rest = f"{_bracketed(self.sharding)}{printer.attributes(self, ['sharding'])} : {self.type}"
        return f" {printer.value(self.input)} {rest}" if self.input.type is self.type else None


class ShardingConstraint(Placement, name="sdy.sharding_constraint"):
    """Asks for a sharding."""


class Reshard(Placement, name="sdy.reshard"):
    """Moves a tensor to a sharding."""
