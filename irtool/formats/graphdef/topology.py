"""Which nodes feed which, and in what order they can run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from irtool.errors import Error, did_you_mean
from irtool.formats.graphdef.nodes import Node, guessed_element, read_node
from irtool.ir import IRError, TensorType, Type

Output = tuple[Node, int]
PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "_Arg")
_FIRST_WITH_SCALAR_PLACEHOLDERS = 22
_MOST_GUESSED_OUTPUTS = 1024


@contextmanager
def within(kind: str, name: str) -> Iterator[None]:
    """Gives a place to each error that has none."""
    try:
        yield
    except IRError:
        raise
    except Error as error:
        raise Error(f"in the {kind} '{name}': {error}") from None


class Nodes:
    """The nodes of a graph or a function, by name. Each is read when it is first wanted."""

    def __init__(
        self, messages: Iterable[Any], library: Mapping[str, Any], producer: int, arguments: Sequence[Node] = ()
    ) -> None:
        self.library, self.producer = library, producer
        self._read = {node.name: node for node in arguments}
        self._messages: dict[str, Any] = dict.fromkeys(self._read)
        for message in messages:
            if message.name in self._messages:
                raise Error(f"in the node '{message.name}': another node has the same name")
            self._messages[message.name] = message
        self._inputs: dict[Node, list[Output]] = {}
        self._fed: dict[Output, Node] = {}

    @classmethod
    def of_graph(cls, graph: Any) -> "Nodes":
        library = {str(each.signature.name): each for each in graph.library.function}
        return cls(graph.node, library, graph.versions.producer)

    def __iter__(self) -> Iterator[Node]:
        return map(self.node, self._messages)

    def node(self, name: str) -> Node:
        if name not in self._read:
            if name not in self._messages:
                raise Error(f"there is no node '{name}'{did_you_mean(name, list(self._messages)[:5000])}")
            with within("node", name):
                node = self._read[name] = read_node(self._messages[name], self.library)
            # Early versions wrote a shape that was not known as they wrote a scalar's.
            is_early = node.op == "Placeholder" and self.producer < _FIRST_WITH_SCALAR_PLACEHOLDERS
            if (is_early or node.op == "Variable") and node.outputs[0].shape == ():
                node.outputs = [node.outputs[0].with_shape(None)]
        return self._read[name]

    def outputs(self, reference: str) -> list[Output]:
        """`node` or `node:1`; in a function, `node:group:1`, or `node:group` for all of a group."""
        name, *rest = reference.split(":")
        node, number = self.node(name), int(rest.pop()[:9]) if rest and rest[-1].isdecimal() else None
        if not node.is_known and (count := (number or 0) + 1) <= _MOST_GUESSED_OUTPUTS:
            node.outputs += [TensorType(None, guessed_element(node))] * (count - len(node.outputs))
        group = node.groups.get(":".join(rest), range(0)) if rest and node.groups else range(len(node.outputs))
        chosen = group if number is None and rest and node.groups else group[number or 0 :][:1]
        if not chosen and not (rest and number is None and rest[0] in node.groups):
            raise Error(f"there is no output '{reference}', since that node has {len(node.outputs)}")
        return [(self._fed[node, each], 0) if (node, each) in self._fed else (node, each) for each in chosen]

    def output(self, reference: str) -> Output:
        if len(found := self.outputs(reference)) != 1:
            raise Error(f"'{reference}' must be one tensor, but it is {len(found)}")
        return found[0]

    def feed(self, reference: str, type: Type) -> Node:
        """Cut the graph at a tensor, and give the node that then stands for it. This goes before any use of it."""
        node, position = self.output(reference)
        if node.op in (*PLACEHOLDERS, "PlaceholderWithDefault", "LegacyFedInput"):
            node.inputs, node.controls, node.outputs = [], [], [type]
            return node
        return self._fed.setdefault((node, position), Node(reference.removesuffix(":0"), "_Arg", outputs=[type]))

    def inputs(self, node: Node) -> list[Output]:
        if node not in self._inputs:
            with within("node", node.name):
                self._inputs[node] = [each for reference in node.inputs for each in self.outputs(reference)]
        return self._inputs[node]

    def controls(self, node: Node) -> list[Node]:
        if not node.controls:
            return []
        with within("node", node.name):
            return list(map(self.node, node.controls))

    def sources(self, node: Node) -> list[Node]:
        return [*(source for source, _ in self.inputs(node)), *self.controls(node)]

    def in_order(self, nodes: Iterable[Node]) -> list[Node]:
        """As the file has them."""
        chosen = set(nodes)
        return [node for name in self._messages if (node := self._read.get(name)) and node in chosen]

    def needed_by(self, roots: Iterable[Node]) -> list[Node]:
        """In the file's order as far as may be, but each after its sources, except along a loop's back edge."""
        needed, pending = set(roots := list(roots)), roots
        while pending:
            pending += (fresh := [each for each in dict.fromkeys(self.sources(pending.pop())) if each not in needed])
            needed.update(fresh)
        done: dict[Node, None] = {}
        entered: set[Node] = set()
        stack = self.in_order(needed)[::-1]
        while stack:
            waiting = [each for each in self.sources(stack[-1]) if each not in done and not each.is_back_edge]
            if not waiting:
                done[stack.pop()] = None
            elif stack[-1] in entered:
                raise Error(f"the node '{stack[-1].name}' depends on itself")
            else:
                entered.add(stack[-1])
                stack += reversed(waiting)
        return list(done)
