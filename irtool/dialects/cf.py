"""Jumps between blocks."""

from collections.abc import Sequence
from typing import Annotated, Any

from irtool.ir import Block, DenseArray, Jump, Value, i1, i32, one_of, quote
from irtool.ir.types import spell_types
from irtool.semantics import ShapeError, Tensor, TensorOp
from irtool.semantics.state import is_running
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

Condition = Annotated[Value, one_of(i1)]


def _add_destination(op: ParsedOp, destination: list[Any]) -> int:
    label, passed = destination
    op.successors = [*op.successors, label]
    op.add_operands(*(passed or [()]))
    return len(passed[0]) if passed else 0


def _destinations(op: Jump, printer: Printer) -> str:
    return ", ".join(
        printer.label(block) + (f"({printer.values(values)} : {spell_types(v.type for v in values)})" if values else "")
        for block, values in op.forwarded()
    )


class Branch(CustomSyntax, Jump, name="cf.br"):
    values: Sequence[Value]
    destination: Block

    def forwarded(self) -> Sequence[tuple[Block, Sequence[Value]]]:
        return [(self.destination, self.values)]

    @classmethod
    def parse(cls, op: ParsedOp, destination: list[Any], attributes: dict[str, Any] | None) -> None:
        _add_destination(op, destination)
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        return f" {_destinations(self, printer)}{printer.attributes(self)}"


class ConditionalBranch(CustomSyntax, Jump, name="cf.cond_br"):
    condition: Condition
    true_values: Sequence[Value]
    false_values: Sequence[Value]
    true_destination: Block
    false_destination: Block

    def forwarded(self) -> Sequence[tuple[Block, Sequence[Value]]]:
        return [(self.true_destination, self.true_values), (self.false_destination, self.false_values)]

    def choose(self, operands: Sequence[Any]) -> int:
        return 0 if operands[0].item() else 1

    @classmethod
    def parse(
        cls, op: ParsedOp, condition: Token, true: list[Any], false: list[Any], attributes: dict[str, Any] | None
    ) -> None:
        op.add_operands([condition], i1)
        sizes = (1, _add_destination(op, true), _add_destination(op, false))
        op.add_attributes(attributes, operandSegmentSizes=DenseArray(i32, sizes))

    def print(self, printer: Printer) -> str:
        attributes = printer.attributes(self, ["operandSegmentSizes"])
        return f" {printer.value(self.condition)}, {_destinations(self, printer)}{attributes}"


class Assert(CustomSyntax, TensorOp, name="cf.assert", results=""):
    condition: Condition
    msg: str

    def meaning(self, condition: Tensor) -> Sequence[Tensor]:
        if is_running() and not condition.item():
            raise ShapeError(f"fails: {self.msg}")
        return ()

    @classmethod
    def parse(cls, op: ParsedOp, condition: Token, message: str, attributes: dict[str, Any] | None) -> None:
        op.add_operands([condition], i1)
        op.add_attributes(attributes, msg=message)

    def print(self, printer: Printer) -> str:
        return f" {printer.value(self.condition)}, {quote(self.msg)}{printer.attributes(self, ['msg'])}"
