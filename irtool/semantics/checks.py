"""Verifiers made of the primitives' own checks.

Valid files declare types that an op's meaning would refute, so most ops apply only the part of their meaning that
upstream enforces too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import TypeVar

from irtool.ir import Op, Value, shapes_compatible
from irtool.semantics import shaping, slicing
from irtool.semantics.elementwise import broadcast_shapes, check_broadcast
from irtool.semantics.operands import entries
from irtool.semantics.tensor import Dims, ShapeError, Tensor, spell
from irtool.semantics.tensor_op import TensorOp
from irtool.symbolic import NotKnown, provably_differ

_Op = TypeVar("_Op", bound=Op)


@contextmanager
def blaming(op: Op) -> Iterator[None]:
    """Report a primitive's objection as an error of `op`. What is not known is no error."""
    try:
        yield
    except NotKnown:
        pass
    except ShapeError as error:
        raise op.error(str(error)) from None


def checks_shapes(verify: Callable[[_Op], None]) -> Callable[[_Op], None]:
    """`blaming`, for the whole of a verifier."""

    @wraps(verify)
    def checked(op: _Op) -> None:
        with blaming(op):
            verify(op)

    return checked


@checks_shapes
def verify_operands(op: TensorOp) -> None:
    """The meaning must accept the operands, whatever the results are declared to be."""
    op.evaluate_locally()


@checks_shapes
def verify_results(op: TensorOp) -> None:
    require_results(op, op.evaluate_locally())


class OperandsChecked(TensorOp):
    """An op that is invalid if its meaning rejects its operands."""

    def verify(self) -> None:
        verify_operands(self)


class ShapeChecked(TensorOp):
    """An op that is invalid if its meaning rejects its operands, or contradicts the shapes of its results."""

    def verify(self) -> None:
        verify_results(self)


# Ranks


def require_rank(op: Op, name: str, *ranks: int) -> None:
    """The operand in the field `name` must be unranked, or have one of `ranks`."""
    if (type := getattr(op, name).type).rank not in (None, *ranks):
        raise op.error(f"needs '{name}' to have rank {' or '.join(map(str, ranks))}, but it is {type}")


def require_ranks(op: Op, **ranks: int) -> None:
    for name, rank in ranks.items():
        require_rank(op, name, rank)


def require_least_rank(op: Op, role: str, value: Value, least: int) -> None:
    if value.type.rank is not None and value.type.rank < least:
        raise op.error(f"needs '{role}' to have rank {least} at least, but it is {value.type}")


def require_same_rank(op: Op, input: Value) -> None:
    if input.type.rank is not None and op.type.rank not in (None, input.type.rank):
        raise op.error(f"keeps the rank of {input.type}, but declares {op.type}")


def dims_of(value: Value, rank: int, role: str) -> Dims:
    return Tensor.of_type(value.type).with_rank(rank, role).dims


# Results


def require_declared(result: Value, shape: Dims) -> None:
    if not shapes_compatible(tuple(dim if isinstance(dim, int) else None for dim in shape), result.type.shape):
        raise ShapeError(f"gives the shape {spell(shape)}, but declares {result.type}")


def require_results(op: Op, tensors: Sequence[Tensor]) -> None:
    if len(tensors) != len(op.results):
        raise ShapeError(f"gives {len(tensors)} results, but declares {len(op.results)}")
    for tensor, result in zip(tensors, op.results, strict=True):
        if tensor.shape is not None:
            require_declared(result, tensor.shape)


# What the verifiers of tf and tfl share


def verify_broadcast(op: Op) -> None:
    try:
        check_broadcast(op.operand_types, op.results[0].type)
    except ShapeError as error:
        raise op.error(str(error)) from None


def require_declared_product(op: Op, transpose_a: bool, transpose_b: bool) -> None:
    """Of a batched matrix product, whose contracted sizes upstream does not compare."""
    a, b = map(Tensor.of_type, op.operand_types)
    if any(each.shape is not None and each.rank < 2 for each in (a, b)):
        raise ShapeError(f"needs operands of rank 2 or more, but they are {spell(a.shape)} and {spell(b.shape)}")
    batch = broadcast_shapes(a.dims[:-2], b.dims[:-2]) or ()
    require_declared(op, (*batch, a.dims[-1 if transpose_a else -2], b.dims[-2 if transpose_b else -1]))


def verify_reshape(op: Op, input: Value, shape: Value) -> None:
    require_rank(op, "shape", 1)
    if None not in (input.type.size, op.type.size) and input.type.size != op.type.size:
        raise op.error(f"cannot reshape {input.type} to {op.type}: the sizes differ")
    if shape.type.rank is None:
        return
    source, target = Tensor.of_type(input.type), Tensor.of_value(shape)
    with blaming(op):
        sizes = entries(target, "'shape'")
        counted = source.is_static and target.is_concrete and not {0, -1} <= set(sizes)
        require_results(op, [shaping.reshape(source if counted else Tensor(source.element, None), sizes)])


def verify_slice_bounds(op: Op, input: Value, begin: Value, size: Value) -> None:
    with blaming(op):
        slicing.slice_of(Tensor.of_type(input.type), Tensor.of_value(begin), Tensor.of_value(size))


def verify_one_size_per_part(op: Op, sizes: Value) -> None:
    shape = Tensor.of_type(sizes.type).shape
    if shape is not None and (len(shape) != 1 or provably_differ(shape[0], len(op.results))):
        raise op.error(f"needs a vector with a size for each of its {len(op.results)} results, but has {sizes.type}")
