"""Generators for tfl ops on quantized tensors. Every result must agree with LiteRT's to the last bit."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from irtool.dialects.quant import UniformType
from irtool.dialects.quant.types import full_range
from irtool.dialects.tfl import Activation, MirrorPadMode
from irtool.ir import TensorType, Type, f32, i1, i32
from irtool.semantics import Tensor
from irtool.semantics.window import Padding
from tools.differential.generators import Draw, Generator, Use, fixed, generates

Storage = tuple[int, bool]
I2, I4, I8, U8, I16, I32 = (2, True), (4, True), (8, True), (8, False), (16, True), (32, True)
SIGNED = I8, I16
BYTES = I8, U8
ALL = I8, U8, I16
CLAMPS = Activation.NONE, Activation.NONE, Activation.RELU, Activation.RELU6, Activation.RELU_N1_TO_1


def integer(names: str) -> Callable[[Generator], Generator]:
    return generates("tfl", " ".join(f"{name}:integer" for name in names.split()))


def hybrid(names: str) -> Callable[[Generator], Generator]:
    return generates("tfl", " ".join(f"{name}:hybrid" for name in names.split()))


def uniform(storage: Storage, scales: Any, zero_point: int = 0, axis: int | None = None) -> UniformType:
    scales = tuple(np.array(scales, np.float32).reshape(-1).tolist())
    axis = axis if len(scales) > 1 else None
    return UniformType(*storage, full_range(*storage), f32, scales, (zero_point,) * len(scales), axis)


def element(draw: Draw, storage: Storage, span: float = 8) -> UniformType:
    """Its values cover about `span`. Now and then its scale is a power of two, which makes for ties."""
    scale = span * 4 ** draw.rng.uniform(-1, 1) / 2 ** storage[0]
    zero_point = 0 if storage[0] == 16 else draw.integer(*full_range(*storage))
    return uniform(storage, scale if draw.integer(0, 3) else 2.0 ** round(math.log2(scale)), zero_point)


def stored(draw: Draw, shape: Sequence[int], type: UniformType, least: int | None = None) -> Tensor:
    """The extremes and the zero point are among its elements."""
    low, high = type.bounds[0] if least is None else least, type.bounds[1]
    specials = draw.rng.choice([low, high, max(low, type.zero_points[0])], shape)
    spread = draw.rng.integers(low, high, shape, endpoint=True)
    return Tensor.of(np.where(draw.rng.random(shape) < 0.1, specials, spread), type)


def operand(draw: Draw, *storages: Storage, shape: Sequence[int] | None = None, span: float = 8) -> Tensor:
    if shape is None:
        # It takes thousands of elements to show a multiplier that is off in its last bits.
        shape = (*(draw.shape(0, 3) if draw.integer(0, 3) else [500]), draw.integer(1, 40))
    return stored(draw, shape, element(draw, draw.choice(*storages), span))


def storage_of(x: Tensor) -> Storage:
    return x.element.width, x.element.signed


def like(draw: Draw, x: Tensor, span: float = 8) -> list[Type]:
    """A result that is stored as `x` is, on another scale."""
    return [element(draw, storage_of(x), span)]


def unary(*storages: Storage, positive: bool = False, **choices: Sequence[Any]) -> Generator:
    def generate(draw: Draw) -> Use:
        x = operand(draw, *storages)
        x = stored(draw, x.dims, x.element, x.element.zero_points[0]) if positive else x
        return Use(x, results=like(draw, x), **{name: draw.choice(*each) for name, each in choices.items()})

    return generate


def fixed_range(results: dict[Storage, UniformType], **choices: Sequence[Any]) -> Generator:
    def generate(draw: Draw) -> Use:
        x = operand(draw, *results, span=draw.choice(4, 16, 32))
        fields = {name: draw.choice(*each) for name, each in choices.items()}
        return Use(x, results=[results[storage_of(x)]], **fields)

    return generate


_Q15 = uniform(I16, 2**-15)
_UNIT = {I8: uniform(I8, 2**-8, -128), U8: uniform(U8, 2**-8), I16: _Q15}
_SIGNED_UNIT = {I8: uniform(I8, 2**-7), U8: uniform(U8, 2**-7, 128)}

integer("relu relu6")(unary(*ALL))
integer("relu_n1_to_1 relu_0_to_1 hard_swish")(unary(*BYTES))
integer("abs exp log")(unary(*SIGNED))
integer("sqrt rsqrt")(unary(*SIGNED, positive=True))
integer("elu")(unary(I8))
integer("gelu")(unary(*ALL, approximate=(False, True)))
integer("leaky_relu")(unary(*ALL, alpha=(0.2, 0.01, 0.5, 1.5, -0.3)))
integer("logistic")(fixed_range(_UNIT))
integer("tanh")(fixed_range(_SIGNED_UNIT | {I16: _Q15}))
integer("softmax")(fixed_range(_UNIT, beta=(1.0, 0.7, 2.0)))
integer("log_softmax")(fixed_range({I8: uniform(I8, 1 / 16, 127), U8: uniform(U8, 1 / 16, 255)}))
integer("l2_normalization")(fixed_range(_SIGNED_UNIT, fused_activation_function=[Activation.NONE]))


@integer("quantize")
def _quantize(draw: Draw) -> Use:
    x = operand(draw, *ALL)
    result = element(draw, draw.choice(*(SIGNED if storage_of(x) == I16 else ALL)))
    if draw.flag():
        if draw.flag():
            result = uniform(I8, draw.rng.uniform(0.01, 0.1, x.dims[-1]), 0, x.rank - 1)
        ties = draw.rng.integers(-300, 300, x.dims) / 2 * result.scales[0]
        x = Tensor.of(np.where(draw.rng.random(x.dims) < 0.5, ties, draw.tensor(x.dims).data), f32)
    return Use(x, qtype=TensorType(x.dims, result), results=[result])


@integer("dequantize")
def _dequantize(draw: Draw) -> Use:
    x = operand(draw, *ALL)
    return Use(
        draw.choice(x, fixed(weights(draw, x.dims, draw.choice(I8, I4, I2), draw.integer(0, x.rank - 1)))),
        results=[f32],
        exact=True,
    )


def _pair(draw: Draw, *storages: Storage) -> tuple[Tensor, Tensor]:
    x = operand(draw, *storages)
    y = operand(draw, storage_of(x), shape=draw.broadcastable(x.dims))
    return draw.choice((x, y), (y, x))


@integer("add sub mul")
def _arithmetic(draw: Draw) -> Use:
    x, y = _pair(draw, *ALL)
    if "mul" in draw.op_name and not draw.integer(0, 7):
        x, y = (stored(draw, x.dims, _Q15) for _ in range(2))
        return Use(x, y, results=[_SIGNED_UNIT[I8]], fused_activation_function=Activation.NONE)
    return Use(x, y, results=like(draw, x, 16), fused_activation_function=draw.choice(*CLAMPS))


@integer("div")
def _div(draw: Draw) -> Use:
    """Where a quotient is below a step, LiteRT shifts by more than a number's width, which C leaves undefined."""
    x, y = (_far_from_zero(each) for each in _pair(draw, *ALL))
    span = x.element.scales[0] / y.element.scales[0]
    return Use(x, y, results=like(draw, x, span), fused_activation_function=draw.choice(*CLAMPS))


def _far_from_zero(x: Tensor) -> Tensor:
    half = 1 << x.element.width - 1
    is_near = abs(x.data.astype(int) - x.element.zero_points[0]) < half // 4
    return Tensor.of(np.where(is_near, x.data.astype(int) + half, x.data), x.element)


integer("squared_difference")(lambda draw: Use(*_pair(draw, I8), results=[element(draw, I8, 64)]))
integer("less less_equal greater greater_equal")(lambda draw: Use(*_pair(draw, *BYTES), results=[i1]))
integer("equal not_equal")(lambda draw: Use(*_pair(draw, *ALL), results=[i1]))


@integer("prelu")
def _prelu(draw: Draw) -> Use:
    x = operand(draw, *BYTES)
    alpha = operand(draw, storage_of(x), shape=[draw.choice(size, 1) for size in x.dims[1:]], span=1)
    return Use(x, alpha, results=like(draw, x))


@integer("mean sum reduce_prod reduce_max reduce_min")
def _reduction(draw: Draw) -> Use:
    is_product = "prod" in draw.op_name
    x = operand(draw, *(SIGNED if is_product else ALL), shape=draw.shape(1, 4, 1, 3 if is_product else 7))
    axes = [draw.axis(x.rank) for _ in range(draw.integer(1, 2))]
    results = [x.element] if draw.op_name.startswith("tfl.reduce_m") or not draw.integer(0, 3) else like(draw, x)
    return Use(x, fixed(axes), keep_dims=draw.flag(), results=results)


def _image(draw: Draw, *storages: Storage) -> Tensor:
    return operand(draw, *storages, shape=(draw.integer(1, 2), *draw.shape(2, 2, 5, 9), draw.integer(1, 6)))


def _window(draw: Draw) -> dict[str, Any]:
    strides = {"stride_h": draw.integer(1, 3), "stride_w": draw.integer(1, 2)}
    return {"padding": draw.choice(*Padding), "fused_activation_function": draw.choice(*CLAMPS), **strides}


@integer("average_pool_2d max_pool_2d")
def _pool(draw: Draw) -> Use:
    return Use(_image(draw, *ALL), filter_height=draw.integer(1, 4), filter_width=draw.integer(1, 4), **_window(draw))


@integer("resize_bilinear resize_nearest_neighbor")
def _resize(draw: Draw) -> Use:
    corners, centers = draw.choice((False, False), (True, False), (False, True))
    return Use(_image(draw, *ALL), fixed(draw.shape(2, 2, 1, 20)), align_corners=corners, half_pixel_centers=centers)


def weights(draw: Draw, shape: Sequence[int], storage: Storage = I8, axis: int | None = None) -> Tensor:
    if storage == U8:
        return operand(draw, U8, shape=shape, span=1)
    scales = draw.rng.uniform(0.2, 1, 1 if axis is None else shape[axis]) / 2 ** (storage[0] - 1)
    return stored(draw, shape, uniform(storage, scales, 0, axis), 1 - 2 ** (storage[0] - 1))


def _filter_storage(draw: Draw, input: Storage | None) -> Storage:
    """One that LiteRT takes beside an `input`, which is None for floats."""
    others = {
        "tfl.conv_2d": [I4],
        "tfl.depthwise_conv_2d": [I4] * (input == I8),
        "tfl.fully_connected": [I4, I2, input or I8],
    }
    return draw.choice(I8, I8, *others.get(draw.op_name.partition(":")[0], ()))


def _layer(draw: Draw, x: Tensor, shape: Sequence[int], axis: int, **fields: Any) -> Use:
    """An input, a filter of `shape` and a bias. For a hybrid op, the input becomes one of floats."""
    if draw.op_name.endswith("hybrid"):
        per_channel = draw.flag() or not (len(shape) == 2 or ("tfl.conv" in draw.op_name and shape[3] == x.dims[3]))
        filter, bias = (
            weights(draw, shape, _filter_storage(draw, None), axis if per_channel else None),
            draw.tensor([shape[axis]]),
        )
        return Use(_floats(draw, x.dims), fixed(filter), fixed(bias), results=[f32], exact=True, **fields)
    storage = U8 if storage_of(x) == U8 else _filter_storage(draw, storage_of(x))
    filter = weights(draw, shape, storage, draw.choice(axis, None))
    scales = np.multiply(filter.element.scales, x.element.scales[0])
    width = draw.choice(64, 64 if "depthwise" in draw.op_name else 32) if storage_of(x) == I16 else 32
    bias = Tensor.of(
        np.clip(draw.tensor([shape[axis]]).data / scales, -(2**30), 2**30), uniform((width, True), scales, 0, 0)
    )
    return Use(x, fixed(filter), fixed(bias), results=like(draw, x, 32), **fields)


def _floats(draw: Draw, shape: Sequence[int]) -> Tensor:
    return draw.tensor(shape, f32, *draw.choice((-4, 4), (-4, 4), (0, 6), (-3, -1), (-1, 5), (0, 0)))


def _dilations(draw: Draw) -> dict[str, Any]:
    return {"dilation_h_factor": draw.integer(1, 2), "dilation_w_factor": draw.integer(1, 2), **_window(draw)}


@integer("conv_2d")
@hybrid("conv_2d")
def _conv(draw: Draw) -> Use:
    x = _image(draw, *ALL)
    groups = draw.choice(1, 2 - x.dims[3] % 2)
    shape = groups * draw.integer(2, 4), *draw.shape(2, 2, 1, 3), x.dims[3] // groups
    return _layer(draw, x, shape, 0, **_dilations(draw))


@integer("depthwise_conv_2d")
@hybrid("depthwise_conv_2d")
def _depthwise_conv(draw: Draw) -> Use:
    x, multiplier = _image(draw, *ALL), draw.integer(1, 2)
    shape = 1, *draw.shape(2, 2, 1, 3), x.dims[3] * multiplier
    return _layer(draw, x, shape, 3, depth_multiplier=multiplier, **_dilations(draw))


@integer("transpose_conv")
@hybrid("transpose_conv")
def _transpose_conv(draw: Draw) -> Use:
    x, window, extent, channels = _image(draw, *ALL), _window(draw), draw.shape(2, 2, 3, 4), draw.integer(2, 4)
    use = _layer(draw, x, (channels, *extent, x.dims[3]), 0, **window)
    axes = zip(x.dims[1:3], (window["stride_h"], window["stride_w"]), extent, strict=True)
    sizes = [n * stride + (taps - stride) * (window["padding"] is Padding.VALID) for n, stride, taps in axes]
    input, filter, bias = use.operands
    use.operands = fixed([x.dims[0], *sizes, channels]), filter, input, bias
    return use


@integer("fully_connected")
@hybrid("fully_connected")
def _fully_connected(draw: Draw) -> Use:
    x = operand(draw, *ALL)
    fields = {"keep_num_dims": draw.flag(), "weights_format": "DEFAULT", "asymmetric_quantize_inputs": draw.flag()}
    use = _layer(
        draw, x, (draw.integer(1, 20), x.dims[-1]), 0, fused_activation_function=draw.choice(*CLAMPS), **fields
    )
    if "integer" in draw.op_name and storage_of(x) == U8 and draw.flag():
        use.results, use.fields["fused_activation_function"] = [element(draw, I16, 32)], Activation.NONE
    else:
        use.operands = *use.operands[:2], draw.choice(use.operands[2], None)
    return use


@integer("batch_matmul")
@hybrid("batch_matmul")
def _batch_matmul(draw: Draw) -> Use:
    """Over two batch axes, LiteRT's hybrid kernel gives some rows the scales of others."""
    batch = draw.shape(0, 1 if draw.op_name.endswith("hybrid") else 2)
    (rows, depth, columns), adj_x, adj_y = draw.shape(3, 3, 1, 12), draw.flag(), draw.flag()
    left = (*draw.broadcastable(batch), *((depth, rows) if adj_x else (rows, depth)))
    right = (*draw.broadcastable(batch), *((columns, depth) if adj_y else (depth, columns)))
    if draw.op_name.endswith("hybrid"):
        fields = {"adj_x": adj_x, "adj_y": adj_y, "asymmetric_quantize_inputs": draw.flag()}
        return Use(_floats(draw, left), fixed(weights(draw, right)), results=[f32], exact=True, **fields)
    x = operand(draw, *SIGNED, shape=left)
    if not draw.integer(0, 5):
        return Use(weights(draw, left), weights(draw, right), adj_x=adj_x, adj_y=adj_y, results=[i32])
    y = draw.choice(operand(draw, storage_of(x), shape=right), weights(draw, right))
    return Use(x, y, adj_x=adj_x, adj_y=adj_y, results=like(draw, x, 128))


@hybrid("embedding_lookup")
def _embedding_lookup(draw: Draw) -> Use:
    table = weights(draw, (5, 4 * draw.integer(1, 4)), draw.choice(I8, I4, I2), draw.choice(0, None))
    return Use(draw.tensor([3], i32, 0, 4), fixed(table), results=[f32], exact=True)


def _moves(names: str, build: Callable[[Draw, Tensor], Use], storages: Sequence[Storage] = ALL) -> None:
    """`build` gets a tensor of the shape 4x2x6x4."""
    integer(names)(lambda draw: build(draw, operand(draw, *storages, shape=(4, 2, 6, 4))))


def _twin(draw: Draw, x: Tensor, shape: Sequence[int] | None = None) -> Tensor:
    return stored(draw, x.dims if shape is None else shape, x.element)


def _edges(draw: Draw) -> Any:
    return fixed(draw.rng.integers(0, 2, (4, 2)))


def _concatenation(draw: Draw, x: Tensor) -> Use:
    other = operand(draw, U8, shape=x.dims) if storage_of(x) == U8 else _twin(draw, x)
    return Use([x, other], axis=draw.axis(4), fused_activation_function=Activation.NONE)


_MASKS = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
_moves("concatenation", _concatenation)
_moves("maximum minimum", lambda draw, x: Use(x, _twin(draw, x, draw.broadcastable(x.dims))))
_moves("select select_v2", lambda draw, x: Use(draw.tensor(x.dims, i1), x, _twin(draw, x)))
_moves("arg_max arg_min", lambda draw, x: Use(x, fixed(draw.axis(4)), results=[i32]), BYTES)
_moves("topk_v2", lambda draw, x: Use(x, fixed(draw.integer(1, 4))))
_moves("unique", lambda draw, x: Use(_twin(draw, x, [40])))
_moves("pad", lambda draw, x: Use(x, _edges(draw)))
_moves("padv2", lambda draw, x: Use(x, _edges(draw), _twin(draw, x, ())))
_moves("mirror_pad", lambda draw, x: Use(x, _edges(draw), mode=draw.choice(*MirrorPadMode)))
_moves("space_to_batch_nd", lambda draw, x: Use(x, fixed([2, 2]), fixed([[1, 1], [0, 2]])))
_moves("batch_to_space_nd", lambda draw, x: Use(x, fixed([2, 2]), fixed([[1, 0], [0, 2]])))
_moves("space_to_depth depth_to_space", lambda draw, x: Use(x, block_size=2), BYTES)
_moves("reshape", lambda draw, x: Use(x, fixed([3, -1])))
_moves("expand_dims", lambda draw, x: Use(x, fixed(draw.axis(5))))
_moves("squeeze", lambda draw, x: Use(_twin(draw, x, (1, 3, 1))))
_moves("transpose", lambda draw, x: Use(x, fixed(draw.rng.permutation(4))))
_moves("reverse_v2", lambda draw, x: Use(x, fixed([draw.integer(0, 3)])))
_moves("reverse_sequence", lambda draw, x: Use(x, draw.tensor([4], i32, 1, 6), seq_dim=2, batch_dim=0), (U8, I16))
_moves("tile", lambda draw, x: Use(x, fixed(draw.shape(4, 4, 1, 2))), BYTES)
_moves("broadcast_to", lambda draw, x: Use(_twin(draw, x, draw.broadcastable(x.dims)), fixed(x.dims)))
_moves("fill", lambda draw, x: Use(fixed([2, 3]), _twin(draw, x, ())), SIGNED)
_moves("gather", lambda draw, x: Use(x, draw.tensor([3], i32, 0, 1), axis=draw.axis(4)))
_moves("gather_nd", lambda draw, x: Use(x, draw.tensor([3, 2], i32, 0, 1)))
_moves("slice", lambda draw, x: Use(x, fixed([1, 0, 2, 0]), fixed([2, -1, 3, 1])))
_moves("strided_slice", lambda draw, x: Use(x, fixed([3]), fixed([0]), fixed([-2]), offset=False, **_MASKS))
_moves("split", lambda draw, x: Use(fixed(draw.axis(4)), x, num_splits=2))
_moves("split_v", lambda draw, x: Use(x, fixed([1, 5]), fixed(2), num_splits=2))
_moves("pack", lambda draw, x: Use([x, _twin(draw, x)], values_count=2, axis=draw.axis(5)))
_moves("unpack", lambda draw, x: Use(x, num=2, axis=1))
_moves("matrix_diag", lambda draw, x: Use(x), BYTES)
_moves("matrix_set_diag", lambda draw, x: Use(x, _twin(draw, x, (4, 2, 4))), BYTES)
_moves("dynamic_update_slice", lambda draw, x: Use(x, _twin(draw, x, (2, 1, 3, 4)), draw.tensor([4], i32)), SIGNED)
integer("neg")(lambda draw: Use(weights(draw, [20], draw.choice(*SIGNED))))
_moves("cast", lambda draw, x: Use(x, results=[draw.choice(f32, i32)], exact=True))
_moves("one_hot", lambda draw, x: Use(fixed([2, 0]), fixed(3), _twin(draw, x, ()), _twin(draw, x, ()), axis=-1), BYTES)
_moves(
    "sparse_to_dense", lambda draw, x: Use(fixed([0, 3]), fixed([5]), _twin(draw, x, [2]), _twin(draw, x, ())), BYTES
)
_moves("shape rank", lambda draw, x: Use(x, results=[i32]))
