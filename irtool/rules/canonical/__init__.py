"""Canonical forms. A module or package here holds the rules of the dialect that it is named for, or lists `RULES`."""

from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec

from irtool.ir import Op
from irtool.rewrite import Rule, RuleSet, fold
from irtool.rewrite.rules import plugged_in_rules


def canonical_rules(root: Op) -> RuleSet:
    """Folding, and the rules of each dialect that `root` uses. Other passes run these beside their own."""
    dialects = {name.partition(".")[0] for name in {op.op_name for op in root.walk()}}
    return _combined(frozenset(dialects), tuple(plugged_in_rules))


@lru_cache(maxsize=64)
def _combined(dialects: frozenset[str], plugged_in: tuple[Rule, ...]) -> RuleSet:
    return RuleSet(fold, map(_rules_of, sorted(dialects)), plugged_in)


@cache
def _rules_of(dialect: str) -> RuleSet:
    name = f"{__name__}.{dialect}"
    if not dialect.isidentifier() or dialect.startswith("_") or not find_spec(name):
        return RuleSet()
    return RuleSet(getattr(module := import_module(name), "RULES", module))
