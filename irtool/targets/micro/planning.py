"""Where TFLite Micro's greedy planner puts the buffers that share its arena."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass
class Buffer:
    size: int
    first: int
    last: int
    """It is live from the step `first` to this one."""


def planned_size(buffers: Iterable[Buffer]) -> int:
    """From the largest down, each goes to the first gap among those that are live with it.

    The steps are the leaves of a binary tree. Its nodes hold what is taken, as the edges of ranges of bytes, merged
    where they touch. So a buffer is fitted among a few ranges, however many others there are.
    """
    ordered = sorted((each for each in buffers if each.size), key=lambda each: (each.size, each.first), reverse=True)
    leaves = 1 << max((each.last for each in ordered), default=0).bit_length()
    throughout, at_times = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for buffer in ordered:
        spanned = list(_spanning(leaves + buffer.first, leaves + buffer.last + 1))
        above = {node >> level for node in spanned for level in range(node.bit_length())}
        offset = _first_gap([*map(at_times.__getitem__, spanned), *map(throughout.__getitem__, above)], buffer.size)
        for edges in (*map(throughout.__getitem__, spanned), *map(at_times.__getitem__, above)):
            _take(edges, offset, offset + buffer.size)
    return max(at_times[1], default=0)


def _spanning(start: int, stop: int) -> Iterator[int]:
    """The fewest nodes that cover these leaves. The children of node n are 2n and 2n + 1."""
    while start < stop:
        if start % 2:
            yield start
        if stop % 2:
            yield stop - 1
        start, stop = (start + 1) // 2, stop // 2


def _first_gap(taken: list[list[int]], size: int) -> int:
    offset = 0
    for start, stop in sorted(pair for edges in taken for pair in zip(edges[::2], edges[1::2], strict=True)):
        if start - offset >= size:
            break
        offset = max(offset, stop)
    return offset


def _take(edges: list[int], start: int, stop: int) -> None:
    low, high = bisect_left(edges, start), bisect_right(edges, stop)
    edges[low:high] = [edge for edge, position in ((start, low), (stop, high)) if position % 2 == 0]
