"""Constants, and the ops that pass a value on as it is."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import RefType, ShapeAttr, compatible
from irtool.ir import AnyAttribute, Array, DenseElements, Elements, OpaqueAttr, TensorType, Type, Value
from irtool.semantics import Tensor, TensorConstant
from irtool.semantics.elementwise import elementwise, same_shape
from irtool.symbolic import NotKnown
from irtool.syntax import NamesResult


class Const(TensorConstant, NamesResult, TFOp, name="tf.Const"):
    value: AnyAttribute

    def verify(self) -> None:
        if not isinstance(self.value, Elements | OpaqueAttr):
            raise self.error(f"needs 'value' to be the elements of a tensor, but it is {self.value}")


def const(values: Any, element: Type | None = None) -> Const:
    """A constant of `values`, in their own shape."""
    return Const(DenseElements.of(values, element))


class KeepsType(TFOp):
    """Its result has the type of its first operand, as far as both are known."""

    def verify(self) -> None:
        if not compatible(old := self.operands[0].type, self.type):
            raise self.error(f"keeps the type {old}, but declares {self.type}")


class PassesOn(KeepsType):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return input


class Identity(PassesOn, name="tf.Identity"):
    def verify(self) -> None:
        if isinstance(self.type.element, RefType) and self.type.element is not self.input.type.element:
            raise self.error(f"cannot make a reference of {self.input.type}, but declares {self.type}")


class StopGradient(PassesOn, name="tf.StopGradient"):
    pass


class PreventGradient(PassesOn, name="tf.PreventGradient"):
    pass


class Snapshot(PassesOn, name="tf.Snapshot"):
    pass


class PlaceholderWithDefault(TFOp, name="tf.PlaceholderWithDefault"):
    """In a function nothing can feed it, so it gives its default."""

    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return input


class CheckNumerics(TFOp, name="tf.CheckNumerics"):
    tensor: Value

    def meaning(self, tensor: Tensor) -> Tensor:
        def checked(array: Array) -> Array:
            if not np.isfinite(array).all():
                raise NotKnown("its operand holds a NaN or an infinity")
            return array

        return elementwise(checked, tensor)


class EnsureShape(TFOp, name="tf.EnsureShape"):
    input: Value
    shape: ShapeAttr

    def meaning(self, input: Tensor) -> Tensor:
        ensured = Tensor.of_type(TensorType(self.shape.shape, input.element))
        shape = same_shape([input.shape, ensured.shape], "its operand's shape and the one that it ensures")
        return input if shape == input.shape else Tensor(input.element, shape)


class IdentityN(TFOp, name="tf.IdentityN"):
    input: Sequence[Value]

    def meaning(self, input: Sequence[Tensor]) -> Sequence[Tensor]:
        return input

    def verify(self) -> None:
        self.require_one_each(input=self.input, output=self.results)
