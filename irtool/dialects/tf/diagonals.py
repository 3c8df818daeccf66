"""Ops on the diagonals of a batch of matrices."""

from typing import ClassVar

from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import compatible
from irtool.ir import Value
from irtool.semantics import Tensor, checks, diagonals
from irtool.semantics.diagonals import Band
from irtool.semantics.operands import scalar


class Diag(TFOp, name="tf.Diag"):
    diagonal: Value

    def meaning(self, diagonal: Tensor) -> Tensor:
        return diagonals.tensor_from_diagonal(diagonal)


class DiagPart(TFOp, name="tf.DiagPart"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return diagonals.tensor_diagonal(input)


class MatrixDiag(TFOp, name="tf.MatrixDiag"):
    diagonal: Value

    def meaning(self, diagonal: Tensor) -> Tensor:
        return diagonals.from_diagonals(diagonal)


class MatrixSetDiag(TFOp, name="tf.MatrixSetDiag"):
    input: Value
    diagonal: Value

    def meaning(self, input: Tensor, diagonal: Tensor) -> Tensor:
        return diagonals.set_diagonals(input, diagonal)


class _Banded(TFOp):
    align: ClassVar[str] = "LEFT_LEFT"
    """An attribute from version 3 on."""


class _FromBand(_Banded):
    diagonal: Value
    k: Value
    num_rows: Value
    num_cols: Value
    padding_value: Value

    def meaning(self, diagonal: Tensor, k: Tensor, num_rows: Tensor, num_cols: Tensor, padding_value: Tensor) -> Tensor:
        rows, columns = scalar(num_rows, "'num_rows'"), scalar(num_cols, "'num_cols'")
        return diagonals.from_diagonals(diagonal, Band.of(k, self.align), rows, columns, padding_value)


class MatrixDiagV2(_FromBand, name="tf.MatrixDiagV2"):
    pass


class MatrixDiagV3(_FromBand, name="tf.MatrixDiagV3"):
    pass


class _SetBand(_Banded):
    input: Value
    diagonal: Value
    k: Value

    def meaning(self, input: Tensor, diagonal: Tensor, k: Tensor) -> Tensor:
        return diagonals.set_diagonals(input, diagonal, Band.of(k, self.align))


class MatrixSetDiagV2(_SetBand, name="tf.MatrixSetDiagV2"):
    pass


class MatrixSetDiagV3(_SetBand, name="tf.MatrixSetDiagV3"):
    pass


class MatrixDiagPartV3(_Banded, name="tf.MatrixDiagPartV3"):
    input: Value
    k: Value
    padding_value: Value

    def meaning(self, input: Tensor, k: Tensor, padding_value: Tensor) -> Tensor:
        return diagonals.get_diagonals(input, Band.of(k, self.align), padding_value)


class MatrixBandPart(TFOp, name="tf.MatrixBandPart"):
    input: Value
    num_lower: Value
    num_upper: Value

    def meaning(self, input: Tensor, num_lower: Tensor, num_upper: Tensor) -> Tensor:
        return diagonals.band_part(input, scalar(num_lower, "'num_lower'"), scalar(num_upper, "'num_upper'"))

    def verify(self) -> None:
        if not compatible(self.input.type, self.type):
            raise self.error(f"keeps the type {self.input.type}, but declares {self.type}")
        checks.require_least_rank(self, "input", self.input, 2)
        checks.require_ranks(self, num_lower=0, num_upper=0)
