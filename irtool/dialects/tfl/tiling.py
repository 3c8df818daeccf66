"""Ops that join, pad and repeat tensors, or move blocks between axes."""

from collections.abc import Sequence

from irtool.dialects.tfl.attributes import MirrorPadMode
from irtool.dialects.tfl.base import FusesActivation, TFLOp
from irtool.ir import I32, Value
from irtool.semantics import Tensor, shaping, tiling
from irtool.semantics.operands import per_axis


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


class _Padding(TFLOp):
    input: Value
    padding: Value

    def meaning(self, input: Tensor, padding: Tensor, constant_values: Tensor | None = None) -> Tensor:
        return tiling.pad_by(input, padding, constant_values)


class Pad(_Padding, name="tfl.pad"):
    pass


class PadV2(_Padding, name="tfl.padv2"):
    constant_values: Value


class MirrorPad(TFLOp, name="tfl.mirror_pad"):
    input: Value
    pad: Value
    mode: MirrorPadMode

    def meaning(self, input: Tensor, pad: Tensor) -> Tensor:
        return tiling.mirror_pad(input, pad, repeat_edge=self.mode is MirrorPadMode.SYMMETRIC)


class Dilate(TFLOp, name="tfl.dilate"):
    input: Value
    dilations: Value
    padding_value: Value

    def meaning(self, input: Tensor, dilations: Tensor, padding_value: Tensor) -> Tensor:
        return tiling.dilate(input, per_axis(input, dilations, "dilations"), padding_value)


class Tile(TFLOp, name="tfl.tile"):
    input: Value
    multiples: Value

    def meaning(self, input: Tensor, multiples: Tensor) -> Tensor:
        return tiling.tile(input, per_axis(input, multiples, "multiples"))


class SpaceToBatchNd(TFLOp, name="tfl.space_to_batch_nd"):
    input: Value
    block_shape: Value
    paddings: Value

    def meaning(self, input: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
        return tiling.space_to_batch(input, *tiling.blocks_and_margins(block_shape, paddings, "paddings"))


class BatchToSpaceNd(TFLOp, name="tfl.batch_to_space_nd"):
    input: Value
    block_shape: Value
    crops: Value

    def meaning(self, input: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
        return tiling.batch_to_space(input, *tiling.blocks_and_margins(block_shape, crops, "crops"))


class _MovesBlocks(TFLOp):
    input: Value
    block_size: I32


class SpaceToDepth(_MovesBlocks, name="tfl.space_to_depth"):
    def meaning(self, input: Tensor) -> Tensor:
        return tiling.space_to_depth(input, self.block_size)


class DepthToSpace(_MovesBlocks, name="tfl.depth_to_space"):
    def meaning(self, input: Tensor) -> Tensor:
        return tiling.depth_to_space(input, self.block_size)
