"""The LAPACK routines that JAX calls for linear algebra on a CPU. Most end with a status, which is 0 for success."""

from collections.abc import Callable, Sequence

import irtool.lazy_numpy as np
from irtool.dialects.hlo.custom_calls import CustomCall, Target, target
from irtool.ir import Array, ComplexType, i32
from irtool.semantics import Tensor, factorizations
from irtool.semantics.elementwise import filled_like, part_of_complex
from irtool.semantics.tensor import derive
from irtool.symbolic import NotKnown


def _routine(real: str, complex: str = "", operands: int = 1) -> Callable[[Target], Target]:
    names = [f"s{real}", f"d{real}", f"c{complex or real}", f"z{complex or real}"]
    return target(*(f"lapack_{name}_ffi" for name in names), operands=operands)


def _is(call: CustomCall, option: str, letter: str) -> bool:
    return call.number(option) == ord(letter)


def _success(a: Tensor) -> Tensor:
    return filled_like(Tensor(i32, a.dims[:-2]), 0)


def _first_bad_pivot(factor: Tensor) -> Tensor:
    """Counted from 1."""

    def kernel(array: Array) -> Array:
        is_bad = ~(abs(np.diagonal(array, 0, -2, -1)) > 0)
        return np.where(is_bad.any(-1), (~is_bad).cumprod(-1).sum(-1) + 1, 0)

    return derive(i32, factor.dims[:-2], kernel, factor)


@_routine("potrf")
def _cholesky(call: CustomCall, a: Tensor) -> Sequence[Tensor]:
    """The other triangle stays as it was."""
    lower = _is(call, "uplo", "L")

    def kernel(factor: Array, given: Array) -> Array:
        return factor + (np.triu(given, 1) if lower else np.tril(given, -1))

    factor = factorizations.cholesky(a, lower)
    return derive(a.element, factor.shape, kernel, factor, a), _first_bad_pivot(factor)


@_routine("getrf")
def _lu(call: CustomCall, a: Tensor) -> Sequence[Tensor]:
    factors, pivots = factorizations.lu(a)
    return factors, pivots, _first_bad_pivot(factors)


@_routine("trsm", operands=2)
def _solve_triangular(call: CustomCall, a: Tensor, b: Tensor) -> Tensor:
    return factorizations.solve_triangular(
        a,
        b,
        left=_is(call, "side", "L"),
        lower=_is(call, "uplo", "L"),
        unit_diagonal=_is(call, "diag", "U"),
        transpose=not _is(call, "trans_x", "N"),
        conjugate=_is(call, "trans_x", "C"),
    )


@_routine("gtsv", operands=4)
def _solve_tridiagonal(call: CustomCall, *operands: Tensor) -> Sequence[Tensor]:
    if any(result.uses for result in call.results[:3]):
        raise NotKnown("irtool does not compute what the routine leaves in the diagonals")
    return *operands[:3], factorizations.solve_tridiagonal(*operands), _success(operands[3])


@_routine("geqrf")
def _qr(call: CustomCall, a: Tensor) -> Sequence[Tensor]:
    return factorizations.householder_qr(a)


@_routine("orgqr", "ungqr", operands=2)
def _q_of_qr(call: CustomCall, a: Tensor, scales: Tensor) -> Tensor:
    return factorizations.householder_product(a, scales)


@_routine("syevd", "heevd")
def _hermitian_eigensystem(call: CustomCall, a: Tensor) -> Sequence[Tensor]:
    return *factorizations.hermitian_eigensystem(a, _is(call, "uplo", "L")), _success(a)


@_routine("geev")
def _eigensystem(call: CustomCall, a: Tensor) -> Sequence[Tensor]:
    values, *vectors = factorizations.eigensystem(a)
    if isinstance(a.element, ComplexType):
        return values, *vectors, _success(a)
    return part_of_complex(np.real, values), part_of_complex(np.imag, values), *vectors, _success(a)


@_routine("gesdd")
@_routine("gesvd")
def _svd(call: CustomCall, a: Tensor) -> Sequence[Tensor]:
    """Where no vectors are asked for, their results are only room to work in."""
    is_full = _is(call, "mode", "A")
    left, values, right = factorizations.svd(a, is_full)
    if _is(call, "mode", "N"):
        left, right = (
            filled_like(Tensor(a.element, [size or 0 for size in type.shape or ()]), 0)
            for type in call.result_types[2:4]
        )
    return a, values, left, right, _success(a)
