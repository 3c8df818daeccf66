"""Sizes and axes that an op takes from integer operands, whose contents or very length may not be known."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from irtool.limits import MAX_LISTED_INTEGERS, MAX_RANK
from irtool.semantics.requirements import recording
from irtool.semantics.tensor import Dims, ShapeError, Tensor, as_sizes, spell
from irtool.symbolic import Dim, NotKnown, provably_differ, provably_le, unknown, unknown_integer

Pairs = Sequence[tuple[Dim, Dim]]


def entries(operand: Tensor, role: str, count: int | None = None) -> Dims:
    """The elements of `operand`, of which there must be `count` if that is given."""
    if count is not None and operand.shape is not None and provably_differ(operand.size, count):
        raise ShapeError(f"needs {role} of size {count}, but it has the shape {spell(operand.shape)}")
    if count is None and operand.shape is not None and provably_le(2 * MAX_RANK + 1, operand.size):
        raise ShapeError(f"has {operand.size} elements in {role}, but the limit on ranks is {MAX_RANK}")
    try:
        return operand.elements()
    except NotKnown:
        if count is None or count > MAX_LISTED_INTEGERS:
            raise
        return tuple(unknown_integer() for _ in range(count))


def scalar(operand: Tensor, role: str = "an axis") -> Dim:
    return entries(operand, role, 1)[0]


def common_length(*operands: Tensor) -> int | None:
    """The length of vectors that must all have the same, if any of them tells it."""
    return next((each.type.size for each in operands if each.is_static), None)


def per_axis(x: Tensor, operand: Tensor, role: str) -> Dims:
    """The elements of an operand that has one for each axis of `x`."""
    return entries(operand, role, None if x.shape is None else x.rank)


def margins(operand: Tensor, role: str, count: int | None) -> Pairs:
    """The rows of paddings or crops: how much comes before and after each of `count` axes."""
    rows = operand.with_rank(2, role).dims[0]
    count = rows if count is None and isinstance(rows, int) and rows <= MAX_RANK else count
    if count is None:
        raise NotKnown(f"the length of {role} is not known")
    if provably_differ(rows, count) or (operand.shape and provably_differ(operand.dims[1], 2)):
        raise ShapeError(f"needs {role} of the shape [{count}, 2], but has {spell(operand.shape)}")
    flat = entries(operand, role, 2 * count)
    if any(provably_le(each, -1) for each in flat):
        raise ShapeError(f"needs {role} that are not negative, but has {spell(flat)}")
    return list(zip(flat[::2], flat[1::2], strict=True))


def target_shape(operand: Tensor) -> Dims | None:
    """The shape that `operand` spells out, or None if not even its rank is known."""
    try:
        return as_sizes(entries(operand, "its shape operand"))
    except NotKnown:
        return None


def common_dim(candidates: Sequence[Dim]) -> Dim:
    """What is known of a size that is one of `candidates`."""
    return candidates[0] if len(set(candidates)) == 1 else unknown()


def along_some_axis(rank: int, primitive: Callable[[int], Tensor]) -> Tensor:
    """What holds for the result of `primitive`, whichever of `rank` axes it turns out to get."""
    results = []
    with recording():  # what one axis would require is no requirement of the op
        for axis in range(rank):
            with suppress(ShapeError):
                results.append(primitive(axis))
    if not results:
        raise ShapeError("has operands whose shapes fit along no axis")
    return Tensor(results[0].element, map(common_dim, zip(*(each.dims for each in results), strict=True)))
