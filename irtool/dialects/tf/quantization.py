"""Fake quantization: rounding reals as if they were stored in a few bits."""

from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.layouts import string_among
from irtool.ir import F32, I64, Array, Value, f32
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.channels import with_channels
from irtool.semantics.checks import OperandsChecked
from irtool.semantics.contraction import widened
from irtool.semantics.elementwise import same_shape
from irtool.semantics.fake_quantization import fake_quantize, levels, nudged, symmetric_scale
from irtool.semantics.tensor import Dims, derive


class _FakeQuantized(TFOp):
    _: KW_ONLY
    num_bits: I64 = 8
    narrow_range: bool = False

    @property
    def stored_range(self) -> tuple[int, int]:
        return levels(self.num_bits, self.narrow_range)

    def _range_shape(self, x: Tensor, low: Tensor, high: Tensor) -> Dims:
        return low.with_rank(0, "a minimum").dims + high.with_rank(0, "a maximum").dims

    def _shape(self, x: Tensor, low: Tensor, high: Tensor) -> Dims | None:
        ends = self._range_shape(x, low, high)
        return x.shape and x.shape[: x.rank - len(ends)] + ends

    def _rounded(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        kernel = partial(fake_quantize, stored=self.stored_range, divides=isinstance(self, FakeQuantWithMinMaxVars))
        return derive(x.element, self._shape(x, low, high), kernel, x, low, high)

    def _gradients(self, gradient: Tensor, x: Tensor, low: Tensor, high: Tensor) -> list[Tensor]:
        """What lies within the range passes to the input, and the rest to the end that it lies past."""
        both = Tensor(f32, same_shape([gradient.shape, x.shape], "the gradient and the input"))
        stored, shape, ends = self.stored_range, self._shape(both, low, high), self._range_shape(both, low, high)

        def part(side: int) -> Tensor:
            def kernel(dy: Array, array: Array, least: Array, most: Array) -> Any:
                start, end, _ = nudged(least, most, stored)
                passed = dy * ((array > end).astype(int) - (array < start) == side)
                return passed.sum(tuple(range(dy.ndim - least.ndim))) if side else passed

            return derive(f32, ends if side else shape, kernel, gradient, x, low, high)

        return [part(0), part(-1), part(1)]


class _PerChannel(_FakeQuantized):
    def _range_shape(self, x: Tensor, low: Tensor, high: Tensor) -> Dims:
        if x.shape == ():
            raise ShapeError("needs an input of rank 1 or more, but it is a scalar")
        shapes = x.shape and x.shape[-1:], low.with_rank(1, "a minimum").dims, high.with_rank(1, "a maximum").dims
        return same_shape(shapes, "the channels of the input, the minimum and the maximum") or ()


class _FixedRange(_FakeQuantized):
    _: KW_ONLY
    min: F32 = -6.0
    max: F32 = 6.0

    def _range(self) -> tuple[Tensor, Tensor]:
        if self.min >= self.max:
            raise ShapeError(f"needs a minimum below its maximum, but has {self.min:g} and {self.max:g}")
        return Tensor.of(self.min, f32), Tensor.of(self.max, f32)


class FakeQuant(OperandsChecked, _FakeQuantized):
    """Rounds to the values that `num_bits` can hold between `min` and `max`, which are attributes or operands."""

    inputs: Value


class FakeQuantWithMinMaxArgs(FakeQuant, _FixedRange, name="tf.FakeQuantWithMinMaxArgs"):
    def meaning(self, inputs: Tensor) -> Tensor:
        return self._rounded(inputs, *self._range())


class FakeQuantByOperands(FakeQuant):
    min: Value
    max: Value

    def meaning(self, inputs: Tensor, min: Tensor, max: Tensor) -> Tensor:
        return self._rounded(inputs, min, max)


class FakeQuantWithMinMaxVars(FakeQuantByOperands, name="tf.FakeQuantWithMinMaxVars"):
    pass


class FakeQuantWithMinMaxVarsPerChannel(FakeQuantByOperands, _PerChannel, name="tf.FakeQuantWithMinMaxVarsPerChannel"):
    pass


class FakeQuantWithMinMaxArgsGradient(_FixedRange, name="tf.FakeQuantWithMinMaxArgsGradient"):
    def meaning(self, gradients: Tensor, inputs: Tensor) -> Tensor:
        return self._gradients(gradients, inputs, *self._range())[0]


class FakeQuantWithMinMaxVarsGradient(_FakeQuantized, name="tf.FakeQuantWithMinMaxVarsGradient"):
    meaning = _FakeQuantized._gradients


class FakeQuantWithMinMaxVarsPerChannelGradient(_PerChannel, name="tf.FakeQuantWithMinMaxVarsPerChannelGradient"):
    meaning = _FakeQuantized._gradients


class _RoundsSymmetrically(TFOp):
    input: Value
    _: KW_ONLY
    signed_input: bool = True
    range_given: bool = False

    def _rounded(self, x: Tensor, low: Tensor, high: Tensor, bits: int, half_up: bool = False) -> Tensor:
        narrow_range, named_axis = getattr(self, "narrow_range", False), getattr(self, "axis", -1)
        if not 0 < bits < 63:
            raise ShapeError(f"needs 1 to 62 bits, but has {bits}")
        half = 1 << bits - 1
        stored = (narrow_range - half, half - 1) if self.signed_input else (0, 2 * half - 1)
        axis = None if named_axis == -1 or x.shape is None else x.axis(named_axis)
        if axis is not None and self.range_given:
            x = with_channels(x, axis, minimum=low, maximum=high)
        elif named_axis == -1:
            low, high = low.with_rank(0, "a minimum"), high.with_rank(0, "a maximum")

        def kernel(array: Array, *ends: Array) -> Any:
            others = tuple(each for each in range(array.ndim) if each != axis)
            array = widened(array)
            if not self.range_given:
                ends = array.min(others, initial=np.inf), array.max(others, initial=-np.inf)
            scale, step = (
                np.expand_dims(each, others) for each in symmetric_scale(widened(ends[0]), widened(ends[1]), stored)
            )
            if self.range_given:
                array = np.clip(array, stored[0] * step, stored[1] * step)
            return (np.floor(array * scale + 0.5) if half_up else np.rint(array * scale)) * step

        return derive(x.element, x.shape, kernel, x, low, high)


class _QuantizeAndDequantize(_RoundsSymmetrically):
    input_min: Value
    input_max: Value
    _: KW_ONLY
    narrow_range: bool = False
    axis: I64 = -1
    """-1 is no axis: one range serves the whole tensor."""


class _WithFixedBits(_QuantizeAndDequantize):
    _: KW_ONLY
    num_bits: I64 = 8
    round_mode: Annotated[str, string_among("HALF_TO_EVEN", "HALF_UP")] = "HALF_TO_EVEN"

    def meaning(self, input: Tensor, input_min: Tensor, input_max: Tensor) -> Tensor:
        return self._rounded(input, input_min, input_max, self.num_bits, self.round_mode == "HALF_UP")


class QuantizeAndDequantizeV2(_WithFixedBits, name="tf.QuantizeAndDequantizeV2"):
    pass


class QuantizeAndDequantizeV4(_WithFixedBits, name="tf.QuantizeAndDequantizeV4"):
    pass


class QuantizeAndDequantizeV3(_QuantizeAndDequantize, name="tf.QuantizeAndDequantizeV3"):
    num_bits: Value
    _: KW_ONLY
    range_given: bool = True

    def meaning(self, input: Tensor, input_min: Tensor, input_max: Tensor, num_bits: Tensor) -> Tensor:
        if not num_bits.is_concrete:
            return input.without_contents()
        return self._rounded(input, input_min, input_max, num_bits.item())


class QuantizeAndDequantize(_RoundsSymmetrically, name="tf.QuantizeAndDequantize"):
    _: KW_ONLY
    num_bits: I64 = 8
    input_min: F32 = 0.0
    input_max: F32 = 0.0

    def meaning(self, input: Tensor) -> Tensor:
        return self._rounded(input, Tensor.of(self.input_min, f32), Tensor.of(self.input_max, f32), self.num_bits)
