"""Primitives that combine elements by a function which the program gives, over several tensors in step.

A `Combiner` takes an array for each tensor on the left, then one for each on the right, all of one shape, and gives
one for each tensor. It is None where the function cannot be run, and then only the results' shapes are known.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, spell
from irtool.semantics.window import Window

Combiner = Callable[..., Sequence[Array]]


def derive_each(
    like: Sequence[Tensor], shape: Dims, kernel: Callable[[], Sequence[Any]] | None, *inputs: Tensor
) -> list[Tensor]:
    """A result of `shape` for each of `like`, all from one run of `kernel`, which may read the data of `inputs`."""
    if kernel is None:
        return [Tensor(each.element, shape) for each in like]
    once = cache(kernel)
    return [derive(each.element, shape, lambda *_, i=i: once()[i], *inputs) for i, each in enumerate(like)]


def _with_initial(combine: Combiner, initial: Sequence[Tensor], arrays: Sequence[Array]) -> Sequence[Array]:
    return combine(*(np.broadcast_to(each.data, arrays[0].shape) for each in initial), *arrays)


def fold_axes(
    combine: Combiner | None, inputs: Sequence[Tensor], initial: Sequence[Tensor], axes: Sequence[int]
) -> list[Tensor]:
    """Combine along `axes`, neighbours first, so the function runs a logarithmic number of times."""
    shape: Any = tuple(dim for axis, dim in enumerate(inputs[0].dims) if axis not in axes)

    def kernel() -> Sequence[Array]:
        assert combine
        if inputs[0].size == 0:
            return [each.data for each in initial]
        rows = [np.moveaxis(each.data, sorted(axes), range(len(axes))).reshape(-1, *shape) for each in inputs]
        while (count := len(rows[0])) > 1:
            pairs = combine(*(each[0 : count - 1 : 2] for each in rows), *(each[1::2] for each in rows))
            rows = [np.concatenate([new, old[count - count % 2 :]]) for new, old in zip(pairs, rows, strict=True)]
        return [each[0] for each in _with_initial(combine, initial, rows)]

    return derive_each(inputs, shape, combine and kernel, *inputs, *initial)


def fold_windows(
    combine: Combiner | None, inputs: Sequence[Tensor], initial: Sequence[Tensor], extent: Sequence[int], window: Window
) -> list[Tensor]:
    """Combine each window's elements, from `initial`, which is also the padding. The window spans every axis."""
    if any(size < 1 for size in extent):
        raise ShapeError(f"needs a positive window, but has {spell(extent)}")

    def kernel() -> Sequence[Array]:
        assert combine
        taps = (window.taps(x.data, extent, fill.data) for x, fill in zip(inputs, initial, strict=True))
        steps = ([np.asarray(met) for _, met in step] for step in zip(*taps, strict=True))
        totals = _with_initial(combine, initial, next(steps))
        for step in steps:
            totals = combine(*totals, *step)
        return totals

    return derive_each(inputs, window.output(inputs[0].dims, extent), combine and kernel, *inputs, *initial)


def sort_by(precedes: Combiner | None, inputs: Sequence[Tensor], axis: int) -> list[Tensor]:
    """A stable sort along `axis`. `precedes` takes a left and a right array for each tensor in turn."""

    def kernel() -> Sequence[Array]:
        assert precedes
        rows = [np.moveaxis(each.data, axis, -1) for each in inputs]
        for level in range(max(rows[0].shape[-1] - 1, 0).bit_length()):
            order = np.argsort(_merged_places(precedes, rows, 1 << level), kind="stable")
            rows = [np.take_along_axis(each, order, -1) for each in rows]
        return [np.moveaxis(each, -1, axis) for each in rows]

    return derive_each(inputs, inputs[0].dims, precedes and kernel, *inputs)


def _merged_places(precedes: Combiner, rows: Sequence[Array], run: int) -> Array:
    """Where each element goes when neighbouring sorted runs merge: every one bisects the other run at once."""
    count = rows[0].shape[-1]
    place = np.arange(count)
    in_right, other = place & run != 0, np.minimum(place & -run ^ run, count)
    low, high = np.broadcast_to(other, rows[0].shape), np.broadcast_to(np.minimum(other + run, count), rows[0].shape)
    for _ in range(run.bit_length()):
        middle = (low + high) // 2
        met = [np.take_along_axis(each, np.minimum(middle, count - 1), -1) for each in rows]
        pairs = [
            (np.where(in_right, own, far), np.where(in_right, far, own)) for own, far in zip(rows, met, strict=True)
        ]
        is_behind = precedes(*(each for pair in pairs for each in pair))[0] != in_right
        low, high = np.where(is_behind & (low < high), middle + 1, low), np.where(is_behind, high, middle)
    return (place & -2 * run) + place % run + low - other
