"""A rule is a function from an op to what replaces it. Its parameter's annotation says which ops it is tried on."""

from __future__ import annotations

import inspect
import os
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, get_args, overload

from irtool.errors import Error
from irtool.ir import Op, Value
from irtool.ir.registry import note_definer
from irtool.records import record

if TYPE_CHECKING:
    from irtool.rewrite.equations.equation import Equation

Replacement: TypeAlias = Value | Sequence[Value] | None
"""A value for each result, or an op with as many results; the op itself if changed in place; None for no match."""

Example: TypeAlias = str | Callable[..., Any]
"""A program on which a rule fires: MLIR text, or a function from arguments to results.

An argument is a `tensor<2x3xf32>` unless its default names another type: `lambda x="4x?xi32": Neg(Neg(x))`.
"""

Review: TypeAlias = Callable[[Any, Op], str | None]
"""Sees the old op and one new op that would replace it. It may amend the new one, or give a reason to decline."""

_INDEXED_OPERANDS = 3


@record
class Rule:
    function: Callable[..., Replacement]
    kinds: tuple[type, ...]
    definition: Callable[..., Any]
    """The function as it was written, which gives the rule its name."""
    retypes: bool = False
    examples: tuple[Example, ...] = ()
    equation: Equation | None = None
    guards: tuple[Callable[[Any], bool], ...] = ()
    reviews: tuple[Review, ...] = ()

    def __post_init__(self) -> None:
        note_definer(self.definition.__module__)

    def __hash__(self) -> int:
        return hash(self.definition)

    def __call__(self, op: Any, **options: Any) -> Replacement:
        return self.function(op, **options)

    @property
    def name(self) -> str:
        """Where it is defined, as in `tfl.clamps.fuse_clamp`. A plug-in's rule goes by the name of its file."""
        module = self.definition.__module__
        if module.startswith("irtool."):
            room = module.split(".", 2)[-1]
        else:
            room = os.path.splitext(os.path.basename(self.definition.__code__.co_filename))[0]
        return f"{room}.{self.definition.__name__.lstrip('_')}"

    def is_named(self, pattern: str) -> bool:
        """`pattern` is the whole name or its last parts, and may hold `*`."""
        return fnmatchcase(self.name, pattern) or fnmatchcase(self.name, f"*.{pattern}")

    def given(self, **options: Any) -> Rule:
        """This rule with values for its keyword parameters."""
        return replace(self, function=partial(self.function, **options))


plugged_in_rules: list[Rule] = []


def add_to_canonicalize(new: Rule) -> None:
    if any(each.name == new.name for each in plugged_in_rules):
        raise Error(f"canonicalize already has a rule '{new.name}'")
    plugged_in_rules.append(new)


def as_examples(example: Example | Sequence[Example]) -> tuple[Example, ...]:
    return (example,) if isinstance(example, str) or callable(example) else tuple(example)


@overload
def rule(function: Callable[..., Replacement], /) -> Rule: ...
@overload
def rule(
    *,
    on: Iterable[type] = (),
    example: Example | Sequence[Example] = (),
    retypes: bool = False,
    canonical: bool = False,
) -> Callable[[Callable[..., Replacement]], Rule]: ...
def rule(
    function: Any = None,
    /,
    *,
    on: Iterable[type] = (),
    example: Example | Sequence[Example] = (),
    retypes: bool = False,
    canonical: bool = False,
) -> Any:
    """Make a rule of a function.

    `on` lists the op classes, where a table gives them rather than the annotation. `irtool rules --check` runs each
    `example`. The driver declines a replacement whose type the users cannot take, unless `retypes` says that changing
    the type is the point. With `canonical`, a plug-in's rule joins those of `canonicalize`.
    """
    if function is None:
        return partial(rule, on=on, example=example, retypes=retypes, canonical=canonical)
    annotation = next(iter(inspect.get_annotations(function, eval_str=True).values()), Op)
    kinds = tuple(on) or get_args(annotation) or (annotation,)
    made = Rule(function, kinds, function, retypes, as_examples(example))
    if canonical:
        add_to_canonicalize(made)
    return made


Rules: TypeAlias = "Rule | RuleSet | ModuleType | Iterable[Rules]"


class RuleSet:
    """Rules in the order in which they are tried. A module gives those it defines, and a package its modules'.

    They are tried only on the ops of `dialect`, and on those that satisfy `where`. `review` sees each op they make.
    A set builds its index as it is used, so a pass that runs on each function keeps its sets.
    """

    def __init__(
        self,
        *rules: Rules,
        dialect: str | None = None,
        where: Callable[[Any], bool] | None = None,
        review: Review | None = None,
    ) -> None:
        self.rules = list(_flatten(rules))
        if dialect:
            self.rules = [narrowed for each in self.rules if (narrowed := _for_dialect(each, dialect))]
        if where:
            self.rules = [replace(each, guards=(where, *each.guards)) for each in self.rules]
        if review:
            self.rules = [replace(each, reviews=(*each.reviews, review)) for each in self.rules]
        self._by_class: dict[type, list[Rule]] = {}
        self.by_class_alone: dict[type, list[Rule]] = {}
        """What `for_op` has found, where the operands make no difference."""
        self._by_classes: dict[tuple[type, ...], list[Rule]] = {}

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def for_op(self, op: Op) -> list[Rule]:
        """The rules that could match, by the classes of `op` and of its first operands. Most equations miss here."""
        classes = (type(op), *map(type, op.operands[:_INDEXED_OPERANDS]))
        if (found := self._by_classes.get(classes)) is None:
            rules = self._for_class(type(op))
            found = [each for each in rules if each.equation is None or each.equation.admits(classes[0], classes[1:])]
            self._by_classes[classes] = found
            if not any(each.equation for each in rules):
                self.by_class_alone[type(op)] = found
        return found

    def _for_class(self, cls: type[Op]) -> list[Rule]:
        if cls not in self._by_class:
            rules = (each for each in self.rules if issubclass(cls, each.kinds))
            self._by_class[cls] = [each for each in rules if each.equation is None or each.equation.forms_for(cls)]
        return self._by_class[cls]


def _for_dialect(rule: Rule, dialect: str) -> Rule | None:
    if rule.equation and rule.equation.dialects and dialect not in rule.equation.dialects:
        return None
    prefix = f"{dialect}."
    return replace(rule, guards=(lambda op: op.op_name.startswith(prefix), *rule.guards))


def _flatten(rules: Any) -> Iterator[Rule]:
    if isinstance(rules, Rule):
        yield rules
    elif isinstance(rules, Iterable):
        for each in rules:
            yield from _flatten(each)
    else:
        members = vars(rules).values()
        yield from (each for each in members if isinstance(each, Rule) and each.definition.__module__ == rules.__name__)
        for found in pkgutil.iter_modules(getattr(rules, "__path__", ())):
            yield from _flatten(import_module(f"{rules.__name__}.{found.name}"))
