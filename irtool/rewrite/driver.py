"""Applies rules until none matches. It inserts what a rule returns, carries over types and erases what died."""

from collections.abc import Iterable, Iterator, Sequence

from irtool.ir import Effects, IRError, Op, Symbol, Terminator, Type, Value, place
from irtool.rewrite.constants import hoist_constants
from irtool.rewrite.observers import after_each_rewrite as after_each_rewrite
from irtool.rewrite.observers import observers
from irtool.rewrite.rules import Rule, Rules, RuleSet

_REWRITES_PER_OP = 100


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
        self.observers = observers.get()
        for observer in self.observers:
            rules = observer.select(rules)
        self.rules = rules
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
                if rule.guards and not all(guard(op) for guard in rule.guards):
                    continue
                if (replacement := rule.function(op)) is not None and self._apply(rule, op, replacement):
                    changed = True
                    break
        return changed

    def _apply(self, rule: Rule, op: Op, replacement: Value | Sequence[Value]) -> bool:
        if replacement is op:
            self._revisit([op, *(user for result in op.results for user in result.uses)])
            # A rule that reshapes a whole region may have erased the op.
            made = [*self._place(op.operands, op), op] if op.parent else []
        else:
            values, new_ops = _values_for(op, replacement, rule)
            if reason := _objection(rule, op, values, new_ops):
                for observer in self.observers:
                    observer.declined(rule, op, reason)
                return False
            made = self._replace(op, values, new_ops)
        self.allowance -= 1
        if self.allowance < 0:
            raise IRError(f"the rules do not converge: '{rule.name}' keeps rewriting '{op.op_name}'", op.location)
        for observer in self.observers:
            observer.rewrote(rule, op, made)
        return True

    def _replace(self, op: Op, values: Sequence[Value], new_ops: Sequence[Value]) -> list[Op]:
        users = {user for result in op.results for user in result.uses}
        self._revisit(user for result in op.results for user in result.uses)
        made = self._place(new_ops, op)
        for old, new in zip(op.results, values, strict=True):
            old.replace_uses(new, where=users.__contains__)
        if op.is_unused:
            self._erase(op)
        return made

    def _place(self, values: Iterable[Value], anchor: Op) -> list[Op]:
        assert anchor.parent
        placed = place(values, anchor.parent, anchor, anchor.location)
        self._revisit(nested for op in reversed(placed) for nested in reversed(op.walk()))
        return placed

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


def _values_for(op: Op, replacement: Value | Sequence[Value], rule: Rule) -> tuple[Sequence[Value], Sequence[Value]]:
    """The typed value for each result of `op`, and what to place for them: the same, or an op without results."""
    if isinstance(replacement, Op):
        if not replacement.is_typed:
            replacement.typed(*op.result_types)
        values: Sequence[Value] = replacement.results
    else:
        values = [replacement] if isinstance(replacement, Value) else replacement
    if not isinstance(values, Sequence) or not all(isinstance(each, Value) for each in values):
        raise IRError(f"the rule '{rule.name}' must give values or None, not {replacement!r:.60}", op.location)
    if len(values) != len(op.results):
        raise IRError(f"the rule '{rule.name}' gave {len(values)} values for {len(op.results)} results", op.location)
    for old, new in zip(op.results, values, strict=True):
        if isinstance(new, Op) and not new.is_typed:
            new.typed(old.type)
    return values, [replacement] if isinstance(replacement, Op) else values


def _objection(rule: Rule, op: Op, values: Sequence[Value], new_ops: Sequence[Value]) -> str | None:
    for old, new in () if rule.retypes else zip(op.results, values, strict=True):
        if not can_retype(old, new.type):
            return f"the users of {old.type} cannot take {new.type}"
    for review in rule.reviews:
        for new in pending_ops(new_ops):
            if reason := review(op, new):
                return reason
    return None


def pending_ops(values: Iterable[Value]) -> Iterator[Op]:
    """The ops in no block that `values` need, each once."""
    stack, seen = list(values), set[Op]()
    while stack:
        if (op := stack.pop().defining_op) and op.parent is None and op not in seen:
            seen.add(op)
            yield op
            stack += op.operands
