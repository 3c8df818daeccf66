"""Pools."""

import irtool.lazy_numpy as np
from irtool.dialects.quant import Scaling
from irtool.dialects.tfl.base import FusesActivation
from irtool.dialects.tfl.operands import AnyTensor, Positive, Rank4
from irtool.semantics import Tensor
from irtool.semantics.elementwise import elementwise
from irtool.semantics.pooling import average_pool, max_pool
from irtool.semantics.window import Padding, Window


class Pool2D(FusesActivation):
    input: AnyTensor
    filter_height: Positive
    filter_width: Positive
    padding: Padding
    stride_h: Positive
    stride_w: Positive

    scaling = Scaling.SHARED

    def verify(self) -> None:
        self.require_same_scale("input output")

    @property
    def extent(self) -> tuple[int, ...]:
        return 1, self.filter_height, self.filter_width, 1

    @property
    def window(self) -> Window:
        """Along all four axes."""
        return Window((1, self.stride_h, self.stride_w, 1), self.padding)


class AveragePool2D(Pool2D, name="tfl.average_pool_2d"):
    def meaning(self, input: Tensor) -> Tensor:
        return self.fused_activation_function(average_pool(input, self.extent, self.window))


class MaxPool2D(Pool2D, name="tfl.max_pool_2d"):
    input: Rank4

    same_element = "input output"

    def meaning(self, input: Tensor) -> Tensor:
        return self.fused_activation_function(max_pool(input, self.extent, self.window))


class L2Pool2D(Pool2D, name="tfl.l2_pool_2d"):
    def meaning(self, input: Tensor) -> Tensor:
        mean_square = average_pool(elementwise(np.square, input), self.extent, self.window)
        return self.fused_activation_function(elementwise(np.sqrt, mean_square))
