"""Primitives that pick out part of a tensor by ranges."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from irtool.ir import Array
from irtool.records import record
from irtool.semantics.operands import along_some_axis, common_length, entries
from irtool.semantics.requirements import divide_evenly, unify
from irtool.semantics.shaping import broadcast_to
from irtool.semantics.tensor import Dims, ShapeError, Tensor, as_sizes, rearrange, spell
from irtool.symbolic import Dim, NotKnown, ceil_div, is_known, maximum, minimum, provably_le, unknown


class Span(NamedTuple):
    """`length` indices along one axis."""

    start: Dim
    length: Dim
    step: Dim = 1


def take_spans(x: Tensor, spans: Sequence[Span], shape: Sequence[Dim] | None = None) -> Tensor:
    """One span of each axis, in `shape` if that is given."""
    sizes = as_sizes(span.length for span in spans) if shape is None else as_sizes(shape)
    if (index := _as_index(spans)) is None:
        return Tensor(x.element, sizes)
    return rearrange(sizes, lambda array: array[index].reshape(sizes), x)


def put_spans(x: Tensor, spans: Sequence[Span], update: Tensor) -> Tensor:
    """`x` with the elements of `update` in the places that `take_spans` reads."""
    if (index := _as_index(spans)) is None:
        return x.without_contents()

    def kernel(array: Array, new: Array) -> Array:
        array = array.copy()
        array[index] = new.reshape(array[index].shape)
        return array

    return rearrange(x.shape, kernel, x, update)


def _as_index(spans: Sequence[Span]) -> tuple[Any, ...] | None:
    if not all(isinstance(part, int) for span in spans for part in span):
        return None
    ends = [start + length * step for start, length, step in spans]
    slices = (
        slice(span.start, None if end < 0 else end, span.step) if span.length else slice(0)
        for span, end in zip(spans, ends, strict=True)
    )
    return (*slices, ...)


def slice_of(x: Tensor, begin: Tensor, size: Tensor) -> Tensor:
    """`size` elements from `begin` along each axis. A size of -1 takes all that remain."""
    rank = common_length(begin, size) if x.shape is None else x.rank
    starts, lengths = entries(begin, "'begin'", rank), entries(size, "'size'", rank)
    x = x.with_rank(len(starts))
    spans = [Span(start, _length(each, dim - start)) for start, each, dim in zip(starts, lengths, x.dims, strict=True)]
    for axis, ((start, length, _), dim) in enumerate(zip(spans, x.dims, strict=True)):
        beyond = provably_le(dim + 1, start + length) or provably_le(dim + 1, length)
        if beyond or provably_le(start, -1) or provably_le(length, -1):
            raise ShapeError(
                f"takes {spell(lengths)} elements from {spell(starts)}, which leaves axis {axis} of {spell(x.dims)}"
            )
    return take_spans(x, spans)


def _length(size: Dim, rest: Dim) -> Dim:
    """A size operand's element, where -1 stands for `rest`."""
    return rest if size == -1 else size if is_known(size) or provably_le(0, size) else unknown()


def dynamic_slice(x: Tensor, starts: Sequence[Dim], sizes: Sequence[Dim]) -> Tensor:
    """A box of `sizes`, moved from `starts` as far as it takes to lie within `x`."""
    x = x.with_rank(len(sizes), "an input")
    return take_spans(x, _box(x.dims, starts, as_sizes(sizes)))


def dynamic_update_slice(x: Tensor, update: Tensor, starts: Sequence[Dim]) -> Tensor:
    """`x` with `update` in the box that `dynamic_slice` reads."""
    x, update = x.with_rank(len(starts), "an input"), update.with_rank(len(starts), "an update")
    return put_spans(x, _box(x.dims, starts, update.dims), update)


def _box(dims: Dims, starts: Sequence[Dim], sizes: Dims) -> list[Span]:
    if len(starts) != len(dims) or any(provably_le(dim + 1, size) for dim, size in zip(dims, sizes, strict=True)):
        raise ShapeError(f"cannot fit a slice of {spell(sizes)} at {spell(starts)} into the shape {spell(dims)}")
    axes = zip(dims, starts, sizes, strict=True)
    return [Span(maximum(minimum(start, dim - size), 0), size) for dim, start, size in axes]


def split(x: Tensor, axis: Dim, parts: int | Sequence[Dim]) -> list[Tensor]:
    """Cut `x` into so many equal parts, or into parts of the given sizes, of which one may be -1."""
    count = parts if isinstance(parts, int) else len(parts)
    if count < 1:
        raise ShapeError("needs at least one part to split into")
    if x.shape is None:
        return [x] * count
    if isinstance(axis, int):
        along = x.axis(axis)
        return [_part(x, along, span) for span in _cuts(x.dims[along], parts)]
    return [
        along_some_axis(x.rank, lambda each, i=i: _part(x, each, _cuts(x.dims[each], parts)[i]))  # type: ignore[misc]
        for i in range(count)
    ]


def _cuts(dim: Dim, parts: int | Sequence[Dim]) -> list[Span]:
    if isinstance(parts, int):
        size = divide_evenly(dim, parts, "the size of the axis that it splits")
        return [Span(i * size, size) for i in range(parts)]
    if list(parts).count(-1) > 1:
        raise ShapeError(f"may leave only one size open, but splits into {spell(parts)}")
    given = as_sizes(_length(part, 0) for part in parts)
    total = sum(given)
    if -1 not in parts:
        unify(dim, total, "the size of the axis and the sum of the parts")
    elif provably_le(dim + 1, total):
        raise ShapeError(f"cannot split a size of {dim} into {spell(parts)}")
    sizes = [dim - total if part == -1 else size for part, size in zip(parts, given, strict=True)]
    return list(map(Span, accumulate(sizes, initial=0), sizes))


def _part(x: Tensor, axis: int, span: Span, shape: Dims | None = None) -> Tensor:
    return take_spans(x, [span if each == axis else Span(0, dim) for each, dim in enumerate(x.dims)], shape)


def unstack(x: Tensor, axis: int, count: int) -> list[Tensor]:
    if x.shape is None:
        return [x] * count
    axis = x.axis(axis)
    unify(x.dims[axis], count, f"the size of axis {axis} and the number of results")
    return [_part(x, axis, Span(i, 1), x.dims[:axis] + x.dims[axis + 1 :]) for i in range(count)]


@record
class SliceMasks:
    """The bit masks of TensorFlow's StridedSlice. Bit i speaks of entry i of `begin`, `end` and `strides`."""

    begin: int = 0
    end: int = 0
    ellipsis: int = 0
    new_axis: int = 0
    shrink_axis: int = 0


def strided_slice(
    x: Tensor, begin: Sequence[Dim], end: Sequence[Dim], strides: Sequence[Dim], masks: SliceMasks
) -> Tensor:
    """NumPy's basic indexing."""
    return take_spans(x, *strided_spans(x.dims, begin, end, strides, masks))


def strided_update(x: Tensor, update: Tensor, begin: Tensor, end: Tensor, strides: Tensor, masks: SliceMasks) -> Tensor:
    """NumPy's assignment to a basic index."""
    try:
        spans, shape = strided_spans(x.dims, *slice_bounds(begin, end, strides), masks)
    except NotKnown:
        return x.without_contents()
    return put_spans(x, spans, broadcast_to(update, shape))


def slice_bounds(begin: Tensor, end: Tensor, strides: Tensor) -> tuple[Dims, Dims, Dims]:
    """The elements of a strided slice's operands."""
    count = common_length(begin, end, strides)
    return entries(begin, "'begin'", count), entries(end, "'end'", count), entries(strides, "'strides'", count)


def strided_spans(
    dims: Sequence[Dim], begin: Sequence[Dim], end: Sequence[Dim], strides: Sequence[Dim], masks: SliceMasks
) -> tuple[list[Span], list[Dim]]:
    """The span that a strided slice takes of each axis, and the shape of its result."""
    if not len(begin) == len(end) == len(strides):
        raise ShapeError(f"needs begin, end and strides of one length, not {len(begin)}, {len(end)} and {len(strides)}")
    if masks.ellipsis.bit_count() > 1:
        raise ShapeError("may have only one bit set in its ellipsis mask")
    indexed = sum(not (masks.ellipsis | masks.new_axis) >> entry & 1 for entry in range(len(begin)))
    if indexed > len(dims):
        raise ShapeError(f"indexes {indexed} axes of the shape {spell(dims)}")
    spans: list[Span] = []
    shape: list[Dim] = []

    def keep_whole(count: int) -> None:
        for size in dims[len(spans) : len(spans) + count]:
            spans.append(Span(0, size))
            shape.append(size)

    for entry, (first, last, step) in enumerate(zip(begin, end, strides, strict=True)):
        if masks.ellipsis >> entry & 1:
            keep_whole(len(dims) - indexed)
        elif masks.new_axis >> entry & 1:
            shape.append(1)
        elif step == 0:
            raise ShapeError("needs strides other than 0")
        elif masks.shrink_axis >> entry & 1:
            spans.append(_single_index(first, dims[len(spans)]))
        else:
            limits = None if masks.begin >> entry & 1 else first, None if masks.end >> entry & 1 else last
            spans.append(_python_slice(*limits, step, dims[len(spans)]))
            shape.append(spans[-1].length)
    keep_whole(len(dims))
    return spans, shape


def _single_index(index: Dim, size: Dim) -> Span:
    if provably_le(size, index) or provably_le(index + size, -1):
        raise ShapeError(f"takes index {index} of an axis of size {size}")
    return Span(index + size if provably_le(index, -1) else index, 1)


def _python_slice(first: Dim | None, last: Dim | None, step: Dim, size: Dim) -> Span:
    try:
        forward = step > 0
        low, high = (0, size) if forward else (-1, size - 1)

        def clamped(index: Dim | None, default: Dim) -> Dim:
            if index is None:
                return default
            return maximum(index + size, low) if index < 0 else minimum(index, high)

        start, stop = clamped(first, low if forward else high), clamped(last, high if forward else low)
    except NotKnown:
        return Span(unknown(), unknown(), step)
    length = ceil_div(stop - start, step) if forward else ceil_div(start - stop, -step)
    return Span(start, maximum(length, 0), step)
