"""Conversions between element types."""

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.elementwise import Elementwise, Unary
from irtool.ir import ComplexType, FloatType, Value, i1
from irtool.semantics import ShapeChecked, Tensor, kernels
from irtool.semantics.elementwise import cast, elementwise, part_of_complex
from irtool.semantics.shaping import bitcast
from irtool.semantics.tensor import derive
from irtool.symbolic import NotKnown, provably_le


class Cast(Unary, name="tf.Cast"):
    Truncate: bool = False

    @property
    def dropped_bits(self) -> int:
        """How much of a float's significand is cut off rather than rounded."""
        old, new = self.x.type.element, self.result_element()
        if self.Truncate and isinstance(old, FloatType) and isinstance(new, FloatType) and new.width < old.width:
            return old.precision - new.precision
        return 0

    def meaning(self, x: Tensor) -> Tensor:
        if count := self.dropped_bits:
            x = elementwise(lambda array: kernels.drop_low_bits(array, count), x)
        return cast(x, self.result_element())


class Bitcast(ShapeChecked, TFOp, name="tf.Bitcast"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        element = self.result_element()
        if input.element.dtype.hasobject or element.dtype.hasobject:
            raise NotKnown("the width of an element is not known")
        return Tensor(element, None) if input.shape is None else bitcast(input, element)


class ToBool(ShapeChecked, TFOp, name="tf.ToBool"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        if input.shape and (input.size == 0 or provably_le(1, input.size)):
            return Tensor.of(input.size != 0)
        return cast(input, i1) if input.shape == () and not input.is_concrete else derive(i1, (), bool, input)


class Complex(Elementwise, name="tf.Complex"):
    real: Value
    imag: Value

    def meaning(self, real: Tensor, imag: Tensor) -> Tensor:
        return elementwise(kernels.make_complex, real, imag, element=self.result_element(ComplexType(real.element)))


class Conj(Elementwise, name="tf.Conj"):
    input: Value

    kernel = np.later.conj


class _PartOfComplex(Elementwise):
    def meaning(self, input: Tensor) -> Tensor:
        return part_of_complex(type(self).kernel, input)


class Real(_PartOfComplex, name="tf.Real"):
    input: Value

    kernel = np.later.real


class Imag(_PartOfComplex, name="tf.Imag"):
    input: Value

    kernel = np.later.imag


class Angle(_PartOfComplex, name="tf.Angle"):
    input: Value

    kernel = np.later.angle


class ComplexAbs(_PartOfComplex, Unary, name="tf.ComplexAbs"):
    kernel = np.later.abs
