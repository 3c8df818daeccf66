"""What the tfl ops that move elements without changing them share."""

from itertools import pairwise
from typing import Annotated, ClassVar

from irtool.dialects.quant import Scaling
from irtool.dialects.quant.types import UniformType
from irtool.dialects.tf_type import quint8
from irtool.dialects.tfl.base import TFLOp, qi8, qui8
from irtool.ir import Constraint, FloatType, TensorOf, TensorType, Value, f32, i32, i64, kinds


def _of_least_rank(least: int) -> Constraint:
    return Constraint(
        f"a tensor with rank {least} at least",
        lambda type: isinstance(type, TensorType) and (type.rank is None or type.rank >= least),
    )


Scalar = Annotated[Value, TensorOf(rank=0)]
Vector = Annotated[Value, TensorOf(rank=1)]
Matrix = Annotated[Value, TensorOf(rank=2)]
Vectors = Annotated[Value, _of_least_rank(1)]
Matrices = Annotated[Value, _of_least_rank(2)]
Positive = Annotated[int, kinds.integer(i32).where("that is positive", lambda number: number > 0)]
NotNegative = Annotated[int, kinds.integer(i32).where("that is not negative", lambda number: number >= 0)]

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
