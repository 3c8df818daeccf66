"""One node as one op."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from irtool.dialects import tf_type
from irtool.dialects.tfr.op_defs import ArgumentDef, OpDef, registered_op
from irtool.errors import Error
from irtool.formats.graphdef.attributes import attributes_of, element_of
from irtool.ir import UNIT, IntegerAttr, Op, SymbolRef, TensorType, Type, Value, create, f32, i32, op_class
from irtool.ir.attributes import DenseArray
from irtool.ir.locations import NameLocation
from irtool.ir.signature import REQUIRED

_MOST_OUTPUTS = 1 << 16
_CONTROL_FLOW = ("If", "While", "Case")
_NEW_LISTS = ("TensorListReserve", "EmptyTensorList", "TensorListFromTensor")
_EXECUTOR_OPS = ("Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "ControlTrigger")
_SHAPED_BY_ATTRIBUTE = ("Placeholder", "Variable", "InfeedDequeue", "IteratorGetNext", "MultiDeviceIteratorGetNext")


@dataclass(eq=False)
class Node:
    name: str
    op: str
    inputs: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: list[Type] = field(default_factory=list)
    groups: dict[str, range] = field(default_factory=dict)
    """The positions of each named group of outputs."""
    recorded_shapes: Sequence[tf_type.ShapeAttr] = ()
    """What the writer knew of the outputs. An edit of the graph may have made it stale."""

    @property
    def definition(self) -> OpDef | None:
        return registered_op(self.op)

    @property
    def is_known(self) -> bool:
        return self.definition is not None or self.op == "LegacyCall"

    @property
    def executor_name(self) -> str | None:
        """That of its op in the tf_executor dialect, if it is TensorFlow 1 control flow."""
        return name if (name := self.op.removeprefix("Ref")) in _EXECUTOR_OPS else None

    @property
    def is_back_edge(self) -> bool:
        return self.executor_name == "NextIteration"

    def take_recorded_shapes(self) -> None:
        for position, (type, recorded) in enumerate(zip(self.outputs, self.recorded_shapes, strict=False)):
            self.outputs[position] = type.with_shape(recorded.shape)


def read_node(message: Any, functions: Mapping[str, Any]) -> Node:
    inputs = [each for each in message.input if not each.startswith("^")]
    controls = [each[1:] for each in message.input if each.startswith("^")]
    node = Node(message.name, message.op, inputs, controls, attributes_of(message.attr))
    node.attributes["device"] = message.device
    node.recorded_shapes = members(node.attributes.pop("_output_shapes", ()), tf_type.ShapeAttr)
    groups: list[tuple[str, Sequence[Type]]] = []
    if node.op in functions:
        groups = [(each.name, [element_of(each.type)]) for each in functions[node.op].signature.output_arg]
        node.op, node.attributes["f"] = "LegacyCall", SymbolRef(node.op)
    elif definition := node.definition:
        groups = [(each.name, _elements(each, node)) for each in definition.outputs]
    for name, elements in groups:
        node.groups[name] = range(len(node.outputs), len(node.outputs) + len(elements))
        node.outputs += [TensorType(None, each) for each in elements]
    _apply_stated_shapes(node)
    return node


def members(attribute: Any, kind: type) -> tuple[Any, ...]:
    """Those of a list attribute, if all are of `kind`."""
    return attribute if isinstance(attribute, tuple) and all(isinstance(each, kind) for each in attribute) else ()


def _elements(argument: ArgumentDef, node: Node) -> Sequence[Type]:
    """The element type of each tensor in a group of inputs or outputs."""

    def given(name: str, kind: type) -> Any:
        assert node.definition
        value = node.attributes.get(name, node.definition.all_attrs[name].default)
        if not isinstance(value, kind) or (isinstance(value, tuple) and value != members(value, Type)):
            raise Error(f"it needs the attribute '{name}' to tell its '{argument.name}'")
        return value

    if argument.is_list and not argument.length:
        return given(str(argument.element), tuple)
    count = given(argument.length, IntegerAttr).value if argument.length else 1
    if not 0 <= count <= _MOST_OUTPUTS:
        raise Error(f"it has {count} '{argument.name}', but the limit is {_MOST_OUTPUTS}")
    return [given(argument.element, Type) if isinstance(argument.element, str) else argument.element] * count


def _apply_stated_shapes(node: Node) -> None:
    """Shapes that were recorded beside a node count only where nothing else tells."""
    attributes = node.attributes
    stated = attributes.get("shapes") or attributes.get("output_shapes") or (attributes.get("shape"),)
    shapes = members(stated, tf_type.ShapeAttr)
    if node.op in _NEW_LISTS and isinstance(element := attributes.get("element_dtype"), Type):
        node.outputs = [TensorType((), tf_type.VariantType((TensorType(None, element),)))]
    elif node.op == "VarHandleOp" and shapes and isinstance(dtype := attributes.get("dtype"), Type):
        node.outputs = [TensorType((), tf_type.ResourceType((TensorType(shapes[0].shape, dtype),)))]
        attributes.pop("dtype"), attributes.pop("shape", None)
    elif node.op.startswith(_SHAPED_BY_ATTRIBUTE) and len(shapes) == len(node.outputs):
        node.outputs = [type.with_shape(each.shape) for type, each in zip(node.outputs, shapes, strict=True)]
    elif node.op == "_Arg":
        elements = members(attributes.pop("_handle_dtypes", ()), Type)
        held = zip(members(attributes.pop("_handle_shapes", ()), tf_type.ShapeAttr), elements, strict=False)
        if node.outputs[0].element is tf_type.resource:
            subtypes = tuple(TensorType(each.shape, element) for each, element in held)
            node.outputs = [TensorType(None, tf_type.ResourceType(subtypes))]
        node.take_recorded_shapes()
    elif not node.is_known:
        node.outputs = [TensorType(each.shape, guessed_element(node)) for each in node.recorded_shapes]


def guessed_element(node: Node) -> Type:
    """Of the outputs of an op that TensorFlow does not ship."""
    stated = (*map(node.attributes.get, ("dtype", "T")), *members(node.attributes.get("output_types"), Type))
    return next((each for each in stated if isinstance(each, Type)), f32)


def op_of(node: Node, operands: Sequence[Value]) -> Op:
    attributes, name = dict(node.attributes), node.op
    if name.removeprefix("Stateless") in _CONTROL_FLOW:
        name, attributes["is_stateless"] = name.removeprefix("Stateless"), name.startswith("Stateless")
        if attributes.pop("output_shapes", None) and name == "While":
            attributes["shape_invariant"] = UNIT
    if cls := op_class(f"tf.{name}"):
        fields = cls.signature.attributes
        if definition := node.definition:
            attributes = {
                key: value for key, value in attributes.items() if key in fields or key not in definition.keys
            }
            required = (each for key, each in definition.all_attrs.items() if key in fields)
            defaults = {each.name: each.default for each in required if fields[each.name].default is REQUIRED}
            attributes = {key: value for key, value in defaults.items() if value is not None} | attributes
            if "sized_operands" in getattr(cls, "traits", ()):
                sizes = (len(_elements(each, node)) for each in definition.inputs)
                attributes["operandSegmentSizes"] = DenseArray(i32, tuple(sizes))
            if "resultSegmentSizes" in fields:
                attributes["resultSegmentSizes"] = DenseArray(i32, tuple(map(len, node.groups.values())))
        for key, each in fields.items():
            if isinstance(function := attributes.get(key), tf_type.FuncAttr) and each.kind.accepts(function.name):
                attributes |= {key: function.name, **{f"{key}.{k}": v for k, v in function.attributes.items()}}
    return create(f"tf.{name}", operands, node.outputs, attributes, location=NameLocation(node.name))
