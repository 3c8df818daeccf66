"""Checks each pass by running the functions that it changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from irtool.analysis.equivalence import CannotCompareError, Trial, difference, record_trials
from irtool.analysis.equivalence.structure import structure
from irtool.analysis.interpreter import CannotRunError
from irtool.analysis.symbols import references_in
from irtool.analysis.validation.samples import UserSamples
from irtool.dialects.func import Func
from irtool.errors import Error, counted
from irtool.ir import UNKNOWN, Diagnostic, IRError, Location, Op, clone, collect_diagnostics, report, resolve
from irtool.ir.changes import Snapshot
from irtool.progress import progress
from irtool.rewrite import Rule
from irtool.rewrite.observers import after_each_rewrite
from irtool.rewrite.pipeline import Step, instrumented

_ADVICE = "; --sample gives it inputs of your own"


@contextmanager
def validating(module: Op, samples: Mapping[Any, Any] | None = None, function: str | None = None) -> Iterator[None]:
    """Check each pass that runs within. `samples` has an array for each argument of `function`."""
    validation = Validation(UserSamples.read(module, samples, function))
    with instrumented(validation.around):
        yield
    report(Diagnostic("remark", validation.summary(), UNKNOWN))


class _Program:
    """The functions of a program, in the form in which a step must leave their results alone."""

    def __init__(self, step: Step, root: Op, before: Op) -> None:
        if step.pass_.rounds:
            from irtool.analysis.validation.float_form import in_floats

            root = in_floats(root, before)
        self.functions = _functions(root)
        self.keys = {function: key for key, function in self.functions.items()}

    def reached_from(self, function: Func) -> set[str]:
        reached, pending = {function}, [function]
        while pending:
            user = pending.pop()
            named = {resolve(reference, user) for reference in references_in(user)}
            pending += (new := [each for each in self.keys if each in named and each not in reached])
            reached.update(new)
        return {self.keys[each] for each in reached}


class Validation:
    """`around` is the instrument that stands around each step."""

    def __init__(self, samples: UserSamples | None = None) -> None:
        self.samples = samples or UserSamples()
        self.validated: set[str] = set()
        self.ignores_rounding = False
        self.trials: dict[str, list[Trial]] = {}
        """Kept from pass to pass, which saves runs, and stops small errors from adding up unseen."""
        self.trusted: set[str] = set()
        """The ops that took the place of what an exporter had marked with their names."""
        self.copy: Op | None = None
        self.snapshot: Snapshot | None = None
        """Of the program as the last step left it."""
        self.is_busy = False

    def summary(self) -> str:
        if not self.validated and not self.trusted:
            return "no pass changed a function, so there was nothing to validate"
        caveat = ", apart from the rounding and clipping that quantization adds" if self.ignores_rounding else ""
        if self.trusted:
            caveat += f", taking the exporter's marks at their word for {', '.join(sorted(self.trusted))}"
        return f"validated {counted(len(self.validated), 'function')}{caveat}"

    @contextmanager
    def around(self, step: Step, root: Op) -> Iterator[None]:
        if step.pass_.is_pipeline or self.is_busy:
            yield
            return
        if not (self.copy and self.snapshot and self.snapshot.root is root and self.snapshot.is_current()):
            self.trials.clear()  # something that is no pass may have changed what the program means
            self.copy, self.snapshot = clone(root), Snapshot(root)
        before, self.is_busy = self.copy, True
        try:
            yield
            if not self.snapshot.is_current():
                if (changed := _changed(_functions(before), _functions(root))) and step.pass_.defines:
                    self.trials.clear()
                    self.trusted |= _op_names(root) - _op_names(before) - {"tfl.transpose"}
                elif changed:
                    self._check_step(step, before, root, changed)
                self.copy, self.snapshot = clone(root), Snapshot(root)
        finally:
            self.is_busy = False

    def _check_step(self, step: Step, before: Op, root: Op, changed: set[str]) -> None:
        """A private function is checked through its callers, since a pass may rely on what they pass to it."""
        old, new = _Program(step, before, before), _Program(step, root, before)
        if step.pass_.rounds:
            self.trials.clear()
            self.ignores_rounding = True
        kept = [key for key in old.functions if key in new.functions]
        for key in changed.difference(kept):
            if old.functions[key].is_public:
                raise IRError(
                    f"the pass '{step.pass_.name}' removes {key}, which is public", old.functions[key].location
                )
        reached = {key: old.reached_from(old.functions[key]) for key in kept}
        ran: set[Op | None] = set()
        for key in progress(
            sorted(kept, key=lambda key: (not old.functions[key].is_public, -len(reached[key]))), "validating"
        ):
            function = new.functions[key]
            left = {each for each in reached[key] & changed if new.functions.get(each) not in ran}
            if reached[key] & changed if function.is_public else left and function not in ran:
                ran |= {function, *self._check_function(step, before, key, old.functions[key], function)}
                self.validated.add(key)
        self.validated |= {key for key in changed if new.functions.get(key) in ran}
        if step.pass_.rounds:
            self.trials.clear()

    def _check_function(self, step: Step, before: Op, key: str, source: Func, function: Func) -> set[Op | None]:
        """Gives the functions that it ran on the way."""
        ran: set[Op | None] = set()
        name, found = step.pass_.name, None
        try:
            try:
                found = difference(function, self.trials[key], ran)
            except (KeyError, CannotCompareError):
                self.trials[key] = record_trials(source, self.samples.of(source), None, copy=False, like=function)
                self.samples.check_all_ran(source, self.trials[key])
                found = difference(function, self.trials[key], ran)
        except (CannotCompareError, CannotRunError) as error:
            cause = error.diagnostics[0] if isinstance(error, IRError) else None
            why = f"it runs on no input that was tried, since {cause.message}{_ADVICE}" if cause else str(error)
            location = cause.location if cause else function.location
            raise IRError(f"could not validate what the pass '{name}' does to {key}: {why}", location) from None
        if found:
            culprit, location = _blame(step, before, key, self.trials[key]) or ("", function.location)
            raise IRError(f"the pass '{name}' changes what {key} computes{culprit}: {found}", location)
        if not function.is_public:
            del self.trials[key]
        return ran


def _op_names(root: Op) -> set[str]:
    return {op.op_name for op in root.walk() if op.operands}


def _functions(root: Op) -> dict[str, Func]:
    found: dict[str, Func] = {}
    for function in root.walk(Func):
        if function.body.blocks:
            key = name = str(function.reference)
            number = 1
            while key in found:
                key = f"{name} (number {(number := number + 1)})"
            found[key] = function
    return found


def _changed(old: Mapping[str, Func], new: Mapping[str, Func]) -> set[str]:
    """Without the private functions that are gone, whose callers have changed if they had any."""
    return {
        key
        for key, function in old.items()
        if (structure(function.body) != structure(new[key].body) if key in new else function.is_public)
    }


class _Stop(Error):
    """Ends a replay of a pass."""


def _blame(step: Step, before: Op, key: str, trials: Sequence[Trial]) -> tuple[str, Location] | None:
    """The first rewrite after which the results differ, by bisecting replays of the pass."""

    def replay(limit: int | None) -> tuple[list[tuple[Rule, Op]], bool]:
        copy, rewrites = clone(before), list[tuple[Rule, Op]]()

        def note(rule: Rule, op: Op) -> None:
            rewrites.append((rule, op))
            if len(rewrites) == limit:
                raise _Stop

        with collect_diagnostics(), after_each_rewrite(note), suppress(_Stop):
            step.run(copy)
        with suppress(Error, KeyError):
            return rewrites, bool(difference(_Program(step, copy, before).functions[key], trials))
        return rewrites, False

    rewrites, _ = replay(None)
    low, high = 0, len(rewrites)
    if not rewrites or not replay(high)[1]:
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if replay(middle)[1] else (middle, high)
    rule, op = rewrites[high - 1]
    return f", by the rule '{rule.name}' on '{op.op_name}'", op.location
