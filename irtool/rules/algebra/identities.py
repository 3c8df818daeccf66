"""Ops that give back an operand. Like constant folding, these rules run in every pass that simplifies."""

from typing import Annotated, Any

from irtool.dialects import tfl
from irtool.rewrite import contents, equation
from irtool.rewrite.equations import Anything, Bool, Const, Like, Number, Real, Sides, Splat, constant, filled, where
from irtool.rules.algebra import ops
from irtool.rules.algebra.ops import Add, And, Div, Mul, Or, Pow, RealDiv, Reshape, Sub, Tile, Transpose, flipped
from irtool.rules.query import has_result_shape, is_determined, is_finite, is_in_order, keeps_type

_ALL = "tf tfl stablehlo"
_IDEMPOTENT = ops.Abs, ops.Sign, ops.Ceil, ops.Floor, ops.Rint, ops.Round, ops.Relu, ops.Relu6


@equation(dialects=_ALL)
def add_zero(x: Number) -> Sides:
    return Add(x, 0), x


@equation(dialects=_ALL)
def subtract_zero(x: Number) -> Sides:
    return Sub(x, 0), x


@equation(dialects=_ALL)
def multiply_by_one(x: Real) -> Sides:
    return Mul(x, 1), x


@equation(dialects=_ALL)
def multiply_by_zero(x: Real, zero: Annotated[Splat, Like(0)]) -> Sides:
    return (op := Mul(x, zero)), zero, zero == 0, where(is_finite, x), where(has_result_shape, zero.operand, op)


@equation(each=[Div, RealDiv], dialects=_ALL)
def divide_by_one(divide: Any, x: Real) -> Sides:
    return divide(x, 1), x


@equation(dialects=_ALL)
def raise_to_one(x: Real) -> Sides:
    return Pow(x, 1), x


@equation(each=[(And, True), (Or, False), (flipped(And), True), (flipped(Or), False)], dialects="tfl stablehlo")
def neutral_truth(connective: Any, truth: bool, x: Bool) -> Sides:
    return connective(x, truth), x


@equation(each=[(And, False), (Or, True), (flipped(And), False), (flipped(Or), True)], dialects=_ALL)
def decisive_truth(connective: Any, truth: bool, x: Bool, c: Splat) -> Sides:
    op = connective(x, c)
    return op, constant(where(contents, c.operand), like=x), c == truth, where(has_result_shape, c.operand, op)


@equation(dialects=_ALL)
def double_not(x: Bool) -> Sides:
    return ops.Not(ops.Not(x)), x


@equation(each=[ops.Neg, ops.Invert, ops.Conj], dialects=_ALL)
def involution(f: Any, x: Number) -> Sides:
    return f(f(x)), x


@equation(each=[*_IDEMPOTENT, ops.ZerosLike, ops.OnesLike], dialects=_ALL)
def idempotence(f: Any, x: Number) -> Sides:
    return f(inner := f(x)), inner


@equation(dialects="tf tfl", example=lambda x="?x3xf32": tfl.Reshape(x, [-1, 3]))
def drop_reshape(x: Anything, shape: Anything) -> Sides:
    return (op := Reshape(x, shape)), x, where(keeps_type, op), where(is_determined, x.type.shape)


@equation(dialects="tf tfl")
def drop_transpose(x: Anything, order: Annotated[Const, Like([0, 1])]) -> Sides:
    return Transpose(x, order), x, where(is_in_order, order)


@equation(dialects="tf tfl")
def drop_tile(x: Anything) -> Sides:
    return Tile(x, filled(1)), x
