"""Generators for the tf ops that stand for XLA's."""

from collections.abc import Sequence

import numpy as np

from irtool.ir import f32, i32
from tools.differential.generators import Draw, Use, both, fixed
from tools.differential.nn_ops import Sliding


def _message(fields: dict[int, Sequence[int]]) -> str:
    """A protocol buffer of small numbers, by their fields' numbers."""
    return "".join(chr(number << 3) + chr(each) for number, values in fields.items() for each in values)


@both("XlaConv XlaConvV2")
def _convolution(draw: Draw) -> Use:
    sliding, (inputs, outputs, groups) = Sliding(draw, dilates=True), draw.shape(3, 3, max_size=2)
    of_input, of_filter, of_result = (draw.rng.permutation(4).tolist() for _ in range(3))
    numbers = {}
    for axes, tags in ((of_input, (7, 8, 11)), (of_filter, (3, 4, 6)), (of_result, (9, 10, 12))):
        numbers |= zip(tags, (axes[:1], axes[1:2], axes[2:]), strict=True)
    x = np.take((sliding.batch, inputs * groups, *sliding.sizes), np.argsort(of_input))
    filter = np.take((inputs, outputs * groups, *sliding.extent), np.argsort(of_filter))
    window = map(fixed, (sliding.strides, sliding.edges, draw.shape(2, 2, max_size=2), sliding.dilations, groups))
    fields = {"dimension_numbers": _message(numbers), "precision_config": ""}
    return Use(draw.tensor(x), draw.tensor(filter), *window, **fields)


@both("XlaDot XlaDotV2")
def _dot(draw: Draw) -> Use:
    batch, inner, element = draw.shape(0, 1), draw.shape(0, 2), draw.choice(f32, i32)
    operands, numbers = [], {}
    for side in range(2):
        sizes = batch + inner + draw.shape(0, 2)
        axes = draw.rng.permutation(len(sizes)).tolist()
        operands.append(draw.tensor([sizes[each] for each in np.argsort(axes)], element))
        numbers |= {1 + side: axes[len(batch) : len(batch + inner)], 3 + side: axes[: len(batch)]}
    return Use(*operands, dimension_numbers=_message(numbers), precision_config="")


@both("XlaEinsum")
def _einsum(draw: Draw) -> Use:
    a, b, c, d = draw.shape(4, 4)
    result = "".join(draw.rng.permutation(list("abd")))
    return Use(draw.tensor((a, b, c)), draw.tensor((c, a, d)), equation=f"abc,cad->{result}")


@both("XlaDynamicSlice XlaDynamicUpdateSlice")
def _dynamic_slice(draw: Draw) -> Use:
    x = draw.tensor(shape := draw.shape(1))
    starts, sizes = draw.tensor([x.rank], i32, 0, 5), [draw.integer(1, size) for size in shape]
    return Use(x, draw.tensor(sizes), starts) if "Update" in draw.op_name else Use(x, starts, fixed(sizes))


@both("XlaPad")
def _pad(draw: Draw) -> Use:
    x = draw.tensor(draw.shape(1, min_size=2))
    return Use(x, draw.tensor(()), *(fixed(draw.tensor([x.rank], i32, least, 2)) for least in (-1, -1, 0)))


@both("XlaBroadcastHelper")
def _broadcast_helper(draw: Draw) -> Use:
    shape = draw.shape(2)
    axes = sorted(draw.rng.permutation(len(shape))[: draw.integer(0, len(shape) - 1)])
    return Use(*[draw.tensor(shape), draw.tensor([shape[axis] for axis in axes])][:: draw.choice(1, -1)], fixed(axes))


@both("XlaGather")
def _gather(draw: Draw) -> Use:
    shape, batch = draw.shape(2), draw.shape(1, 2)
    sizes = [1, *(draw.integer(1, size) for size in shape[1:])]
    offsets = sorted(draw.rng.permutation(len(batch) + len(shape) - 1)[: len(shape) - 1])
    numbers = _message({1: offsets, 2: [0], 3: draw.choice([0, 1], [1, 0]), 4: [len(batch)]})
    operands = draw.tensor(shape), draw.tensor((*batch, 2), i32, -1, 4), fixed(sizes)
    return Use(*operands, dimension_numbers=numbers, indices_are_sorted=False)
