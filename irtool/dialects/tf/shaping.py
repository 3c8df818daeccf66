"""Ops that tell or compute a shape, or give elements another shape or order."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import compatible
from irtool.ir import I64, I64s, Value, i32
from irtool.semantics import ShapeChecked, ShapeError, Tensor, checks, indexing, shaping, tiling, vectors
from irtool.semantics.elementwise import cast, elementwise
from irtool.semantics.operands import entries, per_axis, scalar


class Shape(ShapeChecked, TFOp, name="tf.Shape"):
    input: Value
    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.shape_of(input, self.result_element(i32))


class ShapeN(ShapeChecked, TFOp, name="tf.ShapeN"):
    input: Sequence[Value]
    reads_only_shapes = True

    def meaning(self, input: Sequence[Tensor]) -> list[Tensor]:
        element = i32 if self.is_typed and not self.results else self.result_element(i32)
        return [shaping.shape_of(each, element) for each in input]


class Rank(TFOp, name="tf.Rank"):
    input: Value
    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.rank_of(input, i32)


class Size(TFOp, name="tf.Size"):
    input: Value
    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.size_of(input, self.result_element(i32))

    def verify(self) -> None:
        if self.type.rank:
            raise self.error(f"gives a scalar, but declares {self.type}")


class BroadcastArgs(TFOp, name="tf.BroadcastArgs"):
    s0: Value
    s1: Value

    def meaning(self, s0: Tensor, s1: Tensor) -> Tensor:
        return vectors.broadcast_extents(s0, s1)


class BroadcastGradientArgs(ShapeChecked, TFOp, name="tf.BroadcastGradientArgs"):
    s0: Value
    s1: Value

    def meaning(self, s0: Tensor, s1: Tensor) -> list[Tensor]:
        return vectors.broadcast_axes(s0, s1)

    def verify(self) -> None:
        if len({value.type.element for value in (*self.operands, *self.results)}) > 1:
            raise self.error("needs operands and results of one element type")


class ConcatOffset(TFOp, name="tf.ConcatOffset"):
    concat_dim: Value
    shape: Sequence[Value]

    def meaning(self, concat_dim: Tensor, shape: Sequence[Tensor]) -> list[Tensor]:
        return vectors.concat_offsets(scalar(concat_dim), shape)

    def verify(self) -> None:
        if len(self.shape) < 2:
            raise self.error(f"needs at least 2 shapes, but has {len(self.shape)}")
        checks.require_ranks(self, concat_dim=0)
        shapes = [Tensor.of_type(each.type) for each in self.shape]
        with checks.blaming(self):
            checks.require_results(self, shapes)
            shaping.stack([each.with_rank(1, "a shape") for each in shapes], 0)


class _BetweenFormats(TFOp):
    x: Value
    _: KW_ONLY
    dst_format: str = "NCHW"
    src_format: str = "NHWC"

    def _positions(self, of: str, within: str, dropped: str = "") -> Tensor:
        """Where each axis `of` one format is `within` the other."""
        if sorted(of) != sorted(within) or len(set(of)) != len(of):
            raise ShapeError(f'needs formats with the same axes, not "{self.src_format}" and "{self.dst_format}"')
        kept = [axis for axis in within if axis not in dropped]
        return Tensor.of([kept.index(axis) for axis in of if axis in kept], i32)


class DataFormatVecPermute(_BetweenFormats, name="tf.DataFormatVecPermute"):
    def meaning(self, x: Tensor) -> Tensor:
        if not x.is_static:
            return x
        count = x.dims[x.axis(0)]
        order = self._positions(self.dst_format, self.src_format, "" if count == len(self.src_format) else "NC")
        if count != order.size:
            raise ShapeError(f'needs a value for each axis of "{self.src_format}", or each spatial one, not {count}')
        return indexing.gather(x, order)

    def verify(self) -> None:
        checks.require_rank(self, "x", 1, 2)
        match self.x.type.shape:
            case None | [None | 2 | 4] | [None | 4, None | 2]:
                return
        raise self.error(f"needs an input of the shape [2], [4] or [4, 2], but it is {self.x.type}")


class DataFormatDimMap(_BetweenFormats, name="tf.DataFormatDimMap"):
    def meaning(self, x: Tensor) -> Tensor:
        positions = self._positions(self.src_format, self.dst_format).data
        return elementwise(lambda axes: positions[axes % len(positions)], x)


class Reshape(TFOp, name="tf.Reshape"):
    tensor: Value
    shape: Value

    def meaning(self, tensor: Tensor, shape: Tensor) -> Tensor:
        return shaping.reshape(tensor, entries(shape, "'shape'"))

    def verify(self) -> None:
        checks.verify_reshape(self, self.tensor, self.shape)
        if not compatible(self.tensor.type.element, self.type.element):
            raise self.error(f"keeps the element type of {self.tensor.type}, but declares {self.type}")


class ExpandDims(TFOp, name="tf.ExpandDims"):
    input: Value
    dim: Value

    def meaning(self, input: Tensor, dim: Tensor) -> Tensor:
        return shaping.expand_dims(input, scalar(dim))


class Squeeze(TFOp, name="tf.Squeeze"):
    input: Value
    squeeze_dims: I64s = ()

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.squeeze(input, self.squeeze_dims)

    def verify(self) -> None:
        with checks.blaming(self):
            for axis in self.squeeze_dims:
                Tensor.of_type(self.input.type).axis(axis)


class Transpose(TFOp, name="tf.Transpose"):
    x: Value
    perm: Value

    def meaning(self, x: Tensor, perm: Tensor) -> Tensor:
        return shaping.transpose(x, per_axis(x, perm, "a permutation"))

    def verify(self) -> None:
        checks.require_ranks(self, perm=1)
        checks.require_same_rank(self, self.x)
        if self.x.type.rank is None or self.type.rank is None:
            return
        x = Tensor.of_type(self.x.type)
        with checks.blaming(self):
            axes = per_axis(x, Tensor.of_value(self.perm), "a permutation")
            if known := [x.dims[x.axis(axis)] for axis in axes if isinstance(axis, int)]:
                checks.require_results(self, [Tensor(x.element, known)])


class ConjugateTranspose(TFOp, name="tf.ConjugateTranspose"):
    x: Value
    perm: Value

    def meaning(self, x: Tensor, perm: Tensor) -> Tensor:
        y = shaping.transpose(x, per_axis(x, perm, "a permutation"))
        return elementwise(np.conj, y) if y.element.dtype.kind == "c" else y


class InvertPermutation(TFOp, name="tf.InvertPermutation"):
    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        return indexing.invert_permutation(x)

    def verify(self) -> None:
        checks.require_ranks(self, x=1)


class ReverseV2(TFOp, name="tf.ReverseV2"):
    tensor: Value
    axis: Value

    def meaning(self, tensor: Tensor, axis: Tensor) -> Tensor:
        return shaping.reverse(tensor, axis)


class Reverse(TFOp, name="tf.Reverse"):
    tensor: Value
    dims: Value

    def meaning(self, tensor: Tensor, dims: Tensor) -> Tensor:
        flags = per_axis(tensor, dims, "'dims'")
        tensor = tensor.with_rank(len(flags))
        if not dims.is_concrete:
            return tensor.without_contents()
        return shaping.reverse(tensor, [axis for axis, flag in enumerate(flags) if flag])


class ReverseSequence(TFOp, name="tf.ReverseSequence"):
    input: Value
    seq_lengths: Value
    _: KW_ONLY
    seq_dim: I64
    batch_dim: I64 = 0

    def meaning(self, input: Tensor, seq_lengths: Tensor) -> Tensor:
        return tiling.reverse_sequence(input, seq_lengths, self.seq_dim, self.batch_dim)


class Roll(TFOp, name="tf.Roll"):
    input: Value
    shift: Value
    axis: Value

    def meaning(self, input: Tensor, shift: Tensor, axis: Tensor) -> Tensor:
        """TensorFlow reads only the low 32 bits of a shift."""
        return tiling.roll(input, cast(shift, i32), axis)


class BroadcastTo(TFOp, name="tf.BroadcastTo"):
    input: Value
    shape: Value

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.fill(shape, input)


class Fill(TFOp, name="tf.Fill"):
    dims: Value
    value: Value

    def meaning(self, dims: Tensor, value: Tensor) -> Tensor:
        return shaping.fill(dims, shaping.single(value, "'value'"))

    def verify(self) -> None:
        checks.require_ranks(self, dims=1, value=0)


class Empty(TFOp, name="tf.Empty"):
    """Without `init` any contents are right, so it gives zeros either way."""

    shape: Value
    init: bool = False

    def meaning(self, shape: Tensor) -> Tensor:
        return shaping.fill(shape, shaping.zero(self.result_element()))


class Range(TFOp, name="tf.Range"):
    start: Value
    limit: Value
    delta: Value

    def meaning(self, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
        return vectors.arange(start, limit, delta)


class LinSpace(TFOp, name="tf.LinSpace"):
    start: Value
    stop: Value
    num: Value

    def meaning(self, start: Tensor, stop: Tensor, num: Tensor) -> Tensor:
        return vectors.linspace(start, stop, scalar(num, "'num'"))
