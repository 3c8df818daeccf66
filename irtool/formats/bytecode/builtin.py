"""How the builtin dialect encodes its attributes and types."""

from functools import partial
from typing import Any

import irtool.lazy_numpy as np
from irtool.formats.bytecode.entries import Decoders, Fields
from irtool.ir import attributes, locations, types
from irtool.ir.attributes import Speller, SymbolRef, to_bytes
from irtool.ir.elements import DenseElements, Elements, ResourceElements, SparseElements, VectorElements
from irtool.ir.types import OpaqueType, Type
from irtool.syntax import literals
from irtool.syntax.reader import as_tensor, scalar_type, tensor_of

_SIGNEDNESS = ("", "s", "u")
_OPAQUE_TYPES = ("tf32", "f80", "f128")
_IDENTITY_MAP = "affine_map<({0}) -> ({0})>"


def dictionary(fields: Fields) -> dict[str, Any]:
    return dict(fields.many(lambda: (fields.name(), fields.attribute())))


def dense(fields: Fields) -> Elements:
    tensor = as_tensor(type := fields.type_())
    literals.element_of(tensor)
    elements = DenseElements.from_buffer(tensor, fields.blob())
    return elements if tensor is type else VectorElements(elements, type)


def _strings(fields: Fields) -> DenseElements:
    type, is_splat = fields.type_(), fields.number()
    if not literals.element_of(type).dtype.hasobject:
        raise fields.damaged(f"strings have the type {type}")
    strings = fields.many(lambda: to_bytes(fields.string()), 1 if is_splat else type.size)
    return DenseElements(type, np.array(strings, object).reshape(() if is_splat else type.shape))


def _sparse(fields: Fields) -> SparseElements:
    return literals.checked_sparse(fields.type_(), fields.attribute(DenseElements), fields.attribute(DenseElements))


def _dense_array(fields: Fields) -> attributes.DenseArray:
    element, count, data = fields.type_(), fields.number(), fields.blob()
    if element.dtype.hasobject or len(data) != count * element.dtype.itemsize:
        raise fields.damaged(f"an array of {count} {element} has {len(data)} bytes")
    return attributes.DenseArray(element, tuple(np.frombuffer(data, element.dtype).tolist()))


def _resource(fields: Fields) -> ResourceElements:
    type = fields.type_()
    return ResourceElements(fields.pick(fields.container.blobs, "resource"), type)


def _distinct(fields: Fields) -> attributes.OpaqueAttr:
    """Its place in the file tells it from the others."""
    return attributes.OpaqueAttr(f"distinct[{fields.at}]<{Speller().attribute(fields.attribute())}>")


def _file_range(fields: Fields) -> locations.FileLocation:
    file, numbers = fields.name(), fields.many(fields.number)
    (line, column), end = (*numbers, 0, 0)[:2], numbers[2:]
    return locations.FileLocation(
        file, line, column, f" to {':' * (len(end) == 1)}{':'.join(map(str, end))}" if end else ""
    )


ATTRIBUTES: Decoders = {
    0: lambda fields: fields.many(fields.attribute),
    1: dictionary,
    2: Fields.string,
    3: lambda fields: attributes.TypedString(fields.string(), fields.type_()),
    4: lambda fields: SymbolRef(fields.name()),
    5: lambda fields: SymbolRef(fields.name(), fields.many(lambda: fields.attribute(SymbolRef).name)),
    6: Fields.type_,
    7: lambda fields: attributes.UNIT,
    8: Fields.integer_attribute,
    9: Fields.float_attribute,
    10: lambda fields: locations.CallSiteLocation(fields.location(), fields.location()),
    11: lambda fields: locations.FileLocation(fields.name(), fields.number(), fields.number()),
    12: lambda fields: locations.FusedLocation(fields.many(fields.location)),
    13: lambda fields: locations.FusedLocation(fields.many(fields.location), fields.attribute()),
    14: lambda fields: locations.NameLocation(fields.name(), fields.location()),
    15: lambda fields: locations.UNKNOWN,
    16: _resource,
    17: _dense_array,
    18: dense,
    19: _strings,
    20: _sparse,
    21: _distinct,
    22: _file_range,
}


def _integer_type(fields: Fields) -> Type:
    width, signedness = divmod(fields.number(), 4)
    if width >= 100_000:
        raise fields.damaged(f"an integer has {width} bits")
    return types.IntegerType(width, fields.pick(_SIGNEDNESS, "signedness", signedness))


def ranked_tensor(fields: Fields, encoding: Any = None) -> Type:
    return tensor_of(fields.shape(), fields.type_(), encoding)


def _sizes(shape: tuple[Any, ...]) -> str:
    return "".join(f"{'?' if size is None else size}x" for size in shape)


def _memref(fields: Fields, space: Any = None, *, ranked: bool = True) -> Type:
    shape = fields.shape() if ranked else ("*",)
    element, layout = fields.type_(), Speller().attribute(fields.attribute()) if ranked else None
    identity = _IDENTITY_MAP.format(", ".join(f"d{axis}" for axis in range(len(shape))))
    space = None if space is None else Speller().attribute((space,))[1:-1]
    rest = "".join(f", {each}" for each in (layout, space) if each not in (None, identity))
    return OpaqueType(f"memref<{_sizes(shape)}{element}{rest}>")


def _vector(fields: Fields, scalable: tuple[int, ...] = ()) -> Type:
    shape = tuple(f"[{size}]" if any(scalable[axis : axis + 1]) else size for axis, size in enumerate(fields.shape()))
    return OpaqueType(f"vector<{_sizes(shape)}{fields.type_()}>")


def named(names: dict[int, str]) -> Decoders:
    """Of types that have no parameters."""
    return {code: partial(_named_type, name) for code, name in names.items()}


def _named_type(name: str, fields: Fields) -> Type:
    return OpaqueType(name) if name in _OPAQUE_TYPES or name[0] == "!" else scalar_type(name)


TYPES: Decoders = {
    **named({1: "index", 3: "bf16", 4: "f16", 5: "f32", 6: "f64", 7: "f80", 8: "f128", 12: "none"}),
    **named({21: "tf32", 22: "f8E5M2", 23: "f8E4M3", 24: "f8E4M3FN", 25: "f8E5M2FNUZ", 26: "f8E4M3FNUZ"}),
    **named({27: "f8E4M3B11FNUZ", 28: "f8E3M4", 29: "f4E2M1FN", 30: "f6E2M3FN", 31: "f6E3M2FN", 32: "f8E8M0FNU"}),
    0: _integer_type,
    2: lambda fields: types.FunctionType(fields.types(), fields.types()),
    9: lambda fields: types.ComplexType(fields.type_()),
    10: _memref,
    11: lambda fields: _memref(fields, fields.attribute()),
    13: ranked_tensor,
    14: lambda fields: ranked_tensor(fields, fields.attribute()),
    15: lambda fields: types.TupleType(fields.types()),
    16: lambda fields: _memref(fields, ranked=False),
    17: lambda fields: _memref(fields, fields.attribute(), ranked=False),
    18: lambda fields: tensor_of(None, fields.type_()),
    19: _vector,
    20: lambda fields: _vector(fields, fields.many(fields.byte)),
}
