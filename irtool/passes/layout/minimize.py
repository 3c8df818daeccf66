"""Removes transposes by choosing layouts for a whole function at once."""

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.ir import Block, Unordered
from irtool.passes.layout.network import Network
from irtool.passes.layout.search import choose_orders
from irtool.rewrite import erase_dead_ops, register_pass


@register_pass("tfl-minimize-transposes")
def minimize_transposes(function: Func) -> None:
    """Choose for each op the layout that leaves the fewest transposes. Their number never grows."""
    blocks = dict.fromkeys(op.parent for op in function.walk(tfl.Transpose))
    if not blocks:
        return
    erase_dead_ops(function)
    for block in blocks:
        if block and not isinstance(block.parent_op, Unordered):
            _minimize(block)
    erase_dead_ops(function)


def _minimize(block: Block) -> None:
    network = Network(block)
    choose_orders([net for net in network.nets if net.transposes])
    network.rebuild()
