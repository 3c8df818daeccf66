"""Sequences of passes: their text, and running them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import field
from typing import Any

from irtool.errors import UsageError
from irtool.ir import IRError, Op, verify
from irtool.ir.crashes import naming_crashes
from irtool.ir.op import edits
from irtool.limits import MAX_NESTING
from irtool.progress import showing
from irtool.records import record
from irtool.rewrite.observers import Observer, observed
from irtool.rewrite.passes import Pass, find_pass
from irtool.rewrite.rules import Rule

_OPTION = re.compile(r"""\s*([^\s=]+)(?:=(?:"([^"]*)"|'([^']*)'|\{([^{}]*)\}|(\S*)))?\s*""")
_SINGLE_STEP = re.compile(r"\s*([\w.-]+)(?:=(.*))?", re.DOTALL)
_PIPELINE_PART = re.compile(r"\s*(?:([\w.-]+)\s*(?:(\()|\{((?:[^{}]|\{[^{}]*\})*)\})?|(\))|,)\s*")


@record
class Step:
    """A pass with its options."""

    pass_: Pass
    keywords: Mapping[str, Any] = field(default_factory=dict)
    nesting: tuple[str, ...] = ()
    """The names of the ops that lead from the module to those that the pass runs on."""

    def run(self, root: Op) -> bool:
        """Tells whether the program may have changed."""
        targets = [root]
        for name in self.nesting:
            nested = (op for each in targets for region in each.regions for block in region.blocks for op in block)
            targets = [op for op in nested if name in (op.op_name, "any")]
        changes = [self.pass_.run(target, self.keywords) for target in targets]
        return any(changes)


Instrument = Callable[[Step, Op], AbstractContextManager[object]]
"""Stands around each step, as timing, printing and validation do."""

_instruments: ContextVar[Sequence[Instrument]] = ContextVar("instruments", default=())
_is_running: ContextVar[bool] = ContextVar("is_running", default=False)


def parse_steps(given: Iterable[Step | str]) -> list[Step]:
    """Each text is `name`, `name=option=value option=value`, or a pipeline."""
    steps = []
    for each in given:
        if isinstance(each, Step):
            steps.append(each)
        elif single := _SINGLE_STEP.fullmatch(each):
            steps.append(_step(single[1], single[2] or ""))
        else:
            steps += parse_pipeline(each)
    return steps


def parse_pipeline(text: str) -> list[Step]:
    """MLIR's `builtin.module(func.func(cse,canonicalize{option=value}))`."""
    steps, nesting, position = [], list[str](), 0
    while position < len(text):
        part = _PIPELINE_PART.match(text, position)
        if part is None or (part[4] and not nesting) or len(nesting) > MAX_NESTING:
            raise UsageError(f"cannot read the pipeline from '{text[position:][:60]}'")
        name, opens, options, closes = part.groups()
        if opens:
            nesting.append(name)
        elif closes:
            nesting.pop()
        elif name:
            steps.append(_step(name, options or "", nesting[nesting[:1] in (["builtin.module"], ["any"]) :]))
        position = part.end()
    if nesting:
        raise UsageError(f"the pipeline does not close '{nesting[-1]}('")
    return steps


def run_steps(root: Op, steps: Sequence[Step | str]) -> None:
    """Run each step and verify its result. A pass that is a pipeline calls this too.

    Within a pipeline, a step that placed, erased and rewired no op is verified with the next one that does.
    """
    parsed = parse_steps(steps)
    for number, step in enumerate(parsed, start=1):
        with showing(f"{step.pass_.name} ({number} of {len(parsed)})"), ExitStack() as stack:
            for instrument in _instruments.get():
                stack.enter_context(instrument(step, root))
            with naming_crashes(f"the pass '{step.pass_.name}'"):
                is_nested, before = _is_running.get(), edits.count
                stack.callback(_is_running.reset, _is_running.set(True))
                with observed(makers := _Makers()):
                    changed = step.run(root)
                if changed and (edits.count != before or not is_nested):
                    _verify_after(step, root, makers)


class _Makers(Observer):
    """Remembers which rule made each op."""

    def __init__(self) -> None:
        self.rules: dict[int, Rule] = {}
        """By the ops' identities, so that erased ones and their weights can be freed."""

    def rewrote(self, rule: Rule, op: Op, made: Sequence[Op]) -> None:
        for each in made:
            self.rules[id(each)] = rule

    def culprit(self, op: Op) -> Rule | None:
        suspects = (op, *(operand.defining_op or op for operand in op.operands))
        return next((self.rules[id(each)] for each in suspects if id(each) in self.rules), None)


def _verify_after(step: Step, root: Op, makers: _Makers) -> None:
    try:
        verify(root)
    except IRError as error:
        first = error.diagnostics[0]
        rule = makers.culprit(error.op) if isinstance(error.op, Op) else None
        culprit = f"the rule '{rule.name}' of " if rule else ""
        raise IRError(f"after {culprit}the pass '{step.pass_.name}', {first.message}", first.location) from None


@contextmanager
def instrumented(*instruments: Instrument) -> Iterator[None]:
    token = _instruments.set((*_instruments.get(), *instruments))
    try:
        yield
    finally:
        _instruments.reset(token)


def _step(name: str, options: str, nesting: Sequence[str] = ()) -> Step:
    found = find_pass(name)
    given = {each[1]: next((v for v in each.groups()[1:] if v is not None), None) for each in _OPTION.finditer(options)}
    return Step(found, found.keywords(given), tuple(nesting))
