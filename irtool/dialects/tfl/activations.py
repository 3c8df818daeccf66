"""Activations and normalizations."""

from typing import ClassVar

import numpy as np

from irtool.dialects.tfl.base import Activation, FusesActivation, TFLOp
from irtool.ir import F32, I32, Value
from irtool.semantics import Tensor, kernels
from irtool.semantics.elementwise import clamp, elementwise
from irtool.semantics.reduction import softmax


class Fusable(TFLOp):
    """An activation that its producer can apply instead."""

    x: Value

    activation: ClassVar[Activation]

    def meaning(self, x: Tensor) -> Tensor:
        return self.activation(x)


class Relu(Fusable, name="tfl.relu"):
    activation = Activation.RELU


class Relu6(Fusable, name="tfl.relu6"):
    activation = Activation.RELU6


class ReluN1To1(Fusable, name="tfl.relu_n1_to_1"):
    activation = Activation.RELU_N1_TO_1


class Relu0To1(TFLOp, name="tfl.relu_0_to_1"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return clamp(x, 0, 1)


class Tanh(TFLOp, name="tfl.tanh"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(np.tanh, x)


class Logistic(TFLOp, name="tfl.logistic"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.logistic, x)


class Elu(TFLOp, name="tfl.elu"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda a: np.where(a < 0, np.expm1(a), a), x)


class HardSwish(TFLOp, name="tfl.hard_swish"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda a: a * np.clip(a + 3, 0, 6) / 6, x)


class LeakyRelu(TFLOp, name="tfl.leaky_relu"):
    x: Value
    alpha: F32

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda a: np.where(a > 0, a, a * self.alpha), x)


class PRelu(TFLOp, name="tfl.prelu"):
    x: Value
    alpha: Value

    def meaning(self, x: Tensor, alpha: Tensor) -> Tensor:
        return elementwise(lambda a, slope: np.where(a >= 0, a, a * slope), x, alpha)


class Gelu(TFLOp, name="tfl.gelu"):
    x: Value
    approximate: bool = False

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.gelu_by_tanh if self.approximate else kernels.gelu, x)


class Softmax(TFLOp, name="tfl.softmax"):
    input: Value
    beta: F32

    def meaning(self, input: Tensor) -> Tensor:
        return softmax(input, self.beta)


class LogSoftmax(TFLOp, name="tfl.log_softmax"):
    input: Value


class L2Normalization(FusesActivation, name="tfl.l2_normalization"):
    input: Value


class LocalResponseNormalization(TFLOp, name="tfl.local_response_normalization"):
    input: Value
    radius: I32
    bias: F32
    alpha: F32
    beta: F32
