"""Activations and normalizations."""

from typing import Annotated, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Permutable
from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import Activation, Broadcasts, FusesActivation, KeepsShape, q8, qi16
from irtool.ir import F32, I32, TensorOf, Value
from irtool.semantics import Tensor, kernels
from irtool.semantics.checks import OperandsChecked
from irtool.semantics.elementwise import clamp, elementwise
from irtool.semantics.reduction import l2_normalize, local_response_normalize, log_softmax, softmax

_LEAST_NORM = 1e-6


class _Pointwise(KeepsShape, Permutable):
    x: Value

    same_element = "x output"
    scaling = Scaling.OWN


class Fusable(_Pointwise):
    """An activation that its producer can apply instead."""

    activation: ClassVar[Activation]

    def meaning(self, x: Tensor) -> Tensor:
        return self.activation(x)


class Relu(Fusable, name="tfl.relu"):
    activation = Activation.RELU


class Relu6(Fusable, name="tfl.relu6"):
    activation = Activation.RELU6


class ReluN1To1(Fusable, name="tfl.relu_n1_to_1"):
    activation = Activation.RELU_N1_TO_1


class Relu0To1(_Pointwise, name="tfl.relu_0_to_1"):
    def meaning(self, x: Tensor) -> Tensor:
        return clamp(x, 0, 1)


class Tanh(_Pointwise, name="tfl.tanh"):
    output_range = -1, 1

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(np.tanh, x)


class Logistic(_Pointwise, name="tfl.logistic"):
    output_range = 0, 1

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.logistic, x)


class Elu(_Pointwise, name="tfl.elu"):
    scaling = Scaling.NONE

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.elu, x)


class HardSwish(_Pointwise, name="tfl.hard_swish"):
    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.hard_swish, x)

    def finest_output_step(self, input_step: float) -> float:
        return input_step / 32


class LeakyRelu(_Pointwise, name="tfl.leaky_relu"):
    alpha: F32

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda array: kernels.leaky_relu(array, alpha=self.alpha), x)


class Gelu(_Pointwise, name="tfl.gelu"):
    approximate: bool = False

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.gelu_by_tanh if self.approximate else kernels.gelu, x)


class PRelu(Broadcasts, Permutable, name="tfl.prelu"):
    x: Value
    alpha: Value

    fixed_axes = (0,)
    same_element = "x alpha output"
    scaling = Scaling.OWN
    symmetric_operand = "alpha"

    def meaning(self, x: Tensor, alpha: Tensor) -> Tensor:
        return elementwise(kernels.prelu, x, alpha)

    def verify(self) -> None:
        x, alpha = self.x.type, self.alpha.type
        if x.static_shape is None or alpha.static_shape is None:
            return
        if len(alpha.static_shape) != len(x.static_shape) - 1:
            raise self.error(f"needs an alpha with one axis fewer than {x}, but it is {alpha}")
        if any(size not in (1, full) for size, full in zip(alpha.static_shape, x.static_shape[1:], strict=True)):
            raise self.error(f"needs an alpha that broadcasts to {x}, but it is {alpha}")
        if self.type.static_shape not in (None, x.static_shape):
            raise self.error(f"keeps the shape of {x}, but declares {self.type}")


class Softmax(OperandsChecked, KeepsShape, Permutable, name="tfl.softmax"):
    input: Value
    beta: F32

    fixed_axes = (-1,)
    scaling = Scaling.OWN
    output_range = 0, 1
    input_steps = 2**-24, 2

    def meaning(self, input: Tensor) -> Tensor:
        return softmax(input, self.beta)

    def verify(self) -> None:
        if not (q8.accepts(self.input.type.element) and qi16.accepts(self.type.element)):
            self.require_same_element("input output")


class LogSoftmax(KeepsShape, Permutable, name="tfl.log_softmax"):
    input: Value

    fixed_axes = (-1,)
    same_element = "input output"
    scaling = Scaling.OWN
    output_range = -255 / 16, 1 / 16
    input_steps = 2**-24, 2

    def meaning(self, input: Tensor) -> Tensor:
        return log_softmax(input)


class L2Normalization(FusesActivation, Permutable, name="tfl.l2_normalization"):
    input: Value

    fixed_axes = (-1,)
    scaling = Scaling.OWN
    output_range = -1, 1

    def meaning(self, input: Tensor) -> Tensor:
        return self.fused_activation_function(l2_normalize(input, _LEAST_NORM))


class LocalResponseNormalization(KeepsShape, Permutable, name="tfl.local_response_normalization"):
    input: Annotated[Value, TensorOf(rank=4)]
    radius: I32
    bias: F32
    alpha: F32
    beta: F32

    fixed_axes = (-1,)
    same_element = "input output"

    def meaning(self, input: Tensor) -> Tensor:
        return local_response_normalize(input, self.radius, self.bias, self.alpha, self.beta)
