"""Shows what passes and rules do: traces, dumps of the program, and times."""

import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from irtool.ir import Diagnostic, Op
from irtool.records import record
from irtool.rewrite.observers import Observer
from irtool.rewrite.pipeline import Step
from irtool.rewrite.rules import Rule


class Trace(Observer):
    """Prints a line for each rule that fires, and for each replacement that the driver declines."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.declines: set[tuple[str, Op, str]] = set()

    def rewrote(self, rule: Rule, op: Op, made: Sequence[Op]) -> None:
        names = ", ".join(dict.fromkeys(each.op_name for each in made))
        outcome = "changed in place" if op in made else f"-> {names}" if made else "removed"
        self._print(op, f"{rule.name}: {op.op_name} {outcome}")

    def declined(self, rule: Rule, op: Op, reason: str) -> None:
        if (rule.name, op, reason) not in self.declines:  # each sweep tries again
            self.declines.add((rule.name, op, reason))
            self._print(op, f"{rule.name}: {op.op_name} declined, since {reason}")

    def _print(self, op: Op, message: str) -> None:
        print(Diagnostic("remark", message, op.location).render(self.file).partition("\n")[0], file=sys.stderr)


@record
class Dumps:
    """Prints the program around the passes that are named; "*" names all."""

    to_text: Callable[..., str]
    before: Collection[str] = ()
    after: Collection[str] = ()
    only_changes: bool = False
    only_failures: bool = False

    @contextmanager
    def __call__(self, step: Step, root: Op) -> Iterator[None]:
        name = step.pass_.name
        dumps_after = not {name, "*"}.isdisjoint(self.after) and not self.only_failures
        if not {name, "*"}.isdisjoint(self.before):
            self._print(f"Before {name}", self.to_text(root))
        earlier = self.to_text(root) if dumps_after and self.only_changes else None
        try:
            yield
        except Exception:
            if not step.pass_.is_pipeline and (self.only_failures or dumps_after):
                self._print(f"After {name} Failed", self._text_of_invalid(root))
            raise
        if dumps_after and (text := self.to_text(root)) != earlier:
            self._print(f"After {name}", text)

    def _text_of_invalid(self, root: Op) -> str:
        try:
            return self.to_text(root, generic=True)
        except Exception as error:
            return f"// The program is too damaged to print: {error}"

    def _print(self, title: str, text: str) -> None:
        print(f"// -----// IR Dump {title} //----- //\n{text}", file=sys.stderr)


@contextmanager
def timed(step: Step, root: Op) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{time.perf_counter() - start:9.4f} s  {step.pass_.name}", file=sys.stderr)
