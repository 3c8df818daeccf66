"""Hides tf ops from a conversion to StableHLO that would take them apart."""

from irtool.dialects import hlo, tf
from irtool.ir import Value, all_attributes
from irtool.rewrite import rule


@rule(example=lambda x="1x2x2x1xf32": tf.ResizeBilinear(x, [4, 4]))
def wrap_in_custom_call(op: tf.ResizeBilinear | tf.ResizeNearestNeighbor) -> Value:
    """tf.Op(x) {attributes} -> custom_call @tf.Op(x) {attributes}"""
    return hlo.CustomCall(op.operands, op.op_name).with_attributes(all_attributes(op))
