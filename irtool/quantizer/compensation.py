"""Error-compensating rounding: each column's error is made up for by the columns that are rounded after it.

This is GPTQ (Frantar et al., 2022) in the form that needs no inverse. If the inputs' covariance is U D U^T, with U unit
upper triangular, then rounding column k with the errors so far times U[:k, k] added leaves only D to weigh the errors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import irtool.lazy_numpy as np
from irtool.ir import Array

_PANEL = 48
_DAMPING = 0.01
_DOUBT = 0.3
"""How far to distrust the correlations of as many inputs as they have elements."""


@dataclass(frozen=True)
class Feedback:
    columns: Array
    """In the order of their rounding: those whose inputs vary most go first, while others can make up for them."""
    shares: Array
    """[k, j]: how much of the error of the j-th is added to the k-th."""


def feedbacks(inputs: Array, span: int, own_weight: float = 0) -> list[Feedback]:
    """For inputs in rows, with one for each run of at most `span` columns, since the work grows with its cube.

    `own_weight` says how much the errors count in themselves, as those of a table that is looked up too do.
    """
    found = []
    for run in np.array_split(np.arange(inputs.shape[1]), -(-inputs.shape[1] // span)):
        part = inputs[:, run[0] : run[-1] + 1]
        part = part / max(float(np.abs(part).max()), 1e-30)
        covariance = (part.T @ part).astype(np.float64)
        variances = covariance.diagonal().copy()
        damping = _DAMPING * variances.mean() + own_weight * np.median(variances) + 1e-12
        covariance[np.diag_indices(len(run))] += damping + _DOUBT * len(run) / len(part) * variances
        rising = np.argsort(variances, kind="stable")
        lower = np.linalg.cholesky(covariance[rising][:, rising])
        shares = (lower / lower.diagonal())[::-1, ::-1].T
        found.append(Feedback(run[rising[::-1]], np.ascontiguousarray(shares, np.float32)))
    return found


def compensated(matrix: Array, runs: list[Feedback], nearest: Callable[[Array, int], Array]) -> Array:
    """`matrix` rounded. `nearest` gives the representable numbers nearest to some for a column."""
    columns = np.array(matrix.T, np.float32, order="C")
    for run in runs:
        errors = columns[run.columns]
        for start in range(0, len(errors), _PANEL):
            wanted = errors[start : start + _PANEL] + run.shares[start : start + _PANEL, :start] @ errors[:start]
            for at, column in enumerate(run.columns[start : start + _PANEL].tolist(), start):
                columns[column] = nearest(wanted[at - start] + run.shares[at, start:at] @ errors[start:at], column)
                errors[at] -= columns[column]
    return columns.T
