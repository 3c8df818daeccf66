"""The syntax of an op that orders the ops in its region by control tokens."""

from collections.abc import Sequence
from typing import Any, ClassVar

from irtool.ir import Op, Region, Type, Value
from irtool.syntax.custom import CustomSyntax
from irtool.syntax.parsed import ParsedOp, ParsedRegion, Token
from irtool.syntax.printer import Printer


class Wraps(CustomSyntax, results="*outputs control"):
    """`name(%controls) keyword op`, or with a region where it holds more than one op."""

    control_inputs: Sequence[Value]
    body: Region

    keyword: ClassVar[str]
    terminator_name: ClassVar[str]
    control_type: ClassVar[Type]

    @property
    def outputs(self) -> Sequence[Value]:
        return self.results[:-1]

    @property
    def control(self) -> Value:
        return self.results[-1]

    @property
    def wrapped(self) -> Op | None:
        """The one op in the body, if its results are just what the body yields."""
        first, end = self.body.entry.first_op, self.body.entry.last_op
        return first if first and end and first.next_op is end and first.results == end.operands else None

    def infer_types(self) -> Sequence[Type]:
        return [*self.body.entry.terminator.operand_types, self.control_type]

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        controls: list[Token] | None,
        body: ParsedOp | ParsedRegion,
        attributes: dict[str, Any] | None = None,
    ) -> None:
        op.add_operands(controls, cls.control_type)
        op.add_attributes(attributes)
        if isinstance(body, ParsedOp):
            op.wrap(body, cls.terminator_name)
        else:
            op.add_region(body)
        yielded: Any = op.terminated(op.regions[0], cls.terminator_name).operand_types
        op.result_types = [*yielded, cls.control_type]

    def print(self, printer: Printer) -> str:
        controls = f"({printer.values(self.operands)})" if self.operands else ""
        inner = self.wrapped
        if inner and not self.attributes and len({op.location.written for op in (self, *self.body.entry)}) == 1:
            return f"{controls} {self.keyword} {printer.generic_op(inner)}"
        return f"{controls} {printer.region(self.body)}{printer.attributes(self)}"

    def verify(self) -> None:
        if len(self.body.blocks) != 1 or self.body.entry.arguments:
            raise self.error("needs a body of one block without arguments")
        if (end := self.body.entry.terminator).op_name != self.terminator_name:
            raise end.error(f"cannot end '{self.op_name}', which needs '{self.terminator_name}'")
        if any(type is not self.control_type for type in (*self.operand_types, self.control.type)):
            raise self.error(f"needs its operands and its last result to be of type {self.control_type}")
        if end.operand_types != self.result_types[:-1]:
            raise end.error(f"yields {list(end.operand_types)}, but the outputs are {list(self.result_types[:-1])}")
