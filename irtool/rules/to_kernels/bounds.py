"""Which numbers a tensor can hold, judged by the few ops that lead to it."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.array_base import MovesElements
from irtool.ir import IntegerType, Op, Type, Value, i1
from irtool.ir.elements import compact
from irtool.rules.query import numbers
from irtool.rules.to_kernels.building import data_positions

Bounds = tuple[int, int]
_DEPTH = 6
_PICKS = (MovesElements, tfl.Select, tfl.SelectV2, tfl.Maximum, tfl.Minimum)
_SIZES = (0, (1 << 31) - 1)


def is_integer(element: Type) -> bool:
    return isinstance(element, IntegerType) and element is not i1


def range_of(element: Type) -> Bounds:
    assert isinstance(element, IntegerType)
    if element is i1 or element.signedness == "u":
        return 0, (1 << element.width) - 1
    return -(1 << element.width - 1), (1 << element.width - 1) - 1


def ends_of(element: Type, finite: bool = False) -> tuple[float, float]:
    """The least and the greatest number of an integer or a float type."""
    if isinstance(element, IntegerType):
        return range_of(element)
    import ml_dtypes

    greatest = float(ml_dtypes.finfo(element.dtype).max) if finite else np.inf
    return -greatest, greatest


def lies_within(inner: Bounds, outer: Bounds) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def integer_bounds(value: Value, depth: int = _DEPTH) -> Bounds:
    """The least and the greatest that an integer tensor can hold."""
    whole = range_of(value.type.element)
    found = _derived_bounds(value, depth - 1) if depth else None
    return found if found and lies_within(found, whole) else whole


def magnitude(value: Value) -> int:
    return max(map(abs, integer_bounds(value)))


def _derived_bounds(value: Value, depth: int) -> Bounds | None:
    if (array := numbers(value)) is not None:
        return (int(compact(array).min()), int(compact(array).max())) if array.size else (0, 0)
    op = value.defining_op
    if isinstance(op, tfl.FusesActivation) and op.fused_activation_function is not tfl.Activation.NONE:
        return None
    match op:
        case tfl.Shape() | tfl.Rank() | tfl.ArgMax() | tfl.ArgMin() | tfl.Where():
            return _SIZES
        case tfl.Cast() if isinstance(op.input.type.element, IntegerType):
            return integer_bounds(op.input, depth)
        case tfl.Add() | tfl.Sub() | tfl.Mul():
            ends = [integer_bounds(each, depth) for each in op.operands]
            corners = type(op).kernel(*np.meshgrid(*np.array(ends, object)))
            return corners.min(), corners.max()
        case Op() if sources := _picked_from(op):
            lows, highs = zip(*(integer_bounds(each, depth) for each in sources), strict=True)
            pads_with_zero = isinstance(op, tfl.Pad | tfl.SpaceToBatchNd | tfl.MatrixDiag)
            return (min(*lows, 0), max(*highs, 0)) if pads_with_zero else (min(lows), max(highs))
    return None


def holds_only(value: Value, element: Type, depth: int = _DEPTH) -> bool:
    """Whether a cast of `value` to `element` would lose nothing."""
    if isinstance(element, IntegerType) or isinstance(value.type.element, IntegerType):
        both = isinstance(element, IntegerType) and isinstance(value.type.element, IntegerType)
        return both and lies_within(integer_bounds(value), range_of(element))
    if (array := numbers(value)) is not None:
        with np.errstate(all="ignore"):
            return np.array_equal(compact(array).astype(element.dtype), compact(array), equal_nan=True)
    if isinstance(value, tfl.Cast | tfl.Dequantize):
        return value.input.type.element is element
    sources = _picked_from(value.defining_op) if depth else []
    return bool(sources) and all(holds_only(each, element, depth - 1) for each in sources)


def _picked_from(op: Op | None) -> list[Value]:
    """The operands among whose elements all those of its results are, but for zeros."""
    if not isinstance(op, _PICKS) or getattr(op, "fused_activation_function", "NONE") != "NONE":
        return []
    return [op.operands[position] for position in data_positions(op)[0]]
