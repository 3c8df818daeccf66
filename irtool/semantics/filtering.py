"""Resizing in which a new pixel is a weighted sum of the old ones within some reach."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.tensor import ShapeError, affordable

Taps: TypeAlias = "tuple[Array, Array]"
"""For each new pixel along an axis, a row of old ones and a row of their weights."""


def area_taps(old: int, new: int, align_corners: bool) -> Taps:
    """An old pixel weighs as much as the new one covers of it. Past the end, the last one repeats."""
    inset = align_corners and new > 1
    width = np.float32(old - inset) / np.float32(new - inset)
    edges = np.arange(new + 1, dtype=np.float32)[:, None] * width
    sources = _runs(np.floor(edges[:-1]), np.ceil(edges[1:]) - 1)
    covered = np.maximum(np.minimum(sources + 1, edges[1:]) - np.maximum(sources, edges[:-1]), 0)
    return _spare_unweighted(np.minimum(sources, old - 1), covered / width)


def filter_taps(old: int, new: int, scale: Any, shift: Any, name: str, antialias: bool) -> Taps:
    """With `antialias`, the filter widens as the image shrinks. A pixel whose centre lies outside the image is 0."""
    if not 0 < scale < np.inf or not np.isfinite(shift):
        raise ShapeError(f"needs a positive scale and a finite translation, but has {scale:g} and {shift:g}")
    (radius, weigh), step = FILTERS[name], np.float32(1) / np.float32(scale)
    spread = max(step, np.float32(1)) if antialias else np.float32(1)
    centres = (np.arange(new, dtype=np.float32)[:, None] + 0.5) * step - step * np.float32(shift)
    first = np.clip(np.ceil(centres - radius * spread - 0.5), 0, old - 1)
    last = np.clip(np.floor(centres + radius * spread - 0.5), 0, old - 1)
    sources = _runs(first, last)
    distances = np.abs((sources.astype(np.float32) + 0.5 - centres) * (1 / spread))
    weights = np.where((sources <= last) & (centres >= 0) & (centres <= old), weigh(distances), 0)
    total = weights.sum(1, keepdims=True)
    return _spare_unweighted(np.minimum(sources, old - 1), weights / np.where(total == 0, 1, total))


def _runs(first: Array, last: Array) -> Any:
    """Rows that count up from `first`, each as long as the longest must be to reach `last`."""
    _, length = affordable((len(first), max(int((last - first).max()), 0) + 1))
    return first.astype(int) + np.arange(length)


def _spare_unweighted(sources: Array, weights: Array) -> Taps:
    """A tap that only fills its row reads the row's first pixel, so that it brings in no infinity from elsewhere."""
    return np.where(weights == 0, sources[:, :1], sources), weights.astype(np.float32)


def _lanczos(radius: int, d: Array) -> Any:
    return np.where(d > radius, 0, np.sinc(d) * np.sinc(d / radius))


def _cubic(b: float, c: float, d: Array) -> Any:
    """Mitchell and Netravali's family."""
    near = np.polyval([12 - 9 * b - 6 * c, 12 * b + 6 * c - 18, 0, 6 - 2 * b], d)
    far = np.polyval([-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c], d)
    return np.where(d < 1, near, np.where(d < 2, far, 0)) / 6


FILTERS: dict[str, tuple[float, Callable[[Array], Any]]] = {
    "box": (1, lambda d: (np.sign(0.5 - d) + 1) / 2),
    "gaussian": (1.5, lambda d: np.where(d < 1.5, np.exp(-2 * d * d), 0)),
    "keyscubic": (2, partial(_cubic, 0, 1 / 2)),
    "mitchellcubic": (2, partial(_cubic, 1 / 3, 1 / 3)),
    "triangle": (1, lambda d: np.maximum(1 - d, 0)),
    **{f"lanczos{radius}": (radius, partial(_lanczos, radius)) for radius in (1, 3, 5)},
}
"""Each filter's radius, and its weight at a distance."""
