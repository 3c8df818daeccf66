"""Two ways to tell which op of one function became which op of another."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from irtool.analysis.difference.ordering import aligned, is_constant
from irtool.ir import BlockArgument, Op, Value

Step = tuple[Op | None, Op | None]
"""An op and its partner. One is None for an op that was added or removed."""
Label = Callable[[Op], Hashable]


def by_order(old: Sequence[Op], new: Sequence[Op], label: Label) -> Iterator[Step]:
    """Equal ops are paired first, and between them the ops of one name."""
    for these, those, _ in aligned(list(map(label, old)), list(map(label, new))):
        a, b = old[these.start : these.stop], new[those.start : those.stop]
        for left, right, is_equal in aligned([op.op_name for op in a], [op.op_name for op in b]):
            if is_equal:
                yield from ((a[i], b[j]) for i, j in zip(left, right, strict=True))
            else:
                yield from [*((a[i], None) for i in left), *((None, b[j]) for j in right)]


def by_wiring(old: Sequence[Op], new: Sequence[Op], label: Label) -> list[Step]:
    """For where one changed operand has moved many ops in the order.

    Ops that compute the same from the arguments are paired first, then those that feed partners, the rest by order.
    """
    partners: dict[Op, Op] = {}
    twins: dict[int, deque[Op]] = defaultdict(deque)
    for op, history in _histories(new, label).items():
        twins[history].append(op)
    for op, history in _histories(old, label).items():
        if twins[history]:
            partners[op] = twins[history].popleft()
    taken, known = set(partners.values()), {*old, *new}

    def pair(a: Op | None, b: Op | None) -> None:
        if a and b and a.op_name == b.op_name and a not in partners and b not in taken and {a, b} <= known:
            partners[a] = b
            taken.add(b)

    if old and new:
        for a, b in zip(_ends(_outermost(old)), _ends(_outermost(new)), strict=False):
            pair(a, b)
    for op in reversed(old):
        if partner := partners.get(op):
            for x, y in zip(op.operands, partner.operands, strict=False):
                pair(x.defining_op, y.defining_op)
            for a, b in zip(_ends(op), _ends(partner), strict=False):
                pair(a, b)
    for first, second in by_order([x for x in old if x not in partners], [y for y in new if y not in taken], label):
        pair(first, second)
    return _merged(old, new, partners)


def _outermost(ops: Sequence[Op]) -> Op:
    """The op that holds them. The last stands directly in it."""
    return ops[-1].parent_op or ops[-1]


def _ends(op: Op) -> list[Op]:
    return [block.last_op for region in op.regions for block in region.blocks if block.last_op]


def _histories(ops: Sequence[Op], label: Label) -> dict[Op, int]:
    """A hash of each op with all that it depends on. A collision only makes the list of differences longer."""
    found: dict[Op, int] = {}

    def history(value: Value) -> Hashable:
        if isinstance(value, BlockArgument):
            return value.position, getattr(value.block.parent_op, "op_name", None)
        return None if is_constant(value) else (found.get(value.defining_op), getattr(value, "position", 0))  # type: ignore[arg-type]

    for op in ops:
        found[op] = hash((label(op), *map(history, op.operands), *map(found.get, _ends(op))))
    return found


def _merged(old: Sequence[Op], new: Sequence[Op], partners: dict[Op, Op]) -> list[Step]:
    """In the old order, with each added op before the partner of the next that has one."""
    taken, before, waiting = set(partners.values()), dict[Op | None, list[Step]](), list[Step]()
    for op in new:
        if op in taken:
            before[op], waiting = waiting, []
        else:
            waiting.append((None, op))
    steps = [step for op in old for step in (*before.get(partners.get(op), ()), (op, partners.get(op)))]
    return steps + waiting
