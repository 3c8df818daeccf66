"""Runs a TensorFlow 1 graph, whose branches and loops are nodes that route values."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence

from irtool.dialects import tf_executor as executor
from irtool.ir import Op, Value, captured_values, i32, none
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown

Frame = tuple[tuple[str, int], ...]
"""The loops that a value is in, each with its iteration."""

_SIGNAL = Tensor(none, ())


class Dataflow:
    """A node runs in each frame in which its inputs arrive. Those of a branch that is not taken never do."""

    def __init__(
        self,
        graph: executor.Graph,
        outer: dict[Value, Tensor],
        run_island: Callable[[Op, dict[Value, Tensor]], Sequence[Tensor]],
        count_iteration: Callable[[Op], None],
    ) -> None:
        *self.nodes, self.fetch = graph.body.entry.ops
        self.outer, self.run_island, self.count_iteration = outer, run_island, count_iteration
        self.inputs = [{*node.operands, *captured_values(*node.regions)} for node in self.nodes]
        self.readers: dict[Value, list[int]] = defaultdict(list)
        for position, inputs in enumerate(self.inputs):
            for value in inputs:
                self.readers[value].append(position)
        self.arrived: dict[Frame, dict[Value, Tensor]] = defaultdict(dict)
        self.invariants: dict[Frame, dict[Value, Tensor]] = defaultdict(dict)
        self.done: set[tuple[Frame, int]] = set()
        self.waiting: list[tuple[Frame, int]] = [((), position) for position in range(len(self.nodes))]

    def results(self) -> list[Tensor]:
        self._drain()
        for position, node in enumerate(self.nodes):
            if isinstance(node, executor.ControlTrigger):  # it fires even after a branch that was not taken
                self.done.add(((), position))
                self._send((), node.results, [_SIGNAL])
                self._drain()
        known = self.outer | self.arrived[()]
        fetched = [each for each in self.fetch.operands if each.type is not executor.control]
        if any(each not in known for each in fetched):
            raise NotKnown("it fetches a value from a branch that was not taken")
        return [known[each] for each in fetched]

    def _drain(self) -> None:
        while self.waiting:
            frame, position = key = heapq.heappop(self.waiting)
            node, here = self.nodes[position], self.arrived[frame]
            given = {each: found for each in self.inputs[position] if (found := here.get(each) or self.outer.get(each))}
            if key not in self.done and _is_ready(node, self.inputs[position] - given.keys()):
                self.done.add(key)
                self._fire(node, frame, given)

    def _fire(self, node: Op, frame: Frame, given: dict[Value, Tensor]) -> None:
        match node:
            case executor.Merge():
                index = next(index for index, each in enumerate(node.inputs) if each in given)
                self._send(frame, node.results, [given[node.inputs[index]], Tensor.of(index, i32), _SIGNAL])
            case executor.Switch() | executor.SwitchN():
                index, last = int(given[node.operands[1]].item()), len(node.results) - 2
                taken = node.results[index if 0 <= index <= last else last]
                self._send(frame, [taken, node.results[-1]], [given[node.data], _SIGNAL])
            case executor.Enter():
                self._enter(node, (*frame, (node.frame_name, 0)), [given[node.data], _SIGNAL])
            case executor.Exit() | executor.LoopCond():
                target = frame[:-1] if isinstance(node, executor.Exit) else frame
                self._send(target, node.results, [given[node.data], _SIGNAL])
            case executor.NextIterationSink():
                self._advance(node, frame, given[node.input])
            case executor.ControlTrigger():
                self._send(frame, node.results, [_SIGNAL])
            case _:
                self._send(frame, node.results, self.run_island(node, given))

    def _enter(self, node: executor.Enter, first: Frame, tensors: list[Tensor]) -> None:
        self._send(first, node.results, tensors)
        if node.is_constant:
            self.invariants[first].update(zip(node.results, tensors, strict=True))
            frame = first
            while (frame := _next_iteration(frame)) in self.arrived:
                self._send(frame, node.results, tensors)

    def _advance(self, node: executor.NextIterationSink, frame: Frame, tensor: Tensor) -> None:
        if not frame:
            raise NotKnown("it has a next iteration outside any loop")
        if (later := _next_iteration(frame)) not in self.arrived:
            self.count_iteration(node)
            invariants = self.invariants[(*frame[:-1], (frame[-1][0], 0))]
            self._send(later, [*invariants], [*invariants.values()])
        source = node.token.defining_op
        assert source
        self._send(later, [source.results[0], source.results[2]], [tensor, _SIGNAL])

    def _send(self, frame: Frame, values: Sequence[Value], tensors: Sequence[Tensor]) -> None:
        for value, tensor in zip(values, tensors, strict=True):
            self.arrived[frame][value] = tensor
            for position in self.readers[value]:
                heapq.heappush(self.waiting, (frame, position))


def _is_ready(node: Op, missing: set[Value]) -> bool:
    if isinstance(node, executor.Merge):
        return any(each not in missing for each in node.inputs if each.type is not executor.control)
    return not isinstance(node, executor.NextIterationSource) and all(each.type is executor.token for each in missing)


def _next_iteration(frame: Frame) -> Frame:
    name, iteration = frame[-1]
    return (*frame[:-1], (name, iteration + 1))
