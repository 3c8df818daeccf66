"""Adds up the ops of a function, and those of the regions and functions that it runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from irtool.analysis.cost.iterations import iterations
from irtool.analysis.shapes import Facts
from irtool.analysis.shapes.lattice import expressions, is_determined
from irtool.dialects.func import Func
from irtool.dialects.quant import BlockwiseType, is_quantized
from irtool.dialects.tf_type import HandleType
from irtool.ir import (
    ComplexType,
    Constant,
    Effects,
    FloatType,
    Op,
    Region,
    TensorType,
    Terminator,
    Type,
    Value,
    captured_values,
    i1,
)
from irtool.semantics import Branch, Call, ControlFlow, Loop
from irtool.symbolic import Dim, ceil_div, is_known, maximum, symbol
from irtool.symbolic.extremes import largest, least_sizes


@dataclass
class Cost:
    """Of one run. Arithmetic and memory include the regions that the op runs; weights go to their first reader."""

    multiply_accumulates: Dim = 0
    parameters: int = 0
    weight_bytes: int = 0
    live_bytes: Dim = 0
    """The activations of its region that exist while it runs: operands, results, and what is needed later."""


class Costs:
    def __init__(self, entry: Func, facts: Facts) -> None:
        self.facts, self.entry = facts, entry
        self.of: dict[Op, Cost] = {}
        """For each op that is no mere constant."""
        self.uncounted: dict[Op, str] = {}
        """The ops that the figures leave out in whole or part, and why."""
        self.open_loops: dict[str, Op] = {}
        """The symbols that stand for numbers of iterations."""
        always_made = (facts[each] for op in _steps(entry.body) for each in op.results)
        self._least_sizes = least_sizes(dim for tensor in always_made for dim in tensor.shape or ())
        self._weights: dict[Value, Cost] = {}
        self._regions: dict[Region, Cost] = {}
        taken = {name for each in entry.arguments for dim in expressions(facts[each]) for name in dim.names}
        self._names = (name for number in count() if (name := f"n{number}") not in taken)
        regions = [each for each in facts.regions if not _is_wrapper(each.parent)]
        self._wrapped: dict[Value, Value] = {}
        for region in facts.regions:  # each comes after those that it runs
            if region.parent and _is_wrapper(region.parent):
                given = map(self._unwrapped, region.entry.terminator.operands)
                self._wrapped.update(zip(region.parent.results, given, strict=False))
        for region in regions:
            if isinstance(region.parent, Func):
                self._assign_weights(region)
        for region in regions:
            self._regions[region] = self._add_up(region)
        self.total = self._regions[entry.body]
        self.total.parameters = sum(each.parameters for each in self.of.values())
        self.total.weight_bytes = sum(each.weight_bytes for each in self.of.values())

    def _largest(self, dims: Iterable[Dim]) -> Dim:
        return largest(dims, self._least_sizes)

    def _unwrapped(self, value: Value) -> Value:
        return self._wrapped.get(value, value)

    def _read_by(self, op: Op) -> list[Value]:
        return list(map(self._unwrapped, (*op.operands, *captured_values(*op.regions))))

    def _assign_weights(self, body: Region) -> None:
        """What is computed from constants alone passes their weights on to the op that reads it."""
        for op in filter(_does_work, body.walk()):
            operands = list(map(self._unwrapped, op.operands))
            cost = _stored(op.type) if _is_stored(op) else Cost()
            is_constant = _is_stored(op) or (
                bool(op.operands and op.results)
                and all(each in self._weights for each in operands)
                and not (isinstance(op, ControlFlow) or op.regions or op in self.facts.multiply_accumulates)
                and op.side_effects() is Effects.NONE
            )
            for operand in filter(self._weights.__contains__, operands):
                cost.parameters += self._weights[operand].parameters
                cost.weight_bytes += self._weights[operand].weight_bytes
                self._weights[operand] = Cost()
            if is_constant:
                self._weights |= {each: Cost() for each in op.results} | {op.results[0]: cost}
            elif cost.parameters or not isinstance(op, Terminator):
                self.of[op] = cost

    def _add_up(self, region: Region) -> Cost:
        """The arguments of a region are counted by what runs it, unless they are the model's inputs."""
        assert region.parent
        if len(region.blocks) > 1:
            self.uncounted[region.parent] = "it jumps between blocks, and each is counted once"
        ops = list(_steps(region))
        last_reader = {value: op for op in ops for value in self._read_by(op)}
        inputs = region.entry.arguments if region is self.entry.body else []
        live: dict[Value, Dim] = {each: self._bytes(each, self.entry) for each in inputs if each in last_reader}
        held: Dim = sum(live.values())
        total, peaks = Cost(), {held: None}
        for op in filter(self.of.__contains__, ops):
            cost, inner = self.of[op], self._within(op)
            made = {each: self._bytes(each, op) for each in op.results}
            size = sum(made.values())
            cost.multiply_accumulates = self._own_arithmetic(op) + inner.multiply_accumulates
            cost.live_bytes = held + (maximum(size, inner.live_bytes) if inner.live_bytes != 0 else size)
            total.multiply_accumulates += cost.multiply_accumulates
            peaks[cost.live_bytes] = None
            live |= made
            held += size
            for value in (*self._read_by(op), *op.results):
                if last_reader.get(value, op) is op:
                    held -= live.pop(value, 0)
        total.live_bytes = self._largest(peaks)
        return total

    def _own_arithmetic(self, op: Op) -> Dim:
        if op in self.facts.contradictions:
            self.uncounted[op] = f"it {self.facts.contradictions[op]}"
        elif op in self.facts.obstacles:
            self.uncounted[op] = self.facts.obstacles[op]
        elif is_known(count := self.facts.multiply_accumulates.get(op, 0)):
            return count
        else:
            self.uncounted[op] = "its arithmetic depends on data, or differs between calls or iterations"
        return 0

    def _within(self, op: Op) -> Cost:
        regions = [each for each in (op.runs() if isinstance(op, ControlFlow) else op.regions) if each.blocks]
        if isinstance(op, ControlFlow) and len(regions) < len(op.runs()) and not op.regions:
            self.uncounted[op] = "it runs a function that has no body"
        if not all(each in self._regions for each in regions):
            self.uncounted[op] = self.facts.obstacles.get(op, "it is recursive")
            return Cost()
        counts = [self._regions[each].multiply_accumulates for each in regions]
        cost = Cost(sum(counts), live_bytes=self._largest(self._regions[each].live_bytes for each in regions))
        if isinstance(op, Branch):
            cost.multiply_accumulates = self._largest(counts)
        elif isinstance(op, Loop) and len(counts) == 2 and cost.multiply_accumulates != 0:
            cost.multiply_accumulates = cost.multiply_accumulates * self._iterations(op) + counts[0]
        elif not isinstance(op, ControlFlow) and cost.multiply_accumulates != 0:
            self.uncounted[op] = "it may run its regions many times, and each is counted once"
        return cost

    def _iterations(self, loop: Loop) -> Dim:
        if (known := iterations(loop, self.facts)) is not None:
            return known
        self.open_loops[name := next(self._names)] = loop
        return symbol(name)

    def _bytes(self, value: Value, maker: Op) -> Dim:
        tensor = self.facts[value]
        if not isinstance(value.type, TensorType) or isinstance(value.type.element, HandleType):
            return 0
        if not is_determined(tensor) or (bits := _bits(value.type.element)) is None:
            what = "an argument" if maker is self.entry else "a result"
            self.uncounted.setdefault(maker, f"the size of {what} is not known")
            return 0
        return ceil_div(tensor.size * bits, 8)


def _is_wrapper(op: Op | None) -> bool:
    """Whether it only groups the ops within, as an island or a cluster does."""
    return (
        isinstance(op, Call)
        and op.target().parent is op
        and bool(op.target().blocks)
        and not op.target().entry.arguments
    )


def _does_work(op: Op) -> bool:
    return not _is_wrapper(op.parent_op if isinstance(op, Terminator) else op)


def _steps(region: Region) -> Iterator[Op]:
    for op in (op for block in region.blocks for op in block):
        if _is_wrapper(op):
            yield from _steps(op.regions[0])
        elif _does_work(op):
            yield op


def _is_stored(op: Op) -> bool:
    """Whether the model holds the op's result, as it does a dense, sparse or external constant."""
    is_source = not op.operands and not op.regions and len(op.results) == 1
    return (
        is_source
        and (isinstance(op, Constant) or op.op_name.endswith("const"))
        and "tfl.is_variable" not in op.attributes
    )


def _stored(type: Type) -> Cost:
    """Booleans and wide integers are shapes, axes and indices, not parameters."""
    element, bits = type.element, _bits(type.element)
    is_real = isinstance(element, FloatType | ComplexType) or is_quantized(element)
    if bits is None or type.size is None or element is i1 or not (is_real or bits <= 8):
        return Cost()
    scales = _stored(element.scales.type).weight_bytes if isinstance(element, BlockwiseType) else 0
    return Cost(parameters=type.size, weight_bytes=-(-type.size * bits // 8) + scales)


def _bits(element: Type) -> int | None:
    if element.dtype.hasobject:
        return None
    return 8 if element is i1 else getattr(element, "width", 8 * element.dtype.itemsize)
