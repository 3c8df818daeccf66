"""Replaces stablehlo and mhlo ops with the tf and tfl ops that do the same."""

import dataclasses

from irtool.dialects import hlo
from irtool.dialects.func import Func
from irtool.ir import Op, Value
from irtool.rewrite import Rule, RuleSet, apply_rules, register_pass
from irtool.rules.from_hlo import convolutions, counterparts, indexing, windows
from irtool.rules.from_hlo.composites import lower_composite
from irtool.rules.hlo.query import has_quantized, is_sound


@register_pass("tf-legalize-hlo")
def legalize_hlo(function: Func) -> None:
    """Replace stablehlo and mhlo ops with tf ops. An op stays if tf has no equal of it, or none for its types."""
    # An average spans several ops, so it is matched before they are replaced one by one.
    apply_rules(function, _guarded(windows.average_pool), hoist=False)
    apply_rules(
        function, map(_guarded, RuleSet(convolutions, windows, indexing, counterparts)), hoist=False, erase_dead=False
    )


def _guarded(lowering: Rule) -> Rule:
    def attempt(op: Op) -> Value | None:
        # The body of a reduction is part of that op, and goes or stays with it.
        if op.ancestor(hlo.AppliesBody) or has_quantized(op) or len(op.results) != 1:
            return None
        if any(type.rank is None for type in (op.type, *op.operand_types)):
            return None
        if not isinstance(new := lowering(op), Value):
            return None
        if isinstance(new, Op) and not new.parent:
            new.typed(op.type)
        return new if is_sound(new) else None

    return dataclasses.replace(lowering, function=attempt)


@register_pass("composite-lowering")
def lower_composites(function: Func) -> None:
    """Replace composites of known names with tfl ops. One stays if its attributes or types have no such form."""
    apply_rules(function, lower_composite, hoist=False)
