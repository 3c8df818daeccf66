"""Ops that pick out part of a tensor by ranges."""

from irtool.dialects.tf.base import TFOp
from irtool.ir import I64, Value
from irtool.semantics import Tensor
from irtool.semantics.slicing import SliceMasks, strided_slice


class StridedSlice(TFOp, name="tf.StridedSlice"):
    input: Value
    begin: Value
    end: Value
    strides: Value
    begin_mask: I64 = 0
    end_mask: I64 = 0
    ellipsis_mask: I64 = 0
    new_axis_mask: I64 = 0
    shrink_axis_mask: I64 = 0

    def meaning(self, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor) -> Tensor:
        return strided_slice(
            input,
            begin.elements(),
            end.elements(),
            strides.elements(),
            SliceMasks(self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask),
        )
