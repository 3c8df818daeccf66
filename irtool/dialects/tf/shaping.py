"""Ops that give elements another shape or order."""

from collections.abc import Sequence

from irtool.dialects.tf.base import TFOp
from irtool.ir import (
    I64,
    I64s,
    Value,
    i32,
)
from irtool.semantics import Tensor, shaping


class Shape(TFOp, name="tf.Shape"):
    input: Value
    reads_only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.shape_of(input, self.result_element(i32))


class Reshape(TFOp, name="tf.Reshape"):
    tensor: Value
    shape: Value

    def meaning(self, tensor: Tensor, shape: Tensor) -> Tensor:
        return shaping.reshape(tensor, shape.elements())


class ExpandDims(TFOp, name="tf.ExpandDims"):
    input: Value
    dim: Value

    def meaning(self, input: Tensor, dim: Tensor) -> Tensor:
        return shaping.expand_dims(input, dim.item())


class Squeeze(TFOp, name="tf.Squeeze"):
    input: Value
    squeeze_dims: I64s = ()

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.squeeze(input, self.squeeze_dims)


class Transpose(TFOp, name="tf.Transpose"):
    x: Value
    perm: Value

    def meaning(self, x: Tensor, perm: Tensor) -> Tensor:
        return shaping.transpose(x, perm.ints())


class BroadcastTo(TFOp, name="tf.BroadcastTo"):
    input: Value
    shape: Value

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.broadcast_to(input, shape.elements())


class Fill(TFOp, name="tf.Fill"):
    dims: Value
    value: Value

    def meaning(self, dims: Tensor, value: Tensor) -> Tensor:
        return shaping.broadcast_to(value, dims.elements())


class ConcatV2(TFOp, name="tf.ConcatV2"):
    values: Sequence[Value]
    axis: Value

    def meaning(self, values: Sequence[Tensor], axis: Tensor) -> Tensor:
        return shaping.concatenate(values, axis.item())


class Pack(TFOp, name="tf.Pack"):
    values: Sequence[Value]
    axis: I64 = 0

    def meaning(self, values: Sequence[Tensor]) -> Tensor:
        return shaping.stack(values, self.axis)


class Pad(TFOp, name="tf.Pad"):
    input: Value
    paddings: Value

    def meaning(self, input: Tensor, paddings: Tensor) -> Tensor:
        return shaping.pad(input, paddings.dim_array().tolist())
