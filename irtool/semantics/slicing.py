"""Primitives that pick out part of a tensor by ranges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irtool.semantics.tensor import ShapeError, Tensor, as_sizes, rearrange, spell
from irtool.symbolic import Dim, NotKnown, ceil_div, maximum, minimum, provably_le, unknown


class Span(NamedTuple):
    """`length` indices along one axis."""

    start: Dim
    length: Dim
    step: Dim = 1


def take_spans(x: Tensor, spans: Sequence[Span], shape: Sequence[Dim] | None = None) -> Tensor:
    """One span of each axis, in `shape` if that is given."""
    sizes = as_sizes(span.length for span in spans) if shape is None else as_sizes(shape)
    if not all(isinstance(part, int) for span in spans for part in span):
        return Tensor(x.element, sizes)
    ends = [start + length * step for start, length, step in spans]
    index = tuple(
        slice(span.start, None if end < 0 else end, span.step) if span.length else slice(0)
        for span, end in zip(spans, ends, strict=True)
    )
    return rearrange(sizes, lambda array: array[(*index, ...)].reshape(sizes), x)


@dataclass(frozen=True)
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
