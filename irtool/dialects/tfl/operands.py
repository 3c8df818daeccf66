"""Operand fields that every tool checks the rank of. An optional one may be of type `none`."""

from typing import Annotated

from irtool.ir import TensorOf, Value, any_tensor, none, tensor_or_none

AnyTensor = Annotated[Value, any_tensor]
OptionalTensor = Annotated[Value, tensor_or_none]
Scalar = Annotated[Value, TensorOf(rank=0)]
Vector = Annotated[Value, TensorOf(rank=1)]
OptionalVector = Annotated[Value, TensorOf(rank=1) | none]
Matrix = Annotated[Value, TensorOf(rank=2)]
OptionalMatrix = Annotated[Value, TensorOf(rank=2) | none]
Rank4 = Annotated[Value, TensorOf(rank=4)]
Rank5 = Annotated[Value, TensorOf(rank=5)]
