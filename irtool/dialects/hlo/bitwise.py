"""Elementwise ops on the bits of integers."""

from functools import partial
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.hlo.base import alike, require_one_element
from irtool.dialects.hlo.elementwise import Binary, Elementwise, Integers, Unary
from irtool.ir import (
    Array,
    Commutative,
    i1,
)
from irtool.semantics import Tensor, bits
from irtool.semantics.elementwise import elementwise


class _OfIntegers(Unary):
    operand: Integers


class _Bitwise(Binary):
    lhs: Integers


class _Connective(_Bitwise):
    decisive: ClassVar[bool]
    """The truth value that settles the result alone, as it must where the other compares sizes that are open."""

    def meaning(self, *operands: Tensor) -> Tensor:
        result = super().meaning(*operands)
        if result.is_concrete or result.element is not i1 or result.shape != ():
            return result
        return next((x for x in operands if x.is_concrete and x.item() is self.decisive), result)


class And(_Connective, Commutative, name="stablehlo.and"):
    kernel, decisive = np.later.bitwise_and, False


class Or(_Connective, Commutative, name="stablehlo.or"):
    kernel, decisive = np.later.bitwise_or, True


class Xor(_Bitwise, Commutative, name="stablehlo.xor"):
    kernel = np.later.bitwise_xor


class ShiftLeft(_Bitwise, name="stablehlo.shift_left"):
    kernel = np.later.left_shift


class _CountsFromTheTop(Elementwise):
    """Its kernel also takes how many high bits of NumPy's storage the type leaves spare, as i4 does four."""

    def meaning(self, *operands: Tensor) -> Tensor:
        require_one_element(*operands)
        stored = 8 * operands[0].element.dtype.itemsize
        return elementwise(
            partial(type(self).kernel, stored - getattr(operands[0].element, "width", stored)), *alike(*operands)
        )


def _own_bits(spare: int, x: Array) -> Array:
    return bits.unsigned(x) << spare >> spare


class ShiftRightArithmetic(_CountsFromTheTop, _Bitwise, name="stablehlo.shift_right_arithmetic"):
    kernel = staticmethod(lambda spare, x, y: bits.signed(x) << spare >> spare >> bits.signed(y))


class ShiftRightLogical(_CountsFromTheTop, _Bitwise, name="stablehlo.shift_right_logical"):
    kernel = staticmethod(lambda spare, x, y: _own_bits(spare, x) >> bits.unsigned(y))


class Not(_OfIntegers, name="stablehlo.not"):
    kernel = np.later.invert


class Popcnt(_CountsFromTheTop, _OfIntegers, name="stablehlo.popcnt"):
    kernel = staticmethod(lambda spare, x: np.bitwise_count(_own_bits(spare, x)))


class CountLeadingZeros(_CountsFromTheTop, _OfIntegers, name="stablehlo.count_leading_zeros"):
    kernel = staticmethod(lambda spare, x: bits.leading_zeros(_own_bits(spare, x)) - spare)
