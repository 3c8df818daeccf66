"""Ops that join, pad and repeat tensors, or move blocks between axes."""

from collections.abc import Sequence
from typing import Annotated

from irtool.dialects.permutation import AlongAxes, Permutable
from irtool.dialects.quant import Scaling
from irtool.dialects.quant.types import UniformType
from irtool.dialects.tfl.array_base import MovesElements
from irtool.dialects.tfl.attributes import MirrorPadMode
from irtool.dialects.tfl.base import FusesActivation, TFLOp, storage_of
from irtool.dialects.tfl.operands import Matrix, Positive, Scalar, Vector
from irtool.ir import I32, TensorOf, Value, ui8
from irtool.semantics import Tensor, checks, shaping, tiling
from irtool.semantics.operands import per_axis


class Concatenation(MovesElements, FusesActivation, Permutable, name="tfl.concatenation"):
    values: Sequence[Value]
    axis: I32

    axis_numbers = "axis"
    same_element = ""

    def meaning(self, values: Sequence[Tensor]) -> Tensor:
        return self.fused_activation_function(shaping.concatenate(values, self.axis))

    def rescales(self, element: UniformType) -> bool:
        return element.storage is ui8

    def verify(self) -> None:
        _verify_first_element(self, self.values)
        if (rank := self.type.rank) is not None:
            with checks.blaming(self):
                parts = [Tensor.of_type(each.type).with_rank(rank, "each input") for each in self.values]
                checks.require_results(self, [shaping.concatenate(parts, self.axis)])


class Pack(MovesElements, AlongAxes, name="tfl.pack"):
    values: Sequence[Value]
    values_count: Positive
    axis: I32

    axis_numbers = "axis"
    same_element = ""

    def meaning(self, values: Sequence[Tensor]) -> Tensor:
        return shaping.stack(values, self.axis)

    def verify(self) -> None:
        if self.values_count != len(self.values):
            raise self.error(f"has {len(self.values)} inputs, but a 'values_count' of {self.values_count}")
        _verify_first_element(self, self.values)
        if self.values[0].type.rank is not None:
            checks.verify_operands(self)


class _Padding(MovesElements, Permutable):
    input: Value
    padding: Matrix

    axis_lists = "padding"

    def meaning(self, input: Tensor, padding: Tensor, constant_values: Tensor | None = None) -> Tensor:
        return tiling.pad_by(input, padding, constant_values)

    def verify(self) -> None:
        rank, shape = self.input.type.rank, self.padding.type.static_shape
        if rank is not None and shape and shape[0] != rank:
            raise self.error(f"needs a row of padding for each axis of {self.input.type}, but has {self.padding.type}")


class Pad(_Padding, name="tfl.pad"):
    pass


class PadV2(_Padding, name="tfl.padv2"):
    constant_values: Scalar

    same_element = "input constant_values output"


class MirrorPad(MovesElements, Permutable, name="tfl.mirror_pad"):
    input: Value
    pad: Matrix
    mode: MirrorPadMode

    axis_lists = "pad"
    same_element = ""

    def meaning(self, input: Tensor, pad: Tensor) -> Tensor:
        return tiling.mirror_pad(input, pad, repeat_edge=self.mode is MirrorPadMode.SYMMETRIC)


class Dilate(MovesElements, Permutable, name="tfl.dilate"):
    input: Value
    dilations: Value
    padding_value: Scalar

    axis_lists = "dilations"
    same_element = "input padding_value output"
    scaling = Scaling.NONE

    def meaning(self, input: Tensor, dilations: Tensor, padding_value: Tensor) -> Tensor:
        return tiling.dilate(input, per_axis(input, dilations, "dilations"), padding_value)


class Tile(MovesElements, Permutable, name="tfl.tile"):
    input: Value
    multiples: Value

    axis_lists = "multiples"

    def meaning(self, input: Tensor, multiples: Tensor) -> Tensor:
        return tiling.tile(input, per_axis(input, multiples, "multiples"))


class SpaceToBatchNd(MovesElements, name="tfl.space_to_batch_nd"):
    input: Value
    block_shape: Value
    paddings: Value

    def meaning(self, input: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
        return tiling.space_to_batch(input, *tiling.blocks_and_margins(block_shape, paddings, "paddings"))


class BatchToSpaceNd(MovesElements, name="tfl.batch_to_space_nd"):
    input: Value
    block_shape: Vector
    crops: Matrix

    def meaning(self, input: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
        return tiling.batch_to_space(input, *tiling.blocks_and_margins(block_shape, crops, "crops"))


class _MovesBlocks(MovesElements):
    input: Annotated[Value, TensorOf(rank=range(5))]
    block_size: Positive


class SpaceToDepth(_MovesBlocks, name="tfl.space_to_depth"):
    def meaning(self, input: Tensor) -> Tensor:
        return tiling.space_to_depth(input, self.block_size)


class DepthToSpace(_MovesBlocks, name="tfl.depth_to_space"):
    def meaning(self, input: Tensor) -> Tensor:
        return tiling.depth_to_space(input, self.block_size)


def _verify_first_element(op: TFLOp, values: Sequence[Value]) -> None:
    if not values:
        raise op.error("needs at least one input")
    if storage_of(values[0].type) is not storage_of(op.type):
        raise op.error(f"keeps the element type of {values[0].type}, but declares {op.type}")
