"""Ops that work element by element."""

from typing import ClassVar

import numpy as np

from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.ir import F32, Commutative, Value, i1
from irtool.semantics import Kernel, Tensor, kernels
from irtool.semantics.elementwise import add_bias, cast, clamp, elementwise


class Elementwise(TFOp):
    kernel: ClassVar[Kernel]

    def meaning(self, *operands: Tensor) -> Tensor:
        return elementwise(type(self).kernel, *operands)


class Unary(Elementwise):
    x: Value


class Binary(Elementwise):
    x: Value
    y: Value


class Comparison(Binary):
    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        return elementwise(type(self).kernel, x, y, element=i1)


class Abs(Unary, name="tf.Abs"):
    kernel = np.abs


class Erf(Unary, name="tf.Erf"):
    kernel = kernels.erf


class Erfc(Unary, name="tf.Erfc"):
    kernel = kernels.erfc


class Exp(Unary, name="tf.Exp"):
    kernel = np.exp


class Log(Unary, name="tf.Log"):
    kernel = np.log


class Neg(Unary, name="tf.Neg"):
    kernel = np.negative


class Rsqrt(Unary, name="tf.Rsqrt"):
    kernel = kernels.rsqrt


class Sigmoid(Unary, name="tf.Sigmoid"):
    kernel = kernels.logistic


class Sqrt(Unary, name="tf.Sqrt"):
    kernel = np.sqrt


class Square(Unary, name="tf.Square"):
    kernel = np.square


class Tanh(Unary, name="tf.Tanh"):
    kernel = np.tanh


class Add(Binary, name="tf.Add"):
    kernel = np.add


class AddV2(Binary, Commutative, name="tf.AddV2"):
    kernel = np.add


class Sub(Binary, name="tf.Sub"):
    kernel = np.subtract


class Mul(Binary, Commutative, name="tf.Mul"):
    kernel = np.multiply


class Div(Binary, name="tf.Div"):
    kernel = kernels.divide


class RealDiv(Binary, name="tf.RealDiv"):
    kernel = kernels.divide


class Maximum(Binary, name="tf.Maximum"):
    kernel = np.maximum


class Minimum(Binary, name="tf.Minimum"):
    kernel = np.minimum


class SquaredDifference(Binary, Commutative, name="tf.SquaredDifference"):
    kernel = kernels.squared_difference


class Less(Comparison, name="tf.Less"):
    kernel = np.less


class LessEqual(Comparison, name="tf.LessEqual"):
    kernel = np.less_equal


class Greater(Comparison, name="tf.Greater"):
    kernel = np.greater


class GreaterEqual(Comparison, name="tf.GreaterEqual"):
    kernel = np.greater_equal


class Relu(Unary, name="tf.Relu"):
    def meaning(self, x: Tensor) -> Tensor:
        return clamp(x, 0)


class Relu6(Unary, name="tf.Relu6"):
    def meaning(self, x: Tensor) -> Tensor:
        return clamp(x, 0, 6)


class LeakyRelu(Unary, name="tf.LeakyRelu"):
    alpha: F32 = 0.2

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda array: np.where(array > 0, array, array * self.alpha), x)


class Cast(Unary, name="tf.Cast"):
    Truncate: bool = False

    def meaning(self, x: Tensor) -> Tensor:
        return cast(x, self.result_element())


class BiasAdd(TFOp, name="tf.BiasAdd"):
    value: Value
    bias: Value
    data_format: DataFormat = DataFormat.NHWC

    def meaning(self, value: Tensor, bias: Tensor) -> Tensor:
        return add_bias(value, bias.with_rank(1, "a bias"), -1 if self.data_format is DataFormat.NHWC else 1)
