"""Generators for the ops that shape, slice, join, pad and repeat tensors."""

import math
from typing import Any

import numpy as np

from irtool.dialects.tf_type import string
from irtool.dialects.tfl import Activation, MirrorPadMode
from irtool.ir import Type, bf16, complex64, f16, f32, f64, i1, i32, i64, ui8
from irtool.semantics import Tensor
from tools.differential.generators import Draw, Generator, Use, both, fixed


def any_element(draw: Draw) -> Type:
    return (
        draw.choice(f32, i32) if draw.is_lite else draw.choice(f32, f32, f64, f16, bf16, i1, i32, i64, ui8, complex64)
    )


def data(draw: Draw, shape: Any, element: Type | None = None) -> Tensor:
    return draw.tensor(shape, element or any_element(draw), -100, 100)


def some_shape(draw: Draw, min_rank: int = 0, max_rank: int = 4) -> tuple[int, ...]:
    """Now and then one without elements, which many of LiteRT's kernels do not expect."""
    return draw.shape(min_rank, max_rank, min_size=1 if draw.is_lite or draw.integer(0, 4) else 0)


def _with_size(shape: tuple[int, ...], axis: int, size: int) -> list[int]:
    return [size if each == axis % len(shape) else dim for each, dim in enumerate(shape)]


# Shapes and ranges

both("Shape Size", "shape")(lambda draw: Use(data(draw, some_shape(draw)), results=[draw.choice(i32, i64)]))
both("Rank", "rank")(lambda draw: Use(data(draw, some_shape(draw))))
both("ShapeN")(lambda draw: Use([draw.tensor(some_shape(draw)) for _ in range(2)], results=[i64, i64]))
both("Empty")(lambda draw: Use(draw.given(some_shape(draw)), results=[draw.choice(f32, i32)], init=True))
both("Fill", "fill")(lambda draw: Use(draw.given(some_shape(draw, 1)), data(draw, ())))
both("InvertPermutation")(lambda draw: Use(draw.given(draw.rng.permutation(draw.integer(0, 6)))))
both("LinSpace")(lambda draw: Use(draw.tensor(()), draw.tensor(()), draw.given(draw.integer(1, 9))))


@both("BroadcastArgs BroadcastGradientArgs", "broadcast_args")
def _broadcast_args(draw: Draw) -> Use:
    shape = draw.shape(1)
    return Use(*(draw.given(draw.broadcastable(shape) or (1,)) for _ in range(2)))


@both("ConcatOffset")
def _concat_offset(draw: Draw) -> Use:
    shape = draw.shape(1)
    axis, count = draw.axis(len(shape)), draw.integer(2, 4)
    shapes = [draw.given(_with_size(shape, axis, draw.integer(0, 5))) for _ in range(count)]
    return Use(draw.given(axis), shapes, results=[i32] * count)


@both("DataFormatVecPermute DataFormatDimMap")
def _data_format(draw: Draw) -> Use:
    source, target = ("".join(draw.rng.permutation(list("NHWC"))) for _ in range(2))
    return Use(draw.tensor(draw.choice((4,), (2,), (4, 2)), i32, -4, 3), src_format=source, dst_format=target)


@both("Range", "range")
def _range(draw: Draw) -> Use:
    element, start, step = draw.choice(i32, i64, f32), draw.integer(-5, 5), draw.choice(1, 2, 3, -1, -4)
    scale = 0.3 if element is f32 else 1
    limit = start + int(np.sign(step)) * draw.integer(0, 12)
    return Use(*(draw.given(each * scale, element) for each in (start, limit, step)))


# The same elements in another shape or order


@both("Reshape", "reshape")
def _reshape(draw: Draw) -> Use:
    shape = some_shape(draw)
    sizes, cut = draw.rng.permutation(shape).tolist(), draw.integer(0, len(shape))
    target = [math.prod(sizes[:cut]), *sizes[cut:]]
    return Use(data(draw, shape), draw.given(_with_size(target, draw.axis(9), -1) if draw.flag() else target))


@both("ExpandDims", "expand_dims")
def _expand_dims(draw: Draw) -> Use:
    shape = some_shape(draw)
    return Use(data(draw, shape), draw.given(draw.axis(len(shape) + 1)))


@both("Squeeze", "squeeze")
def _squeeze(draw: Draw) -> Use:
    shape = draw.shape(max_size=2)
    axes = [axis - draw.choice(0, len(shape)) for axis, size in enumerate(shape) if size == 1 and draw.flag()]
    return Use(data(draw, shape), squeeze_dims=tuple(axes))


@both("Transpose ConjugateTranspose", "transpose")
def _transpose(draw: Draw) -> Use:
    shape = some_shape(draw, 2, 5)
    return Use(data(draw, shape), draw.given(draw.rng.permutation(len(shape))))


@both("BroadcastTo", "broadcast_to")
def _broadcast_to(draw: Draw) -> Use:
    shape = some_shape(draw, 1)
    return Use(data(draw, draw.broadcastable(shape)), draw.given(shape))


@both("ReverseV2", "reverse_v2")
def _reverse(draw: Draw) -> Use:
    shape = some_shape(draw, 1)
    axes = draw.rng.permutation(len(shape))[: 1 if draw.is_lite else draw.integer(0, len(shape))]
    return Use(data(draw, shape), draw.given(axes - draw.choice(0, len(shape))))


@both("Reverse")
def _reverse_by_flags(draw: Draw) -> Use:
    shape = draw.shape()
    return Use(draw.tensor(shape), fixed(draw.tensor([len(shape)], i1)))


@both("ReverseSequence", "reverse_sequence")
def _reverse_sequence(draw: Draw) -> Use:
    shape = draw.shape(2)
    steps, batch = draw.rng.permutation(len(shape))[:2].tolist()
    return Use(data(draw, shape), draw.tensor([shape[batch]], i32, 0, shape[steps]), seq_dim=steps, batch_dim=batch)


@both("Roll")
def _roll(draw: Draw) -> Use:
    shape = draw.shape(1)
    axes = [draw.axis(len(shape)) for _ in range(draw.integer(1, 3))]
    return Use(draw.tensor(shape), draw.tensor([len(axes)], i32, -9, 9), draw.given(axes))


@both("", "bitcast")
def _bitcast(draw: Draw) -> Use:
    source, last, target = draw.choice((f32, (), i32), (i32, (), ui8), (ui8, (4,), i32))
    return Use(data(draw, draw.shape(1) + last, source), results=[target])


# Joining, padding and repeating


@both("Concat ConcatV2", "concatenation")
def _concatenate(draw: Draw) -> Use:
    shape, element = some_shape(draw, 1), any_element(draw)
    axis = draw.axis(len(shape))
    parts = [data(draw, _with_size(shape, axis, draw.integer(1, 3)), element) for _ in range(draw.integer(2, 4))]
    if draw.is_lite:
        return Use(parts, axis=axis, fused_activation_function=Activation.NONE)
    return Use(draw.given(axis), parts) if draw.op_name == "tf.Concat" else Use(parts, draw.given(axis))


@both("Pack", "pack")
def _pack(draw: Draw) -> Use:
    shape, element, count = some_shape(draw), any_element(draw), draw.integer(1, 3)
    fields = {"values_count": count} if draw.is_lite else {}
    return Use([data(draw, shape, element) for _ in range(count)], axis=draw.axis(len(shape) + 1), **fields)


def _pad(with_value: bool) -> Generator:
    def generate(draw: Draw) -> Use:
        x = data(draw, some_shape(draw, 1))
        value = [data(draw, (), x.element)] if with_value else []
        return Use(x, draw.given(draw.rng.integers(0, 3, (x.rank, 2))), *value)

    return generate


both("Pad", "pad")(_pad(with_value=False))
both("PadV2", "padv2")(_pad(with_value=True))


@both("MirrorPad MirrorPadGrad", "mirror_pad")
def _mirror_pad(draw: Draw) -> Use:
    shape, mode = draw.shape(1), draw.choice(*MirrorPadMode)
    edges = [[draw.integer(0, size - (mode is MirrorPadMode.REFLECT)) for _ in range(2)] for size in shape]
    x = draw.tensor(np.add(shape, np.sum(edges, 1)) if "Grad" in draw.op_name else shape)
    return Use(x, draw.given(edges), mode=mode if draw.is_lite else mode.value)


@both("", "dilate")
def _dilate(draw: Draw) -> Use:
    x = data(draw, draw.shape(1))
    return Use(x, draw.given(draw.rng.integers(1, 4, x.rank)), data(draw, (), x.element))


@both("Tile", "tile")
def _tile(draw: Draw) -> Use:
    x = data(draw, some_shape(draw, 1))
    return Use(x, draw.given(draw.rng.integers(draw.is_lite, 4, x.rank)))


@both("SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND", "space_to_batch_nd batch_to_space_nd")
def _space_and_batch(draw: Draw) -> Use:
    square = not draw.op_name.lower().endswith("nd")
    block = np.array([draw.integer(2, 3)] * 2 if square else draw.shape(1, 2 if draw.is_lite else 3, max_size=3))
    grid, edges = draw.rng.integers(3, 5, len(block)), draw.rng.integers(0, 2, (len(block), 2))
    batch, rest = draw.integer(1, 2), draw.shape(1, 1) if square or draw.is_lite else draw.shape(0, 2)
    from_space = draw.op_name.lower().partition(".")[2].startswith("space")
    shape = (batch, *(grid * block - edges.sum(1))) if from_space else (batch * block.prod(), *grid)
    x = draw.tensor((*shape, *rest))
    return (
        Use(x, draw.given(edges), block_size=int(block[0])) if square else Use(x, draw.given(block), draw.given(edges))
    )


@both("SpaceToDepth DepthToSpace", "space_to_depth depth_to_space")
def _space_and_depth(draw: Draw) -> Use:
    block = draw.integer(2, 3)
    factors = (1, block, block, 1) if draw.op_name.lower().endswith("depth") else (1, 1, 1, block * block)
    return Use(draw.tensor(np.multiply(draw.shape(4, 4, max_size=3), factors)), block_size=block)


# Slices


def _box(draw: Draw, shape: tuple[int, ...]) -> tuple[list[int], list[int]]:
    sizes = [draw.integer(draw.is_lite, size) for size in shape]
    return [draw.integer(0, whole - size) for whole, size in zip(shape, sizes, strict=True)], sizes


@both("Slice", "slice")
def _slice(draw: Draw) -> Use:
    shape = some_shape(draw, 1)
    starts, sizes = _box(draw, shape)
    return Use(data(draw, shape), draw.given(starts), draw.given([draw.choice(size, size, -1) for size in sizes]))


@both("", "dynamic_update_slice")
def _dynamic_update_slice(draw: Draw) -> Use:
    shape = draw.shape(1)
    return Use(draw.tensor(shape), draw.tensor(_box(draw, shape)[1]), draw.tensor([len(shape)], i32, -2, 5))


def basic_index(draw: Draw, shape: tuple[int, ...]) -> tuple[list[Any], dict[str, int], tuple[int, ...]]:
    """The bounds and masks of a random NumPy index, and the shape that it gives."""

    def entry(size: int) -> int | slice:
        if size and not draw.integer(0, 3):
            return draw.axis(size)
        start, stop = (draw.choice(None, draw.integer(-size - 1, size + 1)) for _ in range(2))
        return slice(start, stop, draw.choice(1, 1, 2, -1, -2))

    index: list[Any] = [entry(size) for size in shape]
    first, last = sorted(draw.integer(0, len(shape)) for _ in range(2))
    elided = [[*index[:first], ..., *index[last:]]] * (first < last or not draw.is_lite)  # LiteRT's `...` takes an axis
    index = draw.choice(index, index[: max(first, 1)], *elided)
    if not draw.integer(0, 2):
        index.insert(draw.integer(0, len(index)), None)
    spans = [slice(each, each + 1, 1) if isinstance(each, int) else each for each in index]
    spans = [each if isinstance(each, slice) else slice(0, 0, 1) for each in spans]
    flags = {
        "begin_mask": [span.start is None for span in spans],
        "end_mask": [span.stop is None for span in spans],
        "ellipsis_mask": [each is ... for each in index],
        "new_axis_mask": [each is None for each in index],
        "shrink_axis_mask": [isinstance(each, int) for each in index],
    }
    bounds = [draw.given([getattr(span, part) or 0 for span in spans]) for part in ("start", "stop", "step")]
    masks = {name: sum(bit << place for place, bit in enumerate(bits)) for name, bits in flags.items()}
    return bounds, masks, np.empty(shape)[tuple(index)].shape


@both("StridedSlice", "strided_slice")
def _strided_slice(draw: Draw) -> Use:
    shape = some_shape(draw, 1)
    bounds, masks, _ = basic_index(draw, shape)
    return Use(data(draw, shape), *bounds, **masks, **({"offset": False} if draw.is_lite else {}))


@both("StridedSliceGrad TensorStridedSliceUpdate")
def _strided_update(draw: Draw) -> Use:
    shape = draw.shape(1)
    bounds, masks, part = basic_index(draw, shape)
    whole = draw.given(shape) if draw.op_name.endswith("Grad") else draw.tensor(shape)
    return Use(whole, *bounds, draw.tensor(part), **masks)


@both("Split SplitV", "split split_v")
def _split(draw: Draw) -> Use:
    shape, count, even = draw.shape(1), draw.integer(1, 3), draw.op_name.lower().endswith("split")
    axis, sizes = draw.axis(len(shape)), [draw.integer(1, 3)] * count if even else draw.shape(count, count)
    x = data(draw, _with_size(shape, axis, sum(sizes)))
    sizes = _with_size(sizes, draw.axis(count), -1) if count > 1 and draw.flag() else sizes
    operands = (draw.given(axis), x) if even else (x, draw.given(sizes), draw.given(axis))
    return Use(*operands, results=[x.element] * count, **({"num_splits": count} if draw.is_lite else {}))


@both("Unpack", "unpack")
def _unpack(draw: Draw) -> Use:
    x = data(draw, shape := draw.shape(1))
    count = shape[axis := draw.axis(len(shape))]
    return Use(x, results=[x.element] * count, axis=axis, **({"num": count} if draw.is_lite else {}))


# Of these only the result's shape is known

both("AsString")(lambda draw: Use(draw.tensor(draw.shape()), results=[string]))


@both("StringStrip StringToHashBucketFast StaticRegexFullMatch")
def _on_strings(draw: Draw) -> Use:
    words = Tensor.of(np.full(draw.shape(1), b" word", object), string)
    if "Hash" in draw.op_name:
        return Use(words, results=[i64], num_buckets=7)
    return Use(words, results=[i1], pattern="w.*") if "Regex" in draw.op_name else Use(words, results=[string])
