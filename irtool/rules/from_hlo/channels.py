"""What PyTorch writes by reshaping the channels. Left so, each would pin an image to its channels-first layout."""

import math
from itertools import product
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Constant, Op, Value, replace
from irtool.rewrite import ints, rule
from irtool.rules.build.tf import reshape, transpose
from irtool.rules.from_hlo.building import shape
from irtool.rules.hlo.query import computation, run
from irtool.rules.query import is_determined, is_float, without_leading_ones
from irtool.semantics import Tensor

_CHANNELS_LAST = ((0, 1, 2, 3), (0, 2, 3, 1))
"""What makes NHWC of an image in either layout."""
_MOST_ELEMENTS = 1 << 24
_MOST_OPS = 32


@rule(example=lambda x="1x8x2x3xf32": reshape(transpose(reshape(x, (2, 2, 2, 2, 3)), (0, 3, 1, 4, 2)), (1, 2, 4, 6)))
def shuffle_pixels(op: tf.Reshape | tf.Transpose) -> Value | None:
    """reshape(transpose(reshape(image))) -> DepthToSpace or SpaceToDepth, with the channels reordered if need be"""
    if op.type.rank != 4 or not is_float(op) or not 0 < math.prod(size or 1 for size in shape(op)) <= _MOST_ELEMENTS:
        return None
    chain: list[Op] = [op]
    while len(chain) < _MOST_OPS:
        x = chain[0].operands[0]
        if any(isinstance(each, tf.Reshape) for each in chain) and (found := _shuffle_of(x, op)):
            return found
        if not isinstance(x, tf.Reshape | tf.Transpose) or not x.has_one_use:
            break
        chain.insert(0, x)
    return None


def _shuffle_of(x: Value, y: Value) -> Value | None:
    """The pixel shuffle of `x` that puts each element where `y` has it."""
    if x.type.rank != 4 or None in (*shape(x)[1:], *shape(y)[1:]) or shape(x)[0] != shape(y)[0]:
        return None
    for before, after, channels_lead in product(_CHANNELS_LAST, _CHANNELS_LAST, (False, True)):
        old, new = (list[Any](shape(value)[axis] for axis in order) for value, order in ((x, before), (y, after)))
        block = max(old[1], new[1]) // min(old[1], new[1])
        small, large = sorted((old[1:3], new[1:3]))
        if block < 2 or [size * block for size in small] != large:
            continue
        image = transpose(x, before)
        if small == old[1:3]:
            image = _regrouped_channels(image, new[3]) if channels_lead else image
            image = tf.DepthToSpace(image, block_size=block)
        else:
            image = tf.SpaceToDepth(image, block_size=block)
            image = _regrouped_channels(image, block**2) if channels_lead else image
        if _moves_alike(x, y, shuffled := transpose(image, np.argsort(after).tolist())):
            return shuffled
    return None


def _regrouped_channels(image: Value, groups: int) -> Value:
    """The first of each of `groups` runs of channels, then the second of each, and so on."""
    *others, count = shape(image)
    return reshape(transpose(reshape(image, (*others, groups, (count or 0) // groups)), (0, 1, 2, 4, 3)), shape(image))


def _moves_alike(x: Value, first: Value, second: Value) -> bool:
    """A batch of two stands for an open one."""
    sizes = [size or 2 for size in shape(x)]
    places = Tensor.of(np.arange(math.prod(sizes), dtype=np.int32).reshape(sizes))
    ways = [computation(each, lambda value: value is x, 4 * _MOST_OPS) for each in (first, second)]
    if not all(way and all(isinstance(op, Constant) or is_determined(op.type.shape) for op in way[1]) for way in ways):
        return False
    return bool(np.array_equal(*(run(way[1], {x: places}) for way in ways if way)))


@rule(
    example=lambda x="2x3x4xf32": reshape(
        tf.Sub(rows := reshape(x, (1, 6, 4)), reshape(tf.Sum(rows, [0, 2]), (6, 1))), (2, 3, 4)
    )
)
def keep_batch_and_channels_apart(op: tf.Reshape) -> Value | None:
    """reshape(f(reshape(x, [1, batch * channels, ...]))) -> f(x), where f is row by row, as an instance norm"""
    sizes: Any = op.type.static_shape
    if not sizes or len(sizes) < 3 or (rows := sizes[0] * sizes[1]) < 2 or shape(op.tensor) != (1, rows, *sizes[2:]):
        return None

    def is_flattened(value: Value) -> bool:
        return isinstance(value, tf.Reshape) and value.type is op.tensor.type and value.tensor.type is op.type

    inputs, ops = computation(op.tensor, is_flattened, _MOST_OPS) or ([], [])
    apart: dict[Value, Value] = {x: x.operands[0] for x in inputs if isinstance(x, Op)}
    steps = [each for each in ops if not isinstance(each, Constant)]
    if not inputs or any(user not in (op, *steps) for each in steps for user in each.uses):
        return None
    for each in steps:
        after = without_leading_ones(shape(each))
        if after[:1] != (rows,) or (new := _with_axes_apart(each, apart, (*sizes[:2], *after[1:]))) is None:
            return None
        apart[each] = new
    return apart[op.tensor]


def _with_axes_apart(op: Op, apart: dict[Value, Value], sizes: tuple[int | None, ...]) -> Value | None:
    """`op` on operands whose rows are split in two axes, to give `sizes`."""
    x = op.operands[0]
    if isinstance(op, tf.Reshape) and x in apart:
        return reshape(apart[x], sizes)
    if isinstance(op, tf.Sum | tf.Mean) and x in apart and (axes := ints(op.operands[1])):
        row_axis = len(shape(x)) - len(shape(apart[x])) + 1
        within = [axis - row_axis + 1 for axis in axes if axis > row_axis]
        return (
            reshape(type(op)(apart[x], within, keep_dims=True), sizes)
            if within and min(axes) >= 0 and row_axis not in axes
            else None
        )
    if not isinstance(op, tf.Elementwise):
        return None
    operands = []
    for x in op.operands:
        if x in apart or len(own := without_leading_ones(shape(x))) == len(sizes) - 1:
            x = apart.get(x) or reshape(x, (*sizes[:2], *own[1:]))
            if len(shape(x)) != len(sizes):
                return None
        else:
            x = reshape(x, own)
        operands.append(x)
    new = replace(op).typed(op.type.with_shape(sizes))
    new.set_operands(operands)
    return new
