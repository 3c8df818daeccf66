"""Checks each pass by running the functions before and after it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from irtool.analysis.equivalence import Trial, difference, record_trials
from irtool.dialects.func import Func
from irtool.errors import Error, counted
from irtool.ir import UNKNOWN, Diagnostic, IRError, Location, Op, clone, collect_diagnostics
from irtool.progress import progress
from irtool.rewrite import Rule
from irtool.rewrite.driver import after_each_rewrite
from irtool.rewrite.pipeline import Step


class _Stop(Error):
    """Ends a replay of a pass."""


class Validation:
    def __init__(self) -> None:
        self.validated: set[str] = set()
        self.skipped: dict[str, tuple[str, Location]] = {}
        self.ignores_rounding = False

    @contextmanager
    def around(self, step: Step, root: Op) -> Iterator[None]:
        if step.pass_.is_pipeline:
            yield
            return
        before, name = clone(root), step.pass_.name
        yield
        originals, functions = _compared(step, before, before), _compared(step, root, before)
        for key in progress([key for key in originals if key in functions], "validating"):
            try:
                trials = record_trials(originals[key])
                found = difference(functions[key], trials)
            except Error as error:
                self.skipped.setdefault(key, (f"around '{name}': {_reason(error)}", functions[key].location))
                continue
            if found:
                culprit, location = _blame(step, before, key, trials) or ("", functions[key].location)
                raise IRError(f"the pass '{name}' changes what {key} computes{culprit}: {found}", location)
            self.validated.add(key)
        self.ignores_rounding |= step.pass_.rounds

    def remarks(self) -> list[Diagnostic]:
        remarks = [
            Diagnostic("remark", f"could not validate {key} {why}", at) for key, (why, at) in self.skipped.items()
        ]
        done, total = len(self.validated - self.skipped.keys()), len(self.validated | self.skipped.keys())
        caveat = ", apart from the rounding and clipping that quantization adds" if self.ignores_rounding else ""
        return [*remarks, Diagnostic("remark", f"validated {done} of {counted(total, 'function')}{caveat}", UNKNOWN)]


def _compared(step: Step, root: Op, before: Op) -> dict[str, Func]:
    """The functions of `root`, in the form in which `step` must leave their results alone."""
    if not step.pass_.rounds:
        return _functions(root)
    from irtool.analysis.float_form import in_floats

    return _functions(in_floats(root, before))


def _functions(root: Op) -> dict[str, Func]:
    found: dict[str, Func] = {}
    for function in root.walk(Func):
        if function.body.blocks:
            key = str(function.reference)
            found[f"{key} (number {len(found) + 1})" if key in found else key] = function
    return found


def _reason(error: Error) -> str:
    return error.diagnostics[0].message if isinstance(error, IRError) else str(error)


def _blame(step: Step, before: Op, key: str, trials: list[Trial]) -> tuple[str, Location] | None:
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
            return rewrites, bool(difference(_compared(step, copy, before)[key], trials))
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
