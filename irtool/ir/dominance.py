"""Which blocks every path to a block passes."""

from collections.abc import Sequence

from irtool.ir.op import Block, Region


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """Each reachable block with those that it immediately dominates, by Cooper, Harvey and Kennedy's iteration."""
    if len(region.blocks) < 2:
        return {block: [] for block in region.blocks}
    order = _postorder(region.entry)
    number = {block: position for position, block in enumerate(order)}
    sources: dict[Block, list[Block]] = {block: [] for block in order}
    for block in order:  # the deepest first, so that the search for a common dominator climbs only once
        for successor in _successors(block):
            sources[successor].append(block)
    parent, changed = {region.entry: region.entry}, True
    while changed:
        changed = False
        for block in reversed(order[:-1]):
            common, *others = (source for source in sources[block] if source in parent)
            for other in others:
                while common is not other:
                    lower, higher = sorted((common, other), key=number.__getitem__)
                    common, other = parent[lower], higher
            changed |= parent.get(block) is not common
            parent[block] = common
    tree: dict[Block, list[Block]] = {block: [] for block in order}
    for block in region.blocks[1:]:
        if block in parent:
            tree[parent[block]].append(block)
    return tree


def _successors(block: Block) -> Sequence[Block]:
    return block.last_op.successors if block.last_op else ()


def _postorder(entry: Block) -> list[Block]:
    order, seen, stack = [], {entry}, [(entry, iter(_successors(entry)))]
    while stack:
        if unseen := next((each for each in stack[-1][1] if each not in seen), None):
            seen.add(unseen)
            stack.append((unseen, iter(_successors(unseen))))
        else:
            order.append(stack.pop()[0])
    return order
