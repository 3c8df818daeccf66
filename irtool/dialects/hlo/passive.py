"""The ops that irtool only passes through, mostly those that talk to other devices. It knows their own attributes."""

from collections.abc import Sequence
from types import new_class

from irtool.dialects.hlo.base import HloOp
from irtool.ir import AnyAttribute, Region, Value

_GROUPS = "channel_handle replica_groups"
_ATTRIBUTES = {
    "all_gather": f"{_GROUPS} all_gather_dim use_global_device_ids",
    "all_reduce": f"{_GROUPS} use_global_device_ids",
    "all_to_all": f"{_GROUPS} concat_dimension split_count split_dimension",
    "collective_broadcast": _GROUPS,
    "collective_permute": "channel_handle source_target_pairs",
    "infeed": "infeed_config layout",
    "outfeed": "outfeed_config",
    "recv": "channel_handle is_host_transfer source_target_pairs",
    "reduce_scatter": f"{_GROUPS} scatter_dimension use_global_device_ids",
    "select_and_scatter": "padding window_dimensions window_strides",
    "send": "channel_handle is_host_transfer source_target_pairs",
    "torch_index_select": "batch_dims dim",
    "triangular_solve": "left_side lower transpose_a unit_diagonal",
}


class _Passive(HloOp, results="*results"):
    inputs: Sequence[Value]
    bodies: Sequence[Region]


def _declare(name: str, attributes: list[str]) -> None:
    namespace = {"__annotations__": dict.fromkeys(attributes, AnyAttribute), **dict.fromkeys(attributes)}
    new_class(name, (_Passive,), {"name": f"stablehlo.{name}"}, lambda body: body.update(namespace))


for _name, _attributes in _ATTRIBUTES.items():
    _declare(_name, _attributes.split())
