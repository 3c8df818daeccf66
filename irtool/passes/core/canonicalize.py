"""The canonicalize pass."""

from collections.abc import Sequence
from enum import StrEnum

from irtool.errors import UsageError
from irtool.ir import Jump, Op
from irtool.rewrite import Rule, RuleSet, register_pass
from irtool.rewrite.driver import Driver
from irtool.rules.canonical import canonical_rules


class RegionSimplification(StrEnum):
    DISABLED = "disabled"
    NORMAL = "normal"
    AGGRESSIVE = "aggressive"


@register_pass("canonicalize")
def canonicalize(
    root: Op,
    *,
    top_down: bool = True,
    region_simplify: RegionSimplification = RegionSimplification.NORMAL,
    max_iterations: int = -1,
    max_num_rewrites: int = -1,
    test_convergence: bool = False,
    enable_patterns: Sequence[str] = (),
    disable_patterns: Sequence[str] = (),
) -> bool:
    """Fold constants, simplify ops, hoist constants and erase dead ops.

    max-iterations bounds the sweeps over the program, and max-num-rewrites the rewrites in each; -1 is no bound. With
    test-convergence it is an error if they stop the work early. region-simplify=disabled leaves blocks and jumps
    alone; normal and aggressive do the same. The patterns are names from `irtool rules`.
    """
    rules = canonical_rules(root)
    if enable_patterns or disable_patterns:
        rules = RuleSet(each for each in rules if _is_chosen(each, enable_patterns, disable_patterns))
    if region_simplify is RegionSimplification.DISABLED:
        rules = RuleSet(rules, where=lambda op: not isinstance(op, Jump))
    if not max_iterations or not max_num_rewrites:
        raise UsageError("max-iterations and max-num-rewrites must be positive, or -1 for no bound")
    driver = Driver(root, rules, top_down=top_down)
    changed = driver.run(most_sweeps=max_iterations, most_rewrites=max_num_rewrites)
    if test_convergence and not driver.has_converged:
        raise root.error("still changes after the sweeps that max-iterations allows")
    return changed


def _is_chosen(rule: Rule, enabled: Sequence[str], disabled: Sequence[str]) -> bool:
    return (not enabled or any(map(rule.is_named, enabled))) and not any(map(rule.is_named, disabled))
