"""Comparisons, selects and other ops that choose between elements."""

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Frame, Permutable
from irtool.dialects.quant import Scaling
from irtool.dialects.tf_type import quint8, string
from irtool.dialects.tfl.base import BinarySyntax, Broadcasts, KeepsShape, TFLOp, q8, qi16
from irtool.dialects.tfl.elementwise import Binary
from irtool.ir import Commutative, F32s, TensorOf, Value, f16, f32, f64, i1, i8, i16, i32, i64, ui8, ui32
from irtool.ir.constraints import Allowed
from irtool.semantics import Tensor, kernels
from irtool.semantics.elementwise import compare, elementwise, select, select_rows

_ORDERED: tuple[Allowed, ...] = f32, i32, i64, q8, quint8


class Comparison(Binary):
    same_element = "lhs rhs"
    runtime_elements = _ORDERED
    runtime_same_element = ""
    runtime_types = {"output": TensorOf(i1)}

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return compare(type(self).kernel, lhs, rhs)


class Equal(Comparison, Commutative, name="tfl.equal"):
    kernel = np.later.equal
    runtime_elements = *_ORDERED, i1, ui8, i16, qi16, string


class NotEqual(BinarySyntax, Comparison, Commutative, name="tfl.not_equal"):
    kernel = np.later.not_equal
    runtime_elements = *_ORDERED, i1, qi16, string


class Less(BinarySyntax, Comparison, name="tfl.less"):
    kernel = np.later.less
    runtime_elements = *_ORDERED, i16


class LessEqual(BinarySyntax, Comparison, name="tfl.less_equal"):
    kernel = np.later.less_equal


class Greater(BinarySyntax, Comparison, name="tfl.greater"):
    kernel = np.later.greater


class GreaterEqual(BinarySyntax, Comparison, name="tfl.greater_equal"):
    kernel = np.later.greater_equal
    runtime_elements = *_ORDERED, i16


class _Selection(TFLOp, Permutable):
    condition: Value
    x: Value
    y: Value

    same_element = "x y output"
    runtime_types = {"condition": TensorOf(i1), "x y": TensorOf(*_ORDERED, f16, i1, i8, i16, ui32, qi16)}
    scaling = Scaling.SHARED


class Select(_Selection, name="tfl.select"):
    def meaning(self, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return select_rows(condition, x, y)

    def frame(self) -> Frame | None:
        """A condition of a lower rank picks rows, and does not broadcast."""
        return super().frame() if self.condition.type.rank == self.x.type.rank else None


class SelectV2(_Selection, Broadcasts, name="tfl.select_v2"):
    max_broadcast_rank = 5

    def meaning(self, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return select(condition, x, y)


class Bucketize(KeepsShape, Permutable, name="tfl.bucketize"):
    input: Value
    boundaries: F32s

    runtime_types = {"input": TensorOf(f32, f64, i32, i64), "output": TensorOf(i32)}

    def meaning(self, input: Tensor) -> Tensor:
        return elementwise(lambda array: kernels.bucketize(array, self.boundaries), input, element=i32)
