"""A .tflite file stores every element of a constant, even of one that repeats a single number."""

from irtool.dialects import tfl
from irtool.ir import Constant, Value
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant
from irtool.rules.query import scalar
from irtool.targets import litert

_LEAST_ELEMENTS = 1 << 14
_BUFFER_USERS = {
    "tfl.while",
    "tfl.yield",
    "tfl.dynamic_update_slice",
    "tfl.concatenation",
    "stablehlo.scatter",
    "func.return",
}
"""These gain nothing from a constant. Other kernels prepare theirs once, or need them."""


@rule(
    example=lambda x="1x2xf32": tfl.DynamicUpdateSlice(
        constant([[0.0, 0.0]] * _LEAST_ELEMENTS, x.type.element), x, [1, 0]
    )
)
def fill_large_splat(op: Constant) -> Value | None:
    """[c, c, ...] -> fill(shape, c), for a large buffer such as an empty cache or what a scan writes into"""
    if (op.type.size or 0) < _LEAST_ELEMENTS or (number := scalar(op)) is None:
        return None
    if not all(user.op_name in _BUFFER_USERS for user in op.uses):
        return None
    filled = tfl.Fill(constant(op.type.static_shape or ()), constant(number, op.type.element)).typed(op.type)
    return filled if litert.runs(filled) else None
