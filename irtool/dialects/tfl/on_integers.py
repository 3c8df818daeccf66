"""How a tfl op is evaluated on quantized tensors. The kernels in `tfl.integer` register here, and know the ops.

Nothing imports that package. Like a dialect, it is loaded by its name when it is first wanted.
"""

from collections.abc import Sequence
from functools import cache, singledispatch
from importlib import import_module
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.quant import BlockwiseType, UniformType
from irtool.ir import Array, Op, Type, none
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown


@singledispatch
def kernel(op: Op, *operands: Tensor | None) -> Any:
    """The stored values of the result, or a list with those of each. An operand of type `none` is None."""
    raise unsupported(op)


def with_contents(op: Op, operands: Sequence[Tensor], results: Sequence[Tensor]) -> list[Tensor]:
    """`results`, whose contents the op's kernel computes once they are asked for."""

    @cache
    def computed() -> list[Array]:
        import_module("irtool.dialects.tfl.integer")
        with np.errstate(all="ignore"):
            arrays = kernel(op, *(None if each.element is none else each for each in operands))
        return list(map(np.asarray, arrays if isinstance(arrays, list) else [arrays]))

    def result(position: int, x: Tensor) -> Tensor:
        shape = x.shape if x.is_static else computed()[position].shape
        return Tensor(x.element, shape, lambda: computed()[position])

    return [result(position, x) for position, x in enumerate(results)]


def unsupported(op: Op) -> NotKnown:
    def spell(types: Sequence[Type]) -> str:
        return ", ".join(kind_of(type.element) for type in types if type is not none)

    return NotKnown(f"there is no integer kernel for it from {spell(op.operand_types)} to {spell(op.result_types)}")


def kind_of(element: Type) -> str:
    if isinstance(element, UniformType):
        return f"q{'i' if element.signed else 'u'}{element.width}"
    if isinstance(element, BlockwiseType):
        return f"blocks of {element.storage}"
    return str(element)
