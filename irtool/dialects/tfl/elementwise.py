"""Arithmetic, logic and casts, element by element."""

from collections.abc import Sequence
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Permutable
from irtool.dialects.quant import Scaling, is_quantized
from irtool.dialects.tf_type import quint8
from irtool.dialects.tfl.base import BinarySyntax, Broadcasts, FusesActivation, KeepsShape, TFLOp, q8, qi16
from irtool.ir import (
    Commutative,
    DenseElements,
    TensorOf,
    Type,
    Value,
    any_float,
    complex64,
    complex128,
    f16,
    f32,
    f64,
    i1,
    i4,
    i8,
    i16,
    i32,
    i64,
    shapes_compatible,
    ui4,
    ui8,
    ui16,
    ui32,
)
from irtool.limits import MAX_RANK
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

    runtime_same_element = "lhs rhs output"

    def require_compatible_operands(self) -> None:
        if not shapes_compatible(self.lhs.type.shape, self.rhs.type.shape):
            raise self.error(f"does not broadcast {self.lhs.type.element}, but has {self.lhs.type} and {self.rhs.type}")


class Arithmetic(BinarySyntax, Binary, FusesActivation):
    same_element = "lhs rhs"
    runtime_same_element = "lhs rhs"
    max_broadcast_rank = 6

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return self.fused_activation_function(elementwise(type(self).kernel, lhs, rhs))

    def verify_runtime(self) -> None:
        self.require_types("output", TensorOf(*self.runtime_elements))


class Abs(Unary, KeepsShape, name="tfl.abs"):
    kernel = np.later.abs
    same_element = ""
    runtime_same_element = "x output"
    runtime_elements = f32, i16, i32, q8, qi16
    lacks_kernels_for = (ui8,)


class Ceil(Unary, KeepsShape, name="tfl.ceil"):
    kernel = np.later.ceil
    runtime_elements = (f32,)


class Cos(Unary, KeepsShape, name="tfl.cos"):
    kernel = np.later.cos
    runtime_elements = f32, f16


class Exp(Unary, name="tfl.exp"):
    kernel = np.later.exp
    runtime_elements = f32, f16, q8, qi16
    lacks_kernels_for = (ui8,)


class Floor(Unary, KeepsShape, name="tfl.floor"):
    kernel = np.later.floor
    runtime_elements = (f32,)


class Log(Unary, name="tfl.log"):
    kernel = np.later.log
    runtime_elements = f32, q8
    lacks_kernels_for = (ui8,)


class LogicalNot(Unary, KeepsShape, name="tfl.logical_not"):
    kernel = np.later.logical_not
    runtime_elements = (i1,)


class Neg(Unary, KeepsShape, name="tfl.neg"):
    kernel = np.later.negative
    runtime_elements = f32, f16, i32, i64


class Round(Unary, KeepsShape, name="tfl.round"):
    kernel = np.later.rint
    runtime_elements = (f32,)


class Rsqrt(Unary, KeepsShape, name="tfl.rsqrt"):
    kernel = kernels.rsqrt
    runtime_elements = f32, q8, qi16
    lacks_kernels_for = (ui8,)


class Sign(Unary, KeepsShape, name="tfl.sign"):
    kernel = np.later.sign
    runtime_elements = f32, f64, i32


class Sin(Unary, KeepsShape, name="tfl.sin"):
    kernel = np.later.sin
    runtime_elements = f32, f16


class Sqrt(Unary, KeepsShape, name="tfl.sqrt"):
    kernel = np.later.sqrt
    runtime_elements = f32, q8, qi16
    lacks_kernels_for = (ui8,)


class Square(Unary, KeepsShape, name="tfl.square"):
    kernel = np.later.square
    runtime_elements = (f32,)


class Add(Arithmetic, Commutative, name="tfl.add"):
    kernel = np.later.add
    same_element = ""
    runtime_same_element = ""
    runtime_elements = f32, f16, i16, i32, i64, q8, qi16

    def verify_runtime(self) -> None:
        self.require_types("rhs", TensorOf(*self.runtime_elements))
        if qi16.accepts(self.type.element):
            self.require_compatible_operands()

    def finest_output_step(self, input_step: float) -> float:
        return input_step / 64


class Mul(Arithmetic, Commutative, name="tfl.mul"):
    kernel = np.later.multiply
    runtime_elements = f32, f16, i16, i32, ui32, i64, complex64, q8, qi16

    def verify_runtime(self) -> None:
        if qi16.accepts(self.lhs.type.element) and q8.accepts(self.type.element):
            self.require_compatible_operands()


class Sub(Arithmetic, name="tfl.sub"):
    kernel = np.later.subtract
    runtime_elements = f32, f16, i32, i64, q8, qi16

    def finest_output_step(self, input_step: float) -> float:
        return input_step / 64


class Div(Arithmetic, name="tfl.div"):
    kernel = kernels.divide
    runtime_elements = f32, f16, i32, q8, qi16
    scaling = Scaling.ON_REQUEST  # a divisor may round to zero


class FloorDiv(BinarySyntax, Binary, name="tfl.floor_div"):
    kernel = kernels.floor_divide
    runtime_elements = f32, i8, i16, i32
    same_element = "lhs rhs output"


class FloorMod(Binary, name="tfl.floor_mod"):
    kernel = kernels.floor_mod
    runtime_elements = f32, i8, i16, i32, i64
    same_element = "lhs rhs output"


class Pow(BinarySyntax, Binary, name="tfl.pow"):
    kernel = kernels.truncated_power
    runtime_elements = f32, i32


class SquaredDifference(BinarySyntax, Binary, name="tfl.squared_difference"):
    kernel = kernels.squared_difference
    runtime_elements = f32, i32, q8
    same_element = "lhs rhs output"
    lacks_kernels_for = (ui8,)

    def finest_output_step(self, input_step: float) -> float:
        return input_step**2 / 256


class LogicalAnd(BinarySyntax, Binary, name="tfl.logical_and"):
    kernel = np.later.logical_and
    max_broadcast_rank = MAX_RANK
    runtime_elements = (i1,)


class LogicalOr(BinarySyntax, Binary, name="tfl.logical_or"):
    kernel = np.later.logical_or
    max_broadcast_rank = MAX_RANK
    runtime_elements = (i1,)


class Atan2(Binary, KeepsShape, name="tfl.atan2"):
    kernel = np.later.arctan2
    runtime_elements = f32, f64
    same_element = "lhs rhs output"

    def verify(self) -> None:
        self.require_compatible_operands()


class BitwiseXor(Binary, Commutative, name="tfl.bitwise_xor"):
    kernel = np.later.bitwise_xor
    max_broadcast_rank = MAX_RANK
    runtime_elements = i8, ui8, i16, ui16, i32, ui32
    same_element = "lhs rhs output"


class RightShift(Binary, name="tfl.right_shift"):
    kernel = kernels.shift_right
    max_broadcast_rank = MAX_RANK
    runtime_elements = i8, ui8, i16, ui16, i32, ui32
    same_element = "lhs rhs output"


class _Extremum(Binary, Commutative):
    max_broadcast_rank = 5
    scaling = Scaling.SHARED

    def verify(self) -> None:
        self.require_same_scale("lhs rhs output")


class Maximum(_Extremum, name="tfl.maximum"):
    kernel = np.later.maximum
    runtime_elements = f32, f16, i32, i64, q8, qi16, quint8


class Minimum(_Extremum, name="tfl.minimum"):
    kernel = np.later.minimum
    runtime_elements = f32, i32, i64, q8, qi16, quint8


class AddN(TFLOp, Commutative, Permutable, name="tfl.add_n"):
    inputs: Sequence[Value]

    runtime_elements = f32, i32
    runtime_same_element = "inputs output"

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor:
        return zipwise(kernels.add_all, *inputs)


class ZerosLike(KeepsShape, Permutable, name="tfl.zeros_like"):
    input: Value

    same_element = "input output"
    runtime_elements = f32, i32, i64

    def meaning(self, input: Tensor) -> Tensor:
        return input.without_contents() if is_quantized(input.element) else filled_like(input, 0)


class Cast(KeepsShape, Permutable, name="tfl.cast"):
    input: Value

    runtime_types = {
        "input output": TensorOf(any_float, i1, i4, ui4, i8, ui8, i16, ui16, i32, ui32, i64, complex64, quint8)
    }

    def meaning(self, input: Tensor) -> Tensor:
        element = self.result_element()
        return Tensor(element, input.shape) if is_quantized(element) else cast(input, element)


class _PartOfComplex(KeepsShape, Permutable):
    input: Value

    kernel: ClassVar[Kernel]
    runtime_types = {"input": TensorOf(complex64, complex128), "output": TensorOf(f32, f64)}

    def meaning(self, input: Tensor) -> Tensor:
        return part_of_complex(type(self).kernel, input)


class Real(_PartOfComplex, name="tfl.real"):
    kernel = np.later.real


class Imag(_PartOfComplex, name="tfl.imag"):
    kernel = np.later.imag


class ComplexAbs(_PartOfComplex, name="tfl.complex_abs"):
    kernel = np.later.abs
