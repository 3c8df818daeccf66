"""Nodes as the body of a function.

It is plain ops in order, unless it has control inputs or TensorFlow 1 control flow. Then it is a tf_executor.graph.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from irtool.dialects import func, tf, tf_executor, tf_type
from irtool.formats.graphdef.nodes import Node, members, op_of
from irtool.formats.graphdef.topology import Nodes, Output, within
from irtool.ir import Block, FunctionType, Op, Region, Type, Value, create, place
from irtool.ir.locations import FusedLocation, Location, NameLocation
from irtool.ir.verifier import check_signature, check_types
from irtool.progress import progress
from irtool.semantics import ShapeError, Tensor, TensorOp
from irtool.symbolic import NotKnown


class Style(NamedTuple):
    as_upstream: bool = False
    """Always make a graph, with unused nodes too, and keep all that the file says of arguments and ops."""
    infers_shapes: bool = True
    trusts_recorded_shapes: bool = False


PLAIN = Style()


def function_of(
    nodes: Nodes,
    arguments: Sequence[Node],
    outputs: Sequence[Output],
    targets: Sequence[Node] = (),
    *,
    extras: Iterable[Node] = (),
    style: Style = PLAIN,
) -> func.Func:
    """A nameless function that runs `targets` and gives `outputs`. It holds `extras` too, though nothing needs them."""
    order = nodes.needed_by([*(node for node, _ in outputs), *targets, *extras])
    return _Body(nodes, arguments, style).function(order, outputs, targets)


class _Body:
    def __init__(self, nodes: Nodes, arguments: Sequence[Node], style: Style) -> None:
        self.nodes, self.style = nodes, style
        self.entry = self.block = Block()
        self.values: dict[Node, Sequence[Value]] = {
            node: [self.entry.add_argument(node.outputs[0], NameLocation(node.name))] for node in arguments
        }
        self.tokens: dict[Node, Value] = {}
        self.known: dict[Value, Tensor] = {}

    def function(self, order: Sequence[Node], outputs: Sequence[Output], targets: Sequence[Node]) -> func.Func:
        order = [node for node in order if node not in self.values]
        if self.style.as_upstream or any(node.controls or node.executor_name for node in order):
            self.block = Block()
        for node in order:
            if self.style.trusts_recorded_shapes:
                node.take_recorded_shapes()
            if node.is_back_edge:
                types = [*node.outputs, tf_executor.token, tf_executor.control]
                self._add(node, create("tf_executor.NextIteration.Source", (), types))
        for node in progress(order, "reading nodes"):
            with within("node", node.name):
                self._add_node(node)
        results = [self.values[node][position] for node, position in outputs]
        if self.block is not self.entry:
            place([tf_executor.Fetch([*results, *self._tokens(targets)])], self.block)
            place([graph := tf_executor.Graph(Region(self.block)).typed(*(each.type for each in results))], self.entry)
            results = list(graph.results)
        return func.Func("", FunctionType((), ()), Region(self.entry)).typed().returns(*results)

    def _add_node(self, node: Node) -> None:
        operands = [self.values[source][position] for source, position in self.nodes.inputs(node)]
        controls = self._tokens(self.nodes.controls(node))
        if node.is_back_edge:
            sink = create("tf_executor.NextIteration.Sink", [self.values[node][1], *operands, *controls])
            self.block.append(sink.at(self._location(node)))
        elif name := node.executor_name:
            types: list[Type] = [*node.outputs, tf_executor.control]
            if name in ("Merge", "LoopCond"):
                types[-2] = types[-2].with_shape(())
            self._add(node, create(f"tf_executor.{name}", [*operands, *controls], types, node.attributes))
        elif self.block is self.entry:
            self._add(node, self._op(node, operands))
        else:
            op = self._op(node, operands)
            island = tf_executor.Island(controls, Region(body := Block()))
            place([op, tf_executor.Yield(op.results)], body, location=op.location)
            self._add(node, island.typed(*op.result_types, tf_executor.control))
            self.known |= {
                outer: self.known[inner]
                for outer, inner in zip(island.results, op.results, strict=False)
                if inner in self.known
            }

    def _add(self, node: Node, op: Op) -> None:
        self.block.append(op.at(self._location(node)))
        self.values[node] = op.results
        if self.block is not self.entry:
            self.tokens[node] = op.results[-1]

    def _tokens(self, nodes: Iterable[Node]) -> list[Value]:
        """An argument has none: it is there from the start."""
        return [self.tokens[node] for node in dict.fromkeys(nodes) if node in self.tokens]

    def _location(self, node: Node) -> Location:
        name = NameLocation(node.name)
        return FusedLocation((NameLocation(f"{node.op}:"), name)) if self.style.as_upstream else name

    def _op(self, node: Node, operands: Sequence[Value]) -> Op:
        if self.style.as_upstream and node.op == "LegacyCall":
            node.attributes.setdefault("_disable_call_shape_inference", False)
        if self.style.as_upstream and node.op.endswith("While"):
            node.recorded_shapes = members(node.attributes.get("output_shapes"), tf_type.ShapeAttr)
            node.take_recorded_shapes()
        return self._typed(op_of(node, operands).at(self._location(node)))

    def _typed(self, op: Op) -> Op:
        """`op` with the shapes that its operands tell. A default tells nothing of what may be fed in its place."""
        check_signature(op)
        check_types(op)
        is_inferred = self.style.infers_shapes or isinstance(op, tf.Const)
        if self.style.as_upstream and any(each.element is tf_type.variant for each in op.result_types):
            return op
        if is_inferred and isinstance(op, TensorOp) and not isinstance(op, tf.PlaceholderWithDefault):
            with suppress(NotKnown, ShapeError):
                tensors = op.evaluate([self.known.get(each) or Tensor.of_type(each.type) for each in op.operands])
                for result, tensor in zip(op.results, tensors, strict=False):
                    self.known[result] = tensor.settled()
                    result.type = (
                        result.type.with_shape(tensor.type.shape) if result.type.shape is None else result.type
                    )
        return op
