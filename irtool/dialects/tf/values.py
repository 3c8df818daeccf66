"""Constants, and the ops that pass a value on as it is."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects.tf.base import TFOp
from irtool.ir import AnyAttribute, DenseElements, Type, Value
from irtool.semantics import Tensor, TensorConstant
from irtool.syntax import NamesResult


class Const(TensorConstant, NamesResult, TFOp, name="tf.Const"):
    value: AnyAttribute


def const(values: Any, element: Type | None = None) -> Const:
    """A constant of `values`, in their own shape."""
    return Const(DenseElements.of(values, element))


class PassesOn(TFOp):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return input


class Identity(PassesOn, name="tf.Identity"):
    pass


class StopGradient(PassesOn, name="tf.StopGradient"):
    pass


class IdentityN(TFOp, name="tf.IdentityN"):
    input: Sequence[Value]

    def meaning(self, input: Sequence[Tensor]) -> Sequence[Tensor]:
        return input
