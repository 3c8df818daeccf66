"""Choosing among boxes that overlap."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, f32, i32
from irtool.semantics.operands import scalar
from irtool.semantics.requirements import require_one_of, unify
from irtool.semantics.tensor import Kernel, Tensor, affordable, as_sizes, derive
from irtool.symbolic import minimum, unknown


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


def combined_suppression(
    boxes: Tensor, scores: Tensor, per_class: Tensor, total: Tensor, *thresholds: Tensor, pad_per_class: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each image the best that its classes keep, and then zeros: boxes, scores, classes and their number."""
    *leading, versions, corners = boxes.with_rank(4, "boxes").dims
    *scored, classes = scores.with_rank(3, "scores").dims
    batch, _ = (unify(a, b, "the numbers of boxes and scores") for a, b in zip(leading, scored, strict=True))
    unify(corners, 4, "the last size of the boxes and 4")
    require_one_of(versions, classes, 1)
    most, kept = as_sizes(scalar(each, "a largest output size") for each in (per_class, total))
    kept = minimum(kept, most * classes) if pad_per_class else kept

    def detections(places: Array, values: Array, limit: Array, _: Array, overlap: Array, least: Array) -> Array:
        """A row for each: the corners, the score, the class and a 1."""
        table = np.zeros(affordable((batch, kept, 7)), np.float32)
        for image, rows in enumerate(table):
            found = []
            for label in range(values.shape[2]):
                own = places[image, :, label % places.shape[2]]
                chosen = _choose(own, values[image, :, label], limit.item(), _is_above, overlap.item(), least.item())
                found += [(*own[index], score, label, 1) for index, score in chosen.items()]
            best = sorted(found, key=lambda row: -row[4])[: len(rows)]
            rows[: len(best)] = np.reshape(best, (-1, 7))
        return table

    table = derive(f32, (batch, kept, 7), detections, boxes, scores, per_class, total, *thresholds)
    return (
        derive(f32, (batch, kept, 4), lambda rows: rows[..., :4], table),
        derive(f32, (batch, kept), lambda rows: rows[..., 4], table),
        derive(f32, (batch, kept), lambda rows: rows[..., 5], table),
        derive(i32, (batch,), lambda rows: rows[..., 6].sum(-1), table),
    )


def _is_above(overlaps: Array, threshold: float, sigma: float) -> Any:
    return overlaps > threshold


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
