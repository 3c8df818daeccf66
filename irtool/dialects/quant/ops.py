"""Casts to and from quantized types, and recorded ranges."""

from irtool.ir import I64, DenseElements, Effects, Value
from irtool.semantics import Tensor, TensorOp
from irtool.syntax import Converts


class _Cast(Converts, TensorOp, effects=Effects.NONE):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return Tensor(self.result_element(), input.shape)


class QuantizeCast(_Cast, name="quant.qcast"):
    """From floats to a quantized type."""


class DequantizeCast(_Cast, name="quant.dcast"):
    """From a quantized type to floats."""


class StorageCast(_Cast, name="quant.scast"):
    """Between a quantized type and the integers that store it."""


class Statistics(TensorOp, name="quantfork.stats", effects=Effects.WRITES):
    """Passes its operand on, and records the least and greatest values seen in it."""

    arg: Value
    layerStats: DenseElements
    axisStats: DenseElements | None = None
    axis: I64 | None = None

    def meaning(self, arg: Tensor) -> Tensor:
        return arg

    def verify(self) -> None:
        if self.layerStats.type.shape != (2,):
            raise self.error(f"needs 'layerStats' to hold a least and a greatest value, not {self.layerStats.type}")
        if self.axisStats is not None and (self.axis is None or (self.axisStats.type.shape or ())[1:] != (2,)):
            raise self.error("needs 'axisStats' to have the shape Nx2, and an 'axis' with it")
