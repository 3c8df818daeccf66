"""Convolutions and their gradients."""

from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.ir import I64s, Value


class Conv2D(TFOp, name="tf.Conv2D"):
    input: Value
    filter: Value
    strides: I64s
    padding: str
    data_format: DataFormat = DataFormat.NHWC
    dilations: I64s = (1, 1, 1, 1)
    explicit_paddings: I64s = ()


class DepthwiseConv2dNative(TFOp, name="tf.DepthwiseConv2dNative"):
    input: Value
    filter: Value
    strides: I64s
    padding: str
    data_format: DataFormat = DataFormat.NHWC
    dilations: I64s = (1, 1, 1, 1)
    explicit_paddings: I64s = ()


class Conv2DBackpropInput(TFOp, name="tf.Conv2DBackpropInput"):
    input_sizes: Value
    filter: Value
    out_backprop: Value
    strides: I64s
    padding: str
    data_format: DataFormat = DataFormat.NHWC
    dilations: I64s = (1, 1, 1, 1)
    explicit_paddings: I64s = ()
