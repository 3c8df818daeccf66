"""The one op of MLIR's tensor dialect that TensorFlow's programs use."""

from typing import Annotated

from irtool.ir import Effects, Value, any_tensor
from irtool.semantics import Tensor, TensorOp
from irtool.semantics.elementwise import same_shape
from irtool.syntax import Converts, NamesResult


class Cast(Converts, NamesResult, TensorOp, name="tensor.cast", effects=Effects.NONE):
    """The same tensor under a type that tells more, or less, of its shape."""

    source: Annotated[Value, any_tensor]

    takes_refined_operands = True

    def meaning(self, source: Tensor) -> Tensor:
        shape = same_shape([source.shape, Tensor.of_type(self.type).shape], "the shapes of its operand and its result")
        return source if shape == source.shape else Tensor(source.element, shape)

    def result_name(self) -> str:
        return "cast"

    def verify(self) -> None:
        if not self.source.type.is_compatible(self.type):
            raise self.error(f"cannot cast {self.source.type} to {self.type}: no tensor has both types")
