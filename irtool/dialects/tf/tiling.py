"""Ops that join, pad and repeat tensors, or move blocks between axes."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from irtool.dialects.permutation import Permutable
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.layouts import string_among
from irtool.ir import I64, DenseElements, Type, Value, i64, kinds
from irtool.limits import MAX_FOLDED_TILE_BYTES
from irtool.semantics import ShapeChecked, Tensor, checks, shaping, tiling
from irtool.semantics.operands import margins, per_axis, scalar
from irtool.symbolic import unknown_integer

_BlockSize = Annotated[int, kinds.integer(i64).where("of at least 2", lambda size: size >= 2)]
_PackedFormat = Annotated[str, string_among("NHWC", "NCHW", "NCHW_VECT_C")]


class Concat(TFOp, name="tf.Concat"):
    concat_dim: Value
    values: Sequence[Value]

    def meaning(self, concat_dim: Tensor, values: Sequence[Tensor]) -> Tensor:
        return shaping.concatenate(values, scalar(concat_dim))

    def verify(self) -> None:
        _verify_concatenation(self, self.values, "concat_dim")


class ConcatV2(TFOp, name="tf.ConcatV2"):
    values: Sequence[Value]
    axis: Value

    def meaning(self, values: Sequence[Tensor], axis: Tensor) -> Tensor:
        return shaping.concatenate(values, scalar(axis))

    def verify(self) -> None:
        _verify_concatenation(self, self.values, "axis")


def _verify_concatenation(op: TFOp, values: Sequence[Value], axis_field: str) -> None:
    """The inputs may differ along one axis, whichever the operand names."""
    checks.require_rank(op, axis_field, 0, 1)
    if len({value.type.shape for value in values} - {None}) > 1:
        with checks.blaming(op):
            shaping.concatenate([Tensor.of_type(value.type) for value in values], unknown_integer())


class Pack(TFOp, name="tf.Pack"):
    values: Sequence[Value]
    axis: I64 = 0

    def meaning(self, values: Sequence[Tensor]) -> Tensor:
        return shaping.stack(values, self.axis)

    def verify(self) -> None:
        checks.verify_operands(self)


class _Padding(TFOp, Permutable):
    input: Value
    paddings: Value

    axis_lists = "paddings"

    def verify(self) -> None:
        checks.require_ranks(self, paddings=2)


class Pad(_Padding, name="tf.Pad"):
    def meaning(self, input: Tensor, paddings: Tensor) -> Tensor:
        return tiling.pad_by(input, paddings)


class PadV2(_Padding, name="tf.PadV2"):
    constant_values: Value

    def meaning(self, input: Tensor, paddings: Tensor, constant_values: Tensor) -> Tensor:
        return tiling.pad_by(input, paddings, constant_values)


_MirrorMode = Annotated[str, string_among("REFLECT", "SYMMETRIC")]


class MirrorPad(_Padding, name="tf.MirrorPad"):
    mode: _MirrorMode

    def meaning(self, input: Tensor, paddings: Tensor) -> Tensor:
        return tiling.mirror_pad(input, paddings, repeat_edge=self.mode == "SYMMETRIC")


class MirrorPadGrad(TFOp, name="tf.MirrorPadGrad"):
    mode: _MirrorMode

    def meaning(self, input: Tensor, paddings: Tensor) -> Tensor:
        return tiling.mirror_pad_gradient(input, paddings, repeat_edge=self.mode == "SYMMETRIC")


class Tile(TFOp, name="tf.Tile"):
    input: Value
    multiples: Value

    def meaning(self, input: Tensor, multiples: Tensor) -> Tensor:
        return tiling.tile(input, per_axis(input, multiples, "multiples"))

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        """A tile is the short way to store its result: a model file would spell out even a splat."""
        is_small = value.array.nbytes <= MAX_FOLDED_TILE_BYTES or value.array.size <= 2 * (self.input.type.size or 0)
        return super().constant(value, type) if is_small else None

    def verify(self) -> None:
        checks.require_ranks(self, multiples=1)
        checks.require_same_rank(self, self.input)
        if self.input.type.rank is not None:
            checks.verify_results(self)


class SpaceToBatchND(TFOp, name="tf.SpaceToBatchND"):
    input: Value
    block_shape: Value
    paddings: Value

    def meaning(self, input: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
        return tiling.space_to_batch(input, *tiling.blocks_and_margins(block_shape, paddings, "paddings"))

    def verify(self) -> None:
        checks.verify_operands(self)


class BatchToSpaceND(TFOp, name="tf.BatchToSpaceND"):
    input: Value
    block_shape: Value
    crops: Value

    def meaning(self, input: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
        return tiling.batch_to_space(input, *tiling.blocks_and_margins(block_shape, crops, "crops"))

    def verify(self) -> None:
        block, crops = self.block_shape.type.static_shape, self.crops.type.static_shape
        if block and crops is not None and crops != (block[0], 2):
            raise self.error(f"needs crops of the shape [{block[0]}, 2], but has {self.crops.type}")


class SpaceToBatch(TFOp, name="tf.SpaceToBatch"):
    input: Value
    paddings: Value
    block_size: _BlockSize

    def meaning(self, input: Tensor, paddings: Tensor) -> Tensor:
        image = input.with_rank(4, "an input")
        return tiling.space_to_batch(image, [self.block_size] * 2, margins(paddings, "paddings", 2))


class BatchToSpace(ShapeChecked, TFOp, name="tf.BatchToSpace"):
    input: Value
    crops: Value
    block_size: _BlockSize

    def meaning(self, input: Tensor, crops: Tensor) -> Tensor:
        return tiling.batch_to_space(input.with_rank(4, "an input"), [self.block_size] * 2, margins(crops, "crops", 2))

    def verify(self) -> None:
        sizes = zip(self.input.type.shape or (), self.type.shape or (), strict=False)
        for axis, (before, after) in enumerate(sizes):
            if axis in (1, 2) and before is not None and after is not None and after > before * self.block_size:
                raise self.error(f"gives axis {axis} a size of {before * self.block_size} at most, not {after}")


class _MovesBlocks(TFOp):
    input: Value
    block_size: _BlockSize
    _: KW_ONLY
    data_format: _PackedFormat = "NHWC"

    def _in_format(self, primitive: Callable[[Tensor, int], Tensor], input: Tensor) -> Tensor:
        if self.data_format == "NHWC":
            return primitive(input, self.block_size)
        vectors = self.data_format == "NCHW_VECT_C"
        return tiling.to_channels_first(primitive(tiling.to_channels_last(input, vectors), self.block_size), vectors)


class SpaceToDepth(_MovesBlocks, name="tf.SpaceToDepth"):
    def meaning(self, input: Tensor) -> Tensor:
        return self._in_format(tiling.space_to_depth, input)


class DepthToSpace(_MovesBlocks, name="tf.DepthToSpace"):
    def meaning(self, input: Tensor) -> Tensor:
        return self._in_format(tiling.depth_to_space, input)
