"""Which op a builtin operator is, and its options as that op's attributes.

An operator's op and table of options follow from its name, and an option's attribute from the option's. The tables
here hold the exceptions.
"""

import math
import struct
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.errors import Error
from irtool.formats.tflite.schema import case_name, case_number, enumeration_of, flatbuffers, listed, schema, snake_case
from irtool.formats.tflite.tensors import code_of, element_of, stored_element
from irtool.ir import Op, Type, i16, none
from irtool.ir.attributes import from_bytes, to_bytes
from irtool.ir.signature import REQUIRED

_SHARED_TABLES = {
    "Pool2D": "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    "Reducer": "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ALL REDUCE_ANY",
    "MaximumMinimum": "MAXIMUM MINIMUM",
    "L2Norm": "L2_NORMALIZATION",
    "SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Conv3D": "CONV_3D_TRANSPOSE",
    "Random": "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL",
}
_WITHOUT_OPTIONS = (
    "ABS ADD_N ATAN2 BATCH_TO_SPACE_ND BITCAST BITWISE_XOR BROADCAST_TO CAST COS DEQUANTIZE DILATE "
    "DYNAMIC_UPDATE_SLICE EQUAL FILL FLOOR_DIV FLOOR_MOD GATHER_ND GREATER GREATER_EQUAL HARD_SWISH LESS LESS_EQUAL "
    "LOGICAL_AND LOGICAL_NOT LOGICAL_OR MATRIX_DIAG MATRIX_SET_DIAG MAXIMUM MINIMUM NOT_EQUAL POW QUANTIZE RANGE "
    "RANK RESHAPE REVERSE_V2 RFFT2D RIGHT_SHIFT SEGMENT_SUM SIGN SLICE SPACE_TO_BATCH_ND SPARSE_TO_DENSE "
    "SQUARED_DIFFERENCE TILE TRANSPOSE UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD "
    "UNSORTED_SEGMENT_SUM WHERE "
)
"""These have a table that would say nothing, and that LiteRT's exporter leaves out."""
_ATTRIBUTE_CASES: dict[str, type[Enum]] = {"kernelType": tfl.LSTMKernel, "mode": tfl.MirrorPadMode}


def _bias_type(op: Op) -> int:
    bias = op.operands[-1].type
    return code_of(bias.element) if bias is not none and stored_element(op.results[0].type.element) is i16 else 0


def _scales_may_shift(op: Op) -> bool:
    """With the option, and scales that are all powers of two, a kernel takes over that refuses most such scales."""
    grids = [each.element for each in (*op.operand_types, *op.result_types)]
    return not all(isinstance(each, UniformType) and each.width == 16 and _is_power_of_two(each) for each in grids)


def _is_power_of_two(grid: UniformType) -> bool:
    """As the runtime judges it, which takes 1/32767 for one too."""
    exponent = math.log2(grid.scales[0])
    return abs(exponent - round(exponent)) < 2e-3


# The options that follow from the op's types.
_DERIVED: dict[str, Callable[[Op], Any]] = {
    **dict.fromkeys(("outType", "outputType", "idxOutType"), lambda op: code_of(op.results[-1].type.element)),
    "potScaleInt16": _scales_may_shift,
    "quantizedBiasType": _bias_type,
}


def names_subgraphs(option: str) -> bool:
    return "subgraph" in option.lower() or option == "calledComputations"


@cache
def table_of(operator: str) -> tuple[str, str] | None:
    """The name of the table that holds the options of `operator`, and the field of the operator that holds it."""
    stem = next((table for table, names in _SHARED_TABLES.items() if operator in names.split()), operator)
    wanted = f"{stem.replace('_', '')}Options".lower()
    for union, field in ((schema.BuiltinOptions, "builtinOptions"), (schema.BuiltinOptions2, "builtinOptions2")):
        if table := next((name for name in vars(union) if name.lower() == wanted), None):
            return table, field
    return None


def empty_options(operator: str) -> Any:
    return getattr(schema, f"{found[0]}T")() if (found := table_of(operator)) else None


def attach_options(target: Any, operator: str, options: Any) -> None:
    is_needless = operator in _WITHOUT_OPTIONS.split() and options and not any(map(np.any, vars(options).values()))
    if options is not None and not is_needless and (found := table_of(operator)):
        table, field = found
        setattr(target, field, options)
        setattr(target, f"{field}Type", case_number(field[0].upper() + field[1:], table))


def attributes_from(options: Any, cls: type[Op], *, only_required: bool) -> dict[str, Any]:
    attributes = {}
    for option, value in vars(options).items():
        field = cls.signature.attributes.get(snake_case(option))
        if field is None or option == "subgraph" or (only_required and field.default is not REQUIRED):
            continue
        if (enumeration := enumeration_of(options, option)) == "TensorType":
            value = element_of(value)
        elif enumeration:
            value = _ATTRIBUTE_CASES.get(option, str)(case_name(enumeration, value))
        elif not isinstance(value, int | float):
            value = from_bytes(value or b"") if field.kind.accepts("") else listed(value)
        attributes[field.spelling] = field.kind.wrap(value)
    return attributes


def check_options(options: Any) -> None:
    """Raise now, at the op, what would otherwise come up when the whole model is packed."""
    try:
        options.Pack(flatbuffers.Builder(0))
    except (struct.error, TypeError, ValueError, OverflowError) as error:
        raise Error(f"the format cannot hold one of its attributes: {error}") from None


def fill_options(options: Any, op: Op) -> None:
    for option in vars(options):
        field = op.signature.attributes.get(snake_case(option))
        value = getattr(op, field.name) if field else op.attributes.get(snake_case(option))
        if option in _DERIVED:
            value = _DERIVED[option](op)
        elif isinstance(value, Type):
            value = code_of(value)
        elif value is not None and (enumeration := enumeration_of(options, option)):
            value = case_number(enumeration, getattr(value, "value", value))
        if isinstance(value, int | float | tuple | str) and (field or isinstance(value, int)):
            setattr(
                options,
                option,
                to_bytes(value) if isinstance(value, str) else list(value) if isinstance(value, tuple) else value,
            )
