"""Comparisons, selects and other ops that choose between elements."""

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.elementwise import Binary, Elementwise, Unary
from irtool.dialects.tf_type import compatible
from irtool.ir import F32, Commutative, F32s, Value, i1, i32
from irtool.semantics import Tensor, kernels
from irtool.semantics.checks import OperandsChecked, verify_broadcast
from irtool.semantics.elementwise import compare, elementwise, select, select_rows, zipwise
from irtool.symbolic import provably_differ


class Comparison(Binary):
    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        return compare(type(self).kernel, x, y)


class Less(Comparison, name="tf.Less"):
    kernel = np.later.less


class LessEqual(Comparison, name="tf.LessEqual"):
    kernel = np.later.less_equal


class Greater(Comparison, name="tf.Greater"):
    kernel = np.later.greater


class GreaterEqual(Comparison, name="tf.GreaterEqual"):
    kernel = np.later.greater_equal


class _Equality(Comparison, Commutative):
    incompatible_shape_error: bool = True
    """If false, operands that do not broadcast count as unequal, and give a scalar."""

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        if self.incompatible_shape_error or () in (x.shape, y.shape):
            return super().meaning(x, y)
        if x.shape is None or y.shape is None:
            return Tensor(i1, None)
        pairs = list(zip(x.shape[::-1], y.shape[::-1], strict=False))
        if all(a == b or 1 in (a, b) for a, b in pairs):
            return super().meaning(x, y)
        clash = any(provably_differ(a, b) and provably_differ(a, 1) and provably_differ(b, 1) for a, b in pairs)
        return Tensor.of(type(self).kernel(0, 1)) if clash else Tensor(i1, None)

    def verify(self) -> None:
        if self.incompatible_shape_error:
            verify_broadcast(self)


class Equal(_Equality, name="tf.Equal"):
    kernel = np.later.equal


class NotEqual(_Equality, name="tf.NotEqual"):
    kernel = np.later.not_equal


class ApproximateEqual(Binary, Commutative, name="tf.ApproximateEqual"):
    tolerance: F32 = 1e-5

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        return zipwise(lambda a, b: np.abs(a - b) < self.tolerance, x, y, element=i1)


class _Predicate(Unary):
    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(type(self).kernel, x, element=i1)


class IsFinite(_Predicate, name="tf.IsFinite"):
    kernel = np.later.isfinite


class IsInf(_Predicate, name="tf.IsInf"):
    kernel = np.later.isinf


class IsNan(_Predicate, name="tf.IsNan"):
    kernel = np.later.isnan


class _Selection(TFOp):
    condition: Value
    then_value: Value
    else_value: Value


class Select(OperandsChecked, _Selection, name="tf.Select"):
    def meaning(self, condition: Tensor, then_value: Tensor, else_value: Tensor) -> Tensor:
        return select_rows(condition, then_value, else_value)

    def verify(self) -> None:
        super().verify()
        if not compatible(self.then_value.type.element, self.else_value.type.element):
            raise self.error(
                f"needs choices of one element type, not {self.then_value.type} and {self.else_value.type}"
            )


class SelectV2(_Selection, name="tf.SelectV2"):
    def meaning(self, condition: Tensor, then_value: Tensor, else_value: Tensor) -> Tensor:
        return select(condition, then_value, else_value)


class ClipByValue(Elementwise, name="tf.ClipByValue"):
    x: Value
    clip_value_min: Value
    clip_value_max: Value

    def meaning(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        """Each bound is a scalar, or has the shape of `x`."""
        clipped = elementwise(kernels.clip, x, low, high)
        return clipped if clipped.is_static else x.without_contents()


class Bucketize(TFOp, name="tf.Bucketize"):
    input: Value
    boundaries: F32s

    def meaning(self, input: Tensor) -> Tensor:
        return elementwise(lambda array: kernels.bucketize(array, self.boundaries), input, element=i32)
