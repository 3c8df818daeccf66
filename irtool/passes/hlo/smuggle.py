"""Hides tf ops from a conversion to StableHLO that would take them apart."""

from irtool.dialects import hlo, tf
from irtool.dialects.func import Func
from irtool.ir import Value, all_attributes
from irtool.rewrite import apply_rules, register_pass, rule


@register_pass("smuggle-disallowed-ops-pass")
def smuggle_disallowed_ops(function: Func) -> None:
    """Wrap tf's resizes in stablehlo.custom_call, so that they reach TFLite whole."""
    apply_rules(function, wrap_in_custom_call, hoist=False)


@rule
def wrap_in_custom_call(op: tf.ResizeBilinear | tf.ResizeNearestNeighbor) -> Value:
    """tf.Op(x) {attributes} -> custom_call @tf.Op(x) {attributes}"""
    return hlo.CustomCall(op.operands, op.op_name).with_attributes(all_attributes(op))
