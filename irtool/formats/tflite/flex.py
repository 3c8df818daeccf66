"""A composite's attributes, to and from a FlexBuffer."""

import struct
from typing import Any

import irtool.lazy_numpy as np
from irtool.errors import Error
from irtool.formats.tflite.schema import flexbuffers
from irtool.formats.tflite.tensors import code_of, element_of
from irtool.ir import DenseElements, FloatAttr, IntegerAttr, f32, f64
from irtool.ir.floats import rounded

_TENSOR = "_TENSOR_V1_"


def decode(data: bytes) -> dict[str, Any]:
    try:
        return dict(_attribute(flexbuffers.Loads(data))) if data else {}
    except (struct.error, ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise Error("its attributes are no FlexBuffer map that irtool can represent") from None


def encode(attributes: dict[str, Any]) -> bytes:
    return bytes(flexbuffers.Dumps(_plain(attributes)))


def _attribute(value: Any) -> Any:
    match value:
        case bool() | str():
            return value
        case int():
            return IntegerAttr(value)
        case float():
            return FloatAttr(value, f32 if rounded(value, f32) == value else f64)
        case list():
            return tuple(map(_attribute, value))
    if not all(key.removeprefix(_TENSOR) for key in dict(value)):
        raise ValueError("an attribute needs a name")
    return {
        key.removeprefix(_TENSOR): (_tensor if key.startswith(_TENSOR) else _attribute)(each)
        for key, each in dict(value).items()
    }


def _tensor(value: dict[str, Any]) -> DenseElements:
    return DenseElements.of(np.reshape(value["TENSOR_DATA"], value["TENSOR_SHAPE"]), element_of(value["TENSOR_TYPE"]))


def _plain(attribute: Any) -> Any:
    match attribute:
        case bool() | str():
            return attribute
        case IntegerAttr() | FloatAttr():
            return attribute.value
        case tuple():
            return list(map(_plain, attribute))
        case dict():
            return {_TENSOR * isinstance(each, DenseElements) + key: _plain(each) for key, each in attribute.items()}
        case DenseElements(array=array) if array.dtype.kind in "biuf":
            return {
                "TENSOR_DATA": array.reshape(-1).tolist(),
                "TENSOR_SHAPE": list(array.shape),
                "TENSOR_TYPE": code_of(attribute.type.element),
            }
    raise Error(f"the format has no place for the attribute {attribute}")
