"""Ops on uniformly quantized tensors whose scales and zero points are operands."""

from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.semantics import Tensor


class _TakesScales(TFOp):
    """Each operand `PREFIXscales` goes with `PREFIXzero_points` and the attribute `PREFIXquantization_axis`."""

    def verify(self) -> None:
        for prefix in (f.name.removesuffix("scales") for f in self.signature.operands if f.name.endswith("scales")):
            names, axis = (f"{prefix}scales", f"{prefix}zero_points"), getattr(self, f"{prefix}quantization_axis")
            scales, zero_points = (getattr(self, name).type for name in names)
            rank, wanted = (0, "scalars") if axis == -1 else (1, "vectors of one length")
            if {scales.rank, zero_points.rank} - {None, rank} or len({scales.size, zero_points.size} - {None}) > 1:
                raise self.error(
                    f"needs '{names[0]}' and '{names[1]}' to be {wanted} for the quantization axis {axis}, "
                    f"but they are {scales} and {zero_points}"
                )


class _KeepsShape(_TakesScales):
    only_shapes = True

    def meaning(self, input: Tensor, *parameters: Tensor) -> Tensor:
        return Tensor(self.result_element(), input.shape)


declare_ops(_KeepsShape, "UniformQuantize UniformDequantize UniformRequantize UniformQuantizedClipByValue")
declare_ops(
    _TakesScales,
    """UniformQuantizedAdd UniformQuantizedDot UniformQuantizedDotHybrid UniformQuantizedConvolution
    UniformQuantizedConvolutionHybrid""",
)
