"""Quantized types, and the quant and quantfork ops."""

from irtool.dialects.quant.ops import DequantizeCast, QuantizeCast, Statistics, StorageCast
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
    "QuantizeCast",
    "QuantizedType",
    "Statistics",
    "StorageCast",
    "UniformType",
    "is_quantized",
]
