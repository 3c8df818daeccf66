"""Decompositions and inverses of batches of matrices, and cross products."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.ir import Array, Value
from irtool.semantics import Dims, Kernel, ShapeError, Tensor, checks
from irtool.semantics.diagonals import matrix_dims
from irtool.semantics.elementwise import broadcast_shapes, same_shape
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import derive
from irtool.symbolic import minimum


def _squares(x: Tensor) -> Dims:
    *batch, rows, columns = matrix_dims(x)
    return (*batch, *[unify(rows, columns, "the rows and columns of its matrices")] * 2)


def _solved(routine: Kernel, shape: Dims, *inputs: Tensor, adjoint: bool = False) -> Tensor:
    def kernel(*arrays: Array) -> Array:
        matrix, *others = (each.astype(np.complex128 if each.dtype.kind == "c" else np.float64) for each in arrays)
        try:
            return routine(matrix.conj().swapaxes(-1, -2) if adjoint else matrix, *others)
        except np.linalg.LinAlgError as error:
            raise ShapeError(f"has no result: {str(error).lower()}") from None

    return derive(inputs[0].element, shape, kernel, *inputs)


class Cholesky(TFOp, name="tf.Cholesky"):
    def meaning(self, input: Tensor) -> Tensor:
        return _solved(np.linalg.cholesky, _squares(input), input)


class MatrixInverse(TFOp, name="tf.MatrixInverse"):
    adjoint: bool = False

    def meaning(self, input: Tensor) -> Tensor:
        return _solved(np.linalg.inv, _squares(input), input, adjoint=self.adjoint)


class MatrixSolve(TFOp, name="tf.MatrixSolve"):
    adjoint: bool = False

    def meaning(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        rank = (rhs if matrix.shape is None else matrix).rank
        matrix, rhs = matrix.with_rank(rank, "a matrix"), rhs.with_rank(rank, "a right-hand side")
        rows = same_shape([_squares(matrix)[:-1], matrix_dims(rhs)[:-1]], "the batches and rows of its operands") or ()
        return _solved(np.linalg.solve, (*rows, rhs.dims[-1]), matrix, rhs, adjoint=self.adjoint)


class MatrixTriangularSolve(TFOp, name="tf.MatrixTriangularSolve"):
    lower: bool = True
    adjoint: bool = False

    def meaning(self, matrix: Tensor, rhs: Tensor) -> Tensor:
        *batch, rows, columns = matrix_dims(rhs)
        rows = unify(_squares(matrix)[-1], rows, "the rows of its operands")
        shape = (*(broadcast_shapes(matrix.dims[:-2], tuple(batch)) or ()), rows, columns)
        triangle = derive(matrix.element, matrix.shape, np.tril if self.lower else np.triu, matrix)
        return _solved(np.linalg.solve, shape, triangle, rhs, adjoint=self.adjoint)


class Cross(TFOp, name="tf.Cross"):
    def meaning(self, a: Tensor, b: Tensor) -> Tensor:
        both = Tensor(a.element, same_shape([a.shape, b.shape]))
        length = unify(both.dims[both.axis(-1)], 3, "the last size and the length of a vector in space")
        return derive(a.element, (*both.dims[:-1], length), np.cross, a, b)


class Qr(TFOp, name="tf.Qr"):
    input: Value
    full_matrices: bool = False

    only_shapes = True

    def meaning(self, input: Tensor) -> Sequence[Tensor]:
        *batch, rows, columns = matrix_dims(input)
        inner = rows if self.full_matrices else minimum(rows, columns)
        return Tensor(input.element, (*batch, rows, inner)), Tensor(input.element, (*batch, inner, columns))

    def verify(self) -> None:
        checks.require_least_rank(self, "input", self.input, 2)
