"""Rules and their driver; passes and pipelines."""

from irtool.rewrite.constants import contents, ints, splat
from irtool.rewrite.driver import apply_rules, can_retype, erase_dead_ops, is_dead
from irtool.rewrite.equations import equation
from irtool.rewrite.folding import fold
from irtool.rewrite.passes import register_pass
from irtool.rewrite.pipeline import run_steps
from irtool.rewrite.rules import Replacement, Rule, RuleSet, rule

__all__ = [
    "Replacement",
    "Rule",
    "RuleSet",
    "apply_rules",
    "can_retype",
    "contents",
    "equation",
    "erase_dead_ops",
    "fold",
    "ints",
    "is_dead",
    "register_pass",
    "rule",
    "run_steps",
    "splat",
]
