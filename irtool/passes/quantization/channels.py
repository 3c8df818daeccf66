"""Where a tensor may have a scale for each channel, and where its channels go."""

import math
from dataclasses import replace

from irtool.dialects import tfl
from irtool.dialects.quant import Quantizable, UniformType
from irtool.ir import Op
from irtool.rules.query import permutation


def is_symmetric(op: Op, position: int) -> bool:
    return isinstance(op, Quantizable) and position in op.operand_positions(op.symmetric_operand)


def channel_axis(op: Op, position: int, *, dense: bool) -> int | None:
    """The axis along which the kernel takes several scales for an operand. Fully connected ops count if `dense`."""
    if not isinstance(op, Quantizable) or not is_symmetric(op, position):
        return None
    axis = op.output_channel_axis if dense or not isinstance(op, tfl.FullyConnected) else None
    return axis if axis is not None and axis < (op.operands[position].type.rank or 0) else None


def moved_channels(op: Op, element: UniformType, axis: int) -> UniformType | None:
    """The grid of the result, if `op` keeps together each channel along `axis` of its input."""
    if order := permutation(op):
        return replace(element, axis=order.index(axis)) if axis in order else None
    if not isinstance(op, tfl.Reshape | tfl.Squeeze | tfl.ExpandDims):
        return None
    before, after = op.input.type.static_shape, op.type.static_shape
    if before is None or after is None:
        return None
    place = math.prod(before[:axis]), len(element.scales)
    axes = (each for each, size in enumerate(after) if (math.prod(after[:each]), size) == place)
    return next((replace(element, axis=each) for each in axes), None)
