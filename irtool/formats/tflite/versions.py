"""The version that an operator must declare, by which a runtime or a delegate knows whether it can run it."""

from collections.abc import Callable
from typing import Any, TypeVar

from irtool.dialects.quant import UniformType, is_quantized
from irtool.formats.tflite.tensors import stored_element
from irtool.ir import Op, Value, none

T = TypeVar("T")


def _rows(table: dict[str, T]) -> dict[str, T]:
    return {f"tfl.{name}": versions for names, versions in table.items() for name in names.split()}


# By the stored type of the operand that holds the data. A leading q is for a quantized one only, and * for any.
_BY_ELEMENT = _rows(
    {
        "average_pool_2d max_pool_2d logistic tanh softmax relu relu6 rsqrt mirror_pad": {"i8": 2, "i16": 3},
        "mean reduce_max reduce_min less greater_equal topk_v2": {"i8": 2, "i16": 3},
        "concatenation pack": {"i8": 2, "i16": 3, "ui32": 4},
        "space_to_depth depth_to_space split_v sum log_softmax l2_normalization": {"i8": 2},
        "greater less_equal squared_difference": {"i8": 2},
        "exp log sqrt gelu reduce_prod": {"i8": 2, "i16": 2},
        "arg_max arg_min": {"i8": 2, "i1": 3},
        "maximum minimum": {"i8": 2, "i16": 4},
        "pad padv2": {"i8": 2, "i16": 3, "i1": 5},
        "space_to_batch_nd batch_to_space_nd": {"i8": 2, "i16": 4},
        "resize_bilinear resize_nearest_neighbor": {"i8": 2, "i16": 4},
        "equal not_equal": {"i8": 2, "string": 3, "qi16": 4, "i16": 5},
        "abs": {"i8": 2, "ui8": 2, "qi16": 3, "i16": 4, "i32": 5},
        "add": {"i8": 2, "qi16": 3, "i64": 4, "i16": 5, "f16": 6},
        "sub": {"i8": 2, "i64": 4, "i16": 5},
        "mul": {"i8": 2, "qi16": 4, "i64": 5, "complex<f32>": 6, "i16": 7, "ui32": 7},
        "broadcast_to": {"*": 2, "i8": 3, "i16": 3},
        "dequantize": {"i8": 2, "i16": 3, "f16": 3, "i4": 6, "i2": 7, "ui4": 8},
        "dynamic_update_slice": {"f16": 3, "i16": 4},
        "fill": {"i1": 2, "string": 2, "i8": 3, "i16": 3, "f16": 4},
        "floor_div": {"f32": 2, "i8": 3, "i16": 3},
        "floor_mod": {"i8": 2, "i16": 2},
        "gather": {"i8": 2, "i1": 3, "i16": 4, "i4": 7},
        "gather_nd": {"string": 2, "i16": 3, "i1": 5},
        "leaky_relu": {"i16": 2},
        "range": {"i64": 2},
        "reverse_v2": {"i1": 2, "i8": 3},
        "select": {"i8": 2, "ui32": 4},
        "select_v2": {"ui32": 2},
        "sign": {"i32": 2},
        "slice": {"i8": 2, "string": 3, "i16": 4, "ui32": 6, "i4": 7},
        "sparse_to_dense": {"i64": 2, "i8": 3, "ui8": 3},
        "split": {"i8": 2, "i32": 3, "i16": 4},
        "strided_slice": {"i8": 2, "i1": 3, "string": 5, "ui32": 7},
        "tile": {"string": 2, "i8": 3},
        "transpose": {"i8": 2, "i1": 3, "i16": 5, "i4": 7},
        "transpose_conv": {"i8": 2},
        "batch_matmul": {"i8": 2, "i16": 3},
        "unpack": {"i8": 2, "ui8": 2, "i1": 3, "i16": 4},
        "where": {"*": 2, "i1": 1},
    }
)
_DATA_OPERAND = _rows({"fill split select select_v2": 1, "sparse_to_dense transpose_conv": 2})
_FOR_RANK_5 = _rows({"div": 2, "sub maximum minimum select": 3, "pad padv2 strided_slice transpose": 4, "slice": 5})


def _stored(value: Value) -> str:
    return str(stored_element(value.type.element)).removeprefix("!tf_type.")


def _is_per_axis(value: Value) -> bool:
    return isinstance(element := value.type.element, UniformType) and element.axis is not None


def _is_hybrid(op: Op) -> bool:
    return _stored(op.operands[0]) == "f32" and _stored(op.operands[1]) in ("i8", "ui8", "i4")


def _has_wide_activations(op: Op) -> bool:
    return any(_stored(each) == "i16" for each in op.results[:1]) and op.operands[-1].type is not none


def _first(*cases: tuple[object, int]) -> int:
    return next((version for holds, version in cases if holds), 1)


def _conv(op: Any) -> int:
    channels, per_group = ((each.type.shape or [None])[-1] for each in op.operands[:2])
    return _first(
        (_has_wide_activations(op), 8),
        (channels and per_group and channels != per_group, 6),
        (_stored(op.operands[0]) == "i16", 4),
        (_stored(op.operands[1]) == "i4", 7),
        (_is_hybrid(op), 5 if _is_per_axis(op.operands[1]) else 2),
        (_stored(op.operands[0]) == "i8", 3),
    )


def _depthwise(op: Any) -> int:
    return _first(
        (_stored(op.operands[0]) == "i16", 5),
        (_stored(op.operands[1]) == "i4", 7),
        (_is_hybrid(op), 6 if _is_per_axis(op.operands[1]) else 4),
        (_stored(op.operands[0]) == "i8", 3),
        ((op.dilation_h_factor, op.dilation_w_factor) != (1, 1), 2),
    )


def _fully_connected(op: Any) -> int:
    return _first(
        ("sparse" in getattr(op.operands[1], "op_name", ""), 8),
        (_stored(op.operands[0]) == "i16", 11 if _has_wide_activations(op) else 7),
        (_is_hybrid(op) and _is_per_axis(op.operands[1]), 12),
        (_stored(op.operands[1]) == "i4", 10),
        (_is_hybrid(op) and op.asymmetric_quantize_inputs, 9),
        (op.keep_num_dims, 5),
        (_stored(op.operands[0]) == "i8", 4),
        (_is_hybrid(op), 3),
        (op.weights_format != "DEFAULT", 2),
    )


def _mul(op: Op) -> int:
    scales = [getattr(each.type.element, "scales", (0,))[0] for each in (*op.operands, op)]
    return 3 if scales[2] and scales[0] * scales[1] >= scales[2] else 1


def _cast(op: Op) -> int:
    both = {_stored(op.operands[0]), _stored(op)}
    return _first(
        *(
            (both & {name}, n)
            for name, n in [("bf16", 7), ("i4", 6), ("f64", 5), ("f16", 5), ("ui16", 4), ("i8", 3), ("ui32", 2)]
        )
    )


def _quantize(op: Op) -> int:
    stored = _stored(op)
    return _first((stored == "ui4", 5), (stored == "i4", 4), (_is_per_axis(op), 3), (stored == "i16", 2))


_BY_OPTIONS: dict[str, Callable[[Any], int]] = {
    "tfl.conv_2d": _conv,
    "tfl.depthwise_conv_2d": _depthwise,
    "tfl.fully_connected": _fully_connected,
    "tfl.mul": _mul,
    "tfl.cast": _cast,
    "tfl.quantize": _quantize,
    "tfl.dequantize": lambda op: 5 if _is_per_axis(op.operands[0]) else 1,
    "tfl.transpose_conv": lambda op: _first(
        (_has_wide_activations(op), 5),
        (op.fused_activation_function != "NONE", 4),
        (op.operands[3].type is not none, 3),
    ),
    "tfl.batch_matmul": lambda op: 4 if _is_hybrid(op) and op.asymmetric_quantize_inputs else 1,
    "tfl.gather": lambda op: _first((_stored(op.operands[1]) == "i16", 6), (op.batch_dims, 5)),
    "tfl.gather_nd": lambda op: 4 if _stored(op.operands[1]) == "i16" else 1,
    "tfl.dynamic_update_slice": lambda op: 2 if _stored(op.operands[2]) == "i64" else 1,
    "tfl.strided_slice": lambda op: _first((op.offset, 8), (op.ellipsis_mask or op.new_axis_mask, 6)),
    "tfl.resize_bilinear": lambda op: 3 if op.half_pixel_centers else 1,
    "tfl.resize_nearest_neighbor": lambda op: 3 if op.half_pixel_centers or op.align_corners else 1,
    "tfl.space_to_batch_nd": lambda op: 1 if op.operands[0].type.rank in (4, None) else 3,
    "tfl.batch_to_space_nd": lambda op: 1 if op.operands[0].type.rank in (4, None) else 3,
    "tfl.fake_quant": lambda op: 2 if op.narrow_range else 1,
    "tfl.basic_lstm": lambda op: 2,
    "tfl.unidirectional_sequence_lstm": lambda op: _first(
        (op.diagonal_recurrent_tensors, 4), (_stored(op.operands[0]) == "f32" and is_quantized(op.operands[2].type), 2)
    ),
}


def version_of(op: Op) -> int:
    name = op.op_name
    if not op.operands:
        return 1
    data = op.operands[_DATA_OPERAND.get(name, 0)]
    row, stored = _BY_ELEMENT.get(name, {}), _stored(data)
    by_element = (is_quantized(data.type) and row.get(f"q{stored}")) or row.get(stored) or row.get("*", 1)
    by_rank = _FOR_RANK_5.get(name, 1) if (data.type.rank or 0) > 4 else 1
    return max(by_element, by_rank, _BY_OPTIONS[name](op) if name in _BY_OPTIONS else 1)
