"""The one rule by which a window slides, and the convolutions and pools that follow it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import reduce
from typing import Any, NamedTuple

import irtool.lazy_numpy as np
from irtool.ir import Array, Type
from irtool.limits import MAX_WINDOW_READS, MAX_WINDOW_TAPS
from irtool.records import record
from irtool.semantics.contraction import widened
from irtool.semantics.elementwise import same_shape
from irtool.semantics.requirements import count_multiply_accumulates, divide_evenly, unify
from irtool.semantics.shaping import dilated, padded, transpose
from irtool.semantics.tensor import Dims, Kernel, ShapeError, Tensor, affordable, as_sizes, derive, product, spell
from irtool.symbolic import Dim, NotKnown, ceil_div, maximum, provably_le, unknown


class Padding(StrEnum):
    SAME = "SAME"
    VALID = "VALID"


@record
class Window:
    """How a window moves along each of some axes. Dilations that are left out are 1."""

    strides: Sequence[int]
    padding: Padding | Sequence[Sequence[Dim]] = Padding.VALID
    dilations: Sequence[int] = ()
    input_dilations: Sequence[int] = ()
    may_miss: bool = False
    """A window that is larger than its input gives an empty result, and no error."""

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
        axes = list(self._axes(sizes, window))
        if not isinstance(self.padding, Padding):
            return [(low, high) for low, high in self.padding]
        if self.padding is Padding.VALID:
            return [(0, 0)] * len(sizes)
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
        if self.may_miss:
            return tuple(0 if provably_le(size, -1) else size for size in result)
        if any(provably_le(size, -1) for size in result):
            raise ShapeError(f"has a window of {spell(window)} that does not fit an input of {spell(sizes)}")
        return result

    def taps(self, array: Array, window: Sequence[Any], fill: Any = 0) -> Iterator[tuple[tuple[int, ...], Array]]:
        """For each position in the window, what it meets as the window slides along the first axes of `array`."""
        sizes, ones, rest = array.shape[: len(window)], [1] * len(window), array.ndim - len(window)
        edges: list[Any] = self.edges(sizes, window)
        if self.input_dilations or any(map(any, edges)):
            array = padded(array, edges + [(0, 0)] * rest, fill, [*(self.input_dilations or ones), *[1] * rest])
        return self._views(array, window, self.output(sizes, window))

    def spread(self, shares: Iterable[Array], window: Sequence[Any], output: Sequence[Any], like: Array) -> Array:
        """The adjoint of `taps`: add each position's share where it was met, in zeros of the shape of `like`."""
        sizes = like.shape[: len(window)]
        lows: list[Any] = [low for low, _ in self.edges(sizes, window)]
        axes = zip(self._axes(sizes, window), lows, output, strict=True)
        extents: list[Any] = [max(low + size, dilated(n, stride) + reach - 1) for (size, reach, stride), low, n in axes]
        total = np.zeros(affordable((*extents, *like.shape[len(window) :])), like.dtype)
        for (_, view), share in zip(self._views(total, window, output), shares, strict=True):
            view += share
        return total[tuple(slice(low, low + size) for low, size in zip(lows, sizes, strict=True))]

    def _views(
        self, array: Array, window: Sequence[Any], output: Sequence[Any]
    ) -> Iterator[tuple[tuple[int, ...], Array]]:
        for tap in positions(window, (*output, *array.shape[len(window) :])):
            axes = zip(tap, self.dilations or [1] * len(window), self.strides, output, strict=True)
            yield tap, array[tuple(slice(at * gap, at * gap + n * stride, stride) for at, gap, stride, n in axes)]


def positions(window: Sequence[int], met: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Those in a window, each of which meets an array of the shape `met`."""
    count = math.prod(filter(None, window))
    if count > MAX_WINDOW_TAPS or count * math.prod(met) > MAX_WINDOW_READS:
        limits = f"{MAX_WINDOW_TAPS} positions or {MAX_WINDOW_READS} reads"
        raise NotKnown(f"its window of {spell(window)} is past the limit of {limits}")
    return np.ndindex(*window)


class _Layouts(NamedTuple):
    """Those of a convolution's three tensors. The kernels have the spatial axes first."""

    input: str
    filter: str
    result: str
    spatial: str

    @staticmethod
    def read(layout: str) -> "_Layouts":
        input, filter, *result = layout.split(",")
        return _Layouts(input, filter, result[0] if result else input, input.replace("N", "").replace("C", ""))

    def spatial_first(self, x: Tensor, layout: str, role: str) -> Tensor:
        return relayout(x.with_rank(len(layout), role), layout, self.spatial + ("NC" if "N" in layout else "IO"))


def _groups(channels: Dim, inputs: Dim, outputs: Dim) -> Any:
    groups = divide_evenly(channels, inputs, "the number of input channels")
    if isinstance(groups, int):
        divide_evenly(outputs, groups, "the number of output channels")
    return groups


def _by_group(array: Array, groups: int) -> Array:
    """[..., channels] as [groups, rows, channels of a group]"""
    return array.reshape(math.prod(array.shape[:-1]), groups, array.shape[-1] // groups).swapaxes(0, 1)


def _grouped_product(array: Array, matrices: Array) -> Array:
    """Multiply each group of the last axis by its own matrix."""
    groups, inputs, outputs = matrices.shape
    shape = (*array.shape[:-1], groups * outputs)
    if inputs == 1:
        return (array[..., None] * matrices[:, 0]).reshape(shape)
    return (_by_group(array, groups) @ matrices).swapaxes(0, 1).reshape(shape)


def conv(input: Tensor, filter: Tensor, window: Window, layout: str, element: Type | None = None) -> Tensor:
    """Convolve, in as many groups as the input has more channels than the filter.

    `layout` is like "NHWC,OHWI", with ",NCHW" after it where the result's differs from the input's. N is the batch,
    C the channels, I and O the filter's inputs and outputs. Any other character is a spatial axis, and the window
    lists those in the input's order.
    """
    layouts = _Layouts.read(layout)
    x = layouts.spatial_first(input, layouts.input, "an input")
    weights = layouts.spatial_first(filter, layouts.filter, "a filter")
    (*sizes, batch, channels), (*extent, inputs, outputs) = x.dims, weights.dims
    groups = _groups(channels, inputs, outputs)
    shape: Any = (*window.output(sizes, extent), batch, outputs)
    count_multiply_accumulates(product(shape) * product(extent) * inputs)

    def kernel(array: Array, taps: Array) -> Array:
        array, taps = widened(array), np.ascontiguousarray(widened(taps))
        total = np.zeros(shape, np.result_type(array, taps))
        for tap, met in window.taps(array, extent):
            total += _grouped_product(met, _by_group(taps[tap], groups))
        return total

    result = derive(element or input.element, shape, kernel, x, weights)
    return relayout(result, layouts.spatial + "NC", layouts.result)


def conv_transpose(shape: Dims, filter: Tensor, y: Tensor, window: Window, layout: str) -> Tensor:
    """The gradient of `conv` for an input of `shape`, where `y` is that for its result.

    What a larger `y` would add outside `shape` is dropped.
    """
    layouts = _Layouts.read(layout)
    *sizes, batch, channels = layouts.spatial_first(Tensor(y.element, shape), layouts.input, "a result").dims
    weights = layouts.spatial_first(filter, layouts.filter, "a filter")
    y = layouts.spatial_first(y, layouts.result, "an input")
    *extent, inputs, outputs = weights.dims
    groups = _groups(channels, inputs, unify(outputs, y.dims[-1], "the channels of input and filter"))
    window.edges(sizes, extent)
    result: Any = (*sizes, unify(batch, y.dims[-2], "the batches of input and result"), channels)
    count_multiply_accumulates(y.size * product(extent) * inputs)

    def kernel(array: Array, taps: Array) -> Array:
        array, taps = np.ascontiguousarray(widened(array)), widened(taps)
        matrices = (_by_group(taps[tap], groups).swapaxes(1, 2) for tap in np.ndindex(taps.shape[:-2]))
        shares = (_grouped_product(array, each) for each in matrices)
        return window.spread(shares, extent, array.shape[:-2], np.empty(result, np.result_type(array, taps)))

    return relayout(derive(y.element, result, kernel, y, weights), layouts.spatial + "NC", layouts.input)


def conv_filter_gradient(input: Tensor, shape: Dims, y: Tensor, window: Window, layout: str) -> Tensor:
    """The gradient of `conv` for a filter of `shape`, where `y` is that for its result."""
    layouts = _Layouts.read(layout)
    x = layouts.spatial_first(input, layouts.input, "an input")
    *extent, inputs, outputs = layouts.spatial_first(Tensor(y.element, shape), layouts.filter, "a filter").dims
    y = layouts.spatial_first(y, layouts.result, "a gradient")
    *sizes, batch, channels = x.dims
    expected = same_shape([y.dims, (*window.output(sizes, extent), batch, outputs)], "the gradient and the result")
    result: Any = (*extent, inputs, (expected or ())[-1])
    groups = _groups(channels, inputs, outputs)
    count_multiply_accumulates(y.size * product(extent) * inputs)

    def kernel(array: Array, gradient: Array) -> Array:
        rows = _by_group(widened(gradient), groups)
        sums = [_by_group(met, groups).swapaxes(1, 2) @ rows for _, met in window.taps(widened(array), extent)]
        return np.array(sums).swapaxes(1, 2).reshape(result)

    return relayout(derive(y.element, result, kernel, x, y), layouts.spatial + "IO", layouts.filter)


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


def requested_sizes(sizes: Tensor, count: int, role: str) -> Dims:
    """The `count` sizes that an operand lists, as far as they are known."""
    unify(sizes.with_rank(1, role).size, count, f"the length of {role} and the number of axes")
    return as_sizes(sizes.elements()) if sizes.is_static else tuple(unknown() for _ in range(count))
