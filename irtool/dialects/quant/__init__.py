"""Quantized types, and the quant and quantfork ops."""

from irtool.dialects.quant.ops import DequantizeCast, QuantizeCast, Statistics, StorageCast
from irtool.dialects.quant.requirements import Quantizable, Scaling
from irtool.dialects.quant.types import (
    AnyQuantizedType,
    BlockwiseType,
    CalibratedType,
    QuantizedType,
    UniformType,
    is_quantized,
)

__all__ = [
    "AnyQuantizedType",
    "BlockwiseType",
    "CalibratedType",
    "DequantizeCast",
    "Quantizable",
    "QuantizeCast",
    "QuantizedType",
    "Scaling",
    "Statistics",
    "StorageCast",
    "UniformType",
    "is_quantized",
]
