"""Jumps have a choice to make, and blocks a reason to be apart."""

from collections import Counter
from collections.abc import Sequence

from irtool.dialects import arith, cf
from irtool.ir import Block, Jump, Region, Value, replace
from irtool.rewrite import rule, splat
from irtool.rules.canonical import examples


@rule(example=examples.BLOCKS)
def drop_assertion(op: cf.Assert) -> list[Value] | None:
    """assert(true) -> nothing"""
    return [] if splat(op.condition) else None


@rule(example=examples.BLOCKS)
def take_known_branch(op: cf.ConditionalBranch) -> Value | None:
    """cond_br(true, a, b) -> br a"""
    if (truth := splat(op.condition)) is None:
        return None
    block, values = op.forwarded()[0 if truth else 1]
    return cf.Branch(values, block)


@rule(example=examples.BLOCKS)
def select_arguments(op: cf.ConditionalBranch) -> Value | None:
    """cond_br(c, a(x), a(y)) -> br a(c ? x : y)"""
    if op.true_destination is not op.false_destination:
        return None
    pairs = zip(op.true_values, op.false_values, strict=True)
    return cf.Branch([x if x is y else arith.Select(op.condition, x, y) for x, y in pairs], op.true_destination)


@rule(example=examples.BLOCKS)
def skip_empty_blocks(op: cf.Branch | cf.ConditionalBranch) -> Value | None:
    """A jump to a block that only jumps on goes straight there."""
    targets = [_beyond(block, values) for block, values in op.forwarded()]
    if (blocks := tuple(block for block, _ in targets)) == op.successors:
        return None
    if isinstance(op, cf.Branch):
        new: Jump = replace(op, values=targets[0][1])
    else:
        new = replace(op, true_values=targets[0][1], false_values=targets[1][1])
    new.successors = blocks
    return new


def _beyond(block: Block, values: Sequence[Value]) -> tuple[Block, Sequence[Value]]:
    # One that leads to another such block is left for later, or a ring of them would be followed for ever.
    jump = block.first_op
    if not isinstance(jump, cf.Branch) or isinstance(jump.destination.first_op, cf.Branch):
        return block, values
    if any(user is not jump for argument in block.arguments for user in argument.uses):
        return block, values
    given: dict[Value, Value] = dict(zip(block.arguments, values, strict=True))
    return jump.destination, [given.get(value, value) for value in jump.values]


@rule(example=examples.BLOCKS)
def simplify_blocks(op: cf.Branch | cf.ConditionalBranch) -> Value | None:
    """Erase the blocks that nothing reaches, and join each block that one plain jump leads to with that jump's."""
    # Once for each region, which keeps the work linear.
    if op.parent is None or (region := op.parent.parent) is None or op.parent is not region.entry:
        return None
    count = len(region.blocks)
    _erase_unreachable(region)
    _join_chains(region)
    return op if len(region.blocks) < count else None


def _erase_unreachable(region: Region) -> None:
    reached, pending = {region.entry}, [region.entry]
    while pending:
        found = set(pending.pop().terminator.successors) - reached
        reached |= found
        pending += found
    for op in (op for block in region.blocks if block not in reached for op in block):
        op.erase()
    region.blocks = [block for block in region.blocks if block in reached]


def _join_chains(region: Region) -> None:
    entries = Counter(successor for block in region.blocks for successor in block.terminator.successors)
    for block in region.blocks:
        while isinstance(jump := block.last_op, cf.Branch) and entries[following := jump.destination] == 1:
            for argument, value in zip(following.arguments, jump.values, strict=True):
                argument.replace_uses(value)
            jump.erase()
            for op in following:
                block.append(op)
    region.blocks = [block for block in region.blocks if block.first_op]
