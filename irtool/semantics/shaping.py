"""Primitives that give elements another shape or order."""

from collections.abc import Sequence

import numpy as np

from irtool.ir import Array, Type
from irtool.semantics.elementwise import broadcast_shapes, same_shape
from irtool.semantics.ledger import divide_evenly, unify
from irtool.semantics.tensor import ShapeError, Tensor, as_sizes, derive, product, rearrange, spell
from irtool.symbolic import Dim, NotKnown, is_known, provably_differ, provably_le, unknown


def shape_of(x: Tensor, element: Type) -> Tensor:
    return Tensor(element, [unknown()]) if x.shape is None else Tensor.of_dims(x.shape, element)


def reshape(x: Tensor, target: Sequence[Dim]) -> Tensor:
    """One size of `target` may be -1, which stands for what the others leave."""
    if list(target).count(-1) > 1:
        raise ShapeError(f"may leave only one size open, but its shape is {spell(target)}")
    # An unknown element might be a -1 too, so it is solved for in the same way.
    open_axes = [axis for axis, dim in enumerate(target) if dim == -1 or not (is_known(dim) or provably_le(0, dim))]
    shape = list(as_sizes(unknown() if axis in open_axes else dim for axis, dim in enumerate(target)))
    if x.shape is not None and len(open_axes) < 2:
        given = product(dim for axis, dim in enumerate(shape) if axis not in open_axes)
        try:
            if not open_axes:
                unify(x.size, given, "sizes")
            elif given != 0:
                shape[open_axes[0]] = divide_evenly(x.size, given, "the size")
            elif target[open_axes[0]] == -1:
                nonzero = (product(dim for dim in dims if dim not in (0, -1)) for dims in (x.shape, target))
                shape[open_axes[0]] = next(nonzero) // next(nonzero)
        except ShapeError:
            raise ShapeError(f"cannot reshape {spell(x.shape)} to {spell(target)}: the sizes differ") from None
    return rearrange(shape, lambda array: array.reshape(shape), x)


def expand_dims(x: Tensor, axis: int) -> Tensor:
    axis = x.axis(axis, spare=1)
    return rearrange((*x.dims[:axis], 1, *x.dims[axis:]), lambda array: np.expand_dims(array, axis), x)


def squeeze(x: Tensor, axes: Sequence[int] = ()) -> Tensor:
    """Drop `axes`, or every axis of size 1 if none is given."""
    if not axes and not all(dim == 1 or provably_differ(dim, 1) for dim in x.dims):
        raise NotKnown("it drops whichever sizes turn out to be 1")
    dropped = {x.axis(axis) for axis in axes} or {axis for axis, dim in enumerate(x.dims) if dim == 1}
    for axis in dropped:
        unify(x.dims[axis], 1, f"the size of axis {axis} and 1")
    shape = [dim for axis, dim in enumerate(x.dims) if axis not in dropped]
    return rearrange(shape, lambda array: array.reshape(shape), x)


def transpose(x: Tensor, permutation: Sequence[int]) -> Tensor:
    x = x.with_rank(len(permutation), "an input")
    axes = [x.axis(axis) for axis in permutation]
    if len(set(axes)) != len(axes):
        raise ShapeError(f"needs each axis once in its permutation, but has {list(permutation)}")
    return rearrange([x.dims[axis] for axis in axes], lambda array: array.transpose(axes), x)


def broadcast_to(x: Tensor, target: Sequence[Dim]) -> Tensor:
    shape = as_sizes(target)
    shape = same_shape([shape, broadcast_shapes(x.shape, shape)], "the target and the broadcast shape") or ()
    return rearrange(shape, lambda array: np.broadcast_to(array, shape), x)  # type: ignore[arg-type]


def reverse(x: Tensor, axes: Sequence[int]) -> Tensor:
    if x.shape is None:
        return x
    flipped = tuple({x.axis(axis) for axis in axes})
    if len(flipped) != len(axes):
        raise ShapeError(f"names an axis twice in {list(axes)}")
    return rearrange(x.shape, lambda array: np.flip(array, flipped), x)


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    if not parts:
        raise ShapeError("needs at least one input")
    ranked = next((part for part in parts if part.shape is not None), parts[0])
    parts, axis = [part.with_rank(ranked.rank, "each input") for part in parts], ranked.axis(axis)
    rest = same_shape([part.dims[:axis] + part.dims[axis + 1 :] for part in parts], f"the shapes off axis {axis}") or ()
    shape = (*rest[:axis], sum(part.dims[axis] for part in parts), *rest[axis:])
    return rearrange(shape, lambda *arrays: np.concatenate(arrays, axis), *parts)


def stack(parts: Sequence[Tensor], axis: int) -> Tensor:
    if not parts:
        raise ShapeError("needs at least one input")
    one = Tensor(parts[0].element, same_shape(part.shape for part in parts))
    axis = one.axis(axis, spare=1)
    return rearrange((*one.dims[:axis], len(parts), *one.dims[axis:]), lambda *arrays: np.stack(arrays, axis), *parts)


def pad(x: Tensor, edges: Sequence[Sequence[Dim]], value: Tensor | None = None, interior: Sequence[int] = ()) -> Tensor:
    """Put `value` (or zero) before and after each axis, and `interior` times between elements. Negative edges cut."""
    x = x.with_rank(len(edges), "an input")
    steps = [gap + 1 for gap in interior] or [1] * x.rank
    sizes = (dilated(dim, step) + low + high for dim, step, (low, high) in zip(x.dims, steps, edges, strict=True))
    value = value or Tensor.of(b"" if x.element.dtype.hasobject else 0, x.element)
    if not all(isinstance(edge, int) for pair in edges for edge in pair):
        return Tensor(x.element, as_sizes(sizes))
    return rearrange(as_sizes(sizes), lambda array, fill: padded(array, edges, fill.reshape(()), steps), x, value)  # type: ignore[arg-type]


def dilated(size: Dim, step: int) -> Dim:
    """The extent of `size` elements that stand `step` apart."""
    return 0 if size == 0 else (size - 1) * step + 1


def padded(array: Array, edges: Sequence[Sequence[int]], fill: Array | float, steps: Sequence[int]) -> Array:
    extents = [max((size - 1) * step + 1, 0) for size, step in zip(array.shape, steps, strict=True)]
    axes = [(max(low, 0), extent, max(high, 0)) for (low, high), extent in zip(edges, extents, strict=True)]
    grown = np.full([sum(axis) for axis in axes], fill, array.dtype)
    grown[tuple(slice(low, low + extent, step) for (low, extent, _), step in zip(axes, steps, strict=True))] = array
    return grown[tuple(slice(max(-low, 0), high if high < 0 else None) for low, high in edges)]


def bitcast(x: Tensor, element: Type) -> Tensor:
    """The same bytes as other elements. A last axis comes or goes where the widths differ."""
    old, new = x.element.dtype.itemsize, element.dtype.itemsize
    shape = x.shape if old == new else (*x.dims, old // new) if old > new else x.dims[:-1]
    if old < new:
        unify(x.dims[x.axis(-1)], new // old, "the last size and the ratio of the widths")
    return derive(element, shape, lambda array: np.ascontiguousarray(array).view(element.dtype).reshape(shape), x)
