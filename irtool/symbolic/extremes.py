"""The largest of many sizes, in a formula short enough to read."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial, reduce
from itertools import product

from irtool.symbolic.expr import Atom, Dim, Expr, evaluate, maximum, provably_le

_GREATEST_SIZE = 1 << 31
_MOST_VARIABLES = 8
_PROBE = 1 << 12


def least_sizes(dims: Iterable[Dim]) -> dict[str, int]:
    """The least value of each symbol for which none of `dims` is negative, as far as that is easily seen."""
    least: dict[str, int] = {}
    for dim in set(dims):
        if isinstance(dim, Expr) and len(dim.terms) == 2 and dim.terms.get((), 0) < 0:
            monomial, factor = max(dim.terms.items())
            if factor > 0 and len(monomial) == 1 and (line := _as_line(monomial[0])):
                name = line[0]
                sizes = range(least.get(name, 1), _GREATEST_SIZE)
                if not _is_possible(dim, name, sizes[0]):
                    least[name] = sizes[0] + bisect_left(sizes, True, key=partial(_is_possible, dim, name))
    return least


def _is_possible(dim: Dim, name: str, size: int) -> bool:
    return evaluate(dim, {name: size}) >= 0


def largest(dims: Iterable[Dim], least: Mapping[str, int]) -> Dim:
    """Their maximum, without those that are never the largest while each symbol is at least as in `least`."""
    kept: list[Dim] = []
    for dim in sorted(set(dims), key=_rough_size, reverse=True):
        if not any(_is_never_negative(other - dim, least) for other in kept):
            kept.append(dim)
    return reduce(maximum, kept) if kept else 0


def _rough_size(dim: Dim) -> float:
    """With every symbol at one large size."""

    def of_atom(atom: Atom) -> float:
        if not atom.function:
            return _PROBE
        a, b = map(_rough_size, atom.arguments)
        return {"//": a / (b or 1), "%": 0, "min": min(a, b), "max": max(a, b)}[atom.function]

    if not isinstance(dim, Expr):
        return dim
    return sum(factor * math.prod(map(of_atom, monomial)) for monomial, factor in dim.terms.items())


def _as_line(atom: Atom) -> tuple[str, int, int] | None:
    """The name, offset and divisor of `(name + offset) // divisor`, of which a plain symbol is a case."""
    if not atom.function:
        return (atom.text, 0, 1) if atom.bounds[0] >= 1 else None
    dividend, divisor = atom.arguments
    if atom.function != "//" or not isinstance(dividend, Expr) or not isinstance(divisor, int):
        return None
    match [term for term in dividend.terms.items() if term[0]]:
        case [((Atom(function="") as inner,), 1)] if inner.bounds[0] >= 1:
            return inner.text, dividend.terms.get((), 0), divisor
    return None


def _is_never_negative(dim: Dim, least: Mapping[str, int]) -> bool:
    """A polynomial that is linear in each symbol and each remainder is least at a corner of their ranges."""
    if provably_le(0, dim):
        return True
    if not isinstance(dim, Expr) or len(dim.names) > _MOST_VARIABLES:
        return False
    lines = {atom: line for monomial in dim.terms for atom in monomial if (line := _as_line(atom))}
    if any(len({lines[atom][0] for atom in monomial if atom in lines}) < len(monomial) for monomial in dim.terms):
        return False
    ranges: dict[object, tuple[int, int]] = {name: (_GREATEST_SIZE, least.get(name, 1)) for name in dim.names}
    ranges |= {atom: (0, divisor - 1) for atom, (_, _, divisor) in lines.items() if divisor > 1}
    if len(ranges) > _MOST_VARIABLES + len(dim.names):
        return False

    def at(corner: Mapping[object, int]) -> Fraction | int:
        values = {
            atom: Fraction(corner[name] + offset - corner[atom], divisor) if divisor > 1 else corner[name]
            for atom, (name, offset, divisor) in lines.items()
        }
        return sum(factor * math.prod(map(values.__getitem__, monomial)) for monomial, factor in dim.terms.items())

    return all(at(dict(zip(ranges, corner, strict=True))) >= 0 for corner in product(*ranges.values()))
