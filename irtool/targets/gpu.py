"""What LiteRT's GPU delegate takes, by its op parsers and its compatibility checker. It was not tried on a GPU.

It takes 8-bit quantized tensors, and computes with them as floats.
"""

from irtool.dialects import tfl
from irtool.ir import FloatType, f32, i1, i32
from irtool.targets.device import Device
from irtool.targets.kernel import Forms, Kernel, by_name, is_constant, name_of

_ANY = Kernel(applies_tanh=True)
_FLOATS = "f32 f16 qi8 qui8"
_IMAGES = range(3, 5)

_KERNELS = {
    "abs cos elu exp floor gelu hard_swish log logistic neg rsqrt sign sin sqrt square tanh": _ANY,
    "relu relu6 relu_0_to_1 relu_n1_to_1 leaky_relu prelu softmax": _ANY,
    "add add_n mul sub div pow maximum minimum squared_difference floor_div floor_mod logical_and": _ANY,
    "equal not_equal less less_equal greater greater_equal cast quantize dequantize densify": _ANY,
    "pack unpack split split_v concatenation depth_to_space space_to_depth": _ANY,
    "conv_2d depthwise_conv_2d transpose_conv fully_connected batch_matmul average_pool_2d max_pool_2d": _ANY,
    "lstm basic_lstm": _ANY,
    "mean sum reduce_max reduce_min reduce_prod": Kernel(others={"axes": "i32"}, constants="axes"),
    "cumsum": Kernel(others={"axis": "i32"}, constants="axis"),
    "reshape": Kernel(constants="shape"),
    "transpose": Kernel(constants="perm"),
    "tile": Kernel(constants="multiples"),
    "resize_bilinear resize_nearest_neighbor": Kernel(constants="size"),
    "pad padv2": Kernel(others={"padding": "i32 i64"}, ranks=_IMAGES, constants="padding"),
    "mirror_pad": Kernel(others={"pad": "i32 i64"}, ranks=_IMAGES, constants="pad"),
    "slice": Kernel(others={"begin size": "i32 i64"}, ranks=_IMAGES, constants="begin size"),
    "strided_slice": Kernel(others={"begin end strides": "i32"}, ranks=_IMAGES, constants="begin end strides"),
    "gather": Kernel(others={"indices": "i32"}),
    "one_hot": Kernel(others={"indices": "i32"}, constants="on_value off_value"),
    "select select_v2": Kernel(_FLOATS, {"condition": "i1 f32 f16"}),
}

form = Forms()


@form("takes no 16-bit quantized tensors")
def has_wide_integers(op: tfl.TFLOp) -> bool:
    return any(name_of(type.element) == "qi16" for type in (*op.operand_types, *op.result_types))


@form("needs an operand that is not constant")
def has_only_constants(op: tfl.Elementwise | tfl.Fusable | tfl.Tanh | tfl.Logistic | tfl.Elu | tfl.Gelu) -> bool:
    return all(map(is_constant, op.operands))


@form("broadcasts operands of different ranks only from a scalar, a row of channels or a batch of 1")
def broadcasts_across_ranks(op: tfl.Add | tfl.Mul) -> bool:
    if op.lhs.type.shape is None or op.rhs.type.shape is None or any(map(is_constant, op.operands)):
        return False
    short, long = sorted((op.lhs.type.shape, op.rhs.type.shape), key=len)
    is_channels = all(size == 1 for size in short[:-1])
    return len(short) != len(long) and not is_channels and long[0] != 1


@form("adds exactly two operands")
def adds_many(op: tfl.AddN) -> bool:
    return len(op.operands) != 2


@form("needs weights in the default format, and a computed input, but at most two computed operands")
def has_odd_operands(op: tfl.FullyConnected) -> bool:
    return op.weights_format != "DEFAULT" or is_constant(op.input) or not any(map(is_constant, op.operands))


@form("needs a beta of 1")
def is_tempered(op: tfl.Softmax) -> bool:
    return op.beta != 1


@form("pads only in the mode REFLECT")
def repeats_edge(op: tfl.MirrorPad) -> bool:
    return op.mode is not tfl.MirrorPadMode.REFLECT


@form("takes no ellipsis, new axis or shrunk axis")
def changes_rank(op: tfl.StridedSlice) -> bool:
    return bool(op.ellipsis_mask or op.new_axis_mask or op.shrink_axis_mask)


@form("needs indices of rank 1")
def has_shaped_indices(op: tfl.Gather) -> bool:
    return op.indices.type.rank != 1


@form("casts only between booleans and floats, or between f32 and i32")
def casts_otherwise(op: tfl.Cast) -> bool:
    ends = {op.input.type.element, op.type.element}
    return not ends <= {f32, i32} and not (i1 in ends and any(isinstance(each, FloatType) for each in ends))


@form("needs a block size above 1")
def has_unit_block(op: tfl.DepthToSpace | tfl.SpaceToDepth) -> bool:
    return op.block_size == 1


@form("needs scalar on and off values")
def has_shaped_values(op: tfl.OneHot) -> bool:
    return op.on_value.type.size != 1 or op.off_value.type.size != 1


@form("needs the activation TANH")
def has_other_activation(op: tfl.LSTM) -> bool:
    return op.fused_activation_function is not tfl.Activation.TANH


GPU = Device(
    "the GPU",
    by_name(_KERNELS, "tfl."),
    form,
    custom_codes=("Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D", "Resampler"),
    greatest_rank=4,
    expands_weights=True,
)
