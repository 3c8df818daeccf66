"""A graph as a module: `@main` takes its placeholders, and its library becomes private functions.

A body is plain ops in order, unless it has control inputs or TensorFlow 1 control flow. Then it is a tf_executor.graph.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from irtool.dialects import builtin, func, tf_executor
from irtool.errors import Error, did_you_mean
from irtool.formats.graphdef.attributes import attributes_of, element_of
from irtool.formats.graphdef.nodes import Node, guessed_element, op_of, read_node
from irtool.ir import (
    UNIT,
    Block,
    FunctionType,
    IntegerAttr,
    IRError,
    Op,
    Region,
    SymbolRef,
    TensorType,
    Type,
    Value,
    create,
    i32,
    place,
    verify,
)
from irtool.ir.locations import NameLocation
from irtool.ir.verifier import check_signature, check_types
from irtool.progress import progress
from irtool.semantics import ShapeError, Tensor, TensorOp
from irtool.symbolic import NotKnown

Output = tuple[Node, int]
_ARGUMENTS = ("Placeholder", "PlaceholderV2", "_Arg")
_LEFT_BY_FREEZING = "unused_control_flow_input"
_EXECUTOR_OPS = ("Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "ControlTrigger")
_FIRST_WITH_SCALAR_PLACEHOLDERS = 22
_MOST_GUESSED_OUTPUTS = 1024


def import_graph(graph: Any, outputs: Sequence[str]) -> Op:
    library, versions = {str(each.signature.name): each for each in graph.library.function}, graph.versions
    main = _main(_Nodes(graph.node, library), outputs, versions.producer if graph.HasField("versions") else None)
    main.sym_name = "main" if "main" not in library else "main_graph"
    functions = {name: _function(definition, library) for name, definition in library.items()}
    for gradient in graph.library.gradient:
        if gradient.function_name in functions:
            functions[gradient.function_name].attributes["tf.gradient"] = SymbolRef(str(gradient.gradient_func))
    module = builtin.Module(Region(Block(ops=[main, *functions.values()]))).typed()
    module.attributes["tf.versions"] = {
        "bad_consumers": tuple(IntegerAttr(each, i32) for each in versions.bad_consumers),
        "min_consumer": IntegerAttr(versions.min_consumer, i32),
        "producer": IntegerAttr(versions.producer, i32),
    }
    verify(module)
    return module


@contextmanager
def _at_node(name: str) -> Iterator[None]:
    try:
        yield
    except IRError:
        raise
    except Error as error:
        raise Error(f"in the node '{name}': {error}") from None


class _Nodes:
    """The nodes of a graph or a function, by name."""

    def __init__(self, messages: Iterable[Any], library: Mapping[str, Any], arguments: Sequence[Node] = ()) -> None:
        self.by_name = {node.name: node for node in arguments}
        for message in messages:
            with _at_node(message.name):
                if self.by_name.setdefault(message.name, node := read_node(message, library)) is not node:
                    raise Error("another node has the same name")
        self.inputs: dict[Node, list[Output]] = {}
        self.controls: dict[Node, list[Node]] = {}
        for node in self.by_name.values():
            with _at_node(node.name):
                self.inputs[node], self.controls[node] = (
                    list(map(self.output, node.inputs)),
                    list(map(self.node, node.controls)),
                )

    def node(self, name: str) -> Node:
        if name not in self.by_name:
            raise Error(f"there is no node '{name}'{did_you_mean(name, list(self.by_name)[:5000])}")
        return self.by_name[name]

    def output(self, reference: str) -> Output:
        """`node`, `node:1`, or in a function `node:group:1`."""
        name, *rest = reference.split(":")
        node, number = self.node(name), rest.pop() if rest and rest[-1].isdecimal() else "0"
        position = int(number[:9]) + (node.offsets.get(rest[0], 0) if rest else 0)
        if not node.is_known and position < _MOST_GUESSED_OUTPUTS:
            node.outputs += [TensorType(None, guessed_element(node))] * (position + 1 - len(node.outputs))
        if position >= len(node.outputs):
            raise Error(f"there is no output '{reference}', since that node has {len(node.outputs)}")
        return node, position

    def sources(self, node: Node) -> list[Node]:
        return [*(source for source, _ in self.inputs[node]), *self.controls[node]]

    def needed_by(self, roots: Iterable[Node]) -> list[Node]:
        """In the file's order as far as may be, but each after its sources, except along a loop's back edge."""
        needed, pending = set(roots := list(roots)), roots
        while pending:
            pending += (fresh := set(self.sources(pending.pop())) - needed)
            needed |= fresh
        done: dict[Node, None] = {}
        entered: set[Node] = set()
        stack = [node for node in reversed(self.by_name.values()) if node in needed]
        while stack:
            waiting = [each for each in self.sources(stack[-1]) if each not in done and not _is_back_edge(each)]
            if not waiting:
                done[stack.pop()] = None
            elif stack[-1] in entered:
                raise Error(f"the node '{stack[-1].name}' depends on itself")
            else:
                entered.add(stack[-1])
                stack += reversed(waiting)
        return list(done)


def _executor_name(node: Node) -> str | None:
    return name if (name := node.op.removeprefix("Ref")) in _EXECUTOR_OPS else None


def _is_back_edge(node: Node) -> bool:
    return _executor_name(node) == "NextIteration"


def _main(nodes: _Nodes, names: Sequence[str], producer: int | None) -> func.Func:
    everything, targets = list(nodes.by_name.values()), list[Node]()
    if names:
        outputs = list(map(nodes.output, names))
    else:
        used = {source for node in everything for source in nodes.sources(node)}
        ends = [node for node in everything if node not in used]
        # Freezing leaves constants and placeholders behind that nothing uses.
        ends = [node for node in ends if node.op not in (*_ARGUMENTS, "Const")] or ends
        for node in ends:
            node.outputs = node.outputs or ([] if node.is_known else [TensorType(None, guessed_element(node))])
        outputs = [each for node in ends for each in _outputs_of(node, nodes)]
        targets = [node for node in ends if not _outputs_of(node, nodes) and (node.op != "NoOp" or node.controls)]
    order = nodes.needed_by([*(node for node, _ in outputs), *targets])
    kept = {*order, *(node for node in everything if not names and not node.name.startswith(_LEFT_BY_FREEZING))}
    arguments = [node for node in everything if node.op in _ARGUMENTS and node in kept]
    for node in arguments:
        if node.outputs[0].shape == () and producer is not None and 0 < producer < _FIRST_WITH_SCALAR_PLACEHOLDERS:
            node.outputs = [node.outputs[0].with_shape(None)]
    function = _Body(nodes, arguments).function(order, outputs, targets)
    function.attributes["tf.entry_function"] = {
        "control_outputs": ",".join(node.name for node in targets),
        "inputs": ",".join(node.name for node in arguments),
        "outputs": ",".join(f"{node.name}:{position}" if position else node.name for node, position in outputs),
    }
    return function


def _outputs_of(node: Node, nodes: _Nodes) -> list[Output]:
    return nodes.inputs[node] if node.op == "_Retval" else [(node, position) for position in range(len(node.outputs))]


def _function(definition: Any, library: Mapping[str, Any]) -> func.Func:
    signature, returned = definition.signature, {each.key: str(each.value) for each in definition.ret}
    try:
        arguments = [
            Node(str(each.name), "_Arg", [], [], {}, [TensorType(None, element_of(each.type))])
            for each in signature.input_arg
        ]
        nodes = _Nodes(definition.node_def, library, arguments)
        outputs = [nodes.output(returned.get(each.name, "")) for each in signature.output_arg]
        targets = [nodes.node(str(each.value)) for each in definition.control_ret]
        order = nodes.needed_by([*(node for node, _ in outputs), *targets])
        function = _Body(nodes, arguments).function(order, outputs, targets)
        function.attributes |= {f"tf.{name}": value for name, value in attributes_of(definition.attr).items()}
    except IRError:
        raise
    except Error as error:
        raise Error(f"in the function '{signature.name}': {error}") from None
    function.attributes.pop("tf._input_shapes", None)
    if signature.is_stateful:
        function.attributes["tf.signature.is_stateful"] = UNIT
    function.sym_name, function.sym_visibility = str(signature.name), "private"
    return function


class _Body:
    def __init__(self, nodes: _Nodes, arguments: Sequence[Node]) -> None:
        self.nodes = nodes
        self.entry = self.block = Block()
        self.values: dict[Node, Sequence[Value]] = {
            node: [self.entry.add_argument(node.outputs[0], NameLocation(node.name))] for node in arguments
        }
        self.tokens: dict[Node, Value] = {}
        self.known: dict[Value, Tensor] = {}

    def function(self, order: Sequence[Node], outputs: Sequence[Output], targets: Sequence[Node]) -> func.Func:
        order = [node for node in order if node not in self.values]
        if any(node.controls or _executor_name(node) for node in order):
            self.block = Block()
        for node in filter(_is_back_edge, order):
            types = [*node.outputs, tf_executor.token, tf_executor.control]
            self._add(node, create("tf_executor.NextIteration.Source", (), types))
        for node in progress(order, "reading nodes"):
            with _at_node(node.name):
                self._add_node(node)
        results = [self.values[node][position] for node, position in outputs]
        if self.block is not self.entry:
            place([tf_executor.Fetch([*results, *self._tokens(targets)])], self.block)
            place([graph := tf_executor.Graph(Region(self.block)).typed(*(each.type for each in results))], self.entry)
            results = list(graph.results)
        return func.Func("", FunctionType((), ()), Region(self.entry)).typed().returns(*results)

    def _add_node(self, node: Node) -> None:
        operands = [self.values[source][position] for source, position in self.nodes.inputs[node]]
        controls = self._tokens(self.nodes.controls[node])
        if _is_back_edge(node):
            sink = create("tf_executor.NextIteration.Sink", [self.values[node][1], *operands, *controls])
            self.block.append(sink.at(NameLocation(node.name)))
        elif name := _executor_name(node):
            types: list[Type] = [*node.outputs, tf_executor.control]
            if name in ("Merge", "LoopCond"):
                types[-2] = types[-2].with_shape(())
            self._add(node, create(f"tf_executor.{name}", [*operands, *controls], types, node.attributes))
        elif self.block is self.entry:
            self._add(node, self._typed(op_of(node, operands)))
        else:
            op = self._typed(op_of(node, operands))
            island = tf_executor.Island(controls, Region(body := Block()))
            place([op, tf_executor.Yield(op.results)], body, location=op.location)
            self._add(node, island.typed(*op.result_types, tf_executor.control))
            self.known |= {
                outer: self.known[inner]
                for outer, inner in zip(island.results, op.results, strict=False)
                if inner in self.known
            }

    def _add(self, node: Node, op: Op) -> None:
        self.block.append(op.at(NameLocation(node.name)))
        self.values[node] = op.results
        if self.block is not self.entry:
            self.tokens[node] = op.results[-1]

    def _tokens(self, nodes: Iterable[Node]) -> list[Value]:
        """An argument has none: it is there from the start."""
        return [self.tokens[node] for node in dict.fromkeys(nodes) if node in self.tokens]

    def _typed(self, op: Op) -> Op:
        """`op` with the shapes that its operands tell."""
        check_signature(op)
        check_types(op)
        if isinstance(op, TensorOp):
            with suppress(NotKnown, ShapeError):
                tensors = op.evaluate([self.known.get(each) or Tensor.of_type(each.type) for each in op.operands])
                for result, tensor in zip(op.results, tensors, strict=False):
                    self.known[result] = tensor.settled()
                    result.type = (
                        result.type.with_shape(tensor.type.shape) if result.type.shape is None else result.type
                    )
        return op
