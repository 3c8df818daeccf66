"""Removes the tf ops that only pass a value on."""

from collections.abc import Sequence

from irtool.dialects import tf
from irtool.ir import Op, Value
from irtool.rewrite import apply_rules, register_pass, rule


@rule(example=lambda x: tf.StopGradient(x))
def forward_identity(op: tf.Identity | tf.IdentityN | tf.StopGradient) -> Sequence[Value] | None:
    """identity(x) -> x"""
    return op.operands


@register_pass("tf-remove-identity")
def remove_identity(root: Op) -> bool:
    """Remove tf.Identity, tf.IdentityN and tf.StopGradient, which do nothing in inference."""
    return apply_rules(root, forward_identity, hoist=False)
