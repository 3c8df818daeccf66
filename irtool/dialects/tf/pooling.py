"""Pools and their gradients."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from irtool.dialects.tf.base import DataFormat, Unlisted
from irtool.dialects.tf.layouts import AnyPadding, ImplicitPadding, VolumeFormat, Windowed, string_among
from irtool.ir import I64s, Value, i64
from irtool.semantics import Tensor
from irtool.semantics.checks import checks_shapes, dims_of
from irtool.semantics.pooling import (
    average_pool,
    average_pool_gradient,
    max_pool,
    max_pool_gradient,
    places_of_maxima,
    select_at_maxima,
)
from irtool.semantics.window import Padding, Window, requested_sizes
from irtool.symbolic import unknown

_MaxPoolFormat = Annotated[str, string_among("NHWC", "NCHW", "NCHW_VECT_C")]


class _AnyPool(Windowed):
    def _sliding(self, ksize: Sequence[int], strides: Sequence[int]) -> tuple[Sequence[int], Window]:
        window = self._window(range(len(self.data_format)), strides)
        return self._per_axis("ksize", ksize), window


class Pool(_AnyPool):
    """A pool, or a gradient of one, whose attributes give the window."""

    _: KW_ONLY
    ksize: I64s
    strides: I64s
    data_format: DataFormat = DataFormat.NHWC

    axis_lists = "ksize strides"

    @property
    def sliding(self) -> tuple[Sequence[int], Window]:
        """The window's extent and how it moves, along every axis."""
        return self._sliding(self.ksize, self.strides)


class Pool3D(Pool):
    _: KW_ONLY
    ksize: I64s
    strides: I64s
    data_format: VolumeFormat = "NDHWC"  # type: ignore[assignment]


class _Max(Pool):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return max_pool(input, *self.sliding)


class MaxPool(_Max, name="tf.MaxPool"):
    _: KW_ONLY
    padding: AnyPadding
    data_format: _MaxPoolFormat = "NHWC"  # type: ignore[assignment]
    explicit_paddings: I64s = ()

    axis_lists = "ksize strides explicit_paddings"


class MaxPool3D(Pool3D, _Max, name="tf.MaxPool3D"):
    pass


class MaxPoolWithArgmax(Unlisted, name="tf.MaxPoolWithArgmax", results="output argmax"):
    input: Value
    ksize: I64s
    strides: I64s
    padding: ImplicitPadding
    include_batch_in_index: bool = False

    def meaning(self, input: Tensor) -> Sequence[Tensor]:
        window, element = Window(self.strides, Padding(self.padding)), self.result_element(i64, position=1)
        places = places_of_maxima(input, self.ksize, window, element, self.include_batch_in_index)
        return max_pool(input, self.ksize, window), places


class AvgPool(Pool, name="tf.AvgPool"):
    value: Value

    def meaning(self, value: Tensor) -> Tensor:
        return average_pool(value, *self.sliding)


class AvgPool3D(Pool3D, name="tf.AvgPool3D"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return average_pool(input, *self.sliding)


class _AverageGradient(Pool):
    orig_input_shape: Value
    grad: Value

    layout_operands = (1,)
    format_vectors = "orig_input_shape"

    def meaning(self, orig_input_shape: Tensor, grad: Tensor) -> Tensor:
        shape = requested_sizes(orig_input_shape, len(self.data_format), "the input's shape")
        return average_pool_gradient(shape, grad, *self.sliding)


class AvgPoolGrad(_AverageGradient, name="tf.AvgPoolGrad"):
    pass


class AvgPool3DGrad(Pool3D, _AverageGradient, name="tf.AvgPool3DGrad"):
    pass


class _FromMaxima(_AnyPool):
    orig_input: Value
    orig_output: Value
    grad: Value

    layout_operands = (0, 1, 2)


class _MaxGradient(Pool, _FromMaxima):
    def meaning(self, orig_input: Tensor, orig_output: Tensor, grad: Tensor) -> Tensor:
        return max_pool_gradient(orig_input, grad, *self.sliding)


class MaxPoolGrad(_MaxGradient, name="tf.MaxPoolGrad"):
    _: KW_ONLY
    padding: AnyPadding
    explicit_paddings: I64s = ()

    axis_lists = "ksize strides explicit_paddings"

    @checks_shapes
    def verify(self) -> None:
        for field, operand in zip(self.signature.operands, self.operands, strict=True):
            dims_of(operand, 4, f"'{field.name}'")


class MaxPool3DGrad(Pool3D, _MaxGradient, name="tf.MaxPool3DGrad"):
    pass


class _MaxSecondGradient(Pool, _FromMaxima):
    def meaning(self, orig_input: Tensor, orig_output: Tensor, grad: Tensor) -> Tensor:
        return select_at_maxima(orig_input, grad, *self.sliding)


class MaxPoolGradGrad(_MaxSecondGradient, name="tf.MaxPoolGradGrad"):
    pass


class MaxPool3DGradGrad(Pool3D, _MaxSecondGradient, name="tf.MaxPool3DGradGrad"):
    pass


class MaxPoolV2(_AnyPool, name="tf.MaxPoolV2"):
    input: Value
    ksize: Value
    strides: Value
    _: KW_ONLY
    data_format: _MaxPoolFormat = "NHWC"

    format_vectors = "ksize strides"

    def meaning(self, input: Tensor, ksize: Tensor, strides: Tensor) -> Tensor:
        if not (ksize.is_concrete and strides.is_concrete):
            return Tensor(input.element, [unknown() for _ in input.dims])
        return max_pool(input, *self._sliding(ksize.ints(), strides.ints()))


class _FromMaximaV2(_FromMaxima):
    ksize: Value
    strides: Value
    _: KW_ONLY
    data_format: DataFormat = DataFormat.NHWC

    format_vectors = "ksize strides"


class MaxPoolGradV2(_FromMaximaV2, name="tf.MaxPoolGradV2"):
    def meaning(self, orig_input: Tensor, orig_output: Tensor, grad: Tensor, ksize: Tensor, strides: Tensor) -> Tensor:
        if not (ksize.is_concrete and strides.is_concrete):
            return orig_input.with_rank(4, "an input").without_contents()
        return max_pool_gradient(orig_input, grad, *self._sliding(ksize.ints(), strides.ints()))


class MaxPoolGradGradV2(_FromMaximaV2, name="tf.MaxPoolGradGradV2"):
    def meaning(self, orig_input: Tensor, orig_output: Tensor, grad: Tensor, ksize: Tensor, strides: Tensor) -> Tensor:
        if not (ksize.is_concrete and strides.is_concrete):
            return orig_output.with_rank(4, "a result").without_contents()
        return select_at_maxima(orig_input, grad, *self._sliding(ksize.ints(), strides.ints()))
