"""Tells which ops have changed. Comparing their state catches every edit, even a plain assignment to a field."""

from operator import attrgetter
from typing import Any, TypeAlias

from irtool.ir.op import Op

State: TypeAlias = tuple[Any, ...]
_type_of = attrgetter("type")


def state_of(op: Op) -> State:
    """Equal at two times only if the op kept its place, operands, fields and types. What it holds is no part of it."""
    state = (*vars(op).values(), *map(_type_of, op.operands))
    if op.attributes:
        state += (*op.attributes.items(),)
    if op.regions or len(op.results) != 1:
        blocks = [block for region in op.regions for block in region.blocks]
        state += (*op.result_types, *[(block, *block.arguments, *block.argument_types) for block in blocks])
    return state


class Snapshot:
    """The state of an op and of all within it, so that what was learned of them can be kept while it holds."""

    def __init__(self, root: Op) -> None:
        self.root = root
        self.states = list(map(state_of, root.walk()))

    def is_current(self) -> bool:
        ops = self.root.walk()
        return len(ops) == len(self.states) and all(map(tuple.__eq__, map(state_of, ops), self.states))
