"""Ops that move elements without computing with them."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.hlo.attributes import Numbers
from irtool.dialects.hlo.base import Computes, Operand, distinct_axes, require_one_element
from irtool.dialects.hlo.syntax import Clause, Listed, Parts, list_of, number
from irtool.ir import I64, Array, DenseElements, Type, Value, i32
from irtool.semantics import ShapeError, Tensor, shaping
from irtool.semantics.requirements import require_one_of
from irtool.semantics.slicing import Span, take_spans
from irtool.semantics.state import is_running
from irtool.semantics.tensor import as_sizes, derive, rearrange, spell
from irtool.symbolic import Dim, ceil_div, maximum, minimum, provably_differ, provably_le, unknown
from irtool.syntax import ParsedOp


class _Moves(Listed, Computes):
    operand: Operand


def _per_axis(x: Tensor, **lists: Sequence[Dim]) -> Tensor:
    """`x`, for each of whose axes each list must have an entry."""
    for name, entries in lists.items():
        if x.shape is None:
            x = x.with_rank(len(entries))
        if len(entries) != x.rank:
            raise ShapeError(f"needs an entry of '{name}' for each axis of {spell(x.shape)}, but has {spell(entries)}")
    return x


class Reshape(_Moves, name="stablehlo.reshape"):
    def meaning(self, operand: Tensor) -> Tensor:
        return shaping.reshape(operand, self.declared_shape())


class DynamicReshape(_Moves, name="stablehlo.dynamic_reshape"):
    output_shape: Operand

    def meaning(self, operand: Tensor, output_shape: Tensor) -> Tensor:
        return shaping.reshape(operand, output_shape.elements())


class Transpose(_Moves, name="stablehlo.transpose"):
    permutation: Numbers

    clauses = (Clause("dims", "permutation"),)

    def meaning(self, operand: Tensor) -> Tensor:
        return shaping.transpose(operand, distinct_axes(self.permutation, len(self.permutation), "permutation"))


class Reverse(_Moves, name="stablehlo.reverse"):
    dimensions: Numbers

    clauses = (Clause("dims", "dimensions"),)
    one_type = True

    def meaning(self, operand: Tensor) -> Tensor:
        return shaping.reverse(operand, distinct_axes(self.dimensions, operand.rank, "dimensions"))


class _Repeats(_Moves):
    def constant(self, value: DenseElements, type: Type) -> Value | None:
        """Only a splat is as small as the constant that it repeats."""
        return super().constant(value, type) if value.is_splat else None


class Broadcast(_Repeats, name="stablehlo.broadcast"):
    broadcast_sizes: Numbers

    clauses = (Clause("sizes", "broadcast_sizes"),)

    def meaning(self, operand: Tensor) -> Tensor:
        return shaping.broadcast_to(operand, (*self.broadcast_sizes, *operand.dims))


class _BroadcastsInDim(_Repeats):
    """Axis i of the operand becomes axis `broadcast_dimensions[i]` of the result."""

    clauses = (Clause("dims", "broadcast_dimensions"),)

    def _broadcast(self, x: Tensor, axes: Sequence[int], shape: Sequence[Dim]) -> Tensor:
        x = _per_axis(x, broadcast_dimensions=distinct_axes(axes, len(shape), "broadcast_dimensions"))
        sizes, lifted = list(shape), list[Any]([1] * len(shape))
        for size, axis in zip(x.dims, axes, strict=True):
            if provably_differ(size, 1) and provably_differ(size, sizes[axis]):
                raise ShapeError(f"cannot broadcast {spell(x.shape)} to {spell(shape)} along the axes {spell(axes)}")
            require_one_of(size, 1, sizes[axis])
            lifted[axis] = size
            if isinstance(size, int) and size != 1:
                sizes[axis] = size
        return rearrange(sizes, lambda array: array.transpose(np.argsort(axes)).reshape(lifted), x)


class BroadcastInDim(_BroadcastsInDim, name="stablehlo.broadcast_in_dim"):
    broadcast_dimensions: Numbers

    def meaning(self, operand: Tensor) -> Tensor:
        return self._broadcast(operand, self.broadcast_dimensions, self.declared_shape())


class DynamicBroadcastInDim(_BroadcastsInDim, name="stablehlo.dynamic_broadcast_in_dim"):
    output_dimensions: Operand
    broadcast_dimensions: Numbers
    known_expanding_dimensions: Numbers | None = None
    known_nonexpanding_dimensions: Numbers | None = None

    def meaning(self, operand: Tensor, output_dimensions: Tensor) -> Tensor:
        return self._broadcast(operand, self.broadcast_dimensions, as_sizes(output_dimensions.elements()))


class Concatenate(Listed, Computes, name="stablehlo.concatenate"):
    inputs: Sequence[Operand]
    dimension: I64

    clauses = (Clause("dim", "dimension", number),)

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor:
        require_one_element(*inputs)
        if self.dimension < 0:
            raise ShapeError(f"needs a dimension that counts from the front, not {self.dimension}")
        return shaping.concatenate(inputs, self.dimension)


def _pad(x: Tensor, value: Tensor, low: Sequence[Dim], high: Sequence[Dim], interior: Sequence[int]) -> Tensor:
    x = _per_axis(x, edge_padding_low=low, edge_padding_high=high, interior_padding=interior)
    require_one_element(x, value)
    if any(gap < 0 for gap in interior):
        raise ShapeError(f"needs no negative interior padding, but has {spell(interior)}")
    return shaping.pad(x, list(zip(low, high, strict=True)), value.with_rank(0, "a padding value"), interior)


class Pad(_Moves, name="stablehlo.pad"):
    padding_value: Operand
    edge_padding_low: Numbers
    edge_padding_high: Numbers
    interior_padding: Numbers

    clauses = (
        Clause("low", "edge_padding_low"),
        Clause("high", "edge_padding_high"),
        Clause("interior", "interior_padding"),
    )

    def meaning(self, operand: Tensor, padding_value: Tensor) -> Tensor:
        return _pad(operand, padding_value, self.edge_padding_low, self.edge_padding_high, self.interior_padding)


class DynamicPad(_Moves, name="stablehlo.dynamic_pad"):
    padding_value: Operand
    edge_padding_low: Operand
    edge_padding_high: Operand
    interior_padding: Operand

    def meaning(self, operand: Tensor, value: Tensor, low: Tensor, high: Tensor, interior: Tensor) -> Tensor:
        return _pad(operand, value, low.elements(), high.elements(), interior.ints())


def _slice(x: Tensor, starts: Sequence[Dim], limits: Sequence[Dim], strides: Sequence[int]) -> Tensor:
    x, spans = _per_axis(x, start_indices=starts, limit_indices=limits, strides=strides), []
    for size, start, limit, stride in zip(x.dims, starts, limits, strides, strict=True):
        if stride < 1 or any(provably_le(b + 1, a) for a, b in ((0, start), (start, limit), (limit, size))):
            raise ShapeError(f"cannot take {start}:{limit}:{stride} of an axis of size {size}")
        spans.append(Span(start, ceil_div(limit - start, stride), stride))
    return take_spans(x, spans)


class Slice(_Moves, name="stablehlo.slice"):
    start_indices: Numbers
    limit_indices: Numbers
    strides: Numbers

    generic_in_mhlo = True

    def meaning(self, operand: Tensor) -> Tensor:
        return _slice(operand, self.start_indices, self.limit_indices, self.strides)

    @classmethod
    def read_parts(cls, op: ParsedOp, parts: Parts) -> dict[str, Any]:
        try:
            ((_, brackets),) = parts
            ranges = list_of(list_of(lambda each: 1 if each is None else number(each), 3))(brackets)
        except ValueError:
            raise ValueError(f"'{op.name}' needs a range for each axis, as in %0 [0:4, 1:5:2]") from None
        return {name: tuple(each[i] for each in ranges) for i, name in enumerate(cls.signature.attributes)}

    def spell_parts(self, operands: list[str]) -> list[str]:
        ranges = zip(self.start_indices, self.limit_indices, self.strides, strict=True)
        texts = (f"{start}:{limit}" + (f":{stride}" if stride != 1 else "") for start, limit, stride in ranges)
        return [f"{operands[0]} [{', '.join(texts)}]"]


class RealDynamicSlice(_Moves, name="stablehlo.real_dynamic_slice"):
    start_indices: Operand
    limit_indices: Operand
    strides: Operand

    def meaning(self, operand: Tensor, start_indices: Tensor, limit_indices: Tensor, strides: Tensor) -> Tensor:
        return _slice(operand, start_indices.elements(), limit_indices.elements(), strides.ints())


def _spans_within(x: Tensor, starts: Sequence[Tensor], sizes: Sequence[Dim]) -> list[Span]:
    """Spans of `sizes`, each moved as far from its start as it must be to fit."""
    if len(starts) != x.rank:
        raise ShapeError(f"needs a start index for each axis of {spell(x.shape)}, but has {len(starts)}")
    if any(provably_le(dim + 1, size) or provably_le(size, -1) for dim, size in zip(x.dims, sizes, strict=True)):
        raise ShapeError(f"has a slice of {spell(sizes)}, which does not fit in {spell(x.shape)}")
    wanted = [start.index() if start.with_rank(0, "start indices").is_concrete else unknown() for start in starts]
    return [
        Span(minimum(maximum(at, 0), dim - size), size) for at, dim, size in zip(wanted, x.dims, sizes, strict=True)
    ]


class DynamicSlice(_Moves, name="stablehlo.dynamic_slice"):
    start_indices: Sequence[Operand]
    slice_sizes: Numbers

    clauses = (Clause("sizes", "slice_sizes"),)

    def meaning(self, operand: Tensor, start_indices: Sequence[Tensor]) -> Tensor:
        operand = _per_axis(operand, slice_sizes=self.slice_sizes)
        return take_spans(operand, _spans_within(operand, start_indices, self.slice_sizes))


class DynamicUpdateSlice(_Moves, name="stablehlo.dynamic_update_slice"):
    update: Operand
    start_indices: Sequence[Operand]

    def meaning(self, operand: Tensor, update: Tensor, start_indices: Sequence[Tensor]) -> Tensor:
        require_one_element(operand, update)
        spans = _spans_within(operand, start_indices, update.with_rank(operand.rank, "an update").dims)

        def kernel(array: Array, patch: Array, *_: Array) -> Array:
            updated = array.copy()
            updated[tuple(slice(span.start, span.start + span.length) for span in spans)] = patch
            return updated

        return derive(operand.element, operand.shape, kernel, operand, update, *start_indices)


class GetDimensionSize(_Moves, name="stablehlo.get_dimension_size"):
    dimension: I64

    clauses = (Clause("dim", "dimension", number),)
    reads_only_shapes = True

    def meaning(self, operand: Tensor) -> Tensor:
        distinct_axes([self.dimension], operand.rank, "dimension")
        return Tensor.of_dims(operand.dims[self.dimension], i32)


class SetDimensionSize(_Moves, name="stablehlo.set_dimension_size"):
    """An axis that grows again gets zeros."""

    size: Operand
    dimension: I64

    clauses = (Clause("dim", "dimension", number),)

    def meaning(self, operand: Tensor, size: Tensor) -> Tensor:
        distinct_axes([self.dimension], operand.rank, "dimension")
        (wanted,) = as_sizes(size.with_rank(0, "a size").elements())
        edges = [(0, wanted - dim if axis == self.dimension else 0) for axis, dim in enumerate(operand.dims)]
        if is_running():
            return shaping.pad(operand, edges)
        # The type may state the bound in place of the size.
        return Tensor(
            operand.element, (unknown() if axis == self.dimension else dim for axis, dim in enumerate(operand.dims))
        )
