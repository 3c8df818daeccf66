"""One node as one op."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from irtool.dialects import tf_type
from irtool.errors import Error
from irtool.formats.graphdef.attributes import attributes_of, element_of, plain_attribute
from irtool.ir import UNIT, IntegerAttr, Op, SymbolRef, TensorType, Type, Value, create, f32, op_class
from irtool.ir.locations import NameLocation
from irtool.ir.signature import REQUIRED

_MOST_OUTPUTS = 1 << 16
_CONTROL_FLOW = ("If", "While", "Case")
_NEW_LISTS = ("TensorListReserve", "EmptyTensorList", "TensorListFromTensor")


@cache
def _rows() -> dict[str, str]:
    """From tools/derive_graphdef_ops.py. A line is decoded only when its op is wanted."""
    lines = Path(__file__).with_name("ops.jsonl").read_text(encoding="utf-8").splitlines()
    return {line[2 : line.index('"', 2)]: line for line in lines}


@cache
def _row(op: str) -> tuple[list[list[Any]], list[str], dict[str, Any]]:
    """The outputs, the attributes that operands and results imply, and the defaults."""
    return tuple(json.loads(_rows()[op])[1:]) if op in _rows() else ([], [], {})


@dataclass(eq=False)
class Node:
    name: str
    op: str
    inputs: list[str]
    controls: list[str]
    attributes: dict[str, Any]
    outputs: list[Type] = field(default_factory=list)
    offsets: dict[str, int] = field(default_factory=dict)
    """Where each named group of outputs starts."""

    @property
    def is_known(self) -> bool:
        return self.op in _rows() or self.op == "LegacyCall"


def read_node(message: Any, functions: Mapping[str, Any]) -> Node:
    inputs = [each for each in message.input if not each.startswith("^")]
    controls = [each[1:] for each in message.input if each.startswith("^")]
    node = Node(message.name, message.op, inputs, controls, attributes_of(message.attr))
    node.attributes["device"] = message.device
    groups, _, defaults = _row(node.op)
    if node.op in functions:
        groups = [[each.name, each.type] for each in functions[node.op].signature.output_arg]
        node.op, node.attributes["f"] = "LegacyCall", SymbolRef(node.op)

    def given(name: str, kind: Any, convert: Any) -> Any:
        value = node.attributes.get(name, convert(defaults[name]) if name in defaults else None)
        if not isinstance(value, kind) or (isinstance(value, tuple) and not all(isinstance(v, Type) for v in value)):
            raise Error(f"it needs the attribute '{name}' to tell its outputs")
        return value

    for name, source, *counter in groups:
        elements = element_of(source) if isinstance(source, int) else given(source, Type | tuple, _default_types)
        count = given(counter[0], IntegerAttr, IntegerAttr).value if counter else 1
        if not 0 <= count <= _MOST_OUTPUTS:
            raise Error(f"it has {count} outputs, but the limit is {_MOST_OUTPUTS}")
        node.offsets[name] = len(node.outputs)
        node.outputs += [
            TensorType(None, each) for each in (elements if isinstance(elements, tuple) else [elements] * count)
        ]
    _apply_stated_shapes(node)
    return node


def _default_types(default: Any) -> Any:
    return element_of(default) if default else None


def _apply_stated_shapes(node: Node) -> None:
    """Shapes that were recorded beside a node may be stale, so they count only where nothing else tells."""
    shape, recorded = node.attributes.get("shape"), node.attributes.pop("_output_shapes", None)
    if node.op in _NEW_LISTS and isinstance(element := node.attributes.get("element_dtype"), Type):
        node.outputs = [TensorType((), tf_type.VariantType((TensorType(None, element),)))]
    elif isinstance(shape, tf_type.ShapeAttr) and len(node.outputs) == 1:
        if node.op == "VarHandleOp" and isinstance(dtype := node.attributes.get("dtype"), Type):
            node.outputs = [TensorType((), tf_type.ResourceType((TensorType(shape.shape, dtype),)))]
            del node.attributes["dtype"], node.attributes["shape"]
        elif node.op.startswith(("Placeholder", "Variable")):
            node.outputs = [node.outputs[0].with_shape(shape.shape)]
    elif not node.is_known and isinstance(recorded, tuple):
        node.outputs = [TensorType(getattr(each, "shape", None), guessed_element(node)) for each in recorded]


def guessed_element(node: Node) -> Type:
    """Of the outputs of an op that TensorFlow does not ship."""
    return next((each for name in ("dtype", "T") if isinstance(each := node.attributes.get(name), Type)), f32)


def op_of(node: Node, operands: Sequence[Value]) -> Op:
    (_, implied, defaults), attributes, name = _row(node.op), dict(node.attributes), node.op
    if name.removeprefix("Stateless") in _CONTROL_FLOW:
        name, attributes["is_stateless"] = name.removeprefix("Stateless"), name.startswith("Stateless")
        if attributes.pop("output_shapes", None) and name == "While":
            attributes["shape_invariant"] = UNIT
    if cls := op_class(f"tf.{name}"):
        fields = cls.signature.attributes
        attributes = {key: value for key, value in attributes.items() if key in fields or key not in implied}
        for key, each in fields.items():
            if each.default is REQUIRED and key not in attributes and key in defaults:
                attributes[key] = plain_attribute(defaults[key])
            if isinstance(function := attributes.get(key), tf_type.FuncAttr) and each.kind.accepts(function.name):
                attributes |= {key: function.name, **{f"{key}.{k}": v for k, v in function.attributes.items()}}
    return create(f"tf.{name}", operands, node.outputs, attributes, location=NameLocation(node.name))
