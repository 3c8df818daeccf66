"""Primitives that combine the elements along axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irtool.ir import Array, Type
from irtool.semantics.tensor import Kernel, Tensor, derive
from irtool.symbolic import Dim, unknown


def reduce(
    kernel: Kernel, x: Tensor, axes: Sequence[Dim], keep_dims: bool = False, element: Type | None = None
) -> Tensor:
    """`kernel(array, axis=..., keepdims=...)` over `axes`, which may repeat."""
    element = element or x.element
    known = [axis for axis in axes if isinstance(axis, int)]
    if len(known) < len(axes):
        if keep_dims:
            return Tensor(element, [1 if dim == 1 else unknown() for dim in x.dims])
        return Tensor(element, [unknown() for _ in x.dims[1:]] if len(axes) == 1 else None)
    gone = tuple(sorted({x.axis(axis) for axis in known}))
    shape = [1 if axis in gone else dim for axis, dim in enumerate(x.dims) if keep_dims or axis not in gone]

    def along_axes(array: Array) -> Any:
        return kernel(array, axis=gone, keepdims=keep_dims)

    return derive(element, shape, along_axes, x, on_dims=along_axes if kernel in (np.sum, np.prod) else None)


def softmax(x: Tensor, beta: float = 1.0) -> Tensor:
    """Along the last axis."""

    def kernel(array: Array) -> Any:
        powers = np.exp((array - array.max(-1, keepdims=True, initial=-np.inf)) * beta)
        return powers / powers.sum(-1, keepdims=True)

    return derive(x.element, x.shape, kernel, x)
