"""The operators that LiteRT 2.4 runs, both with its default delegate and without it, and on which types and ranks.

A plain i8, ui8 or i16 is listed only where the kernel computes with it as an integer. Many kernels load such a tensor,
but take it for a quantized one with the scale 0. `python -m tools.kernel_sweep` checks each row against the runtime.
"""

from irtool.targets.kernel import Kernel, by_name

_Q8 = "qi8 qui8"
_Q = f"{_Q8} qi16"
_SIGNED = "i8 i16 i32 i64"
_HALVES = "f16 bf16"
_F8 = "f8E4M3FN f8E5M2"
_COMMON = f"f32 {_SIGNED} ui8 {_Q}"
_WIDER = f"{_COMMON} {_HALVES} i1"
_TO_8_BYTES = f"{_WIDER} f64 ui16 ui32 ui64 c64"
_BITS = "i8 i16 i32 ui8 ui16 ui32"
_INDEX = "i32 i64"
_CASTS = f"f32 f64 {_HALVES} i1 i4 ui4 {_SIGNED} ui8 ui16 ui32 c64"
_STORED = f"qi2 qi4 qui4 {_Q}"
_TO_8 = range(9)
_XNNPACK_RANK = 6

_DEPTHWISE_WEIGHTS = "f32,qi8,f32 qi8,qi4,qi8 qi16,qi8,qi16"
_CONV_WEIGHTS = f"{_DEPTHWISE_WEIGHTS} f32,qi4,f32 qi16,qi4,qi16"
_DENSE_WEIGHTS = f"{_CONV_WEIGHTS} f32,qi2,f32 qi8,qi2,qi8 qi16,qi2,qi16"
_KEYS = "i32 i64 string"


def _binary(elements: str, others: dict[str, str] | None = None, mixes: str = "", clamps: str = "*") -> Kernel:
    return Kernel(elements, others or {}, mixes, _TO_8, broadcast_rank=8, clamps=clamps)


def _comparison(elements: str) -> Kernel:
    return _binary(f"f32 f16 i32 i64 {_Q} {elements}", {"output": "i1"})


def _reduction(elements: str) -> Kernel:
    return Kernel(elements, {"axes": "i32"}, delegated_rank=_XNNPACK_RANK)


def _only(**fields: str) -> Kernel:
    return Kernel(others=fields)


_ELEMENTWISE = {
    "abs": Kernel("f32 i16 i32 qi8 qi16"),
    "ceil square fake_quant local_response_normalization l2_pool_2d": Kernel("f32"),
    "cos sin": Kernel("f32 f16"),
    "floor round": Kernel(f"f32 {_HALVES}"),
    "neg": Kernel(f"f32 {_HALVES} {_SIGNED} qi16"),
    "sign": Kernel("f32 f64 i32"),
    "exp log sqrt rsqrt": Kernel("f32 qi8 qi16"),
    "logical_not": Kernel("i1"),
    "zeros_like": Kernel("f32 i32 i64"),
    "relu relu6 leaky_relu": Kernel(f"f32 {_Q}"),
    "relu_n1_to_1 relu_0_to_1 hard_swish log_softmax": Kernel(f"f32 {_Q8}"),
    "elu": Kernel("f32 qi8"),
    "gelu": Kernel(f"f32 f16 {_Q}"),
    "tanh logistic": Kernel(f"f32 {_HALVES} {_Q}"),
    "prelu": _binary(f"f32 {_Q8}"),
    "real imag complex_abs": Kernel("c64 c128", {"output": "f32 f64"}),
    "bucketize": Kernel("f32 f64 i32 i64", {"output": "i32"}),
    "cast": Kernel(f"{_CASTS} {_Q}", {"output": _CASTS}),
    "quantize": Kernel(f"f32 {_Q}", {"output": _STORED}),
    "dequantize": Kernel(f"f16 {_F8} {_STORED}", {"output": "f32"}),
    "add_n": Kernel("f32 i32"),
    "add": _binary(f"f32 f16 i16 i32 i64 {_Q}"),
    "sub": _binary(f"f32 i32 i64 {_Q}"),
    "mul": _binary(f"f32 f16 i16 i32 i64 ui32 c64 {_Q}", mixes="qi16,qi16,qi8", clamps=f"f32 f16 i16 i32 i64 {_Q}"),
    "div": _binary(f"f32 i32 {_Q}"),
    "floor_div": _binary("f32 i8 i16 i32"),
    "floor_mod": _binary(f"f32 {_SIGNED}"),
    "pow": _binary("f32 i32"),
    "squared_difference": _binary("f32 i32 qi8"),
    "maximum minimum": _binary(f"{_COMMON} {_HALVES}"),
    "logical_and logical_or": _binary("i1"),
    "bitwise_xor right_shift": _binary(_BITS),
    "atan2": Kernel(f"f32 f64 {_HALVES}", broadcast_rank=0),
    "equal": _comparison("i1 i16 string"),
    "not_equal": _comparison("i1 string"),
    "less greater": _comparison("bf16 i16"),
    "less_equal greater_equal": _comparison("i16"),
    "select": Kernel(_TO_8_BYTES, {"condition": "i1"}),
    "select_v2": _binary(_TO_8_BYTES, {"condition": "i1"}),
}

_ALONG_AXES = {
    "softmax": Kernel(f"f32 f16 {_Q}", mixes="qi8,qi16 qui8,qi16", delegated_rank=_XNNPACK_RANK),
    "l2_normalization": Kernel(f"f32 {_Q8}", clamps=""),
    "sum mean": _reduction(f"f32 i32 i64 {_Q}"),
    "reduce_max reduce_min": _reduction(_COMMON),
    "reduce_prod": Kernel("f32 i32 i64 qi8 qi16", {"axes": "i32"}),
    "reduce_all reduce_any": _reduction("i1"),
    "arg_max arg_min": Kernel(f"f32 i1 i8 i32 ui8 {_Q8}", {"dim output": _INDEX}),
    "cumsum": Kernel("f32 i32 i64", {"axis": "i32"}),
    "topk_v2": Kernel(_COMMON, {"k indices": "i32 i16"}),
    "where": Kernel("f32 i1 i8 i32 i64 ui8 ui32", {"output": "i64"}),
    "unique": Kernel(_COMMON, {"idx": _INDEX}),
    "segment_sum": Kernel("f32 i32", {"segment_ids": "i32"}),
    "unsorted_segment_max unsorted_segment_min unsorted_segment_prod unsorted_segment_sum": Kernel(
        "f32 i32", {"segment_ids num_segments": "i32"}
    ),
}

_MOVEMENT = {
    "shape": _only(output=_INDEX),
    "rank": _only(output="i32"),
    "broadcast_args": Kernel(_INDEX),
    "range": Kernel("f32 i32 i64"),
    "bitcast densify": Kernel(),
    "reshape": _only(shape="i32"),
    "expand_dims": _only(dim=_INDEX),
    "squeeze": Kernel(ranks=_TO_8),
    "transpose": Kernel(f"{_TO_8_BYTES} i4 qi4", {"perm": "i32"}, ranks=_TO_8),
    "reverse_v2": Kernel(f"{_WIDER} {_F8}", {"axis": "i32"}, ranks=_TO_8),
    "reverse_sequence": Kernel("f32 i16 i32 i64 ui8 qui8 qi16", {"seq_lengths": _INDEX}),
    "broadcast_to": Kernel(f"{_TO_8_BYTES} c128 {_F8} i4", {"shape": _INDEX}),
    "fill": Kernel(f"{_TO_8_BYTES} {_F8} string", {"dims": _INDEX}),
    "tile": Kernel(f"{_TO_8_BYTES} string", {"multiples": _INDEX}),
    "slice": Kernel(f"{_TO_8_BYTES} qi4 string", {"begin size": _INDEX}),
    "strided_slice": Kernel(f"{_TO_8_BYTES} string", {"begin end strides": "i32"}),
    "split": Kernel(f"{_COMMON} {_F8}", {"split_dim": "i32"}, delegated_rank=_XNNPACK_RANK),
    "split_v": Kernel(f"{_COMMON} {_F8}", {"split_dim size_splits": "i32"}),
    "unpack": Kernel(f"f32 {_HALVES} {_F8} i1 i8 i16 i32 ui8 {_Q}"),
    "pack": Kernel(f"{_COMMON} ui32 {_F8}"),
    "concatenation": Kernel(f"{_WIDER} ui32 {_F8} qi4", delegated_rank=_XNNPACK_RANK, clamps=""),
    "dynamic_update_slice": Kernel(f"{_TO_8_BYTES} c128 i4 qi4", {"start_indices": _INDEX}, ranks=_TO_8),
    "pad padv2": Kernel(f"{_WIDER} {_F8}", {"padding": _INDEX}, ranks=range(6)),
    "mirror_pad": Kernel(_TO_8_BYTES, {"pad": _INDEX}),
    "dilate": Kernel(f"{_TO_8_BYTES} c128", {"dilations": "i32"}),
    "space_to_batch_nd": Kernel(_TO_8_BYTES, {"block_shape paddings": "i32"}, ranks=range(3, 5)),
    "batch_to_space_nd": Kernel(_TO_8_BYTES, {"block_shape crops": "i32"}, ranks=range(3, 5)),
    "space_to_depth depth_to_space": Kernel(f"f32 i8 i32 i64 ui8 {_Q8}"),
    "gather": Kernel(f"{_WIDER} {_F8} i4 qi4 string", {"indices": f"{_INDEX} i16"}),
    "gather_nd": Kernel(f"{_WIDER} {_F8} string", {"indices": f"{_INDEX} i16"}),
    "embedding_lookup": Kernel(
        f"{_TO_8_BYTES} c128", {"lookup": "i32"}, "qi2,f32 qi4,f32 qui4,f32 qi8,f32 qui8,f32 qi4,qi8"
    ),
    "one_hot": Kernel(f"f32 i1 i8 i32 i64 ui8 {_Q8}", {"indices depth": "i32"}),  # of an i64 it reads the low half
    "scatter_nd": Kernel("f32 i1 i8 i32 i64 ui8", {"indices shape": "i32"}),
    "sparse_to_dense": Kernel(f"f32 i8 i32 i64 ui8 {_Q8}", {"sparse_indices output_shape": _INDEX}, ranks=range(2)),
    "matrix_diag matrix_set_diag": Kernel(_COMMON),
}

_LAYERS = {
    "fully_connected": Kernel(
        f"f32 {_Q}",
        mixes=f"{_DENSE_WEIGHTS} f32,qui8,f32 f32,qui4,f32 qui8,qui8,qi16 qui8,qui8,qi16,qui8",
        delegated_rank=_XNNPACK_RANK,
    ),
    "conv_2d": Kernel(f"f32 {_Q8}", mixes=_CONV_WEIGHTS, ranks=range(4, 5)),
    "depthwise_conv_2d": Kernel(f"f32 {_Q8}", mixes=_DEPTHWISE_WEIGHTS, ranks=range(4, 5)),
    "transpose_conv": Kernel(f"f32 {_Q8}", {"output_shape": "i32"}, "qi8,f32,f32 qi8,qi16,qi16"),
    "conv_3d": Kernel("f32"),
    "conv_3d_transpose": Kernel("f32", {"output_shape": "i32"}),
    "batch_matmul": Kernel("f32 qi8 qi16", mixes="f32,qi8,f32 qi16,qi8,qi16 qi8,qi8,i32 i8,i8,i32", ranks=range(2, 6)),
    "average_pool_2d": Kernel(f"f32 {_Q}"),
    "max_pool_2d": Kernel(f"f32 i8 i16 ui8 {_Q}", clamps=f"f32 {_Q}"),
    "resize_bilinear": Kernel(f"f32 {_Q}", {"size": "i32"}),
    "resize_nearest_neighbor": Kernel(f"f32 {_HALVES} i1 {_BITS} {_Q}", {"size": "i32"}),
    "rfft2d": Kernel("f32", {"fft_length": "i32", "output": "c64"}),
    "non_max_suppression_v4 non_max_suppression_v5": Kernel(
        "f32", {"max_output_size selected_indices valid_outputs": "i32"}
    ),
    "basic_lstm": Kernel("f32", mixes="qui8,qui8,qui8,qi32,qi16,qui8,qi16,qui8,qi16"),
    "lstm unidirectional_sequence_lstm": _only(input="f32 qi8 qi16"),
    "bidirectional_sequence_lstm rnn unidirectional_sequence_rnn bidirectional_sequence_rnn": _only(input="f32"),
    "svdf": _only(input="f32 qi8"),
    "blockwise_quantize": _only(input="f32", scale="f32 f16 bf16 f8E8M0FNU"),
    "blockwise_dequantize": _only(output="f32", scales="f32 f16 bf16 f8E8M0FNU"),
}

_STATE_AND_CONTROL = {
    "random_uniform random_standard_normal": Kernel("f32", {"shape": _INDEX}),
    "multinomial": Kernel("f32", {"num_samples": "i32", "output": _INDEX}),
    "hashtable_find": _only(keys=_KEYS, default_value=f"f32 {_KEYS}", output=f"f32 {_KEYS}"),
    "hashtable_import": _only(keys=_KEYS, values=f"f32 {_KEYS}"),
    "hashtable_size": _only(output="i64"),
    "if": _only(cond="i1"),
    "NumericVerify": _only(input=f"f16 {_Q}", ref="f32", output="f32"),
    "var_handle read_variable assign_variable hashtable while call_once custom opaque": Kernel(),
    "hashtable_lookup embedding_lookup_sparse reduce_window lsh_projection skip_gram": Kernel(),
}

_NUMBERS = f"i1 f16 f32 f64 {_SIGNED} ui8 ui16 ui32 ui64"
_STABLEHLO = {
    "add multiply maximum minimum": Kernel(_NUMBERS, broadcast_rank=0),
    "and": Kernel("i1 i8 i16 i32", broadcast_rank=0),
    "shift_left": Kernel("i8 i16 i32", broadcast_rank=0),
    "pad": Kernel(f"{_TO_8_BYTES} c128", ranks=range(1, 7)),
    "gather": Kernel(_NUMBERS, {"start_indices": _INDEX}, ranks=_TO_8),
    "scatter": Kernel(_NUMBERS, {"scatter_indices": _INDEX}, ranks=_TO_8),
    "reduce_window": Kernel(f"f32 f64 i1 {_SIGNED} ui8", ranks=range(7)),
    "rng_bit_generator": _only(initial_state="ui64", output="i32 i64 ui32 ui64"),
    "case composite": Kernel(),
}

KERNELS: dict[str, Kernel] = {
    **by_name(_ELEMENTWISE | _ALONG_AXES | _MOVEMENT | _LAYERS | _STATE_AND_CONTROL, "tfl."),
    **by_name(_STABLEHLO, "stablehlo."),
    "tf.If": Kernel(),
}
