"""Choosing among boxes that overlap."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, i32
from irtool.semantics.ledger import unify
from irtool.semantics.tensor import Kernel, Tensor, as_sizes
from irtool.symbolic import unknown


def non_max_suppression(
    boxes: Tensor, scores: Tensor, limit: Tensor, *thresholds: Tensor, pad: bool, exceeds: Kernel
) -> tuple[Tensor, Tensor, Tensor]:
    """The indices and scores of the boxes chosen, best first, and their number. `pad` fills up to `limit` with zeros.

    `thresholds` are the overlap, the score to beat, and optionally the sigma by which overlaps lower a score.
    A box is dropped where `exceeds(its overlap with a chosen one, that threshold, sigma)`.
    """
    count, corners = boxes.with_rank(2, "boxes").dims
    unify(corners, 4, "the last size of the boxes and 4")
    unify(count, scores.with_rank(1, "scores").size, "the numbers of boxes and scores")
    (most,) = as_sizes(limit.with_rank(0, "a largest output size").elements())
    thresholds = tuple(each.with_rank(0, "each threshold") for each in thresholds)
    if not isinstance(most, int) or not all(each.is_concrete for each in (boxes, scores, *thresholds)):
        shape = [most if pad else unknown()]
        return Tensor(i32, shape), Tensor(scores.element, shape), Tensor(i32, ())
    with np.errstate(all="ignore"):
        chosen = _choose(boxes.data, scores.data, most, exceeds, *(each.item() for each in thresholds))

    def listed(values: Any, like: Any) -> Tensor:
        size = most if pad else len(chosen)
        return Tensor(like, [size], lambda: np.pad(np.array([*values], like.dtype), (0, size - len(chosen))))

    return listed(chosen, i32), listed(chosen.values(), scores.element), Tensor.of(len(chosen), i32)


def _choose(
    boxes: Array, scores: Array, most: int, exceeds: Kernel, overlap: float, least_score: float, sigma: float = 0
) -> dict[int, Any]:
    corners, scores = boxes.astype(np.float32).reshape(-1, 2, 2), scores.astype(np.float32)
    low, high = corners.min(1), corners.max(1)
    areas = (high - low).prod(1)
    chosen: dict[int, Any] = {}
    alive = scores > least_score
    while len(chosen) < most and alive.any():
        best = int(np.where(alive, scores, -np.inf).argmax())
        chosen[best], alive[best] = scores[best], False
        shared = np.maximum(np.minimum(high, high[best]) - np.maximum(low, low[best]), 0).prod(1)
        overlaps = np.where(shared > 0, shared / (areas + areas[best] - shared), 0)
        if sigma > 0:
            scores = scores * np.exp(-0.5 / sigma * overlaps * overlaps)
        alive &= (scores > least_score) & ~exceeds(overlaps, overlap, sigma)
    return chosen
