"""Ops that pick out part of a tensor by ranges."""

from dataclasses import KW_ONLY

from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import compatible
from irtool.ir import I64, Value
from irtool.semantics import Tensor, checks, shaping, slicing
from irtool.semantics.operands import common_length, entries, per_axis, scalar
from irtool.semantics.slicing import SliceMasks, slice_bounds

_MASK_BITS = 32


class Slice(TFOp, name="tf.Slice"):
    input: Value
    begin: Value
    size: Value

    def meaning(self, input: Tensor, begin: Tensor, size: Tensor) -> Tensor:
        return slicing.slice_of(input, begin, size)

    def verify(self) -> None:
        if not compatible(self.input.type.element, self.type.element):
            raise self.error(f"keeps the element type of {self.input.type}, but declares {self.type}")
        checks.require_ranks(self, begin=1, size=1)
        checks.require_same_rank(self, self.input)
        checks.verify_slice_bounds(self, self.input, self.begin, self.size)
        if Tensor.of_value(self.begin).is_concrete:
            checks.verify_results(self)


class _Strided(TFOp):
    """An op with the operands `begin`, `end` and `strides`, and their masks."""

    _: KW_ONLY
    begin_mask: I64 = 0
    end_mask: I64 = 0
    ellipsis_mask: I64 = 0
    new_axis_mask: I64 = 0
    shrink_axis_mask: I64 = 0

    @property
    def masks(self) -> SliceMasks:
        return SliceMasks(self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask)

    def _verify_bounds(self) -> None:
        checks.require_ranks(self, begin=1, end=1, strides=1)
        bounds = [Tensor.of_value(each) for each in self.operands[1:4]]
        lengths = sorted({length for each in bounds if (length := each.type.size) is not None})
        if lengths and lengths[-1] >= _MASK_BITS:
            raise self.error(f"needs fewer than {_MASK_BITS} entries in begin, end and strides, but has {lengths[-1]}")
        if len(lengths) > 1:
            raise self.error(f"needs begin, end and strides of one length, but has the lengths {lengths}")
        if bounds[-1].is_concrete and not bounds[-1].data.all():
            raise self.error("needs strides other than 0")
        if self.ellipsis_mask.bit_count() > 1:
            raise self.error("may have only one bit set in its ellipsis mask")


class StridedSlice(_Strided, name="tf.StridedSlice"):
    input: Value
    begin: Value
    end: Value
    strides: Value

    def meaning(self, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor) -> Tensor:
        return slicing.strided_slice(input, *slice_bounds(begin, end, strides), self.masks)

    def verify(self) -> None:
        self._verify_bounds()


class StridedSliceGrad(_Strided, name="tf.StridedSliceGrad"):
    shape: Value
    begin: Value
    end: Value
    strides: Value
    dy: Value

    def meaning(self, shape: Tensor, begin: Tensor, end: Tensor, strides: Tensor, dy: Tensor) -> Tensor:
        return slicing.strided_update(
            shaping.fill(shape, shaping.zero(dy.element)), dy, begin, end, strides, self.masks
        )

    def verify(self) -> None:
        checks.require_ranks(self, shape=1)
        self._verify_bounds()


class TensorStridedSliceUpdate(_Strided, name="tf.TensorStridedSliceUpdate"):
    input: Value
    begin: Value
    end: Value
    strides: Value
    value: Value

    def meaning(self, input: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor) -> Tensor:
        return slicing.strided_update(input, value, begin, end, strides, self.masks)


class XlaDynamicSlice(TFOp, name="tf.XlaDynamicSlice"):
    input: Value
    start_indices: Value
    size_indices: Value

    def meaning(self, input: Tensor, start_indices: Tensor, size_indices: Tensor) -> Tensor:
        sizes = per_axis(input, size_indices, "sizes")
        return slicing.dynamic_slice(input, entries(start_indices, "start indices", len(sizes)), sizes)


class XlaDynamicUpdateSlice(TFOp, name="tf.XlaDynamicUpdateSlice"):
    input: Value
    update: Value
    indices: Value

    def meaning(self, input: Tensor, update: Tensor, indices: Tensor) -> Tensor:
        return slicing.dynamic_update_slice(input, update, per_axis(input, indices, "start indices"))


class Split(TFOp, name="tf.Split"):
    """The number of results tells into how many parts, so a new one needs `.typed(...)`."""

    split_dim: Value
    value: Value

    def meaning(self, split_dim: Tensor, value: Tensor) -> list[Tensor]:
        if not self.is_typed:
            raise TypeError("tf.Split cannot infer its number of results; give it with .typed(...)")
        return slicing.split(value, scalar(split_dim), len(self.results))

    def verify(self) -> None:
        _verify_split(self)


class SplitV(TFOp, name="tf.SplitV"):
    value: Value
    size_splits: Value
    split_dim: Value

    def meaning(self, value: Tensor, size_splits: Tensor, split_dim: Tensor) -> list[Tensor]:
        count = len(self.results) if self.is_typed else common_length(size_splits)
        return slicing.split(value, scalar(split_dim), entries(size_splits, "'size_splits'", count))

    def verify(self) -> None:
        checks.verify_one_size_per_part(self, self.size_splits)
        _verify_split(self)


def _verify_split(op: Split | SplitV) -> None:
    checks.require_ranks(op, split_dim=0)
    checks.require_least_rank(op, "value", op.value, 1)
    if Tensor.of_value(op.split_dim).is_concrete:
        checks.verify_operands(op)


class Unpack(TFOp, name="tf.Unpack"):
    value: Value
    axis: I64 = 0

    def meaning(self, value: Tensor) -> list[Tensor]:
        count = len(self.results) if self.is_typed else value.dims[value.axis(self.axis)]
        if not isinstance(count, int):
            raise TypeError("tf.Unpack cannot infer its number of results; give it with .typed(...)")
        return slicing.unstack(value, self.axis, count)

    def verify(self) -> None:
        checks.verify_operands(self)
