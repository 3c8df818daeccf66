"""Tells which ops have changed. Comparing their state catches every edit, even a plain assignment to a field."""

from typing import Any, TypeAlias

from irtool.ir.op import Op, type_of

State: TypeAlias = tuple[Any, ...]


def state_of(op: Op) -> State:
    """Equal at two times only if the op kept its block, operands, fields and types. What it holds is no part of it."""
    operands = op.operands
    state = (op.parent, op.next_op is None, operands, op.operand_sizes, *vars(op).values(), *map(type_of, operands))
    if op.attributes:
        state += (*op.attributes.items(),)
    if op.regions or len(op.results) != 1:
        blocks = [block for region in op.regions for block in region.blocks]
        state += (op.successors, *op.result_types, *[(b, *b.arguments, *b.argument_types) for b in blocks])
    return state


class Snapshot:
    """The state of an op and of all within it, so that what was learned of them can be kept while it holds."""

    def __init__(self, root: Op) -> None:
        self.root, self.ops = root, root.walk()
        self.states = list(map(state_of, self.ops))

    def is_current(self) -> bool:
        return self.root.walk() == self.ops and all(map(tuple.__eq__, map(state_of, self.ops), self.states))
