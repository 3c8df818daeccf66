"""Activations, biases and losses, and their gradients."""

from dataclasses import KW_ONLY

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Frame
from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.dialects.tf.elementwise import Elementwise, Unary
from irtool.dialects.tf.layouts import HasDataFormat
from irtool.dialects.tf_type import compatible
from irtool.ir import F32, I64, Array, Value
from irtool.semantics import Kernel, ShapeError, Tensor, kernels
from irtool.semantics.checks import OperandsChecked
from irtool.semantics.elementwise import add_bias, broadcast_shapes, clamp, elementwise, zipwise
from irtool.semantics.reduction import local_response_normalize, log_softmax, reduce, softmax
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import derive, spell
from irtool.symbolic import NotKnown


class Sigmoid(Unary, name="tf.Sigmoid"):
    kernel = kernels.logistic


class Tanh(Unary, name="tf.Tanh"):
    kernel = np.later.tanh


class Elu(Unary, name="tf.Elu"):
    kernel = kernels.elu


class Selu(Unary, name="tf.Selu"):
    kernel = kernels.selu


class Softplus(Unary, name="tf.Softplus"):
    kernel = kernels.softplus


class Softsign(Unary, name="tf.Softsign"):
    kernel = kernels.softsign


class Relu(Unary, name="tf.Relu"):
    def meaning(self, x: Tensor) -> Tensor:
        return clamp(x, 0)


class Relu6(Unary, name="tf.Relu6"):
    def meaning(self, x: Tensor) -> Tensor:
        return clamp(x, 0, 6)


class LeakyRelu(Unary, name="tf.LeakyRelu"):
    alpha: F32 = 0.2

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda array: kernels.leaky_relu(array, alpha=self.alpha), x)


class _Gradient(Elementwise):
    """It takes `dy`, the gradient of the function's result, and either its argument `x` or its result `y`."""

    def meaning(self, *operands: Tensor) -> Tensor:
        return zipwise(type(self).kernel, *operands)


class ReluGrad(_Gradient, name="tf.ReluGrad"):
    kernel = kernels.widened(lambda dy, x: dy * (x > 0))


class Relu6Grad(_Gradient, name="tf.Relu6Grad"):
    kernel = kernels.widened(lambda dy, x: dy * ((x > 0) & (x < 6)))


class EluGrad(_Gradient, name="tf.EluGrad"):
    kernel = kernels.widened(lambda dy, y: np.where(y < 0, dy * (y + 1), dy))


class SeluGrad(_Gradient, name="tf.SeluGrad"):
    kernel = kernels.widened(
        lambda dy, y: dy * np.where(y < 0, y + kernels.SELU_SCALE * kernels.SELU_ALPHA, kernels.SELU_SCALE)
    )


class SoftplusGrad(_Gradient, name="tf.SoftplusGrad"):
    kernel = kernels.widened(lambda dy, x: dy * kernels.logistic(x))


class SoftsignGrad(_Gradient, name="tf.SoftsignGrad"):
    kernel = kernels.widened(lambda dy, x: dy / np.square(1 + np.abs(x)))


class SigmoidGrad(_Gradient, name="tf.SigmoidGrad"):
    kernel = kernels.widened(lambda y, dy: dy * (y * (1 - y)))


class TanhGrad(_Gradient, name="tf.TanhGrad"):
    kernel = kernels.widened(lambda y, dy: dy * (1 - y * y))


class SqrtGrad(_Gradient, name="tf.SqrtGrad"):
    kernel = kernels.widened(lambda y, dy: dy / np.conj(y) / 2)


class RsqrtGrad(_Gradient, name="tf.RsqrtGrad"):
    kernel = kernels.widened(lambda y, dy: dy / -2 * np.conj(y) * np.conj(y * y))


class ReciprocalGrad(_Gradient, name="tf.ReciprocalGrad"):
    kernel = kernels.widened(lambda y, dy: -dy * np.conj(y * y))


class LeakyReluGrad(_Gradient, name="tf.LeakyReluGrad"):
    gradients: Value
    features: Value
    alpha: F32 = 0.2

    def meaning(self, gradients: Tensor, features: Tensor) -> Tensor:
        return zipwise(lambda dy, x: np.where(x > 0, dy, dy * self.alpha), gradients, features)


class _PerChannel(OperandsChecked, HasDataFormat):
    def channels_of(self, x: Tensor) -> int:
        """The axis of the channels, which must not be that of the batch."""
        least = 2 if self.data_format == "NHWC" else 3
        if x.shape is not None and x.rank < least:
            raise ShapeError(f"needs a rank of {least} or more in {self.data_format}, but has {spell(x.shape)}")
        return self.channel_axis

    def frame(self) -> Frame | None:
        """The format does not tell its rank."""
        return super().frame() if self.operands[0].type.rank else None


class _AddsBias(TFOp):
    value: Value
    bias: Value


class BiasAdd(_PerChannel, _AddsBias, name="tf.BiasAdd"):
    data_format: DataFormat = DataFormat.NHWC

    def meaning(self, value: Tensor, bias: Tensor) -> Tensor:
        return add_bias(value, bias.with_rank(1, "a bias"), self.channels_of(value))


class BiasAddV1(_AddsBias, name="tf.BiasAddV1"):
    def meaning(self, value: Tensor, bias: Tensor) -> Tensor:
        return add_bias(value, bias.with_rank(1, "a bias"))


class BiasAddGrad(_PerChannel, name="tf.BiasAddGrad"):
    out_backprop: Value
    _: KW_ONLY
    data_format: DataFormat = DataFormat.NHWC

    layout_results = ()

    def meaning(self, dy: Tensor) -> Tensor:
        if dy.shape is None:
            return dy.with_rank(1)
        channels = dy.axis(self.channels_of(dy))
        return reduce(np.sum, dy, [axis for axis in range(dy.rank) if axis != channels])


class Softmax(OperandsChecked, TFOp, name="tf.Softmax"):
    logits: Value

    def meaning(self, logits: Tensor) -> Tensor:
        return softmax(logits)


class LogSoftmax(TFOp, name="tf.LogSoftmax"):
    logits: Value

    def meaning(self, logits: Tensor) -> Tensor:
        return log_softmax(logits)


class LRN(TFOp, name="tf.LRN"):
    input: Value
    depth_radius: I64 = 5
    bias: F32 = 1.0
    alpha: F32 = 1.0
    beta: F32 = 0.5

    def meaning(self, input: Tensor) -> Tensor:
        return local_response_normalize(input, self.depth_radius, self.bias, self.alpha, self.beta)


class L2Loss(TFOp, name="tf.L2Loss"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return derive(x.element, (), lambda array: np.square(kernels.widen(array)).sum() / 2, x)


def _cross_entropy(logits: Tensor, labels: Tensor, multiply: Kernel) -> tuple[Tensor, Tensor]:
    """The loss of each row, and its gradient."""
    losses = elementwise(lambda log, label: multiply(-log, label), log_softmax(logits), labels)
    return reduce(np.sum, losses, [1]), elementwise(np.subtract, softmax(logits), labels)


class SoftmaxCrossEntropyWithLogits(OperandsChecked, TFOp, name="tf.SoftmaxCrossEntropyWithLogits"):
    features: Value
    labels: Value

    def meaning(self, features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        shape = broadcast_shapes(features.shape, labels.shape)
        if shape is not None and len(shape) != 2:
            raise ShapeError(f"needs features and labels that broadcast to a matrix, but they give {spell(shape)}")
        if shape is None:
            features, labels = (each.with_rank(2) if each.shape is None else each for each in (features, labels))
            shape = broadcast_shapes(features.shape, labels.shape)
        logits = derive(features.element, shape, np.atleast_2d, features)
        return _cross_entropy(logits, labels, np.multiply)

    def verify(self) -> None:
        if not compatible(self.features.type.element, self.labels.type.element):
            raise self.error(f"needs operands of one element type, but has {self.features.type} and {self.labels.type}")


class SparseSoftmaxCrossEntropyWithLogits(OperandsChecked, TFOp, name="tf.SparseSoftmaxCrossEntropyWithLogits"):
    features: Value
    labels: Value

    def meaning(self, features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        features, labels = features.with_rank(2, "features"), labels.with_rank(1, "labels")
        shape = (unify(features.dims[0], labels.dims[0], "the numbers of rows and labels"), features.dims[1])

        def one_hot(array: Array, indices: Array) -> Array:
            if ((indices < 0) | (indices >= array.shape[1])).any():
                raise NotKnown(f"a label lies outside [0, {array.shape[1]})")
            return indices[:, None] == np.arange(array.shape[1])

        logits = derive(features.element, shape, np.asarray, features)
        # The other classes take no part in the loss, even where they are masked out by an infinity.
        chosen = derive(features.element, shape, one_hot, features, labels)
        return _cross_entropy(logits, chosen, kernels.multiply_no_nan)
