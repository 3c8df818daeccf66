"""Ops that pick out part of a tensor by ranges."""

import numpy as np

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, Value
from irtool.semantics import Tensor, slicing
from irtool.semantics.elementwise import elementwise
from irtool.semantics.operands import entries, per_axis, scalar
from irtool.semantics.slicing import SliceMasks


class Slice(TFLOp, name="tfl.slice"):
    input: Value
    begin: Value
    size: Value

    def meaning(self, input: Tensor, begin: Tensor, size: Tensor) -> Tensor:
        return slicing.slice_of(input, begin, size)


class StridedSlice(TFLOp, name="tfl.strided_slice"):
    input: Value
    begin: Value
    end: Value
    strides: Value
    begin_mask: I32
    end_mask: I32
    ellipsis_mask: I32
    new_axis_mask: I32
    shrink_axis_mask: I32
    offset: bool

    @property
    def masks(self) -> SliceMasks:
        return SliceMasks(self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask)

    def meaning(self, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor) -> Tensor:
        stops = elementwise(np.add, begin, end) if self.offset else end
        return slicing.strided_slice(input, *slicing.slice_bounds(begin, stops, strides), self.masks)


class Split(TFLOp, name="tfl.split", results="*outputs"):
    split_dim: Value
    value: Value
    num_splits: I32

    def meaning(self, split_dim: Tensor, value: Tensor) -> list[Tensor]:
        return slicing.split(value, scalar(split_dim), self.num_splits)


class SplitV(TFLOp, name="tfl.split_v", results="*outputs"):
    value: Value
    size_splits: Value
    split_dim: Value
    num_splits: I32

    def meaning(self, value: Tensor, size_splits: Tensor, split_dim: Tensor) -> list[Tensor]:
        return slicing.split(value, scalar(split_dim), entries(size_splits, "'size_splits'", self.num_splits))


class Unpack(TFLOp, name="tfl.unpack", results="*outputs"):
    input: Value
    num: I32
    axis: I32

    def meaning(self, input: Tensor) -> list[Tensor]:
        return slicing.unstack(input, self.axis, self.num)


class DynamicUpdateSlice(TFLOp, name="tfl.dynamic_update_slice"):
    operand: Value
    update: Value
    start_indices: Value

    def meaning(self, operand: Tensor, update: Tensor, start_indices: Tensor) -> Tensor:
        return slicing.dynamic_update_slice(operand, update, per_axis(operand, start_indices, "start indices"))
