"""Applies rules until none matches. It inserts what a rule returns, carries over types and erases what died."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from irtool.ir import Effects, IRError, Op, Symbol, Terminator, Type, Value, place
from irtool.rewrite.constants import hoist_constants
from irtool.rewrite.rules import Rule, Rules, RuleSet

_REWRITES_PER_OP = 100
Listener = Callable[[Rule, Op], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def apply_rules(root: Op, rules: Rules, *, hoist: bool = True, erase_dead: bool = True) -> bool:
    """Rewrite the ops within `root`, from the top down, to a fixed point. Tells whether anything changed.

    With `hoist`, equal constants are merged and moved to the start of their function, which counts as no change.
    Without `erase_dead`, unused ops stay and are rewritten too, as in a conversion.
    """
    driver = _Driver(root, rules if isinstance(rules, RuleSet) else RuleSet(rules), erase_dead)
    changed = False
    while True:
        if hoist:
            hoist_constants(root)
        if not driver.sweep():
            return changed
        changed = True


@contextmanager
def after_each_rewrite(listener: Listener) -> Iterator[None]:
    """Call `listener` with each rule that fired and the op that it replaced."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def is_dead(op: Op) -> bool:
    return op.is_unused and op.side_effects() <= Effects.READS and not isinstance(op, Terminator | Symbol)


def erase_dead_ops(root: Op) -> None:
    for op in reversed(root.walk()[1:]):
        if op.parent and is_dead(op):
            op.erase()


def can_retype(value: Value, type: Type) -> bool:
    """Whether every user of `value` could take one of `type` instead."""
    return value.type is type or (
        value.type.is_compatible(type) and all(getattr(user, "takes_refined_operands", False) for user in value.uses)
    )


class _Driver:
    def __init__(self, root: Op, rules: RuleSet, erase_dead: bool) -> None:
        self.erase_dead = erase_dead
        self.root = root
        self.rules = rules
        self.listener = _listener.get()
        self.worklist: dict[Op, None] = {}
        self.allowance = 1000 + _REWRITES_PER_OP * len(root.walk())

    def sweep(self) -> bool:
        self.worklist = dict.fromkeys(reversed(self.root.walk()[1:]))
        changed = False
        while self.worklist:
            op, _ = self.worklist.popitem()
            if op.parent is None:
                continue
            if self.erase_dead and is_dead(op):
                self._erase(op)
                changed = True
                continue
            for rule in self.rules.for_op(op):
                if (replacement := rule.function(op)) is not None and self._apply(rule, op, replacement):
                    changed = True
                    break
        return changed

    def _apply(self, rule: Rule, op: Op, replacement: Value | Sequence[Value]) -> bool:
        if replacement is op:
            self._revisit([op, *(user for result in op.results for user in result.uses)])
            if op.parent:  # a rule that reshapes a whole region may have erased it
                self._place(op.operands, op)
        elif not self._replace(op, _values_for(op, replacement), rule):
            return False
        self.allowance -= 1
        if self.allowance < 0:
            raise IRError(f"the rules do not converge: '{rule.name}' keeps rewriting '{op.op_name}'", op.location)
        if self.listener:
            self.listener(rule, op)
        return True

    def _replace(self, op: Op, values: Sequence[Value], rule: Rule) -> bool:
        if len(values) != len(op.results):
            raise TypeError(f"the rule '{rule.name}' gave {len(values)} values for {len(op.results)} results")
        pairs = list(zip(op.results, values, strict=True))
        for old, new in pairs:
            if isinstance(new, Op) and not new.is_typed:
                new.typed(old.type)
        if not rule.retypes and not all(can_retype(old, new.type) for old, new in pairs):
            return False
        users = {user for result in op.results for user in result.uses}
        self._revisit(user for result in op.results for user in result.uses)
        self._place(values, op)
        for old, new in pairs:
            old.replace_uses(new, where=users.__contains__)
        if op.is_unused:
            self._erase(op)
        return True

    def _place(self, values: Iterable[Value], anchor: Op) -> None:
        assert anchor.parent
        placed = place(values, anchor.parent, anchor, anchor.location)
        self._revisit(nested for op in reversed(placed) for nested in reversed(op.walk()))

    def _erase(self, op: Op) -> None:
        operands = [operand for nested in op.walk() for operand in nested.operands]
        op.erase()
        for operand in operands:
            # Its producer may now be dead, and its last user may now be free to fuse with it.
            if len(operand.uses) < 2:
                self._revisit([*operand.uses, operand.defining_op])

    def _revisit(self, ops: Iterable[Op | None]) -> None:
        for op in ops:
            if op and op is not self.root and self.root.contains(op):
                self.worklist[op] = None


def _values_for(op: Op, replacement: Value | Sequence[Value]) -> Sequence[Value]:
    if not isinstance(replacement, Op):
        return [replacement] if isinstance(replacement, Value) else replacement
    if not replacement.is_typed:
        replacement.typed(*op.result_types)
    if not replacement.results and op.parent:
        place([replacement], op.parent, op, op.location)
    return replacement.results
