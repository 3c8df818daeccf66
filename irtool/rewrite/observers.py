"""How tracing, validation and the other tools watch the driver, and turn rules off."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from irtool.ir import Op
from irtool.rewrite.rules import Rule, RuleSet


class Observer:
    def select(self, rules: RuleSet) -> RuleSet:
        """Sees the rules before they are applied, and gives those that may be."""
        return rules

    def rewrote(self, rule: Rule, op: Op, made: Sequence[Op]) -> None:
        """`rule` replaced `op`. `made` are the ops that it added or changed."""

    def declined(self, rule: Rule, op: Op, reason: str) -> None:
        """The driver did not take what `rule` offered for `op`."""


observers: ContextVar[tuple[Observer, ...]] = ContextVar("observers", default=())


@contextmanager
def observed(*added: Observer, alone: bool = False) -> Iterator[None]:
    """With `alone`, the observers so far see nothing meanwhile."""
    token = observers.set(added if alone else (*observers.get(), *added))
    try:
        yield
    finally:
        observers.reset(token)


class Only(Observer):
    """Turns off the rules that are not `wanted`."""

    def __init__(self, wanted: Callable[[Rule], bool]) -> None:
        self.wanted = wanted

    def select(self, rules: RuleSet) -> RuleSet:
        return RuleSet(each for each in rules if self.wanted(each))


class _Listener(Observer):
    def __init__(self, listener: Callable[[Rule, Op], None]) -> None:
        self.listener = listener

    def rewrote(self, rule: Rule, op: Op, made: Sequence[Op]) -> None:
        self.listener(rule, op)


def after_each_rewrite(listener: Callable[[Rule, Op], None]) -> AbstractContextManager[None]:
    """Call `listener` with each rule that fires and the op that it replaces. It is for replays, which go untraced."""
    return observed(*(each for each in observers.get() if isinstance(each, Only)), _Listener(listener), alone=True)
