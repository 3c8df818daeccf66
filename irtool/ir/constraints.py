"""What an op requires of the types of its operands and results."""

from collections.abc import Callable, Container
from typing import TypeAlias

from irtool.ir.types import FloatType, IntegerType, TensorType, Type, none
from irtool.records import record


@record
class Constraint:
    """A set of types, and the words for it."""

    description: str
    accepts: Callable[[Type], bool]

    def __or__(self, other: "Allowed") -> "Constraint":
        return one_of(self, other)

    def __str__(self) -> str:
        return self.description


Allowed: TypeAlias = Type | Constraint


def one_of(*choices: Allowed) -> Constraint:
    exact = {choice for choice in choices if isinstance(choice, Type)}
    families = [choice for choice in choices if isinstance(choice, Constraint)]
    *most, last = map(str, choices)
    return Constraint(
        f"{', '.join(most)} or {last}" if most else last,
        lambda type: type in exact or any(family.accepts(type) for family in families),
    )


def TensorOf(*elements: Allowed, rank: int | range | tuple[int, ...] | None = None) -> Constraint:
    """Tensors of one of `elements` (of any, if none is given) that are unranked or have `rank`."""
    element = one_of(*elements) if elements else None
    ranks: Container[int] | None = (rank,) if isinstance(rank, int) else rank
    if isinstance(rank, range):
        rank_words = f" with rank {rank.start} to {rank.stop - 1}"
    else:
        rank_words = (
            "" if rank is None else f" with rank {' or '.join(map(str, (rank,) if isinstance(rank, int) else rank))}"
        )

    def accepts(type: Type) -> bool:
        return (
            isinstance(type, TensorType)
            and (element is None or element.accepts(type.element))
            and (ranks is None or type.rank is None or type.rank in ranks)
        )

    return Constraint(f"a tensor{f' of {element}' if element else ''}{rank_words}", accepts)


any_float = Constraint("floats", lambda type: isinstance(type, FloatType))
any_integer = Constraint("integers", lambda type: isinstance(type, IntegerType))
any_tensor = TensorOf()
tensor_or_none = any_tensor | none
