"""Constant folding, for every op that has a meaning."""

from irtool.ir import Constant, DenseElements, Effects, Terminator, Value, none, shapes_compatible
from irtool.ir.elements import compact
from irtool.limits import MAX_FOLDED_ELEMENTS, MAX_FOLDED_PRODUCTS, MAX_FOLDING_EFFORT
from irtool.rewrite.constants import contents
from irtool.rewrite.rules import rule
from irtool.semantics import ShapeError, Tensor, TensorOp
from irtool.semantics.requirements import recording
from irtool.symbolic import NotKnown, provably_le

_EXAMPLE = """func.func @main() -> tensor<2xf32> {
  %0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %1 = arith.negf %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}"""


@rule(example=_EXAMPLE)
def fold(op: TensorOp) -> list[Value] | None:
    """op(constants) -> constant, and likewise where the operands' shapes decide the result"""
    if not op.reads_only_shapes:
        for operand in op.operands:
            if (not isinstance(operand, Constant) or operand.contents is None) and operand.type.element is not none:
                return None
    if isinstance(op, (Constant, Terminator)) or not op.is_folded:
        return None
    if op.meaning is None or op.side_effects() is not Effects.NONE:
        return None
    try:
        tensors, budget = evaluate_within_budget(op)
        if len(tensors) != len(op.results):
            return None
        folded = [_constant(op, tensor, result, budget) for tensor, result in zip(tensors, op.results, strict=True)]
    except (NotKnown, ShapeError):
        return None
    return None if not folded or None in folded else [value for value in folded if value]


def evaluate_within_budget(op: TensorOp) -> tuple[list[Tensor], int]:
    """The results, and how many elements a fold may store. Raises NotKnown if computing them takes too much work."""
    arrays = [array for operand in op.operands if (array := contents(operand)) is not None]
    budget = max(MAX_FOLDED_ELEMENTS, 2 * sum(compact(array).size for array in arrays))
    if not op.reads_only_shapes and any(array.size > MAX_FOLDING_EFFORT * budget for array in arrays):
        raise NotKnown("an operand is too large to fold")
    with recording() as record:
        tensors = op.evaluate_locally()
    if provably_le(MAX_FOLDED_PRODUCTS * budget, record.multiply_accumulates):
        raise NotKnown("it takes too many products to fold")
    return tensors, budget


def _constant(op: TensorOp, tensor: Tensor, result: Value, budget: int) -> Value | None:
    fits = tensor.element is result.type.element and shapes_compatible(tensor.type.shape, result.type.shape)
    if not fits or not tensor.is_concrete or not provably_le(tensor.size, MAX_FOLDING_EFFORT * budget):
        return None
    value = DenseElements(tensor.type, tensor.data)
    return op.constant(value, result.type) if value.is_splat or value.array.size <= budget else None
