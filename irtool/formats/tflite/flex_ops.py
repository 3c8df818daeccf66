"""The options of a Flex operator: the op's name, and the node of a GraphDef from which TensorFlow makes its kernel."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from irtool.dialects import tf_type
from irtool.dialects.tfr.op_defs import ArgumentDef, registered_op
from irtool.errors import Error
from irtool.formats.graphdef.attributes import element_of
from irtool.formats.graphdef.messages import DATA_TYPES, message_maker
from irtool.formats.tflite.schema import flexbuffers
from irtool.ir import DenseElements, FloatAttr, IntegerAttr, Op, Speller, Type, Value, all_attributes
from irtool.ir.attributes import to_bytes

_new = message_maker({})


def flex_options(op: Op) -> bytes:
    definition = registered_op(name := op.op_name.removeprefix("tf."))
    assert definition
    attributes = {key: value for key, value in all_attributes(op).items() if key in definition.all_attrs}
    attributes |= _derived(definition.inputs, op.operand_groups()) | _derived(definition.outputs, op.result_groups())
    node = _new("Node")
    node.op = name
    node.input.extend([""] * len(op.operands))
    for key, each in sorted(definition.all_attrs.items()):
        if (value := attributes.get(key, each.default)) is None:
            raise Error(f"TensorFlow needs its attribute '{key}'")
        _fill(node.attr.add(key=key).value, value)
    node.experimental_debug_info.SetInParent()
    builder = flexbuffers.Builder()
    with builder.Vector():
        builder.String(name)
        builder.String(_Encoded(node.SerializeToString()))
    return bytes(builder.Finish())


class _Encoded(bytes):
    """Bytes for a FlexBuffer's string, which the builder would take only as text."""

    def encode(self, encoding: str) -> bytes:
        return bytes(self)


def _derived(arguments: Sequence[ArgumentDef], groups: Sequence[Sequence[Value]]) -> dict[str, Any]:
    """The attributes that the types and numbers of the operands or results stand for."""
    if len(groups) != len(arguments):  # an op outside the dialect has them all in one group
        values = [value for group in groups for value in group]
        if len(values) != len(arguments) or any(each.is_list for each in arguments):
            return {}
        groups = list(zip(values))
    return {key: value for each, group in zip(arguments, groups, strict=True) for key, value in _told_by(each, group)}


def _told_by(argument: ArgumentDef, group: Sequence[Value]) -> Iterator[tuple[str, Any]]:
    elements = tuple(each.type.element for each in group)
    if argument.length:
        yield argument.length, IntegerAttr(len(group))
    if isinstance(argument.element, str) and argument.is_list and not argument.length:
        yield argument.element, elements
    elif isinstance(argument.element, str) and elements:
        yield argument.element, elements[0]


def _fill(message: Any, attribute: Any) -> None:
    if not isinstance(attribute, tuple):
        field, value = _field(attribute)
        getattr(message, field).CopyFrom(value) if field in ("shape", "tensor") else setattr(message, field, value)
        return
    message.list.SetInParent()
    for field, value in map(_field, attribute):
        getattr(message.list, field).append(value)


def _field(attribute: Any) -> tuple[str, Any]:
    match attribute:
        case bool():
            return "b", attribute
        case str():
            return "s", to_bytes(attribute)
        case IntegerAttr(value) if -(2**63) <= value < 2**63:
            return "i", value
        case FloatAttr(value):
            return "f", value
        case Type():
            return "type", _number_of(attribute)
        case tf_type.ShapeAttr(shape):
            return "shape", _shape(shape)
        case DenseElements():
            return "tensor", _tensor(attribute)
    raise Error(f"a Flex operator has no place for {Speller().attribute(attribute)[:100]}")


def _number_of(element: Type) -> int:
    bare = type(element)() if isinstance(element, tf_type.HandleType) else element
    if bare not in _numbers():
        raise Error(f"TensorFlow has no tensors of {element}")
    return _numbers()[bare]


@cache
def _numbers() -> dict[Type, int]:
    return {element_of(number): number for number in range(1, len(DATA_TYPES))}


def _shape(shape: Sequence[int | None] | None) -> Any:
    message = _new("Shape")
    if shape is None:
        message.unknown_rank = True
    for size in shape or ():
        message.dim.add(size=-1 if size is None else size)
    return message


def _tensor(value: DenseElements) -> Any:
    (message := _new("Tensor")).dtype = _number_of(value.type.element)
    message.tensor_shape.CopyFrom(_shape(value.type.shape))
    if value.type.element is tf_type.string:
        message.string_val.extend(value.array.flat)
    else:
        message.tensor_content = bytes(value.to_bytes())
    return message
