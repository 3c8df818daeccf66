"""Verifiers written with the primitives' own checks, for ops whose meaning demands more than upstream does."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from irtool.ir import Op, Value, shapes_compatible
from irtool.semantics.elementwise import broadcast_shapes
from irtool.semantics.tensor import Dims, ShapeError, Tensor, spell
from irtool.symbolic import NotKnown

_Op = TypeVar("_Op", bound=Op)


def checks_shapes(verify: Callable[[_Op], None]) -> Callable[[_Op], None]:
    """A ShapeError in `verify` is the op's error, and what is not known is no error."""

    @wraps(verify)
    def checked(op: _Op) -> None:
        try:
            verify(op)
        except NotKnown:
            pass
        except ShapeError as error:
            raise op.error(str(error)) from None

    return checked


def dims_of(value: Value, rank: int, role: str) -> Dims:
    return Tensor.of_type(value.type).with_rank(rank, role).dims


def require_declared(result: Value, shape: Dims) -> None:
    if not shapes_compatible(tuple(dim if isinstance(dim, int) else None for dim in shape), result.type.shape):
        raise ShapeError(f"gives the shape {spell(shape)}, but declares {result.type}")


def require_declared_product(op: Op, transpose_a: bool, transpose_b: bool) -> None:
    """Of a batched matrix product, whose contracted sizes upstream does not compare."""
    a, b = map(Tensor.of_type, op.operand_types)
    if any(each.shape is not None and each.rank < 2 for each in (a, b)):
        raise ShapeError(f"needs operands of rank 2 or more, but they are {spell(a.shape)} and {spell(b.shape)}")
    batch = broadcast_shapes(a.dims[:-2], b.dims[:-2]) or ()
    require_declared(op, (*batch, a.dims[-1 if transpose_a else -2], b.dims[-2 if transpose_b else -1]))
