"""What TFLite Micro's reference kernels run. `python -m tools.kernel_sweep --device micro` checks it."""

from irtool.dialects import tfl
from irtool.rewrite import splat
from irtool.targets.device import Device
from irtool.targets.kernel import Forms, Kernel, by_name, is_constant

_Q = "qi8 qi16"
_BYTES = "f32 i8 qi8"
_MOVED = f"f32 i8 i16 {_Q}"
_CASTS = f"f32 i1 i8 i16 i32 ui32 {_Q}"
_INDEX = "i32 i64"
_STORED = f"{_CASTS} f16 bf16 f64 i64 ui8 ui64 c64 c128 qui8"
_WEIGHTS = "qi16,qi8,qi16 qi8,qi4,qi8"

_KERNELS = {
    "ceil cos floor neg round sin square exp log sqrt floor_div floor_mod l2_pool_2d": Kernel("f32"),
    "add_n elu hard_swish log_softmax": Kernel("f32 qi8"),
    "prelu l2_normalization": Kernel("f32 qi8", ranks=range(5)),
    "abs": Kernel(f"f32 i16 {_Q}"),
    "relu relu6 tanh logistic rsqrt leaky_relu batch_matmul average_pool_2d": Kernel(f"f32 {_Q}"),
    "softmax": Kernel(f"f32 {_Q}", mixes="qi8,qi16"),
    "logical_not logical_and logical_or": Kernel("i1"),
    "zeros_like": Kernel("f32 i8 i32 i64"),
    "add sub mul div": Kernel(f"f32 i32 {_Q}", ranks=range(7), clamps=f"f32 {_Q}"),
    "squared_difference": Kernel(f"f32 i32 {_Q}"),
    "maximum minimum pack": Kernel(f"{_MOVED} {_INDEX}"),
    "equal not_equal": Kernel(f"f32 i1 {_INDEX} qi8", {"output": "i1"}),
    "less less_equal greater greater_equal": Kernel(f"f32 {_INDEX} qi8", {"output": "i1"}),
    "select_v2": Kernel(_MOVED, {"condition": "i1"}),
    "cast": Kernel(_CASTS, {"output": _CASTS}),
    "quantize": Kernel(f"f32 qui8 {_Q}", {"output": f"qui8 qi32 {_Q}"}),
    "dequantize": Kernel(f"qui8 {_Q}", {"output": "f32"}),
    "sum mean": Kernel(f"f32 {_Q}", {"axes": "i32"}),
    "reduce_max reduce_min": Kernel(_BYTES, {"axes": "i32"}),
    "reduce_all": Kernel("i1", {"axes": "i32"}),
    "arg_max arg_min": Kernel(_BYTES, {"dim output": "i32"}),
    "cumsum": Kernel("f32 qi8", {"axis": "i32"}),
    "shape": Kernel(_STORED, {"output": "i32"}),
    "reshape": Kernel(_STORED, {"shape": "i32"}),
    "squeeze": Kernel(_STORED),
    "if while call_once var_handle read_variable assign_variable": Kernel(),
    "broadcast_args": Kernel(_INDEX),
    "broadcast_to": Kernel(_STORED, {"shape": _INDEX}, ranks=range(1, 6), constants="shape"),
    "fill": Kernel(f"{_BYTES} i32", {"dims": _INDEX}, constants="dims"),
    "expand_dims": Kernel(_MOVED, {"dim": "i32"}, ranks=range(7), constants="dim"),
    "transpose": Kernel(_MOVED, {"perm": "i32"}, ranks=range(6)),
    "reverse_v2": Kernel(f"{_MOVED} i1 ui8 qui8 {_INDEX}", {"axis": "i32"}, ranks=range(7)),
    "slice": Kernel(f"{_MOVED} i1 i32", {"begin size": _INDEX}, ranks=range(6)),
    "strided_slice": Kernel(
        f"{_MOVED} i1 i32", {"begin end strides": "i32"}, ranks=range(5), constants="begin end strides"
    ),
    "split": Kernel(f"{_MOVED} i32", {"split_dim": "i32"}, constants="split_dim"),
    "split_v": Kernel(f"{_MOVED} i32", {"split_dim size_splits": "i32"}, constants="split_dim"),
    "unpack": Kernel(f"{_MOVED} i32"),
    "concatenation": Kernel(f"{_MOVED} i1 {_INDEX}", ranks=range(7), clamps=""),
    "dynamic_update_slice": Kernel(f"{_MOVED} i32", {"start_indices": _INDEX}, ranks=range(1, 7)),
    "pad padv2": Kernel(f"{_MOVED} i32", {"padding": "i32"}, ranks=range(1, 6), constants="padding"),
    "mirror_pad": Kernel(_BYTES, {"pad": _INDEX}),
    "space_to_batch_nd": Kernel(_BYTES, {"block_shape paddings": "i32"}, ranks=range(4, 5)),
    "batch_to_space_nd": Kernel(_BYTES, {"block_shape crops": "i32"}, ranks=range(3, 5)),
    "space_to_depth depth_to_space": Kernel(_BYTES),
    "gather gather_nd": Kernel(_BYTES, {"indices": "i32"}),
    "embedding_lookup": Kernel(_BYTES, {"lookup": "i32"}, "qi8,f32"),
    "fully_connected conv_2d depthwise_conv_2d": Kernel("f32 qi8", mixes=_WEIGHTS),
    "transpose_conv": Kernel("f32 qi8", {"output_shape": "i32"}, "qi8,qi16,qi16"),
    "max_pool_2d": Kernel(_MOVED),
    "resize_bilinear": Kernel("f32 qi8", {"size": "i32"}, constants="size"),
    "resize_nearest_neighbor": Kernel(_MOVED, {"size": "i32"}, constants="size"),
    "svdf": Kernel(others={"input": "f32 qi8"}),
    "unidirectional_sequence_lstm": Kernel(others={"input": f"f32 {_Q}"}),
}
_SIGNAL_OPS = """
    Delay Energy FftAutoScale FilterBank FilterBankLog FilterBankSpectralSubtraction FilterBankSquareRoot Framer Irfft
    OverlapAdd PCAN Rfft Stacker Window
""".split()  # noqa: SIM905

form = Forms()


@form("takes no empty tensor")
def is_empty(op: tfl.TFLOp) -> bool:
    return any(0 in (type.shape or ()) for type in (*op.operand_types[:1], *op.result_types))


@form("keeps the declared shape, in which an open size is 1")
def computes_shape(op: tfl.Reshape) -> bool:
    shape = op.type.shape
    return not is_constant(op.shape) and (shape is None or None in (shape[1:] or shape))


@form("does not fill the padding")
def pads_blocks(op: tfl.SpaceToBatchNd) -> bool:
    return splat(op.paddings) != 0


MICRO = Device(
    "TFLite Micro",
    by_name(_KERNELS, "tfl."),
    form,
    custom_codes=("TFLite_Detection_PostProcess", "CIRCULAR_BUFFER", "ethos-u", *(f"Signal{op}" for op in _SIGNAL_OPS)),
)
