"""TensorFlow's graphs as its executor sees them: islands of ops, control edges, and TensorFlow 1 control flow."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any

from irtool.dialects.tf_type import HandleType, compatible, verify_no_new_ref, without_ref
from irtool.errors import counted
from irtool.ir import (
    I64,
    Effects,
    FunctionType,
    HoldsConstants,
    IntegerAttr,
    Op,
    Region,
    TensorOf,
    TensorType,
    Type,
    Value,
    any_tensor,
    i1,
    i32,
    one_of,
    quote,
)
from irtool.ir.types import spell_types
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
_CONTROL = one_of(control)
Controls = Sequence[Annotated[Value, _CONTROL]]


@reads("!tf_executor.*")
def _read_type(name: str, body: str | None) -> Type:
    if name not in (str(control), str(token)):
        raise ValueError(f"{name} is no type; the dialect has {control} and {token}")
    return control if name == str(control) else token


class _InGraph(Op):
    def verify(self) -> None:
        if not isinstance(self.parent_op, Graph):
            raise self.error(f"must stand directly in '{Graph.op_name}'")
        for position, (before, type) in enumerate(pairwise(self.operand_types), 1):
            if before is control and type is not control:
                raise self.error(f"needs its control inputs last, but operand {position} follows one")


class Fetch(Returns, _InGraph, name="tf_executor.fetch"):
    fetches: Sequence[Value]

    attributes_last = True


class Yield(Returns, name="tf_executor.yield"):
    fetches: Sequence[Value]

    parents = ("tf_executor.island",)
    attributes_last = True

    def verify(self) -> None:
        if control in self.operand_types:
            raise self.error(f"yields only data, but operand {self.operand_types.index(control)} is a control token")


class Graph(CustomSyntax, Call, name="tf_executor.graph", results="*results"):
    body: Region

    def target(self) -> Region:
        return self.body

    def infer_types(self) -> Sequence[Type]:
        return [type for type in self.body.entry.terminator.operand_types if type is not control]

    @classmethod
    def parse(cls, op: ParsedOp, body: ParsedRegion, attributes: Attributes) -> None:
        fetch = op.terminated(op.add_region(body), Fetch.op_name)
        if fetch.name != Fetch.op_name:
            raise ValueError(f"'{op.name}' must end with '{Fetch.op_name}', not with '{fetch.name}'")
        op.result_types = [type for type in fetch.operand_types if type and type is not control]
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        return f" {printer.region(self.body)}{printer.attributes(self)}"

    def verify(self) -> None:
        if len(self.body.blocks) != 1:
            raise self.error(f"needs a body of one block, but has {len(self.body.blocks)}")
        for op in self.body.entry:
            if not isinstance(op, _InGraph):
                raise op.error(f"cannot stand directly in '{self.op_name}'; put it in a '{Island.op_name}'")
        if not isinstance(fetch := self.body.entry.terminator, Fetch):
            raise fetch.error(f"cannot end '{self.op_name}', which needs '{Fetch.op_name}'")
        if tuple(fetched := self.infer_types()) != self.result_types:
            raise fetch.error(
                f"fetches ({spell_types(fetched)}), but the graph gives ({spell_types(self.result_types)})"
            )


class Island(Wraps, Call, HoldsConstants, _InGraph, name="tf_executor.island", effects=Effects.WRITES):
    keyword = "wraps"
    terminator_name = Yield.op_name
    control_type = control

    def target(self) -> Region:
        return self.body


class Node(CustomSyntax, _InGraph):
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

    def verify_forwards(self, given: Type, result: Type) -> None:
        """What the node passes on must have the result's element type, and a shape that broadcasts with its shape."""
        a, b = without_ref(given), without_ref(result)
        alike = a.element is b.element or (isinstance(a.element, HandleType) and type(a.element) is type(b.element))
        sizes = zip(reversed(a.shape or ()), reversed(b.shape or ()), strict=False)
        if {type(a), type(b)} != {TensorType} or not alike or any(len({*pair} - {None, 1}) > 1 for pair in sizes):
            raise self.error(f"passes its data on unchanged, so it cannot turn {given} into {result}")


class _Forwards(Node, results={"output": None, "control": _CONTROL}):
    data: Value

    def verify(self) -> None:
        for result in self.result_types[:-1]:
            self.verify_forwards(self.data.type, result)


class Switch(
    _Forwards, name="tf_executor.Switch", results={"falseOutput": None, "trueOutput": None, "control": _CONTROL}
):
    predicate: Annotated[Value, TensorOf(i1)]
    control_inputs: Controls

    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        return [type, _PREDICATE], [type, type]


class SwitchN(_Forwards, name="tf_executor._SwitchN", results={"*outputs": any_tensor, "control": _CONTROL}):
    index: Annotated[Value, TensorOf(i32)]
    control_inputs: Controls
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
        op.add_operands(values, [None, None])  # the text has only the outputs' type, and the data's may differ
        op.add_operands(controls, control)
        op.add_attributes(attributes, num_outs=IntegerAttr(count))
        op.result_types = [*types * count, control]

    def print(self, printer: Printer) -> str:
        controls = f" ({printer.values(self.control_inputs)})" if self.control_inputs else ""
        head = f"{printer.values(self.operands[:2])} of {self.num_outs}{controls}"
        return f" {head} : {self.results[0].type}{printer.attributes(self, ['num_outs'])}"

    def verify(self) -> None:
        if self.num_outs != len(self.results) - 1:
            raise self.error(f"has {counted(len(self.results) - 1, 'output')}, but 'num_outs' is {self.num_outs}")
        for result in self.result_types[:-1]:
            verify_no_new_ref(self, self.data.type, result)


class Merge(
    Node, name="tf_executor.Merge", results={"output": any_tensor, "value_index": TensorOf(i32), "control": _CONTROL}
):
    inputs: Sequence[Value]

    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        return [type, type], [type, _INDEX]

    def print_type(self, printer: Printer) -> str:
        """The short form leaves out the type of the index, which matters only if the index is used."""
        output, index, _ = self.results
        if not index.uses and [each.type for each in self.data_inputs] == [output.type] * 2:
            return str(output.type)
        return super().print_type(printer)

    def verify(self) -> None:
        if not self.data_inputs:
            raise self.error("needs at least one data input")
        for each in self.data_inputs:
            verify_no_new_ref(self, each.type, self.results[0].type)
            self.verify_forwards(each.type, self.results[0].type)


class Enter(_Forwards, name="tf_executor.Enter"):
    control_inputs: Controls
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


class Exit(_Forwards, name="tf_executor.Exit"):
    control_inputs: Controls


class LoopCond(Node, name="tf_executor.LoopCond", results={"output": TensorOf(i1), "control": _CONTROL}):
    data: Annotated[Value, TensorOf(i1)]
    control_inputs: Controls

    def print_type(self, printer: Printer) -> str:
        return printer.signature(self) if self.control_inputs else super().print_type(printer)


class NextIterationSource(
    Node, name="tf_executor.NextIteration.Source", results={"output": None, "token": one_of(token), "control": _CONTROL}
):
    @classmethod
    def short_signature(cls, type: Type) -> tuple[Sequence[Type], Sequence[Type]]:
        return [], [type, token]

    def print(self, printer: Printer) -> str:
        return f" : {self.results[0].type}{printer.attributes(self)}"

    def verify(self) -> None:
        issued = self.results[1]
        if not issued.has_one_use or not isinstance(issued.users[0], NextIterationSink):
            raise self.error(f"needs its token to have just one use, by a '{NextIterationSink.op_name}'")


class NextIterationSink(Node, name="tf_executor.NextIteration.Sink", results=""):
    token: Value
    input: Value
    control_inputs: Controls

    @classmethod
    def parse(cls, op: ParsedOp, source: Token, values: list[Token], types: list[Type], attributes: Attributes) -> None:
        op.add_operands([source, *values], [token, *types, *[control] * (len(values) - 1)])
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        values = f"[{printer.value(self.token)}] {printer.values(self.operands[1:])}"
        return f"{values} : {self.input.type}{printer.attributes(self)}"

    def verify(self) -> None:
        if not isinstance(source := self.token.defining_op, NextIterationSource) or self.token.type is not token:
            raise self.error(f"needs a token that comes directly from a '{NextIterationSource.op_name}'")
        if not compatible(self.input.type, source.results[0].type):
            raise self.error(f"takes {self.input.type}, but its source gives {source.results[0].type}")


class ControlTrigger(Node, name="tf_executor.ControlTrigger", results={"control": _CONTROL}):
    control_inputs: Controls

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token] | None, attributes: Attributes) -> None:
        op.add_operands(values, control)
        op.add_attributes(attributes)
        op.result_types = [control]

    def print(self, printer: Printer) -> str:
        return f" {printer.values(self.operands)}{printer.attributes(self)}"
