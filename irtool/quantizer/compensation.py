"""Error-compensating rounding: each column's error is made up for by the columns that are rounded after it.

This is GPTQ (Frantar et al., 2022) in the form that needs no inverse. If the inputs' covariance is U D U^T, with U unit
upper triangular, then rounding column k with the errors so far times U[:k, k] added leaves only D to weigh the errors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import irtool.lazy_numpy as np
from irtool.ir import Array

_PANEL = 16
_DAMPING = 0.01
_DOUBT = 0.3
"""How far to distrust the correlations of as many inputs as they have elements."""


@dataclass(frozen=True)
class Feedback:
    """For runs of columns that are equally long, and are rounded side by side."""

    columns: Array
    """[run, k], in the order of their rounding: those whose inputs vary most go first, while others can make up."""
    shares: Array
    """[run, k, j]: how much of the error of the j-th is added to the k-th."""


def feedbacks(inputs: Array, span: int, own_weight: float = 0) -> list[Feedback]:
    """For inputs in rows. A run has at most `span` columns, since the work grows with its cube.

    `own_weight` says how much the errors count in themselves, as those of a table that is looked up too do.
    """
    depth = inputs.shape[1]
    length = -(-depth // -(-depth // span))
    whole = depth - depth % length
    parts = [(0, inputs[:, :whole], length), (whole, inputs[:, whole:], depth - whole)]
    return [_feedback(part.reshape(len(part), -1, size), start, own_weight) for start, part, size in parts if size]


def _feedback(inputs: Array, start: int, own_weight: float) -> Feedback:
    count, runs, length = inputs.shape
    if not 1e-12 < (greatest := max(inputs.max(), -inputs.min())) < 1e12:  # their squares must fit f32
        inputs = inputs / max(greatest, 1e-37)
    lower, order = np.empty((runs, length, length), np.float32), np.empty((runs, length), np.intp)
    for run in range(runs):
        covariance = inputs[:, run].T @ inputs[:, run]
        variances = covariance.diagonal().astype(np.float64)
        damping = _DAMPING * variances.mean() + own_weight * np.median(variances) + 1e-30
        covariance[np.diag_indices(length)] += damping + _DOUBT * length / count * variances
        order[run] = rising = np.argsort(variances, kind="stable")
        factor = np.linalg.cholesky(covariance.take(rising, 0).take(rising, 1))
        lower[run] = (factor / factor.diagonal())[::-1, ::-1].T
    return Feedback(order[:, ::-1] + start + length * np.arange(runs)[:, None], lower)


def compensated(matrix: Array, found: list[Feedback], nearest: Callable[[Array, Array], Array]) -> Array:
    """`matrix` rounded. `nearest` gives the representable numbers nearest to some for each of several columns."""
    columns = _transposed(matrix)
    for feedback in found:
        errors, shares = columns[feedback.columns], feedback.shares
        for start in range(0, errors.shape[1], _PANEL):
            panel = slice(start, start + _PANEL)
            wanted = errors[:, panel] + shares[:, panel, :start] @ errors[:, :start]
            for at, chosen in enumerate(feedback.columns.T[panel], start):
                owed = shares[:, at, None, start:at] @ errors[:, start:at]
                columns[chosen] = rounded = nearest(wanted[:, at - start] + owed[:, 0], chosen)
                errors[:, at] -= rounded
    return _transposed(columns)


def _transposed(matrix: Array) -> Array:
    """In strips, which stay in the cache."""
    result = np.empty(matrix.shape[::-1], np.float32)
    for start in range(0, len(matrix), 64):
        result[:, start : start + 64] = matrix[start : start + 64].T
    return result
