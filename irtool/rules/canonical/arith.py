"""The identities of integer and float arithmetic. Each holds for every operand, NaN and -0.0 included."""

import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import arith
from irtool.ir import Commutative, Constant, DenseElements, IndexType, TensorType, Type, Value, i1, replace
from irtool.rewrite import rule, splat

_ALL_ONES = -1
_NEUTRAL: dict[type, float] = {
    **dict.fromkeys([arith.AddI, arith.SubI, arith.OrI, arith.XOrI, arith.MaxUI], 0),
    **dict.fromkeys([arith.MulI, arith.DivSI, arith.DivUI, arith.FloorDivSI, arith.CeilDivSI], 1),
    **dict.fromkeys([arith.AndI, arith.MinUI], _ALL_ONES),
    **dict.fromkeys([arith.MulF, arith.DivF], 1.0),
    arith.AddF: -0.0,
    arith.SubF: 0.0,
    arith.MaximumF: -math.inf,
    arith.MinimumF: math.inf,
}
_ABSORBING: dict[type, int] = {
    arith.MulI: 0,
    arith.AndI: 0,
    arith.MinUI: 0,
    arith.OrI: _ALL_ONES,
    arith.MaxUI: _ALL_ONES,
}
_IDEMPOTENT = (
    *(arith.AndI, arith.OrI, arith.MaxSI, arith.MinSI),
    *(arith.MaxUI, arith.MinUI, arith.MaximumF, arith.MinimumF),
)
_MIRRORED = str.maketrans("lg", "gl")
_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}


def _holds(value: Value, number: float) -> bool:
    """Whether a constant is filled with the very bits of `number`."""
    if (found := splat(value)) is None:
        return False
    if value.type.element is i1:
        return bool(found) == bool(number)
    return found == number and math.copysign(1, found) == math.copysign(1, number)


def _filled(type: Type, number: Any) -> Value | None:
    if not isinstance(type, TensorType):
        return arith.scalar_constant(number, type)
    return None if type.static_shape is None else arith.Constant(DenseElements(type, number))


def _comparing(op: arith.CmpI, predicate: str, lhs: Value, rhs: Value) -> Value:
    return replace(op, predicate=list(op.kernels).index(predicate), lhs=lhs, rhs=rhs)


@rule
def move_constant_right(op: arith.Binary | arith.CmpI) -> Value | None:
    """c + x -> x + c, and c < x -> x > c"""
    if not isinstance(op.lhs, Constant) or isinstance(op.rhs, Constant):
        return None
    if isinstance(op, arith.CmpI):
        return _comparing(op, op.predicate_name.translate(_MIRRORED), op.rhs, op.lhs)
    return replace(op, lhs=op.rhs, rhs=op.lhs) if isinstance(op, Commutative) else None


@rule(on=_NEUTRAL)
def drop_neutral(op: arith.Binary) -> Value | None:
    """x + 0 -> x, x * 1 -> x, and so on"""
    return op.lhs if _holds(op.rhs, _NEUTRAL[type(op)]) else None


@rule(on=_ABSORBING)
def absorb(op: arith.Binary) -> Value | None:
    """x * 0 -> 0, x & 0 -> 0, and x | ~0 -> ~0"""
    return op.rhs if _holds(op.rhs, _ABSORBING[type(op)]) else None


@rule
def remainder_by_one(op: arith.RemSI | arith.RemUI) -> Value | None:
    """x % 1 -> 0"""
    return _filled(op.type, 0) if _holds(op.rhs, 1) else None


@rule
def combine_with_itself(op: arith.Binary | arith.CmpI) -> Value | None:
    """x & x -> x, x - x -> 0, and x <= x -> true"""
    if op.lhs is not op.rhs:
        return None
    if isinstance(op, arith.CmpI):
        return _filled(op.type, op.predicate_name[-2:] in ("eq", "le", "ge"))
    return (
        op.lhs if isinstance(op, _IDEMPOTENT) else _filled(op.type, 0) if type(op) in (arith.SubI, arith.XOrI) else None
    )


@rule
def cancel_operand(op: arith.AddI | arith.SubI | arith.XOrI) -> Value | None:
    """(x - y) + y -> x, (x + y) - y -> x, and (x ^ y) ^ y -> x"""
    undone = {arith.AddI: arith.SubI, arith.SubI: arith.AddI, arith.XOrI: arith.XOrI}[type(op)]
    for inner, y in _orders(op):
        if isinstance(inner, arith.Binary) and type(inner) is undone:
            for x, other in _orders(inner):
                if other is y:
                    return x
    return None


def _orders(op: arith.Binary) -> list[tuple[Value, Value]]:
    return [(op.lhs, op.rhs), (op.rhs, op.lhs)][: 1 + isinstance(op, Commutative)]


@rule
def merge_constants(op: arith.AddI | arith.SubI | arith.MulI | arith.AndI | arith.OrI | arith.XOrI) -> Value | None:
    """(x + a) + b -> x + (a + b), (x - a) + b -> x - (a - b), and likewise for *, &, | and ^"""
    inner, additive = op.lhs, (arith.AddI, arith.SubI)
    if not isinstance(inner, arith.Binary) or not all(isinstance(each.rhs, arith.Constant) for each in (op, inner)):
        return None
    if isinstance(op, additive) and isinstance(inner, additive):
        return type(inner)(inner.lhs, (arith.AddI if type(inner) is type(op) else arith.SubI)(inner.rhs, op.rhs))
    return type(op)(inner.lhs, type(op)(inner.rhs, op.rhs)) if type(inner) is type(op) else None


@rule
def negate_comparison(op: arith.XOrI) -> Value | None:
    """(x < y) ^ true -> x >= y"""
    if not isinstance(test := op.lhs, arith.CmpI) or not _holds(op.rhs, _ALL_ONES):
        return None
    return _comparing(test, test.predicate_name[:-2] + _NEGATED[test.predicate_name[-2:]], test.lhs, test.rhs)


@rule
def drop_negations(op: arith.NegF | arith.MulF | arith.DivF) -> Value | None:
    """-(-x) -> x, and -x * -y -> x * y"""
    negated = [each.operand for each in op.operands if isinstance(each, arith.NegF)]
    if len(negated) != len(op.operands):
        return None
    return negated[0] if isinstance(op, arith.NegF) else replace(op, lhs=negated[0], rhs=negated[1])


@rule
def decide_selection(op: arith.Select) -> Value | None:
    """true ? x : y -> x, c ? x : x -> x, c ? true : false -> c, x == y ? x : y -> y, and !c ? x : y -> c ? y : x"""
    condition, x, y = op.operands
    if x is y or (truth := splat(condition)) is not None:
        return x if x is y or truth else y
    if op.type is condition.type and (splat(x), splat(y)) == (True, False):
        return condition
    match condition:
        case arith.CmpI(predicate_name="eq" | "ne" as predicate) if set(condition.operands) == {x, y}:
            return y if predicate == "eq" else x
        case arith.XOrI(lhs=opposite, rhs=mask) if _holds(mask, _ALL_ONES):
            return arith.Select(opposite, y, x)
    return None


@rule
def merge_casts(op: arith.Cast) -> Value | None:
    """truncate(extend(x)) -> x, and extend(extend(x)) -> extend(x)"""
    if not isinstance(inner := op.input, arith.Cast):
        return None
    x, kinds = inner.input, (type(inner), type(op))
    if kinds in ((arith.ExtSI, arith.TruncI), (arith.ExtUI, arith.TruncI), (arith.ExtF, arith.TruncF)):
        return x if x.type is op.type else None
    if kinds == (arith.IndexCast, arith.IndexCast):
        is_widened = isinstance(inner.type.element, IndexType) or inner.type.element.dtype == np.int64
        return x if x.type is op.type and is_widened else None
    is_repeated = type(inner) is type(op) and isinstance(op, arith.ExtSI | arith.ExtUI | arith.ExtF | arith.TruncI)
    return type(inner)(x) if is_repeated or kinds == (arith.ExtUI, arith.ExtSI) else None
