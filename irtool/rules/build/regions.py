"""Edits of ops with regions that the rules of several dialects share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from irtool.ir import Block, Op, Value, insert_before, replace
from irtool.ir.editing import defining_block


def spliced(block: Block, op: Op) -> list[Value]:
    """Move the ops of `block`, but for its terminator, before `op`. Gives what the terminator takes."""
    *body, end = block.ops
    for each in body:
        each.move_before(op)
    return list(end.operands)


def with_results(op: Op, kept: Sequence[int]) -> list[Value]:
    """The replacement of `op` by a copy that takes over its regions and has only the `kept` results."""
    regions, op.regions = op.regions, ()
    narrowed = replace(op).typed(*(op.results[position].type for position in kept))
    narrowed.set_regions(regions)
    survivors = dict(zip(kept, insert_before(op, narrowed).results, strict=True))
    return [survivors.get(position, result) for position, result in enumerate(op.results)]


def without_passed_through(op: Op, where: Callable[[Value], bool] = lambda _: True) -> list[Value] | None:
    """The replacement of `op` without each result for which all its regions yield one value from outside."""
    ends = [region.entry.terminator for region in op.regions]
    if any(len(end.operands) != len(op.results) for end in ends):
        return None
    outer = {}
    for position, (result, value, *others) in enumerate(zip(op.results, *(end.operands for end in ends), strict=True)):
        is_outer = defining_block(value) is not ends[0].parent
        if is_outer and value.type is result.type and all(other is value for other in others) and where(value):
            outer[position] = value
    if not outer:
        return None
    kept = [position for position in range(len(op.results)) if position not in outer]
    for end in ends:
        end.set_operands(end.operands[position] for position in kept)
    return [outer.get(position, value) for position, value in enumerate(with_results(op, kept))]


class Carried(NamedTuple):
    """The names of one value of a loop's state."""

    initial: Value
    tested: Value
    argument: Value
    yielded: Value
    result: Value | None

    def capture(self) -> bool:
        """Let the loop and its users read the first value itself, where the types allow. Tells whether any did."""
        names = (self.tested, self.argument, self.result)
        aliases = [each for each in names if each and each.uses and each.type is self.initial.type]
        for alias in aliases:
            alias.replace_uses(self.initial)
        return bool(aliases)


def carried(loop: Op) -> list[Carried]:
    """The state of a loop whose regions are its condition and its body. Empty if their lengths disagree."""
    if any(len(region.blocks) != 1 for region in loop.regions):
        return []
    cond, body = (region.entry for region in loop.regions)
    lists = loop.operands, cond.arguments, body.arguments, body.terminator.operands
    if len(set(map(len, lists))) != 1:
        return []
    results = iter(loop.results)
    return [Carried._make((*names, next(results, None))) for names in zip(*lists, strict=True)]


def with_state(loop: Op, kept: Sequence[int]) -> list[Value]:
    """The replacement of `loop` by one that carries only the `kept` values."""
    cond, body = (region.entry for region in loop.regions)
    for block in (cond, body):
        block.arguments = [block.arguments[position] for position in kept]
    for op in (loop, body.terminator):
        op.set_operands(op.operands[position] for position in kept)
    return with_results(loop, kept)
