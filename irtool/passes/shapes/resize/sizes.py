"""The sizes that resizing changes, each under a symbol."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from irtool.semantics import Tensor
from irtool.symbolic import Dim, Expr, evaluate


class AmbiguousError(Exception):
    """A constant may or may not stand for an old size, and no choice is safe. The message says why."""


@dataclass
class Sizes:
    old: dict[str, int] = field(default_factory=dict)
    """What each was, by its symbol's name."""
    new: dict[str, Dim] = field(default_factory=dict)
    batch: set[str] = field(default_factory=set)
    """The names of those that lead an argument."""

    def before(self, dim: Dim) -> Dim:
        return evaluate(dim, self.old)

    def all_before(self, dims: Iterable[Dim]) -> tuple[Dim, ...]:
        return tuple(map(self.before, dims))

    def changes(self, dim: Dim) -> bool:
        return isinstance(dim, Expr) and not dim.names.isdisjoint(self.old)

    def has_batch(self, dim: Dim) -> bool:
        return isinstance(dim, Expr) and not dim.names.isdisjoint(self.batch)

    def aligned(self, operands: Sequence[Tensor]) -> list[Tensor]:
        """Changing sizes that were equal and lie equally far from the last axis get the formula of the first."""
        first: dict[tuple[int, Dim], Dim] = {}

        def one(x: Tensor) -> Tensor:
            axes = enumerate(x.dims, -x.rank)
            dims = tuple(first.setdefault((at, self.before(d)), d) if self.changes(d) else d for at, d in axes)
            return x if dims == x.dims else Tensor(x.element, dims)

        return [x if x is None or x.shape is None else one(x) for x in operands]

    def is_baked(self, size: Dim, dim: Dim) -> bool:
        """Whether `size` is what `dim` used to be."""
        return self.changes(dim) and size == self.before(dim)
