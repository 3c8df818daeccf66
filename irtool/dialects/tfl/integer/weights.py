"""Sums of products with quantized weights."""

from collections.abc import Callable
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.tfl.integer.kernel import along_axis, uniform
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown

Linear = Callable[[Tensor, Tensor], Tensor]
"""(input, weights) -> sums"""


def exact_sums(linear: Linear, steps: Any, weights: Tensor) -> Any:
    """f64 holds these sums exactly, and NumPy multiplies its matrices far faster than those of integers."""
    zero_points = along_axis(uniform(weights), weights.data.shape)[1]
    factors = (Tensor.of(each.astype(np.float64)) for each in (steps, weights.data - zero_points))
    return linear(*factors).data.astype(np.int64)


def channel_scales(weights: Tensor, axis: int) -> Any:
    scales = along_axis(uniform(weights), weights.data.shape)[0].reshape(-1)
    if len(scales) > 1 and uniform(weights).axis != axis:
        raise NotKnown(f"its kernel needs weights with a scale for each index of axis {axis}, or a single one")
    return scales


def with_bias(sums: Any, bias: Tensor | None) -> Any:
    if bias is None:
        return sums
    if (bias.data.dtype.kind == "f") != (sums.dtype.kind == "f"):
        raise NotKnown(f"its kernel takes no bias of {bias.element} with this input")
    return sums + bias.data.reshape(-1)
