"""Ops on the bits of numbers, where hlo's differ from tf's or tf has none."""

from collections.abc import Callable

import irtool.lazy_numpy as np
from irtool.dialects import chlo, hlo, tf
from irtool.ir import Type, Value, i32, i64
from irtool.ir.types import element_of_dtype
from irtool.rules.build.tf import bitcast, cast, scalar_like
from irtool.rules.from_hlo.building import indices, shape, with_unit_axes
from irtool.rules.query import numbers


def _width(x: Value) -> int:
    return int(x.type.element.dtype.itemsize * 8)


def _read_as(x: Value, kind: str) -> Value:
    """The bits of `x` as signed ("i") or unsigned ("u") integers."""
    return _like(x, element_of_dtype(np.dtype(f"{kind}{_width(x) // 8}")))


def _like(x: Value, element: Type) -> Value:
    """A cast between integers of one width keeps the bits too, and later rules know more of casts."""
    are_integers = {x.type.element.dtype.kind, element.dtype.kind} <= {"i", "u"}
    return cast(x, element) if are_integers else bitcast(x, element)


def _is_short(count: Value) -> Value | None:
    """Where a shift by `count` leaves some bits. None if that is everywhere."""
    if (known := numbers(count)) is not None and ((known >= 0) & (known < _width(count))).all():
        return None
    below = tf.Less(count, scalar_like(_width(count), count))
    if count.type.element.dtype.kind == "u":
        return below
    return tf.LogicalAnd(below, tf.GreaterEqual(count, scalar_like(0, count)))


def _or_zero(shifted: Value, count: Value) -> Value:
    """tf clamps the count, where hlo shifts all bits out."""
    return (
        shifted if (is_short := _is_short(count)) is None else tf.SelectV2(is_short, shifted, scalar_like(0, shifted))
    )


def _shift_left(x: Value, count: Value) -> Value:
    return _or_zero(tf.LeftShift(x, count), count)


def _shift_right_logical(x: Value, count: Value) -> Value:
    return _or_zero(_like(tf.RightShift(_read_as(x, "u"), _read_as(count, "u")), x.type.element), count)


def _shift_right_arithmetic(x: Value, count: Value) -> Value:
    if (is_short := _is_short(count)) is not None:
        count = tf.SelectV2(is_short, count, scalar_like(_width(x) - 1, count))
    return _like(tf.RightShift(_read_as(x, "i"), _read_as(count, "i")), x.type.element)


def _population(x: Value) -> Value:
    return cast(tf.PopulationCount(x).typed(x.type.with_element(element_of_dtype(np.dtype("u1")))), x.type.element)


def _leading_zeros(x: Value) -> Value:
    """One for the sign, and one for each power of two above the number."""
    signed, rank = _read_as(x, "i"), len(shape(x))
    bounds = tf.const([1 << bit for bit in range(_width(x) - 1)], signed.type.element)
    above = tf.Sum(cast(tf.Less(with_unit_axes(signed, [rank]), bounds), i32), indices([rank]), keep_dims=False)
    is_negative = tf.Less(signed, scalar_like(0, signed))
    return cast(tf.SelectV2(is_negative, scalar_like(0, above), tf.AddV2(above, scalar_like(1, above))), x.type.element)


def total_order(x: Value) -> Value:
    """Integers that are ordered as the floats are, with -0 below 0 and the NaNs at the ends."""
    signed = _read_as(x, "i")
    mirrored = tf.BitwiseXor(signed, scalar_like((1 << _width(x) - 1) - 1, signed))
    return tf.SelectV2(tf.Less(signed, scalar_like(0, signed)), mirrored, signed)


def with_precision(x: Value, exponent_bits: int, mantissa_bits: int) -> Value | None:
    """`x` rounded to a narrower format that has no subnormal numbers."""
    if x.type.element.dtype.kind != "f":
        return None
    own, rounded = np.finfo(x.type.element.dtype), x
    if (dropped := own.nmant - mantissa_bits) > 0:
        signed = _read_as(x, "i")
        unit = scalar_like(1 << dropped, signed)
        is_odd = tf.FloorMod(tf.FloorDiv(signed, unit), scalar_like(2, signed))
        raised = tf.AddV2(tf.AddV2(signed, scalar_like((1 << dropped - 1) - 1, signed)), is_odd)
        nearest = _like(tf.Sub(raised, tf.FloorMod(raised, unit)), x.type.element)
        rounded = tf.SelectV2(tf.Equal(x, x), nearest, x)
    if exponent_bits >= own.nexp:
        return rounded
    bias, size = (1 << exponent_bits - 1) - 1, tf.Abs(rounded)
    infinite = tf.SelectV2(tf.Less(x, scalar_like(0, x)), scalar_like(-np.inf, x), scalar_like(np.inf, x))
    flushed = tf.SelectV2(tf.Less(size, scalar_like(2.0 ** (1 - bias), x)), scalar_like(0, x), rounded)
    return tf.SelectV2(tf.GreaterEqual(size, scalar_like(2.0 ** (bias + 1), x)), infinite, flushed)


def _next_after(x: Value, y: Value) -> Value:
    """A float's neighbour is one away as an integer. From zero it is the least number on the side of `y`."""
    signed, goal = _read_as(x, "i"), _read_as(y, "i")
    step = tf.SelectV2(tf.Equal(tf.Less(x, y), tf.Less(0, x)), scalar_like(1, signed), scalar_like(-1, signed))
    least = tf.SelectV2(tf.Less(goal, 0), scalar_like(1 - (1 << _width(x) - 1), signed), scalar_like(1, signed))
    moved = _like(tf.SelectV2(tf.Equal(x, 0), least, tf.AddV2(signed, step)), x.type.element)
    differs = tf.LogicalOr(tf.Less(x, y), tf.Less(y, x))
    return tf.SelectV2(differs, moved, tf.SelectV2(tf.Equal(x, x), y, x))


def _high_half(x: Value, y: Value) -> Value | None:
    if _width(x) > 32:
        return None
    return cast(tf.FloorDiv(tf.Mul(cast(x, i64), cast(y, i64)), 1 << _width(x)), x.type.element)


def _on_whole_bytes(formula: Callable[..., Value]) -> Callable[..., Value | None]:
    return lambda x, *others: formula(x, *others) if getattr(x.type.element, "width", 0) == _width(x) else None


FORMULAS: dict[type, Callable[..., Value | None]] = {
    chlo.Mulhi: _on_whole_bytes(_high_half),
    chlo.NextAfter: _on_whole_bytes(_next_after),
    hlo.CountLeadingZeros: _on_whole_bytes(_leading_zeros),
    hlo.Popcnt: _on_whole_bytes(_population),
    hlo.ShiftLeft: _on_whole_bytes(_shift_left),
    hlo.ShiftRightArithmetic: _on_whole_bytes(_shift_right_arithmetic),
    hlo.ShiftRightLogical: _on_whole_bytes(_shift_right_logical),
}
