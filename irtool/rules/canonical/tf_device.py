"""Launches and clusters hold only what runs on their device."""

from irtool.dialects.tf_device import Cluster, Launch
from irtool.dialects.tf_type import ResourceType
from irtool.ir import Value
from irtool.rewrite import rule
from irtool.rules.build.regions import without_passed_through
from irtool.rules.canonical import examples


@rule(example=examples.HANDLES)
def drop_empty_launch(op: Launch) -> list[Value] | None:
    """launch { return xs } -> xs"""
    end = op.body.entry.terminator
    return list(end.operands) if not end.previous_op and len(end.operands) == len(op.results) else None


@rule(example=examples.HANDLES)
def drop_returned_handles(op: Cluster) -> list[Value] | None:
    """cluster { ... return handle } -> the handle itself. Any other value gets the cluster's device, so it stays."""
    return without_passed_through(op, lambda value: isinstance(value.type.element, ResourceType))
