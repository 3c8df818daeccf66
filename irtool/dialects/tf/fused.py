"""The ops that TensorFlow's graph optimizer makes of a layer and the elementwise steps that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Frame
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.convolutions import Convolution2D
from irtool.dialects.tf.layouts import string_among
from irtool.ir import F32, Value, f32
from irtool.ir.floats import rounded
from irtool.semantics import Kernel, ShapeError, Tensor, kernels
from irtool.semantics.channels import per_channel, with_channels
from irtool.semantics.contraction import matmul
from irtool.semantics.elementwise import add_bias, clamp, elementwise
from irtool.semantics.window import conv
from irtool.symbolic import NotKnown

_ACTIVATIONS: dict[str, Kernel] = {
    "Elu": kernels.elu,
    "GeluApproximate": kernels.gelu_by_tanh,
    "GeluExact": kernels.gelu,
    "Sigmoid": kernels.logistic,
    "Tanh": np.later.tanh,
}
_ARGUMENT_COUNTS = {"BiasAdd": 1, "Add": 1, "FusedBatchNorm": 4}


class _Fused(TFOp):
    _: KW_ONLY
    epsilon: F32 = rounded(1e-4, f32)
    leakyrelu_alpha: F32 = rounded(0.2, f32)

    def _finished(self, x: Tensor, axis: int, arguments: Sequence[Tensor]) -> Tensor:
        """`x` after each of `fused_ops`, which take their operands from `arguments` in turn."""
        names: Sequence[str] = getattr(self, "fused_ops", ())
        if (wanted := sum(_ARGUMENT_COUNTS.get(name, 0) for name in names)) != len(arguments):
            raise ShapeError(f"needs {wanted} arguments for {' and '.join(names)}, but has {len(arguments)}")
        remaining = iter(arguments)
        for name in names:
            x = self._step(name, axis)(x, *(next(remaining) for _ in range(_ARGUMENT_COUNTS.get(name, 0))))
        return x

    def _step(self, name: str, axis: int) -> Callable[..., Tensor]:
        def normalize(x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
            x = with_channels(x, axis, scale=scale, offset=offset, mean=mean, variance=variance)
            return per_channel(normalized, x, axis, scale, offset, mean, variance)

        def normalized(x: Any, scale: Any, offset: Any, mean: Any, variance: Any) -> Any:
            return (x - mean) * scale / np.sqrt(variance + self.epsilon) + offset

        match name:
            case "BiasAdd":
                return lambda x, bias: add_bias(x, bias, axis)
            case "Add":
                return lambda x, y: elementwise(np.add, x, y)
            case "FusedBatchNorm":
                return normalize
            case "Relu" | "Relu6":
                return lambda x: clamp(x, 0, 6 if name == "Relu6" else None)
            case "LeakyRelu":
                return lambda x: elementwise(lambda array: kernels.leaky_relu(array, alpha=self.leakyrelu_alpha), x)
        if name not in _ACTIVATIONS:
            raise NotKnown(f"irtool has no rule for a fused '{name}'")
        return lambda x: elementwise(_ACTIVATIONS[name], x)


class FusedMatMul(_Fused, name="tf._FusedMatMul"):
    a: Value
    b: Value
    args: Sequence[Value]
    transpose_a: bool = False
    transpose_b: bool = False

    def meaning(self, a: Tensor, b: Tensor, args: Sequence[Tensor]) -> Tensor:
        return self._finished(matmul(a.with_rank(2), b.with_rank(2), self.transpose_a, self.transpose_b), -1, args)


class FusedConv2D(Convolution2D, _Fused, name="tf._FusedConv2D"):
    input: Value
    filter: Value
    args: Sequence[Value]
    host_args: Sequence[Value]
    _: KW_ONLY
    data_format: Annotated[str, string_among("NHWC", "NCHW", "NCHW_VECT_C")] = "NHWC"  # type: ignore[assignment]

    def meaning(self, input: Tensor, filter: Tensor, args: Sequence[Tensor], host_args: Sequence[Tensor]) -> Tensor:
        if host_args or getattr(self, "filter_format", "HWIO") != "HWIO":
            raise NotKnown("irtool has no rule for its quantized form")
        return self._finished(conv(input, filter, self.window, self.layout), self.channel_axis, args)

    def frame(self) -> Frame | None:
        """Beside vectors for the channels, it may have a summand that is laid out like its result."""
        return super().frame() if all(each.type.rank in (0, 1) for each in self.operands[2:]) else None
