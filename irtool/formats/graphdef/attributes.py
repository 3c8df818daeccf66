"""A GraphDef's types, tensors and attribute values as the IR's."""

from typing import Any

import irtool.lazy_numpy as np
from irtool import ir
from irtool.dialects import tf_type
from irtool.errors import Error
from irtool.formats.graphdef.messages import DATA_TYPES, REFERENCE
from irtool.ir import (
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


def elements_of(tensor: Any) -> DenseElements:
    type = TensorType(shape_of(tensor.tensor_shape), element := element_of(tensor.dtype))
    if type.size is None or type.size >> 60 or (element.dtype.hasobject and element is not tf_type.string):
        raise Error(f"irtool cannot represent a constant of type {type}")
    try:
        if data := tensor.tensor_content or tensor.float8_val:
            return DenseElements.from_buffer(type, data)
        if element is tf_type.string:
            values = np.array(list(tensor.string_val) or [b""], object)
        else:
            field, layout = _LISTS.get(element, ("int_val", element.dtype))
            values = np.array(list(getattr(tensor, field))).astype(layout).view(element.dtype)
    except ValueError as error:
        raise Error(str(error)) from None
    if len(values) < 2:
        return DenseElements(type, values.reshape(()) if len(values) else 0)
    if not len(values) <= type.size <= MAX_RUN_ELEMENTS:
        raise Error(f"it lists {len(values)} elements for a {type}")
    # The last element stands for all that are left out.
    filled = np.concatenate([values, np.repeat(values[-1:], type.size - len(values))])
    return DenseElements(type, filled.reshape(type.static_shape or ()))


def attribute_of(value: Any) -> Attribute:
    match value.ListFields():
        case [(field, members)] if field.name == "list":
            return tuple(_single(kind.name, each) for kind, listed in members.ListFields() for each in listed)
        case [(field, single)]:
            return _single(field.name, single)
    return ir.UNIT


def attributes_of(named_values: Any) -> dict[str, Any]:
    return {str(each.key): attribute_of(each.value) for each in named_values if each.key}


def plain_attribute(value: Any) -> Attribute:
    """The attribute for a default in the table of ops."""
    if isinstance(value, list):
        return tuple(map(plain_attribute, value))
    return (
        value if isinstance(value, bool | str) else IntegerAttr(value) if isinstance(value, int) else FloatAttr(value)
    )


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
    return plain_attribute(value)
