"""A rule is a function from an op to what replaces it. Its parameter's annotation says which ops it is tried on."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias, get_args, overload

from irtool.ir import Op, Value

Replacement: TypeAlias = Value | Sequence[Value] | None
"""A value for each result, or an op with as many results; the op itself if changed in place; None for no match."""


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Replacement]
    kinds: tuple[type, ...]
    name: str
    retypes: bool = False

    def __call__(self, op: Any, **options: Any) -> Replacement:
        return self.function(op, **options)

    def given(self, **options: Any) -> Rule:
        """This rule with values for its keyword parameters."""
        return Rule(partial(self.function, **options), self.kinds, self.name, self.retypes)


plugged_in_rules: list[Rule] = []


@overload
def rule(function: Callable[..., Replacement], /) -> Rule: ...
@overload
def rule(
    *, on: Iterable[type] = (), retypes: bool = False, canonical: bool = False
) -> Callable[[Callable[..., Replacement]], Rule]: ...
def rule(function: Any = None, /, *, on: Iterable[type] = (), retypes: bool = False, canonical: bool = False) -> Any:
    """Make a rule of a function.

    `on` lists the op classes, where a table gives them rather than the annotation. The driver declines a replacement
    whose type the users cannot take, unless `retypes` says that changing the type is the point. With `canonical`,
    a plug-in's rule joins those of `canonicalize`.
    """
    if function is None:
        return partial(rule, on=on, retypes=retypes, canonical=canonical)
    annotation = next(iter(inspect.get_annotations(function, eval_str=True).values()), Op)
    made = Rule(function, tuple(on) or get_args(annotation) or (annotation,), function.__name__, retypes)
    if canonical:
        plugged_in_rules.append(made)
    return made


Rules: TypeAlias = "Rule | RuleSet | ModuleType | Iterable[Rules]"


class RuleSet:
    """Rules in the order in which they are tried. A module gives those it defines, and a package its modules'."""

    def __init__(self, *rules: Rules) -> None:
        self.rules = list(_flatten(rules))
        self._by_class: dict[type, list[Rule]] = {}

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def for_op(self, op: Op) -> list[Rule]:
        if (found := self._by_class.get(type(op))) is None:
            found = self._by_class[type(op)] = [each for each in self.rules if isinstance(op, each.kinds)]
        return found


def _flatten(rules: Any) -> Iterator[Rule]:
    if isinstance(rules, Rule):
        yield rules
    elif isinstance(rules, Iterable):
        for each in rules:
            yield from _flatten(each)
    else:
        members = vars(rules).values()
        yield from (each for each in members if isinstance(each, Rule) and _home(each) == rules.__name__)
        for found in pkgutil.iter_modules(getattr(rules, "__path__", ())):
            yield from _flatten(import_module(f"{rules.__name__}.{found.name}"))


def _home(rule: Rule) -> str:
    return getattr(rule.function, "func", rule.function).__module__
