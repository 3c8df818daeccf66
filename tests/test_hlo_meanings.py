"""The vectorized meanings of stablehlo ops agree with loops that take one element at a time."""

from itertools import product

import numpy as np
import pytest

import irtool
from irtool.dialects import hlo
from tests import hlo_programs
from tests.hlo_programs import programs


def cases(family, count=25):
    """The op that gives each program's result, the arguments, and that result."""
    found = [
        (module.walk(hlo.HloOp)[0].parent.terminator.operands[0].defining_op, [x.data for x in inputs], result)
        for module, inputs, result in programs(family, count)
    ]
    assert len(found) > count // 2
    return found


def source_index(place, tap, stride, dilation, spacing, low, size):
    """Which element a window's tap reads, or None for padding and for the holes of a dilated input."""
    index, hole = divmod(place * stride + tap * dilation - low, spacing)
    return index if not hole and 0 <= index < size else None


def taps(window, place, extent, sizes):
    for tap in np.ndindex(*extent):
        lows = [low for low, _ in window.padding]
        at = tuple(map(source_index, place, tap, window.strides, window.dilations, window.input_dilations, lows, sizes))
        if None not in at:
            yield tap, at


def test_convolution():
    for op, (x, kernel), result in cases(hlo_programs.convolution):
        layouts, spatial = op.dimension_numbers, op.dimension_numbers.spatial
        x = np.einsum(x, list(map(f"bf{spatial}".index, layouts.input)))
        kernel = np.einsum(kernel, list(map(f"oi{spatial}".index, layouts.kernel)))
        result = np.einsum(result, list(map(f"bf{spatial}".index, layouts.output)))
        kernel = np.flip(kernel, [2 + axis for axis, flipped in enumerate(op.window_reversal) if flipped])
        features, inputs, *extent = kernel.shape
        for batch, feature, *place in np.ndindex(result.shape):
            row = batch + feature * op.batch_group_count // features * len(result)
            first = feature * op.feature_group_count // features * inputs
            reads = taps(op.window, place, extent, x.shape[2:])
            total = sum(x[row, first : first + inputs, *at] @ kernel[feature, :, *tap] for tap, at in reads)
            assert result[batch, feature, *place] == total


def test_reduce_window():
    for op, (x,), result in cases(hlo_programs.pool):
        fold = np.max if isinstance(op.applied(), hlo.Maximum) else np.sum
        for place in np.ndindex(result.shape):
            window = [x[at] for _, at in taps(op.window, place, op.window_dimensions, x.shape)]
            assert result[place] == fold([op.init_values[0].contents, *window])


def test_reduce():
    folds = {hlo.Add: np.add, hlo.Multiply: np.multiply, hlo.Maximum: np.maximum, hlo.Minimum: np.minimum}
    folds |= {hlo.And: np.logical_and, hlo.Or: np.logical_or}
    for op, (x,), result in cases(hlo_programs.reduction):
        expected = folds[type(op.applied())].reduce(x, op.dimensions, x.dtype, initial=op.init_values[0].contents)
        np.testing.assert_array_equal(result, expected)


def test_dot_general():
    for op, (x, y), result in cases(hlo_programs.product):
        (x_batch, y_batch), (x_inner, y_inner) = op.dot_dimension_numbers.batching, op.dot_dimension_numbers.contracting
        shared = dict(zip(y_batch + y_inner, x_batch + x_inner, strict=True))
        left, right = list(range(x.ndim)), [shared.get(axis, x.ndim + axis) for axis in range(y.ndim)]
        free = [label for label in left + right if label not in shared.values()]
        np.testing.assert_array_equal(result, np.einsum(x, left, y, right, [*x_batch, *free]))


def test_pad():
    for op, (x,), result in cases(hlo_programs.pad):
        for place in np.ndindex(result.shape):
            axes = zip(place, op.interior_padding, op.edge_padding_low, x.shape, strict=True)
            at = tuple(source_index(index, 0, 1, 1, gap + 1, low, size) for index, gap, low, size in axes)
            assert result[place] == (7 if None in at else x[at])


def addressed(place, indices, numbers, sizes, block=None):
    """The element of the operand for a `place` of the blocks. With `block`, the block's start is clamped."""
    block_axes, collapsed, batching, index_batching, indexed, vector_axis = vars(numbers).values()
    which = [index for axis, index in enumerate(place) if axis not in block_axes]
    which.insert(vector_axis, slice(None))
    vector = (indices if vector_axis < indices.ndim else indices[..., None])[tuple(which)]
    start = np.zeros(len(sizes), int)
    start[list(indexed)] = vector[: len(indexed)]
    if block:
        start = np.clip(start, 0, np.subtract(sizes, block))
    start[list(batching)] = [which[axis] for axis in index_batching]
    kept = [axis for axis in range(len(sizes)) if axis not in collapsed + batching]
    start[kept] += np.array([place[axis] for axis in block_axes], int)
    return tuple(start)


def test_gather():
    for op, (indices, x), result in cases(hlo_programs.gather):
        for place in np.ndindex(result.shape):
            assert result[place] == x[addressed(place, indices, op.dimension_numbers, x.shape, op.slice_sizes)]


def test_scatter():
    for op, (x, indices, updates), result in cases(hlo_programs.scatter):
        expected = x.copy()
        for place in np.ndindex(updates.shape):
            expected[addressed(place, indices, op.scatter_dimension_numbers, x.shape)] += updates[place]
        np.testing.assert_array_equal(result, expected)


def test_sort_is_stable():
    for op, (keys, values), result in cases(hlo_programs.sort):
        sign = 1 if op.comparator.entry.first_op.comparison_direction == "LT" else -1
        order = np.argsort(sign * keys, op.dimension, kind="stable")
        np.testing.assert_array_equal(result, np.take_along_axis(values, order, op.dimension))


def test_dynamic_slices_are_clamped():
    for op, (x, *starts), result in cases(hlo_programs.dynamic_slices):
        block, expected = op.update.slice_sizes, x.copy()
        source, target = (np.clip(each, 0, np.subtract(x.shape, block)) for each in (starts, starts[::-1]))
        for offset in product(*map(range, block)):
            expected[tuple(target + offset)] = x[tuple(source + offset)]
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize(
    ("op", "element", "operands", "expected"),
    [
        ("divide", "i32", [[7, -7], [-2, 2]], [-3, -3]),
        ("remainder", "i32", [[7, -7], [-2, 2]], [1, -1]),
        ("power", "i32", [[-1, 2], [-3, -1]], [-1, 0]),
        ("shift_right_logical", "i8", [[-128, 1], [7, 8]], [1, 0]),
        ("shift_right_arithmetic", "i8", [[-128, -2], [7, 9]], [-1, -1]),
        ("count_leading_zeros", "i16", [[0, 255]], [16, 8]),
        ("popcnt", "i8", [[-1, 5]], [8, 2]),
        ("round_nearest_afz", "f32", [[2.5, -0.5]], [3, -1]),
        ("round_nearest_even", "f32", [[2.5, -1.5]], [2, -2]),
    ],
)
def test_elementwise_corners(op, element, operands, expected):
    type, names = f"tensor<2x{element}>", ["%x", "%y"][: len(operands)]
    constants = "\n".join(f"{x} = stablehlo.constant dense<{v}> : {type}" for x, v in zip(names, operands, strict=True))
    body = f"{constants}\n%0 = stablehlo.{op} {', '.join(names)} : {type}\nreturn %0 : {type}"
    (result,) = irtool.run(irtool.parse(f"func.func @main() -> {type} {{ {body} }}")).values()
    assert result.tolist() == expected


def test_quantized_body_rounds_and_saturates():
    module = irtool.parse("""
    !q = !quant.uniform<i8:f32, 0.5:10>
    func.func @main(%x: tensor<2x3xf32>) -> tensor<2xf32> {
      %zero = stablehlo.constant() {value = dense<10> : tensor<i8>} : () -> tensor<!q>
      %0 = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!q>
      %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1]
        : (tensor<2x3x!q>, tensor<!q>) -> tensor<2x!q>
      %2 = stablehlo.uniform_dequantize %1 : (tensor<2x!q>) -> tensor<2xf32>
      return %2 : tensor<2xf32>
    }""")
    (sums,) = irtool.run(module, {0: np.float32([[1.1, 2.4, -0.5], [30, 30, 30]])}).values()
    assert sums.tolist() == [3, (127 - 10) / 2]
