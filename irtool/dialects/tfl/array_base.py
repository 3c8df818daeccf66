"""What the tfl ops that move elements without changing them share."""

from typing import ClassVar

from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import TFLOp
from irtool.ir.declarations import FieldNames


class MovesElements(TFLOp):
    """Its results hold elements of its operands as they are stored, so quantized ones share scale and zero point."""

    same_element: ClassVar[FieldNames] = "input output"
    """The operands and results that must be stored alike for the op to be valid at all."""

    scaling = Scaling.SHARED

    def verify(self) -> None:
        self.require_same_element(self.same_element)
