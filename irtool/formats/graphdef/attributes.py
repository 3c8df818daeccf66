"""A GraphDef's types, tensors and attribute values as the IR's."""

from itertools import accumulate, pairwise
from typing import Any

import irtool.lazy_numpy as np
from irtool import ir
from irtool.dialects import tf_type
from irtool.errors import Error
from irtool.formats.graphdef.messages import DATA_TYPES, REFERENCE, varint
from irtool.ir import (
    Array,
    Attribute,
    DenseElements,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    SymbolRef,
    TensorType,
    Type,
)
from irtool.ir.attributes import from_bytes
from irtool.limits import MAX_RANK, MAX_RUN_ELEMENTS

_ELEMENTS: dict[str, Type] = {
    **{f"{sign.upper()}INT{width}": IntegerType(width, sign) for sign in ("", "u") for width in (2, 4, 8, 16, 32, 64)},
    **{name: FloatType(f"f8{name.removeprefix('FLOAT8_')}") for name in DATA_TYPES if name.startswith("FLOAT8_")},
    **{name: getattr(tf_type, name.lower()) for name in DATA_TYPES if name.startswith(("Q", "STRING", "RES", "VAR"))},
    "FLOAT": ir.f32,
    "DOUBLE": ir.f64,
    "HALF": ir.f16,
    "BFLOAT16": ir.bf16,
    "BOOL": ir.i1,
    "COMPLEX64": ir.complex64,
    "COMPLEX128": ir.complex128,
}
# Where a tensor lists its elements, and how they lie there. The narrow integers are in `int_val`.
_LISTS: dict[Type, tuple[str, Any]] = {
    ir.f32: ("float_val", np.float32),
    ir.f64: ("double_val", np.float64),
    ir.f16: ("half_val", np.uint16),
    ir.bf16: ("half_val", np.uint16),
    ir.i1: ("bool_val", bool),
    ir.i64: ("int64_val", np.int64),
    ir.ui32: ("uint32_val", np.uint32),
    ir.ui64: ("uint64_val", np.uint64),
    ir.complex64: ("scomplex_val", np.float32),
    ir.complex128: ("dcomplex_val", np.float64),
}


def element_of(number: int) -> Type:
    """A reference to a variable reads as the variable's elements."""
    if not 0 < number % REFERENCE < len(DATA_TYPES):
        raise Error(f"{number} is no data type that irtool knows")
    return _ELEMENTS[DATA_TYPES[number % REFERENCE]]


def shape_of(shape: Any) -> ir.Shape | None:
    if len(shape.dim) > MAX_RANK:
        raise Error(f"the rank {len(shape.dim)} is past the limit of {MAX_RANK}")
    return None if shape.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in shape.dim)


def constant_type(dtype: int, shape: Any) -> TensorType:
    type = TensorType(shape_of(shape), element := element_of(dtype))
    if type.size is None or type.size >> 60 or (element.dtype.hasobject and element is not tf_type.string):
        raise Error(f"irtool cannot represent a constant of type {type}")
    return type


def elements_of(tensor: Any) -> DenseElements:
    type = constant_type(tensor.dtype, tensor.tensor_shape)
    size, shape = type.size or 0, type.static_shape or ()
    try:
        if size and (data := tensor.tensor_content):
            return DenseElements(type, array_of(type, data))
        values = _listed(tensor, type.element)[:size]
    except ValueError as error:
        raise Error(str(error)) from None
    if len(values) < 2:
        return DenseElements(type, values.reshape(()) if len(values) else b"" if values.dtype.hasobject else 0)
    if size > max(len(values), MAX_RUN_ELEMENTS):
        raise Error(f"it lists {len(values)} elements for a {type}, which is past the limit of {MAX_RUN_ELEMENTS}")
    # The last element stands for all that are left out.
    return DenseElements(type, np.concatenate([values, np.repeat(values[-1:], size - len(values))]).reshape(shape))


def _listed(tensor: Any, element: Type) -> Array:
    if element is tf_type.string:
        return np.array(list(tensor.string_val), object)
    if tensor.float8_val:
        return np.frombuffer(tensor.float8_val, element.dtype)
    field, layout = _LISTS.get(element, ("int_val", element.dtype))
    wide = np.int32 if field in ("int_val", "half_val") else layout
    return np.array(list(getattr(tensor, field)), wide).astype(layout, copy=False).view(element.dtype)


def array_of(type: Type, data: bytes | memoryview, gap: int = 0) -> Array:
    """Every element of a tensor, from its bytes. Strings have their lengths first, and then `gap` bytes."""
    size, shape, dtype = type.size or 0, type.static_shape or (), type.element.dtype
    if type.element is not tf_type.string:
        if len(data) != size * dtype.itemsize:
            raise ValueError(f"{type} takes {size * dtype.itemsize} bytes, but the data has {len(data)}")
        return np.frombuffer(data, dtype).reshape(shape)
    lengths, start = string_lengths(data, size)
    bounds = list(accumulate(lengths, initial=start + gap))
    if bounds[-1] != len(data):
        raise ValueError(f"the strings of {type} take {bounds[-1]} bytes, but the data has {len(data)}")
    return np.array([bytes(data[first:last]) for first, last in pairwise(bounds)], object).reshape(shape)


def string_lengths(data: bytes | memoryview, count: int) -> tuple[list[int], int]:
    """The lengths at the start of a tensor of strings, and where they end."""
    lengths, at = [], 0
    for _ in range(count):
        length, at = varint(data, at)
        lengths.append(length)
    return lengths, at


def attribute_of(value: Any) -> Attribute:
    match value.ListFields():
        case [(field, members)] if field.name == "list":
            return tuple(_single(kind.name, each) for kind, listed in members.ListFields() for each in listed)
        case [(field, single)]:
            return _single(field.name, single)
        case []:
            return ir.UNIT
    raise Error("an attribute has values of several kinds")


def attributes_of(named_values: Any) -> dict[str, Any]:
    return {str(each.key): attribute_of(each.value) for each in named_values if each.key}


def _single(kind: str, value: Any) -> Attribute:
    match kind:
        case "s":
            return from_bytes(value)
        case "type":
            return element_of(value)
        case "shape":
            return tf_type.ShapeAttr(shape_of(value))
        case "tensor":
            return elements_of(value)
        case "func":
            name = SymbolRef(str(value.name))
            return tf_type.FuncAttr(name, attributes_of(value.attr)) if value.attr else name
        case "placeholder":
            raise Error(f"its attribute stands for '{value}' of a function that was never instantiated")
        case "i":
            return IntegerAttr(value)
        case "f":
            return FloatAttr(value)
    return bool(value)
