"""A region as a linked subgraph."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from irtool.analysis.names import tensor_name
from irtool.dialects import quant, tfl
from irtool.errors import Error
from irtool.formats.extras import Extras, extras_at, extras_of, members
from irtool.formats.tflite import constants, control_edges, opaque, operators
from irtool.formats.tflite.differences import attribute_of, differences, restore, value_of
from irtool.formats.tflite.linking import parameters_of
from irtool.formats.tflite.options import check_options
from irtool.formats.tflite.schema import listed, schema, snake_case
from irtool.formats.tflite.sparsity import sparsity_of
from irtool.formats.tflite.tensor_extras import SHARED_NAME, restore_tensor
from irtool.formats.tflite.tensors import bytes_of, tensor_of
from irtool.formats.tflite.versions import version_of
from irtool.ir import BlockArgument, Constant, DenseElements, IntegerAttr, IRError, Op, Region, Value, none
from irtool.ir.attributes import to_bytes
from irtool.ir.editing import result_position
from irtool.ir.locations import NameLocation
from irtool.progress import progress

if TYPE_CHECKING:
    from irtool.formats.tflite.exporter import Exporter


class Names:
    """Makes names distinct by adding numbers."""

    def __init__(self) -> None:
        self.taken, self._suffixes = set[bytes](), Counter[bytes]()

    def take(self, stem: bytes, wanted: set[bytes]) -> bytes:
        """`stem` if it is free, else a name that nothing else has or wants."""
        name = stem
        while name in self.taken or (name != stem and name in wanted):
            self._suffixes[stem] += 1
            name = stem + str(self._suffixes[stem]).encode()
        self.taken.add(name)
        return name


class SubgraphWriter:
    def __init__(self, exporter: Exporter, region: Region, arguments: Sequence[Value], prefix: str) -> None:
        """`prefix` starts the names of arguments that have none."""
        self.exporter, self.settings = exporter, exporter.settings
        self.subgraph = schema.SubGraphT([], [], [], [])
        self.edges: control_edges.Edges = []
        self._prefix = prefix
        self._tensors: dict[Value, Any] = {}
        self._twins: dict[Hashable, list[Any]] = {}
        self._predecessors: dict[Value, set[int]] = {}
        self._extras: dict[Any, Extras] = {}
        *ops, end = region.entry.ops
        self.subgraph.inputs = [self._guarded(end, self._add_tensor, argument) for argument in arguments]
        for op in progress(ops, "writing operators"):
            self._guarded(op, self._add_op, op)
        if none in end.operand_types:
            raise end.error("cannot be written: an output must be a tensor, not none")
        self.subgraph.outputs = [self._guarded(end, self._tensor, value) for value in end.operands]
        self._settle_names(region.parent.attributes.get("tf.entry_function") if region.parent else None)
        self._finish_tensors()

    @staticmethod
    def _guarded(op: Op, action: Any, subject: Value) -> Any:
        try:
            return action(subject)
        except IRError:
            raise
        except (Error, struct.error, OverflowError) as error:
            raise op.error(f"cannot be written: {error}") from None

    def _add_op(self, op: Op) -> None:
        if isinstance(op, tfl.ControlNode):
            self._add_control_node(op)
        elif isinstance(op, quant.Statistics):
            self._add_ranges(op)
        elif not constants.is_stored(op):
            self._add_operator(op)
        elif self.exporter.imitates_upstream:
            self._tensor(op)

    def _add_operator(self, op: Op) -> None:
        extras, inputs = extras_of(op), list(operators.inputs_of(op))
        flat = opaque.to_flat(op, self.exporter) if isinstance(op, tfl.Opaque) else self._flat(op, extras)
        least = getattr(extras.get("inputs"), "value", 3 if isinstance(op, tfl.TransposeConv) else len(inputs))
        while len(inputs) > least and (inputs[-1].type is none or operators.states_shape(op, flat.builtinOptions)):
            inputs.pop()
        states = () if extras.get("constant_state") else operators.STATE_OPERANDS.get(op.op_name, ())
        flat.inputs = [(self._state if at in states else self._tensor)(each) for at, each in enumerate(inputs)]
        flat.intermediates = self._intermediates(op, members(extras, "intermediates", dict))
        flat.outputs = [None if each.type is none else self._add_tensor(each) for each in op.results]
        is_outside = extras.get("options_outside") or self.settings.buffers_outside
        flat.largeCustomOptionsOffset = int(bool(is_outside) and flat.customOptions is not None)
        self.subgraph.operators.append(flat)

    def _flat(self, op: Op, extras: Extras) -> Any:
        operator = operators.to_operator(op, self.exporter)
        if self.exporter.is_first_format:
            _keep_as_first_read(operator, op, extras)
        restore(operator, {key: extras[key] for key in ("version", "custom_code") if key in extras})
        if operator.options:
            restore(operator.options, extras.get("options"))
            if operators.has_other_shape(op, operator.options) and not extras.get("other_shape"):
                operator.options.newShape = None
            check_options(operator.options)
        restore(
            flat := operator.flat(),
            {key: value for key, value in extras.items() if key not in ("inputs", "intermediates")},
        )
        return flat

    def _intermediates(self, op: Op, recorded: Sequence[Any]) -> list[Any]:
        types = {name: type for name in operators.INTERMEDIATES if (type := getattr(op, name, None))}
        extras, whole = ([each for each in recorded if ("table" in each) is wanted] for wanted in (False, True))
        made = [
            self._append(tensor_of(type), name, *extras[at : at + 1]) for at, (name, type) in enumerate(types.items())
        ]
        return made + [self._append_whole(value_of(each)) for each in whole]

    def _add_control_node(self, node: tfl.ControlNode) -> None:
        earlier = {position for token in node.operands for position in self._predecessors[token]}
        first, (*ops, end) = len(self.subgraph.operators), node.body.entry.ops
        for op in ops:
            self._guarded(op, self._add_op, op)
        own = range(first, len(self.subgraph.operators))
        self.edges += [(source, target) for source in sorted(earlier) for target in own]
        self._predecessors[node.control] = set(own) or earlier
        self._tensors.update(zip(node.outputs, map(self._tensor, end.operands), strict=True))

    def _add_ranges(self, op: quant.Statistics) -> None:
        self._tensors[op] = tensor = self._tensor(op.arg)
        tensor.quantization = tensor.quantization or schema.QuantizationParametersT(quantizedDimension=op.axis or 0)
        ranges = (op.axisStats or op.layerStats).array.reshape(-1, 2).T
        tensor.quantization.min, tensor.quantization.max = listed(ranges)

    def _tensor(self, value: Value) -> Any:
        if value.type is none:
            return None
        if value not in self._tensors:
            if not isinstance(value, Op) or not constants.is_stored(value):
                raise Error("it uses a value from outside its region; the pass tfl-while-loop-outline mends that")
            self._guarded(value, self._add_stored, value)
        return self._tensors[value]

    def _state(self, value: Value) -> Any:
        """An operator overwrites its state, so a plain constant there becomes a variable of that operand's own."""
        if value.type is none or not isinstance(value, Constant) or self._is_variable(value):
            return self._tensor(value)
        if self.exporter.imitates_upstream:
            tensor = self._tensor(value)
        elif value.contents is not None and (value.contents != _zero_of(value.type.element)).any():
            raise Error("its first state is not zero, but that of a variable in a model always is")
        else:
            tensor = self._append(tensor_of(value.type), tensor_name(value) or "state")
        tensor.isVariable = True
        return tensor

    def _add_stored(self, op: Any) -> None:
        tensor = self._add_tensor(op)
        if self._is_variable(op):
            tensor.isVariable = True
            if self.exporter.imitates_upstream and isinstance(op.value, DenseElements):
                tensor.buffer = bytes_of(op.value)
        elif isinstance(op, tfl.ExternalConst):
            tensor.externalBuffer = self.exporter.external_buffer(op, self._extras[tensor].get("external_id"))
        elif not isinstance(op, tfl.Uninitialized):
            tensor.buffer = self.exporter.shared(constants.stored_bytes(op))
            if hasattr(op, "s_param"):
                tensor.sparsity = sparsity_of(op.s_param)
            elif op.type.static_shape is None and op.value.type and op.value.type.static_shape is not None:
                tensor.shape, tensor.shapeSignature, tensor.hasRank = list(op.value.type.shape), None, True
            # One tensor serves constants that differ only in what the file does not tell, such as a narrow range.
            if not self.exporter.imitates_upstream and (twin := self._twin(tensor, self._extras[tensor].get("number"))):
                self._tensors[op] = twin
                del self.subgraph.tensors[-1]

    def _is_variable(self, constant: Op) -> bool:
        """The text of irtool 0.1 marks a quantized variable only among its extras."""
        extras = extras_at(constant.location, "constant").get("tensor0") if self.exporter.is_first_format else None
        was_one = isinstance(constant, tfl.QConst) and isinstance(extras, dict) and "is_variable" in extras
        return was_one or constants.VARIABLE in constant.attributes

    def _twin(self, tensor: Any, number: object = None) -> Any:
        """An earlier constant that is the same in every field."""
        scales = listed(tensor.quantization and tensor.quantization.scale)
        alike = self._twins.setdefault((tensor.name, id(tensor.buffer), number, *listed(tensor.shape), *scales), [])
        if (twin := next((each for each in alike if not differences(each, tensor)), None)) is None:
            alike.append(tensor)
        return twin

    def _add_tensor(self, value: Value) -> Any:
        op, name = value.defining_op, tensor_name(value)
        if op is None:
            assert isinstance(value, BlockArgument)
            extras, name = (
                extras_at(value.location, "argument").get("tensor0"),
                name or f"{self._prefix}arg{len(self._tensors)}",
            )
        else:
            position, owner = result_position(value), "constant" if constants.is_stored(op) else op.op_name
            extras = extras_at(op.location, owner).get(f"tensor{position}")
            if self.exporter.imitates_upstream and isinstance(op.location.written, NameLocation):
                name = op.location.label
            name = name or (f"{op.op_name}:{position}" if position else op.op_name)
        self._tensors[value] = self._append(tensor_of(value.type), name, extras)
        return self._tensors[value]

    def _append(self, tensor: Any, name: str, extras: object = None) -> Any:
        tensor.name = to_bytes(name)
        self.subgraph.tensors.append(tensor)
        self._extras[tensor] = extras if isinstance(extras, dict) else {}
        return tensor

    def _append_whole(self, tensor: Any) -> Any:
        if not isinstance(tensor, schema.TensorT):
            raise Error("its location has an intermediate that is no tensor")
        return self._append(tensor, "", {"name": (attribute_of(tensor.name), attribute_of(SHARED_NAME))})

    def _settle_names(self, entry: object) -> None:
        """Inputs and outputs have first call on their names, and the other tensors' are made distinct."""
        subgraph, given = self.subgraph, dict[Any, bytes]()
        for key in ("inputs", "outputs"):
            text, tensors = entry.get(key) if isinstance(entry, dict) else None, getattr(subgraph, key)
            if isinstance(text, str) and len(names := to_bytes(text).split(b",")) == len(tensors):
                given = {each: name for each, name in zip(tensors[::-1], names[::-1], strict=True) if name} | given
        distinct = self.exporter.names if self.exporter.imitates_upstream else Names()
        distinct.taken.update(given.values())
        wanted = {tensor.name for tensor in subgraph.tensors}
        for tensor in subgraph.tensors:
            if "name" in self._extras[tensor]:
                tensor.name = SHARED_NAME
            elif tensor in given:
                tensor.name = given[tensor]
            elif self.settings.strip_names:
                tensor.name = str(next(self.exporter.numerals)).encode()
            else:
                tensor.name = distinct.take(tensor.name, wanted)

    def _finish_tensors(self) -> None:
        """Restore the extras, and add the tensors that hold the scales of others."""
        self._twins.clear()
        for tensor in self.subgraph.tensors:
            restore_tensor(tensor, self._extras[tensor])
            tensor.buffer = self.exporter.shared(tensor.buffer)
            if tensor.buffer is not None:
                self._twin(tensor)
        for tensor in list(self.subgraph.tensors):
            for field, held in parameters_of(tensor).items():
                held.buffer = self.exporter.shared(held.buffer)
                if held.name is None:
                    held.name = b"%s_%s" % (tensor.name or b"", snake_case(field).encode())
                if (twin := self._twin(held)) is None:
                    self.subgraph.tensors.append(held)
                setattr(tensor.quantization.details, field, twin or held)


def _keep_as_first_read(operator: operators.Operator, op: Op, extras: Extras) -> None:
    """In the text of irtool 0.1, differences are from what that release derived."""
    if hasattr(operator.options, "potScaleInt16"):
        operator.options.potScaleInt16 = False
        operator.version = version_of(op, operator.options)
    match extras.get("version"):
        case (IntegerAttr(version), _):
            operator.version = version


def _zero_of(element: Any) -> int:
    return element.zero_points[0] if isinstance(element, quant.UniformType) else 0
