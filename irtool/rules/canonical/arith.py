"""The identities of integer and float arithmetic. Each holds for every operand, NaN and -0.0 included."""

from math import inf
from typing import Annotated, Any

from irtool.dialects import arith
from irtool.dialects.arith import AddI, AndI, CmpI, DivF, MulF, MulI, NegF, OrI, Select, SubI, XOrI
from irtool.ir import Commutative, Constant, Value, replace
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Anything, Bool, Captured, Const, Float, Like, Sides, Splat, computed, filled, where
from irtool.rules.canonical import examples

_PREDICATES = list(CmpI.kernels)
_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}
_NEUTRAL = {
    **dict.fromkeys([AddI, SubI, OrI, XOrI, arith.MaxUI], 0),
    **dict.fromkeys([MulI, arith.DivSI, arith.DivUI, arith.FloorDivSI, arith.CeilDivSI, MulF, DivF], 1),
    arith.AddF: -0.0,
    arith.SubF: 0.0,
    arith.MaximumF: -inf,
    arith.MinimumF: inf,
}
_EXTREMA = arith.MaxSI, arith.MinSI, arith.MaxUI, arith.MinUI, arith.MaximumF, arith.MinimumF
_ROUND_TRIPS = (arith.TruncI, arith.ExtSI), (arith.TruncI, arith.ExtUI), (arith.TruncF, arith.ExtF)
Mask = Annotated[Splat, Like(-1)]
Predicate = Annotated[Captured, Like(*range(len(_PREDICATES)))]


def _is_all_ones(mask: int) -> bool:
    return mask is True or mask == -1


def _is_reflexive(predicate: int) -> bool:
    return _PREDICATES[predicate][-2:] in ("eq", "le", "ge")


def _negated(predicate: int) -> int:
    return _PREDICATES.index(_PREDICATES[predicate][:-2] + _NEGATED[_PREDICATES[predicate][-2:]])


@rule(example=lambda x="3xi32": (AddI([1, 2, 3], x), CmpI(_PREDICATES.index("slt"), [1, 2, 3], x)))
def move_constant_right(op: arith.Binary | CmpI) -> Value | None:
    """c + x -> x + c, and c < x -> x > c"""
    if not isinstance(op.lhs, Constant) or isinstance(op.rhs, Constant):
        return None
    if isinstance(op, CmpI):
        return CmpI(_PREDICATES.index(op.predicate_name.translate(str.maketrans("lg", "gl"))), op.rhs, op.lhs)
    return replace(op, lhs=op.rhs, rhs=op.lhs) if isinstance(op, Commutative) else None


@equation(each=_NEUTRAL.items())
def drop_neutral(op: Any, neutral: float, x: Anything) -> Sides:
    return op(x, neutral), x


@equation(each=[AndI, arith.MinUI])
def drop_full_mask(op: Any, x: Anything, mask: Mask) -> Sides:
    return op(x, mask), x, where(_is_all_ones, mask)


@equation(each=[MulI, AndI, arith.MinUI])
def zero_absorbs(op: Any, x: Anything, zero: Annotated[Splat, Like(0)]) -> Sides:
    return op(x, zero), zero, zero == 0


@equation(each=[OrI, arith.MaxUI])
def full_mask_absorbs(op: Any, x: Anything, mask: Mask) -> Sides:
    return op(x, mask), mask, where(_is_all_ones, mask)


@equation(each=[arith.RemSI, arith.RemUI])
def remainder_by_one(remainder: Any, x: Anything) -> Sides:
    return remainder(x, 1), 0


@equation(each=[AndI, OrI, *_EXTREMA])
def idempotence(op: Any, x: Anything) -> Sides:
    return op(x, x), x


@equation(each=[SubI, XOrI])
def cancel_itself(op: Any, x: Anything) -> Sides:
    return op(x, x), 0


@equation
def compare_with_itself(x: Anything, predicate: Predicate) -> Sides:
    return CmpI(predicate, x, x), computed(_is_reflexive, predicate)


@equation(each=[(AddI, SubI), (SubI, AddI), (XOrI, XOrI)])
def cancel_operand(undo: Any, do: Any, x: Anything, y: Anything) -> Sides:
    return undo(do(x, y), y), x


@equation(each=[AddI, MulI, AndI, OrI, XOrI])
def gather_constants(op: Any, x: Anything, a: Const, b: Const) -> Sides:
    return op(op(x, a), b), op(x, op(a, b))


@equation(each=[(SubI, SubI, AddI), (AddI, SubI, SubI), (SubI, AddI, SubI)])
def gather_differences(outer: Any, inner: Any, join: Any, x: Anything, a: Const, b: Const) -> Sides:
    return outer(inner(x, a), b), inner(x, join(a, b))


@equation(example=lambda x="3xi32", y="3xi32": XOrI(CmpI(2, x, y), [True] * 3))
def negate_comparison(x: Anything, y: Anything, predicate: Predicate) -> Sides:
    return XOrI(CmpI(predicate, x, y), True), CmpI(computed(_negated, predicate), x, y)


@equation
def double_negation(x: Float) -> Sides:
    return NegF(NegF(x)), x


@equation(each=[MulF, DivF])
def cancel_signs(op: Any, x: Float, y: Float) -> Sides:
    return op(NegF(x), NegF(y)), op(x, y)


@equation(each=[True, False])
def select_by_constant(truth: bool, x: Anything, y: Anything) -> Sides:
    return Select(filled(truth), x, y), x if truth else y


@equation
def select_the_same(c: Bool, x: Anything) -> Sides:
    return Select(c, x, x), x


@equation
def select_booleans(c: Bool) -> Sides:
    return Select(c, True, False), c


@equation
def select_by_negation(c: Bool, x: Anything, y: Anything) -> Sides:
    return Select(XOrI(c, True), x, y), Select(c, y, x)


@equation(each=[(predicate, order) for predicate in ("eq", "ne") for order in (1, -1)])
def select_by_equality(predicate: str, order: int, x: Anything, y: Anything) -> Sides:
    return Select(CmpI(_PREDICATES.index(predicate), *(x, y)[::order]), x, y), y if predicate == "eq" else x


@equation(each=_ROUND_TRIPS, example=examples.INTEGER_CASTS)
def undo_extension(truncate: Any, extend: Any, x: Anything, type: Captured) -> Sides:
    return truncate(extend(x)).typed(type), x, type == x.type


@rule(example=examples.INTEGER_CASTS)
def merge_casts(op: arith.Cast) -> Value | None:
    """extend(extend(x)) -> extend(x), and index_cast(index_cast(x)) -> x where the first loses nothing"""
    if not isinstance(inner := op.input, arith.Cast):
        return None
    x, kinds = inner.input, (type(inner), type(op))
    if kinds == (arith.IndexCast, arith.IndexCast):
        return x if x.type is op.type and inner.type.element.dtype.itemsize == 8 else None
    is_repeated = type(inner) is type(op) and isinstance(op, arith.ExtSI | arith.ExtUI | arith.ExtF | arith.TruncI)
    return type(inner)(x) if is_repeated or kinds == (arith.ExtUI, arith.ExtSI) else None
