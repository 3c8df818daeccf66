"""The step of the symmetric grid for each row of a matrix of weights."""

import irtool.lazy_numpy as np
from irtool.ir import Array

_LEAST_REACH = 5e-7
_OFF_GRID = 1e-3
"""In steps. Fake quantization and folding leave a weight nearer than this to its point."""
_GLANCE = 16
_CLIPS = (1.0, 0.93, 0.86, 0.79, 0.72, 0.64, 0.55, 0.45)
_CHUNK = 1 << 16


def reach(rows: Array) -> Array:
    """Each row's greatest magnitude."""
    return np.maximum(np.maximum(rows.max(1), -rows.min(1)), _LEAST_REACH)


def trained_steps(rows: Array, greatest: int) -> Array:
    """For each row that lies on a grid already, as after quantization-aware training, its step; else 0."""
    steps = np.zeros(len(rows), np.float32)
    if not is_on_a_grid(rows, greatest):
        return steps
    reaches, left = reach(rows), np.arange(len(rows))
    for count in range(greatest, 0, -1):
        fitting = left[_fits(rows[left, :_GLANCE], reaches[left] / count)]
        fitting = fitting[_fits(rows[fitting], reaches[fitting] / count)]
        steps[fitting] = reaches[fitting] / count
        left = left[steps[left] == 0]
    return steps


def is_on_a_grid(rows: Array, greatest: int) -> bool:
    """Judged by a few rows."""
    few = rows[:: max(len(rows) // 8, 1)]
    reaches = reach(few)
    few, reaches = few[reaches > _LEAST_REACH, :256], reaches[reaches > _LEAST_REACH]
    return bool(_fits(few, reaches / np.arange(1, greatest + 1, dtype=np.float32)[:, None]).any())


def _fits(rows: Array, steps: Array) -> Array:
    points = rows / steps[..., None]
    return np.abs(points - np.rint(points)).max(-1, initial=0) < _OFF_GRID


def clipping_steps(rows: Array, bounds: tuple[int, int], importance: Array | None) -> Array:
    """The steps with the least squared error. The rows of `importance` weigh the elements, and repeat."""
    least, greatest = bounds
    full = np.maximum(np.maximum(rows.max(1) / greatest, rows.min(1) / least), _LEAST_REACH / greatest)
    period = 1 if importance is None else len(importance)
    best, size = full.copy(), period * max(_CHUNK // (period * rows.shape[1]), 1)
    for start in range(0, len(rows), size):
        points = rows[start : start + size] / full[start : start + size, None]
        losses = []
        for clip in _CLIPS:
            errors = np.square(np.clip(np.rint(points / clip), least, greatest) * clip - points)
            if importance is not None:
                errors = (errors.reshape(-1, *importance.shape) * importance).reshape(errors.shape)
            losses.append(errors @ np.ones(errors.shape[1], np.float32))
        best[start : start + size] *= np.array(_CLIPS, np.float32)[np.argmin(losses, 0)]
    return best
