"""The questions that rules ask about constants, shapes and uses."""

from typing import Any, TypeGuard, TypeVar

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl import Activation
from irtool.ir import Array, FloatType, Op, Value, none
from irtool.ir.types import Shape
from irtool.rewrite import contents, ints, splat

AnOp = TypeVar("AnOp", bound=Op)

MAX_BROADCAST_RANK = 4
"""Up to this rank, all of LiteRT's kernels broadcast."""


def is_plain(value: Value, kind: type[AnOp]) -> TypeGuard[AnOp]:
    """Whether `value` is an op of `kind` with no fused activation."""
    return isinstance(value, kind) and getattr(value, "fused_activation_function", Activation.NONE) is Activation.NONE


def used_once(op: Op) -> bool:
    """Whether its one user could absorb `op`. A user in another block could not: it may be in a loop."""
    return op.has_one_use and next(iter(op.uses)).parent is op.parent


def is_float(value: Value) -> bool:
    return isinstance(value.type.element, FloatType)


def is_absent(operand: Value) -> bool:
    return operand.type.element is none


def numbers(value: Value) -> Array | None:
    """The elements of a constant that is not quantized."""
    array = contents(value)
    return None if array is None or is_quantized(value.type) else array


def scalar(value: Value, beside: Value | None = None) -> Any:
    """The number that fills a constant that is not quantized, provided that it does not enlarge `beside`."""
    number = splat(value)
    if number is None or is_quantized(value.type):
        return None
    return number if beside is None or broadcasts_into(value.type.shape, beside.type.shape) else None


def broadcasts_into(shape: Shape | None, target: Shape | None) -> bool:
    """Whether broadcasting the two provably gives `target`."""
    if shape is None or target is None:
        return shape == ()
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(dim == 1 or (dim is not None and dim == other) for dim, other in pairs)


def can_broadcast(*values: Value) -> bool:
    return all(value.type.rank is not None and value.type.rank <= MAX_BROADCAST_RANK for value in values)


def is_determined(shape: Shape | None) -> TypeGuard[Shape]:
    """Whether the number of elements settles what `shape` leaves open, so that a constant can ask for that shape."""
    return shape is not None and (None not in shape or (shape.count(None) == 1 and 0 not in shape))


def without_leading_ones(shape: Shape) -> Shape:
    return shape[next((axis for axis, dim in enumerate(shape) if dim != 1), len(shape)) :]


def permutation(value: Value) -> tuple[int, ...] | None:
    """The order of axes, if `value` is a transpose by a constant."""
    if not isinstance(value, tfl.Transpose) or (axes := ints(value.perm)) is None:
        return None
    order = tuple(axis + len(axes) if axis < 0 else axis for axis in axes)
    return order if sorted(order) == list(range(len(order))) and value.input.type.rank in (None, len(order)) else None


def is_last_axis(axes: Value, of: Value) -> bool:
    return ints(axes) in [(-1,), ((of.type.rank or 0) - 1,)]


def last_two_swapped(rank: int) -> tuple[int, ...]:
    return (*range(rank - 2), rank - 1, rank - 2)
