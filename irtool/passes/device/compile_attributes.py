"""One spelling for the attributes that say how an op is compiled and replicated."""

import re

from irtool.dialects.func import Func
from irtool.ir import Op, all_attributes, quote
from irtool.rewrite import register_pass

_DEVICE_TYPE = "_xla_compile_device_type"
_COMPILED_TYPES = ("", "CPU", "GPU", "TPU")
_DEVICE_NAME = re.compile(
    r"(/(job:[^/]+|(replica|task):(\d+|\*)|device:(?P<type>\w+|\*)(:(\d+|\*))?|(?P<short>(?i:[cg]pu)):(\d+|\*)))*/?"
)


@register_pass("tf-canonicalize-compile-and-replicate-attributes")
def canonicalize_compile_attributes(function: Func) -> None:
    """Rewrite `_tpu_replicate` and `_XlaMustCompile` as `_replication_info` and `_xla_compile_device_type`."""
    for op in function.walk():
        attributes = op.attributes
        if "_tpu_replicate" in attributes:
            attributes |= {"_replication_info": attributes.pop("_tpu_replicate"), _DEVICE_TYPE: "TPU"}
        must_compile = attributes.pop("_XlaMustCompile", None)
        if must_compile is False and _DEVICE_TYPE in attributes:
            raise op.error(f"has '_XlaMustCompile = false', but '{_DEVICE_TYPE}' says that it is compiled")
        if must_compile and _DEVICE_TYPE not in attributes:
            attributes[_DEVICE_TYPE] = _device_type(op)


def _device_type(op: Op) -> str:
    """It is empty where the op's device leaves it open."""
    device = str(all_attributes(op).get("device", ""))
    if not (parts := _DEVICE_NAME.fullmatch(device)):
        raise op.error(f'needs a device such as "/job:worker/task:0/device:GPU:0", but has {quote(device)}')
    if (type := (parts["type"] or (parts["short"] or "").upper()).strip("*")) not in _COMPILED_TYPES:
        raise op.error(f"must be compiled, so it needs a CPU, GPU or TPU, but its device is {quote(device)}")
    return type
