"""Ops between real and quantized numbers."""

from collections.abc import Sequence

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import (
    F32,
    I32,
    Effects,
    Type,
    Value,
)
from irtool.semantics import Tensor


class Quantize(TFLOp, name="tfl.quantize"):
    input: Value
    qtype: Type

    def meaning(self, input: Tensor) -> Tensor:
        return Tensor(self.qtype.element, input.shape)


class Dequantize(TFLOp, name="tfl.dequantize"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return Tensor(self.result_element(getattr(input.element, "expressed", None)), input.shape)


class FakeQuant(TFLOp, name="tfl.fake_quant"):
    input: Value
    min: F32
    max: F32
    num_bits: I32
    narrow_range: bool


class BlockwiseQuantize(TFLOp, name="tfl.blockwise_quantize", results="*outputs"):
    inputs: Sequence[Value]


class BlockwiseDequantize(TFLOp, name="tfl.blockwise_dequantize"):
    inputs: Sequence[Value]


class NumericVerify(TFLOp, name="tfl.NumericVerify", effects=Effects.WRITES):
    input: Value
    ref: Value
    tolerance: F32 = 0.1
    log_if_failed: bool = False
