"""Sums and products as polynomials, so that an idiom is recognized however its terms are ordered and grouped."""

import math
from typing import TypeAlias

from irtool.dialects import tfl
from irtool.ir import Op, Value
from irtool.rules.query import is_plain, scalar

Monomial: TypeAlias = tuple[Value, ...]
Polynomial: TypeAlias = dict[Monomial, float]

_DEPTH = 5
_MOST_TERMS = 4
_TOLERANCE = 1e-5
"""Programs write 1/6 and 1/sqrt(2) to six digits or more."""


def expand(root: Value, depth: int = _DEPTH) -> Polynomial:
    """`root` multiplied out. The variables are the values that are shared, or that are no sum or product."""
    expanded = _expand_op(root, depth) if depth and is_plain(root, tfl.TFLOp) else None
    return expanded if expanded is not None and len(expanded) <= _MOST_TERMS else {(root,): 1}


def term(value: Value, depth: int = _DEPTH) -> Polynomial:
    """The polynomial of an operand."""
    return expand(value, depth) if len(value.uses) == 1 else {(value,): 1}


def equals(polynomial: Polynomial, expected: Polynomial) -> bool:
    return len(polynomial) == len(expected) and all(
        math.isclose(polynomial.get(_sorted(monomial), 0), coefficient, rel_tol=_TOLERANCE)
        for monomial, coefficient in expected.items()
    )


def _expand_op(op: Op, depth: int) -> Polynomial | None:
    def operand(value: Value, beside: Value) -> Polynomial:
        number = scalar(value, beside)
        return term(value, depth - 1) if number is None else {(): number}

    match op:
        case tfl.Add(a, b):
            return _collected([*operand(a, b).items(), *operand(b, a).items()])
        case tfl.Sub(a, b):
            return _collected([*operand(a, b).items(), *((m, -c) for m, c in operand(b, a).items())])
        case tfl.Mul(a, b):
            return _product(operand(a, b), operand(b, a))
        case tfl.Div(a, b) if divisor := scalar(b, a):
            return _product(operand(a, b), {(): 1 / divisor})
        case tfl.Neg(a):
            return _product(operand(a, a), {(): -1})
        case tfl.Square(a):
            return {(a, a): 1}
        case tfl.Pow(a, b) if (power := scalar(b, a)) in (2, 3):
            return {(a,) * int(power): 1}
    return None


def _product(a: Polynomial, b: Polynomial) -> Polynomial | None:
    return _collected([(_sorted(m + n), c * d) for m, c in a.items() for n, d in b.items()])


def _collected(terms: list[tuple[Monomial, float]]) -> Polynomial | None:
    """None if two terms are alike, since they may cancel on purpose."""
    return dict(terms) if len(dict(terms)) == len(terms) else None


def _sorted(monomial: Monomial) -> Monomial:
    return tuple(sorted(monomial, key=id))
