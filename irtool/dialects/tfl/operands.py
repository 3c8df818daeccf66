"""Fields that every tool checks the rank or the sign of. An optional operand may be of type `none`."""

from typing import Annotated

from irtool.ir import Constraint, TensorOf, TensorType, Value, any_tensor, i32, kinds, none, tensor_or_none


def _of_least_rank(least: int) -> Constraint:
    return Constraint(
        f"a tensor with rank {least} at least",
        lambda type: isinstance(type, TensorType) and (type.rank is None or type.rank >= least),
    )


AnyTensor = Annotated[Value, any_tensor]
OptionalTensor = Annotated[Value, tensor_or_none]
Scalar = Annotated[Value, TensorOf(rank=0)]
Vector = Annotated[Value, TensorOf(rank=1)]
OptionalVector = Annotated[Value, TensorOf(rank=1) | none]
Matrix = Annotated[Value, TensorOf(rank=2)]
OptionalMatrix = Annotated[Value, TensorOf(rank=2) | none]
Rank4 = Annotated[Value, TensorOf(rank=4)]
Vectors = Annotated[Value, _of_least_rank(1)]
Matrices = Annotated[Value, _of_least_rank(2)]
Positive = Annotated[int, kinds.integer(i32).where("that is positive", lambda number: number > 0)]
NotNegative = Annotated[int, kinds.integer(i32).where("that is not negative", lambda number: number >= 0)]
