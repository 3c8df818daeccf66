"""Every rule, with the passes that apply it."""

import inspect
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import irtool.dialects
import irtool.passes
import irtool.rules
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.errors import Error, UsageError, did_you_mean
from irtool.ir import Block, Op, Region, collect_diagnostics, create
from irtool.plugins import plugin_members
from irtool.rewrite import Rule, RuleSet
from irtool.rewrite.observers import Observer, observed
from irtool.rewrite.passes import Pass, find_pass, pass_names
from irtool.rewrite.pipeline import Step


@dataclass
class Entry:
    rule: Rule
    steps: dict[str, Step] = field(default_factory=dict)
    """The passes that apply it, by name, each with options under which it does."""
    uses: list[Rule] = field(default_factory=list)
    """The rule as those passes apply it, with their guards and reviews."""

    @property
    def equation(self) -> str | None:
        return str(self.rule.equation) if self.rule.equation else None

    @property
    def summary(self) -> str:
        """The equation, or else the first paragraph of the docstring."""
        return self.equation or " ".join((inspect.getdoc(self.rule.definition) or "").partition("\n\n")[0].split())


def catalogue(patterns: Sequence[str] = ()) -> list[Entry]:
    """The rules that `patterns` name, or all, in the order of their names."""
    passes = list(map(find_pass, pass_names()))
    plugged_in = [each for each in plugin_members() if isinstance(each, Rule)]
    entries = {rule.definition: Entry(rule) for rule in RuleSet(irtool.rules, irtool.passes, plugged_in)}
    for step in (step for each in passes if not each.is_pipeline for step in _variants(each)):
        for rule in RuleSet(step.pass_.rules, _rules_applied_by(step)):
            entry = entries.setdefault(rule.definition, Entry(rule))
            entry.steps.setdefault(step.pass_.name, step)
            if not any(each is rule for each in entry.uses):
                entry.uses.append(rule)
    listed = sorted(entries.values(), key=lambda entry: entry.rule.name)
    for pattern in patterns:
        if not any(entry.rule.is_named(pattern) for entry in listed):
            names = [name for entry in listed for name in (entry.rule.name, entry.rule.name.rpartition(".")[2])]
            raise UsageError(f"there is no rule '{pattern}'{did_you_mean(pattern, names)}")
    return [entry for entry in listed if not patterns or any(map(entry.rule.is_named, patterns))]


def module_of(*ops: Op) -> Module:
    return Module(Region(Block((), ops))).typed()


def _variants(pass_: Pass) -> Iterator[Step]:
    """The pass with its defaults, and with each switch turned."""
    yield Step(pass_)
    for option in pass_.options.values():
        if isinstance(option.default, bool):
            yield Step(pass_, {option.name.replace("-", "_"): not option.default})


class _Collector(Observer):
    def __init__(self) -> None:
        self.rules: list[Rule] = []

    def select(self, rules: RuleSet) -> RuleSet:
        self.rules += rules
        return RuleSet()


def _rules_applied_by(step: Step) -> list[Rule]:
    """What the step hands to the driver, given a function that mentions each dialect and computes nothing."""
    collector = _Collector()
    with collect_diagnostics(), observed(collector, alone=True), suppress(Error):
        function = Func.declare("main", [])
        for dialect in pkgutil.iter_modules(irtool.dialects.__path__):
            function.body.entry.append(create(f"{dialect.name}.nothing"))
        function.body.entry.append(create("stablehlo.nothing"))
        step.run(module_of(function.returns()))
    return collector.rules
