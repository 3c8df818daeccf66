"""Chooses an order for each node of a network.

The cost is the number of transposes, then the elements that they move, then the number of reshapes. A step takes a view
that some pin has and offers it to the nodes around, as far as it makes a difference. A minimum cut tells which of them
should accept. That is exact where two layouts compete, and no step raises the cost.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count

from irtool.dialects.permutation import Order
from irtool.passes.layout.min_cut import Choice
from irtool.passes.layout.network import Net, Node
from irtool.passes.layout.views import View, memory_order

# These two keep the number of cuts that a tensor takes part in bounded.
_MOST_ROUNDS = 4
_MOST_OFFERS = 12

_RESHAPE_COST = 1
_ELEMENT_COST = 1 << 24
_TRANSPOSE_COST = 1 << 96
_PROHIBITIVE_COST = 1 << 128


def choose_orders(seeds: list[Net]) -> None:
    """Lower the cost, starting from the disagreements on `seeds`."""
    for round in range(_MOST_ROUNDS):
        far = round % 2 == 1
        offered: dict[Net, list[View]] = defaultdict(list)
        changed: dict[Net, None] = {}
        for net in seeds:
            wanted = dict.fromkeys(pin.view for pin in net.pins)
            for view in wanted if len(wanted) > 1 and not net.is_constant else ():
                if view not in offered[net]:
                    offers = _spread(net, view, offered, far)
                    for node in _accepting(offers):
                        node.order = offers[node]
                        for pin in node.pins:
                            pin.view, changed[pin.net] = pin.view_under(node.order), None
        if far and not changed:
            return
        seeds = list(dict.fromkeys(seeds) | changed)


def _spread(seed: Net, view: View, offered: dict[Net, list[View]], far: bool) -> dict[Node, Order]:
    """The orders that go with `view` of `seed`. Tensors with more axes say more of an order, so they speak first.

    An offer that goes `far` passes the nodes that agree already, so that one cut settles a whole chain.
    """
    offers: dict[Node, Order] = {}
    reached, ties = {seed}, count()
    queue = [(0, next(ties), seed, view)]
    while queue:
        *_, net, view = heapq.heappop(queue)
        if len(offered[net]) == _MOST_OFFERS:
            continue
        offered[net].append(view)
        for pin in net.pins:
            node = pin.node
            if node is None or node in offers:
                continue
            if not (far if (order := pin.order_for(view)) == node.order else node.allows(order)):
                continue
            offers[node] = order
            for other in node.pins:
                if other.net not in reached and not other.net.is_constant:
                    reached.add(other.net)
                    onward = other.view_under(order)
                    heapq.heappush(queue, (-len(memory_order(onward)), next(ties), other.net, onward))
    return {node: order for node, order in offers.items() if order != node.order}


def _accepting(offers: Mapping[Node, Order]) -> list[Node]:
    choice = Choice[Node]()
    for net in dict.fromkeys(pin.net for node in offers for pin in node.pins if not pin.net.is_constant):
        options = [
            (pin.node, pin.view, pin.view_under(offers[pin.node]) if pin.node and pin.node in offers else pin.view)
            for pin in net.pins
        ]
        orders = [(node, memory_order(old), memory_order(new)) for node, old, new in options]
        per_transpose = _TRANSPOSE_COST + _ELEMENT_COST * net.size if net.may_be_transposed else _PROHIBITIVE_COST
        for cost, forms in ((_RESHAPE_COST, options), (per_transpose, orders)):
            for nodes, if_taken in _reasons(forms):
                choice.charge(cost, nodes, if_taken=if_taken)
    return choice.cheapest()


def _reasons(options: list[tuple[Node | None, View, View]]) -> Iterator[tuple[list[Node], bool]]:
    """For each form that a tensor might do without: the nodes that need it, and whether they do so by accepting.

    A form that some need by accepting and others by declining is listed twice. No cut could charge for it just once.
    """
    needed = {old for _, old, new in options if old == new}
    groups: dict[tuple[View, bool], list[Node]] = defaultdict(list)
    for node, old, new in options:
        for form, if_taken in ((old, False), (new, True)):
            if node and form not in needed:
                groups[form, if_taken].append(node)
    return ((nodes, if_taken) for (_, if_taken), nodes in groups.items())
