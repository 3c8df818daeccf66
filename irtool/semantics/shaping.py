"""Primitives that give elements another shape or order."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.ir import Array, Type
from irtool.semantics.elementwise import same_shape
from irtool.semantics.operands import along_some_axis, common_dim, target_shape
from irtool.semantics.requirements import divide_evenly, require_one_of, unify
from irtool.semantics.tensor import ShapeError, Tensor, affordable, as_sizes, derive, product, rearrange, spell
from irtool.symbolic import Dim, NotKnown, is_known, provably_differ, provably_le, unknown


def shape_of(x: Tensor, element: Type) -> Tensor:
    return Tensor(element, [unknown()]) if x.shape is None else Tensor.of_dims(x.shape, element)


def rank_of(x: Tensor, element: Type) -> Tensor:
    return Tensor(element, ()) if x.shape is None else Tensor.of(x.rank, element)


def size_of(x: Tensor, element: Type) -> Tensor:
    if x.shape is not None and provably_le(np.iinfo(element.dtype).max + 1, x.size):
        raise ShapeError(f"cannot give the size {x.size} as an {element}")
    return Tensor.of_dims(unknown() if x.shape is None else x.size, element)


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
                unify(x.size, 0, "sizes")
                nonzero = (product(dim for dim in dims if dim not in (0, -1)) for dims in (x.shape, target))
                shape[open_axes[0]] = next(nonzero) // next(nonzero)
        except ShapeError:
            raise ShapeError(f"cannot reshape {spell(x.shape)} to {spell(target)}: the sizes differ") from None
    return rearrange(shape, lambda array: array.reshape(shape), x)


def expand_dims(x: Tensor, axis: Dim) -> Tensor:
    if not isinstance(axis, int):
        return along_some_axis(x.rank + 1, lambda each: expand_dims(x, each))
    new = x.axis(axis, spare=1)
    return rearrange((*x.dims[:new], 1, *x.dims[new:]), lambda array: np.expand_dims(array, new), x)


def squeeze(x: Tensor, axes: Sequence[int] = ()) -> Tensor:
    """Drop `axes`, or every axis of size 1 if none is given."""
    if not axes and not all(dim == 1 or provably_differ(dim, 1) for dim in x.dims):
        raise NotKnown("it drops whichever sizes turn out to be 1")
    dropped = {x.axis(axis) for axis in axes} or {axis for axis, dim in enumerate(x.dims) if dim == 1}
    for axis in dropped:
        unify(x.dims[axis], 1, f"the size of axis {axis} and 1")
    shape = [dim for axis, dim in enumerate(x.dims) if axis not in dropped]
    return rearrange(shape, lambda array: array.reshape(shape), x)


def transpose(x: Tensor, permutation: Sequence[Dim]) -> Tensor:
    x = x.with_rank(len(permutation), "an input")
    axes = [x.axis(axis) for axis in permutation if isinstance(axis, int)]
    if len(set(axes)) != len(axes):
        raise ShapeError(f"needs each axis once in its permutation, but has {spell(permutation)}")
    if rest := [dim for axis, dim in enumerate(x.dims) if axis not in axes]:
        return Tensor(x.element, [x.dims[axis] if isinstance(axis, int) else common_dim(rest) for axis in permutation])
    return rearrange([x.dims[axis] for axis in axes], lambda array: array.transpose(axes), x)


def broadcast_to(x: Tensor, target: Sequence[Dim]) -> Tensor:
    shape = list(as_sizes(target))
    if x.shape is not None:
        fault = ShapeError(f"cannot broadcast the shape {spell(x.shape)} to {spell(shape)}")
        if x.rank > len(shape):
            raise fault
        for axis, dim in enumerate(x.shape, len(shape) - x.rank):
            if not provably_differ(dim, 1):
                require_one_of(dim, shape[axis], 1)
            elif provably_differ(dim, shape[axis]):
                raise fault
            else:
                shape[axis] = unify(shape[axis], dim, "sizes")
    return rearrange(shape, lambda array: np.broadcast_to(array, shape), x)  # type: ignore[arg-type]


def fill(shape: Tensor, value: Tensor) -> Tensor:
    """One `value`, or a tensor that broadcasts, in the shape that the operand `shape` spells out."""
    target = target_shape(shape)
    return Tensor(value.element, None) if target is None else broadcast_to(value, target)


def zero(element: Type) -> Tensor:
    """What fills the places that an op leaves empty."""
    return Tensor.of(b"" if element.dtype.hasobject else 0, element)


def single(value: Tensor, role: str) -> Tensor:
    """An operand that must have one element, as a scalar."""
    if value.shape is not None and provably_differ(value.size, 1):
        raise ShapeError(f"needs {role} to be a single value, but it has the shape {spell(value.shape)}")
    return value if value.shape == () else reshape(value, ())


def reverse(x: Tensor, axes: Sequence[int] | Tensor) -> Tensor:
    if x.shape is None or (isinstance(axes, Tensor) and not axes.is_concrete):
        return x.without_contents()
    axes = axes.ints() if isinstance(axes, Tensor) else axes
    flipped = tuple({x.axis(axis) for axis in axes})
    if len(flipped) != len(axes):
        raise ShapeError(f"names an axis twice in {list(axes)}")
    return rearrange(x.shape, lambda array: np.flip(array, flipped), x)


def concatenate(parts: Sequence[Tensor], axis: Dim) -> Tensor:
    if not parts:
        raise ShapeError("needs at least one input")
    ranked = next((part for part in parts if part.shape is not None), None)
    if ranked is None:
        return parts[0]
    if not isinstance(axis, int):
        return along_some_axis(ranked.rank, lambda each: concatenate(parts, each))
    parts, along = [part.with_rank(ranked.rank, "each input") for part in parts], ranked.axis(axis)
    rest = same_shape([x.dims[:along] + x.dims[along + 1 :] for x in parts], f"the shapes off axis {along}") or ()
    shape = (*rest[:along], sum(part.dims[along] for part in parts), *rest[along:])
    return rearrange(shape, lambda *arrays: np.concatenate(arrays, along), *parts)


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
    value = single(value, "the padding value") if value else zero(x.element)
    if not all(isinstance(edge, int) for pair in edges for edge in pair):
        return Tensor(x.element, as_sizes(sizes))
    return rearrange(as_sizes(sizes), lambda array, filler: padded(array, edges, filler, steps), x, value)  # type: ignore[arg-type]


def dilated(size: Dim, step: int) -> Dim:
    """The extent of `size` elements that stand `step` apart."""
    return 0 if size == 0 else (size - 1) * step + 1


def padded(array: Array, edges: Sequence[Sequence[int]], fill: Array | float, steps: Sequence[int]) -> Array:
    extents = [max((size - 1) * step + 1, 0) for size, step in zip(array.shape, steps, strict=True)]
    axes = [(max(low, 0), extent, max(high, 0)) for (low, high), extent in zip(edges, extents, strict=True)]
    grown = np.full(affordable(map(sum, axes)), fill, array.dtype)
    grown[tuple(slice(low, low + extent, step) for (low, extent, _), step in zip(axes, steps, strict=True))] = array
    return grown[tuple(slice(max(-low, 0), high if high < 0 else None) for low, high in edges)]


def bitcast(x: Tensor, element: Type) -> Tensor:
    """The same bytes as other elements. A last axis comes or goes where the widths differ."""
    old, new = x.element.dtype.itemsize, element.dtype.itemsize
    shape = x.shape if old == new else (*x.dims, old // new) if old > new else x.dims[:-1]
    if old < new:
        unify(x.dims[x.axis(-1)], new // old, "the last size and the ratio of the widths")
    return derive(element, shape, lambda array: np.ascontiguousarray(array).view(element.dtype).reshape(shape), x)
