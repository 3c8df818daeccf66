"""Ops that TFLite lacks as custom operators, for which an application brings the kernels, or as Flex operators."""

from typing import Any

from irtool.dialects import tf_type, tfl
from irtool.dialects.tfl.custom import DETECTION
from irtool.dialects.tfr.op_defs import registered_op
from irtool.errors import Error
from irtool.formats.tflite.exporter import is_exportable
from irtool.formats.tflite.schema import flexbuffers
from irtool.ir import (
    UNIT,
    DenseArray,
    DenseElements,
    FloatAttr,
    IntegerAttr,
    IRError,
    Op,
    TensorType,
    Type,
    all_attributes,
    f32,
    none,
)
from irtool.ir.attributes import Speller
from irtool.ir.locations import NameLocation
from irtool.limits import MAX_LISTED_INTEGERS

_DETECTION_RESULTS = 4
_NO_OPTIONS = ("device", "operandSegmentSizes", "resultSegmentSizes")
_C_TYPES = (
    "none f32 i32 ui8 i64 string i1 i16 complex<f32> i8 f16 f64 complex<f64> ui64 resource variant ui32 ui16 i4 bf16"
)
"""By their numbers in the runtime's C interface, which is how a kernel reads them."""


def wrap_ops_that_litert_runs(module: Op) -> None:
    for op in module.walk():
        if op.op_name == f"tf.{DETECTION}":
            unused = [TensorType(None, f32)] * (_DETECTION_RESULTS - len(op.results))
            _replace(op, DETECTION, _options(op), unused)


def wrap_foreign_ops(module: Op, *, custom: bool, flex: bool) -> None:
    """With both, an op that TensorFlow ships is a Flex operator. Those that can be neither stay as they are."""
    faults = []
    for op in module.walk()[1:]:
        dialect, _, name = op.op_name.partition(".")
        if is_exportable(op) or not _is_plain(op):
            continue
        try:
            if flex and can_be_flex(op):
                wrap_as_flex(op)
            elif custom and dialect not in ("tfl", "stablehlo", "mhlo", "chlo", "func", "arith"):
                _replace(op, name if dialect == "tf" else op.op_name, _options(op))
        except Error as error:
            faults.append(op.error(f"cannot be written: {error}"))
    if faults:
        raise IRError.of_all(faults)


def can_be_flex(op: Op) -> bool:
    dialect, _, name = op.op_name.partition(".")
    return dialect == "tf" and registered_op(name) is not None and _is_plain(op) and not is_exportable(op)


def wrap_as_flex(op: Op) -> None:
    from irtool.formats.tflite.flex_ops import flex_options

    _replace(op, f"Flex{op.op_name.removeprefix('tf.')}", flex_options(op))


def _is_plain(op: Op) -> bool:
    tensors = all(isinstance(each, TensorType) or each is none for each in (*op.operand_types, *op.result_types))
    return tensors and not op.regions and not op.successors


def _replace(op: Op, code: str, options: bytes, further: list[Any] | None = None) -> None:
    custom = tfl.Custom(op.operands, code, tfl.ConstBytes(options)).typed(*op.result_types, *(further or ()))
    custom.at(op.location if op.location.label else NameLocation(op.op_name, op.location.written)).move_before(op)
    for old, new in zip(op.results, custom.results, strict=False):
        old.replace_uses(new)
    op.erase()


def _options(op: Op) -> bytes:
    """A FlexBuffer map. The names that start with `_` are TensorFlow's notes to itself."""
    builder = flexbuffers.Builder()
    with builder.Map():
        for name, attribute in sorted(all_attributes(op).items()):
            if not name.startswith("_") and name not in _NO_OPTIONS:
                builder.Key(name)
                builder.Add(_plain(attribute))
    return bytes(builder.Finish())


def _plain(attribute: Any) -> Any:
    match attribute:
        case bool() | str():
            return attribute
        case IntegerAttr(value) if -(2**63) <= value < 2**63:
            return value
        case FloatAttr(value):
            return value
        case tuple():
            return list(map(_plain, attribute))
        case dict():
            return {name: _plain(each) for name, each in attribute.items()}
        case DenseArray(values=values):
            return list(values)
        case DenseElements(array=array) if array.dtype.kind in "biuf" and array.size <= MAX_LISTED_INTEGERS:
            return array.tolist()
        case tf_type.ShapeAttr(shape) if shape is not None:
            return [-1 if size is None else size for size in shape]
        case Type() if (name := str(attribute).removeprefix("!tf_type.")) in _C_TYPES.split():
            return _C_TYPES.split().index(name)
    if attribute is UNIT:
        return True
    raise Error(f"a custom operator's options have no place for {Speller().attribute(attribute)[:100]}")
