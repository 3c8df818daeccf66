"""Branches, loops and calls."""

from collections.abc import Sequence
from typing import Annotated, Any

from irtool import semantics
from irtool.dialects.func import callee_of
from irtool.dialects.hlo.base import HloOp
from irtool.dialects.hlo.syntax import Attributes, spell_rest
from irtool.ir import (
    I32,
    Effects,
    FunctionType,
    Op,
    Region,
    SymbolRef,
    TensorOf,
    TensorType,
    Terminator,
    Type,
    Value,
    i1,
    i32,
    quote,
)
from irtool.ir.types import spell_types
from irtool.semantics import Tensor, TensorOp
from irtool.syntax import CustomSyntax, ParsedArgument, ParsedOp, ParsedRegion, Printer, Returns, Token

_NO_ATTRIBUTES: dict[str, Any] = {}


class Return(CustomSyntax, HloOp, Terminator, name="stablehlo.return"):
    values: Sequence[Value]

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token] | None, attributes: Attributes, types: list[Type] | None) -> None:
        op.add_operands(values, types or ())
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        if not self.operands:
            return printer.attributes(self)
        return f" {printer.values(self.operands)}{printer.attributes(self)} : {spell_types(self.operand_types)}"


class OptimizationBarrier(
    CustomSyntax, HloOp, TensorOp, name="stablehlo.optimization_barrier", results="*results", effects=Effects.NONE
):
    values: Sequence[Value]

    def meaning(self, values: Sequence[Tensor]) -> Sequence[Tensor]:
        return values

    @classmethod
    def parse(cls, op: ParsedOp, returned: list[Any]) -> None:
        Returns.parse(op, returned)
        op.result_types = [type for type in op.operand_types if type]

    def print(self, printer: Printer) -> str | None:
        if not self.operands or self.operand_types != self.result_types:
            return None
        return f"{printer.attributes(self)} {printer.values(self.operands)} : {spell_types(self.operand_types)}"

    def verify(self) -> None:
        _require_types(self, "results", self.result_types, self.operand_types)


def _require_types(op: Op, what: str, given: Sequence[Type], wanted: Sequence[Type]) -> None:
    if len(given) != len(wanted) or not all(a.is_compatible(b) for a, b in zip(given, wanted, strict=True)):
        raise op.error(f"needs {what} of the types ({spell_types(wanted)}), but has ({spell_types(given)})")


def _verify_region(op: Op, what: str, region: Region, takes: Sequence[Type], gives: Sequence[Type]) -> None:
    if len(region.blocks) != 1:
        raise op.error(f"needs one block in {what}, but has {len(region.blocks)}")
    _require_types(op, f"{what} to take arguments", region.entry.argument_types, takes)
    _require_types(op, f"{what} to return values", region.entry.terminator.operand_types, gives)


class _Chooses(HloOp, semantics.Branch, results="*results", effects=Effects.NESTED):
    def alternatives(self) -> Sequence[Region]:
        return self.regions

    def verify(self) -> None:
        if not self.regions:
            raise self.error("needs at least one branch")
        for region in self.regions:
            _verify_region(self, "each branch", region, (), self.result_types)


class If(_Chooses, name="stablehlo.if"):
    pred: Annotated[Value, TensorOf(i1, rank=0)]
    true_branch: Region
    false_branch: Region


class Case(_Chooses, name="stablehlo.case"):
    index: Annotated[Value, TensorOf(i32, rank=0)]
    branches: Sequence[Region]

    def choose(self, selector: Tensor) -> int:
        """The last branch is for every index that has none."""
        return selector.item() if 0 <= selector.item() < len(self.regions) else len(self.regions) - 1


class While(CustomSyntax, HloOp, semantics.Loop, name="stablehlo.while", results="*results", effects=Effects.NESTED):
    values: Sequence[Value]
    cond: Region
    body: Region

    argument_name = "iterArg"

    def condition_and_body(self) -> tuple[Region, Region]:
        return self.cond, self.body

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        carried: list[Token] | None,
        types: list[Type] | None,
        attributes: Attributes,
        *regions: ParsedRegion,
    ) -> None:
        carried, op.result_types = carried or [], types or []
        op.add_operands(carried[1::2], op.result_types)
        op.add_attributes(attributes)
        for region in regions:
            op.add_region(region, list(map(ParsedArgument, carried[::2], op.result_types)))

    def print(self, printer: Printer) -> str | None:
        names = [list(map(printer.value, region.entry.arguments)) for region in self.regions]
        types = {self.operand_types, self.result_types, *(region.entry.argument_types for region in self.regions)}
        if len(types) > 1 or names[0] != names[1]:
            return None
        carried = ", ".join(
            f"{name} = {printer.value(value)}" for name, value in zip(names[0], self.values, strict=True)
        )
        head = f"({carried}){f' : {spell_types(self.operand_types)}' if self.values else ''}"
        cond, body = (printer.region(region, show_arguments=False) for region in self.regions)
        return f"{head}{printer.attributes(self, keyword='attributes')}\n{printer.indent}cond {cond} do {body}"

    def verify(self) -> None:
        _require_types(self, "results", self.result_types, self.operand_types)
        _verify_region(self, "its condition", self.cond, self.operand_types, [TensorType((), i1)])
        _verify_region(self, "its body", self.body, self.operand_types, self.operand_types)


class Composite(CustomSyntax, HloOp, semantics.Call, name="stablehlo.composite", results="*results"):
    """A named op that means what its decomposition computes."""

    inputs: Sequence[Value]
    name: str
    decomposition: SymbolRef
    composite_attributes: dict[str, Any] = _NO_ATTRIBUTES
    version: I32 = 0
    bodies: Sequence[Region] = ()

    def target(self) -> Region:
        return callee_of(self, self.decomposition).body

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        name: str,
        values: list[Token] | None,
        regions: list[ParsedRegion] | None,
        attributes: Attributes,
        signature: FunctionType,
    ) -> None:
        op.set_signature(values, signature)
        op.add_attributes(attributes, name=name)
        op.regions = regions or ()

    def print(self, printer: Printer) -> str:
        bodies = f" ({', '.join(map(printer.region, self.regions))})" if self.regions else ""
        return f" {quote(self.name)} {printer.values(self.inputs)}{bodies}{spell_rest(self, printer, ['name'])}"

    def verify(self) -> None:
        if "." not in self.name:
            raise self.error(f'needs a name with a namespace, such as "my.{self.name}"')
        own, declared = (
            FunctionType(self.operand_types, self.result_types),
            callee_of(self, self.decomposition).function_type,
        )
        if own is not declared:
            raise self.error(f"has the type {own}, but its decomposition {self.decomposition} has {declared}")
