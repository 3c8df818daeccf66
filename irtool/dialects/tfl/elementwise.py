"""Ops that work element by element."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from irtool.dialects.tfl.base import BinarySyntax, FusesActivation, TFLOp
from irtool.ir import (
    Commutative,
    F32s,
    Value,
    i1,
)
from irtool.semantics import Kernel, Tensor, kernels
from irtool.semantics.elementwise import cast, elementwise


class Elementwise(TFLOp):
    kernel: ClassVar[Kernel]

    def meaning(self, *operands: Tensor) -> Tensor:
        return elementwise(type(self).kernel, *operands)


class Unary(Elementwise):
    x: Value


class Binary(Elementwise):
    lhs: Value
    rhs: Value


class Arithmetic(BinarySyntax, Binary, FusesActivation):
    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return self.fused_activation_function(elementwise(type(self).kernel, lhs, rhs))


class Comparison(Binary):
    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return elementwise(type(self).kernel, lhs, rhs, element=i1)


class Abs(Unary, name="tfl.abs"):
    kernel = np.abs


class Ceil(Unary, name="tfl.ceil"):
    kernel = np.ceil


class Cos(Unary, name="tfl.cos"):
    kernel = np.cos


class Exp(Unary, name="tfl.exp"):
    kernel = np.exp


class Floor(Unary, name="tfl.floor"):
    kernel = np.floor


class Log(Unary, name="tfl.log"):
    kernel = np.log


class LogicalNot(Unary, name="tfl.logical_not"):
    kernel = np.logical_not


class Neg(Unary, name="tfl.neg"):
    kernel = np.negative


class Round(Unary, name="tfl.round"):
    kernel = np.rint


class Rsqrt(Unary, name="tfl.rsqrt"):
    kernel = kernels.rsqrt


class Sign(Unary, name="tfl.sign"):
    kernel = np.sign


class Sin(Unary, name="tfl.sin"):
    kernel = np.sin


class Sqrt(Unary, name="tfl.sqrt"):
    kernel = np.sqrt


class Square(Unary, name="tfl.square"):
    kernel = np.square


class Add(Arithmetic, Commutative, name="tfl.add"):
    kernel = np.add


class Sub(Arithmetic, name="tfl.sub"):
    kernel = np.subtract


class Mul(Arithmetic, Commutative, name="tfl.mul"):
    kernel = np.multiply


class Div(Arithmetic, name="tfl.div"):
    kernel = kernels.divide


class FloorDiv(BinarySyntax, Binary, name="tfl.floor_div"):
    kernel = np.floor_divide


class Pow(BinarySyntax, Binary, name="tfl.pow"):
    kernel = np.power


class SquaredDifference(BinarySyntax, Binary, name="tfl.squared_difference"):
    kernel = kernels.squared_difference


class LogicalAnd(BinarySyntax, Binary, name="tfl.logical_and"):
    kernel = np.logical_and


class LogicalOr(BinarySyntax, Binary, name="tfl.logical_or"):
    kernel = np.logical_or


class FloorMod(Binary, name="tfl.floor_mod"):
    kernel = np.mod


class Maximum(Binary, Commutative, name="tfl.maximum"):
    kernel = np.maximum


class Minimum(Binary, Commutative, name="tfl.minimum"):
    kernel = np.minimum


class Atan2(Binary, name="tfl.atan2"):
    kernel = np.arctan2


class BitwiseXor(Binary, Commutative, name="tfl.bitwise_xor"):
    kernel = np.bitwise_xor


class RightShift(Binary, name="tfl.right_shift"):
    kernel = np.right_shift


class Equal(Comparison, Commutative, name="tfl.equal"):
    kernel = np.equal


class NotEqual(BinarySyntax, Comparison, Commutative, name="tfl.not_equal"):
    kernel = np.not_equal


class Less(BinarySyntax, Comparison, name="tfl.less"):
    kernel = np.less


class LessEqual(BinarySyntax, Comparison, name="tfl.less_equal"):
    kernel = np.less_equal


class Greater(BinarySyntax, Comparison, name="tfl.greater"):
    kernel = np.greater


class GreaterEqual(BinarySyntax, Comparison, name="tfl.greater_equal"):
    kernel = np.greater_equal


class AddN(TFLOp, name="tfl.add_n"):
    inputs: Sequence[Value]


class Cast(TFLOp, name="tfl.cast"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return cast(input, self.result_element())


class Real(TFLOp, name="tfl.real"):
    input: Value


class Imag(TFLOp, name="tfl.imag"):
    input: Value


class ComplexAbs(TFLOp, name="tfl.complex_abs"):
    input: Value


class ZerosLike(TFLOp, name="tfl.zeros_like"):
    input: Value


class Select(TFLOp, name="tfl.select"):
    condition: Value
    x: Value
    y: Value


class SelectV2(TFLOp, name="tfl.select_v2"):
    condition: Value
    x: Value
    y: Value


class Bucketize(TFLOp, name="tfl.bucketize"):
    input: Value
    boundaries: F32s
