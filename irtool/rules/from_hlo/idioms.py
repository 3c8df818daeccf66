"""The formulas that exporters write for what one or two ops do. They are matched once the broadcasts are gone."""

from irtool.dialects import tfl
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
    Mul,
    NotEqual,
    Relu,
    SelectV2,
    Sign,
    Sub,
)
from irtool.ir import Value
from irtool.rewrite import equation
from irtool.rewrite.equations import Float, Scalar, Sides, Signed, computed, where
from irtool.rules.build.tf import reshape
from irtool.rules.query import is_finite, scalar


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


def _prelu(x: Value, slopes: Value) -> Value | None:
    """tfl.prelu takes slopes in the rank of one example."""
    if (slope := scalar(slopes, beside=x)) is not None:
        return tfl.LeakyRelu(x, slope)
    sizes = x.type.shape or ()
    if not 1 < len(sizes) <= 4 or slopes.type.static_shape != sizes[-1:]:
        return None
    return tfl.PRelu(x, reshape(slopes, (*[1] * (len(sizes) - 2), sizes[-1])))


@equation(
    example=[
        lambda x: Sub(Relu(x), Mul(Relu(Mul(x, -1)), [0.5, -2, 0])),
        lambda x: Sub(Relu(x), Mul(Relu(Mul(x, -1)), 0.25)),
    ]
)
def parametric_relu(x: Float, slopes: Float) -> Sides:
    return Sub(Relu(x), Mul(Relu(Mul(x, -1)), slopes)), computed(_prelu, x, slopes), where(is_finite, slopes)
