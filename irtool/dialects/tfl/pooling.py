"""Pools."""

from irtool.dialects.tfl.base import FusesActivation
from irtool.ir import I32, Value
from irtool.semantics.window import Padding


class Pool2D(FusesActivation):
    input: Value
    filter_height: I32
    filter_width: I32
    padding: Padding
    stride_h: I32
    stride_w: I32


class AveragePool2D(Pool2D, name="tfl.average_pool_2d"):
    pass


class MaxPool2D(Pool2D, name="tfl.max_pool_2d"):
    pass
