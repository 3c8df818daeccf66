"""Primitives that combine the elements along axes."""

import functools
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool import symbolic
from irtool.ir import Array, Type
from irtool.semantics.kernels import divide_toward_zero, is_integer, widen, widened
from irtool.semantics.tensor import Kernel, ShapeError, Tensor, as_sizes, derive, spell
from irtool.symbolic import Dim, NotKnown, provably_le, unknown


def _range_of(array: Array) -> tuple[Any, Any]:
    if is_integer(array):
        return np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
    return (False, True) if array.dtype == bool else (-np.inf, np.inf)


def greatest(array: Array, **along: Any) -> Any:
    return np.max(array, initial=_range_of(array)[0], **along)


def least(array: Array, **along: Any) -> Any:
    return np.min(array, initial=_range_of(array)[1], **along)


def mean(array: Array, **along: Any) -> Any:
    """Of integers, it is summed in 64 bits and rounded toward zero."""
    total = np.sum(array, **along)
    count = array.size // max(total.size, 1)
    return divide_toward_zero(total, total.dtype.type(max(count, 1))) if is_integer(array) else total / count


def _pairwise(combine: Kernel) -> Kernel:
    def on_dims(array: Array, **along: Any) -> Any:
        if not array.size:
            raise NotKnown("it has no element to choose")
        return np.frompyfunc(combine, 2, 1, identity=None).reduce(array, **along)

    return on_dims


def _on_dims(kernel: Kernel) -> Kernel | None:
    choices: dict[Kernel, Kernel] = {greatest: _pairwise(symbolic.maximum), least: _pairwise(symbolic.minimum)}
    return kernel if kernel in (np.sum, np.prod) else choices.get(kernel)


def reduce(
    kernel: Kernel, x: Tensor, axes: Sequence[Dim], keep_dims: bool = False, element: Type | None = None
) -> Tensor:
    """`kernel(array, axis=..., keepdims=...)` over `axes`, which may repeat."""
    element = element or x.element
    known = [axis for axis in axes if isinstance(axis, int)]
    if x.shape is None:
        return Tensor(element, None)
    if len(known) < len(axes):
        if keep_dims:
            return Tensor(element, [1 if dim == 1 else unknown() for dim in x.dims])
        return Tensor(element, [unknown() for _ in x.dims[1:]] if len(axes) == 1 else None)
    gone = tuple(sorted({x.axis(axis) for axis in known}))
    shape = [1 if axis in gone else dim for axis, dim in enumerate(x.dims) if keep_dims or axis not in gone]
    along = {"axis": gone, "keepdims": keep_dims}
    on_dims = functools.partial(found, **along) if x.is_symbolic and (found := _on_dims(kernel)) else None
    return derive(element, shape, lambda array: kernel(widen(array), **along), x, on_dims=on_dims)


def reduce_along(kernel: Kernel, x: Tensor, axes: Tensor, keep_dims: bool) -> Tensor:
    """`reduce` over the axes that an operand lists, of which not even the number need be known."""
    return reduce(kernel, x, axes.elements() if axes.is_static else (unknown(), unknown()), keep_dims)


def single_axis(axis: Tensor) -> Dim:
    """The one element of an axis operand."""
    axes = axis.elements() if axis.is_static else (unknown(),)
    if len(axes) != 1:
        raise ShapeError(f"needs a single axis, but has a tensor of the shape {spell(axis.shape)}")
    return axes[0]


def index_of(kernel: Kernel, x: Tensor, axis: Dim, element: Type) -> Tensor:
    """Where along `axis` `np.argmax` or `np.argmin` finds its first extreme."""
    if x.shape is not None and isinstance(axis, int) and x.dims[x.axis(axis)] == 0:
        raise ShapeError(f"needs an element to choose, but axis {axis} of {spell(x.shape)} is empty")
    return reduce(lambda array, axis, keepdims: kernel(array, axis[0]), x, [axis], element=element)


def accumulate(ufunc: np.Ufunc, x: Tensor, axis: Dim, exclusive: bool = False, reverse: bool = False) -> Tensor:
    """Running sums or products. With `exclusive`, each leaves out its own element."""
    if x.shape is None or not isinstance(axis, int):
        return x.without_contents()
    along = x.axis(axis)

    def kernel(array: Array) -> Array:
        lanes = np.moveaxis(widen(array), along, 0)[:: -1 if reverse else 1]
        if exclusive:
            lanes = np.concatenate([np.full_like(lanes[:1], ufunc.identity), lanes[:-1]])
        return np.moveaxis(ufunc.accumulate(lanes)[:: -1 if reverse else 1], 0, along)

    return derive(x.element, x.shape, kernel, x, on_dims=kernel if x.is_symbolic else None)


def top_k(x: Tensor, k: Dim, index_element: Type) -> tuple[Tensor, Tensor]:
    """The `k` greatest along the last axis, from the greatest down, and their indices. Ties go to the first."""
    if x.shape is None:
        return Tensor(x.element, None), Tensor(index_element, None)
    if provably_le(x.dims[x.axis(-1)] + 1, k):
        raise ShapeError(f"cannot take {k} elements from the last axis of {spell(x.shape)}")
    shape = (*x.dims[:-1], *as_sizes([k]))

    def order(array: Array) -> Array:
        # Sorting the reversal, rather than the negation, is right for unsigned and least integers too.
        rising = np.argsort(widen(array)[..., ::-1], kind="stable")
        return array.shape[-1] - 1 - rising[..., ::-1][..., :k]

    indices = derive(index_element, shape, order, x)
    return derive(x.element, shape, lambda array, at: np.take_along_axis(array, at, -1), x, indices), indices


def _along_last_axis(kernel: Kernel, x: Tensor) -> Tensor:
    if x.shape == ():
        raise ShapeError("needs an input of rank 1 or more, but it is a scalar")
    return derive(x.element, x.shape, widened(kernel), x)


def _below_maximum(array: Array) -> Any:
    return array - greatest(array, axis=-1, keepdims=True)


def softmax(x: Tensor, beta: float = 1.0) -> Tensor:
    """Along the last axis."""

    def kernel(array: Array) -> Any:
        powers = np.exp(_below_maximum(array) * beta)
        return powers / powers.sum(-1, keepdims=True)

    return _along_last_axis(kernel, x)


def log_softmax(x: Tensor) -> Tensor:
    def kernel(array: Array) -> Any:
        shifted = _below_maximum(array)
        return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))

    return _along_last_axis(kernel, x)


def l2_normalize(x: Tensor, least_norm: float) -> Tensor:
    return _along_last_axis(lambda a: a / np.maximum(np.linalg.norm(a, axis=-1, keepdims=True), least_norm), x)


def local_response_normalize(x: Tensor, radius: int, bias: float, alpha: float, beta: float) -> Tensor:
    """x / (bias + alpha * the sum of the squares within `radius` along the last axis) ** beta"""
    if radius < 0:
        raise ShapeError(f"needs a radius of 0 or more, but has {radius}")

    def kernel(array: Array) -> Any:
        return array * (bias + alpha * sums_within(np.square(array), radius)) ** -beta

    return _along_last_axis(kernel, x.with_rank(4, "an input"))


def sums_within(array: Array, radius: int) -> Array:
    """Of each element and its neighbours along the last axis."""
    total = array.copy()
    for distance in range(1, min(radius + 1, array.shape[-1])):
        total[..., distance:] += array[..., :-distance]
        total[..., :-distance] += array[..., distance:]
    return total
