"""What the tfl ops that move elements without changing them share."""

from itertools import pairwise
from typing import ClassVar

from irtool.dialects.quant import Scaling
from irtool.dialects.quant.types import UniformType
from irtool.dialects.tf_type import quint8
from irtool.dialects.tfl.base import TFLOp, qi8, qui8
from irtool.ir import FloatType, TensorOf, f32, i32, i64

COMMON = f32, i32, i64, qi8, qui8, quint8
"""The element types that nearly every such kernel takes."""
FLOAT8 = FloatType("f8E4M3FN"), FloatType("f8E5M2")
INT32 = TensorOf(i32)
INDICES = TensorOf(i32, i64)


class MovesElements(TFLOp):
    """Its results hold elements of its operands as they are stored, so quantized ones share scale and zero point."""

    same_element: ClassVar[str] = "input output"
    """The operands and results that must be stored alike for the op to be valid at all."""

    scaling = Scaling.SHARED

    def verify(self) -> None:
        self.require_same_element(self.same_element)

    def verify_runtime(self) -> None:
        elements = [value.type.element for value in (*self.operands, *self.results)]
        for a, b in pairwise(each for each in elements if isinstance(each, UniformType)):
            if (a.scales, a.zero_points) != (b.scales, b.zero_points) and not self.rescales(a):
                raise self.error(f"needs operands and results of one scale and zero point, but has {a} and {b}")
