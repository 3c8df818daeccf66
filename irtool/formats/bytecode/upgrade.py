"""Turns each version of a VHLO op into today's stablehlo or func op.

A VHLO op writes out every attribute, and lists dimension numbers one by one.
"""

import dataclasses
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from irtool.dialects.hlo import attributes as hlo
from irtool.formats.bytecode.hlo import ALGORITHM_FIELDS, algorithm, channel_handle
from irtool.formats.bytecode.properties import TAKE_ACCURACY
from irtool.ir import UNIT, DenseArray, DenseElements, IntegerAttr, SymbolRef, i1, i32, i64, none, op_class
from irtool.ir.signature import REQUIRED
from irtool.limits import MAX_RANK

Attributes = dict[str, Any]

_GATHER = "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map"
_GATHER_BATCHES = "operand_batching_dims start_indices_batching_dims"
_CONVOLUTION = (
    f"{' '.join(hlo.RAW_CONV_FIELDS)} batch_group_count feature_group_count lhs_dilation precision_config"
    " rhs_dilation window_reversal window_strides"
)
_CHANNEL = "channel_id channel_type is_host_transfer"
_GROUPS = "channel_id replica_groups use_global_device_ids"

_FIRST_VERSIONS = {
    "all_gather": f"all_gather_dim {_GROUPS}",
    "all_reduce": _GROUPS,
    "all_to_all": "channel_id concat_dimension replica_groups split_count split_dimension",
    **dict.fromkeys(("batch_norm_grad", "batch_norm_inference", "batch_norm_training"), "epsilon feature_index"),
    "broadcast": "broadcast_sizes",
    "broadcast_in_dim": "broadcast_dimensions",
    "call": "callee",
    "cholesky": "lower",
    "collective_broadcast": "channel_id replica_groups",
    "collective_permute": "channel_id source_target_pairs",
    "collective_reduce": f"{_GROUPS} has_dynamic_root",
    "compare": "compare_type comparison_direction",
    "composite": "composite_attributes decomposition name version",
    **dict.fromkeys(("concatenate", "get_dimension_size", "set_dimension_size"), "dimension"),
    "constant": "value",
    **dict.fromkeys(("convolution", "dynamic_conv"), f"{_CONVOLUTION} padding"),
    "cross-replica-sum": "replica_groups",
    "custom_call": "api_version backend_config call_target_name called_computations has_side_effect operand_layouts"
    " output_operand_aliases result_layouts",
    "dot": "precision_config",
    "dot_general": "lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions"
    " rhs_contracting_dimensions",
    "dynamic_broadcast_in_dim": "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions",
    "dynamic_gather": _GATHER,
    **dict.fromkeys(("dynamic_iota", "iota"), "iota_dimension"),
    "dynamic_slice": "slice_sizes",
    **dict.fromkeys(("einsum", "unary_einsum"), "einsum_config"),
    "fft": "fft_length fft_type",
    "func": "arg_attrs function_type res_attrs sym_name sym_visibility",
    "gather": f"{_GATHER} slice_sizes",
    "get_tuple_element": "index",
    "infeed": "infeed_config layout",
    **dict.fromkeys(("map", "reduce", "reverse"), "dimensions"),
    "outfeed": "outfeed_config",
    "pad": "edge_padding_high edge_padding_low interior_padding",
    **dict.fromkeys(("recv", "send"), _CHANNEL),
    "reduce_precision": "exponent_bits mantissa_bits",
    "reduce_scatter": f"{_GROUPS} scatter_dimension",
    "reduce_window": "base_dilations padding window_dilations window_dimensions window_strides",
    "rng": "rng_distribution",
    "rng_bit_generator": "rng_algorithm",
    "scatter": "index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims unique_indices"
    " update_window_dims",
    "select_and_scatter": "padding window_dimensions window_strides",
    "slice": "limit_indices start_indices strides",
    "sort": "dimension is_stable",
    "torch_index_select": "batch_dims dim",
    "transpose": "permutation",
    "triangular_solve": "left_side lower transpose_a unit_diagonal",
}
"""The attributes of each op's first version. An op that is not listed has none."""

_SECOND_VERSIONS = {
    **dict.fromkeys(("all_gather", "all_reduce", "all_to_all", "composite"), ""),
    **dict.fromkeys(TAKE_ACCURACY, "result_accuracy"),
    **dict.fromkeys(("dynamic_gather", "gather"), _GATHER_BATCHES),
    **dict.fromkeys(("recv", "send"), "source_target_pairs"),
    "collective_broadcast": "has_dynamic_root",
    "custom_call": "result_tilings",
    "dot_general": " ".join(ALGORITHM_FIELDS),
    "dynamic_conv": "padding",
    "scatter": "input_batching_dims scatter_indices_batching_dims",
}
"""The attributes that each second version added or dropped."""

_DIMENSION_NUMBERS: dict[str, tuple[str, Any]] = {
    "stablehlo.dot_general": ("dot_dimension_numbers", hlo.DotDimensions),
    "stablehlo.gather": ("dimension_numbers", hlo.GatherDimensions),
    "stablehlo.dynamic_gather": ("dimension_numbers", hlo.GatherDimensions),
    "stablehlo.scatter": ("scatter_dimension_numbers", hlo.ScatterDimensions),
}


@cache
def counterpart(versioned: str) -> tuple[str, list[str]]:
    """The name of today's op, and the names of the attributes that this version writes, in their order."""
    found = re.fullmatch(r"vhlo\.(.+)_v([12])", versioned)
    stem, is_second = (found[1], found[2] == "2") if found else ("", False)
    name = f"func.{stem}" if stem in ("func", "call") else f"stablehlo.{stem}"
    if not op_class(name) or (is_second and stem not in _SECOND_VERSIONS):
        raise ValueError(f"'{versioned}' is newer than irtool knows; export for StableHLO 1.20.0 or older")
    changed = _SECOND_VERSIONS[stem].split() if is_second else ()
    return name, sorted({*_FIRST_VERSIONS.get(stem, "").split()}.symmetric_difference(changed))


def upgraded(name: str, given: Attributes) -> Attributes:
    """The attributes of today's op `name`, without those that only state a default."""
    cls, attributes = op_class(name), dict(given)
    assert cls
    _regroup(name, attributes)
    for key, field in cls.signature.attributes.items():
        if key not in attributes:
            continue
        value = attributes[key] = _RESPELLED.get(key, lambda same: same)(attributes[key])
        if isinstance(value, DenseElements) and not field.kind.accepts(value):
            value = attributes[key] = DenseArray(value.type.element, _plain(value))
        if isinstance(value, IntegerAttr) and field.kind.accepts(IntegerAttr(0, i32)):
            value = attributes[key] = IntegerAttr(value.value, i32)
        if field.kind.accepts(value) and field.default is not REQUIRED:
            plain = field.kind.unwrap(value)
            if plain == field.default or _is_idle(key, plain):
                del attributes[key]
    if attributes.get("operand_layouts") == attributes.get("result_layouts") == ():
        del attributes["operand_layouts"], attributes["result_layouts"]
    return attributes


def _symbol(name: Any) -> Any:
    return SymbolRef(name) if isinstance(name, str) else name


_RESPELLED: dict[str, Callable[[Any], Any]] = {
    "callee": _symbol,
    "decomposition": _symbol,
    "called_computations": lambda names: tuple(map(_symbol, names)) if isinstance(names, tuple) else names,
}
_IDLE_ENTRIES: dict[str, Any] = {
    **dict.fromkeys(("window_strides", "lhs_dilation", "rhs_dilation", "base_dilations", "window_dilations"), 1),
    "padding": (0, 0),
    "window_reversal": False,
    "precision_config": hlo.Precision.DEFAULT,
}


def _is_idle(key: str, value: Any) -> bool:
    if key in _IDLE_ENTRIES:
        return all(each == _IDLE_ENTRIES[key] for each in value)
    if isinstance(value, DenseElements):
        return not value.type.size
    return not key.endswith("_layouts") and (value is False or value in ("", (), hlo.ComparisonType.NOTYPE))


def _plain(value: Any) -> Any:
    """An integer, or a list with an entry for each axis."""
    is_list = isinstance(value, DenseElements) and value.type.rank == 1 and value.array.size <= MAX_RANK
    if is_list and value.type.element in (i1, i64):
        return tuple(value.array.tolist())
    if isinstance(value, IntegerAttr):
        return value.value
    raise ValueError(f"an op has {str(value)[:60]} in place of axes or sizes")


def _regroup(name: str, attributes: Attributes) -> None:
    def taken(defaults: dict[str, Any]) -> dict[str, Any]:
        values = defaults | {key: _plain(attributes.pop(key)) for key in defaults if key in attributes}
        if any(type(values[key]) is not type(default) for key, default in defaults.items()):
            raise ValueError(f"'{name}' confuses a number and a list in its dimension numbers")
        return values

    if name in _DIMENSION_NUMBERS:
        key, cls = _DIMENSION_NUMBERS[name]
        attributes[key] = hlo.spelled(cls).wrap(cls(**taken({f.name: f.default for f in dataclasses.fields(cls)})))
    if name in ("stablehlo.convolution", "stablehlo.dynamic_conv"):
        numbers = hlo.ConvDimensions.of_raw(taken(hlo.RAW_CONV_FIELDS))
        attributes["dimension_numbers"] = hlo.spelled(hlo.ConvDimensions).wrap(numbers)
    if name == "stablehlo.dynamic_conv":
        attributes.pop("padding", None)  # its operand always overrode this
    if name == "stablehlo.dot_general":
        parts = [attributes.pop(key, none) for key in ALGORITHM_FIELDS]
        if any(part is not none for part in parts):
            attributes["algorithm"] = algorithm([getattr(part, "value", part) for part in parts])
    if "channel_id" in attributes:
        is_required, (handle, kind) = "channel_type" in attributes, taken({"channel_id": 0, "channel_type": 0}).values()
        if handle or is_required:
            attributes["channel_handle"] = channel_handle(handle, kind)
    for key in ("use_global_device_ids", "has_dynamic_root"):
        if attributes.pop(key, False):
            attributes[key] = UNIT
