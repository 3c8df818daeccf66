"""The canonicalize pass."""

from irtool.ir import Op
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.canonical import canonical_rules


@register_pass("canonicalize")
def canonicalize(root: Op) -> bool:
    """Fold constants, simplify ops, hoist constants and erase dead ops."""
    return apply_rules(root, canonical_rules(root))
