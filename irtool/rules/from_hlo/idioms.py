"""The formulas that JAX writes for what one or two tf ops do. They are matched once the broadcasts are gone."""

from irtool.dialects.tf import (
    AddV2,
    Div,
    FloorDiv,
    FloorMod,
    Less,
    LogicalAnd,
    Maximum,
    Minimum,
    Mod,
    NotEqual,
    Relu,
    SelectV2,
    Sign,
    Sub,
)
from irtool.rewrite import equation
from irtool.rewrite.equations import Float, Scalar, Sides, Signed


@equation
def floor_division_by_constant(x: Signed, n: Scalar) -> Sides:
    quotient = Div(x, n)
    rounds_up = LogicalAnd(NotEqual(Sign(x), 1), NotEqual(Mod(x, n), 0))
    return SelectV2(rounds_up, Sub(quotient, 1), quotient), FloorDiv(x, n), n > 0


@equation
def floor_remainder(x: Signed, y: Signed) -> Sides:
    rest = Mod(x, y)
    has_other_sign = LogicalAnd(NotEqual(Less(rest, 0), Less(y, 0)), NotEqual(rest, 0))
    return SelectV2(has_other_sign, AddV2(rest, y), rest), FloorMod(x, y)


@equation
def floor_remainder_by_constant(x: Signed, n: Scalar) -> Sides:
    rest = Mod(x, n)
    is_negative = LogicalAnd(NotEqual(Less(rest, 0), False), NotEqual(rest, 0))
    return SelectV2(is_negative, AddV2(rest, n), rest), FloorMod(x, n), n > 0


@equation
def index_from_either_end(i: Signed, n: Scalar, last: Scalar) -> Sides:
    """A negative index counts from the end, and a gather then clamps it."""
    wrapped = SelectV2(Less(i, 0), AddV2(i, n), i)
    return Minimum(Relu(wrapped), last), FloorMod(Minimum(Maximum(i, -n), last), n), (n > 0) & (last == n - 1)


@equation
def keep_nan(x: Float, rest: Float) -> Sides:
    """As in softplus. The sum is NaN already where x is."""
    total = AddV2(Relu(x), rest)
    return SelectV2(NotEqual(x, x), x, total), total
