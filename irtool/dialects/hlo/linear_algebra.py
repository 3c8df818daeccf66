"""Einstein sums, factorizations and Fourier transforms."""

from typing import Annotated

from irtool.dialects.hlo.attributes import FftType, Numbers, Transposition, spelled
from irtool.dialects.hlo.base import Computes, Operand, require_one_element
from irtool.dialects.hlo.syntax import Clause, Listed, flag, text
from irtool.ir import ComplexType
from irtool.semantics import ShapeError, Tensor, factorizations, fourier
from irtool.semantics.einsum import einsum
from irtool.semantics.elementwise import same_shape
from irtool.semantics.tensor import as_sizes, spell
from irtool.symbolic import NotKnown


class _Sums(Listed, Computes):
    clauses = (Clause("config", "einsum_config", text),)
    converts = True

    def meaning(self, *operands: Tensor) -> Tensor:
        if "->" not in (equation := vars(self)["einsum_config"]):
            raise NotKnown("its equation does not name the result's axes")
        return einsum(equation, *operands)


class Einsum(_Sums, name="stablehlo.einsum"):
    lhs: Operand
    rhs: Operand
    einsum_config: str


class UnaryEinsum(_Sums, name="stablehlo.unary_einsum"):
    operand: Operand
    einsum_config: str


class Cholesky(Listed, Computes, name="stablehlo.cholesky"):
    a: Operand
    lower: bool | None = None

    clauses = (Clause("lower", "lower", flag),)
    one_type = True

    def meaning(self, a: Tensor) -> Tensor:
        return factorizations.cholesky(a, bool(self.lower))


class TriangularSolve(Computes, name="stablehlo.triangular_solve"):
    a: Operand
    b: Operand
    left_side: bool
    lower: bool
    unit_diagonal: bool
    transpose_a: Annotated[Transposition, spelled(Transposition)]

    def meaning(self, a: Tensor, b: Tensor) -> Tensor:
        require_one_element(a, b)
        if self.transpose_a is Transposition.TRANSPOSE_INVALID:
            raise ShapeError("needs 'transpose_a' to be NO_TRANSPOSE, TRANSPOSE or ADJOINT")
        return factorizations.solve_triangular(
            a,
            b,
            left=self.left_side,
            lower=self.lower,
            unit_diagonal=self.unit_diagonal,
            transpose=self.transpose_a is not Transposition.NO_TRANSPOSE,
            conjugate=self.transpose_a is Transposition.ADJOINT,
        )


class Fft(Listed, Computes, name="stablehlo.fft"):
    operand: Operand
    fft_type: Annotated[FftType, spelled(FftType)]
    fft_length: Numbers

    clauses = (Clause("type", "fft_type", FftType.read), Clause("length", "fft_length"))

    def meaning(self, operand: Tensor) -> Tensor:
        lengths, is_real = as_sizes(self.fft_length), self.fft_type is FftType.RFFT
        if not 1 <= len(lengths) <= 3:
            raise ShapeError(f"needs one to three lengths, but has {spell(lengths)}")
        if isinstance(operand.element, ComplexType) == is_real:
            raise ShapeError(
                f"needs {'real' if is_real else 'complex'} numbers for {self.fft_type}, not {operand.type}"
            )
        if self.fft_type in (FftType.FFT, FftType.IFFT):
            return fourier.fft(operand, len(lengths), inverse=self.fft_type is FftType.IFFT)
        taken = lengths if is_real else (*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1)
        same_shape(
            [operand.dims[-len(lengths) :], taken], "the operand's last sizes and those that its lengths ask for"
        )
        return (fourier.real_fft if is_real else fourier.inverse_real_fft)(operand, lengths)
