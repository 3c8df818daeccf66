"""Canonical integer polynomials whose atoms are symbols, unknowns, floordiv, mod, min and max."""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

Bounds: TypeAlias = tuple[float, float]

_PROOF_STEPS = 6
_LONGEST_TEXT = 200


class NotKnown(Exception):
    """The answer depends on something that is not known. The message says what."""


class Atom(NamedTuple):
    """A factor that is no polynomial. Its text identifies it, and orders it."""

    text: str
    bounds: Bounds
    function: str = ""
    arguments: tuple[Dim, ...] = ()


Monomial: TypeAlias = tuple[Atom, ...]
Terms: TypeAlias = dict[Monomial, int]


class Expr:
    """A dimension that is no plain integer. `==` holds only where equality is proven."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Dim) -> Dim:
        terms = self.terms.copy()
        for monomial, factor in _terms(other).items():
            if total := terms.pop(monomial, 0) + factor:
                terms[monomial] = total
        return Expr(terms) if any(terms) else terms.get((), 0)

    def __mul__(self, other: Dim) -> Dim:
        if not isinstance(other, Expr):
            return Expr({monomial: factor * int(other) for monomial, factor in self.terms.items()}) if other else 0
        terms: Terms = {}
        for (left, a), (right, b) in itertools.product(self.terms.items(), _terms(other).items()):
            monomial = tuple(sorted(left + right))
            terms[monomial] = terms.get(monomial, 0) + a * b
        return _polynomial(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        terms = self.terms.copy()
        for monomial, factor in _terms(other).items():
            if total := terms.pop(monomial, 0) - factor:
                terms[monomial] = total
        return Expr(terms) if any(terms) else terms.get((), 0)

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _floor_divide(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return _modulo(self, other)

    def __rmod__(self, other: Dim) -> Dim:
        return _modulo(other, self)

    def __le__(self, other: Dim) -> bool:
        if provably_le(self, other):
            return True
        if provably_le(other + 1, self):
            return False
        raise NotKnown(f"it depends on whether {self} <= {other}")

    def __lt__(self, other: Dim) -> bool:
        return self <= other - 1

    def __ge__(self, other: Dim) -> bool:
        return not self < other

    def __gt__(self, other: Dim) -> bool:
        return not self <= other

    def atoms(self) -> Iterator[Atom]:
        """Its factors, and those of their arguments."""
        for atom in itertools.chain.from_iterable(self.terms):
            yield atom
            for argument in atom.arguments:
                if isinstance(argument, Expr):
                    yield from argument.atoms()

    @cached_property
    def names(self) -> frozenset[str]:
        """Those of the symbols and unknowns that it mentions. An unknown's begins with `?`."""
        return frozenset(atom.text for atom in self.atoms() if not atom.function)

    def __repr__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        ordered = sorted(self.terms.items(), key=lambda term: (term[1] < 0, -len(term[0]), term[0]))
        text = "".join(("-" if factor < 0 else "+") + _spell(monomial, factor) for monomial, factor in ordered)
        return text.removeprefix("+")


Dim: TypeAlias = int | Expr
_serial_numbers = itertools.count()


def symbol(name: str) -> Expr:
    """A named size, which is at least 1."""
    return _of_atom(Atom(name, (1, math.inf)))


def unknown() -> Expr:
    """A size that equals no other: one `?`."""
    return _of_atom(Atom(f"?{next(_serial_numbers)}", (0, math.inf)))


def unknown_integer(limits: Bounds = (-(2**63), 2**63 - 1)) -> Expr:
    """An element of an integer tensor. Unlike a size it may be negative, and has an upper limit."""
    return _of_atom(Atom(f"?{next(_serial_numbers)}", limits))


def may_wrap(dim: Expr, limits: Bounds, greatest_factor: float) -> bool:
    """Whether computing `dim` in integers with these limits may overflow.

    That is decided exactly for data. Sizes are taken to fit, unless multiplied as no tensor's sizes are.
    """
    low, high = bounds(dim)
    if limits[0] <= low and high <= limits[1]:
        return False
    if any(not atom.function and atom.bounds[1] < math.inf for atom in dim.atoms()) or low < limits[0] == 0:
        return True
    offset = abs(dim.terms.get((), 0))
    powers = (max(Counter(monomial).values()) for monomial in dim.terms if monomial)
    factors = (abs(factor) for monomial, factor in dim.terms.items() if monomial)
    return offset > limits[1] // 2 or sum(factors) > greatest_factor or max(powers) > 2


def is_known(dim: Dim) -> bool:
    """Whether the named sizes alone determine `dim`."""
    return not isinstance(dim, Expr) or "?" not in str(dim)


def is_unwieldy(dim: Dim) -> bool:
    """Whether `dim` is past any real size, or too long to be worth carrying through a program."""
    if not isinstance(dim, Expr):
        return abs(dim) >= 1 << 63
    return len(str(dim)) > _LONGEST_TEXT or any(map(is_unwieldy, dim.terms.values()))


def bounds(dim: Dim) -> Bounds:
    if not isinstance(dim, Expr):
        return dim, dim
    low: float = 0
    high: float = 0
    for monomial, factor in dim.terms.items():
        term: Bounds = (factor, factor)
        for atom in monomial:
            corners = [a * b if a and b else 0 for a in term for b in atom.bounds]
            term = min(corners), max(corners)
        low, high = low + term[0], high + term[1]
    return low, high


def provably_le(a: Dim, b: Dim) -> bool:
    return _is_nonnegative(b - a, _PROOF_STEPS)


def provably_differ(a: Dim, b: Dim) -> bool:
    if not isinstance(difference := a - b, Expr):
        return difference != 0
    step = math.gcd(*(factor for monomial, factor in difference.terms.items() if monomial))
    return difference.terms.get((), 0) % step != 0 or provably_le(1, difference) or provably_le(difference, -1)


def minimum(a: Dim, b: Dim) -> Dim:
    return _extremum(min, a, b)


def maximum(a: Dim, b: Dim) -> Dim:
    return _extremum(max, a, b)


def ceil_div(a: Dim, b: Dim) -> Dim:
    return (a + b - 1) // b


_FUNCTIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "//": operator.floordiv,
    "%": operator.mod,
    "min": minimum,
    "max": maximum,
}


def evaluate(dim: Dim, sizes: Mapping[str, Dim]) -> Dim:
    """`dim` with `sizes` put in for the symbols that they name."""
    if not isinstance(dim, Expr):
        return dim

    def of_atom(atom: Atom) -> Dim:
        if atom.function:
            return _FUNCTIONS[atom.function](*(evaluate(argument, sizes) for argument in atom.arguments))
        return sizes.get(atom.text, _of_atom(atom))

    total: Dim = 0
    for monomial, factor in dim.terms.items():
        term: Dim = factor
        for atom in monomial:
            term *= of_atom(atom)
        total += term
    return total


def common_factor(*dims: Dim) -> Dim:
    """The largest term that divides every term of `dims`."""
    terms = [term for dim in dims for term in _terms(dim).items() if term[1]]
    shared = reduce(operator.and_, (Counter(monomial) for monomial, _ in terms))
    return _polynomial({tuple(sorted(shared.elements())): math.gcd(*(factor for _, factor in terms))})


def positive_part(dim: Dim) -> Dim:
    """The sum of the terms that are added, not subtracted."""
    return _polynomial({monomial: factor for monomial, factor in _terms(dim).items() if factor > 0})


def _is_nonnegative(dim: Dim, steps: int) -> bool:
    """By intervals; where those are too coarse, by replacing the outermost function with what bounds it."""
    if not isinstance(dim, Expr):
        return dim >= 0
    low, high = bounds(dim)
    if low >= 0 or high < 0 or not steps:
        return low >= 0
    alone = (monomial[0] for monomial in dim.terms if len(monomial) == 1 and monomial[0].function)
    if atom := max(alone, key=lambda each: len(each.text), default=None):
        factor = dim.terms[atom,]
        rest = dim - _of_atom(atom) * factor
        match atom.function, atom.arguments[0], atom.arguments[1]:
            case "min" | "max", a, b:
                enough = any if (atom.function == "max") == (factor > 0) else all
                return enough(_is_nonnegative(rest + each * factor, steps - 1) for each in (a, b))
            case "//", a, int(b):
                least = a - (b - 1) if factor > 0 else a
                return _is_nonnegative(rest * b + least * factor + (b - 1), steps - 1)
            case "%", a, _ if factor < 0 and bounds(a)[0] >= 0 and atom.bounds[0] == 0:
                return _is_nonnegative(rest + a * factor, steps - 1)
    # B*T - B is B*(T - 1): a product is at least each part of it, where the other parts are at least 1.
    products = [(monomial, held) for monomial, held in dim.terms.items() if held > 0 and monomial]
    degree = max((len(monomial) for monomial, _ in products), default=0)
    for smaller, owed in dim.terms.items():
        for larger, held in products if owed < 0 and len(smaller) < degree else ():
            if not Counter(smaller) - Counter(larger) and all(each.bounds[0] >= 1 for each in larger):
                moved = min(held, -owed)
                return _is_nonnegative(dim + _polynomial({larger: -moved, smaller: moved}), steps - 1)
    return False


def _terms(dim: Dim) -> Terms:
    return dim.terms if isinstance(dim, Expr) else {(): int(dim)}


def _polynomial(terms: Terms) -> Dim:
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    return Expr(terms) if any(terms) else terms.get((), 0)


def _of_atom(atom: Atom) -> Expr:
    return Expr({(atom,): 1})


def _spell(monomial: Monomial, factor: int) -> str:
    alone = len(monomial) == 1 and factor == 1
    parts = [f"({atom.text})" if atom.function in ("//", "%") and not alone else atom.text for atom in monomial]
    return "*".join(parts if parts and abs(factor) == 1 else [str(abs(factor)), *parts])


def _infix(a: Dim, function: str, b: Dim, limits: Bounds) -> Expr:
    left, right = (text if text.lstrip("?").replace("_", "").isalnum() else f"({text})" for text in map(str, (a, b)))
    return _of_atom(Atom(f"{left}{function}{right}", limits, function, (a, b)))


def _extremum(pick: Callable[[float, float], float], a: Dim, b: Dim) -> Dim:
    def beats(x: Dim, y: Dim) -> bool:
        return provably_le(x, y) if pick is min else provably_le(y, x)

    def paired(x: Dim, y: Dim) -> Dim:
        shared = x - positive_part(x - y)
        x, y = sorted((x - shared, y - shared), key=str)
        low, high = map(pick, bounds(x), bounds(y))
        return shared + _of_atom(Atom(f"{pick.__name__}({x},{y})", (low, high), pick.__name__, (x, y)))

    if beats(a, b):
        return a
    if beats(b, a):
        return b
    kept: list[Dim] = []
    for each in sorted((*_contenders(pick.__name__, a), *_contenders(pick.__name__, b)), key=str):
        if not any(beats(other, each) for other in kept):
            kept = [*(other for other in kept if not beats(each, other)), each]
    return reduce(paired, kept)


def _contenders(function: str, dim: Dim) -> list[Dim]:
    """The values of which `dim` is the minimum, or the maximum."""
    nested = [monomial for monomial in _terms(dim) if any(atom.function == function for atom in monomial)]
    if len(nested) != 1 or len(nested[0]) != 1 or _terms(dim)[nested[0]] != 1:
        return [dim]
    atom = nested[0][0]
    return [dim - _of_atom(atom) + each for argument in atom.arguments for each in _contenders(function, argument)]


def _exact_quotient(a: Dim, b: Dim) -> Dim | None:
    """a / b by long division, where that leaves no remainder."""

    def leading(dim: Dim) -> tuple[Monomial, int]:
        return min(_terms(dim).items(), key=lambda term: (-len(term[0]), term[0]))

    divisor, divisor_factor = leading(b)
    quotient: Dim = 0
    while a != 0:
        monomial, factor = leading(a)
        if factor % divisor_factor or Counter(divisor) - Counter(monomial):
            return None
        step = _polynomial({tuple(sorted((Counter(monomial) - Counter(divisor)).elements())): factor // divisor_factor})
        quotient, a = quotient + step, a - step * b
    return quotient


def _floor_divide(a: Dim, b: Dim) -> Dim:
    if (exact := _exact_quotient(a, b)) is not None:
        return exact
    if isinstance(b, Expr):
        if (shared := common_factor(a, b)) != 1:
            return (a // shared) // (b // shared)
        low, high = bounds(a)
        return _infix(a, "//", b, (0, high) if low >= 0 and provably_le(0, b) else (-math.inf, math.inf))
    if b < 0:
        return -a // -b
    # Multiples of the divisor move out, and the constant left inside lies in [0, b).
    whole = _polynomial({m: factor // b for m, factor in _terms(a).items() if not m or factor % b == 0})
    rest = a - whole * b
    if not isinstance(rest, Expr):
        return whole
    if (common := math.gcd(b, *(factor for monomial, factor in rest.terms.items() if monomial))) > 1:
        return whole + _polynomial({m: factor // common for m, factor in rest.terms.items()}) // (b // common)
    for monomial, factor in rest.terms.items():
        match monomial:
            case [Atom(function="//", arguments=(inner, int(divisor)))] if factor == 1:
                return whole + (inner + (rest - Expr({monomial: 1})) * divisor) // (divisor * b)
    low, high = (limit if math.isinf(limit) else limit // b for limit in bounds(rest))
    return whole + (int(low) if low == high else _infix(rest, "//", b, (low, high)))


def _modulo(a: Dim, b: Dim) -> Dim:
    if _exact_quotient(a, b) is not None:
        return 0
    if (shared := common_factor(a, b)) != 1:
        return shared * ((a // shared) % (b // shared))
    if isinstance(b, Expr):
        return _infix(a, "%", b, (0 if provably_le(0, b) else -math.inf, math.inf))
    if b < 0:
        return -(-a % -b)
    rest = _polynomial({monomial: factor % b for monomial, factor in _terms(a).items()})
    return rest if provably_le(0, rest) and provably_le(rest, b - 1) else _infix(rest, "%", b, (0, b - 1))
