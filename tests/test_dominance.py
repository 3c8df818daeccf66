"""A block dominates those that cannot be reached without it."""

import random

from irtool.dialects import cf
from irtool.ir import Block, Region, i1
from irtool.ir.dominance import dominator_tree


def reached(start, edges, without=None):
    found = [start]
    for block in found:
        found += {*edges(block)} - {*found, without}
    return set(found)


def test_random_graphs():
    for rng in map(random.Random, range(200)):
        entry, *others = blocks = [Block([i1]) for _ in range(rng.randint(2, 9))]
        for block in blocks:
            block.append(cf.ConditionalBranch(entry.arguments[0], [], [], *rng.choices(others, k=2)))
        tree = dominator_tree(Region(*blocks))
        assert tree.keys() == reached(entry, tree.get) == reached(entry, lambda each: each.terminator.successors)
        for block in tree.keys() - {entry}:
            assert reached(block, tree.get) == tree.keys() - reached(
                entry, lambda each: each.terminator.successors, block
            )
