"""Regions that hold a function on scalars, which irtool runs on whole arrays at once."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects.hlo.base import Computes, as_element, as_real
from irtool.dialects.hlo.elementwise import Elementwise
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, Constant, Op, Type, Value, captured_values
from irtool.ir.types import spell_types
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.combining import Combiner
from irtool.semantics.elementwise import cast


class AppliesBody(Computes, results="*results"):
    converts = True  # the body may work in a wider type

    @property
    def _block_ops(self) -> list[Op]:
        return self.regions[0].entry.ops

    def applied(self) -> Elementwise | None:
        """The op of a body that is just `return op(left, right)`."""
        match self._block_ops:
            case [Elementwise() as op, end] if end.operands == (op,):
                return op if list(op.operands) == self.regions[0].entry.arguments else None
        return None

    def combiner(self, takes: int, gives: int) -> Combiner | None:
        """The body as a function on arrays of real numbers, if it works elementwise on scalars and constants."""
        if len(self.regions[0].blocks) != 1:
            raise ShapeError(f"needs a body of one block, but has {len(self.regions[0].blocks)}")
        parameters, (*ops, end) = self.regions[0].entry.arguments, self._block_ops
        for verb, count, values in (("takes", takes, parameters), ("returns", gives, end.operands)):
            if len(values) != count or any(value.type.rank for value in values):
                given = spell_types(value.type for value in values)
                raise ShapeError(f"needs a body that {verb} {count} scalar tensors, but it {verb} ({given})")
        steps = [op for op in ops if isinstance(op, Elementwise)]
        constants = [each for each in (*captured_values(self.regions[0]), *ops) if each not in steps]
        if not all(isinstance(each, Constant) and each.contents is not None for each in constants):
            return None
        if any(each.type.shape != () for each in (*parameters, *steps, *constants)):
            return None

        def run(*arrays: Array) -> Sequence[Array]:
            given = [*arrays, *(as_real(Tensor.of_value(each)).data for each in constants)]
            known: dict[Value, Tensor] = {
                value: _lanes(array, value.type, arrays[0].shape)
                for value, array in zip((*parameters, *constants), given, strict=True)
            }
            for op in steps:
                known[op] = op.evaluate([known[each] for each in op.operands])[0]
                known[op].data  # noqa: B018  (computed now, so that nothing recurses along the body)
            return [as_real(known[each]).data for each in end.operands]

        return run

    def in_body_types(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """`tensors` in the element types that the body returns."""
        types = self.regions[0].entry.terminator.operand_types
        return [x if is_quantized(type) else cast(x, type.element) for x, type in zip(tensors, types, strict=True)]


def _lanes(array: Array, type: Type, shape: tuple[int, ...]) -> Tensor:
    return as_element(Tensor.of(np.broadcast_to(array, shape)), type.element)
