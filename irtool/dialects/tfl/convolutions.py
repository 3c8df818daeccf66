"""Convolutions, and what they share with the other ops that have weights."""

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, ClassVar

from irtool.dialects.tfl.base import FusesActivation
from irtool.ir import I32, Value
from irtool.semantics import Tensor
from irtool.semantics.elementwise import add_bias
from irtool.semantics.ledger import unify
from irtool.semantics.window import Padding, Window, conv, conv_transpose, requested_sizes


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
    """The axis of the filter that has an index for each channel of the result."""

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
    output_shape: Value
    filter: Value
    input: Value
    bias: Value

    def meaning(self, output_shape: Tensor, filter: Tensor, input: Tensor, bias: Tensor | None) -> Tensor:
        rank = self.layout.index(",")
        *leading, channels = requested_sizes(output_shape, rank, "the output shape")
        outputs = filter.with_rank(rank, "a filter").dims[self.output_channel_axis]
        shape = (*leading, unify(channels, outputs, "the channels of result and filter"))
        return self._finish(conv_transpose(shape, filter, input, self.window, self.layout), bias)


class Convolution2D(Convolution):
    input: Value
    filter: Value
    bias: Value
    padding: Padding
    stride_h: I32
    stride_w: I32
    dilation_h_factor: I32
    dilation_w_factor: I32

    @property
    def window(self) -> Window:
        return Window((self.stride_h, self.stride_w), self.padding, (self.dilation_h_factor, self.dilation_w_factor))


class Conv2D(Convolution2D, name="tfl.conv_2d"):
    layout = "NHWC,OHWI"


class DepthwiseConv2D(Convolution2D, name="tfl.depthwise_conv_2d"):
    depth_multiplier: I32

    layout = "NHWC,IHWO"
    output_channel_axis = 3


class TransposeConv(TransposedConvolution, name="tfl.transpose_conv"):
    padding: Padding
    stride_h: I32
    stride_w: I32

    layout = "NHWC,IHWO"

    @property
    def window(self) -> Window:
        return Window((self.stride_h, self.stride_w), self.padding)


class Convolution3D(Convolution):
    _: KW_ONLY
    padding: Padding
    stride_d: I32
    stride_h: I32
    stride_w: I32
    dilation_d_factor: I32
    dilation_h_factor: I32
    dilation_w_factor: I32

    layout = "NDHWC,DHWIO"

    @property
    def window(self) -> Window:
        dilations = self.dilation_d_factor, self.dilation_h_factor, self.dilation_w_factor
        return Window((self.stride_d, self.stride_h, self.stride_w), self.padding, dilations)


class Conv3D(Convolution3D, name="tfl.conv_3d"):
    input: Value
    filter: Value
    bias: Value

    output_channel_axis = 4


class Conv3DTranspose(TransposedConvolution, Convolution3D, name="tfl.conv_3d_transpose"):
    output_channel_axis = 3
