"""Marks tfl ops with their device, their cost there, and their arithmetic."""

from collections.abc import Sequence

from irtool.dialects.func import Func
from irtool.ir import FloatAttr, IntegerAttr, f32
from irtool.passes.device.arithmetic import ESTIMATES, arithmetic_count
from irtool.passes.device.targets import CPU, TARGETS, UNMODELLED_COST, find_target, inference_type, needs_a_device
from irtool.rewrite import register_pass


@register_pass("tfl-target-annotation")
def annotate_targets(function: Func, *, device_specs: Sequence[str] = ()) -> None:
    """Give each op a `tac.inference_type`, and as `tac.device` the first of `device-specs` that runs it, else CPU.

    An op with the attribute `tac.skip_target_annotation` is left alone.
    """
    targets = list(map(find_target, device_specs))
    for op in function.body.walk():
        if needs_a_device(op) and "tac.skip_target_annotation" not in op.attributes:
            device = next((each for each in targets if each.runs(op)), CPU).name
            op.attributes |= {"tac.device": device, "tac.inference_type": inference_type(op).value}


@register_pass("tfl-get-op-cost")
def annotate_costs(function: Func) -> None:
    """Give each op that has a `tac.device` its estimated cost there, as `tac.cost`."""
    for op in function.body.walk():
        if isinstance(device := op.attributes.get("tac.device"), str):
            cost = target.cost(op) if (target := TARGETS.get(device.upper())) else UNMODELLED_COST
            op.attributes["tac.cost"] = FloatAttr(float(f32.dtype.type(cost)))


@register_pass("tfl-get-arithmetic-count")
def annotate_arithmetic(function: Func) -> None:
    """Give each op that LiteRT has an estimate for its `_arithmetic_count`, which is -1 where a size is dynamic."""
    for op in function.body.walk():
        if op.op_name in ESTIMATES:
            count = arithmetic_count(op)
            op.attributes["_arithmetic_count"] = IntegerAttr(-1 if count is None or count >= 1 << 63 else count)
