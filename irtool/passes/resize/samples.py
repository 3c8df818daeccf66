"""Checks by running that a function with a larger batch treats each sample as it did alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from irtool.analysis.interpreter import interpret
from irtool.analysis.samples import random_tensor
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.ir import Array, Value
from irtool.passes.resize.planning import Plan, prevented
from irtool.semantics import Tensor
from irtool.symbolic import symbol


def check_samples_stay_apart(plan: Plan, doubled: Func, copies: Mapping[Value, Value]) -> None:
    """`doubled` is a copy of the plan's function for twice its batch, and `copies` leads to its values."""
    rng, batched = np.random.default_rng(0), plan.doubled_shapes()
    try:
        first = [random_tensor(each.type, rng) for each in plan.entry.arguments]
        pairs = list(zip(plan.entry.arguments, first, strict=True))
        second = [random_tensor(each.type, rng) if each in batched else x for each, x in pairs]
        both = [
            Tensor.of(np.concatenate([x.data, y.data]), x.element) if each in batched else x
            for (each, x), y in zip(pairs, second, strict=True)
        ]
        alone, together = (_trace(plan.entry, first), _trace(plan.entry, second)), _trace(doubled, both)
    except Error as error:
        op = next(iter(plan.edits))
        why = f"the batch shares an axis, and the function cannot be run to check that samples stay apart:\n{error}"
        raise prevented(op, why) from None
    batch = symbol(*plan.batch)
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
