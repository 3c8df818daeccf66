"""Structured control flow on scalars, as compositions use it to branch and loop on their attributes."""

from collections.abc import Sequence
from typing import Annotated, Any

from irtool.ir import Effects, IndexType, IntegerType, Op, Region, Type, Value, i1, index, one_of
from irtool.ir.types import spell_types
from irtool.semantics import Branch
from irtool.syntax import CustomSyntax, ParsedArgument, ParsedOp, ParsedRegion, Printer, Returns, Token

_Attributes = dict[str, Any] | None


class Yield(Returns, name="scf.yield"):
    values: Sequence[Value]

    parents = ("scf.if", "scf.for")

    def verify(self) -> None:
        assert self.parent_op
        if self.operand_types != (wanted := self.parent_op.result_types):
            given = spell_types(self.operand_types)
            raise self.error(f"yields ({given}), but '{self.parent_op.op_name}' gives ({spell_types(wanted)})")


class If(CustomSyntax, Branch, name="scf.if", results="*results", effects=Effects.NESTED):
    condition: Annotated[Value, one_of(i1)]
    then: Region
    otherwise: Region

    def alternatives(self) -> Sequence[Region]:
        return self.regions

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        condition: Token,
        types: list[Type] | None,
        then: ParsedRegion,
        otherwise: ParsedRegion | None,
        attributes: _Attributes,
    ) -> None:
        op.add_operands([condition], i1)
        op.add_attributes(attributes)
        op.result_types = types or ()
        for region in (then, otherwise):
            added = op.add_region(region)
            if region is not None:
                op.terminated(added, Yield.op_name)

    def print(self, printer: Printer) -> str:
        regions = [printer.region(each, show_terminator=bool(self.results)) for each in self.regions if each.blocks]
        return f" {printer.value(self.condition)}{_arrow(self)} {' else '.join(regions)}{printer.attributes(self)}"

    def verify(self) -> None:
        if self.results and not self.otherwise.blocks:
            raise self.error("has results, so it needs an else region")
        for region in self.regions if self.otherwise.blocks else [self.then]:
            _verify_body(self, region, ())


class For(CustomSyntax, name="scf.for", results="*results", effects=Effects.NESTED):
    """The body takes the counter and the carried values, and yields the next of those."""

    start: Value
    stop: Value
    step: Value
    initial: Sequence[Value]
    body: Region

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        counter: Token,
        start: Token,
        stop: Token,
        step: Token,
        carried: list[Any] | None,
        type: Type | None,
        body: ParsedRegion,
        attributes: _Attributes,
    ) -> None:
        *pairs, op.result_types = carried or [()]
        op.add_operands([start, stop, step], type or index)
        op.add_operands([initial for _, initial in pairs], op.result_types)
        op.add_attributes(attributes)
        arguments = map(ParsedArgument, [counter, *(name for name, _ in pairs)], [type or index, *op.result_types])
        op.terminated(op.add_region(body, list(arguments)), Yield.op_name)

    def print(self, printer: Printer) -> str:
        counter, *carried = map(printer.value, self.body.entry.arguments)
        start, stop, step, *initial = map(printer.value, self.operands)
        pairs = ", ".join(map("{} = {}".format, carried, initial))
        return (
            f" {counter} = {start} to {stop} step {step}{pairs and f' iter_args({pairs})'}{_arrow(self)}"
            f"{'' if self.start.type is index else f'  : {self.start.type}'}"
            f" {printer.region(self.body, show_arguments=False, show_terminator=bool(pairs))}{printer.attributes(self)}"
        )

    def verify(self) -> None:
        counter = self.start.type
        if not isinstance(counter, IndexType | IntegerType) or set(self.operand_types[:3]) != {counter}:
            raise self.error("needs its bounds and its step to be integers of one type")
        if self.operand_types[3:] != self.result_types:
            raise self.error("needs a result of the type of each value that it carries")
        _verify_body(self, self.body, (counter, *self.result_types))


def _arrow(op: Op) -> str:
    return f" -> ({spell_types(op.result_types)})" if op.results else ""


def _verify_body(op: Op, region: Region, arguments: tuple[Type, ...]) -> None:
    if len(region.blocks) != 1 or region.entry.argument_types != arguments:
        raise op.error(f"needs a region of one block that takes ({spell_types(arguments)})")
    if not isinstance(region.entry.terminator, Yield):
        raise op.error("needs its region to end with 'scf.yield'")
