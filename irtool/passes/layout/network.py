"""A block without its transposes: nodes that can take several layouts, and the tensors that they must agree on."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from irtool.dialects import tfl
from irtool.dialects.permutation import Order, Permutable, induced
from irtool.ir import Block, BlockArgument, Op, Value, insert_before
from irtool.passes.layout import views
from irtool.passes.layout.views import View, memory_order, own_view
from irtool.rewrite import contents
from irtool.targets import litert

Allows: TypeAlias = Callable[[Order], bool]
Place: TypeAlias = BlockArgument | tuple[Op, int]
"""An argument, or an op with the position of one of its operands."""

_ASSUMED_SIZE = 8
"""For an axis whose size is unknown."""
_GREATEST_SIZE = 1 << 40
"""Keeps the cost of any number of elements below that of one more transpose."""


@dataclass(eq=False)
class Node:
    """Something whose frame the search may permute."""

    order: Order
    allows: Allows
    pins: list[Pin] = field(default_factory=list)

    @property
    def has_moved(self) -> bool:
        return list(self.order) != sorted(self.order)


@dataclass(eq=False)
class Pin:
    """Where a tensor is produced or used. Without a node, its view there is fixed."""

    net: Net
    original: View
    node: Node | None = None
    axes: Sequence[int] = ()
    """The axes of the node's frame that it lies along."""
    implied: int = 0
    """How many of its leading axes broadcasting supplies."""

    def __post_init__(self) -> None:
        self.view = self.original[self.implied :]
        self.net.pins.append(self)
        if self.node:
            self.node.pins.append(self)

    def view_under(self, order: Order) -> View:
        view = tuple(self.original[axis] for axis in induced(order, self.axes))
        return view[next((at for at in range(self.implied) if view[at] is not None), self.implied) :]

    def order_for(self, view: View) -> Order:
        """The order nearest to its node's present one that comes closest to giving `view` here."""
        assert self.node
        if view == self.view:
            return self.node.order
        if 0 <= (shortfall := len(self.original) - len(view)) <= self.implied:
            positions = views.matching_axes(self.original, (None,) * shortfall + view)
        else:
            positions = [self.original.index(axis) for axis in memory_order(view)]
        wanted = dict.fromkeys(self.axes[at] for at in positions)
        remaining = iter(wanted)
        return tuple(next(remaining) if axis in wanted else axis for axis in self.node.order)


class Net:
    """A tensor, in whichever views. It needs a transpose for each memory order among its pins but the first."""

    def __init__(self, origin: Value) -> None:
        self.origin = origin
        self.is_constant = contents(origin) is not None
        sizes = (_ASSUMED_SIZE if size is None else size for size in origin.type.shape or ())
        self.size = min(math.prod(sizes), _GREATEST_SIZE)
        self.pins: list[Pin] = []
        self.transposes = 0
        """How many it has in the block as it was."""
        self._values: dict[View, Value] = {}

    @property
    def is_stale(self) -> bool:
        needed = 0 if self.is_constant else len({memory_order(pin.view) for pin in self.pins}) - 1
        return self.transposes > needed or any(pin.node and pin.node.has_moved for pin in self.pins)

    @property
    def may_be_transposed(self) -> bool:
        """Whether LiteRT can, or the block asked for it anyway."""
        return self.transposes > 0 or litert.takes(tfl.Transpose, self.origin.type.element)

    def produced_as(self, value: Value) -> None:
        self._values = {self.pins[0].view: value}

    def value_in(self, view: View) -> Value:
        """The tensor in `view`: pending, if this is the first time that it is asked for."""
        if not self._values:
            self.produced_as(self.origin)
        values = self._values
        if view not in values and self.is_constant:
            values[view] = views.viewed_constant(self.origin, view)
        if view not in values:
            near = next((have for have in values if memory_order(have) == memory_order(view)), None)
            if near is None:
                have = self.pins[0].view
                value, near = views.transposed(values[have], have, view)
                values[near] = value
            if near != view:
                values[view] = views.reshaped(values[near], near, view)
        return values[view]


class Network:
    """`free` names the places, besides permutable ops, that can take other layouts, and says which."""

    def __init__(self, block: Block, free: Mapping[Place, Allows]) -> None:
        self.nets: list[Net] = []
        self.nodes: dict[Op | Place, Node] = {}
        self._free = free
        self._uses: dict[Op, list[Pin]] = {}
        self._seen: dict[Value, tuple[Net, View]] = {}
        for argument in block.arguments:
            self._produce(argument, self._node_at(argument, argument), range(argument.type.rank or 0))
        for op in block:
            # Another block's uses are out of sight, so what they use stays as it is.
            is_local = all(user.parent is block for result in op.results for user in result.uses)
            if is_local and self._see_through(op):
                continue
            if not (is_local and (op, 0) not in free and self._add_node(op)):
                self._uses[op] = [
                    Pin(*self._trace(operand), self._node_at((op, at), operand), range(operand.type.rank or 0))
                    for at, operand in enumerate(op.operands)
                ]

    def net_of(self, value: Value) -> Net:
        return self._trace(value)[0]

    def rebuild(self) -> None:
        """Make the block do what the nodes' orders say. What that leaves unused is not erased."""
        stale = {net for net in self.nets if net.is_stale}
        for op, pins in self._uses.items():
            operands = [
                pin.net.value_in(pin.view) if pin.net in stale else operand
                for operand, pin in zip(op.operands, pins, strict=True)
            ]
            if (node := self.nodes.get(op)) and node.has_moved:
                assert isinstance(op, Permutable)
                moved = insert_before(op, op.permuted(node.order, operands))
                for old, new in zip(op.results, moved.results, strict=True):
                    stale.add(self.net_of(old))
                    self.net_of(old).produced_as(new)
            elif tuple(operands) != op.operands:
                for operand in operands:
                    if operand.defining_op:
                        insert_before(op, operand.defining_op)
                op.set_operands(operands)

    def _trace(self, value: Value) -> tuple[Net, View]:
        if value not in self._seen:
            self._produce(value)
        return self._seen[value]

    def _produce(self, value: Value, node: Node | None = None, axes: Sequence[int] = ()) -> None:
        self.nets.append(net := Net(value))
        self._seen[value] = net, Pin(net, own_view(value.type), node, axes).view

    def _node_at(self, place: Place, value: Value) -> Node | None:
        if place in self._free and views.has_views(value.type):
            self.nodes[place] = Node(tuple(range(value.type.rank or 0)), self._free[place])
        return self.nodes.get(place)

    def _see_through(self, op: Op) -> bool:
        if not isinstance(op, tfl.Transpose | tfl.Reshape | tfl.Squeeze | tfl.ExpandDims):
            return False
        net, view = self._trace(op.input)
        if (after := views.view_after(op, net.origin.type, view)) is None:
            return False
        self._seen[op] = net, after
        net.transposes += isinstance(op, tfl.Transpose)
        return True

    def _add_node(self, op: Op) -> bool:
        if not isinstance(op, Permutable) or not isinstance(op, tfl.TFLOp) or (frame := op.frame()) is None:
            return False
        tensors = [op.operands[at] for at in frame.operands] + [op.results[at] for at in frame.results]
        if not all(views.has_views(each.type) for each in tensors):
            return False
        node = self.nodes[op] = Node(tuple(range(frame.rank)), op.allows)
        self._uses[op] = pins = []
        for at, operand in enumerate(op.operands):
            net, view = self._trace(operand)
            if at not in frame.operands:
                pins.append(Pin(net, view))
            elif frame.broadcasts:
                implied = frame.rank - len(view)
                pins.append(Pin(net, (None,) * implied + view, node, range(frame.rank), implied))
            else:
                pins.append(Pin(net, view, node, frame.operands[at]))
        for at, axes in frame.results.items():
            self._produce(op.results[at], node, axes)
        return True
