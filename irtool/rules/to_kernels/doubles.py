"""Arithmetic in f64, in terms of the sums and products that `by_stablehlo` finds kernels for.

The pass tries these only on a type that the kernel lacks.
"""

from typing import Annotated

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl import Add, Cast, Div, Mul, Neg, Sub
from irtool.ir import IntegerType, Value, f32, f64, i32, i64, ui32
from irtool.rewrite import equation, rule, splat
from irtool.rewrite.equations import Float, Sides
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_plain, numbers
from irtool.rules.to_kernels.bounds import holds_only, is_integer, magnitude
from irtool.rules.to_kernels.building import bitcast, broadcast_operands, cast, reshape_to, sizes_of
from irtool.rules.to_kernels.ranks import gathered_last

Double = Annotated[Float, f64]
_BIAS = 1023
_NO_FRACTION = 2.0**52


def _as_integer(x: Value) -> Value | None:
    """The i32 numbers that an f64 tensor holds, if it provably does."""
    if isinstance(x, Cast) and is_integer(x.input.type.element):
        return cast(x.input, i32) if holds_only(x.input, i32) else None
    array = numbers(x)
    is_whole = array is not None and ((array % 1 == 0) & (abs(array) < 1 << 31)).all()
    return constant(array.astype(np.int32)) if is_whole and array is not None else None


@rule(
    example=(
        lambda x="2x3xi32": cast(Div(cast(x, f64), 2), i32),
        lambda x="2x3xi32": cast(tfl.Ceil(Div(cast(x, f64), 3)), i32),
        lambda x="2x3xi16": cast(Div(cast(x, f64), 3), f32),
    )
)
def quotient_of_integers(op: Cast) -> Value | None:
    """int(a / b) -> a // b. Python's division of sizes comes in f64, but does not need it."""
    rounding = op.input if isinstance(op.input, tfl.Floor | tfl.Ceil) else None
    quotient = rounding.x if rounding else op.input
    if not is_plain(quotient, Div) or quotient.type.element is not f64:
        return None
    a, b = map(_as_integer, quotient.operands)
    if a is None or b is None:
        return None
    if op.type.element is f32 and not rounding:
        return Div(cast(a, f32), cast(b, f32))
    if not isinstance(op.type.element, IntegerType) or op.type.element.width < 32:
        return None
    divisors = numbers(b)
    if magnitude(a) == 1 << 31 and (divisors is None or (divisors == -1).any()):  # the kernel would trap
        a, b = cast(a, IntegerType(64)), cast(b, IntegerType(64))
    whole: Value = (tfl.FloorDiv if rounding else Div)(a, b)
    if isinstance(rounding, tfl.Ceil):
        whole = Add(whole, cast(tfl.NotEqual(tfl.FloorMod(a, b), 0), whole.type.element))
    return cast(whole, op.type.element)


@equation
def negate(x: Double) -> Sides:
    return Neg(x), Mul(x, -1)


@equation
def subtract(x: Double, y: Double) -> Sides:
    return Sub(x, y), Add(x, Neg(y))


@rule(example=lambda x="2x3xf64": Div(x, [2, -4, 0.5]))
def divide_by_power_of_two(op: Div) -> Value | None:
    """x / 4 -> x * 0.25, which is exact"""
    divisors = numbers(op.rhs)
    if op.type.element is not f64 or divisors is None:
        return None
    fractions, exponents = np.frexp(divisors)
    is_exact = ((abs(fractions) == 0.5) & (abs(exponents) < 1000)).all()
    return Mul(op.lhs, constant(1 / divisors, f64)) if is_exact else None


@rule(example=[lambda x="2x3xf64", y="3xf64": Div(x, y), lambda x="4xi32", y="4xi32": Div(cast(x, f64), cast(y, f64))])
def divide_by_digits(op: Div) -> Value | None:
    """Long division whose three digits are quotients in f32. Both operands are first scaled into f32's range."""
    if op.type.element is not f64:
        return None
    if all(map(_as_integer, op.operands)):
        return _quotient(*broadcast_operands(op))
    x, y = broadcast_operands(op)
    above, below = _exponent(x), _exponent(y)
    quotient = _quotient(Mul(x, _two_to(Neg(above))), Mul(y, _two_to(Neg(below))))
    half = Div(whole := Sub(above, below), 2)  # the whole may lie beyond f64's range
    return Mul(Mul(quotient, _two_to(half)), _two_to(Sub(whole, half)))


def _exponent(x: Value) -> Value:
    """Kept to where both 2^e and 2^-e are normal numbers."""
    leading = tfl.Gather(bitcast(x, ui32), np.int32(1), -1)
    biased = tfl.FloorMod(cast(tfl.RightShift(leading, constant(20, ui32)), i32), 1 << 11)
    return tfl.Maximum(tfl.Minimum(Sub(biased, _BIAS), _BIAS - 1), 1 - _BIAS)


def _two_to(exponent: Value) -> Value:
    return bitcast(Mul(cast(Add(exponent, _BIAS), i64), constant(1 << 52, i64)), f64)


def _quotient(x: Value, y: Value) -> Value:
    """The divisor is split in two, so that its product with a digit is exact."""
    divisor, digits = cast(y, f32), list[Value]()
    high = cast(Neg(divisor), f64)
    low = Neg(Add(y, high))
    for _ in range(3):
        x = Add(Add(x, Mul(digits[-1], high)), Mul(digits[-1], low)) if digits else x
        digits.append(cast(Div(cast(x, f32), divisor), f64))
    total = Add(digits[0], Add(digits[1], digits[2]))
    # With an infinity or a divisor of 0, the first digit is the answer and the others are NaN.
    return tfl.Select(tfl.Equal(narrow := cast(total, f32), narrow), total, digits[0])


@rule(example=[lambda x="2x3xf64": tfl.Sqrt(x), lambda x="2x3xf64": tfl.Rsqrt(x)])
def root_by_newton(op: tfl.Sqrt | tfl.Rsqrt) -> Value | None:
    """Two of Newton's steps from the root in f32, of x scaled by an even power of two into f32's range."""
    if op.type.element is not f64:
        return None
    half = Div(_exponent(op.x), 2)
    x = Mul(op.x, _two_to(Mul(half, -2)))
    rough = tfl.Sqrt(cast(x, f32))
    root, slope = cast(rough, f64), cast(Div(-0.5, rough), f64)
    for _ in range(2):
        root = Add(root, Mul(Sub(Mul(root, root), x), slope))
    # For 0 and infinity the steps give NaN, and the rough root is the answer.
    root = Mul(tfl.Select(tfl.Equal(narrow := cast(root, f32), narrow), root, cast(rough, f64)), _two_to(half))
    return root if isinstance(op, tfl.Sqrt) else Div(1, root)


@rule(example=lambda x="2x7xf64": tfl.Mean(x, [1], False))
def divide_sum(op: tfl.Mean) -> Value | None:
    """mean(x) -> sum(x) / count"""
    found = gathered_last(op) if op.type.element is f64 else None
    count = sizes_of(found[0])[1] if found else None
    return Div(tfl.Sum(*op.operands, op.keep_dims), count) if isinstance(count, int) else None


@rule(example=[lambda x="2x3xf64": tfl.Round(x), lambda x="2x3xf64": tfl.Floor(x), lambda x="2x3xf64": tfl.Ceil(x)])
def round_by_adding(op: tfl.Round | tfl.Floor | tfl.Ceil) -> Value | None:
    """A sum of 2^52 or more has no fraction, so adding that much and taking it away again rounds to even."""
    if op.type.element is not f64:
        return None
    x, shift = op.x, Mul(tfl.Sign(op.x), _NO_FRACTION)
    nearest = tfl.Select(tfl.Less(tfl.Abs(x), _NO_FRACTION), Sub(Add(x, shift), shift), x)
    if isinstance(op, tfl.Round):
        return nearest
    if isinstance(op, tfl.Floor):
        return Sub(nearest, cast(tfl.Greater(nearest, x), f64))
    return Add(nearest, cast(tfl.Less(nearest, x), f64))


@rule(example=[lambda x="2x7xf64": tfl.Sum(x, [1], False), lambda x="3x?xf64": tfl.ReduceProd(x, [0], True)])
def reduce_in_pairs(op: tfl.Sum | tfl.ReduceProd) -> Value | None:
    """Each step combines one half of what is left with the other. It serves complex products too."""
    if op.type.element.dtype.name not in ("float64", "complex64", "complex128") or not (found := gathered_last(op)):
        return None
    rows, sizes = found
    count = sizes_of(rows)[1]
    if not isinstance(count, int) or not count:
        return None
    combine, leftovers = Add if isinstance(op, tfl.Sum) else Mul, list[Value]()
    while count > 1:
        half = count // 2
        leftovers += [tfl.Slice(rows, [0, count - 1], [-1, 1])] * (count % 2)
        rows, count = combine(tfl.Slice(rows, [0, 0], [-1, half]), tfl.Slice(rows, [0, half], [-1, half])), half
    for each in leftovers:
        rows = combine(rows, each)
    return reshape_to(rows, sizes, op.type)


@rule(
    example=(lambda x="?x5xf64": tfl.Cumsum(x, np.int32(1)), lambda x="3xf64": tfl.Cumsum(x, np.int32(0), True, True))
)
def accumulate_by_doubling(op: tfl.Cumsum) -> Value | None:
    """Each step adds what lies twice as far back as in the last."""
    x, shape, axis = op.input, op.input.type.shape, splat(op.axis)
    if op.type.element is not f64 or not shape or axis is None or not (size := shape[axis]):
        return None
    along = np.arange(len(shape)) == axis % len(shape)

    def shifted(x: Value, by: int) -> Value:
        padded = tfl.Pad(x, constant(np.outer(along, [0, by] if op.reverse else [by, 0])))
        return tfl.Slice(padded, constant(along * by * op.reverse), constant(np.where(along, size, -1))).typed(x.type)

    x = shifted(x, 1) if op.exclusive else x
    for step in range((size - 1).bit_length()):
        x = Add(x, shifted(x, 1 << step))
    return x
