"""Convolutions."""

from dataclasses import KW_ONLY

from irtool.dialects.tfl.base import FusesActivation
from irtool.ir import I32, Value
from irtool.semantics import Tensor
from irtool.semantics.elementwise import add_bias
from irtool.semantics.window import Padding, Window, conv


class Convolution2D(FusesActivation):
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
    def meaning(self, input: Tensor, filter: Tensor, bias: Tensor | None) -> Tensor:
        return self.fused_activation_function(add_bias(conv(input, filter, self.window, "NHWC,OHWI"), bias))


class DepthwiseConv2D(Convolution2D, name="tfl.depthwise_conv_2d"):
    depth_multiplier: I32

    def meaning(self, input: Tensor, filter: Tensor, bias: Tensor | None) -> Tensor:
        return self.fused_activation_function(add_bias(conv(input, filter, self.window, "NHWC,IHWO"), bias))


class TransposeConv(FusesActivation, name="tfl.transpose_conv"):
    output_shape: Value
    filter: Value
    input: Value
    bias: Value
    padding: Padding
    stride_h: I32
    stride_w: I32


class Convolution3D(FusesActivation):
    _: KW_ONLY
    padding: Padding
    stride_d: I32
    stride_h: I32
    stride_w: I32
    dilation_d_factor: I32
    dilation_h_factor: I32
    dilation_w_factor: I32


class Conv3D(Convolution3D, name="tfl.conv_3d"):
    input: Value
    filter: Value
    bias: Value


class Conv3DTranspose(Convolution3D, name="tfl.conv_3d_transpose"):
    output_shape: Value
    filter: Value
    input: Value
    bias: Value
