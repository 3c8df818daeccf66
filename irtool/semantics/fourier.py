"""Fourier transforms over the last axes."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import ComplexType, Type
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, spell
from irtool.symbolic import minimum


def fft(x: Tensor, count: int, inverse: bool = False) -> Tensor:
    shape = None if x.shape is None else (*_batch(x, count), *x.dims[-count:])
    return _transform(np.fft.ifftn if inverse else np.fft.fftn, x, count, None, shape, x.element)


def real_fft(x: Tensor, lengths: Dims) -> Tensor:
    """The input is cut or padded to `lengths`. The last axis keeps only the frequencies that are not redundant."""
    *leading, last = lengths
    shape = (*_batch(x, len(lengths)), *leading, last // 2 + minimum(last, 1))
    return _transform(np.fft.rfftn, x, len(lengths), lengths, shape, ComplexType(x.element))


def inverse_real_fft(x: Tensor, lengths: Dims) -> Tensor:
    element = x.element.part if isinstance(x.element, ComplexType) else x.element
    return _transform(np.fft.irfftn, x, len(lengths), lengths, (*_batch(x, len(lengths)), *lengths), element)


def _batch(x: Tensor, count: int) -> Dims:
    if x.rank < count:
        raise ShapeError(f"needs an input of rank {count} or more, but it has the shape {spell(x.shape)}")
    return x.dims[:-count]


def _transform(kernel: Any, x: Tensor, count: int, lengths: Dims | None, shape: Dims | None, element: Type) -> Tensor:
    is_empty = 0 in (*(shape or ()), *(x.shape or ()))
    return derive(element, shape, lambda array: 0 if is_empty else kernel(array, lengths, range(-count, 0)), x)
