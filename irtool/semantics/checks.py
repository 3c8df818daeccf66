"""Verifiers that come from an op's meaning, for ops whose declared results are taken on trust."""

from irtool.semantics.tensor import ShapeError
from irtool.semantics.tensor_op import TensorOp
from irtool.symbolic import NotKnown


class OperandsChecked(TensorOp):
    """An op that is invalid if its meaning rejects its operands."""

    def verify(self) -> None:
        try:
            self.evaluate_locally()
        except NotKnown:
            pass
        except ShapeError as error:
            raise self.error(str(error)) from None
