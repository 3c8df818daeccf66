"""Arithmetic, logic and casts, element by element."""

from collections.abc import Sequence
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Permutable
from irtool.dialects.quant import Scaling, is_quantized
from irtool.dialects.tfl.base import BinarySyntax, Broadcasts, FusesActivation, KeepsShape, TFLOp
from irtool.ir import (
    Commutative,
    DenseElements,
    IntegerType,
    Type,
    Value,
    f64,
)
from irtool.semantics import Kernel, Tensor, kernels
from irtool.semantics.elementwise import cast, elementwise, filled_like, part_of_complex, zipwise


class Elementwise(TFLOp, Permutable):
    kernel: ClassVar[Kernel]

    scaling = Scaling.OWN

    def meaning(self, *operands: Tensor) -> Tensor:
        return elementwise(type(self).kernel, *operands)


class Unary(Elementwise):
    x: Value

    same_element = "x output"

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        """As upstream, leave a function of f64 unfolded."""
        return None if type.element is f64 else super().constant(value, type)


class Binary(Elementwise, Broadcasts):
    lhs: Value
    rhs: Value


class Arithmetic(BinarySyntax, Binary, FusesActivation):
    same_element = "lhs rhs"

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return self.fused_activation_function(elementwise(type(self).kernel, lhs, rhs))


class Abs(Unary, KeepsShape, name="tfl.abs"):
    kernel = np.later.abs
    same_element = ""


class Ceil(Unary, KeepsShape, name="tfl.ceil"):
    kernel = np.later.ceil


class Cos(Unary, KeepsShape, name="tfl.cos"):
    kernel = np.later.cos


class Exp(Unary, name="tfl.exp"):
    kernel = np.later.exp


class Floor(Unary, KeepsShape, name="tfl.floor"):
    kernel = np.later.floor


class Log(Unary, name="tfl.log"):
    kernel = np.later.log


class LogicalNot(Unary, KeepsShape, name="tfl.logical_not"):
    kernel = np.later.logical_not


class Neg(Unary, KeepsShape, name="tfl.neg"):
    kernel = np.later.negative


class Round(Unary, KeepsShape, name="tfl.round"):
    kernel = np.later.rint

    def meaning(self, x: Tensor) -> Tensor:
        return x if isinstance(x.element, IntegerType) else super().meaning(x)


class Rsqrt(Unary, KeepsShape, name="tfl.rsqrt"):
    kernel = kernels.rsqrt


class Sign(Unary, KeepsShape, name="tfl.sign"):
    kernel = np.later.sign


class Sin(Unary, KeepsShape, name="tfl.sin"):
    kernel = np.later.sin


class Sqrt(Unary, KeepsShape, name="tfl.sqrt"):
    kernel = np.later.sqrt


class Square(Unary, KeepsShape, name="tfl.square"):
    kernel = np.later.square


class Add(Arithmetic, Commutative, name="tfl.add"):
    kernel = np.later.add
    same_element = ""

    def finest_output_step(self, input_step: float) -> float:
        return input_step / 64


class Mul(Arithmetic, Commutative, name="tfl.mul"):
    kernel = np.later.multiply


class Sub(Arithmetic, name="tfl.sub"):
    kernel = np.later.subtract

    def finest_output_step(self, input_step: float) -> float:
        return input_step / 64


class Div(Arithmetic, name="tfl.div"):
    kernel = kernels.divide
    scaling = Scaling.ON_REQUEST  # a divisor may round to zero


class FloorDiv(BinarySyntax, Binary, name="tfl.floor_div"):
    kernel = kernels.floor_divide
    same_element = "lhs rhs output"


class FloorMod(Binary, name="tfl.floor_mod"):
    kernel = kernels.floor_mod
    same_element = "lhs rhs output"


class Pow(BinarySyntax, Binary, name="tfl.pow"):
    kernel = kernels.truncated_power


class SquaredDifference(BinarySyntax, Binary, name="tfl.squared_difference"):
    kernel = kernels.squared_difference
    same_element = "lhs rhs output"

    def finest_output_step(self, input_step: float) -> float:
        return input_step**2 / 256


class LogicalAnd(BinarySyntax, Binary, name="tfl.logical_and"):
    kernel = np.later.logical_and


class LogicalOr(BinarySyntax, Binary, name="tfl.logical_or"):
    kernel = np.later.logical_or


class Atan2(Binary, name="tfl.atan2"):
    kernel = np.later.arctan2
    same_element = "lhs rhs output"


class BitwiseXor(Binary, Commutative, name="tfl.bitwise_xor"):
    kernel = np.later.bitwise_xor
    same_element = "lhs rhs output"


class RightShift(Binary, name="tfl.right_shift"):
    kernel = kernels.shift_right
    same_element = "lhs rhs output"


class _Extremum(Binary, Commutative):
    scaling = Scaling.SHARED

    def verify(self) -> None:
        self.require_same_scale("lhs rhs output")


class Maximum(_Extremum, name="tfl.maximum"):
    kernel = np.later.maximum


class Minimum(_Extremum, name="tfl.minimum"):
    kernel = np.later.minimum


class AddN(TFLOp, Commutative, Permutable, name="tfl.add_n"):
    inputs: Sequence[Value]

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor:
        return zipwise(kernels.add_all, *inputs)


class ZerosLike(KeepsShape, Permutable, name="tfl.zeros_like"):
    input: Value

    same_element = "input output"

    def meaning(self, input: Tensor) -> Tensor:
        return input.without_contents() if is_quantized(input.element) else filled_like(input, 0)


class Cast(KeepsShape, Permutable, name="tfl.cast"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        element = self.result_element()
        return Tensor(element, input.shape) if is_quantized(element) else cast(input, element)


class _PartOfComplex(KeepsShape, Permutable):
    input: Value

    kernel: ClassVar[Kernel]

    def meaning(self, input: Tensor) -> Tensor:
        return part_of_complex(type(self).kernel, input)


class Real(_PartOfComplex, name="tfl.real"):
    kernel = np.later.real


class Imag(_PartOfComplex, name="tfl.imag"):
    kernel = np.later.imag


class ComplexAbs(_PartOfComplex, name="tfl.complex_abs"):
    kernel = np.later.abs
