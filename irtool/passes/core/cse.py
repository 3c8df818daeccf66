"""Common subexpression elimination."""

from collections import ChainMap
from collections.abc import Hashable

from irtool.ir import Block, Commutative, Effects, Isolated, Op, Terminator
from irtool.rewrite import erase_dead_ops, register_pass
from irtool.rewrite.constants import structure


@register_pass("cse")
def cse(root: Op) -> None:
    """Merge ops that compute the same from the same operands, and erase dead ops."""
    _merge_within(root, ChainMap())
    erase_dead_ops(root)


def _merge_within(owner: Op, outer: ChainMap[Hashable, Op]) -> None:
    for region in owner.regions:
        at_entry = ChainMap[Hashable, Op]() if isinstance(owner, Isolated) else outer.new_child()
        for block in region.blocks:
            _merge_block(block, at_entry if block is region.entry else at_entry.new_child())


def _merge_block(block: Block, known: ChainMap[Hashable, Op]) -> None:
    for op in block:
        if op.regions:
            _merge_within(op, known)
        elif op.side_effects() is Effects.NONE and not isinstance(op, Terminator):
            operands = tuple(sorted(op.operands, key=id)) if isinstance(op, Commutative) else op.operands
            if (first := known.setdefault((structure(op), operands), op)) is not op:
                for result, twin in zip(op.results, first.results, strict=True):
                    result.replace_uses(twin)
                op.erase()
