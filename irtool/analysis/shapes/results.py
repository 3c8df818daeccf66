"""What is known of one op's results, apart from what its meaning says."""

import math
from collections.abc import Sequence

from irtool.analysis.shapes.lattice import (
    is_determined,
)
from irtool.analysis.shapes.rules import RULES
from irtool.analysis.shapes.tabulated import tabulated_results
from irtool.ir import Constant, Op
from irtool.semantics import ControlFlow, Tensor
from irtool.semantics.elementwise import broadcast_shapes, same_shape
from irtool.semantics.requirements import Record
from irtool.semantics.tensor import MAX_SYMBOLIC_ELEMENTS
from irtool.symbolic import NotKnown, evaluate, is_unwieldy, unknown
from irtool.symbolic.equations import solve

LARGEST_READ_CONSTANT = 4096


def told_by_type(op: Op, operands: list[Tensor]) -> Tensor | None:
    """The result of a constant, or of an op whose static type is all that could be learned."""
    if len(op.results) != 1 or op.regions or (shape := op.type.static_shape) is None or op.op_name in RULES:
        return None
    element = op.type.element
    if element.dtype.hasobject or isinstance(op, ControlFlow):
        return None
    size = math.prod(shape)
    if isinstance(op, Constant):
        contents = op.contents if size <= LARGEST_READ_CONSTANT else None
        return Tensor(element, shape, contents) if contents is None or contents.shape == shape else None
    if any(x.element.dtype.hasobject for x in operands):
        return None
    may_be_known = size <= MAX_SYMBOLIC_ELEMENTS and (element.dtype.kind != "f" or all(x.is_concrete for x in operands))
    return None if may_be_known else Tensor(element, shape)


def without_meaning(op: Op, operands: list[Tensor]) -> list[Tensor]:
    traits: frozenset[str] = getattr(op, "traits", frozenset())
    if operands and traits & {"same_type", "same_shape"}:
        shape = same_shape(each.shape for each in operands)
    elif operands and "broadcasts" in traits:
        shape = broadcast_shapes(*(each.shape for each in operands))
    elif results := tabulated_results(op, operands):
        return results
    else:
        raise NotKnown("it has no shape rule")
    return [Tensor(operands[0].element, shape) for _ in op.results]


def solved(results: Sequence[Tensor], record: Record) -> Sequence[Tensor]:
    """An unknown size that the op only works for one value of has that value in its results."""
    for requirement in record.requirements:
        if len(requirement.equations) == 1 and (sizes := solve(*requirement.equations[0])):
            results = [
                Tensor(each.element, (evaluate(dim, sizes) for dim in each.shape))
                if each.shape and not is_determined(each)
                else each
                for each in results
            ]
    return results


def pruned(tensor: Tensor) -> Tensor:
    shape = None if tensor.shape is None else [unknown() if is_unwieldy(dim) else dim for dim in tensor.shape]
    return Tensor(tensor.element, shape)
