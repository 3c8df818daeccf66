"""Primitives that scale elements by statistics of their neighbours."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.contraction import widened
from irtool.semantics.elementwise import same_shape
from irtool.semantics.reduction import sums_within
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import Dims, Kernel, Tensor, derive, product
from irtool.symbolic import Dim


def refined(x: Tensor, shape: Dims | None) -> Tensor:
    """`x`, with a shape that tells at least as much as its own."""
    return x if x.is_static else Tensor(x.element, shape)


def with_channels(x: Tensor, axis: int, **vectors: Tensor) -> Tensor:
    """`x`, with its size along `axis` refined by vectors that each have one value for every channel."""
    channels = x.dims[axis := x.axis(axis)]
    for name, vector in vectors.items():
        length = vector.with_rank(1, f"its {name}").size
        channels = unify(channels, length, f"the number of channels and the length of its {name}")
    return refined(x, (*x.dims[:axis], channels, *x.dims[axis + 1 :]))


def per_channel(kernel: Kernel, x: Tensor, axis: int, *others: Tensor) -> Tensor:
    """`kernel` element by element, in at least f32. Those of `others` that are vectors lie along `axis`."""
    return derive(x.element, x.shape, lambda *arrays: kernel(*_aligned(arrays, x.axis(axis))), x, *others)


def channel_sums(kernel: Kernel, x: Tensor, axis: int, *others: Tensor, like: Tensor | None = None) -> Tensor:
    """As `per_channel`, but summed over all other axes, into the element type of `like` if that is given."""
    axis = x.axis(axis)
    rest = tuple(each for each in range(x.rank) if each != axis)

    def summed(*arrays: Array) -> Any:
        terms = kernel(*_aligned(arrays, axis))
        return terms.sum(rest, np.result_type(terms, np.int64))

    return derive((like or x).element, [x.dims[axis]], summed, x, *others)


def channel_size(x: Tensor, axis: int) -> Dim:
    """How many elements each channel has."""
    return product(dim for each, dim in enumerate(x.dims) if each != x.axis(axis))


def _aligned(arrays: tuple[Array, ...], axis: int) -> list[Array]:
    along_axis = (-1, *[1] * (arrays[0].ndim - axis - 1))
    return [widened(array.reshape(along_axis) if array.ndim == 1 else array) for array in arrays]


def local_response_norm_gradient(
    gradient: Tensor, x: Tensor, y: Tensor, radius: int, bias: float, alpha: float, beta: float
) -> Tensor:
    def kernel(*arrays: Array) -> Any:
        dy, input, output = map(widened, arrays)
        norm = bias + alpha * sums_within(input**2, radius)
        return dy * norm**-beta - 2 * alpha * beta * input * sums_within(dy * output / norm, radius)

    shape = same_shape(each.shape for each in (gradient, x, y))
    return derive(x.element, shape, kernel, gradient, x, y)
