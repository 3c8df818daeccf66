"""Batch normalization, and the gradients of normalizations."""

from dataclasses import KW_ONLY
from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.dialects.tf.layouts import HasDataFormat, string_among
from irtool.ir import F32, I64, Array, Value, f32
from irtool.ir.floats import rounded
from irtool.semantics import Tensor
from irtool.semantics.channels import (
    channel_size,
    channel_sums,
    local_response_norm_gradient,
    per_channel,
    refined,
    with_channels,
)
from irtool.semantics.checks import checks_shapes, dims_of
from irtool.semantics.elementwise import elementwise, same_shape

_AnyFormat = Annotated[str, string_among("NHWC", "NCHW", "NDHWC", "NCDHW")]


class _ByBatchStatistics(HasDataFormat):
    _: KW_ONLY
    epsilon: F32 = rounded(1e-4, f32)
    is_training: bool = True

    def _checked(self, x: Tensor, **vectors: Tensor) -> Tensor:
        return with_channels(x.with_rank(len(self.data_format), "an input"), self.channel_axis, **vectors)

    def _inverse_deviation(self, variance: Array) -> Any:
        return 1 / np.sqrt(variance + self.epsilon)


class BatchNorm(_ByBatchStatistics):
    """Any version of FusedBatchNorm."""

    x: Value
    scale: Value
    offset: Value
    mean: Value
    variance: Value
    _: KW_ONLY
    exponential_avg_factor: F32 = 1.0

    def meaning(self, x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor) -> list[Tensor]:
        """The result, the running mean and variance, and those that it normalized by."""
        factor, axis = self.exponential_avg_factor, self.channel_axis
        given = {} if self.is_training and factor == 1 else {"mean": mean, "variance": variance}
        x = self._checked(x, scale=scale, offset=offset, **given)
        if self.is_training:
            count: Any = channel_size(x, axis)
            used = [channel_sums(lambda a: a / count, x, axis, like=scale)]
            used.append(channel_sums(lambda a, m: (a - m) ** 2 / count, x, axis, used[0], like=scale))
            running = [used[0], elementwise(lambda v: v * (count / max(count - 1, 1)), used[1])]
            for position, old in enumerate(given.values()):
                new = running[position]
                running[position] = per_channel(lambda a, b: a * factor + b * (1 - factor), new, 0, old)
        else:
            running = used = [refined(each, (x.dims[axis],)) for each in (mean, variance)]
        y = per_channel(
            lambda a, s, b, m, v: (a - m) * (self._inverse_deviation(v) * s) + b, x, axis, scale, offset, *used
        )
        return [y, *running, *used]


class FusedBatchNorm(BatchNorm, name="tf.FusedBatchNorm"):
    _: KW_ONLY
    data_format: DataFormat = DataFormat.NHWC

    @checks_shapes
    def verify(self) -> None:
        dims_of(self.x, 4, "an input")
        for field, operand in zip(self.signature.operands[1:], self.operands[1:], strict=True):
            dims_of(operand, 1, f"its {field.name}")


class FusedBatchNormV2(BatchNorm, name="tf.FusedBatchNormV2"):
    _: KW_ONLY
    data_format: DataFormat = DataFormat.NHWC


class FusedBatchNormV3(BatchNorm, name="tf.FusedBatchNormV3"):
    _: KW_ONLY
    data_format: _AnyFormat = "NHWC"

    def meaning(self, x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor) -> list[Tensor]:
        """The last result is scratch space, whose shape is the device's choice."""
        results = super().meaning(x, scale, offset, mean, variance)
        if not results[0].is_concrete:
            return [*results, Tensor(scale.element, None)]
        declared = self.results[-1].type.shape if self.is_typed else None
        return [*results, Tensor(scale.element, [dim or 0 for dim in declared or ()], lambda: 0)]


class BatchNormGradient(_ByBatchStatistics):
    y_backprop: Value
    x: Value
    scale: Value
    reserve_space_1: Value
    reserve_space_2: Value

    layout_operands = (0, 1)

    def meaning(self, dy: Tensor, x: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, *_: Tensor) -> list[Tensor]:
        """The gradients for the input, the scale and the offset, and two results that are always empty."""
        shape, axis = same_shape([dy.shape, x.shape], "the gradient and the input"), self.channel_axis
        x = self._checked(refined(x, shape), scale=scale, mean=mean, variance=variance)
        count: Any = channel_size(x, axis)
        inverse = elementwise(self._inverse_deviation, variance.with_rank(1))
        for_offset = channel_sums(lambda _, d: d, x, axis, dy, like=scale)
        for_scale = channel_sums(lambda a, d, m, r: d * (a - m) * r, x, axis, dy, mean, inverse, like=scale)

        def for_input(a: Array, d: Array, s: Array, m: Array, r: Array, ds: Array, db: Array) -> Any:
            through_statistics = (db + (a - m) * r * ds) / count if self.is_training else 0
            return s * r * (d - through_statistics)

        dx = per_channel(for_input, x, axis, dy, scale, mean, inverse, for_scale, for_offset)
        return [dx, for_scale, for_offset, *[Tensor.of([], scale.element)] * 2]


class FusedBatchNormGrad(BatchNormGradient, name="tf.FusedBatchNormGrad"):
    _: KW_ONLY
    data_format: DataFormat = DataFormat.NHWC


class FusedBatchNormGradV2(BatchNormGradient, name="tf.FusedBatchNormGradV2"):
    _: KW_ONLY
    data_format: DataFormat = DataFormat.NHWC


class FusedBatchNormGradV3(BatchNormGradient, name="tf.FusedBatchNormGradV3"):
    reserve_space_3: Value
    _: KW_ONLY
    data_format: _AnyFormat = "NHWC"


class BatchNormWithGlobalNormalization(TFOp, name="tf.BatchNormWithGlobalNormalization"):
    x: Value
    m: Value
    v: Value
    beta: Value
    gamma: Value
    variance_epsilon: F32
    scale_after_normalization: bool

    def meaning(self, x: Tensor, mean: Tensor, variance: Tensor, beta: Tensor, gamma: Tensor) -> Tensor:
        def kernel(a: Array, m: Array, v: Array, offset: Array, scale: Array) -> Any:
            return (a - m) / np.sqrt(v + self.variance_epsilon) * (
                scale if self.scale_after_normalization else 1
            ) + offset

        x = with_channels(x.with_rank(4, "an input"), -1, mean=mean, variance=variance, beta=beta, gamma=gamma)
        return per_channel(kernel, x, -1, mean, variance, beta, gamma)


class LRNGrad(TFOp, name="tf.LRNGrad"):
    input_grads: Value
    input_image: Value
    output_image: Value
    depth_radius: I64 = 5
    bias: F32 = 1.0
    alpha: F32 = 1.0
    beta: F32 = 0.5

    def meaning(self, gradient: Tensor, x: Tensor, y: Tensor) -> Tensor:
        x = x.with_rank(4, "an image")
        return local_response_norm_gradient(gradient, x, y, self.depth_radius, self.bias, self.alpha, self.beta)
