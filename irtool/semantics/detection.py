"""The last step of a single-shot detector: from offsets against anchors to the best boxes of each class."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, f32
from irtool.records import record
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import ShapeError, Tensor, affordable


@record
class Detector:
    num_classes: int
    max_detections: int
    max_classes_per_detection: int
    nms_score_threshold: float
    nms_iou_threshold: float
    y_scale: float
    x_scale: float
    h_scale: float
    w_scale: float
    detections_per_class: int = 100
    use_regular_nms: bool = False

    @staticmethod
    def of(options: Mapping[str, Any]) -> "Detector":
        given = {each.name: options.get(each.name, each.default) for each in fields(Detector)}
        for name in (name for name, value in given.items() if value is MISSING or not isinstance(value, int | float)):
            raise ShapeError(f"needs a number as its option '{name}'")
        made = Detector(**{each.name: each.type(given[each.name]) for each in fields(Detector)})  # type: ignore[operator]
        if (
            min(made.num_classes, made.max_classes_per_detection, made.detections_per_class, made.max_detections + 1)
            < 1
        ):
            raise ShapeError("needs positive numbers of classes and detections")
        if not 0 < made.nms_iou_threshold <= 1:
            raise ShapeError("needs an 'nms_iou_threshold' above 0 and up to 1")
        return made

    def __call__(self, offsets: Tensor, scores: Tensor, anchors: Tensor) -> list[Tensor]:
        """The boxes, their classes, their scores, and their number. The slots past that number hold zeros."""
        images, count, width = offsets.with_rank(3, "boxes").dims
        batch, scored, columns = scores.with_rank(3, "scores").dims
        unify(unify(images, batch, "the batches of boxes and scores"), 1, "its batch and 1")
        anchored, corners = anchors.with_rank(2, "anchors").dims
        unify(unify(count, scored, "the numbers of boxes and scores"), anchored, "the numbers of boxes and anchors")
        unify(corners, 4, "the last size of the anchors and 4")
        if isinstance(width, int) and width < 4:
            raise ShapeError(f"needs at least 4 numbers for each box, but has {width}")
        if isinstance(columns, int) and columns - self.num_classes not in (0, 1):
            raise ShapeError(f"needs scores for {self.num_classes} classes and maybe a background, but has {columns}")
        slots = self.max_detections * self.max_classes_per_detection
        shapes = [(1, slots, 4), (1, slots), (1, slots), (1,)]
        if not all(each.is_concrete for each in (offsets, scores, anchors)):
            return [Tensor(f32, shape) for shape in shapes]

        @cache
        def results() -> list[Array]:
            arrays = [np.zeros(affordable(shape), np.float32) for shape in shapes]
            boxes, by_class = self._decoded(offsets.data[0], anchors.data), scores.data[0, :, -self.num_classes :]
            found, arrays[3][0] = (self._by_class if self.use_regular_nms else self._by_box)(boxes, by_class)
            for slot, (box, label) in found.items():
                arrays[0][0, slot], arrays[1][0, slot], arrays[2][0, slot] = boxes[box], label, by_class[box, label]
            return arrays

        return [Tensor(f32, shape, lambda at=at: results()[at]) for at, shape in enumerate(shapes)]  # type: ignore[misc]

    def _decoded(self, offsets: Array, anchors: Array) -> Any:
        """The least and greatest y and x of each box."""
        steps = offsets[:, :4].astype(float) / np.array([self.y_scale, self.x_scale, self.h_scale, self.w_scale], "f")
        centers = (steps[:, :2] * anchors[:, 2:] + anchors[:, :2]).astype(np.float32)
        halves = (0.5 * np.exp(steps[:, 2:]) * anchors[:, 2:]).astype(np.float32)
        if (halves < 0).any():
            raise ShapeError("needs anchors whose heights and widths are not negative")
        return np.concatenate([centers - halves, centers + halves], 1)

    def _by_box(self, boxes: Array, scores: Array) -> tuple[dict[int, tuple[int, int]], int]:
        """Boxes compete by their best class, and each winner lists its best few."""
        chosen, each = self._suppress(boxes, scores.max(1), self.max_detections), self.max_classes_per_detection
        ranked = (np.argsort(-scores[box], kind="stable")[:each].tolist() for box in chosen)
        slots = {
            at * each + rank: (chosen[at], label) for at, row in enumerate(ranked) for rank, label in enumerate(row)
        }
        return slots, len(chosen)

    def _by_class(self, boxes: Array, scores: Array) -> tuple[dict[int, tuple[int, int]], int]:
        """Boxes compete within each class, and the best of all winners are kept."""
        winners = [
            (box, label)
            for label in range(self.num_classes)
            for box in self._suppress(boxes, scores[:, label], self.detections_per_class)
        ]
        best = sorted(winners, key=lambda pair: -scores[pair])[: self.max_detections]
        return dict(enumerate(best)), len(best)

    def _suppress(self, boxes: Array, scores: Array, most: int) -> list[int]:
        waiting = np.flatnonzero(scores >= np.float32(self.nms_score_threshold))
        waiting, chosen = waiting[np.argsort(-scores[waiting], kind="stable")], list[int]()
        low, high = boxes[:, :2], boxes[:, 2:]
        areas = (high - low).prod(1)
        while len(waiting) and len(chosen) < most:
            chosen.append(best := int(waiting[0]))
            rest = waiting[1:]
            shared = np.maximum(np.minimum(high[rest], high[best]) - np.maximum(low[rest], low[best]), 0).prod(1)
            waiting = rest[~(shared / (areas[rest] + areas[best] - shared) > np.float32(self.nms_iou_threshold))]
        return chosen
