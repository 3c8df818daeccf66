"""Ops that give elements another shape or order."""

from collections.abc import Sequence

from irtool.dialects.tfl.attributes import MirrorPadMode
from irtool.dialects.tfl.base import FusesActivation, TFLOp
from irtool.ir import (
    I32,
    I64s,
    Value,
    i32,
)
from irtool.semantics import Tensor, shaping


class Shape(TFLOp, name="tfl.shape"):
    input: Value

    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.shape_of(input, self.result_element(i32))


class Rank(TFLOp, name="tfl.rank"):
    input: Value


class Reshape(TFLOp, name="tfl.reshape"):
    input: Value
    shape: Value

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.reshape(input, shape.elements())


class ExpandDims(TFLOp, name="tfl.expand_dims"):
    input: Value
    dim: Value

    def meaning(self, input: Tensor, dim: Tensor) -> Tensor:
        return shaping.expand_dims(input, dim.item())


class Squeeze(TFLOp, name="tfl.squeeze"):
    input: Value
    squeeze_dims: I64s = ()

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.squeeze(input, self.squeeze_dims)


class Transpose(TFLOp, name="tfl.transpose"):
    input: Value
    perm: Value

    def meaning(self, input: Tensor, perm: Tensor) -> Tensor:
        return shaping.transpose(input, perm.ints())


class BroadcastTo(TFLOp, name="tfl.broadcast_to"):
    input: Value
    shape: Value

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.broadcast_to(input, shape.elements())


class BroadcastArgs(TFLOp, name="tfl.broadcast_args"):
    s0: Value
    s1: Value


class Fill(TFLOp, name="tfl.fill"):
    dims: Value
    input: Value

    def meaning(self, dims: Tensor, input: Tensor) -> Tensor:
        return shaping.broadcast_to(input, dims.elements())


class Range(TFLOp, name="tfl.range"):
    start: Value
    limit: Value
    delta: Value


class Tile(TFLOp, name="tfl.tile"):
    input: Value
    multiples: Value


class Concatenation(FusesActivation, name="tfl.concatenation"):
    values: Sequence[Value]
    axis: I32

    def meaning(self, values: Sequence[Tensor]) -> Tensor:
        return self.fused_activation_function(shaping.concatenate(values, self.axis))


class Pack(TFLOp, name="tfl.pack"):
    values: Sequence[Value]
    values_count: I32
    axis: I32

    def meaning(self, values: Sequence[Tensor]) -> Tensor:
        return shaping.stack(values, self.axis)


class Pad(TFLOp, name="tfl.pad"):
    input: Value
    padding: Value

    def meaning(self, input: Tensor, padding: Tensor) -> Tensor:
        return shaping.pad(input, padding.dim_array().tolist())


class PadV2(TFLOp, name="tfl.padv2"):
    input: Value
    padding: Value
    constant_values: Value

    def meaning(self, input: Tensor, padding: Tensor, constant_values: Tensor) -> Tensor:
        return shaping.pad(input, padding.dim_array().tolist(), constant_values)


class MirrorPad(TFLOp, name="tfl.mirror_pad"):
    input: Value
    pad: Value
    mode: MirrorPadMode


class Dilate(TFLOp, name="tfl.dilate"):
    input: Value
    dilations: Value
    padding_value: Value


class ReverseV2(TFLOp, name="tfl.reverse_v2"):
    input: Value
    axis: Value

    def meaning(self, input: Tensor, axis: Tensor) -> Tensor:
        return shaping.reverse(input, axis.ints())


class ReverseSequence(TFLOp, name="tfl.reverse_sequence"):
    input: Value
    seq_lengths: Value
    seq_dim: I32
    batch_dim: I32


class Bitcast(TFLOp, name="tfl.bitcast"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.bitcast(input, self.result_element())
