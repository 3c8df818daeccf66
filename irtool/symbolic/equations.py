"""Equations between dimensions: solving one, and spelling it in the simplest form that says the same."""

import math

from irtool.symbolic.expr import Dim, Expr, bounds, evaluate, positive_part, provably_differ, symbol

_LONGEST_PERIOD = 1024


def spell_equation(a: Dim, b: Dim) -> str:
    """As Python: `T == 7` for 32*B*T and 224*B, and `H % 2 == 0` for 2*(H//2) and H."""
    if not isinstance(difference := a - b, Expr):
        return f"{a} == {b}"
    divisors: list[Dim] = [math.gcd(*difference.terms.values()), *map(symbol, sorted(difference.names))]
    for divisor in divisors:
        if difference % divisor == 0 and isinstance(rest := difference // divisor, Expr):
            difference = rest
    if simpler := _as_congruence(difference) or _as_inequality(difference):
        return simpler
    left, right = positive_part(difference), positive_part(-difference)
    if not isinstance(left, Expr):
        left, right = right, left
    return f"{left} == {right}".replace("%", " % ")


def solve(a: Dim, b: Dim) -> dict[str, Dim]:
    """The value that `a == b` gives to an unknown, where there is one and the equation is linear in it."""
    if not isinstance(difference := a - b, Expr) or len(open := [n for n in difference.names if n[0] == "?"]) != 1:
        return {}
    if any(open[0] in atom.text for atom in difference.atoms() if atom.function):
        return {}
    offset, one = (evaluate(difference, {open[0]: size}) for size in (0, 1))
    is_linear = all([atom.text for atom in monomial].count(open[0]) < 2 for monomial in difference.terms)
    slope = one - offset
    return {open[0]: -offset // slope} if is_linear and provably_differ(slope, 0) and offset % slope == 0 else {}


def _as_inequality(difference: Expr) -> str | None:
    """min(a, b) == a says that a <= b."""
    for atom in difference.atoms():
        if atom.function in ("min", "max"):
            for a, b in (atom.arguments, atom.arguments[::-1]):
                if difference in (Expr({(atom,): 1}) - a, a - Expr({(atom,): 1})):
                    return f"{a} {'<=' if atom.function == 'min' else '>='} {b}"
    return None


def _as_congruence(difference: Expr) -> str | None:
    """Where `difference` is periodic in its one symbol, and is zero for just one remainder."""
    divisors = {atom.arguments[1] for atom in difference.atoms() if atom.function in ("//", "%")}
    period = math.prod(each for each in divisors if isinstance(each, int))
    may_divide_by_zero = any(bounds(each)[0] <= 0 <= bounds(each)[1] for each in divisors)
    if len(difference.names) != 1 or may_divide_by_zero or not 1 < period <= _LONGEST_PERIOD:
        return None
    (name,) = difference.names
    if evaluate(difference, {name: symbol(name) + period}) != difference:
        return None
    roots = [size for size in range(period) if evaluate(difference, {name: size + period}) == 0]
    if roots and roots == list(range(roots[0] % (step := period // len(roots)), period, step)) and period % step == 0:
        return f"{name} % {step} == {roots[0]}"
    return None
