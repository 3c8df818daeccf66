"""Pools and their gradients. The window spans every axis, and the padding takes no part in a result."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, Type
from irtool.semantics.contraction import widened
from irtool.semantics.elementwise import same_shape
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import Dims, ShapeError, Tensor, affordable, derive, product, spell
from irtool.semantics.window import Window


def max_pool(x: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    def kernel(array: Array) -> Any:
        return reduce(np.maximum, (met for _, met in window.taps(array, extent, _lowest(array))))

    return derive(x.element, _pooled(x, extent, window), kernel, x)


def average_pool(x: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    def kernel(array: Array) -> Any:
        return _sums(widened(array), extent, window) / _counts(array.shape, extent, window)

    return derive(x.element, _pooled(x, extent, window), kernel, x)


def average_pool_gradient(shape: Dims, gradient: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    _check_gradient(Tensor(gradient.element, shape), gradient, extent, window)
    sizes: Any = shape

    def kernel(array: Array) -> Array:
        share = widened(array) / _counts(sizes, extent, window)
        return window.spread((share for _ in np.ndindex(*extent)), extent, array.shape, np.empty(sizes, share.dtype))

    return derive(gradient.element, shape, kernel, gradient)


def max_pool_gradient(x: Tensor, gradient: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    """Each window's gradient goes to its first maximum."""
    _check_gradient(x, gradient, extent, window)

    def kernel(array: Array, pooled: Array) -> Array:
        shares = (np.where(won, pooled, 0) for won in _winners(array, extent, window))
        return window.spread(shares, extent, pooled.shape, widened(array))

    return derive(x.element, x.with_rank(len(extent)).shape, kernel, x, gradient)


def select_at_maxima(x: Tensor, values: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    """From each window of `values`, the element that lies where `x` has its first maximum."""

    def kernel(array: Array, source: Array) -> Any:
        return np.select(_winners(array, extent, window), [met for _, met in window.taps(source, extent)])

    shape = same_shape([x.shape, values.shape], "the input and the gradient")
    return derive(values.element, _pooled(Tensor(x.element, shape), extent, window), kernel, x, values)


def places_of_maxima(x: Tensor, extent: Sequence[int], window: Window, element: Type, across_batch: bool) -> Tensor:
    """Where each window's first maximum lies in the flattened input, or in its flattened member of the batch."""

    def numbered(array: Array) -> Array:
        shape = array.shape[not across_batch :]
        return np.broadcast_to(np.arange(np.prod(shape)).reshape(shape), array.shape)

    return select_at_maxima(x, derive(element, x.shape, numbered, x), extent, window)


def patches(x: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    """Each window's elements side by side along the last axis."""
    *leading, channels = _pooled(x, extent, window)

    def kernel(array: Array) -> Any:
        return np.concatenate([met for _, met in window.taps(array, extent)], -1)

    return derive(x.element, (*leading, channels * product(extent)), kernel, x)


def dilate_image(x: Tensor, filter: Tensor, window: Window) -> Tensor:
    """The greatest sum of a pixel and its weight in each window."""
    *sizes, depth = filter.with_rank(3, "a filter").dims
    extent: Any = (1, *sizes, 1)
    *leading, channels = window.output(x.with_rank(4, "an input").dims, extent)

    def kernel(array: Array, weights: Array) -> Any:
        inside = window.taps(np.ones(array.shape, bool), extent)
        taps = zip(window.taps(array, extent), inside, strict=True)
        sums = (np.where(is_real, met + weights[at[1:3]], _lowest(array)) for (at, met), (_, is_real) in taps)
        return reduce(np.maximum, sums)

    return derive(x.element, (*leading, unify(channels, depth, "the channels of input and filter")), kernel, x, filter)


def _pooled(x: Tensor, extent: Sequence[int], window: Window) -> Dims:
    if any(size < 1 for size in extent):
        raise ShapeError(f"needs a positive window, but has {spell(extent)}")
    return window.output(x.with_rank(len(extent), "an input").dims, extent)


def _check_gradient(x: Tensor, gradient: Tensor, extent: Sequence[int], window: Window) -> None:
    same_shape([gradient.shape, _pooled(x, extent, window)], "the gradient and the pool's result")


def _lowest(array: Array) -> Any:
    return np.iinfo(array.dtype).min if array.dtype.kind in "iu" else False if array.dtype == bool else -np.inf


def _sums(array: Array, extent: Sequence[int], window: Window) -> Any:
    return reduce(np.add, (met for _, met in window.taps(array, extent)))


def _counts(shape: Sequence[int], extent: Sequence[int], window: Window) -> Any:
    """How many elements each window holds. Along an axis where the window is 1 wide, that does not vary."""
    return _sums(np.ones(np.where(np.equal(extent, 1), 1, shape), np.float32), extent, window)


def _winners(array: Array, extent: Sequence[int], window: Window) -> list[Array]:
    """For each position in the window, the windows whose first maximum lies there."""
    affordable((product(extent), *window.output(array.shape, extent)))
    met = np.array([met for _, met in window.taps(widened(array), extent, _lowest(array))])
    inside = np.array([met for _, met in window.taps(np.ones(array.shape, bool), extent)])
    first = (inside & ~(met < met.max(0))).argmax(0)
    return [first == position for position in range(len(met))]
