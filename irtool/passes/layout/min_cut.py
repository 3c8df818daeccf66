"""The cheapest way to make many choices between two options, as a minimum cut."""

from collections.abc import Collection, Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)
_SOURCE, _SINK = 0, 1


class Choice(Generic[Item]):
    """Which items to take, where a cost falls due if any of some items is taken, or if any of them is left."""

    def __init__(self) -> None:
        self._vertices: dict[Item, int] = {}
        self._edges: list[list[int]] = [[], []]
        # An edge's reverse is the one whose number differs in the last bit.
        self._heads: list[int] = []
        self._room: list[float] = []

    def charge(self, cost: int, items: Collection[Item], *, if_taken: bool) -> None:
        vertices = [self._vertex(item) for item in items]
        hub = vertices[0] if len(vertices) == 1 else self._new_vertex()
        self._connect(*((hub, _SINK) if if_taken else (_SOURCE, hub)), cost)
        for vertex in vertices:
            if vertex != hub:
                self._connect(*((vertex, hub) if if_taken else (hub, vertex)), float("inf"))

    def cheapest(self) -> list[Item]:
        """The fewest items that give the least cost: those that the source still reaches under a maximum flow."""
        while (levels := self._levels())[_SINK] >= 0:
            self._saturate(levels)
        return [item for item, vertex in self._vertices.items() if levels[vertex] >= 0]

    def _vertex(self, item: Item) -> int:
        if item not in self._vertices:
            self._vertices[item] = self._new_vertex()
        return self._vertices[item]

    def _new_vertex(self) -> int:
        self._edges.append([])
        return len(self._edges) - 1

    def _connect(self, tail: int, head: int, capacity: float) -> None:
        self._edges[tail].append(len(self._heads))
        self._edges[head].append(len(self._heads) + 1)
        self._heads += head, tail
        self._room += capacity, 0

    def _levels(self) -> list[int]:
        """Each vertex's distance from the source, or -1. Paths end at the sink."""
        levels, queue = [-1] * len(self._edges), [_SOURCE]
        levels[_SOURCE] = 0
        for vertex in queue:
            for edge in self._edges[vertex] if vertex != _SINK else ():
                if self._room[edge] and levels[head := self._heads[edge]] < 0:
                    levels[head] = levels[vertex] + 1
                    queue.append(head)
        return levels

    def _saturate(self, levels: list[int]) -> None:
        """A phase of Dinic's algorithm, except that paths of all lengths may enter the sink, which saves phases."""
        heads, room = self._heads, self._room
        untried = [edges[:] for edges in self._edges]
        path: list[int] = []
        while True:
            vertex = heads[path[-1]] if path else _SOURCE
            if vertex == _SINK:
                flow = min(room[edge] for edge in path)
                for edge in path:
                    room[edge] -= flow
                    room[edge ^ 1] += flow
                del path[next(at for at, edge in enumerate(path) if not room[edge]) :]
            elif edges := untried[vertex]:
                head = heads[edges[-1]]
                if room[edges[-1]] and (head == _SINK or levels[head] == levels[vertex] + 1):
                    path.append(edges[-1])
                else:
                    edges.pop()
            elif path:
                untried[heads[path.pop() ^ 1]].pop()
            else:
                return
