"""Ops that pick out part of a tensor by ranges."""

import numpy as np

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, Value
from irtool.semantics import Tensor
from irtool.semantics.elementwise import elementwise
from irtool.semantics.slicing import SliceMasks, strided_slice


class Slice(TFLOp, name="tfl.slice"):
    input: Value
    begin: Value
    size: Value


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

    def meaning(self, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor) -> Tensor:
        masks = SliceMasks(
            self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask
        )
        stops = elementwise(np.add, begin, end) if self.offset else end
        return strided_slice(input, begin.elements(), stops.elements(), strides.elements(), masks)


class Split(TFLOp, name="tfl.split", results="*outputs"):
    split_dim: Value
    value: Value
    num_splits: I32


class SplitV(TFLOp, name="tfl.split_v", results="*outputs"):
    value: Value
    size_splits: Value
    split_dim: Value
    num_splits: I32


class Unpack(TFLOp, name="tfl.unpack", results="*outputs"):
    input: Value
    num: I32
    axis: I32


class DynamicUpdateSlice(TFLOp, name="tfl.dynamic_update_slice"):
    operand: Value
    update: Value
    start_indices: Value
