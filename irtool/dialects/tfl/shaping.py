"""Ops that tell or compute a shape, or give elements another shape or order."""

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, I64s, Value, i32
from irtool.semantics import Tensor, shaping, tiling, vectors
from irtool.semantics.operands import entries, per_axis, scalar


class Shape(TFLOp, name="tfl.shape"):
    input: Value

    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.shape_of(input, self.result_element(i32))


class Rank(TFLOp, name="tfl.rank"):
    input: Value

    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.rank_of(input, self.result_element(i32))


class BroadcastArgs(TFLOp, name="tfl.broadcast_args"):
    s0: Value
    s1: Value

    def meaning(self, s0: Tensor, s1: Tensor) -> Tensor:
        return vectors.broadcast_extents(s0, s1)


class Reshape(TFLOp, name="tfl.reshape"):
    input: Value
    shape: Value

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.reshape(input, entries(shape, "'shape'"))


class ExpandDims(TFLOp, name="tfl.expand_dims"):
    input: Value
    dim: Value

    def meaning(self, input: Tensor, dim: Tensor) -> Tensor:
        return shaping.expand_dims(input, scalar(dim))


class Squeeze(TFLOp, name="tfl.squeeze"):
    input: Value
    squeeze_dims: I64s = ()

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.squeeze(input, self.squeeze_dims)


class Transpose(TFLOp, name="tfl.transpose"):
    input: Value
    perm: Value

    def meaning(self, input: Tensor, perm: Tensor) -> Tensor:
        return shaping.transpose(input, per_axis(input, perm, "a permutation"))


class ReverseV2(TFLOp, name="tfl.reverse_v2"):
    input: Value
    axis: Value

    def meaning(self, input: Tensor, axis: Tensor) -> Tensor:
        return shaping.reverse(input, axis)


class ReverseSequence(TFLOp, name="tfl.reverse_sequence"):
    input: Value
    seq_lengths: Value
    seq_dim: I32
    batch_dim: I32

    def meaning(self, input: Tensor, seq_lengths: Tensor) -> Tensor:
        return tiling.reverse_sequence(input, seq_lengths, self.seq_dim, self.batch_dim)


class BroadcastTo(TFLOp, name="tfl.broadcast_to"):
    input: Value
    shape: Value

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.fill(shape, input)


class Fill(TFLOp, name="tfl.fill"):
    dims: Value
    input: Value

    def meaning(self, dims: Tensor, input: Tensor) -> Tensor:
        return shaping.fill(dims, shaping.single(input, "its input"))


class Range(TFLOp, name="tfl.range"):
    start: Value
    limit: Value
    delta: Value

    def meaning(self, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
        return vectors.arange(start, limit, delta)


class Bitcast(TFLOp, name="tfl.bitcast"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.bitcast(input, self.result_element())
