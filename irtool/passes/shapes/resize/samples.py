"""Checks by running that a function with a larger batch treats each sample as it did alone."""

from collections.abc import Mapping, Sequence

import irtool.lazy_numpy as np
from irtool.analysis.interpreter import interpret
from irtool.analysis.samples import random_tensor
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.ir import Array, Value
from irtool.passes.shapes.resize.building import prevented
from irtool.passes.shapes.resize.planning import Plan
from irtool.semantics import Tensor
from irtool.symbolic import symbol

_OPEN_SIZE = 8


def check_samples_stay_apart(plan: Plan, doubled: Func, copies: Mapping[Value, Value]) -> None:
    """`doubled` is a copy of the plan's function for twice its batch, and `copies` leads to its values."""
    rng, batch, shapes = np.random.default_rng(0), symbol(*plan.sizes.batch), plan.old_shapes()
    try:
        first, second, both = list[Tensor](), list[Tensor](), list[Tensor]()
        for argument in plan.entry.arguments:
            type = Tensor(argument.type.element, shapes[argument]).type if argument in shapes else argument.type
            x, y = (random_tensor(type, rng, sizes=[_OPEN_SIZE]) for _ in range(2))
            is_batched = plan.shapes.get(argument, ())[:1] == (batch,)
            first.append(x)
            second.append(y if is_batched else x)
            both.append(Tensor.of(np.concatenate([x.data, y.data]), x.element) if is_batched else x)
        alone, together = (_trace(plan.entry, first), _trace(plan.entry, second)), _trace(doubled, both)
    except Error as error:
        why = f"the batch shares an axis, and the function cannot be run to check that samples stay apart:\n{error}"
        raise prevented(next(iter(plan.edits)), why) from None
    for value, array in alone[0].items():
        tensor, op = plan.symbolic[value], value.defining_op
        if op is None or tensor.is_symbolic or array.dtype.hasobject or value not in alone[1]:
            continue
        parts, whole, shape = [array, alone[1][value]], together.get(copies[value]), tensor.shape or ()
        if whole is None or shape.count(batch) == 1:
            same = whole is None or _alike(np.concatenate(parts, shape.index(batch)), whole)
        elif whole.size == array.size:
            same = all(_alike(part, whole) for part in parts)
        else:  # the samples may be interleaved
            same = _alike(np.sort(np.concatenate(parts, None)), np.sort(whole, None))
        if not same:
            raise prevented(op, "it would mix the samples of a batch")


def _trace(function: Func, arguments: Sequence[Tensor]) -> dict[Value, Array]:
    arrays: dict[Value, Array] = {}

    def observe(value: Value, tensor: Tensor) -> None:
        if tensor.is_concrete:
            arrays[value] = tensor.data

    interpret(function, arguments, observe)
    return arrays


def _alike(a: Array, b: Array) -> bool:
    """Up to the rounding that another order of summation brings, which in quantized integers is a step or two."""
    if a.shape != b.shape:
        return False
    x, y = (np.nan_to_num(each.astype(np.complex128)) for each in (a, b))
    tolerance = 2 if a.dtype.kind in "iu" and a.dtype.itemsize < 4 else 1e-2 * abs(x).max(initial=0) + 1e-6
    return bool(np.allclose(x, y, rtol=0, atol=tolerance))
