"""From the executor's graphs of islands to plain sequences of ops."""

from collections.abc import Collection, Iterator

from irtool.dialects.func import Func
from irtool.dialects.tf_executor import Graph, Island, NextIterationSource
from irtool.ir import Op
from irtool.rewrite import register_pass
from irtool.rules.build.regions import spliced

_MUST_EXECUTE = {"tf._InternalTestMustExecuteTrait_"}


@register_pass("tf-executor-graph-pruning")
def prune_graphs(function: Func, *, ops_to_preserve: tuple[str, ...] = ()) -> None:
    """Erase the nodes of each graph on which nothing fetched depends, but those that hold one of `ops-to-preserve`."""
    # Without `tf.entry_function`, this is a whole imported graph whose outputs are yet to be chosen.
    if function.sym_name != "main" or "tf.entry_function" in function.attributes:
        for graph in function.walk(Graph):
            _prune(graph, {*ops_to_preserve, *_MUST_EXECUTE})


def _prune(graph: Graph, preserved: Collection[str]) -> None:
    nodes = graph.body.entry.ops
    live = {nodes[-1], *(node for node in nodes if any(op.op_name in preserved for op in node.walk()))}
    pending = list(live)
    while pending:
        for needed in _needs(pending.pop()):
            if needed.parent is graph.body.entry and needed not in live:
                live.add(needed)
                pending.append(needed)
    for node in nodes:
        if node not in live:
            node.erase()


def _needs(node: Op) -> Iterator[Op]:
    yield from (operand.defining_op for op in node.walk() for operand in op.operands if operand.defining_op)
    if isinstance(node, NextIterationSource):
        yield from node.results[1].uses


@register_pass("tf-executor-to-functional-conversion")
def to_functional(function: Func) -> None:
    """Replace each graph with the ops of its islands, in order. TensorFlow 1 control flow is an error."""
    for graph in reversed(function.walk(Graph)):
        *nodes, fetch = graph.body.entry.ops
        for node in nodes:
            if not isinstance(node, Island):
                raise node.error(
                    "cannot be lifted out of its graph, as only islands can; run tf-functionalize-control-flow"
                )
        for op in (*nodes, graph):
            # Control values come last on either side, and have no partner.
            values = spliced(op.regions[0].entry, graph) if op is not graph else fetch.operands
            for result, value in zip(op.results, values, strict=False):
                result.replace_uses(value)
        graph.erase()
