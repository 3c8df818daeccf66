"""A module as a model."""

import struct
import zlib
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.names import tensor_name
from irtool.dialects import builtin, func, quant, tfl
from irtool.errors import Error
from irtool.formats.tflite import constants, control_edges, operators
from irtool.formats.tflite.container import Attachments
from irtool.formats.tflite.options import attach_options
from irtool.formats.tflite.remnants import remnants_at, restore, restore_tensor
from irtool.formats.tflite.schema import case_number, listed, schema
from irtool.formats.tflite.sparsity import sparsity_of
from irtool.formats.tflite.tensors import buffer_of, tensor_of
from irtool.ir import Array, BlockArgument, IRError, Op, Region, SymbolRef, Terminator, Value, none, shapes_compatible
from irtool.ir.attributes import to_bytes
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.progress import progress

_SCHEMA_VERSION = 3
_GREATEST_SHORT_CODE = 127


def export_module(module: Op) -> tuple[Any, Attachments]:
    """The model, with arrays of bytes for its buffers, and the files to attach to it."""
    if not isinstance(module, builtin.Module):
        raise module.error("is no module, so it cannot be written as a model")
    if faults := [op.error("has no TFLite operator") for op in module.walk()[1:] if not is_exportable(op)]:
        raise IRError.of_all(faults)
    attachments = remnants_at(module.location, module.op_name).get("attachments")
    return _Exporter(module).model, _strings(attachments)


def is_exportable(op: Op) -> bool:
    if isinstance(op, func.Call):
        return op.parent is not None and op.parent.parent is not None and _callee(op.parent.parent) is not None
    if isinstance(op, func.Func):
        return len(op.body.blocks) == 1 and isinstance(op.parent_op, builtin.Module)
    is_structure = isinstance(op, Terminator | tfl.ControlNode | quant.Statistics)
    return is_structure or constants.is_stored(op) or operators.operator_name(op) is not None


def _callee(region: Region) -> SymbolRef | None:
    """The function to which a loop's region leaves all its work."""
    match region.entry.ops:
        case [func.Call() as call, tfl.Yield() as end] if isinstance(region.parent, tfl.While):
            forwards = call.operands == tuple(region.entry.arguments) and end.operands == call.results
            return call.callee if forwards else None
    return None


def _is_variable(constant: Any) -> bool:
    """Upstream's text marks only the variables that are not quantized."""
    remnants = remnants_at(constant.location, "constant").get("tensor0")
    was_one = isinstance(constant, tfl.QConst) and isinstance(remnants, dict) and "is_variable" in remnants
    return was_one or constants.VARIABLE in constant.attributes


def _strings(attribute: object) -> dict[str, bytes]:
    entries = attribute.items() if isinstance(attribute, dict) else ()
    return {name: to_bytes(text) for name, text in entries if isinstance(text, str)}


class _Exporter:
    def __init__(self, module: builtin.Module) -> None:
        self.model = model = schema.ModelT(_SCHEMA_VERSION, [], [], None, [np.empty(0, np.uint8)])
        self._buffers: dict[tuple[int, int], list[int]] = {}
        self._codes: dict[tuple[str, int, bytes | None], int] = {}
        self._edges: dict[int, control_edges.Edges] = {}
        functions = sorted(module.walk(func.Func), key=lambda each: (each.sym_name != "main", not each.is_public))
        if not functions:
            raise Error("a model needs a function, but the module has none")
        functions[1:] = [each for each in module.walk(func.Func) if each is not functions[0]]
        self._numbers = {function: number for number, function in enumerate(functions)}
        model.subgraphs = [None] * len(functions)
        for number, function in enumerate(functions):
            subgraph = self._write(number, function.body, function.arguments, function.sym_name)
            restore(subgraph, remnants_at(function.location, function.op_name), ["name"])
            model.signatureDefs = [*(model.signatureDefs or ()), *_signatures(function, subgraph, number)] or None
        self._add_metadata(module)

    def of_function(self, reference: SymbolRef, user: Op) -> int:
        return self._numbers[func.callee_of(user, reference)]

    def of_region(self, region: Region, arguments: Sequence[Value], role: str) -> int:
        assert region.parent
        if len(region.blocks) != 1:
            raise Error(f"its {role} region has {len(region.blocks)} blocks")
        if callee := _callee(region):
            return self.of_function(callee, region.parent)
        self.model.subgraphs.append(None)
        number = len(self.model.subgraphs) - 1
        self._write(number, region, arguments, f"{region.parent.op_name}_{role}_{number}")
        return number

    def _write(self, number: int, region: Region, arguments: Sequence[Value], name: str) -> Any:
        writer = _SubgraphWriter(self, region, arguments)
        writer.subgraph.name = to_bytes(name)
        self.model.subgraphs[number], self._edges[number] = writer.subgraph, writer.edges
        return writer.subgraph

    def buffer(self, data: Array) -> int:
        """Equal contents share one buffer."""
        buffers, alike = self.model.buffers, self._buffers.setdefault((len(data), zlib.crc32(data.data)), [])
        for index in alike if len(data) else [0]:
            if np.array_equal(buffers[index], data):
                return index
        alike.append(len(buffers))
        buffers.append(data)
        return alike[-1]

    def external_buffer(self, op: tfl.ExternalConst) -> int:
        model, (group, offset, length, packing) = self.model, constants.external_place(op)
        model.externalBufferGroups = [*(model.externalBufferGroups or ()), schema.ExternalBufferGroupT(to_bytes(group))]
        number = len(model.externalBufferGroups) - 1
        buffer = schema.ExternalBufferT(1 << 31 | number, number, offset, length, to_bytes(packing))
        model.externalBuffers = [*(model.externalBuffers or ()), buffer]
        return int(buffer.id)

    def code(self, operator: operators.Operator) -> int:
        if (key := (operator.name, operator.version, operator.custom_code)) not in self._codes:
            self._codes[key], number = len(self._codes), case_number("BuiltinOperator", operator.name)
            code = schema.OperatorCodeT(
                min(number, _GREATEST_SHORT_CODE), operator.custom_code, operator.version, number
            )
            self.model.operatorCodes.append(code)
        return self._codes[key]

    def _add_metadata(self, module: Op) -> None:
        def stored(data: bytes) -> int:
            self.model.buffers.append(np.frombuffer(data, np.uint8))
            return len(self.model.buffers) - 1

        model, metadata = self.model, _strings(module.attributes.get("tfl.metadata"))
        if any(self._edges.values()):
            metadata[control_edges.KEY] = control_edges.encode([self._edges[each] for each in sorted(self._edges)])
        model.metadata = [schema.MetadataT(to_bytes(name), stored(data)) for name, data in metadata.items()] or None
        unnamed = remnants_at(module.location, module.op_name).get("metadata_buffers", ())
        model.metadataBuffer = [stored(to_bytes(each)) for each in unnamed if isinstance(each, str)] or None
        model.description = _strings(module.attributes).get("tfl.description")
        model.version = getattr(module.attributes.get("tfl.schema_version"), "value", _SCHEMA_VERSION)


def _signatures(function: func.Func, subgraph: Any, number: int) -> list[Any]:
    def named(indices: list[int], attributes: Sequence[dict[str, Any]] | None) -> list[Any]:
        paths = (each.get("tf_saved_model.index_path") for each in attributes or ())
        pairs = [
            (to_bytes(str(path[0])), i)
            for path, i in zip(paths, indices, strict=False)
            if isinstance(path, tuple) and path
        ]
        return [schema.TensorMapT(*pair) for pair in sorted(pairs)]

    keys = function.attributes.get("tf_saved_model.exported_names")
    inputs, outputs = named(subgraph.inputs, function.arg_attrs), named(subgraph.outputs, function.res_attrs)
    return [
        schema.SignatureDefT(inputs, outputs, to_bytes(str(key)), number)
        for key in (keys if isinstance(keys, tuple) else ())
    ]


class _SubgraphWriter:
    def __init__(self, exporter: _Exporter, region: Region, arguments: Sequence[Value]) -> None:
        self.exporter = exporter
        self.subgraph = schema.SubGraphT([], [], [], [])
        self.edges: control_edges.Edges = []
        self._indices: dict[Value, int] = {}
        self._shared: dict[Hashable, int] = {}
        self._predecessors: dict[Value, set[int]] = {}
        self._remnants: list[Any] = []
        *ops, end = region.entry.ops
        self.subgraph.inputs = [self._guarded(end, self._add_tensor, argument) for argument in arguments]
        for op in progress(ops, "writing operators"):
            self._guarded(op, self._add_op, op)
        if none in end.operand_types:
            raise end.error("cannot be written: an output must be a tensor, not none")
        self.subgraph.outputs = [self._guarded(end, self._index, value) for value in end.operands]
        self._settle_names(region.parent.attributes.get("tf.entry_function") if region.parent else None)

    @staticmethod
    def _guarded(op: Op, action: Any, subject: Value) -> Any:
        try:
            return action(subject)
        except IRError:
            raise
        except (Error, struct.error) as error:
            raise op.error(f"cannot be written: {error}") from None

    def _add_op(self, op: Op) -> None:
        if isinstance(op, tfl.ControlNode):
            self._add_control_node(op)
        elif isinstance(op, quant.Statistics):
            self._add_ranges(op)
        elif not constants.is_stored(op):
            self._add_operator(op)

    def _add_operator(self, op: Op) -> None:
        operator, remnants = operators.to_operator(op, self.exporter), remnants_at(op.location, op.op_name)
        restore(operator, remnants, ["version"])
        if operator.options:
            restore(operator.options, remnants.get("options"))
        states = operators.STATE_OPERANDS.get(op.op_name, ())
        inputs = [
            (self._state if at in states else self._index)(each) for at, each in enumerate(operators.inputs_of(op))
        ]
        least = getattr(remnants.get("inputs"), "value", 3 if isinstance(op, tfl.TransposeConv) else len(inputs))
        while len(inputs) > least and inputs[-1] == -1:
            inputs.pop()
        flat = schema.OperatorT(self.exporter.code(operator), inputs, list(map(self._add_tensor, op.results)))
        attach_options(flat, operator.name, operator.options)
        flat.customOptions = np.frombuffer(operator.custom_options, np.uint8) if operator.custom_options else None
        types = {name: type for name in operators.INTERMEDIATES if (type := getattr(op, name, None))}
        flat.intermediates = [self._append(tensor_of(type), name) for name, type in types.items()] or None
        self.subgraph.operators.append(flat)

    def _add_control_node(self, node: tfl.ControlNode) -> None:
        earlier = {position for token in node.operands for position in self._predecessors[token]}
        first, (*ops, end) = len(self.subgraph.operators), node.body.entry.ops
        for op in ops:
            self._guarded(op, self._add_op, op)
        own = range(first, len(self.subgraph.operators))
        self.edges += [(source, target) for source in sorted(earlier) for target in own]
        self._predecessors[node.control] = set(own) or earlier
        self._indices.update(zip(node.outputs, map(self._index, end.operands), strict=True))

    def _add_ranges(self, op: quant.Statistics) -> None:
        self._indices[op] = index = self._index(op.arg)
        tensor = self.subgraph.tensors[index]
        tensor.quantization = tensor.quantization or schema.QuantizationParametersT(quantizedDimension=op.axis or 0)
        tensor.quantization.min, tensor.quantization.max = listed(
            (op.axisStats or op.layerStats).array.reshape(-1, 2).T
        )

    def _index(self, value: Value) -> int:
        if value.type is none:
            return -1
        if value not in self._indices:
            if not constants.is_stored(value):
                raise Error("it uses a value from outside its region; the pass tfl-while-loop-outline mends that")
            self._add_stored(value)
        return self._indices[value]

    def _state(self, value: Value) -> int:
        """An operator overwrites its state, so a plain constant there becomes a variable of that operand's own."""
        if value.type is none or not constants.is_stored(value) or _is_variable(value):
            return self._index(value)
        index = self._append(tensor := tensor_of(value.type), tensor_name(value) or "state")
        tensor.isVariable = True
        return index

    def _add_stored(self, op: Any) -> None:
        tensor = self.subgraph.tensors[self._add_tensor(op)]
        if _is_variable(op):
            tensor.isVariable = True
        elif isinstance(op, tfl.ExternalConst):
            tensor.externalBuffer = self.exporter.external_buffer(op)
        else:
            contents = op.compressed_data.contents if hasattr(op, "compressed_data") else op.contents
            if getattr(op, "is_vast_splat", False):
                raise op.error(f"cannot be written: it is a splat past the limit of {MAX_RUN_ELEMENTS} elements")
            if contents is None:
                raise op.error("cannot be written: the text does not hold its contents")
            if hasattr(op, "s_param"):
                tensor.sparsity = sparsity_of(op.s_param)
            elif not shapes_compatible(contents.shape, op.type.shape):
                raise op.error(f"cannot be written: it declares {op.type}, but holds the shape {list(contents.shape)}")
            elif op.type.static_shape is None:
                tensor.shape, tensor.shapeSignature, tensor.hasRank = list(contents.shape), None, True
            tensor.buffer = self.exporter.buffer(buffer_of(contents, op.type.element))
            self._share_with_twin(op, tensor)

    def _share_with_twin(self, op: Op, tensor: Any) -> None:
        """One tensor serves constants that differ only in what the file does not tell, such as a narrow range."""
        element = op.type.element
        scales = (element.scales, element.zero_points, element.axis) if isinstance(element, quant.UniformType) else ()
        key = (tensor.name, tensor.buffer, tensor.type, tuple(tensor.shape), scales, id(tensor.sparsity))
        if (twin := self._shared.setdefault(key, self._indices[op])) != self._indices[op]:
            self._indices[op] = twin
            del self.subgraph.tensors[-1], self._remnants[-1]

    def _add_tensor(self, value: Value) -> int:
        op, name = value.defining_op, tensor_name(value)
        if op is None:
            assert isinstance(value, BlockArgument)
            remnants = remnants_at(value.location, "argument").get("tensor0")
        else:
            owner = "constant" if constants.is_stored(op) else op.op_name
            remnants = remnants_at(op.location, owner).get(f"tensor{op.results.index(value)}")
        fallback = op.op_name if op else f"arg{len(self.subgraph.tensors)}"
        self._indices[value] = self._append(tensor_of(value.type), name or fallback, remnants)
        return self._indices[value]

    def _append(self, tensor: Any, name: str, remnants: object = None) -> int:
        tensor.name = to_bytes(name)
        self.subgraph.tensors.append(tensor)
        self._remnants.append(remnants if isinstance(remnants, dict) else None)
        return len(self.subgraph.tensors) - 1

    def _settle_names(self, entry: object) -> None:
        """Inputs and outputs have first call on their names, and the other tensors' are made distinct."""
        subgraph, given = self.subgraph, dict[int, bytes]()
        for key, indices in (("inputs", subgraph.inputs), ("outputs", subgraph.outputs)):
            if len(names := _strings(entry).get(key, b"").split(b",")) == len(indices):
                given = {index: name for index, name in zip(indices, names, strict=True) if name and index >= 0} | given
        taken, suffixes = set(given.values()), Counter[bytes]()
        wanted = taken | {tensor.name for tensor in subgraph.tensors}
        for index, (tensor, remnants) in enumerate(zip(subgraph.tensors, self._remnants, strict=True)):
            stem = name = given.get(index, tensor.name)
            while index not in given and (name in taken or (name != stem and name in wanted)):
                suffixes[stem] += 1
                name = stem + str(suffixes[stem]).encode()
            taken.add(name)
            tensor.name = b"?" if remnants and "name" in remnants else name
            restore_tensor(tensor, remnants)
