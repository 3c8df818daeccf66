"""Where TensorFlow's ops run: clusters, launches and replicas."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects.func import callee_of
from irtool.dialects.tf_type import verify_compatible
from irtool.errors import counted
from irtool.ir import I32, DenseArray, Effects, FunctionType, Op, Region, SymbolRef, Type, Value, i32, quote
from irtool.ir.types import spell_types
from irtool.limits import MAX_REPLICAS
from irtool.semantics import Call
from irtool.syntax import CustomSyntax, ParsedOp, ParsedRegion, Printer, Returns, Token

Attributes = dict[str, Any] | None


class Return(Returns, name="tf_device.return"):
    values: Sequence[Value]


def _returned(op: Op, region: Region) -> tuple[Type, ...]:
    """The types that a region of `op` returns, after checking its form."""
    if len(region.blocks) != 1:
        raise op.error(f"needs each region to have one block, but one has {len(region.blocks)}")
    if not isinstance(end := region.entry.terminator, Return):
        raise end.error(f"cannot end '{op.op_name}', which needs '{Return.op_name}'")
    return end.operand_types


class _RunsBody(Call, results="*results", effects=Effects.NESTED):
    body: Region

    def target(self) -> Region:
        return self.body

    def verify(self) -> None:
        _returned(self, self.body)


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
    def verify(self) -> None:
        callee_of(self, self.func)


class LaunchFunc(_RunsFunction, name="tf_device.launch_func"):
    device: str


class ParallelExecute(Op, name="tf_device.parallel_execute", results="*results", effects=Effects.NESTED):
    bodies: Sequence[Region]

    def verify(self) -> None:
        if not self.bodies:
            raise self.error("needs at least one region")
        returned = [type for body in self.bodies for type in _returned(self, body)]
        if tuple(returned) != self.result_types:
            raise self.error(
                f"gives ({spell_types(self.result_types)}), but its regions return ({spell_types(returned)})"
            )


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
        if end.name != Return.op_name:
            raise ValueError(f"'{op.name}' must end with '{Return.op_name}', not with '{end.name}'")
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
        for alias, devices in (self.devices or {}).items():
            if not isinstance(devices, tuple) or len(devices) != self.n or {*map(type, devices)} != {str}:
                raise self.error(f"needs '{alias}' in 'devices' to list {self.n} device names, one for each replica")
        returned, arguments = _returned(self, self.body), self.body.entry.argument_types
        replicated = len(self.replicated_inputs) // self.n
        if len(arguments) != (wanted := replicated + len(self.packed_inputs)):
            raise self.error(f"needs a body with {counted(wanted, 'argument')}, but it has {len(arguments)}")
        if len(self.results) != self.n * len(returned):
            raise self.error(
                f"needs {self.n} results for each of {len(returned)} returned, but has {len(self.results)}"
            )
        spread = [*self._for_each_replica(arguments[:replicated]), *arguments[replicated:]]
        verify_compatible(self, operand=self.operand_types, replica_argument=spread)
        verify_compatible(self, result=self.result_types, replica_result=self._for_each_replica(returned))

    def _for_each_replica(self, types: Sequence[Type]) -> list[Type]:
        return [type for type in types for _ in range(self.n)]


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
