"""The one rule by which a window slides, and the convolutions and pools that follow it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from typing import Any

import numpy as np

from irtool.ir import Array, Type
from irtool.semantics.contraction import widened
from irtool.semantics.ledger import count_multiply_accumulates, divide_evenly
from irtool.semantics.shaping import dilated, padded, transpose
from irtool.semantics.tensor import Dims, Kernel, ShapeError, Tensor, derive, product, spell
from irtool.symbolic import Dim, ceil_div, maximum, provably_le


class Padding(StrEnum):
    SAME = "SAME"
    VALID = "VALID"


@dataclass(frozen=True)
class Window:
    """How a window moves along each of some axes. Dilations that are left out are 1."""

    strides: Sequence[int]
    padding: Padding | Sequence[Sequence[Dim]] = Padding.VALID
    dilations: Sequence[int] = ()
    input_dilations: Sequence[int] = ()

    def _axes(self, sizes: Sequence[Dim], window: Sequence[Dim]) -> Iterator[tuple[Dim, Dim, int]]:
        """For each axis the input's extent, the window's, and the stride."""
        ones = [1] * len(sizes)
        steps = self.strides, self.dilations or ones, self.input_dilations or ones
        counts = {len(each) for each in (window, *steps, ones if isinstance(self.padding, Padding) else self.padding)}
        if counts != {len(sizes)}:
            raise ShapeError(f"needs a window, strides, dilations and padding for {len(sizes)} axes")
        if any(step < 1 for each in steps for step in each):
            raise ShapeError("needs positive strides and dilations")
        for size, taps, stride, dilation, input_dilation in zip(sizes, window, *steps, strict=True):
            yield dilated(size, input_dilation), dilated(taps, dilation), stride

    def edges(self, sizes: Sequence[Dim], window: Sequence[Dim]) -> list[tuple[Dim, Dim]]:
        """The padding before and after each axis."""
        if not isinstance(self.padding, Padding):
            return [(low, high) for low, high in self.padding]
        if self.padding is Padding.VALID:
            return [(0, 0)] * len(sizes)
        axes = self._axes(sizes, window)
        totals = (maximum((ceil_div(size, stride) - 1) * stride + reach - size, 0) for size, reach, stride in axes)
        return [(total // 2, total - total // 2) for total in totals]

    def output(self, sizes: Sequence[Dim], window: Sequence[Dim]) -> Dims:
        axes = list(self._axes(sizes, window))
        if self.padding is Padding.SAME:
            return tuple(ceil_div(size, stride) for size, _, stride in axes)
        edges = self.edges(sizes, window)
        result = tuple(
            (n + low + high - reach) // step + 1 for (n, reach, step), (low, high) in zip(axes, edges, strict=True)
        )
        if any(provably_le(size, -1) for size in result):
            raise ShapeError(f"has a window of {spell(window)} that does not fit an input of {spell(sizes)}")
        return result

    def taps(self, array: Array, window: Sequence[Any], fill: Any = 0) -> Iterator[tuple[tuple[int, ...], Array]]:
        """For each position in the window, what it meets as the window slides along the first axes of `array`."""
        sizes, ones, rest = array.shape[: len(window)], [1] * len(window), array.ndim - len(window)
        edges: list[Any] = self.edges(sizes, window)
        output: Any = self.output(sizes, window)
        array = padded(array, edges + [(0, 0)] * rest, fill, [*(self.input_dilations or ones), *[1] * rest])
        for tap in np.ndindex(*window):
            axes = zip(tap, self.dilations or ones, self.strides, output, strict=True)
            yield tap, array[tuple(slice(at * gap, at * gap + n * stride, stride) for at, gap, stride, n in axes)]


def conv(input: Tensor, filter: Tensor, window: Window, layout: str, element: Type | None = None) -> Tensor:
    """Convolve, in as many groups as the input has more channels than the filter.

    `layout` is like "NHWC,OHWI", with ",NCHW" after it where the result's differs from the input's. N is the batch,
    C the channels, I and O the filter's inputs and outputs. Any other character is a spatial axis, and the window
    lists those in the input's order.
    """
    input_layout, filter_layout, *result_layout = layout.split(",")
    spatial = input_layout.replace("N", "").replace("C", "")
    x = relayout(input.with_rank(len(input_layout), "an input"), input_layout, spatial + "NC")
    weights = relayout(filter.with_rank(len(filter_layout), "a filter"), filter_layout, spatial + "IO")
    (*sizes, batch, channels), (*extent, inputs, outputs) = x.dims, weights.dims
    groups: Any = divide_evenly(channels, inputs, "the number of input channels")
    if isinstance(groups, int):
        divide_evenly(outputs, groups, "the number of output channels")
    shape: Any = (*window.output(sizes, extent), batch, outputs)
    count_multiply_accumulates(product(shape) * product(extent) * inputs)

    def kernel(array: Array, taps: Array) -> Array:
        count, (group_in, group_out) = math.prod(shape[:-1]), (taps.shape[-2], taps.shape[-1] // groups)
        array, taps = widened(array), widened(taps).reshape(*taps.shape[:-1], groups, group_out)
        total = np.zeros((count, groups, group_out), np.result_type(array, taps))
        for tap, met in window.taps(array, extent):
            met = met.reshape(count, groups, group_in)
            total += (
                met * taps[tap] if group_in == 1 else (met.swapaxes(0, 1) @ taps[tap].swapaxes(0, 1)).swapaxes(0, 1)
            )
        return total.reshape(shape)

    result = derive(element or input.element, shape, kernel, x, weights)
    return relayout(result, spatial + "NC", result_layout[0] if result_layout else input_layout)


def reduce_window(combine: Kernel, x: Tensor, extent: Sequence[int], window: Window, initial: Any) -> Tensor:
    """Fold `combine` over each window, from `initial`, which is also the padding. The window spans every axis."""
    x = x.with_rank(len(extent), "an input")
    if any(size < 1 for size in extent):
        raise ShapeError(f"needs a positive window, but has {spell(extent)}")

    def kernel(array: Array) -> Any:
        return reduce(
            combine, (met for _, met in window.taps(array, extent, initial)), np.asarray(initial, array.dtype)
        )

    return derive(x.element, window.output(x.dims, extent), kernel, x)


def relayout(x: Tensor, source: str, target: str) -> Tensor:
    """Transpose from one order of named axes to another, as from "NCHW" to "NHWC"."""
    return x if source == target else transpose(x, [source.index(axis) for axis in target])
