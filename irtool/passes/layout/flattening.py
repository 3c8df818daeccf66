"""A tensor that is flattened for fully connected layers may come in any layout, if their weights are reordered."""

import math
from dataclasses import dataclass
from typing import Any, Self

from irtool.dialects import tfl
from irtool.dialects.permutation import Order, can_rearrange
from irtool.ir import DenseElements, Op, Value, insert_before, replace
from irtool.rewrite import contents


@dataclass(frozen=True)
class Flattening:
    reshape: tfl.Reshape
    kept: int
    """How many leading axes it leaves out of the rows."""
    row: tuple[int, ...]
    """The sizes of the others."""

    @classmethod
    def of(cls, op: Op) -> Self | None:
        if not isinstance(op, tfl.Reshape) or not op.type.shape or not (shape := op.input.type.shape):
            return None
        if not (depth := op.type.shape[-1]) or not all(_weighs_columns(user, op, depth) for user in op.uses):
            return None
        for kept in reversed(range(len(shape) - 1)):
            if math.prod(row := tuple(size or 0 for size in shape[kept:])) == depth and depth not in row:
                return cls(op, kept, row) if getattr(op.type.element, "axis", None) is None else None
        return None

    def allows(self, order: Order) -> bool:
        return order[: self.kept] == tuple(range(self.kept))

    def reorder_weights(self, order: Order) -> None:
        """Make up for an input that was permuted by `order`."""
        for layer in self.reshape.users:
            assert isinstance(layer, tfl.FullyConnected)
            stored: Any = _stored(layer.filter)
            rows = stored.contents.reshape(-1, *self.row).transpose(0, *(1 + a - self.kept for a in order[self.kept :]))
            elements = DenseElements(stored.value.type, rows.reshape(stored.type.shape))
            weights = replace(stored, value=elements).typed(stored.type)
            if isinstance(layer.filter, tfl.Dequantize):
                weights = replace(layer.filter, input=weights).typed(layer.filter.type)
            layer.filter = insert_before(layer, weights)


def _stored(weights: Value) -> Value:
    return weights.input if isinstance(weights, tfl.Dequantize) else weights


def _weighs_columns(op: Op, x: Value, depth: int) -> bool:
    """Whether `op` only multiplies `x` by constant weights, whose columns share their scales and serve it alone."""
    if not isinstance(op, tfl.FullyConnected) or op.weights_format != "DEFAULT" or x in op.operands[1:]:
        return False
    stored = _stored(op.filter)
    if (array := contents(stored)) is None or not (stored.has_one_use and op.filter.has_one_use):
        return False
    return array.shape[1:] == (depth,) and can_rearrange(stored.type) and not getattr(stored.type.element, "axis", 0)
