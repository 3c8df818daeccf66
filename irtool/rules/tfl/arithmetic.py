"""The algebra of elementwise ops, besides `algebra.arithmetic`."""

from itertools import zip_longest
from math import inf, prod
from typing import Annotated, Any

from irtool.dialects.tfl import Add, Div, Mul, Neg, Pow, Rsqrt, Sqrt, Square, Sub, ZerosLike
from irtool.ir import Array, Value, f32
from irtool.ir.types import broadcasts_into
from irtool.limits import MAX_FOLDED_ELEMENTS
from irtool.rewrite import equation
from irtool.rewrite.equations import Const, Float, Integer, Number, Real, Sides, computed, once, where
from irtool.rules.build.tfl import constant, fused
from irtool.rules.constants import is_exact, reciprocal, scaled, summed
from irtool.rules.query import bounds, can_broadcast, must_stay_exact
from irtool.rules.tfl.clamps import Clamping, activated


@equation(each=[(Add, 0), (Sub, 0), (Mul, 1), (Div, 1)])
def keep_only_activation(op: Any, neutral: int, x: Float, act: Clamping) -> Sides:
    return op(x, neutral, **fused(act)), computed(activated, x, act)


def _fits_into(y: Value, x: Value) -> bool:
    return y is x or broadcasts_into(y.type.shape, x.type.shape)


@equation(each=[Add, Sub])
def drop_zeros_like(op: Any, x: Number, y: Number, act: Clamping) -> Sides:
    return op(x, ZerosLike(y), **fused(act)), computed(activated, x, act), where(_fits_into, y, x)


@equation
def subtract_from_zeros(x: Real, y: Real) -> Sides:
    return Sub(ZerosLike(y), x), Neg(x), where(_fits_into, y, x)


@equation
def subtract_itself(x: Integer) -> Sides:
    """A float may be infinite, and then the difference is NaN."""
    return Sub(x, x), ZerosLike(x)


def _gathered(fold: Any, op: Add | Mul, a: Array, b: Array) -> Value | None:
    sizes = [max(m, n) for m, n in zip_longest(a.shape[::-1], b.shape[::-1], fillvalue=1) if m == n or 1 in (m, n)]
    if len(sizes) < max(a.ndim, b.ndim) or prod(sizes) > max(a.size, b.size, MAX_FOLDED_ELEMENTS):
        return None
    if (both := fold(kernel := type(op).kernel, a, b)) is None or (not is_exact(kernel, a, b) and must_stay_exact(op)):
        return None
    return constant(both, op.type.element)


@equation(each=[(Add, summed), (Mul, scaled)])
def gather_constants(op: Any, fold: Any, x: Real, a: Const, b: Const, act: Clamping) -> Sides:
    twice = op(inner := once(op(x, a)), b, **fused(act))
    return twice, op(x, computed(_gathered, fold, twice, a, b), **fused(act)), where(can_broadcast, inner, b.operand)


@equation
def divide_by_constant(x: Annotated[Float, f32], c: Annotated[Const, f32], act: Clamping) -> Sides:
    return (op := Div(x, c, **fused(act))), Mul(x, computed(reciprocal, c, op), **fused(act))


@equation
def square_by_product(x: Real) -> Sides:
    return Pow(x, 2), Mul(x, x)


@equation(each=[(0.5, Sqrt), (-0.5, Rsqrt)], example=lambda x: (Pow(Square(x), 0.5), Pow(Square(x), -0.5)))
def power_to_root(exponent: float, root: Any, x: Float) -> Sides:
    """The root of -inf is NaN, and its power is not."""
    return Pow(x, exponent), root(x), where(bounds, x)[0] > -inf
