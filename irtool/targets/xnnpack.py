"""What XNNPACK, LiteRT's default delegate, takes. The rest runs on the slower builtin kernels.

`python -m tools.kernel_sweep --device xnnpack` checks this against what the delegate claims.
"""

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Op
from irtool.rewrite import ints
from irtool.targets.device import Device
from irtool.targets.kernel import Forms, Kernel, by_name, is_constant

_Q8 = "qi8 qui8"
_MOVED = f"f32 f16 {_Q8}"
_RANKED = range(1, 7)
_WEIGHTS = "f32,qi8,f32 qi8,qi4,qi8"

_KERNELS = {
    "abs ceil square exp log sqrt rsqrt relu relu6 relu_n1_to_1 hard_swish": Kernel("f32"),
    "div squared_difference": Kernel("f32"),
    "cos sin floor round neg gelu maximum minimum softmax": Kernel("f32 f16"),
    "elu": Kernel("f32 qi8"),
    "tanh logistic add mul": Kernel(_MOVED),
    "leaky_relu sub space_to_depth depth_to_space max_pool_2d": Kernel(f"f32 {_Q8}"),
    "prelu": Kernel("f32"),
    "sum mean reduce_max reduce_min": Kernel(f"f32 {_Q8}", {"axes": "i32"}, constants="axes"),
    "reshape": Kernel(_MOVED, {"shape": "i32"}, constants="shape"),
    "transpose": Kernel(_MOVED, {"perm": "i32"}, constants="perm"),
    "slice": Kernel(_MOVED, {"begin size": "i32 i64"}, ranks=_RANKED, constants="begin size"),
    "strided_slice": Kernel(_MOVED, {"begin end strides": "i32"}, ranks=_RANKED, constants="begin end strides"),
    "split": Kernel(f"f32 {_Q8}", {"split_dim": "i32"}, constants="split_dim"),
    "concatenation": Kernel(_MOVED, clamps=""),
    "pad": Kernel(_MOVED, {"padding": "i32"}, ranks=_RANKED, constants="padding"),
    "fully_connected": Kernel(f"f32 {_Q8}", mixes=f"{_WEIGHTS} f32,qi4,f32"),
    "conv_2d": Kernel(f"f32 {_Q8}", mixes="f32,qi8,f32", constants="filter bias"),
    "depthwise_conv_2d": Kernel(f"f32 {_Q8}", constants="filter bias"),
    "transpose_conv": Kernel(
        f"f32 {_Q8}", {"output_shape": "i32"}, "qi8,f32,f32", constants="output_shape filter bias"
    ),
    "batch_matmul": Kernel("f32 qi8", mixes="f32,qi8,f32"),
    "average_pool_2d": Kernel("f32"),
    "resize_bilinear": Kernel(f"f32 {_Q8}", {"size": "i32"}, constants="size"),
    "quantize": Kernel(f"f32 {_Q8}", {"output": _Q8}),
    "dequantize": Kernel(_Q8, {"output": "f32"}),
}

form = Forms()


@form("takes no empty tensor")
def is_empty(op: tfl.Elementwise | tfl.KeepsShape | tfl.PRelu | tfl.Reshape | tfl.Transpose | tfl.Pad) -> bool:
    return 0 in (op.type.shape or ())


@form("gives no scalar")
def gives_scalar(op: tfl.Reshape) -> bool:
    return op.type.rank == 0


@form("takes only the composite odml.scaled_dot_product_attention")
def is_other_composite(op: Op) -> bool:
    return op.op_name == "stablehlo.composite" and getattr(op, "name", "") != "odml.scaled_dot_product_attention"


@form("needs a beta of 1")
def is_tempered(op: tfl.Softmax) -> bool:
    return op.beta != 1


@form("needs an axis to reduce")
def reduces_no_axis(op: tfl.Reduction) -> bool:
    return op.axes.type.size == 0


@form("needs strides of 1, and no ellipsis, new axis or shrunk axis")
def is_no_plain_slice(op: tfl.StridedSlice) -> bool:
    masks = op.ellipsis_mask or op.new_axis_mask or op.shrink_axis_mask
    return bool(masks) or set(ints(op.strides) or (1,)) != {1}


@form("needs quantized weights to be constant")
def computes_quantized_weights(op: tfl.FullyConnected | tfl.BatchMatMul) -> bool:
    return is_quantized(op.operands[1].type) and not all(map(is_constant, op.operands[1:]))


@form("keeps the signedness of a quantized input")
def changes_signedness(op: tfl.Quantize) -> bool:
    return is_quantized(op.input.type) and op.input.type.element.dtype != op.type.element.dtype


XNNPACK = Device(
    "XNNPACK",
    by_name(_KERNELS, "tfl.") | {"stablehlo.composite": Kernel()},
    form,
    custom_codes=("Convolution2DTransposeBias",),
    greatest_rank=6,
    expands_weights=True,
)
