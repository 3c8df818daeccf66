"""Activations, biases and losses, and their gradients."""

import numpy as np

from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.dialects.tf.elementwise import Elementwise, Unary
from irtool.ir import F32, I64, Array, Value
from irtool.semantics import ShapeError, Tensor, kernels
from irtool.semantics.checks import OperandsChecked
from irtool.semantics.elementwise import add_bias, broadcast_shapes, clamp, elementwise
from irtool.semantics.ledger import unify
from irtool.semantics.reduction import local_response_normalize, log_softmax, reduce, softmax
from irtool.semantics.tensor import derive, spell
from irtool.symbolic import NotKnown


class Sigmoid(Unary, name="tf.Sigmoid"):
    kernel = kernels.logistic


class Tanh(Unary, name="tf.Tanh"):
    kernel = np.tanh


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


# A gradient takes `dy`, the gradient of the function's result, and either its argument `x` or its result `y`.


class ReluGrad(Elementwise, name="tf.ReluGrad"):
    kernel = kernels.widened(lambda dy, x: dy * (x > 0))


class Relu6Grad(Elementwise, name="tf.Relu6Grad"):
    kernel = kernels.widened(lambda dy, x: dy * ((x > 0) & (x < 6)))


class EluGrad(Elementwise, name="tf.EluGrad"):
    kernel = kernels.widened(lambda dy, y: np.where(y < 0, dy * (y + 1), dy))


class SeluGrad(Elementwise, name="tf.SeluGrad"):
    kernel = kernels.widened(
        lambda dy, y: dy * np.where(y < 0, y + kernels.SELU_SCALE * kernels.SELU_ALPHA, kernels.SELU_SCALE)
    )


class SoftplusGrad(Elementwise, name="tf.SoftplusGrad"):
    kernel = kernels.widened(lambda dy, x: dy * kernels.logistic(x))


class SoftsignGrad(Elementwise, name="tf.SoftsignGrad"):
    kernel = kernels.widened(lambda dy, x: dy / np.square(1 + np.abs(x)))


class SigmoidGrad(Elementwise, name="tf.SigmoidGrad"):
    kernel = kernels.widened(lambda y, dy: dy * np.conj(y * (1 - y)))


class TanhGrad(Elementwise, name="tf.TanhGrad"):
    kernel = kernels.widened(lambda y, dy: dy * np.conj(1 - y * y))


class SqrtGrad(Elementwise, name="tf.SqrtGrad"):
    kernel = kernels.widened(lambda y, dy: dy / np.conj(y) / 2)


class RsqrtGrad(Elementwise, name="tf.RsqrtGrad"):
    kernel = kernels.widened(lambda y, dy: dy * np.conj(y * y * y) / -2)


class ReciprocalGrad(Elementwise, name="tf.ReciprocalGrad"):
    kernel = kernels.widened(lambda y, dy: -dy * np.conj(y * y))


class LeakyReluGrad(Elementwise, name="tf.LeakyReluGrad"):
    gradients: Value
    features: Value
    alpha: F32 = 0.2

    def meaning(self, gradients: Tensor, features: Tensor) -> Tensor:
        return elementwise(lambda dy, x: np.where(x > 0, dy, dy * self.alpha), gradients, features)


def _channel_axis(x: Tensor, data_format: DataFormat) -> int:
    axis, least_rank = (-1, 2) if data_format is DataFormat.NHWC else (1, 3)
    if x.shape is not None and x.rank < least_rank:
        raise ShapeError(f"needs a rank of {least_rank} or more in {data_format}, but has the shape {spell(x.shape)}")
    return axis


class BiasAdd(OperandsChecked, TFOp, name="tf.BiasAdd"):
    value: Value
    bias: Value
    data_format: DataFormat = DataFormat.NHWC

    def meaning(self, value: Tensor, bias: Tensor) -> Tensor:
        return add_bias(value, bias.with_rank(1, "a bias"), _channel_axis(value, self.data_format))


class BiasAddV1(TFOp, name="tf.BiasAddV1"):
    value: Value
    bias: Value

    def meaning(self, value: Tensor, bias: Tensor) -> Tensor:
        return add_bias(value, bias.with_rank(1, "a bias"))


class BiasAddGrad(OperandsChecked, TFOp, name="tf.BiasAddGrad"):
    out_backprop: Value
    data_format: DataFormat = DataFormat.NHWC

    def meaning(self, dy: Tensor) -> Tensor:
        if dy.shape is None:
            return dy.with_rank(1)
        channels = dy.axis(_channel_axis(dy, self.data_format))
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


def _cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The loss of each row, and its gradient."""
    losses = elementwise(lambda log, label: -log * label, log_softmax(logits), labels)
    return reduce(np.sum, losses, [1]), elementwise(np.subtract, softmax(logits), labels)


class SoftmaxCrossEntropyWithLogits(OperandsChecked, TFOp, name="tf.SoftmaxCrossEntropyWithLogits"):
    features: Value
    labels: Value

    def meaning(self, features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        # Upstream takes vectors too, and reads them as one row.
        shape = broadcast_shapes(features.shape, labels.shape)
        if shape is not None and len(shape) not in (1, 2):
            raise ShapeError(f"needs features and labels that broadcast to a matrix, but they give {spell(shape)}")
        if shape is None or len(shape) == 1:
            raise NotKnown("its operands are not known to be matrices")
        logits = derive(features.element, shape, lambda array: np.atleast_2d(array), features)
        return _cross_entropy(logits, labels)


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
        return _cross_entropy(logits, derive(features.element, shape, one_hot, features, labels))
