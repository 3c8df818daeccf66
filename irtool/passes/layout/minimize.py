"""Removes transposes by choosing layouts for a whole function at once."""

from irtool.analysis.symbols import references_in
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.permutation import Order, rearranged_type
from irtool.ir import Block, BlockArgument, Diagnostic, Op, Unordered
from irtool.ir.diagnostics import report
from irtool.passes.layout.flattening import Flattening
from irtool.passes.layout.network import Allows, Network, Place
from irtool.passes.layout.search import choose_orders
from irtool.rewrite import erase_dead_ops, register_pass


@register_pass("tfl-minimize-transposes")
def minimize_transposes(root: Op, *, channels_last_io: bool = False) -> None:
    """Choose for each op the layout that leaves the fewest transposes. Their number never grows.

    With `channels-last-io`, the inputs and outputs of a public function turn from channels-first to channels-last
    wherever that saves work. A remark names each one that does.
    """
    called = set(references_in(root)) if channels_last_io else set()
    for function in root.walk(Func):
        if not function.walk(tfl.Transpose):
            continue
        erase_dead_ops(function)
        is_open = channels_last_io and function.is_public and function.reference not in called
        for block in dict.fromkeys(op.parent for op in function.walk(tfl.Transpose)):
            if block and not isinstance(block.parent_op, Unordered):
                _minimize(block, function if is_open and function.body.blocks == [block] else None)
        erase_dead_ops(function)


def _minimize(block: Block, open_function: Func | None) -> None:
    flattenings: dict[Place, Flattening] = {(op, 0): found for op in block if (found := Flattening.of(op))}
    boundary = _boundary(block) if open_function else {}
    free: dict[Place, Allows] = dict.fromkeys(boundary, _puts_channels_last)
    for place, flattening in flattenings.items():
        free[place] = flattening.allows
    network = Network(block, free)
    at_boundary = [network.nodes[place].pins[0].net for place in boundary if place in network.nodes]
    choose_orders([net for net in network.nets if net.transposes] + at_boundary)

    moved = {place: node.order for place in free if (node := network.nodes.get(place)) and node.has_moved}
    for position, old in enumerate(block.arguments):
        if old in moved:
            new = block.arguments[position] = BlockArgument(block, rearranged_type(old.type, moved[old]), old.location)
            network.net_of(old).produced_as(new)
    for place, flattening in flattenings.items():
        if place in moved:
            flattening.reorder_weights(moved[place])
    network.rebuild()
    if open_function:
        open_function.update_type()
        for place, name in boundary.items():
            if place in moved:
                message = f"{name} of {open_function.reference} now has its channels last"
                report(Diagnostic("remark", message, open_function.location))


def _boundary(block: Block) -> dict[Place, str]:
    """The inputs and outputs that could change, with their names."""
    names: dict[Place, str] = {}
    for position, argument in enumerate(block.arguments):
        if all(user.parent is block for user in argument.uses):
            names[argument] = f"input {position}"
    for position in range(len(block.terminator.operands)):
        names[block.terminator, position] = f"output {position}"
    return names


def _puts_channels_last(order: Order) -> bool:
    return len(order) > 2 and order == (0, *range(2, len(order)), 1)
