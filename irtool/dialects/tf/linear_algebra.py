"""Matrix products and Fourier transforms."""

from collections.abc import Sequence
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.ir import ComplexType, Value, f32
from irtool.semantics import Tensor
from irtool.semantics.channels import refined
from irtool.semantics.checks import checks_shapes, require_declared_product
from irtool.semantics.contraction import matmul
from irtool.semantics.einsum import einsum
from irtool.semantics.elementwise import elementwise, same_shape
from irtool.semantics.fourier import fft, inverse_real_fft, real_fft
from irtool.semantics.requirements import unify
from irtool.semantics.window import requested_sizes


class _MatrixProduct(TFOp):
    a: Value
    b: Value
    transpose_a: bool = False
    transpose_b: bool = False


class MatMul(_MatrixProduct, name="tf.MatMul"):
    grad_a: bool = False
    grad_b: bool = False

    def meaning(self, a: Tensor, b: Tensor) -> Tensor:
        return matmul(a.with_rank(2), b.with_rank(2), self.transpose_a, self.transpose_b)


class SparseMatMul(_MatrixProduct, name="tf.SparseMatMul"):
    def meaning(self, a: Tensor, b: Tensor) -> Tensor:
        return matmul(a.with_rank(2), b.with_rank(2), self.transpose_a, self.transpose_b, f32)


class BatchedProduct(TFOp):
    """Any version of BatchMatMul."""

    x: Value
    y: Value
    adj_x: bool = False
    adj_y: bool = False

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        x, y = _conjugated(x) if self.adj_x else x, _conjugated(y) if self.adj_y else y
        return matmul(x, y, self.adj_x, self.adj_y, self.result_element(x.element))


def _conjugated(x: Tensor) -> Tensor:
    return elementwise(np.conj, x) if isinstance(x.element, ComplexType) else x


class BatchMatMul(BatchedProduct, name="tf.BatchMatMul"):
    """It does not broadcast."""

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        rank = (y if x.shape is None else x).rank
        x, y = x.with_rank(rank), y.with_rank(rank)
        batch = same_shape([x.dims[:-2], y.dims[:-2]], "the batch sizes") or ()
        return super().meaning(*(refined(each, (*batch, *each.dims[-2:])) for each in (x, y)))

    @checks_shapes
    def verify(self) -> None:
        require_declared_product(self, self.adj_x, self.adj_y)
        for a, b in zip(*(Tensor.of_type(each).dims[:-2] for each in self.operand_types), strict=False):
            unify(a, b, "the batch sizes")


class BatchMatMulV2(BatchedProduct, name="tf.BatchMatMulV2"):
    @checks_shapes
    def verify(self) -> None:
        require_declared_product(self, self.adj_x, self.adj_y)


class BatchMatMulV3(BatchedProduct, name="tf.BatchMatMulV3"):
    pass


class Einsum(TFOp, name="tf.Einsum"):
    inputs: Sequence[Value]
    equation: str

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor:
        return einsum(self.equation, *inputs)

    def verify(self) -> None:
        if len(self.inputs) not in (1, 2):
            raise self.error(f"takes one or two operands, but has {len(self.inputs)}")


class XlaEinsum(TFOp, name="tf.XlaEinsum"):
    a: Value
    b: Value
    equation: str

    def meaning(self, a: Tensor, b: Tensor) -> Tensor:
        return einsum(self.equation, a, b)


class Transform(TFOp):
    input: Value

    axis_count: ClassVar[int] = 1
    is_inverse: ClassVar[bool] = False


class _ComplexTransform(Transform):
    def meaning(self, input: Tensor) -> Tensor:
        return fft(input, self.axis_count, self.is_inverse)


class RealTransform(Transform):
    fft_length: Value

    def meaning(self, input: Tensor, fft_length: Tensor) -> Tensor:
        lengths = requested_sizes(fft_length, self.axis_count, "'fft_length'")
        if input.shape is None:
            usual = getattr(input.element, "part", f32) if self.is_inverse else ComplexType(input.element)
            return Tensor(self.result_element(usual), None)
        return (inverse_real_fft if self.is_inverse else real_fft)(input, lengths)


class FFT(_ComplexTransform, name="tf.FFT"):
    pass


class FFT2D(_ComplexTransform, name="tf.FFT2D"):
    axis_count = 2


class FFT3D(_ComplexTransform, name="tf.FFT3D"):
    axis_count = 3


class RFFT(RealTransform, name="tf.RFFT"):
    pass


class RFFT2D(RealTransform, name="tf.RFFT2D"):
    axis_count = 2


class RFFT3D(RealTransform, name="tf.RFFT3D"):
    axis_count = 3


class IFFT(_ComplexTransform, name="tf.IFFT"):
    is_inverse = True


class IFFT2D(_ComplexTransform, name="tf.IFFT2D"):
    axis_count = 2
    is_inverse = True


class IFFT3D(_ComplexTransform, name="tf.IFFT3D"):
    axis_count = 3
    is_inverse = True


class IRFFT(RealTransform, name="tf.IRFFT"):
    is_inverse = True


class IRFFT2D(RealTransform, name="tf.IRFFT2D"):
    axis_count = 2
    is_inverse = True


class IRFFT3D(RealTransform, name="tf.IRFFT3D"):
    axis_count = 3
    is_inverse = True
