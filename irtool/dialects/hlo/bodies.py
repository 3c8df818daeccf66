"""Regions that an op's meaning runs by itself. A function on scalars is run on whole arrays at once."""

from collections.abc import Callable, Sequence

import irtool.lazy_numpy as np
from irtool.dialects.hlo.base import Computes, as_element, as_real
from irtool.dialects.hlo.elementwise import Elementwise
from irtool.dialects.hlo.shaping import Broadcast, BroadcastInDim, Reshape, Transpose
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, Constant, Op, Region, Value
from irtool.ir.types import spell_types
from irtool.semantics import Call, ShapeError, Tensor, TensorOp
from irtool.semantics.combining import Combiner
from irtool.semantics.elementwise import cast
from irtool.symbolic import NotKnown

_KEEPS_A_SCALAR = (Broadcast, BroadcastInDim, Reshape, Transpose)


def run_straight(
    region: Region, arguments: Sequence[Tensor], of_constant: Callable[[Value], Tensor] = Tensor.of_value
) -> list[Tensor]:
    """The results of a region that `is_straight`."""
    known: dict[Value, Tensor] = dict(zip(region.entry.arguments, arguments, strict=True))
    *ops, end = region.entry.ops
    for op in ops:
        operands = [known.get(each) or of_constant(each) for each in op.operands]
        if isinstance(op, Constant):
            continue
        if isinstance(op, Call):
            results = run_straight(op.target(), operands, of_constant)
        elif isinstance(op, _KEEPS_A_SCALAR) and op.operand.type is op.type and op.type.rank == 0:
            results = operands
        else:
            assert isinstance(op, TensorOp)
            results = op.evaluate(operands)
        for value, tensor in zip(op.results, results, strict=True):
            known[value] = tensor
            if tensor.is_concrete:
                tensor.data  # noqa: B018  (computed now, so that nothing recurses along the body)
    return [known.get(each) or of_constant(each) for each in end.operands]


def is_straight(region: Region, allows: Callable[[Op], bool], callers: Sequence[Region] = ()) -> bool:
    """Whether `region`, with all that it calls, is one block of ops that `allows` takes, on arguments and constants."""
    if len(region.blocks) != 1 or region in callers:
        return False
    *ops, end = region.entry.ops
    own = {*region.entry.arguments, *(result for op in ops for result in op.results)}
    read = (each for op in (*ops, end) for each in op.operands if each not in own or isinstance(each, Constant))
    return all(isinstance(each, Constant) and each.contents is not None and allows(each) for each in read) and all(
        is_straight(op.target(), allows, (*callers, region)) if isinstance(op, Call) else allows(op) for op in ops
    )


def _is_on_scalars(op: Op) -> bool:
    is_known = isinstance(op, (Elementwise, Constant, *_KEEPS_A_SCALAR))
    return is_known and all(type.shape == () for type in (*op.operand_types, *op.result_types))


def combiner(body: Region, takes: int, gives: int) -> Combiner | None:
    """`body` as a function on arrays of real numbers, if it works elementwise on scalars and constants."""
    if len(body.blocks) != 1:
        raise ShapeError(f"needs a body of one block, but has {len(body.blocks)}")
    parameters = body.entry.arguments
    for verb, count, values in (("takes", takes, parameters), ("returns", gives, body.entry.terminator.operands)):
        if len(values) != count or any(value.type.rank for value in values):
            given = spell_types(value.type for value in values)
            raise ShapeError(f"needs a body that {verb} {count} scalar tensors, but it {verb} ({given})")
    if not is_straight(body, _is_on_scalars):
        return None

    def run(*arrays: Array) -> Sequence[Array]:
        def lanes(value: Value, array: Array | None = None) -> Tensor:
            array = as_real(Tensor.of_value(value)).data if array is None else array
            return as_element(Tensor.of(np.broadcast_to(array, arrays[0].shape)), value.type.element)

        try:
            return [as_real(each).data for each in run_straight(body, list(map(lanes, parameters, arrays)), lanes)]
        except RecursionError:
            raise NotKnown("the calls in its body nest too deeply") from None

    return run


def in_types_of(body: Region, tensors: Sequence[Tensor]) -> list[Tensor]:
    """`tensors` in the element types that `body` returns."""
    types = body.entry.terminator.operand_types
    return [x if is_quantized(type) else cast(x, type.element) for x, type in zip(tensors, types, strict=True)]


def applied_by(body: Region) -> Elementwise | None:
    """The op of a body that is just `return op(left, right)`."""
    match body.entry.ops:
        case [Elementwise() as op, end] if end.operands == (op,):
            return op if list(op.operands) == body.entry.arguments else None
    return None


class AppliesBody(Computes, results="*results"):
    converts = True  # the body may work in a wider type

    def applied(self) -> Elementwise | None:
        return applied_by(self.regions[0])

    def combiner(self, takes: int, gives: int) -> Combiner | None:
        return combiner(self.regions[0], takes, gives)

    def in_body_types(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        return in_types_of(self.regions[0], tensors)
