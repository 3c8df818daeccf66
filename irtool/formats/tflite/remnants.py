"""What a model says that upstream's IR has no place for, such as an operator's version.

It rides in the location, so the IR prints as upstream's does and yet loses nothing. A remnant pairs the model's value
with the one that the exporter derives. It applies only while that is still derived, so a changed op keeps no stale one.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.formats.tflite.schema import listed, schema, snake_case
from irtool.ir import DenseArray, FloatAttr, IntegerAttr, Location, f32, i64
from irtool.ir.attributes import from_bytes, to_bytes
from irtool.ir.locations import FusedLocation, NameLocation

Remnants = dict[str, Any]
_OWNER = "tflite"
_TENSOR_FIELDS = ("name", "shape", "shapeSignature", "hasRank", "isVariable")
_QUANTIZATION_FIELDS = ("min", "max", "scale", "zeroPoint", "quantizedDimension")


def located(names: Sequence[str], owner: str, remnants: Remnants) -> Location:
    """The location of an op named `owner` whose tensors have `names`."""
    parts = tuple(map(NameLocation, names)) or (NameLocation(owner),)
    if remnants := {key: value for key, value in remnants.items() if value}:
        return FusedLocation(parts, {_OWNER: owner, **remnants})
    return parts[0] if len(parts) == 1 else FusedLocation(parts)


def remnants_at(location: Location, owner: str) -> Remnants:
    metadata = getattr(location.written, "metadata", None)
    return metadata if isinstance(metadata, dict) and metadata.get(_OWNER) == owner else {}


def differences(original: Any, derived: Any, fields: Sequence[str] | None = None) -> Remnants:
    """The fields of one of the schema's tables that the exporter would write otherwise."""
    pairs = ((field, getattr(original, field), getattr(derived, field)) for field in fields or vars(original))
    return {snake_case(field): (_attribute(a), _attribute(b)) for field, a, b in pairs if _plain(a) != _plain(b)}


def restore(table: Any, remnants: object, fields: Sequence[str] | None = None) -> None:
    for field in fields or list(vars(table)) if isinstance(remnants, Mapping) else ():
        match remnants.get(snake_case(field)):  # type: ignore[attr-defined]
            case (original, derived) if derived == _attribute(getattr(table, field)):
                setattr(table, field, _field(original))


def tensor_differences(original: Any, derived: Any) -> Remnants:
    ours, theirs = (each.quantization or schema.QuantizationParametersT() for each in (derived, original))
    return differences(original, derived, _TENSOR_FIELDS) | differences(theirs, ours, _QUANTIZATION_FIELDS)


def restore_tensor(tensor: Any, remnants: object) -> None:
    restore(tensor, remnants, _TENSOR_FIELDS)
    if isinstance(remnants, Mapping) and any(snake_case(field) in remnants for field in _QUANTIZATION_FIELDS):
        tensor.quantization = tensor.quantization or schema.QuantizationParametersT()
        restore(tensor.quantization, remnants, _QUANTIZATION_FIELDS)


def _plain(value: Any) -> Any:
    return listed(value) if value is None or isinstance(value, bytes | np.ndarray) else value


def _attribute(value: Any) -> Any:
    match value:
        case bool():
            return value
        case int():
            return IntegerAttr(value)
        case float():
            return FloatAttr(value)
        case bytes():
            return from_bytes(value)
    values = tuple(listed(value))
    return DenseArray(f32 if values and isinstance(values[0], float) else i64, values)


def _field(attribute: Any) -> Any:
    if isinstance(attribute, DenseArray):
        return list(attribute.values) or None
    return to_bytes(attribute) if isinstance(attribute, str) else getattr(attribute, "value", attribute)
