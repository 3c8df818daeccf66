"""Applies one rule to many programs, and judges each result as `--validate` does."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter, signature
from random import Random
from warnings import catch_warnings

import irtool.lazy_numpy as np
from irtool.analysis.equivalence import compare
from irtool.analysis.validation import Validation
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.formats.text import to_text
from irtool.ir import IRError, Op, Type, clone, collect_diagnostics, f16, f32, i1, i8, ui8, verify
from irtool.ir.crashes import naming_crashes
from irtool.rewrite import Rule, RuleSet, apply_rules
from irtool.rewrite.equations.equation import Form
from irtool.rewrite.equations.sorts import Binds
from irtool.rewrite.observers import Observer, observed
from irtool.rewrite.pipeline import instrumented, run_steps
from irtool.semantics import ShapeError, Tensor
from irtool.testing.rules.catalogue import Entry
from irtool.testing.rules.programs import ELEMENTS, Instance, NoInstanceError, example_program

_MOST_COMBINATIONS = 1 << 16
_DOMAINS = {i1: 2, i8: 1 << 8, ui8: 1 << 8, f16: 1 << 16}
"""The element types of which every value is tried, and how many they have."""


@dataclass
class Verdict:
    checked: int = 0
    """How many programs the rule rewrote without changing their results."""
    exhaustive: int = 0
    """How many of those were run on every possible input."""
    unrunnable: str | None = None
    """Why a program that it rewrote could not be run."""
    fault: str | None = None
    program: str | None = None
    """The text of the program on which it is at fault."""


class _FaultError(Exception):
    pass


def check(entry: Entry, seed: int = 0) -> Verdict:
    checker = _Checker(entry, Random(f"{entry.rule.definition.__name__} {seed}"))
    with suppress(_FaultError), collect_diagnostics(), np.errstate(all="ignore"), catch_warnings(action="ignore"):
        checker.run()
    return checker.verdict


class _Alone(Observer):
    """Turns every other rule off, and counts this one's rewrites."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.fired = rule, False

    def select(self, rules: RuleSet) -> RuleSet:
        return RuleSet(each for each in rules if each.definition is self.rule.definition)

    def rewrote(self, rule: Rule, op: Op, made: Sequence[Op]) -> None:
        self.fired = True


class _Checker:
    def __init__(self, entry: Entry, rng: Random) -> None:
        self.entry, self.rule, self.rng, self.verdict = entry, entry.rule, rng, Verdict()
        self.rules = RuleSet(entry.uses or self.rule)

    def fail(self, fault: str, program: Op | None = None) -> _FaultError:
        self.verdict.fault, self.verdict.program = fault, to_text(program) if program else None
        return _FaultError()

    def run(self) -> None:
        is_built_in = self.rule.definition.__module__.startswith("irtool.")
        if is_built_in and not self.entry.steps:
            raise self.fail("belongs to no pass")
        for number, example in enumerate(self.rule.examples, start=1):
            try:
                with naming_crashes("its example"):
                    program = example_program(example)
            except Error as error:
                raise self.fail(f"has an example that is no valid program: {_message(error)}") from None
            if not self.fires_on(program):
                raise self.fail(f"does not fire on its example {number}", program)
        forms = self.rule.equation.forms if self.rule.equation else []
        idle = [form for form in forms if not self.instantiate(form)]
        if idle and not self.rule.examples:
            raise self.fail(f"never fires as {idle[0]}; give it an example")
        if not forms and not self.rule.examples:
            raise self.fail("never fires, since it has no example")

    def instantiate(self, form: Form) -> bool:
        """Tells whether the rule fired. The first variable's sort picks the element types."""
        values = [each for each in form.variables if each._sort.binds is Binds.VALUE]
        has_constants = len(values) < len(form.variables)
        fired = 0
        for element in ELEMENTS:
            if values and not any(each._sort.accepts(element) for each in values):
                continue
            wanted = (12 if has_constants else 4) if element is f32 or not fired else 1 + has_constants
            fired += (count := self._try(form, element, wanted, attempts=40 if fired else 120))
            combinations = _DOMAINS.get(element, _MOST_COMBINATIONS + 1) ** len(values)
            if count and combinations <= _MOST_COMBINATIONS:
                self._try(form, element, 1, attempts=20, size=combinations)
        return fired > 0

    def _try(self, form: Form, element: Type, wanted: int, attempts: int, size: int | None = None) -> int:
        fired, valid, seen = 0, 0, set[str]()
        for attempt in range(attempts):
            if fired == wanted or (attempt > attempts // 3 and not valid):
                break
            try:
                program = Instance(form, element, self.rng, None if size is None else (size,)).program()
            except (NoInstanceError, Error, ShapeError, TypeError, ValueError, OverflowError):
                continue
            valid += 1
            if (text := to_text(program)) not in seen:
                seen.add(text)
                fired += self.fires_on(program, is_random=True, exhaustively=size is not None)
        return fired

    def fires_on(self, program: Op, *, is_random: bool = False, exhaustively: bool = False) -> bool:
        if not is_random and self._needs_its_pass:
            return self._fires_in_its_pass(program)
        after = clone(program)
        try:
            with observed(alone := _Alone(self.rule), alone=True), naming_crashes(f"the rule '{self.rule.name}'"):
                apply_rules(after, self.rules, hoist=False)
                if alone.fired:
                    verify(after)
        except Error as error:
            raise self.fail(f"fails or leaves an invalid program: {_message(error)}", program) from None
        return alone.fired and self._judge(program, after, is_random, exhaustively)

    def _judge(self, program: Op, after: Op, is_random: bool, exhaustively: bool) -> bool:
        rewritten = {each.sym_name: each for each in after.walk(Func)}
        for before in program.walk(Func):
            if not before.is_public or not before.body.blocks:
                continue
            inputs = list(_every_input(before)) if exhaustively else []
            try:
                found = compare(before, rewritten[before.sym_name], inputs, rounds=0 if inputs else 1)
            except Error as error:
                if is_random:
                    return False
                self.verdict.unrunnable = _message(error)
                return True
            if found:
                raise self.fail(f"changes a result: {found}", program)
            self.verdict.exhaustive += bool(inputs)
        self.verdict.checked += 1
        return True

    @property
    def _needs_its_pass(self) -> bool:
        """Whether the pass gives the rule options, or changes results by design and so is judged in its own way."""
        steps = self.entry.steps.values()
        options = [*signature(self.rule.function).parameters.values()][1:]
        has_options = any(each.default is Parameter.empty for each in options)
        return bool(steps) and (has_options or all(step.pass_.rounds for step in steps))

    def _fires_in_its_pass(self, program: Op) -> bool:
        for step in self.entry.steps.values():
            try:
                with observed(alone := _Alone(self.rule), alone=True), instrumented(Validation().around):
                    run_steps(clone(program), [step])
            except Error as error:
                if alone.fired and _message(error).startswith("could not validate"):
                    self.verdict.unrunnable = _message(error).partition(": ")[2]
                    return True
                raise self.fail(f"fails in '{step.pass_.name}': {_message(error)}", program) from None
            if alone.fired:
                self.verdict.checked += 1
                return True
        return False


def _every_input(function: Func) -> Iterator[list[Tensor]]:
    """Arguments that together hold each combination of values, if they have just the room for that."""
    types = function.function_type.inputs
    counts = [_DOMAINS.get(type.element, 0) for type in types]
    if types and all(type.shape == (np.prod(counts),) for type in types):
        grids = np.meshgrid(*(np.arange(count, dtype=np.uint16 if count > 256 else np.uint8) for count in counts))
        yield [
            Tensor.of(grid.ravel().view(type.element.dtype), type.element)
            for grid, type in zip(grids, types, strict=True)
        ]


def _message(error: Error) -> str:
    return error.diagnostics[0].message if isinstance(error, IRError) else str(error)
