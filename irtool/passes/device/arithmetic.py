"""LiteRT's estimate of the arithmetic operations in an op. `irtool stats` counts by the primitives instead."""

import math
from collections.abc import Callable
from typing import Any

from irtool.ir import Op

_TRANSCENDENTAL = 64
"""What an exponential is taken to cost."""


def _per_result(operations: Callable[[Any], int]) -> Callable[[Op], int | None]:
    return lambda op: None if (size := op.results[0].type.size) is None else size * operations(op)


def _affine(op: Any) -> int | None:
    """A multiplication and an addition for each weight at each position, and an addition for the bias."""
    shape, weights = op.results[0].type.static_shape, op.filter.type.size
    if shape is None or weights is None:
        return None
    return 2 * weights * math.prod(shape[:-1]) + (0 if op.bias.type.static_shape is None else math.prod(shape))


def _transposed_convolution(op: Any) -> int | None:
    inputs, filter = op.input.type.size, op.filter.type.static_shape
    return None if inputs is None or filter is None else 2 * inputs * math.prod(filter[:-1])


_FAMILIES: dict[str, Callable[[Op], int | None]] = {
    "add sub mul div": _per_result(lambda op: 1),
    "add_n": _per_result(lambda op: len(op.operands) - 1),
    "l2_normalization": _per_result(lambda op: 3),
    "logistic tanh softmax log_softmax": _per_result(lambda op: _TRANSCENDENTAL),
    "average_pool_2d max_pool_2d": _per_result(lambda op: op.filter_height * op.filter_width),
    "conv_2d depthwise_conv_2d fully_connected": _affine,
    "transpose_conv": _transposed_convolution,
}
ESTIMATES = {f"tfl.{name}": estimate for names, estimate in _FAMILIES.items() for name in names.split()}


def arithmetic_count(op: Op) -> int | None:
    """For an op in `ESTIMATES`; None where a size is dynamic."""
    return ESTIMATES[op.op_name](op)
