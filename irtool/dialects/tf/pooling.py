"""Pools and their gradients."""

from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.ir import I64s, Value


class MaxPool(TFOp, name="tf.MaxPool"):
    input: Value
    ksize: I64s
    strides: I64s
    padding: str
    data_format: str = "NHWC"
    explicit_paddings: I64s = ()


class AvgPool(TFOp, name="tf.AvgPool"):
    value: Value
    ksize: I64s
    strides: I64s
    padding: str
    data_format: DataFormat = DataFormat.NHWC
