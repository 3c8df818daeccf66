"""TFLite has only exclusive or and a shift to the right, so the other ops on bits are arithmetic."""

from typing import Annotated

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import IntegerType, Type, Value, f16, i32, ui8
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Integer, Like, Scalar, Sides, computed, where
from irtool.rules.build.tf import bitcast, cast, gathered
from irtool.rules.build.tfl import constant


@equation
def invert(x: Integer) -> Sides:
    return tf.Invert(x), tf.BitwiseXor(x, computed(_all_ones, x.type.element))


def _all_ones(element: Type) -> Value:
    return constant(~element.dtype.type(0), element)


@equation
def low_bits(x: Integer, mask: Annotated[Scalar, Like(1, 15)]) -> Sides:
    return tf.BitwiseAnd(x, mask), tf.FloorMod(x, mask + 1), where(_is_a_power_of_2, mask + 1, x.type.element)


@equation
def high_bits(x: Integer, mask: Annotated[Scalar, Like(-2, -16)]) -> Sides:
    return tf.BitwiseAnd(x, mask), tf.Sub(x, tf.FloorMod(x, -mask)), where(_is_a_power_of_2, -mask, x.type.element)


def _is_a_power_of_2(number: int, element: Type) -> bool:
    return 0 < number <= np.iinfo(element.dtype).max and number.bit_count() == 1


@equation
def common_bits(x: Integer, y: Integer) -> Sides:
    """x + y = (x ^ y) + 2 * (x & y). That is halved term by term, so that the top bit is kept."""
    upper = tf.Sub(tf.AddV2(tf.RightShift(x, 1), tf.RightShift(y, 1)), tf.RightShift(tf.BitwiseXor(x, y), 1))
    return tf.BitwiseAnd(x, y), tf.AddV2(upper, tf.Mul(tf.FloorMod(x, 2), tf.FloorMod(y, 2)))


@equation
def either_bits(x: Integer, y: Integer) -> Sides:
    return tf.BitwiseOr(x, y), tf.Sub(tf.AddV2(x, y), tf.BitwiseAnd(x, y))


@rule(example=lambda x="2x3xi32", n="3xi32": tf.LeftShift(x, n))
def shift_by_product(op: tf.LeftShift) -> Value:
    """x << n -> x * 2^n, where n is clamped to the width"""
    element = op.type.element
    width = 8 * element.dtype.itemsize
    powers = (np.uint64(1) << np.arange(width, dtype=np.uint64)).astype(element.dtype)
    return tf.Mul(op.x, gathered(constant(powers, element), cast(tf.ClipByValue(op.y, 0, width - 1), i32)))


@rule(example=lambda x="2x3xi32": tf.PopulationCount(x))
def count_bits(op: tf.PopulationCount) -> Value:
    """Each byte's count comes from a table."""
    counts = gathered(constant([byte.bit_count() for byte in range(256)]), cast(bitcast(op.x, ui8), i32))
    return cast(tf.Sum(counts, [-1]) if op.x.type.element.dtype.itemsize > 1 else counts, ui8)


@rule(example=lambda x: tf.Cast(x, Truncate=True).typed(x.type.with_element(f16)))
def cut_mantissa(op: tf.Cast) -> Value | None:
    """cast(x) {Truncate} -> cast(x without the bits that the narrower float lacks)"""
    if not op.dropped_bits:
        return None
    old = op.x.type.element
    kept = tf.BitwiseAnd(bitcast(op.x, IntegerType(8 * old.dtype.itemsize)), -1 << op.dropped_bits)
    return tf.Cast(bitcast(kept, old), Truncate=False)
