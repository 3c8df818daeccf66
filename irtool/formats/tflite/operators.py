"""One op as one operator, and back. The ops that name other subgraphs are the exceptions to the tables of options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import irtool.lazy_numpy as np
from irtool.dialects import func, tfl
from irtool.errors import Error
from irtool.formats.tflite import options as builtin_options
from irtool.formats.tflite.layout import code_key
from irtool.formats.tflite.schema import case_name, case_number, flexbuffers, listed, schema
from irtool.formats.tflite.versions import version_of
from irtool.ir import Block, Constant, Op, Region, SymbolRef, Type, Value, create, op_class, place
from irtool.ir.attributes import from_bytes, to_bytes
from irtool.ir.editing import captured_values
from irtool.rewrite.constants import ints

_GREATEST_SHORT_CODE = 127
_OPERATORS_OF = {"tfl.basic_lstm": "LSTM", "tf.If": "IF", "tfl.NumericVerify": "CUSTOM"}
INTERMEDIATES = [
    *(f"input_to_{gate}_intermediate" for gate in ("input", "forget", "cell", "output")),
    "effective_hidden_scale_intermediate",
]
STATE_OPERANDS = {
    "tfl.lstm": (18, 19),
    "tfl.unidirectional_sequence_lstm": (18, 19),
    "tfl.bidirectional_sequence_lstm": (35, 36, 37, 38),
    "tfl.bidirectional_sequence_rnn": (4, 8),
    **dict.fromkeys(("tfl.svdf", "tfl.rnn", "tfl.unidirectional_sequence_rnn"), (4,)),
}
"""The operands that an operator overwrites, which must be variables."""


class Functions(Protocol):
    """The importer's way to refer to subgraphs."""

    def function(self, index: int) -> func.Func: ...

    def body(self, index: int) -> Region:
        """A copy of the subgraph's ops, to stand in the place of its function. Its terminator has the extras."""


class Subgraphs(Protocol):
    """The exporter's way to number subgraphs."""

    def of_function(self, reference: SymbolRef, user: Op) -> int: ...

    def of_region(self, region: Region, arguments: Sequence[Value], role: str) -> int: ...


@dataclass
class Operator:
    """An operator apart from its tensors."""

    name: str
    version: int = 1
    options: Any = None
    custom_code: bytes | None = None
    custom_options: bytes | None = None

    @staticmethod
    def of(flat: Any) -> "Operator":
        code = flat.opcodeIndex
        name = case_name("BuiltinOperator", code_key(code)[0])
        case_name("BuiltinOptions", flat.builtinOptionsType)  # the schema's classes skip a table that they do not know
        case_name("BuiltinOptions2", flat.builtinOptions2Type)
        wanted = type(builtin_options.empty_options(name))
        options = next((each for each in (flat.builtinOptions, flat.builtinOptions2) if type(each) is wanted), None)
        custom_options = b"" if flat.customOptions is None else flat.customOptions.tobytes()
        return Operator(name, code.version, options, code.customCode, custom_options)

    def flat(self) -> Any:
        """As a linked table, with no tensors yet."""
        number = case_number("BuiltinOperator", self.name)
        code = schema.OperatorCodeT(min(number, _GREATEST_SHORT_CODE), self.custom_code, self.version, number)
        builtin_options.attach_options(flat := schema.OperatorT(code), self.name, self.options)
        flat.customOptions = np.frombuffer(self.custom_options, np.uint8) if self.custom_options else None
        return flat


def operator_name(op: Op) -> str | None:
    """The builtin operator that `op` is, if there is one."""
    if isinstance(op, tfl.Opaque):
        return op.code
    dialect, _, short = op.op_name.partition(".")
    name = _OPERATORS_OF.get(op.op_name) or {"tfl": "", "stablehlo": "STABLEHLO_"}.get(dialect, "no ") + short.upper()
    return name if hasattr(schema.BuiltinOperator, name) and op_class(op.op_name) else None


def class_of(operator: Operator) -> type[Op]:
    name = (
        operator.name.lower().replace("stablehlo_", "stablehlo.")
        if "STABLEHLO" in operator.name
        else f"tfl.{operator.name.lower()}"
    )
    if operator.name == "LSTM" and operator.options and operator.options.kernelType == schema.LSTMKernelType.BASIC:
        name = "tfl.basic_lstm"
    if (cls := op_class("tf.If" if operator.name == "IF" else name)) is None:
        raise Error(f"irtool has no op for the operator {operator.name}")
    return cls


def to_op(operator: Operator, operands: Sequence[Value], types: Sequence[Type], functions: Functions) -> Op:
    function = functions.function
    cls, options = class_of(operator), operator.options or builtin_options.empty_options(operator.name)
    if operator.name.startswith("STABLEHLO"):
        from irtool.formats.tflite import stablehlo

        return stablehlo.to_op(cls, options, operands, types, functions)
    regions: list[Region] = [Region()] * bool(cls.signature.regions)
    attributes = builtin_options.attributes_from(options, cls, only_required=not operator.options) if options else {}
    match operator.name:
        case "CUSTOM":
            attributes["custom_code"] = from_bytes(operator.custom_code or b"")
            attributes["custom_option"] = tfl.ConstBytes(operator.custom_options or b"")
        case "QUANTIZE" if types:
            attributes["qtype"] = types[0]
        case "LSTM":
            attributes["asymmetric_quantize_inputs"] = options.asymmetricQuantizeInputs
        case "IF":
            attributes["then_branch"] = function(options.thenSubgraphIndex).reference
            attributes["else_branch"] = function(options.elseSubgraphIndex).reference
            attributes["is_stateless"] = False
        case "WHILE":
            regions = [_calling(function(options.condSubgraphIndex)), _calling(function(options.bodySubgraphIndex))]
        case "CALL_ONCE":
            attributes["session_init_function"] = function(options.initSubgraphIndex).sym_name
        case "CALL":
            attributes["subgraph"] = function(options.subgraph).reference
    return create(cls.op_name, operands, types, attributes, regions)


def _calling(function: func.Func) -> Region:
    block = Block(function.function_type.inputs)
    call = func.Call(function.reference, block.arguments).typed(*function.function_type.results)
    place([call, tfl.Yield(call.results)], block)
    return Region(block)


def callee_of(region: Region) -> SymbolRef | None:
    """The function to which a region of a loop or a branch leaves all its work."""
    owner, call = region.parent, _only_call(region)
    if call is None or not isinstance(owner, tfl.While | tfl.If):
        return None
    arguments = tuple(region.entry.arguments) if isinstance(owner, tfl.While) else _forwarded(owner)
    return call.callee if call.operands == arguments else None


def _only_call(region: Region) -> func.Call | None:
    match region.entry.ops if region.blocks else ():
        case [func.Call() as call, tfl.Yield() as end] if end.operands == call.results:
            return call
    return None


def _forwarded(branch: tfl.If) -> tuple[Value, ...] | None:
    """The arguments, if both regions only call a function, and with the same."""
    first, second = map(_only_call, branch.regions)
    return first.operands if first and second and first.operands == second.operands else None


def inputs_of(op: Op) -> Sequence[Value]:
    """A branch in a file captures nothing, so it takes as inputs what its regions capture."""
    if not isinstance(op, tfl.If):
        return op.operands
    if (forwarded := _forwarded(op)) is not None:
        return [*op.operands, *forwarded]
    return [*op.operands, *(each for each in captured_values(*op.regions) if not isinstance(each, Constant))]


def states_shape(op: Op, options: Any) -> bool:
    """Whether it is a reshape whose options tell just what its second operand does."""
    return isinstance(op, tfl.Reshape) and ints(op.operands[1]) == tuple(listed(getattr(options, "newShape", None)))


def has_other_shape(op: Op, options: Any) -> bool:
    """Whether it is a reshape whose options contradict its second operand."""
    is_stated = isinstance(op, tfl.Reshape) and len(listed(getattr(options, "newShape", None))) > 0
    return is_stated and ints(op.operands[1]) is not None and not states_shape(op, options)


def to_operator(op: Any, subgraphs: Subgraphs) -> Operator:
    name = operator_name(op)
    assert name
    options = builtin_options.empty_options(name)
    operator = Operator(name, 1, options)
    if name.startswith("STABLEHLO"):
        from irtool.formats.tflite import stablehlo

        stablehlo.fill_options(options, op, subgraphs)
    elif options:
        builtin_options.fill_options(options, op)
    operator.version = version_of(op, options)
    match op.op_name:
        case "tfl.custom":
            operator.custom_code, operator.custom_options = to_bytes(op.custom_code), op.custom_option.data
        case "tfl.NumericVerify":
            settings = {"log_if_failed": op.log_if_failed, "tolerance": op.tolerance}
            operator.custom_code, operator.custom_options = b"NumericVerify", bytes(flexbuffers.Dumps(settings))
        case "tf.If":
            options.thenSubgraphIndex = subgraphs.of_function(op.then_branch, op)
            options.elseSubgraphIndex = subgraphs.of_function(op.else_branch, op)
        case "tfl.if":
            options.thenSubgraphIndex = subgraphs.of_region(op.regions[0], inputs_of(op)[1:], "then")
            options.elseSubgraphIndex = subgraphs.of_region(op.regions[1], inputs_of(op)[1:], "else")
        case "tfl.while":
            options.condSubgraphIndex = subgraphs.of_region(op.cond, op.cond.entry.arguments, "cond")
            options.bodySubgraphIndex = subgraphs.of_region(op.body, op.body.entry.arguments, "body")
        case "tfl.call_once":
            options.initSubgraphIndex = subgraphs.of_function(SymbolRef(op.session_init_function), op)
        case "tfl.call":
            options.subgraph = subgraphs.of_function(op.subgraph, op)
    return operator
