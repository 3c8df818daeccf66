"""Python's operators on terms: raw ops on tensors, arith ops on numbers, and Python's own on what is known."""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from irtool.composite.builder import Builder, Term, is_static, type_of, words_for
from irtool.composite.raw import raw_ops
from irtool.dialects import arith, tfr
from irtool.errors import Error
from irtool.ir import Value, f32, i1, i64

_Build = Callable[..., Value]


class _Operator(NamedTuple):
    python: Callable[..., Any]
    raw_op: str | None = None
    on_ints: _Build | None = None
    on_floats: _Build | None = None


def _comparison(python: Callable[..., Any], raw_op: str, on_ints: str, on_floats: str) -> _Operator:
    def compare(cls: type[arith.Comparison], predicate: str) -> _Build:
        return lambda a, b: cls(list(cls.kernels).index(predicate), a, b)

    return _Operator(python, raw_op, compare(arith.CmpI, on_ints), compare(arith.CmpF, on_floats))


def _modulo(a: Value, b: Value) -> Value:
    return arith.SubI(a, arith.MulI(b, arith.FloorDivSI(a, b)))


_OPERATORS: dict[type | Callable[..., Any], _Operator] = {
    ast.Add: _Operator(operator.add, "AddV2", arith.AddI, arith.AddF),
    ast.Sub: _Operator(operator.sub, "Sub", arith.SubI, arith.SubF),
    ast.Mult: _Operator(operator.mul, "Mul", arith.MulI, arith.MulF),
    ast.Div: _Operator(operator.truediv, "RealDiv", None, arith.DivF),
    ast.FloorDiv: _Operator(operator.floordiv, "FloorDiv", arith.FloorDivSI),
    ast.Mod: _Operator(operator.mod, "FloorMod", _modulo),
    ast.Pow: _Operator(operator.pow, "Pow"),
    ast.MatMult: _Operator(operator.matmul, "BatchMatMulV2"),
    ast.BitAnd: _Operator(operator.and_, "LogicalAnd", arith.AndI),
    ast.BitOr: _Operator(operator.or_, "LogicalOr", arith.OrI),
    ast.BitXor: _Operator(operator.xor, None, arith.XOrI),
    ast.LShift: _Operator(operator.lshift),
    ast.RShift: _Operator(operator.rshift),
    ast.Invert: _Operator(operator.invert, "LogicalNot"),
    ast.UAdd: _Operator(operator.pos, "Identity", lambda a: a, lambda a: a),
    ast.USub: _Operator(operator.neg, "Neg", lambda a: arith.SubI(arith.scalar_constant(0, i64), a), arith.NegF),
    ast.Eq: _comparison(operator.eq, "Equal", "eq", "oeq"),
    ast.NotEq: _comparison(operator.ne, "NotEqual", "ne", "une"),
    ast.Lt: _comparison(operator.lt, "Less", "slt", "olt"),
    ast.LtE: _comparison(operator.le, "LessEqual", "sle", "ole"),
    ast.Gt: _comparison(operator.gt, "Greater", "sgt", "ogt"),
    ast.GtE: _comparison(operator.ge, "GreaterEqual", "sge", "oge"),
    ast.Is: _Operator(operator.is_),
    ast.IsNot: _Operator(operator.is_not),
    min: _Operator(min, None, arith.MinSI, arith.MinimumF),
    max: _Operator(max, None, arith.MaxSI, arith.MaximumF),
}


def apply(builder: Builder, which: Any, *terms: Term) -> Term:
    """`which` is an operator's class in `ast`, or `min` or `max`."""
    if which in (ast.In, ast.NotIn):
        found = _contains(builder, *terms)
        return found if which is ast.In else negate(builder, found)
    how, types = _OPERATORS[which], set(map(type_of, terms))
    is_list_arithmetic = which in (ast.Add, ast.Mult) and not any(isinstance(each, Value) for each in terms)
    if is_static(*terms) or is_list_arithmetic:
        return how.python(*terms)
    if tfr.tensor in types and how.raw_op:
        return builder.call(getattr(raw_ops, how.raw_op), *terms)
    if types == {tfr.attr} and which in (ast.Eq, ast.NotEq):
        equal = _equal(builder, *terms)
        return equal if which is ast.Eq else negate(builder, equal)
    if types <= {i1, i64} and how.on_ints:
        return builder.emit(how.on_ints(*(builder.value(each, i64) for each in terms)))
    if types <= {i64, f32} and how.on_floats:
        return builder.emit(how.on_floats(*(builder.value(each, f32) for each in terms)))
    raise Error(f"cannot translate this operator on {' and '.join(map(words_for, terms))}")


def truth(builder: Builder, term: Term) -> Term:
    """`bool(term)`"""
    if not isinstance(term, Value):
        return bool(term)
    if term.type is tfr.tensor:
        raise Error("a composition cannot branch on a tensor, only on attributes; use raw_ops.SelectV2")
    if term.type is i1:
        return term
    if tfr.is_number(term.type):
        return apply(builder, ast.NotEq, term, 0)
    known = builder.attribute_defs.get(term)
    if known and known.kind == "string" and not known.is_list:
        return negate(builder, builder.emit(tfr.Equal(term, builder.value("")).typed(i1)))
    return truth(builder, builder.length(term))


def negate(builder: Builder, term: Term) -> Term:
    """`not term`"""
    condition = truth(builder, term)
    return not condition if is_static(condition) else builder.emit(arith.XOrI(condition, builder.value(True)))


def _equal(builder: Builder, a: Term, b: Term) -> Term:
    for value, other in ((a, b), (b, a)):
        if isinstance(value, Value) and is_static(other) and (known := builder.attribute_defs.get(value)):
            try:
                return builder.emit(tfr.Equal(value, tfr.Constant(known.wrap(other))).typed(i1))
            except Error:  # the attribute can never have that value
                return False
    return builder.emit(tfr.Equal(builder.value(a), builder.value(b)).typed(i1))


def _contains(builder: Builder, member: Term, options: Term) -> Term:
    if is_static(member, options):
        return member in options
    if not isinstance(options, list | tuple | set | frozenset):
        raise Error("'in' needs a list or tuple that is written out")
    tests = [builder.value(truth(builder, apply(builder, ast.Eq, member, each))) for each in options]
    return builder.emit(reduce(arith.OrI, tests)) if tests else False
