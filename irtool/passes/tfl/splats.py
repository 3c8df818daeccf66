"""The pass that keeps repeated numbers out of a model's file."""

from irtool.dialects.func import Func
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.tfl.splats import fill_large_splat


@register_pass("tfl-fill-large-splats")
def fill_large_splats(function: Func) -> bool:
    """Compute each large constant of one number that only serves as a buffer. Folding undoes this, so it comes last."""
    return apply_rules(function, fill_large_splat, hoist=False)
