"""A linked subgraph as a function."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import irtool.lazy_numpy as np
from irtool.dialects import func, quant, tfl
from irtool.errors import Error
from irtool.formats.extras import Extras, located
from irtool.formats.signatures import Ends, Signature, set_signatures
from irtool.formats.tflite import constants, control_edges, layout, metadata, opaque, operators, tensor_protos
from irtool.formats.tflite.differences import attribute_of, differences
from irtool.formats.tflite.linking import member, name_of, within
from irtool.formats.tflite.options import names_subgraphs
from irtool.formats.tflite.schema import listed, schema
from irtool.formats.tflite.sparsity import sparsity_of
from irtool.formats.tflite.tensor_extras import SHARED_NAME, tensor_extras
from irtool.formats.tflite.tensors import bits_of, byte_size, tensor_of, type_of
from irtool.ir import (
    Array,
    Block,
    ComplexType,
    Constant,
    DenseElements,
    FloatType,
    FunctionType,
    IntegerAttr,
    IRError,
    Location,
    Op,
    Region,
    Type,
    Value,
    f32,
    i1,
    i32,
    none,
)
from irtool.ir.attributes import from_bytes, to_bytes
from irtool.ir.signature import Arity
from irtool.ir.verifier import check_signature, check_types
from irtool.progress import progress

if TYPE_CHECKING:
    from irtool.formats.tflite.importer import Importer


class SubgraphReader:
    def __init__(self, importer: Importer, subgraph: Any) -> None:
        self.importer = importer
        self.subgraph = subgraph
        self.graph = layout.Graph.of(subgraph)
        self.numbers = {tensor: number for number, tensor in enumerate(subgraph.tensors)}
        self.name_counts = Counter(tensor.name for tensor in self.graph.tensors)
        self.values: dict[Any, Value] = {}
        self.ops: list[Op] = []
        self.block = Block()

    def declare(self, name: str, number: int, signatures: list[Any]) -> None:
        subgraph, is_entry = self.subgraph, number == 0 or bool(signatures)
        for tensor in subgraph.inputs:
            argument = self.block.add_argument(self._type(tensor))
            argument.location = self._location([tensor], [argument], "argument")
        type = FunctionType(self.block.argument_types, tuple(map(self._type, subgraph.outputs)))
        function = func.Func(name, type, Region(self.block), sym_visibility=None if is_entry else "private").typed()
        names = {key: ",".join(map(name_of, each)) for key in ("inputs", "outputs") if (each := getattr(subgraph, key))}
        if is_entry and names:
            function.attributes["tf.entry_function"] = names
        extras = differences(
            subgraph, schema.SubGraphT(name=to_bytes(name)), ["tensors", "inputs", "outputs", "operators"]
        )
        if not self.importer.as_upstream:
            extras |= {"number": IntegerAttr(number), **layout.tensor_layout(subgraph, self.graph)}
        self.function = function.at(located([name], function.op_name, extras))
        if signatures:
            set_signatures(function, list(map(self._signature, signatures)))

    def _signature(self, flat: Any) -> Signature:
        inputs, outputs = _ends(flat.inputs, self.subgraph.inputs), _ends(flat.outputs, self.subgraph.outputs)
        return Signature(from_bytes(flat.signatureKey or b""), inputs, outputs)

    def fill(self, edges: control_edges.Edges) -> None:
        for tensor, argument in zip(self.subgraph.inputs, self.block.arguments, strict=True):
            self._define(tensor, argument)
        for position, operator in enumerate(progress(self.subgraph.operators, "reading operators")):
            with within(f"operator {position}"):
                self.ops.append(self._op(operator))
        self.block.append(func.Return(list(map(self._value, self.subgraph.outputs))).typed())
        for op in self.block:
            constants.narrow_weights(op)
        self.function.update_type()
        control_edges.add_control_nodes(self.ops, edges)

    def find_misfits(self) -> dict[Any, str]:
        """The operators whose ops do not verify."""
        found = {}
        for flat, op in zip(self.subgraph.operators, self.ops, strict=True):
            try:
                for each in op.walk():
                    check_types(each)
                    for check in each.verifiers:
                        check(each)
            except IRError as error:
                found[flat] = error.diagnostics[0].message
        return found

    def _type(self, tensor: Any) -> Type:
        if tensor is None:
            return none
        with within(f"the tensor '{name_of(tensor)}'"):
            return type_of(tensor, mapped=self.importer.is_large)

    def _op(self, flat: Any) -> Op:
        importer, operator = self.importer, operators.Operator.of(flat)
        operands, types = list(map(self._value, flat.inputs)), list(map(self._type, flat.outputs))
        if flat not in importer.misfits:
            try:
                op, extras = self._proper_op(flat, operator, operands, types)
            except Error as error:
                importer.misfits[flat] = error.diagnostics[0].message if isinstance(error, IRError) else str(error)
        if flat in importer.misfits:
            op, extras = opaque.to_op(flat, operands, types, importer), {}
        extras["intermediates"] = self._intermediates(flat, op)
        extras["options_outside"] = flat.largeCustomOptionsOffset > 1
        self._append(op.at(self._location(flat.outputs, op.results, op.op_name, extras)))
        for tensor, result in zip(flat.outputs, op.results, strict=True):
            if tensor is not None:
                self._define(tensor, result)
        return op

    def _proper_op(
        self, flat: Any, operator: operators.Operator, given: list[Value], types: list[Type]
    ) -> tuple[Op, Extras]:
        fields, options, added = operators.class_of(operator).signature.operands, operator.options, list[Op]()
        if operator.name == "RESHAPE" and len(given) == 1:
            shape = DenseElements.of(listed(options and options.newShape), i32)
            added = [tfl.Const(shape).typed(shape.type)]
        elif all(field.arity is Arity.ONE for field in fields):
            added = [tfl.NoValue().typed(none)] * (len(fields) - len(given))
        check_signature(op := operators.to_op(operator, [*given, *added], types, self.importer))
        try:
            derived = operators.to_operator(op, self.importer)
        except (TypeError, AttributeError, LookupError):
            check_types(op)
            raise Error(f"'{op.op_name}' lacks a tensor that it needs") from None
        extras = differences(operator, derived, ["options", "custom_options"])
        if options:
            extras["options"] = differences(options, derived.options, list(filter(names_subgraphs, vars(options))))
        extras |= differences(flat, replace(derived, options=options or derived.options).flat(), opaque.LINKS)
        if added or (isinstance(op, tfl.TransposeConv) and flat.inputs[3:] == [None]):
            extras["inputs"] = IntegerAttr(len(given))
        extras["other_shape"] = operators.has_other_shape(op, options)
        states = operators.STATE_OPERANDS.get(op.op_name, ())
        extras["constant_state"] = any(
            each and not each.isVariable for at, each in enumerate(flat.inputs) if at in states
        )
        for each in added[:1]:
            self._append(each)
        return op, extras

    def _intermediates(self, flat: Any, op: Op) -> tuple[Any, ...]:
        """Those that are attributes of the op have extras of their own, and the others are given whole."""
        names = [name for name in operators.INTERMEDIATES if name in op.signature.attributes]
        found = []
        for name, tensor in zip(names, flat.intermediates, strict=False):
            type, (low, high) = self._type(tensor), _ranges(tensor)
            if isinstance(type.element, FloatType) and len(low) == 1:
                type = type.with_element(quant.CalibratedType(type.element, low[0], high[0]))
            setattr(op, name, type)
            (derived := tensor_of(type)).name = SHARED_NAME
            found.append(tensor_extras(tensor, derived))
        return (*found, *map(attribute_of, flat.intermediates[len(names) :]))

    def _value(self, tensor: Any) -> Value:
        if tensor is None and None not in self.values:
            self.values[None] = self._append(tfl.NoValue().typed(none))
        elif tensor not in self.values:
            with within(f"the tensor '{name_of(tensor)}'"):
                op = self._stored(tensor)
                self._append(op.at(self._location([tensor], [op], "constant")))
            self._define(tensor, op)
        return self.values[tensor]

    def _stored(self, tensor: Any) -> Op:
        importer, data, model = self.importer, constants.data_of(tensor), self.importer.model
        external = getattr(tensor, "externalBuffer", 0)
        if not (len(data) or external or tensor.isVariable or 0 in listed(tensor.shape)):
            return tfl.Uninitialized().typed(self._type(tensor))
        type = type_of(tensor, is_constant=True, mapped=importer.is_large)
        if external:
            if (buffer := next((each for each in model.externalBuffers or () if each.id == external), None)) is None:
                raise Error(f"it refers to the external buffer {external}, which the model does not have")
            return constants.external_of(
                type, name_of(member(model.externalBufferGroups, buffer.group, "buffer group")), buffer
            )
        if len(data) and tensor in importer.external:
            return tfl.ExternalConst(importer.external[tensor]).typed(type)
        if not self._has_plain_contents(tensor, type):
            return tfl.Uninitialized().typed(type)
        if tensor.isVariable and not data.any():
            return constants.variable_of(type, next(importer.variable_numbers), as_upstream=importer.as_upstream)
        op = constants.constant_of(type, tensor, importer.constant_name, mapped=importer.is_large)
        if importer.as_upstream and isinstance(op, tfl.Const) and isinstance(type.element, ComplexType):
            op.value = tensor_protos.spelled(op.value)
        return op

    def _has_plain_contents(self, tensor: Any, type: Type) -> bool:
        if type.element.dtype.hasobject:
            return tensor.type == schema.TensorType.STRING and not tensor.isVariable
        if isinstance(type.element, FloatType) and tensor.quantization and tensor.quantization.detailsType:
            return False
        is_short = tensor.buffer is not None and tensor.sparsity is None and len(tensor.buffer) < byte_size(type)
        return not (is_short and metadata.COMPRESSION in self.importer.metadata)

    def _define(self, tensor: Any, value: Value) -> None:
        low, high = _ranges(tensor)
        if low and _shows_ranges(value):
            layer, each = DenseElements.of([min(low), max(high)], f32), DenseElements.of(np.transpose([low, high]), f32)
            by_axis = (each, tensor.quantization.quantizedDimension) if len(low) > 1 else ()
            value = self._append(quant.Statistics(value, layer, *by_axis).typed(value.type))
        self.values[tensor] = value

    def _location(
        self, tensors: list[Any], values: Sequence[Value], owner: str, more: Extras | None = None
    ) -> Location:
        extras = {} if self.importer.as_upstream else dict(more or {})
        for position, (tensor, value) in enumerate(zip(tensors, values, strict=True)):
            if tensor is not None and not self.importer.as_upstream:
                extras[f"tensor{position}"] = self._tensor_extras(tensor, value)
        return located([name_of(each) if each else "" for each in tensors], owner, extras)

    def _tensor_extras(self, tensor: Any, value: Any) -> Extras:
        derived, has_own_name = tensor_of(value.type), tensor.name and self.name_counts[tensor.name] == 1
        derived.name = tensor.name if has_own_name else SHARED_NAME
        derived.isVariable = constants.VARIABLE in getattr(value, "attributes", ())
        if (ranges := _ranges(tensor))[0] and _shows_ranges(value):
            derived.quantization = derived.quantization or schema.QuantizationParametersT()
            derived.quantization.min, derived.quantization.max = ranges
            derived.quantization.quantizedDimension = tensor.quantization.quantizedDimension * (len(ranges[0]) > 1)
        if hasattr(value, "s_param"):
            derived.sparsity, derived.buffer = sparsity_of(value.s_param), constants.stored_bytes(value)
        elif isinstance(value, Constant) and not derived.isVariable and tensor.buffer is not None:
            derived.buffer = _bytes_written(value, tensor.buffer)
        elif isinstance(value, tfl.ExternalConst):
            derived.externalBuffer = tensor.externalBuffer
        extras = tensor_extras(tensor, derived)
        if isinstance(value, tfl.ExternalConst):
            extras["external_id"] = IntegerAttr(tensor.externalBuffer)
        # The number keeps apart two constants that are otherwise alike.
        return extras if has_own_name else extras | {"number": IntegerAttr(self.numbers[tensor])}

    def _append(self, op: Op) -> Op:
        self.block.append(op)
        return op


def _bytes_written(constant: Op, data: Array) -> Array:
    """What the exporter would make of a constant read from `data`. Most are not read for that."""
    type = constant.type
    if type.element.dtype.hasobject or type.element is i1 or (type.size or 0) * bits_of(type.element) % 8:
        return constants.stored_bytes(constant)
    return data if len(data) == byte_size(type) else data[: byte_size(type)]


def _ranges(tensor: Any) -> tuple[list[float], list[float]]:
    low, high = (listed(getattr(tensor.quantization, bound, None)) for bound in ("min", "max"))
    return (low, high) if len(low) == len(high) else ([], [])


def _shows_ranges(value: Value) -> bool:
    """Whether a recorded range becomes an op."""
    is_weight = constants.is_stored(value) and constants.VARIABLE not in getattr(value, "attributes", ())
    return isinstance(value.type.element, FloatType) and not is_weight


def _ends(maps: list[Any], tensors: list[Any]) -> Ends:
    """A tensor that is given twice gets a position for each of its names, while there are any."""
    ends: list[tuple[str, int | str]] = []
    places, named = defaultdict[int, list[int]](list), Counter[int]()
    for position, tensor in enumerate(tensors):
        places[id(tensor)].append(position)
    for each in maps:
        positions, earlier = places[key := id(each.tensorIndex)], named[key]
        named[key] += 1
        end = positions[earlier if earlier < len(positions) else 0] if positions else name_of(each.tensorIndex)
        ends.append((name_of(each), end))
    return tuple(ends)
