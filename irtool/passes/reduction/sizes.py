"""The edits that make tensors smaller. A size changes wherever it stands, and the ops' meanings say what follows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import irtool.lazy_numpy as np
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.errors import Error
from irtool.ir import Constant, DenseElements, IntegerType, Op, TensorType, Type, Value
from irtool.passes.reduction.edits import Edit
from irtool.semantics import ShapeError, TensorOp
from irtool.symbolic import NotKnown

_LONGEST_SHAPE = 32


def _values(module: Op) -> list[Value]:
    ops = module.walk()
    arguments = [each for op in ops for region in op.regions for block in region.blocks for each in block.arguments]
    return [*arguments, *(result for op in ops for result in op.results)]


def _sizes(module: Op) -> list[int]:
    return sorted({dim for value in _values(module) for dim in value.type.shape or () if dim and dim > 1})


def _shrink(smaller: Callable[[int], int], module: Op, sizes: Sequence[int]) -> None:
    mapping = {size: smaller(size) for size in sizes}
    for value in _values(module):
        if not isinstance(value, Constant):
            value.type = _mapped(value.type, mapping)
    for op in module.walk():
        if isinstance(op, Constant):
            _shrink_constant(op, mapping)
        elif isinstance(op, TensorOp) and op.meaning and not op.regions:
            _retype(op)
    for function in module.walk(Func):
        if function.body.blocks:
            function.update_type()


def _mapped(type: Type, mapping: Mapping[int, int]) -> Type:
    if not isinstance(type, TensorType) or type.shape is None:
        return type
    element = type.element
    if isinstance(element, UniformType) and element.axis is not None:
        count = mapping.get(len(element.scales))
        element = replace(element, scales=element.scales[:count], zero_points=element.zero_points[:count])
    return type.with_element(element).with_shape(dim and mapping.get(dim, dim) for dim in type.shape)


def _shrink_constant(op: Constant, mapping: Mapping[int, int]) -> None:
    held = vars(op)
    if not isinstance(value := held.get("value"), DenseElements):
        return
    if isinstance(op.type.element, IntegerType) and (op.type.rank or 0) <= 2 and value.array.size <= _LONGEST_SHAPE:
        # Most likely sizes, axes or amounts of padding, of which there must stay as many.
        numbers = [mapping.get(each, each) if each >= value.array.size else each for each in value.array.flat]
        held["value"] = DenseElements(value.type, np.reshape(numbers, value.array.shape))
        return
    type = _mapped(value.type, mapping)
    held["value"] = DenseElements(type, value.array[tuple(map(slice, type.shape or ()))])
    if "qtype" in held:
        held["qtype"] = _mapped(op.type, mapping)
    op.typed(_mapped(op.type, mapping))


def _retype(op: TensorOp) -> None:
    try:
        with suppress(NotKnown):
            for result, tensor in zip(op.results, op.evaluate_locally(), strict=False):
                if tensor.is_static and result.type.static_shape is not None:
                    result.type = result.type.with_shape(tensor.type.shape)
    except ShapeError as error:
        raise Error(str(error)) from None


SIZE_EDITS = [Edit(_sizes, partial(_shrink, smaller)) for smaller in (lambda _: 1, lambda _: 2, lambda n: n // 2)]
