"""Matrix products and Fourier transforms."""

from collections.abc import Sequence
from typing import Annotated

from irtool.dialects.permutation import Frame, Order, Permutable, can_rearrange
from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import TFLOp, storage_of
from irtool.dialects.tfl.convolutions import Affine
from irtool.dialects.tfl.operands import AnyTensor, Matrix, OptionalTensor
from irtool.dialects.tfl.quantization import Dequantize
from irtool.ir import Constant, Op, Value, always, complex64, kinds, replace
from irtool.semantics import Tensor
from irtool.semantics.checks import checks_shapes, dims_of, require_declared_product
from irtool.semantics.contraction import dense, matmul
from irtool.semantics.fourier import real_fft
from irtool.semantics.requirements import divide_evenly, unify
from irtool.semantics.window import requested_sizes

_FORMATS = ("DEFAULT", "SHUFFLED4x16INT8")


class FullyConnected(Affine, Permutable, name="tfl.fully_connected", results="*output"):
    input: AnyTensor
    filter: Matrix
    bias: OptionalTensor
    keep_num_dims: bool
    weights_format: Annotated[str, kinds.instance_of(str).where(f"in {_FORMATS}", _FORMATS.__contains__)]
    asymmetric_quantize_inputs: bool | None = None

    fixed_axes = (-1,)
    unpermuted = "filter bias"

    @checks_shapes
    def verify(self) -> None:
        """Upstream compares only the numbers of elements."""
        if self.input.type.size is None or not self.filter.type.size:
            return
        units, depth = dims_of(self.filter, 2, "a filter")
        rows = divide_evenly(self.input.type.size, depth, "the size of the input")
        if self.weights_format == "DEFAULT" and self.results and (size := self.results[0].type.size) is not None:
            unify(rows, divide_evenly(size, units, "the size of the result"), "the rows of input and result")

    def meaning(self, input: Tensor, filter: Tensor, bias: Tensor | None) -> list[Tensor]:
        """Shuffled weights add a second result, which is scratch space."""
        scratch = map(Tensor.of_type, self.result_types[1:]) if self.is_typed else ()
        return [self._finish(dense(input, filter, self.keep_num_dims), bias), *scratch]

    def frame(self) -> Frame | None:
        return super().frame() if self.keep_num_dims and self.weights_format == "DEFAULT" else None


class BatchMatMul(TFLOp, Permutable, name="tfl.batch_matmul"):
    x: AnyTensor
    y: AnyTensor
    adj_x: bool = always(False)
    adj_y: bool = always(False)
    asymmetric_quantize_inputs: bool | None = None

    scaling = Scaling.OWN
    weight_operands = "y"
    has_hybrid_kernel = True

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        return matmul(x, y, self.adj_x, self.adj_y, self.result_element(x.element))

    @checks_shapes
    def verify(self) -> None:
        require_declared_product(self, self.adj_x, self.adj_y)

    def frame(self) -> Frame | None:
        """After the batch axes, each of the three matrices has a pair of its own, as each can be transposed alone."""
        types = (*self.operand_types, self.type)
        if not all(map(can_rearrange, types)) or any(getattr(each.element, "axis", None) is not None for each in types):
            return None
        ranks = [(each.rank or 0) - 2 for each in types]
        batch = max(ranks)
        x, y, result = (
            (*range(batch - rank, batch), batch + 2 * at, batch + 2 * at + 1) for at, rank in enumerate(ranks)
        )
        return Frame(batch + 6, {0: x, 1: y}, {0: result}) if min(ranks) >= 0 else None

    def allows(self, order: Order) -> bool:
        batch = len(order) - 6
        keeps_pairs = all((axis - batch) // 2 == at // 2 for at, axis in enumerate(order[batch:]))
        keeps_batch = self.x.type.rank == self.y.type.rank or order[:batch] == tuple(range(batch))
        # The kernels want weights, and the narrower type, on the right.
        can_swap = storage_of(self.x.type) is storage_of(self.y.type) and not isinstance(self.y, Constant | Dequantize)
        return keeps_pairs and keeps_batch and (can_swap or order[-2] < order[-1])

    def permuted(self, order: Order, operands: Sequence[Value]) -> Op:
        """(x y)^T = y^T x^T"""
        turns_x, turns_y, turns_result = (order[at] > order[at + 1] for at in (-6, -4, -2))
        (x, y), adj_x, adj_y = operands, self.adj_x != turns_x, self.adj_y != turns_y
        if turns_result:
            x, y, adj_x, adj_y = y, x, not adj_y, not adj_x
        copy = super().permuted(order, operands)
        return replace(copy, x=x, y=y, adj_x=adj_x, adj_y=adj_y).typed(copy.type)


class RFFT2d(TFLOp, name="tfl.rfft2d"):
    input: AnyTensor
    fft_length: AnyTensor

    def meaning(self, input: Tensor, fft_length: Tensor) -> Tensor:
        lengths = requested_sizes(fft_length, 2, "'fft_length'")
        return Tensor(complex64, None) if input.shape is None else real_fft(input, lengths)
