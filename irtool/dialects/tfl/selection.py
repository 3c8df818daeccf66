"""Comparisons, selects and other ops that choose between elements."""

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Frame, Permutable
from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import BinarySyntax, Broadcasts, KeepsShape, TFLOp
from irtool.dialects.tfl.elementwise import Binary
from irtool.ir import Commutative, F32s, Value, i32
from irtool.semantics import Tensor, kernels
from irtool.semantics.elementwise import compare, elementwise, select, select_rows


class Comparison(Binary):
    same_element = "lhs rhs"

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return compare(type(self).kernel, lhs, rhs)


class Equal(Comparison, Commutative, name="tfl.equal"):
    kernel = np.later.equal


class NotEqual(BinarySyntax, Comparison, Commutative, name="tfl.not_equal"):
    kernel = np.later.not_equal


class Less(BinarySyntax, Comparison, name="tfl.less"):
    kernel = np.later.less


class LessEqual(BinarySyntax, Comparison, name="tfl.less_equal"):
    kernel = np.later.less_equal


class Greater(BinarySyntax, Comparison, name="tfl.greater"):
    kernel = np.later.greater


class GreaterEqual(BinarySyntax, Comparison, name="tfl.greater_equal"):
    kernel = np.later.greater_equal


class _Selection(TFLOp, Permutable):
    condition: Value
    x: Value
    y: Value

    same_element = "x y output"
    scaling = Scaling.SHARED


class Select(_Selection, name="tfl.select"):
    def meaning(self, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return select_rows(condition, x, y)

    def frame(self) -> Frame | None:
        """A condition of a lower rank picks rows, and does not broadcast."""
        return super().frame() if self.condition.type.rank == self.x.type.rank else None


class SelectV2(_Selection, Broadcasts, name="tfl.select_v2"):
    def meaning(self, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return select(condition, x, y)


class Bucketize(KeepsShape, Permutable, name="tfl.bucketize"):
    input: Value
    boundaries: F32s

    def meaning(self, input: Tensor) -> Tensor:
        return elementwise(lambda array: kernels.bucketize(array, self.boundaries), input, element=i32)
