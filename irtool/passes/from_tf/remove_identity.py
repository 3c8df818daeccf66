"""Removes the tf ops that only pass a value on."""

from irtool.dialects import tf
from irtool.ir import Op
from irtool.rewrite import RuleSet, apply_rules, register_pass
from irtool.rules.from_tf.prepare.cleanup import pass_on


@register_pass("tf-remove-identity")
def remove_identity(root: Op) -> bool:
    """Remove tf.Identity, tf.IdentityN and tf.StopGradient, which do nothing in inference."""
    rules = RuleSet(pass_on, where=lambda op: isinstance(op, tf.Identity | tf.IdentityN | tf.StopGradient))
    return apply_rules(root, rules, hoist=False)
