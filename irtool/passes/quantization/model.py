"""The steps that quantize a whole model, around the passes."""

from collections.abc import Mapping
from dataclasses import replace

import irtool.lazy_numpy as np
from irtool.dialects.func import Func, Return
from irtool.dialects.quant import Scaling, Statistics, UniformType
from irtool.ir import BlockArgument, DenseElements, Diagnostic, Value, f32, insert_before, report
from irtool.passes.quantization.query import define_after, grid_of, is_real, quantize, scaling


def integer_passes(bits: int, *, float_ends: bool) -> list[str]:
    options = f"quantize-signed=true post-training-quantize=true activation-number-of-bits={bits} wide-biases=true"
    return [
        f"tfl-prepare-quantize={options}",
        "tfl-quantize",
        f"tfl-post-quantize=emit-quant-adaptor-ops={str(float_ends).lower()}",
        "cse",
    ]


def record_ranges(ranges: Mapping[Value, tuple[float, float]]) -> None:
    """Put a `quantfork.stats` on each value."""
    for value, ends in ranges.items():
        if value.uses and _may_need_a_scale(value):
            users = set(value.users)
            define_after(value, recorded := Statistics(value, DenseElements.of(np.array(ends), f32)).typed(value.type))
            value.replace_uses(recorded, where=users.__contains__)


def _may_need_a_scale(value: Value) -> bool:
    """One that only passes through control flow does not, and a region that just calls a function must stay so."""
    if isinstance(value, BlockArgument) and isinstance(value.block.parent_op, Func):
        return True
    return any(isinstance(op, Return) or scaling(op) is not Scaling.NONE for op in (value.defining_op, *value.users))


def warn_of_float_ends(function: Func) -> None:
    for kind, values in (("argument", function.arguments), ("result", function.returned)):
        for position, value in enumerate(values):
            if is_real(value):
                message = (
                    f"{kind} {position} of {function.reference} stays float, since it must be exact or is not finite"
                )
                report(Diagnostic("warning", message, function.location))


def make_ends_unsigned(function: Func) -> None:
    """Take and give the same real numbers in uint8. The ops between keep their int8 kernels."""
    for argument in function.arguments:
        if (element := grid_of(argument)) and element.signed:
            users, argument.type = set(argument.users), argument.type.with_element(_unsigned(element))
            define_after(argument, signed := quantize(argument, element))
            argument.replace_uses(signed, where=users.__contains__)
    end = function.body.entry.terminator
    for position, result in enumerate(end.operands):
        if (element := grid_of(result)) and element.signed:
            end.set_operand(position, insert_before(end, quantize(result, _unsigned(element))))
    function.update_type()


def _unsigned(element: UniformType) -> UniformType:
    return replace(element, signed=False, bounds=(0, 255), zero_points=(element.zero_points[0] + 128,))
