"""Checks that the array ops of tf and tfl share.

Valid files declare types that an op's meaning would refute, so each check applies only the part of the meaning that
upstream enforces too.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from irtool.ir import Op, Value, shapes_compatible
from irtool.semantics import ShapeError, Tensor, TensorOp, shaping, slicing
from irtool.semantics.operands import entries
from irtool.semantics.tensor import spell
from irtool.symbolic import NotKnown, provably_differ


@contextmanager
def blaming(op: Op) -> Iterator[None]:
    """Report a primitive's objection as an error of `op`. What is not known is no error."""
    try:
        yield
    except NotKnown:
        pass
    except ShapeError as error:
        raise op.error(str(error)) from None


def require_rank(op: Op, role: str, value: Value, *ranks: int) -> None:
    if value.type.rank not in (None, *ranks):
        raise op.error(f"needs '{role}' to have rank {' or '.join(map(str, ranks))}, but it is {value.type}")


def require_ranks(op: Op, **ranks: int) -> None:
    """Each keyword names an operand."""
    for name, rank in ranks.items():
        require_rank(op, name, getattr(op, name), rank)


def require_least_rank(op: Op, role: str, value: Value, least: int) -> None:
    if value.type.rank is not None and value.type.rank < least:
        raise op.error(f"needs '{role}' to have rank {least} at least, but it is {value.type}")


def require_results(op: Op, tensors: Sequence[Tensor]) -> None:
    if len(tensors) != len(op.results):
        raise op.error(f"gives {len(tensors)} results, but declares {len(op.results)}")
    for tensor, result in zip(tensors, op.results, strict=True):
        if not shapes_compatible(tensor.type.shape, result.type.shape):
            raise op.error(f"gives the shape {spell(tensor.shape)}, but declares {result.type}")


def require_same_rank(op: Op, input: Value) -> None:
    if input.type.rank is not None and op.type.rank not in (None, input.type.rank):
        raise op.error(f"keeps the rank of {input.type}, but declares {op.type}")


def verify_operands(op: TensorOp) -> None:
    """The meaning must accept the operands, whatever the results are declared to be."""
    with blaming(op):
        op.evaluate_locally()


def verify_results(op: TensorOp) -> None:
    with blaming(op):
        require_results(op, op.evaluate_locally())


def verify_reshape(op: Op, input: Value, shape: Value) -> None:
    require_rank(op, "shape", shape, 1)
    if shape.type.rank is None:
        return
    source, target = Tensor.of_type(input.type), Tensor.of_value(shape)
    with blaming(op):
        sizes = entries(target, "'shape'")
        counted = source.is_static and target.is_concrete and not {0, -1} <= set(sizes)
        require_results(op, [shaping.reshape(source if counted else Tensor(source.element, None), sizes)])
    if None not in (input.type.size, op.type.size) and input.type.size != op.type.size:
        raise op.error(f"cannot reshape {input.type} to {op.type}: the sizes differ")


def verify_slice_bounds(op: Op, input: Value, begin: Value, size: Value) -> None:
    with blaming(op):
        slicing.slice_of(Tensor.of_type(input.type), Tensor.of_value(begin), Tensor.of_value(size))


def verify_one_size_per_part(op: Op, sizes: Value) -> None:
    shape = Tensor.of_type(sizes.type).shape
    if shape is not None and (len(shape) != 1 or provably_differ(shape[0], len(op.results))):
        raise op.error(f"needs a vector with a size for each of its {len(op.results)} results, but has {sizes.type}")
