"""Common subexpression elimination."""

from collections.abc import Hashable

from irtool.ir import Block, Commutative, Effects, Isolated, Op, Terminator
from irtool.rewrite import erase_dead_ops, register_pass
from irtool.rewrite.constants import first_twin


@register_pass("cse")
def cse(root: Op) -> None:
    """Merge ops that compute the same from the same operands, and erase dead ops."""
    _merge_within(root, {})
    erase_dead_ops(root)


def _merge_within(owner: Op, known: dict[Hashable, Op]) -> None:
    """`known` holds the ops that dominate the block at hand, and is left as it was."""
    for region in owner.regions:
        known = {} if isinstance(owner, Isolated) else known
        outside = len(known)
        for block in region.blocks:
            before = len(known)
            _merge_block(block, known)
            if block is not region.entry:
                _forget_since(before, known)
        if not isinstance(owner, Isolated):
            _forget_since(outside, known)


def _forget_since(count: int, known: dict[Hashable, Op]) -> None:
    while len(known) > count:
        known.popitem()


def _merge_block(block: Block, known: dict[Hashable, Op]) -> None:
    for op in block:
        if op.regions:
            _merge_within(op, known)
        elif op.side_effects() is Effects.NONE and not isinstance(op, Terminator):
            operands = tuple(sorted(op.operands, key=id)) if isinstance(op, Commutative) else op.operands
            if (first := first_twin(known, op, operands)) is not op:
                for result, twin in zip(op.results, first.results, strict=True):
                    result.replace_uses(twin)
                op.erase()
