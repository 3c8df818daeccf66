"""What no kernel does for 64-bit integers. The pass tries these only on a type that the kernel lacks."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl import Add, Cast, Div, FloorDiv, Less, Maximum, Minimum, Mul, RightShift, Sub
from irtool.ir import FloatType, IntegerType, Value, f32, f64, i32, i64, ui32, ui64
from irtool.rewrite import rule, splat
from irtool.rules.build.tfl import constant
from irtool.rules.to_kernels.bounds import magnitude
from irtool.rules.to_kernels.building import bitcast, cast

_BITS_PER_ESTIMATE = 21
"""How many leading bits of a quotient its estimate in f32 surely gets right."""


@rule(example=[lambda x="2x3xi64", y="3xi64": Div(x, y), lambda x="2x3xi64", y="3xi64": FloorDiv(x, y)])
def divide_by_estimates(op: Div | FloorDiv) -> Value | None:
    """Long division: each step estimates in f32 how often the divisor goes into what is left."""
    if op.type.element is not i64:
        return None
    x, y = op.operands
    divisor, rest = cast(y, f32), x
    estimates, digits = list[Value](), list[Value]()
    for _ in range(-(-(magnitude(x) - 1).bit_length() // _BITS_PER_ESTIMATE) or 1):
        estimates.append(Div(cast(rest, f32), divisor))
        digits.append(cast(tfl.Round(estimates[-1]), i64))
        rest = Sub(rest, Mul(digits[-1], y))
    nearest = tfl.AddN(digits) if digits[1:] else digits[0]
    # The true quotient now lies less than 1 from `nearest`, on the side that this tells.
    excess = Div(cast(rest, f32), divisor)
    if isinstance(op, FloorDiv):
        return Sub(nearest, cast(Less(excess, 0), i64))
    side = tfl.Sign(estimates[0])
    return Sub(nearest, cast(Mul(side, cast(Less(Mul(excess, side), 0), f32)), i64))


@rule(example=lambda x="2x3xui64", y="3xui64": Div(x, y))
def divide_unsigned(op: Div | FloorDiv) -> Value | None:
    """Half of x fits in i64. Twice its quotient is the answer, or one short of it."""
    if op.type.element is not ui64:
        return None
    x, y = op.operands
    divisor = bitcast(y, i64)
    half = Div(bitcast(RightShift(x, constant(1, ui64)), i64), divisor)
    even = bitcast(tfl.SelectV2(Less(divisor, 0), constant(0, i64), Add(half, half)), ui64)
    return Add(even, cast(tfl.GreaterEqual(Sub(x, Mul(even, y)), y), ui64))


@rule(example=(lambda x="2x3xui64", y="3xui64": tfl.FloorMod(x, y), lambda x="4xui64": tfl.FloorMod(x, 8)))
def unsigned_remainder(op: tfl.FloorMod) -> Value | None:
    """x % y -> x - x / y * y. The lowest bits are the same in i64, which does for a power of two."""
    if op.type.element is not ui64:
        return None
    x, y = op.operands
    if isinstance(divisor := splat(y), int) and divisor.bit_count() == 1 and divisor < 1 << 63:
        return bitcast(tfl.FloorMod(bitcast(x, i64), bitcast(y, i64)), ui64)
    return Sub(x, Mul(Div(x, y), y))


@rule(example=lambda x="2x3xi64", y="3xi64": tfl.BitwiseXor(x, y))
def xor_halves(op: tfl.BitwiseXor) -> Value | None:
    """x ^ y -> the same on pairs of i32"""
    if op.type.element not in (i64, ui64):
        return None
    return bitcast(tfl.BitwiseXor(bitcast(op.lhs, i32), bitcast(op.rhs, i32)), op.type.element)


@rule(
    example=(
        lambda x="2x3xi64": RightShift(x, constant([5, 32, 40], i64)),
        lambda x="2x3xui64": RightShift(x, constant([0, 31, 63], ui64)),
    )
)
def shift_halves(op: RightShift) -> Value | None:
    """x >> n -> (high >> (n - 32)) * 2^(32 - n) + (low >> n), each term where it applies"""
    if (element := op.type.element) not in (i64, ui64):
        return None
    low, half = cast(op.lhs, ui32), i32 if element is i64 else ui32
    high = tfl.Gather(bitcast(op.lhs, half), np.int32(1), -1)
    count = cast(Minimum(op.rhs if element is ui64 else Maximum(op.rhs, 0), constant(63, element)), i32)
    upper = RightShift(high, cast(Maximum(Sub(count, 32), 0), half))
    place = tfl.Gather(constant([1 << max(32 - each, 0) for each in range(64)], i64), count, 0)
    lower = tfl.SelectV2(Less(count, 32), RightShift(low, cast(count, ui32)), constant(0, ui32))
    return bitcast(Add(Mul(cast(upper, i64), place), cast(lower, i64)), element)


@rule(
    example=(
        lambda x="2x3xui64": Cast(x).typed(x.type.with_element(i32)),
        lambda x="2x3xui64": Cast(x).typed(x.type.with_element(f32)),
        lambda x="2x3xi32": Cast(x).typed(x.type.with_element(ui64)),
        lambda x: Cast(x).typed(x.type.with_element(ui64)),
    )
)
def cast_unsigned(op: Cast) -> Value | None:
    """A cast from or to ui64 goes by way of i64, and mends the upper half of the range where a float is concerned."""
    x, source, target = op.input, op.input.type.element, op.type.element
    if source is target:
        return x
    other = target if source is ui64 else source
    if ui64 not in (source, target) or not (isinstance(other, IntegerType | FloatType) or source is ui64):
        return None
    real = f64 if f64 in (other, getattr(other, "part", None)) else f32
    if source is ui64:
        signed = bitcast(x, i64)
        if isinstance(target, IntegerType):
            return cast(signed, target)
        return cast(Add(cast(signed, real), Mul(cast(Less(signed, 0), real), 2.0**64)), target)
    if isinstance(source, IntegerType):
        return bitcast(cast(x, i64), ui64)
    x = cast(x, real)
    is_high = tfl.GreaterEqual(x, 2.0**63)
    lowered = Minimum(tfl.Select(is_high, Sub(x, 2.0**64), x), 2.0**63)
    fitted = tfl.SelectV2(tfl.GreaterEqual(x, 2.0**64), constant(-1, i64), cast(Maximum(lowered, -(2.0**63)), i64))
    return bitcast(tfl.SelectV2(Less(x, 0), constant(0, i64), fitted), ui64)
