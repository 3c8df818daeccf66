"""What primitives note on the side: what they require of symbols, and what they cost."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from irtool.records import record
from irtool.semantics.tensor import ShapeError
from irtool.symbolic import Dim, is_known, provably_differ
from irtool.symbolic.equations import spell_equation


@record
class Requirement:
    """At least one of `equations` must hold."""

    equations: tuple[tuple[Dim, Dim], ...]

    @property
    def is_about_symbols(self) -> bool:
        return all(is_known(a) and is_known(b) for a, b in self.equations)

    def __str__(self) -> str:
        possible = [pair for pair in self.equations if not provably_differ(*pair)] or self.equations
        return " or ".join(dict.fromkeys(spell_equation(*pair) for pair in possible))


@dataclass
class Record:
    requirements: list[Requirement] = field(default_factory=list)
    multiply_accumulates: Dim = 0


_current: ContextVar[Record | None] = ContextVar("record", default=None)


@contextmanager
def recording() -> Iterator[Record]:
    token = _current.set(record := Record())
    try:
        yield record
    finally:
        _current.reset(token)


def count_multiply_accumulates(count: Dim) -> None:
    if record := _current.get():
        record.multiply_accumulates += count


def require_any(*equations: tuple[Dim, Dim]) -> None:
    if (record := _current.get()) and all(a != b for a, b in equations):
        record.requirements.append(Requirement(equations))


def require_one_of(dim: Dim, *choices: Dim) -> None:
    require_any(*((dim, choice) for choice in choices))


def unify(a: Dim, b: Dim, what: str) -> Dim:
    """The more telling of two sizes that must be equal. `what` names them, as in "the channels of input and filter"."""
    if a == b:
        return a
    if provably_differ(a, b):
        raise ShapeError(f"needs {what} to be equal, but they are {a} and {b}")
    better, other = (b, a) if isinstance(b, int) or (is_known(b) and not is_known(a)) else (a, b)
    require_one_of(other, better)
    return better


def divide_evenly(dim: Dim, divisor: Dim, what: str) -> Dim:
    if divisor == 0 or provably_differ(dim % divisor, 0):
        raise ShapeError(f"needs {what} to be a multiple of {divisor}, but it is {dim}")
    require_one_of(dim % divisor, 0)
    return dim // divisor
