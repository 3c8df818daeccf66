"""TensorFlow's graphs as its executor sees them: islands of ops, control edges, and TensorFlow 1 control flow."""

from collections.abc import Sequence
from typing import Any

from irtool.errors import counted
from irtool.ir import I64, Effects, FunctionType, IntegerAttr, Region, TensorType, Type, Value, i1, i32, quote
from irtool.semantics import Call
from irtool.syntax import CustomSyntax, ParsedOp, ParsedRegion, Printer, Returns, Token, Wraps, reads

Attributes = dict[str, Any] | None


class ControlType(Type):
    def spell(self) -> str:
        return "!tf_executor.control"


class TokenType(Type):
    def spell(self) -> str:
        return "!tf_executor.token"


control, token = ControlType(), TokenType()
_PREDICATE, _INDEX = TensorType((), i1), TensorType((), i32)


@reads("!tf_executor.control", "!tf_executor.token")
def _read_type(name: str, body: str | None) -> Type:
    return control if name == str(control) else token


class Fetch(Returns, name="tf_executor.fetch"):
    fetches: Sequence[Value]

    parents = ("tf_executor.graph",)
    attributes_last = True


class Yield(Returns, name="tf_executor.yield"):
    fetches: Sequence[Value]

    parents = ("tf_executor.island",)
    attributes_last = True


class Graph(CustomSyntax, Call, name="tf_executor.graph", results="*results"):
    body: Region

    def target(self) -> Region:
        return self.body

    def infer_types(self) -> Sequence[Type]:
        return [type for type in self.body.entry.terminator.operand_types if type is not control]

    @classmethod
    def parse(cls, op: ParsedOp, body: ParsedRegion, attributes: Attributes) -> None:
        fetch = op.terminated(op.add_region(body), Fetch.op_name)
        op.result_types = [type for type in fetch.operand_types if type and type is not control]
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        return f" {printer.region(self.body)}{printer.attributes(self)}"


class Island(Wraps, Call, name="tf_executor.island", effects=Effects.WRITES):
    keyword = "wraps"
    terminator_name = Yield.op_name
    control_type = control

    def target(self) -> Region:
        return self.body


class Node(CustomSyntax):
    """An op of TensorFlow 1 control flow. Its data operands come first, and control inputs after them."""

    @property
    def data_inputs(self) -> list[Value]:
        return [operand for operand in self.operands if operand.type is not control]

    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        """The types of the data operands and results, where the text gives only one type."""
        return [type], [type]

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token] | None, types: list[Type], attributes: Attributes) -> None:
        values = values or []
        if len(types) != 1:
            raise ValueError(f"'{op.name}' takes one type, but has {len(types)}")
        if isinstance(type := types[0], FunctionType):
            inputs, op.result_types = list(type.inputs), type.results
        else:
            data, results = cls.short_signature(type)
            inputs, op.result_types = list(data), [*results, control]
        if len(values) < len(inputs):
            raise ValueError(f"'{op.name}' needs {counted(len(inputs), 'operand')}, but has {len(values)}")
        op.add_operands(values, inputs + [control] * (len(values) - len(inputs)))
        op.add_attributes(attributes)

    def print_type(self, printer: Printer) -> str:
        type, data = self.results[0].type, [each.type for each in self.data_inputs]
        inputs, results = self.short_signature(type)
        return str(type) if (data, self.result_types) == (inputs, (*results, control)) else printer.signature(self)

    def print(self, printer: Printer) -> str:
        return f" {printer.values(self.operands)} : {self.print_type(printer)}{printer.attributes(self)}"


class Switch(Node, name="tf_executor.Switch", results="falseOutput trueOutput control"):
    data: Value
    predicate: Value
    control_inputs: Sequence[Value]

    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        return [type, _PREDICATE], [type, type]


class SwitchN(Node, name="tf_executor._SwitchN", results="*outputs control"):
    data: Value
    index: Value
    control_inputs: Sequence[Value]
    num_outs: I64

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        values: list[Token],
        count: int,
        controls: list[Token] | None,
        types: list[Type],
        attributes: Attributes,
    ) -> None:
        if len(types) != 1 or not 0 < count < 1 << 16:
            raise ValueError(f"'{op.name}' takes one type, and 1 to 65535 outputs")
        op.add_operands(values, [types[0], _INDEX])
        op.add_operands(controls, control)
        op.add_attributes(attributes, num_outs=IntegerAttr(count))
        op.result_types = [*types * count, control]

    def print(self, printer: Printer) -> str:
        controls = f" ({printer.values(self.control_inputs)})" if self.control_inputs else ""
        head = f"{printer.values(self.operands[:2])} of {self.num_outs}{controls}"
        return f" {head} : {self.results[0].type}{printer.attributes(self, ['num_outs'])}"


class Merge(Node, name="tf_executor.Merge", results="output value_index control"):
    inputs: Sequence[Value]

    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        return [type, type], [type, _INDEX]


class Enter(Node, name="tf_executor.Enter", results="output control"):
    data: Value
    control_inputs: Sequence[Value]
    frame_name: str
    is_constant: bool = False
    parallel_iterations: I64 = 10

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        values: list[Token],
        frame: str,
        iterations: int | None,
        constant: Token | None,
        types: list[Type],
        attributes: Attributes,
    ) -> None:
        parallel_iterations = IntegerAttr(10 if iterations is None else iterations)
        op.add_attributes(frame_name=frame, is_constant=bool(constant), parallel_iterations=parallel_iterations)
        super().parse(op, values, types, attributes)

    def print(self, printer: Printer) -> str:
        iterations = "" if self.parallel_iterations == 10 else f" parallel_iterations {self.parallel_iterations}"
        frame = f"frame {quote(self.frame_name)}{iterations}{' constant ' if self.is_constant else ''}"
        attributes = printer.attributes(self, self.signature.attributes)
        return f" {printer.values(self.operands)} {frame} : {self.print_type(printer)}{attributes}"


class Exit(Node, name="tf_executor.Exit", results="output control"):
    data: Value
    control_inputs: Sequence[Value]


class LoopCond(Node, name="tf_executor.LoopCond", results="output control"):
    data: Value
    control_inputs: Sequence[Value]

    def print_type(self, printer: Printer) -> str:
        return printer.signature(self) if self.control_inputs else super().print_type(printer)


class NextIterationSource(Node, name="tf_executor.NextIteration.Source", results="output token control"):
    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        return [], [type, token]

    def print(self, printer: Printer) -> str:
        return f" : {self.results[0].type}{printer.attributes(self)}"


class NextIterationSink(Node, name="tf_executor.NextIteration.Sink", results=""):
    token: Value
    input: Value
    control_inputs: Sequence[Value]

    @classmethod
    def parse(cls, op: ParsedOp, source: Token, values: list[Token], types: list[Type], attributes: Attributes) -> None:
        op.add_operands([source, *values], [token, *types, *[control] * (len(values) - 1)])
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        values = f"[{printer.value(self.token)}] {printer.values(self.operands[1:])}"
        return f"{values} : {self.input.type}{printer.attributes(self)}"


class ControlTrigger(Node, name="tf_executor.ControlTrigger", results="control"):
    control_inputs: Sequence[Value]

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token] | None, attributes: Attributes) -> None:
        op.add_operands(values, control)
        op.add_attributes(attributes)
        op.result_types = [control]

    def print(self, printer: Printer) -> str:
        return f" {printer.values(self.operands)}{printer.attributes(self)}"
