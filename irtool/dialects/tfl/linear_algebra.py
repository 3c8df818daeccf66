"""Matrix products and Fourier transforms."""

from irtool.dialects.tfl.base import TFLOp
from irtool.dialects.tfl.convolutions import Affine
from irtool.ir import Value, always
from irtool.semantics import Tensor
from irtool.semantics.contraction import dense, matmul


class FullyConnected(Affine, name="tfl.fully_connected", results="*output"):
    input: Value
    filter: Value
    bias: Value
    keep_num_dims: bool
    weights_format: str
    asymmetric_quantize_inputs: bool | None = None

    def meaning(self, input: Tensor, filter: Tensor, bias: Tensor | None) -> list[Tensor]:
        """Shuffled weights add a second result, which is scratch space."""
        scratch = map(Tensor.of_type, self.result_types[1:]) if self.is_typed else ()
        return [self._finish(dense(input, filter, self.keep_num_dims), bias), *scratch]


class BatchMatMul(TFLOp, name="tfl.batch_matmul"):
    x: Value
    y: Value
    adj_x: bool = always(False)
    adj_y: bool = always(False)
    asymmetric_quantize_inputs: bool | None = None

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        return matmul(x, y, self.adj_x, self.adj_y, self.result_element(x.element))


class RFFT2d(TFLOp, name="tfl.rfft2d"):
    input: Value
    fft_length: Value
