"""Applies rules until none matches. It inserts what a rule returns, carries over types and erases what died."""

from collections.abc import Iterable, Sequence

from irtool.ir import Effects, IRError, Isolated, Op, Symbol, Terminator, Type, Value, place
from irtool.rewrite.constants import hoist_constants
from irtool.rewrite.observers import observers
from irtool.rewrite.rules import Rule, Rules, RuleSet

_REWRITES_PER_OP = 100
_REACH = 16
"""How many ops deep a rule is taken to look. It bounds how far from a rewrite the next sweep tries again."""


def apply_rules(root: Op, rules: Rules, *, hoist: bool = True, erase_dead: bool = True) -> bool:
    """Rewrite the ops within `root`, from the top down, to a fixed point. Tells whether anything changed.

    With `hoist`, equal constants are merged and moved to the start of their function, which counts as no change.
    Without `erase_dead`, unused ops stay and are rewritten too, as in a conversion.
    """
    return Driver(root, rules, hoist=hoist, erase_dead=erase_dead).run()


def is_dead(op: Op) -> bool:
    return op.is_unused and op.side_effects() <= Effects.READS and not isinstance(op, (Terminator, Symbol))


def erase_dead_ops(root: Op) -> None:
    for op in reversed(root.walk()[1:]):
        if not op.uses and op.parent and is_dead(op):
            op.erase()


def can_retype(value: Value, type: Type) -> bool:
    """Whether every user of `value` could take one of `type` instead."""
    return value.type is type or (
        value.type.is_compatible(type) and all(getattr(user, "takes_refined_operands", False) for user in value.uses)
    )


class Driver:
    def __init__(
        self, root: Op, rules: Rules, *, hoist: bool = True, erase_dead: bool = True, top_down: bool = True
    ) -> None:
        self.root, self.hoist, self.erase_dead, self.top_down = root, hoist, erase_dead, top_down
        self.rules = rules if isinstance(rules, RuleSet) else RuleSet(rules)
        self.observers = observers.get()
        for observer in self.observers:
            self.rules = observer.select(self.rules)
        self.worklist: dict[Op, None] = {}
        self.touched: set[Op] | None = None
        """The ops next to this sweep's rewrites; None if one may have changed anything."""
        self.is_closed = isinstance(root, Isolated)
        """No op within the root has a neighbour outside it."""
        self.allowance = 0
        self.has_converged = False

    def run(self, most_sweeps: int = -1, most_rewrites: int = -1) -> bool:
        """Sweep until nothing changes, or a bound is reached. Tells whether anything changed."""
        changed = False
        while True:
            if self.hoist:
                hoist_constants(self.root)
            if most_sweeps == 0:
                return changed
            ops = self.root.walk()[1:]
            if not changed:
                self.allowance = 1000 + _REWRITES_PER_OP * len(ops)
            if not self._sweep(self._affected(ops), most_rewrites):
                self.has_converged = True
                return changed
            changed, most_sweeps = True, most_sweeps - 1

    def _affected(self, ops: list[Op]) -> list[Op]:
        """Those of `ops` on which the last sweep may have let a rule match: all, before the first."""
        if self.touched is None or len(self.touched) > len(ops) // 2:
            return ops
        near = front = self.touched
        for _ in range(_REACH):
            front = {user for op in front for result in op.results for user in result.uses} - near
            near = near | front
        return [op for op in ops if op in near or op.regions]

    def _sweep(self, ops: list[Op], most_rewrites: int) -> bool:
        worklist = self.worklist = dict.fromkeys(reversed(ops) if self.top_down else ops)
        self.touched = set()
        changed, known_rules = False, self.rules.by_class_alone
        while worklist:
            op, _ = worklist.popitem()
            if op.parent is None:
                continue
            if not op.uses and self.erase_dead and is_dead(op):
                self._erase(op)
                changed = True
                continue
            if (rules := known_rules.get(type(op))) is None:
                rules = self.rules.for_op(op)
            for rule in rules:
                for guard in rule.guards:
                    if not guard(op):
                        break
                else:
                    if (replacement := rule.function(op)) is not None and self._apply(rule, op, replacement):
                        changed, most_rewrites = True, most_rewrites - 1
                        if most_rewrites == 0 or replacement is op or op.regions:
                            self.touched = None
                        break
            if most_rewrites == 0:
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
        users = [[*result.uses] for result in op.results]  # a new op may use an old result, and keeps it
        for each in users:
            self._revisit(each)
        made = self._place(new_ops, op)
        for position, old in enumerate(op.results):
            were_users = users[position]
            where = None if len(were_users) == len(old.uses) else set(were_users).__contains__
            old.replace_uses(values[position], where)
        if op.is_unused:
            self._erase(op)
        return made

    def _place(self, values: Iterable[Value], anchor: Op) -> list[Op]:
        assert anchor.parent
        placed = place(values, anchor.parent, anchor, anchor.location)
        for op in reversed(placed):
            self._revisit(op.walk()[::-1] if op.regions else (op,))
        return placed

    def _erase(self, op: Op) -> None:
        operands = [operand for nested in op.walk() for operand in nested.operands] if op.regions else op.operands
        op.erase()
        for operand in operands:
            # Its producer may now be dead, and its last user may now be free to fuse with it.
            if len(operand.uses) < 2:
                self._revisit([*operand.uses, operand.defining_op])

    def _revisit(self, ops: Iterable[Op | None]) -> None:
        for op in ops:
            if op is not None and op is not self.root and (self.is_closed or self.root.contains(op)):
                self.worklist[op] = None
                if self.touched is not None:
                    self.touched.add(op)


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
        for old, new in zip(op.results, values, strict=False):
            if isinstance(new, Op) and not new.is_typed:
                new.typed(old.type)
    if len(values) != len(op.results):
        raise IRError(f"the rule '{rule.name}' gave {len(values)} values for {len(op.results)} results", op.location)
    return values, [replacement] if isinstance(replacement, Op) else values


def _lacks_only_sizes(new: Value, type: Type) -> bool:
    """Whether it is a pending op, whose type tells nothing that `type` does not."""
    if not isinstance(new, Op) or new.parent or new.type.shape is None or not new.type.is_compatible(type):
        return False
    pairs = zip(new.type.shape, type.shape or (), strict=False)
    return new.type.with_shape(type.shape) is type and type.rank is not None and all(a in (None, b) for a, b in pairs)


def _objection(rule: Rule, op: Op, values: Sequence[Value], new_ops: Sequence[Value]) -> str | None:
    for position, old in enumerate(op.results):
        if old.type is not (type := values[position].type) and not rule.retypes and not can_retype(old, type):
            if not _lacks_only_sizes(values[position], old.type):
                return f"the users of {old.type} cannot take {type}"
            values[position].type = old.type
    for review in rule.reviews:
        for new in pending_ops(new_ops):
            if reason := review(op, new):
                return reason
    return None


def pending_ops(values: Iterable[Value]) -> Iterable[Op]:
    """The ops in no block that `values` need, each once."""
    stack = list(values)
    found: dict[Op, None] = {}
    while stack:
        if (op := stack.pop().defining_op) is not None and op.parent is None and op not in found:
            found[op] = None
            stack += op.operands
    return found
