"""The questions that the rules on hlo ops ask."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, IRError, Op, Value, shapes_compatible, verify
from irtool.ir.elements import compact
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.semantics import Dims, ShapeError, Tensor, TensorOp
from irtool.semantics.window import Padding, Window
from irtool.symbolic import Dim, NotKnown, provably_le

_MOST_STEPS = 6
"""How far back from a value to look for the constants that it is computed from."""


def dims(value: Value) -> Dims:
    """The sizes of a ranked value, with an unknown of its own for each `?`."""
    return Tensor.of_type(value.type).dims


def has_quantized(op: Op) -> bool:
    return any(map(is_quantized, (*op.operand_types, *op.result_types)))


def constant_pattern(value: Value) -> Array | None:
    """An array of the value's rank that broadcasts to it, if a few hlo ops compute it from constants."""
    try:
        if isinstance(value, hlo.BroadcastInDim | hlo.DynamicBroadcastInDim) and value.type.rank is not None:
            axes = value.broadcast_dimensions
            added = [axis for axis in range(value.type.rank) if axis not in axes]
            return np.expand_dims(compact(_evaluated(value.operand).data).transpose(np.argsort(axes)), added)
        return compact(_evaluated(value).data)
    except (NotKnown, ShapeError):
        return None


def _evaluated(value: Value, steps: int = _MOST_STEPS) -> Tensor:
    if is_quantized(value.type) or not provably_le(value.type.size or 0, MAX_RUN_ELEMENTS):
        raise NotKnown("it is no plain constant")
    if isinstance(value, hlo.Computes) and steps:
        return value.evaluate([_evaluated(operand, steps - 1) for operand in value.operands])[0]
    if not (tensor := Tensor.of_value(value)).is_concrete:
        raise NotKnown("it depends on data")
    return tensor


def implicit_padding(window: Window, sizes: Sequence[Dim], extent: Sequence[Dim]) -> Padding | None:
    """VALID or SAME, if one of them provably puts the windows where `window` does."""

    def placement(window: Window) -> object:
        return [low for low, _ in window.edges(sizes, extent)], window.output(sizes, extent)

    for padding in (Padding.VALID, Padding.SAME):
        try:
            if placement(Window(window.strides, padding, window.dilations)) == placement(window):
                return padding
        except ShapeError:
            continue
    return None


def is_sound(value: Value) -> bool:
    """Whether each pending op that `value` needs takes its operands' types, and gives the shape that it declares."""
    if (op := value.defining_op) is None or op.parent:
        return True
    if not all(map(is_sound, op.operands)):
        return False
    try:
        verify(op)
        inferred = op.evaluate_locally() if isinstance(op, TensorOp) else []
    except NotKnown:
        return True
    except (IRError, ShapeError):
        return False
    return all(shapes_compatible(x.type.shape, type.shape) for x, type in zip(inferred, op.result_types, strict=False))
