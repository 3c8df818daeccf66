"""Where TensorFlow's ops run: clusters, launches and replicas."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects.func import callee_of
from irtool.ir import I32, DenseArray, Effects, FunctionType, Op, Region, SymbolRef, Type, Value, i32, quote
from irtool.limits import MAX_REPLICAS
from irtool.semantics import Call
from irtool.syntax import CustomSyntax, ParsedOp, ParsedRegion, Printer, Returns, Token

Attributes = dict[str, Any] | None


class Return(Returns, name="tf_device.return"):
    values: Sequence[Value]


class _RunsBody(Call, results="*results", effects=Effects.NESTED):
    body: Region

    def target(self) -> Region:
        return self.body


class Cluster(_RunsBody, name="tf_device.cluster"):
    policy: str | None = None


class Launch(_RunsBody, name="tf_device.launch"):
    device: str


class _RunsFunction(Call, results="*results"):
    func: SymbolRef
    args: Sequence[Value]

    def target(self) -> Region:
        return callee_of(self, self.func).body


class ClusterFunc(_RunsFunction, name="tf_device.cluster_func"):
    pass


class LaunchFunc(_RunsFunction, name="tf_device.launch_func"):
    device: str


class ParallelExecute(Op, name="tf_device.parallel_execute", results="*results", effects=Effects.NESTED):
    bodies: Sequence[Region]


class Replicate(CustomSyntax, name="tf_device.replicate", results="*results"):
    """Runs its body `n` times. Each replicated argument takes `n` operands, and each packed one takes one."""

    replicated_inputs: Sequence[Value]
    packed_inputs: Sequence[Value]
    body: Region
    n: I32
    devices: dict | None = None

    @classmethod
    def parse(cls, op: ParsedOp, inputs: list[Any] | None, attributes: Attributes, body: ParsedRegion) -> None:
        replicated = [each for each in inputs or () if isinstance(each[0], list)]
        packed = [([value], argument) for value, argument in inputs or () if not isinstance(value, list)]
        count = getattr((attributes or {}).get("n"), "value", None)
        if (count or 0) > MAX_REPLICAS:
            raise ValueError(f"'{op.name}' has {count} replicas, which is past the limit of {MAX_REPLICAS}")
        for values, _ in replicated:
            if count is not None and len(values) != count:
                raise ValueError(f"'{op.name}' has {count} replicas, but an input with {len(values)} operands")
        for values, argument in replicated + packed:
            op.add_operands(values, argument.type)
        op.add_attributes(operandSegmentSizes=DenseArray(i32, (len(op.operands) - len(packed), len(packed))))
        op.add_attributes(attributes)
        end = op.terminated(op.add_region(body, [argument for _, argument in replicated + packed]), Return.op_name)
        op.result_types = [type for type in end.operand_types if type for _ in range(count or 0)]

    def print(self, printer: Printer) -> str:
        replicated = self.replicated_inputs
        sources = [f"[{printer.values(replicated[at : at + self.n])}]" for at in range(0, len(replicated), self.n)]
        sources += map(printer.value, self.packed_inputs)
        inputs = ", ".join(
            f"{source} as {printer.value(argument)}: {argument.type}"
            for source, argument in zip(sources, self.body.entry.arguments, strict=True)
        )
        attributes = printer.attributes(self, ["operandSegmentSizes"])
        return f"{inputs and f'({inputs})'}{attributes} {printer.region(self.body, show_arguments=False)}"

    def verify(self) -> None:
        if self.n < 2 or len(self.replicated_inputs) % self.n:
            raise self.error(f"needs 2 or more replicas and an operand for each in every input, but 'n' is {self.n}")
        wanted = len(self.replicated_inputs) // self.n + len(self.packed_inputs)
        if len(self.body.blocks) != 1 or len(self.body.entry.arguments) != wanted:
            raise self.error(f"needs a body of one block with {wanted} arguments")


class Send(CustomSyntax, name="tf_device.send", results=""):
    value: Value
    key: str
    dst_host: str

    @classmethod
    def parse(cls, op: ParsedOp, value: Token, key: str, host: str, attributes: Attributes, type: Type) -> None:
        op.add_operands([value], type)
        op.add_attributes(attributes, key=key, dst_host=host)

    def print(self, printer: Printer) -> str:
        attributes = printer.attributes(self, ["key", "dst_host"])
        return f" {printer.value(self.value)} {quote(self.key)} {quote(self.dst_host)}{attributes} : {self.value.type}"


class Receive(CustomSyntax, name="tf_device.receive"):
    key: str
    src_host: str

    @classmethod
    def parse(cls, op: ParsedOp, key: str, host: str, attributes: Attributes, type: Type) -> None:
        op.add_attributes(attributes, key=key, src_host=host)
        op.result_types = [type]

    def print(self, printer: Printer) -> str:
        return f" {quote(self.key)} {quote(self.src_host)}{printer.attributes(self, ['key', 'src_host'])} : {self.type}"


class RemoteRun(CustomSyntax, name="tf_device.remote_run", results="*results"):
    host: str
    callee: SymbolRef
    args: Sequence[Value]

    @classmethod
    def parse(
        cls, op: ParsedOp, host: str, callee: SymbolRef, args: list[Token], attributes: Attributes, type: FunctionType
    ) -> None:
        op.set_signature(args, type)
        op.add_attributes(attributes, host=host, callee=callee)

    def print(self, printer: Printer) -> str:
        call = f"{quote(self.host)} {self.callee}({printer.values(self.args)})"
        return f" {call}{printer.attributes(self, ['host', 'callee'])} : {printer.signature(self)}"
