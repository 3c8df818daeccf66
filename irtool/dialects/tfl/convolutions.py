"""Convolutions, and what they share with the other ops that have weights."""

from dataclasses import KW_ONLY
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import FusesActivation
from irtool.dialects.tfl.operands import AnyTensor, OptionalTensor, Positive, Rank4, Vector
from irtool.ir import I32, Type, Value
from irtool.semantics import Dims, Tensor
from irtool.semantics.checks import checks_shapes, dims_of, require_declared
from irtool.semantics.elementwise import add_bias
from irtool.semantics.requirements import unify
from irtool.semantics.window import Padding, Window, conv, conv_transpose, requested_sizes
from irtool.symbolic import provably_differ


class Affine(FusesActivation):
    """activation(linear(input, filter) + bias), with the channels last. The bias may be of type `none`."""

    if TYPE_CHECKING:  # each op declares these in its own order

        @property
        def input(self) -> Value: ...
        @property
        def filter(self) -> Value: ...
        @property
        def bias(self) -> Value: ...

    output_channel_axis: ClassVar[int] = 0
    scaling = Scaling.OWN
    symmetric_operand = weight_operands = "filter"
    has_hybrid_kernel = True

    def _finish(self, linear: Tensor, bias: Tensor | None) -> Tensor:
        return self.fused_activation_function(add_bias(linear, bias))


class Convolution(Affine):
    layout: ClassVar[str]
    """Of the forward convolution, as `conv` takes it."""

    @property
    def window(self) -> Window:
        raise NotImplementedError

    def meaning(self, input: Tensor, filter: Tensor, bias: Tensor | None) -> Tensor:
        return self._finish(conv(input, filter, self.window, self.layout), bias)


class TransposedConvolution(Convolution):
    output_shape: Vector
    filter: Value
    input: Value
    bias: OptionalTensor

    same_element = "input output"

    def meaning(self, output_shape: Tensor, filter: Tensor, input: Tensor, bias: Tensor | None) -> Tensor:
        rank = self.layout.index(",")
        *leading, channels = requested_sizes(output_shape, rank, "the output shape")
        outputs = filter.with_rank(rank, "a filter").dims[self.output_channel_axis]
        shape = (*leading, unify(channels, outputs, "the channels of result and filter"))
        return self._finish(conv_transpose(shape, filter, input, self.window, self.layout), bias)


class Convolution2D(Convolution):
    input: AnyTensor
    filter: AnyTensor
    bias: OptionalTensor
    padding: Padding
    stride_h: Positive
    stride_w: Positive
    dilation_h_factor: Positive
    dilation_w_factor: Positive

    @property
    def window(self) -> Window:
        return Window((self.stride_h, self.stride_w), self.padding, (self.dilation_h_factor, self.dilation_w_factor))


class Conv2D(Convolution2D, name="tfl.conv_2d"):
    layout = "NHWC,OHWI"

    @checks_shapes
    def verify(self) -> None:
        if shape := _convolved_shape(self.input.type, self.filter.type, self.window):
            require_declared(self, shape)


@lru_cache(maxsize=1 << 10)  # a network repeats its layers, and each is verified after each pass
def _convolved_shape(input: Type, filter: Type, window: Window) -> Dims | None:
    """Upstream does not compare the channels."""
    batch, *sizes, _ = Tensor.of_type(input).with_rank(4, "an input").dims
    outputs, *extent, _ = Tensor.of_type(filter).with_rank(4, "a filter").dims
    return (batch, *window.output(sizes, extent), outputs) if input.rank and filter.rank else None


class DepthwiseConv2D(Convolution2D, name="tfl.depthwise_conv_2d"):
    depth_multiplier: I32

    layout = "NHWC,IHWO"
    output_channel_axis = 3


class TransposeConv(TransposedConvolution, name="tfl.transpose_conv"):
    filter: Rank4
    input: Rank4
    padding: Padding
    stride_h: Positive
    stride_w: Positive

    layout = "NHWC,IHWO"

    @checks_shapes
    def verify(self) -> None:
        sizes = Tensor.of_value(self.output_shape)
        if sizes.is_static and self.type.rank is not None:
            unify(sizes.size, self.type.rank, "the length of the output shape and the result's rank")
        if sizes.is_concrete:
            require_declared(self, sizes.ints())

    @property
    def window(self) -> Window:
        return Window((self.stride_h, self.stride_w), self.padding)


class Convolution3D(Convolution):
    _: KW_ONLY
    padding: Padding
    stride_d: Positive
    stride_h: Positive
    stride_w: Positive
    dilation_d_factor: Positive
    dilation_h_factor: Positive
    dilation_w_factor: Positive

    layout = "NDHWC,DHWIO"
    same_element = "input bias output"
    scaling = Scaling.NONE
    symmetric_operand = weight_operands = ""
    has_hybrid_kernel = False

    @checks_shapes
    def verify(self) -> None:
        filter = dims_of(self.filter, 5, "a filter")
        inputs, outputs = filter[3:] if self.output_channel_axis == 4 else filter[:2:-1]
        unify(dims_of(self.input, 5, "an input")[-1], inputs, "the channels of input and filter")
        # Of a transposed convolution, upstream wants a bias as long as the filter's last axis, and the kernel does not.
        if self.bias.type.size is not None and provably_differ(self.bias.type.size, filter[-1]):
            unify(self.bias.type.size, outputs, "the size of the bias and the filter's outputs")

    @property
    def window(self) -> Window:
        dilations = self.dilation_d_factor, self.dilation_h_factor, self.dilation_w_factor
        return Window((self.stride_d, self.stride_h, self.stride_w), self.padding, dilations)


class Conv3D(Convolution3D, name="tfl.conv_3d"):
    input: AnyTensor
    filter: AnyTensor
    bias: OptionalTensor

    output_channel_axis = 4


class Conv3DTranspose(TransposedConvolution, Convolution3D, name="tfl.conv_3d_transpose"):
    output_channel_axis = 3
    same_element = Convolution3D.same_element

    def verify(self) -> None:
        if self.output_shape.type.size not in (None, 5):
            raise self.error(f"needs 5 sizes as its output shape, but has {self.output_shape.type}")
