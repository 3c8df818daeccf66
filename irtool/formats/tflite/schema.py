"""LiteRT's schema classes, and the names of their enumerations."""

import re
from functools import cache
from typing import Any

from irtool.errors import Error, needing_extra

with needing_extra("tflite", ".tflite files"):
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
    from flatbuffers import flexbuffers

__all__ = ["flatbuffers", "flexbuffers", "schema"]

_ENUMERATIONS = {
    "algorithm": "RngAlgorithm",
    "builtinCode": "BuiltinOperator",
    "builtinOptions2Type": "BuiltinOptions2",
    "builtinOptionsType": "BuiltinOptions",
    "combiner": "CombinerType",
    "compareType": "StablehloComparisonType",
    "comparisonDirection": "StablehloComparisonDirection",
    "detailsType": "QuantizationDetails",
    "format": "DimensionType",
    "fusedActivationFunction": "ActivationFunctionType",
    "kernelType": "LSTMKernelType",
    "mode": "MirrorPadMode",
    "padding": "Padding",
    "reduceFunction": "ReduceWindowFunction",
    "weightsFormat": "FullyConnectedOptionsWeightsFormat",
    **dict.fromkeys(("arrayIndicesType", "arraySegmentsType"), "SparseIndexVector"),
    **dict.fromkeys(("idxOutType", "inDataType", "outDataType", "outType", "outputType"), "TensorType"),
    **dict.fromkeys(("keyDtype", "quantizedBiasType", "type", "valueDtype"), "TensorType"),
}
"""The enumeration that a field of that name holds, which the generated classes do not tell."""


def enumeration_of(table: Any, field: str) -> str | None:
    if isinstance(table, schema.LSHProjectionOptionsT):
        return "LSHProjectionType"
    return _ENUMERATIONS.get(field) if isinstance(getattr(table, field), int) else None


@cache
def _cases(enumeration: str) -> dict[int, str]:
    return {number: name for name, number in vars(getattr(schema, enumeration)).items() if name[0] != "_"}


@cache
def _numbers(enumeration: str) -> dict[str, int]:
    return {name: number for number, name in _cases(enumeration).items()}


def case_name(enumeration: str, number: int) -> str:
    if number not in _cases(enumeration):
        raise Error(f"{number} is no {enumeration} that the installed ai-edge-litert knows")
    return _cases(enumeration)[number]


def case_number(enumeration: str, name: str) -> int:
    if name not in _numbers(enumeration):
        raise Error(f"the format has no {enumeration} '{name}'")
    return _numbers(enumeration)[name]


@cache
def snake_case(field: str) -> str:
    return re.sub(r"(?<=.)([A-Z]|(?<=Options)2)", r"_\1", field).lower()


def is_table(value: object) -> bool:
    return hasattr(value, "Pack")


def listed(vector: Any) -> list[Any]:
    """A vector field, which is None, a list or an array, as a list."""
    return [] if vector is None else vector.tolist() if hasattr(vector, "tolist") else list(vector)
