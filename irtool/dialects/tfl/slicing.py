"""Ops that pick out part of a tensor by ranges."""

from collections.abc import Collection
from typing import Annotated

import irtool.lazy_numpy as np
from irtool.dialects.permutation import AlongAxes, Frame, Permutable
from irtool.dialects.tfl.array_base import MovesElements
from irtool.dialects.tfl.operands import NotNegative, Positive, Vector, Vectors
from irtool.ir import I32, TensorOf, Value, i32
from irtool.ir.types import spell_types
from irtool.semantics import ShapeChecked, Tensor, checks, slicing
from irtool.semantics.elementwise import elementwise
from irtool.semantics.operands import entries, per_axis, scalar
from irtool.semantics.slicing import SliceMasks

_ScalarOrVector = Annotated[Value, TensorOf(rank=(0, 1))]


class Slice(MovesElements, Permutable, name="tfl.slice"):
    input: Value
    begin: _ScalarOrVector
    size: _ScalarOrVector

    axis_lists = "begin size"

    def meaning(self, input: Tensor, begin: Tensor, size: Tensor) -> Tensor:
        return slicing.slice_of(input, begin, size)

    def verify(self) -> None:
        checks.verify_slice_bounds(self, self.input, self.begin, self.size)


class StridedSlice(MovesElements, Permutable, name="tfl.strided_slice"):
    input: Value
    begin: Vector
    end: Vector
    strides: Vector
    begin_mask: I32
    end_mask: I32
    ellipsis_mask: I32
    new_axis_mask: I32
    shrink_axis_mask: I32
    offset: bool

    axis_lists = "begin end strides"
    axis_masks = "begin_mask end_mask shrink_axis_mask"

    @property
    def masks(self) -> SliceMasks:
        return SliceMasks(self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask)

    def meaning(self, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor) -> Tensor:
        stops = elementwise(np.add, begin, end) if self.offset else end
        return slicing.strided_slice(input, *slicing.slice_bounds(begin, stops, strides), self.masks)

    def verify(self) -> None:
        super().verify()
        lengths = {each.type.size for each in (self.begin, self.end, self.strides)} - {None}
        if len(lengths) > 1:
            given = spell_types(self.operand_types[1:])
            raise self.error(f"needs 'begin', 'end' and 'strides' of one length, but has ({given})")

    def lacking_axes(self) -> Collection[int]:
        return [axis for axis in range(self.input.type.rank or 0) if self.shrink_axis_mask >> axis & 1]

    def frame(self) -> Frame | None:
        return None if self.ellipsis_mask or self.new_axis_mask else super().frame()


class Split(MovesElements, Permutable, name="tfl.split", results="*outputs"):
    split_dim: Value
    value: Value
    num_splits: Positive

    axis_numbers = "split_dim"
    same_element = ""

    def meaning(self, split_dim: Tensor, value: Tensor) -> list[Tensor]:
        return slicing.split(value, scalar(split_dim), self.num_splits)

    def verify(self) -> None:
        _verify_split(self)


class SplitV(MovesElements, Permutable, name="tfl.split_v", results="*outputs"):
    value: Value
    size_splits: Annotated[Value, TensorOf(i32)]
    split_dim: Value
    num_splits: Positive

    axis_numbers = "split_dim"
    unpermuted = "size_splits"
    same_element = ""

    def meaning(self, value: Tensor, size_splits: Tensor, split_dim: Tensor) -> list[Tensor]:
        return slicing.split(value, scalar(split_dim), entries(size_splits, "'size_splits'", self.num_splits))

    def verify(self) -> None:
        checks.require_ranks(self, size_splits=1, split_dim=0)
        _verify_split(self)


class Unpack(ShapeChecked, MovesElements, AlongAxes, name="tfl.unpack", results="*outputs"):
    input: Vectors
    num: NotNegative
    axis: I32

    axis_numbers = "axis"
    same_element = "input outputs"

    def meaning(self, input: Tensor) -> list[Tensor]:
        return slicing.unstack(input, self.axis, self.num)

    def verify(self) -> None:
        if self.input.type.size == 0:
            raise self.error(f"needs an input with elements, but it is {self.input.type}")


class DynamicUpdateSlice(MovesElements, Permutable, name="tfl.dynamic_update_slice"):
    operand: Value
    update: Value
    start_indices: Value

    axis_lists = "start_indices"
    same_element = "operand output"

    def meaning(self, operand: Tensor, update: Tensor, start_indices: Tensor) -> Tensor:
        return slicing.dynamic_update_slice(operand, update, per_axis(operand, start_indices, "start indices"))


def _verify_split(op: Split | SplitV) -> None:
    if op.split_dim.type.shape not in ((), (1,)):
        raise op.error(f"needs 'split_dim' to hold a single axis, but it is {op.split_dim.type}")
    if op.num_splits != len(op.results):
        raise op.error(f"splits into {op.num_splits} parts, but declares {len(op.results)} results")
    value, axis = Tensor.of_type(op.value.type), Tensor.of_value(op.split_dim)
    if axis.is_concrete:
        with checks.blaming(op):
            is_sized = isinstance(value.dims[value.axis(axis.index())], int)
            if is_sized and (isinstance(op, Split) or Tensor.of_value(op.size_splits).is_concrete):
                checks.verify_results(op)
