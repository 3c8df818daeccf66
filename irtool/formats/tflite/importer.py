"""A model as a module, which prints as upstream's importer prints it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

import irtool.lazy_numpy as np
from irtool.dialects import builtin, func, quant, tfl
from irtool.errors import Error, counted
from irtool.formats.tflite import constants, control_edges, operators
from irtool.formats.tflite.container import Attachments
from irtool.formats.tflite.options import empty_options
from irtool.formats.tflite.remnants import Remnants, differences, located, tensor_differences
from irtool.formats.tflite.schema import case_name, listed, schema
from irtool.formats.tflite.tensors import tensor_of, type_of
from irtool.ir import (
    UNIT,
    Array,
    Block,
    DenseElements,
    Diagnostic,
    FloatType,
    FunctionType,
    IntegerAttr,
    IRError,
    Op,
    Region,
    SymbolRef,
    TensorType,
    Value,
    f32,
    i32,
    none,
    place,
    report,
    verify,
)
from irtool.ir.attributes import from_bytes
from irtool.ir.editing import clone_region
from irtool.ir.signature import Arity
from irtool.ir.verifier import check_signature
from irtool.limits import MAX_NESTING
from irtool.progress import progress

T = TypeVar("T")


def import_model(model: Any, attachments: Attachments) -> Op:
    verify(module := _Importer(model).module(attachments))
    return module


def _member(members: Sequence[T] | None, index: int, noun: str) -> T:
    if members is None or not 0 <= index < len(members):
        raise Error(f"it refers to {noun} {index}, but there are {len(members or ())}")
    return members[index]


def _text(data: bytes | None) -> str:
    return from_bytes(data or b"")


@contextmanager
def _within(what: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"in {what}: {error.diagnostics[0].message if isinstance(error, IRError) else error}") from None


class _Importer:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.readers = [_SubgraphReader(self, each) for each in model.subgraphs or ()]
        self.filling, self.inlined, self.referred = set[int](), set[int](), set[int]()
        self.metadata = {_text(each.name): self.buffer(each.buffer).tobytes() for each in model.metadata or ()}
        if "" in self.metadata:
            raise Error("one of its metadata has no name")
        self.constant_name = (
            "stablehlo.constant" if self.metadata.get("keep_stablehlo_constant") == b"true" else "tfl.pseudo_const"
        )
        self.edges = (
            control_edges.decode(self.metadata.pop(control_edges.KEY)) if control_edges.KEY in self.metadata else []
        )
        self.variable_numbers = count()

    def buffer(self, index: int) -> Array:
        data = _member(self.model.buffers, index, "buffer").data if index or self.model.buffers else None
        return np.empty(0, np.uint8) if data is None else data

    def function(self, index: int) -> func.Func:
        self.referred.add(index)
        return _member(self.readers, index, "subgraph").function

    def body(self, index: int) -> Region:
        reader = _member(self.readers, index, "subgraph")
        if index in self.filling or len(self.filling) > MAX_NESTING // 2:
            raise Error(f"its region, subgraph {index}, holds itself or nests too deeply")
        self._fill(index)
        self.inlined.add(index)
        return clone_region(reader.function.body)

    def _fill(self, index: int) -> None:
        if self.readers[index].block.last_op is None:
            self.filling.add(index)
            with _within(f"subgraph {index}"):
                self.readers[index].fill(self.edges[index] if index < len(self.edges) else [])
            self.filling.remove(index)

    def module(self, attachments: Attachments) -> Op:
        model, block = self.model, Block()
        if not model.subgraphs:
            raise Error("the model has no subgraph")
        signatures: dict[int, list[Any]] = {}
        for signature in model.signatureDefs or ():
            _member(model.subgraphs, signature.subgraphIndex, "subgraph")
            signatures.setdefault(signature.subgraphIndex, []).append(signature)
        taken = set[str]()
        for index, reader in enumerate(self.readers):
            name = "main" if index == 0 and len(signatures) < 2 else _text(reader.subgraph.name) or f"fn_{index}"
            while name in taken:
                name = f"{name}_{index}"
            taken.add(name)
            with _within(f"subgraph {index}"):
                reader.declare(name, index == 0 or index in signatures, signatures.get(index, []))
        for index in range(len(self.readers)):
            self._fill(index)
        for index, reader in enumerate(self.readers):
            if reader.function.is_public or index not in self.inlined - self.referred:
                block.append(reader.function)

        module = builtin.Module(Region(block)).typed()
        module.attributes["tfl.schema_version"] = IntegerAttr(model.version, i32)
        if model.description:
            module.attributes["tfl.description"] = _text(model.description)
        if self.metadata:
            module.attributes["tfl.metadata"] = {name: from_bytes(data) for name, data in self.metadata.items()}
        if signatures:
            module.attributes["tf_saved_model.semantics"] = UNIT
        remnants = {
            "attachments": {name: from_bytes(data) for name, data in attachments.items()},
            "metadata_buffers": tuple(from_bytes(self.buffer(each).tobytes()) for each in listed(model.metadataBuffer)),
        }
        return module.at(located([], module.op_name, remnants))

    # Remnants need what the exporter would make of an op, but not the numbers that it would give to subgraphs.

    def of_function(self, reference: SymbolRef, user: Op) -> int:
        return 0

    def of_region(self, region: Region, arguments: Sequence[Value], role: str) -> int:
        return 0


class _SubgraphReader:
    def __init__(self, importer: _Importer, subgraph: Any) -> None:
        self.importer = importer
        self.subgraph = subgraph
        self.values: dict[int, Value] = {}
        self.name_counts = Counter(tensor.name for tensor in subgraph.tensors or ())
        self.block = Block()
        self.no_value: Op | None = None
        self.intermediates: set[int] = set()

    def tensor(self, index: int) -> Any:
        return _member(self.subgraph.tensors, index, "tensor")

    def type(self, index: int) -> TensorType:
        tensor = self.tensor(index)
        with _within(f"the tensor '{_text(tensor.name)}'"):
            return type_of(tensor, is_constant=len(self.importer.buffer(tensor.buffer)) > 0)

    def declare(self, name: str, is_entry: bool, signatures: list[Any]) -> None:
        inputs, outputs = listed(self.subgraph.inputs), listed(self.subgraph.outputs)
        for index in inputs:
            argument = self.block.add_argument(self.type(index))
            argument.location = self._location([index], [argument], "argument")
        type = FunctionType(self.block.argument_types, tuple(map(self.type, outputs)))
        function = func.Func(name, type, Region(self.block), sym_visibility=None if is_entry else "private").typed()
        names = {
            key: ",".join(_text(self.tensor(i).name) for i in each)
            for key, each in (("inputs", inputs), ("outputs", outputs))
            if each
        }
        if is_entry and names:
            function.attributes["tf.entry_function"] = names
        if signatures:
            function.attributes["tf_saved_model.exported_names"] = tuple(_text(s.signatureKey) for s in signatures)
            function.arg_attrs = _index_paths(inputs, [each.inputs for each in signatures])
            function.res_attrs = _index_paths(outputs, [each.outputs for each in signatures])
        derived = schema.SubGraphT(name=name.encode("utf-8", "surrogateescape"))
        self.function = function.at(located([name], function.op_name, differences(self.subgraph, derived, ["name"])))

    def fill(self, edges: control_edges.Edges) -> None:
        for index, argument in zip(listed(self.subgraph.inputs), self.block.arguments, strict=True):
            self._define(index, argument)
        ops = []
        for position, operator in enumerate(progress(self.subgraph.operators or [], "reading operators")):
            with _within(f"operator {position}"):
                ops.append(self._op(operator))
        self.block.append(func.Return([self._value(index) for index in listed(self.subgraph.outputs)]).typed())
        for op in self.block:
            constants.narrow_weights(op)
        self.function.update_type()
        _add_control_nodes(ops, edges)
        if unused := len(self.subgraph.tensors or ()) - len(self.values.keys() | self.intermediates):
            report(
                Diagnostic(
                    "warning",
                    f"left out {counted(unused, 'tensor')} that no operator of {self.function.reference} uses",
                )
            )

    def _op(self, flat: Any) -> Op:
        code = _member(self.importer.model.operatorCodes, flat.opcodeIndex, "operator code")
        name = case_name("BuiltinOperator", max(code.builtinCode, code.deprecatedBuiltinCode))
        options = next(
            (each for each in (flat.builtinOptions, flat.builtinOptions2) if type(each) is type(empty_options(name))),
            None,
        )
        operator = operators.Operator(name, code.version, options, code.customCode, bytes(listed(flat.customOptions)))
        operands, outputs = [self._value(index) for index in listed(flat.inputs)], listed(flat.outputs)
        given, fields = len(operands), operators.class_of(operator).signature.operands
        if name == "RESHAPE" and given == 1:
            shape = DenseElements.of(listed(options and options.newShape), i32)
            operands.append(self._append(tfl.Const(shape).typed(shape.type)))
        elif all(field.arity is Arity.ONE for field in fields) and given < len(fields):
            operands += [self._append(tfl.NoValue().typed(none))] * (len(fields) - given)
        op = operators.to_op(operator, operands, list(map(self.type, outputs)), self.importer)
        check_signature(op)
        for attribute, index in zip(operators.INTERMEDIATES, listed(flat.intermediates), strict=False):
            if attribute in op.signature.attributes:
                setattr(op, attribute, self._intermediate(index))
        derived = operators.to_operator(op, self.importer)
        remnants = differences(operator, derived, ["version"])
        if options:
            fields_kept = [
                field for field in vars(options) if "ubgraph" not in field and field != "compositeAttributes"
            ]
            remnants["options"] = differences(options, derived.options, fields_kept) if fields_kept else {}
        if given < len(operands) and name != "RESHAPE":
            remnants["inputs"] = IntegerAttr(given)
        self._append(op.at(self._location(outputs, op.results, op.op_name, remnants)))
        for index, result in zip(outputs, op.results, strict=True):
            self._define(index, result)
        return op

    def _intermediate(self, index: int) -> TensorType:
        self.intermediates.add(index)
        type, (low, high) = self.type(index), _ranges(self.tensor(index))
        calibrated = isinstance(type.element, FloatType) and len(low) == 1
        return type.with_element(quant.CalibratedType(type.element, low[0], high[0])) if calibrated else type

    def _value(self, index: int) -> Value:
        if index == -1:
            self.no_value = self.no_value or self._append(tfl.NoValue().typed(none))
            return self.no_value
        if index not in self.values:
            with _within(f"the tensor '{_text(self.tensor(index).name)}'"):
                op = self._stored(self.tensor(index))
            self._append(op.at(self._location([index], [op], "constant")))
            self._define(index, op)
        return self.values[index]

    def _stored(self, tensor: Any) -> Op:
        importer, data = self.importer, self.importer.buffer(tensor.buffer)
        if tensor.isVariable and not len(data):
            return constants.variable_of(tensor, next(importer.variable_numbers))
        for buffer in importer.model.externalBuffers or () if getattr(tensor, "externalBuffer", 0) else ():
            if buffer.id == tensor.externalBuffer:
                group = _member(importer.model.externalBufferGroups, buffer.group, "buffer group")
                return constants.external_of(tensor, _text(group.name), buffer)
        if not len(data) and 0 not in listed(tensor.shape):
            raise Error("it has no data, and no earlier operator makes it")
        return constants.constant_of(tensor, data, importer.constant_name)

    def _define(self, index: int, value: Value) -> None:
        if index in self.values:
            raise Error(f"the tensor '{_text(self.tensor(index).name)}' is made twice")
        low, high = _ranges(tensor := self.tensor(index))
        if low and _shows_ranges(value):
            layer, each = DenseElements.of([min(low), max(high)], f32), DenseElements.of(np.transpose([low, high]), f32)
            by_axis = (each, tensor.quantization.quantizedDimension) if len(low) > 1 else ()
            value = self._append(quant.Statistics(value, layer, *by_axis).typed(value.type))
        self.values[index] = value

    def _location(self, indices: list[int], values: Sequence[Value], owner: str, more: Remnants | None = None) -> Any:
        tensors, remnants = list(map(self.tensor, indices)), dict(more or {})
        for position, (tensor, value) in enumerate(zip(tensors, values, strict=True)):
            derived = tensor_of(value.type)
            derived.name = tensor.name if tensor.name and self.name_counts[tensor.name] == 1 else b"?"
            derived.isVariable = constants.VARIABLE in getattr(value, "attributes", ())
            if _ranges(tensor)[0] and _shows_ranges(value):
                derived.quantization = tensor.quantization
            remnants[f"tensor{position}"] = tensor_differences(tensor, derived)
        return located([_text(tensor.name) for tensor in tensors], owner, remnants)

    def _append(self, op: Op) -> Op:
        self.block.append(op)
        return op


def _ranges(tensor: Any) -> tuple[list[float], list[float]]:
    low, high = (listed(getattr(tensor.quantization, bound, None)) for bound in ("min", "max"))
    return (low, high) if len(low) == len(high) else ([], [])


def _shows_ranges(value: Value) -> bool:
    """Whether a recorded range becomes an op."""
    is_weight = constants.is_stored(value) and constants.VARIABLE not in getattr(value, "attributes", ())
    return isinstance(value.type.element, FloatType) and not is_weight


def _index_paths(indices: list[int], signatures: list[Any]) -> tuple[dict[str, Any], ...] | None:
    entries, *others = (sorted((each.tensorIndex, _text(each.name)) for each in maps or ()) for maps in signatures)
    if any(each != entries for each in others):
        raise Error("irtool cannot represent two signatures that name one subgraph's tensors differently")
    paths: list[dict[str, Any]] = [{} for _ in indices]
    for index, name in entries:
        free = [path for path, each in zip(paths, indices, strict=True) if each == index and not path]
        if not free:
            raise Error(f"the signature's '{name}' is no input or output of its own")
        free[0]["tf_saved_model.index_path"] = (name,)
    return func.dictionaries(paths)


def _add_control_nodes(ops: list[Op], edges: control_edges.Edges) -> None:
    sources: dict[int, list[int]] = {position: [] for edge in edges for position in edge}
    for source, target in sorted(set(edges)):
        if not source < target < len(ops):
            raise Error(f"a control edge leads from operator {source} to operator {target}")
        sources[target].append(source)
    tokens: dict[int, Value] = {}
    for position in sorted(sources):
        op, body = ops[position], Block()
        node = tfl.ControlNode([tokens[each] for each in sources[position]], Region(body))
        node.typed(*op.result_types, tfl.ControlType()).at(op.location).move_before(op)
        for result, output in zip(op.results, node.outputs, strict=True):
            result.replace_uses(output)
        body.append(op)
        place([tfl.Yield(op.results)], body, location=op.location)
        tokens[position] = node.control
