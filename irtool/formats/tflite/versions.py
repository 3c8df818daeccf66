"""The version that an operator must declare, by which a runtime or a delegate knows whether it can run it.

These are the versions of LiteRT's exporter, with which `tools/version_sweep` compares them.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from irtool.dialects.quant import UniformType
from irtool.formats.tflite.tensors import stored_element
from irtool.ir import Op, Value, none

T = TypeVar("T")


def _rows(table: dict[str, T]) -> dict[str, T]:
    return {f"tfl.{name}": versions for names, versions in table.items() for name in names.split()}


# By the stored type of the operand that holds the data. A * stands for any other.
_BY_ELEMENT = _rows(
    {
        "average_pool_2d max_pool_2d logistic tanh relu6 rsqrt mirror_pad": {"i8": 2, "i16": 3},
        "mean reduce_max reduce_min less greater_equal topk_v2": {"i8": 2, "i16": 3},
        "relu": {"i8": 2, "ui8": 2, "i16": 3},
        "softmax": {"i8": 2, "i16": 3, "f16": 4},
        "pack": {"i8": 2, "i16": 3, "ui32": 4},
        "concatenation": {"i8": 2, "i16": 3, "ui32": 4, "i4": 5, "f16": 6},
        "space_to_depth depth_to_space split_v sum log_softmax": {"i8": 2},
        "greater less_equal squared_difference": {"i8": 2},
        "exp log sqrt reduce_prod": {"i8": 2, "i16": 2},
        "gelu": {"i8": 2, "ui8": 2, "f16": 3},
        "sin cos": {"f16": 2},
        "arg_max arg_min": {"i8": 2, "i1": 3},
        "maximum minimum": {"i8": 2, "i16": 4},
        "pad padv2": {"i8": 2, "i16": 3, "i1": 5},
        "space_to_batch_nd batch_to_space_nd": {"i8": 2, "i16": 4},
        "resize_bilinear resize_nearest_neighbor": {"i8": 2, "i16": 4},
        "equal": {"i8": 2, "string": 3, "i16": 5},
        "not_equal": {"i8": 2, "string": 3, "i16": 4},
        "abs": {"i8": 2, "ui8": 2, "i16": 3, "i32": 5},
        "add": {"i8": 2, "i64": 4, "f16": 6},
        "sub": {"i8": 2, "i64": 4},
        "mul": {"i8": 2, "i16": 4, "i64": 5, "complex<f32>": 6, "ui32": 7, "f16": 8},
        "broadcast_to": {"*": 2, "i8": 3, "i16": 3},
        "dequantize": {"i8": 2, "i16": 3, "f16": 3, "i4": 6, "i2": 7, "ui4": 8},
        "dynamic_update_slice": {"f16": 3, "i16": 4, "i4": 5, "bf16": 6},
        "fill": {"i1": 2, "string": 2, "i8": 3, "i16": 3, "f16": 4},
        "floor_div": {"f32": 2, "i8": 3, "i16": 3},
        "floor_mod": {"i8": 2, "i16": 2},
        "gather": {"i8": 2, "i1": 3, "i16": 4, "i4": 7},
        "gather_nd": {"string": 2, "i16": 3, "i1": 5},
        "leaky_relu": {"i16": 2},
        "range": {"i64": 2},
        "reverse_v2": {"i1": 2, "i8": 3},
        "sign": {"i32": 2},
        "slice": {"i8": 2, "string": 3, "i16": 4, "ui32": 6, "i4": 7, "f16": 8},
        "sparse_to_dense": {"i64": 2, "i8": 3, "ui8": 3},
        "split": {"i8": 2, "i32": 3, "i16": 4},
        "squeeze": {"string": 2},
        "strided_slice": {"i8": 2, "i1": 3, "string": 5, "ui32": 7},
        "tile": {"string": 2, "i8": 3},
        "transpose": {"i8": 2, "i1": 3, "i16": 5, "i4": 7, "bf16": 8, "f16": 9},
        "transpose_conv": {"i8": 2},
        "batch_matmul": {"i8": 2, "i16": 3},
        "unpack": {"i8": 2, "ui8": 2, "i1": 3, "i16": 4, "f16": 5, "bf16": 5},
        "where": {"*": 2, "i1": 1},
    }
)
_DATA_OPERAND = _rows({"fill select split transpose_conv": 1, "sparse_to_dense": 2})
_FROM_RANK = _rows(
    {"pad padv2 strided_slice": {5: 4}, "slice": {5: 5}, "select": {5: 3, 6: 1}, "transpose": {5: 4, 6: 6, 7: 8}}
)
_BROADCASTING_RANK_5 = _rows({"div": 2, "sub maximum minimum": 3})
_CASTS = [("i2 ui4", 8), ("bf16", 7), ("f64 f16", 5), ("ui16", 4), ("i8", 3), ("ui32", 2)]
_HYBRID = "f32,i8>f32"


def _stored(value: Value) -> str:
    return str(stored_element(value.type.element)).removeprefix("!tf_type.")


def _is_per_axis(value: Value) -> bool:
    return isinstance(element := value.type.element, UniformType) and element.axis is not None


def _form(op: Op, weights: int = 1) -> str:
    """How the input, the weights and the result are stored, as in `f32,i8>f32`."""
    return f"{_stored(op.operands[0])},{_stored(op.operands[weights])}>{_stored(op.results[0])}"


def _first(*cases: tuple[object, int]) -> int:
    return next((version for holds, version in cases if holds), 1)


def _conv(op: Any) -> int:
    form, (channels, per_group) = _form(op), ((each.type.shape or [None])[-1] for each in op.operands[:2])
    return _first(
        (form == "i16,i8>i16", 8),
        (channels and per_group and channels != per_group, 6),
        (form == "i16,i16>i16", 4),
        (form == "i8,i4>i8", 7),
        (form == _HYBRID, 5 if _is_per_axis(op.operands[1]) else 2),
        (form == "i8,i8>i8", 3),
    )


def _depthwise(op: Any) -> int:
    form = _form(op)
    return _first(
        (form == "i16,i16>i16", 5),
        (form == "i8,i4>i8", 7),
        (form == _HYBRID, 6 if _is_per_axis(op.operands[1]) else 4),
        (form == "i8,i8>i8", 3),
        ((op.dilation_h_factor, op.dilation_w_factor) != (1, 1), 2),
    )


def _fully_connected(op: Any) -> int:
    form, filter = _form(op), op.operands[1]
    return _first(
        (_stored(filter) == "i2", 14),
        (form == "i16,i4>i16", 13),
        (form == _HYBRID and _is_per_axis(filter), 12),
        (form == "i16,i8>i16", 11),
        ("sparse" in getattr(filter, "op_name", ""), 8),
        (form == "i16,i16>i16", 7),
        (op.keep_num_dims, 5),
        (form == "i8,i8>i8", 4),
        (form == "i8,i4>i8", 10),
        (form == _HYBRID, 9 if op.asymmetric_quantize_inputs else 3),
        (op.weights_format != "DEFAULT", 2),
    )


def _hybrid(op: Any, weights: int, symmetric: int, asymmetric: int) -> int:
    return _first((_form(op, weights) == _HYBRID, asymmetric if op.asymmetric_quantize_inputs else symmetric))


def _lstm(op: Any, version: int) -> int:
    return 5 if _form(op, 2) == "i16,i8>i16" else version


def _lookup(op: Op) -> int:
    table = op.operands[1]
    return _first((_stored(table) == "i4" or _is_per_axis(table), 4), (_stored(table) == "i2", 5))


def _mul(op: Op) -> int:
    scales = [getattr(each.type.element, "scales", (0,))[0] for each in (*op.operands, op)]
    return 3 if scales[2] and scales[0] * scales[1] >= scales[2] else 1


def _cast(op: Op) -> int:
    both = (_stored(op.operands[0]), _stored(op))
    rows = [(set(both) & set(names.split()), version) for names, version in _CASTS]
    return _first(*rows[:2], (both == ("i4", "f32"), 6), *rows[2:])


def _quantize(op: Op) -> int:
    both = (_stored(op.operands[0]), _stored(op))
    return _first(("ui4" in both, 5), ("i4" in both, 4), (_is_per_axis(op), 3), (both[1] == "i16", 2))


_BY_OPTIONS: dict[str, Callable[[Any], int]] = {
    "tfl.conv_2d": _conv,
    "tfl.depthwise_conv_2d": _depthwise,
    "tfl.fully_connected": _fully_connected,
    "tfl.mul": _mul,
    "tfl.cast": _cast,
    "tfl.quantize": _quantize,
    "tfl.dequantize": lambda op: 5 if _is_per_axis(op.operands[0]) and _stored(op.operands[0]) == "i8" else 1,
    "tfl.embedding_lookup": _lookup,
    "tfl.l2_normalization": lambda op: 2 if _stored(op) == "i8" else 1,
    "tfl.transpose_conv": lambda op: _first(
        (op.fused_activation_function != "NONE", 4),
        (op.operands[3].type is not none, 3),
    ),
    "tfl.batch_matmul": lambda op: _hybrid(op, 1, 1, 4),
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
    "tfl.lstm": lambda op: _lstm(op, _hybrid(op, 2, 3, 4)),
    "tfl.unidirectional_sequence_lstm": lambda op: _lstm(
        op, 4 if op.diagonal_recurrent_tensors else _hybrid(op, 2, 2, 3)
    ),
    "tfl.bidirectional_sequence_lstm": lambda op: _hybrid(op, 2, 2, 3),
    "tfl.svdf": lambda op: 3 if _stored(op.operands[0]) == "i8" else _hybrid(op, 1, 2, 4),
    **dict.fromkeys(
        ("tfl.rnn", "tfl.unidirectional_sequence_rnn", "tfl.bidirectional_sequence_rnn"),
        lambda op: _hybrid(op, 1, 2, 3),
    ),
}


def version_of(op: Op, options: Any) -> int:
    name = op.op_name
    if not op.operands:
        return 1
    data = op.operands[_DATA_OPERAND.get(name, 0)]
    row, stored, rank = _BY_ELEMENT.get(name, {}), _stored(data), data.type.rank or 0
    versions = [row.get(stored) or row.get("*", 1), _BY_OPTIONS[name](op) if name in _BY_OPTIONS else 1]
    versions += [version for least, version in _FROM_RANK.get(name, {}).items() if rank >= least][-1:]
    shapes = {each.type.shape or () for each in op.operands}
    if name in _BROADCASTING_RANK_5 and len(shapes) > 1 and max(map(len, shapes)) > 4:
        versions.append(_BROADCASTING_RANK_5[name])
    if stored == "i16" and not getattr(options, "potScaleInt16", True):
        versions.append(3 if name == "tfl.add" else 5)
    return max(versions)
