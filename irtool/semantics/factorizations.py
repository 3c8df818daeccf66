"""Factorizations of matrices, and linear systems. The last two axes hold the matrices, and kernels work in doubles."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, ComplexType, Type, i32
from irtool.semantics.elementwise import same_shape
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, spell
from irtool.symbolic import Dim, NotKnown, minimum


def _matrices(x: Tensor) -> tuple[Dims, Dim, Dim]:
    if x.rank < 2:
        raise ShapeError(f"needs matrices, but has the shape {spell(x.shape)}")
    return x.dims[:-2], x.dims[-2], x.dims[-1]


def _squares(x: Tensor) -> tuple[Dims, Dim]:
    batch, rows, columns = _matrices(x)
    return batch, unify(rows, columns, "the numbers of rows and columns")


def _real(element: Type) -> Type:
    return element.part if isinstance(element, ComplexType) else element


def _derive_all(
    results: Sequence[tuple[Type, Dims]], kernel: Callable[..., Sequence[Any]], *inputs: Tensor
) -> list[Tensor]:
    """`kernel` gives all the results at once. It gets copies, which it may overwrite."""

    @cache
    def once() -> Sequence[Any]:
        try:
            return kernel(*(x.data.astype(complex if isinstance(x.element, ComplexType) else float) for x in inputs))
        except np.linalg.LinAlgError as error:
            raise NotKnown(f"its matrix has no such factors ({str(error).lower()})") from None

    return [derive(*result, lambda *_, i=i: once()[i], *inputs) for i, result in enumerate(results)]


def cholesky(a: Tensor, lower: bool) -> Tensor:
    """Only one triangle is read, and the other becomes zero. A matrix that is not positive definite gives NaNs."""
    batch, size = _squares(a)

    def kernel(array: Array) -> Sequence[Array]:
        factor = np.tril(array if lower else array.mT)
        for j in range(factor.shape[-1]):
            factor[..., j:, j] -= (factor[..., j:, :j] @ factor[..., j, :j, None].conj())[..., 0]
            factor[..., j:, j] /= np.sqrt(factor[..., j, j, None].real)
        factor[np.isnan(factor).any((-1, -2))] = np.nan
        return [factor if lower else factor.mT]

    return _derive_all([(a.element, (*batch, size, size))], kernel, a)[0]


def solve_triangular(
    a: Tensor, b: Tensor, *, left: bool, lower: bool, unit_diagonal: bool, transpose: bool, conjugate: bool
) -> Tensor:
    """The x of `a @ x = b`, or of `x @ a = b` unless `left`. Only one triangle of `a` is read."""
    (batch, size), (other_batch, rows, columns) = _squares(a), _matrices(b)
    same_shape([batch, other_batch], "the batches of its operands")
    unify(size, rows if left else columns, "the sizes that its operands share")

    def kernel(matrix: Array, given: Array) -> Sequence[Array]:
        flips = transpose == left
        matrix, x = matrix.mT if flips else matrix, given if left else given.mT
        matrix = matrix.conj() if conjugate else matrix
        if lower == flips:  # from the last row up
            matrix, x = matrix[..., ::-1, ::-1], x[..., ::-1, :]
        for i in range(x.shape[-2]):
            x[..., i, :] -= (matrix[..., i, None, :i] @ x[..., :i, :])[..., 0, :]
            if not unit_diagonal:
                x[..., i, :] /= matrix[..., i, i, None]
        return [given]

    return _derive_all([(b.element, b.dims)], kernel, a, b)[0]


def lu(a: Tensor) -> list[Tensor]:
    """Both triangles in one matrix, and the row, counted from 1, that each row was swapped with."""
    batch, rows, columns = _matrices(a)

    def kernel(array: Array) -> Sequence[Array]:
        pivots = np.zeros((*array.shape[:-2], min(array.shape[-2:])), int)
        for at in np.ndindex(array.shape[:-2]):
            matrix = array[at]
            for j in range(pivots.shape[-1]):
                pivots[at][j] = best = j + int(np.argmax(abs(matrix[j:, j].real) + abs(matrix[j:, j].imag)))
                matrix[[j, best]] = matrix[[best, j]]
                matrix[j + 1 :, j] /= matrix[j, j] or 1
                matrix[j + 1 :, j + 1 :] -= np.outer(matrix[j + 1 :, j], matrix[j, j + 1 :])
        return array, pivots + 1

    return _derive_all([(a.element, a.dims), (i32, (*batch, minimum(rows, columns)))], kernel, a)


def householder_qr(a: Tensor) -> list[Tensor]:
    """R with the reflectors below it, and the reflectors' scales."""
    batch, rows, columns = _matrices(a)

    def kernel(array: Array) -> Sequence[Array]:
        packed, scales = np.linalg.qr(array, "raw")
        return packed.mT, scales

    return _derive_all([(a.element, a.dims), (a.element, (*batch, minimum(rows, columns)))], kernel, a)


def householder_product(a: Tensor, scales: Tensor) -> Tensor:
    """The first columns of the Q that `householder_qr` describes."""
    same_shape([_matrices(a)[0], scales.dims[:-1]], "the batches of its operands")

    def kernel(packed: Array, factors: Array) -> Sequence[Array]:
        q = identity = np.eye(*packed.shape[-2:])
        reflectors = np.tril(packed, -1) + identity
        for j in reversed(range(min(factors.shape[-1], packed.shape[-1]))):
            vector = reflectors[..., j, None]
            q = q - factors[..., j, None, None] * vector * (vector.conj().mT @ q)
        return [np.broadcast_to(q, packed.shape)]

    return _derive_all([(a.element, a.dims)], kernel, a, scales)[0]


def hermitian_eigensystem(a: Tensor, lower: bool) -> list[Tensor]:
    """The eigenvectors as columns, and the eigenvalues from the least up."""
    batch, size = _squares(a)
    results = [(a.element, a.dims), (_real(a.element), (*batch, size))]
    return _derive_all(results, lambda array: np.linalg.eigh(array, "L" if lower else "U")[::-1], a)


def eigensystem(a: Tensor) -> list[Tensor]:
    """The eigenvalues, then the left and the right eigenvectors as columns of length 1."""
    (batch, size), element = _squares(a), ComplexType(_real(a.element))

    def kernel(array: Array) -> Sequence[Array]:
        values, right = np.linalg.eig(array)
        left = np.linalg.pinv(right).conj().mT
        return values, left / np.linalg.norm(left, axis=-2, keepdims=True), right

    return _derive_all([(element, (*batch, size)), (element, a.dims), (element, a.dims)], kernel, a)


def svd(a: Tensor, full: bool) -> list[Tensor]:
    """U, the singular values from the greatest down, and the adjoint of V."""
    batch, rows, columns = _matrices(a)
    rank = minimum(rows, columns)
    results = [
        (a.element, (*batch, rows, rows if full else rank)),
        (_real(a.element), (*batch, rank)),
        (a.element, (*batch, columns if full else rank, columns)),
    ]
    return _derive_all(results, lambda array: np.linalg.svd(array, full), a)


def solve_tridiagonal(below: Tensor, diagonal: Tensor, above: Tensor, b: Tensor) -> Tensor:
    """Each diagonal has an entry for each row, so the first of `below` and the last of `above` are not read."""
    same_shape([below.shape, diagonal.shape, above.shape, (*_matrices(b)[0], b.dims[-2])], "the diagonals and the rows")

    def kernel(*arrays: Array) -> Sequence[Array]:
        bands = (np.eye(arrays[0].shape[-1], k=k, dtype=bool) for k in (-1, 0, 1))
        matrix = np.select(list(bands), [each[..., None] for each in arrays[:3]])
        return [np.linalg.solve(matrix, arrays[3])]

    return _derive_all([(b.element, b.dims)], kernel, below, diagonal, above, b)[0]
