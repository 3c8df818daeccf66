"""Runs a function and gathers all that can be seen of it: results, variables, and what goes into unknown ops."""

import re
import zlib
from collections.abc import Iterator, Sequence

import irtool.lazy_numpy as np
from irtool.analysis.equivalence.inputs import Constants, Draw, Shape, draw_tensor, shape_for
from irtool.analysis.equivalence.stand_ins import Event, Recorder, Replayer, plain_name
from irtool.analysis.equivalence.undefined import require_defined
from irtool.analysis.interpreter import Interpreter
from irtool.dialects.func import CallIndirect, FunctionConstant, FunctionLike
from irtool.dialects.tf_type import HandleType, ResourceType, held_type
from irtool.ir import Effects, Op, Region, Type, Value, captured_values, none
from irtool.records import record
from irtool.semantics import ControlFlow, Tensor, TensorOp, resources
from irtool.semantics.requirements import recording
from irtool.semantics.state import fresh_state, run_state
from irtool.symbolic import NotKnown

_MOST_UNDECLARED_ELEMENTS = 1 << 20
_UNNAMED = re.compile(r".*/\d{9,}")  # a resource that is its op's own, which nothing else can see


@record
class Inputs:
    """The arguments of a run, and the kinds of value that it draws for variables and stand-ins."""

    arguments: Sequence[Tensor]
    constants: Constants
    floats: str = "ordinary"
    integers: str = "ordinary"
    seed: int = 0
    iterations: int = 1000


class Run(Interpreter):
    """Without `events` it draws stand-ins, and with them it repeats those."""

    def __init__(self, inputs: Inputs, events: Sequence[Event] | None = None) -> None:
        super().__init__(None, inputs.iterations * (1 if events is None else 4))
        self.inputs = inputs
        self.is_source = events is None
        self.stand_ins = Recorder(self._stand_in) if events is None else Replayer(events)
        self.results: Sequence[Tensor] = ()
        self.seen: dict[str, Tensor] = {}
        self.entered: set[Op | None] = set()
        self.has_state = False
        self.required: list[str] = []
        """Those of `seen` that any other run must have too: the results of the first call, and the variables."""
        self.work = 0
        """About how many elements it has computed, with each op counted as some thousands."""
        self._initial: dict[str, Tensor] = {}
        self._largest = max((each.type.size or 0 for each in inputs.arguments), default=0)

    def call(self, function: FunctionLike) -> "Run":
        with fresh_state(), recording() as record, np.errstate(all="ignore"):
            self.results = self.run(function.body, self.inputs.arguments, {})
            for position, tensor in enumerate(self.results):
                self._see(f"result {position}", tensor)
            if run_state():  # what an op remembers shows in the next call
                self.has_state = True
                self._see_resources()
            self.required = list(self.seen)
            if self.has_state:
                self.iterations_left = self.iterations
                for position, tensor in enumerate(self.run(function.body, self.inputs.arguments, {})):
                    self._see(f"result {position} of a second call", tensor)
        if isinstance(products := record.multiply_accumulates, int):
            self.work += products // 64 + 4 * sum(each.type.size or 0 for each in self.inputs.arguments)
        for number, event in self.stand_ins.used:
            name = self.stand_ins.events[number].op.op_name
            for position, tensor in enumerate(event.operands):
                self._see(f"operand {position} of '{name}' (stand-in {number})", tensor)
        return self

    def enter(self, op: Op, region: Region, arguments: list[Tensor], values: dict[Value, Tensor]) -> list[Tensor]:
        self.entered.add(region.parent)
        return super().enter(op, region, arguments, values)

    def evaluate(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        if isinstance(op, ControlFlow) and all(region.blocks or region.parent is op for region in op.runs()):
            return super().evaluate(op, operands, values)
        if isinstance(op, TensorOp) and op.meaning is not None:
            results = self._with_variables(op, operands, values)
            self._count(op, results)
            if self.is_source and operands:
                require_defined(op, operands, results)
            if all(each.is_concrete or each.element is none for each in results):
                return results
            if plain_name(op) == "cast" and isinstance(operands[0].element, HandleType):
                return operands
        elif op.op_name.startswith(("tf_executor.", "tf_device.replicate")) or isinstance(
            op, FunctionConstant | CallIndirect
        ):
            return super().evaluate(op, operands, values)
        if op.is_unused and op.side_effects() <= Effects.READS:
            return [Tensor(none, ())] * len(op.results)
        return self.stand_ins.results(op, operands + [values[each] for each in captured_values(*op.regions)])

    def compute(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        """The results of an op that has a meaning."""
        return super().evaluate(op, operands, values)

    def _with_variables(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        """A variable that is read before it is assigned holds a value that depends only on its name."""
        try:
            return self.compute(op, operands, values)
        except NotKnown:
            handle = operands[0] if operands else None
            if not handle or not isinstance(handle.element, ResourceType) or resources.is_initialized(handle):
                raise
        name = handle.item()
        held = held_type(handle.element) or (*op.result_types, op.operands[-1].type)[0]
        seed = 0 if _UNNAMED.fullmatch(name) else zlib.crc32(name.encode())
        self._initial[name] = self._draw(held.element, shape_for(held), seed, self.inputs.floats, self.inputs.integers)
        resources.assign_variable(handle, self._initial[name])
        return self.compute(op, operands, values)

    def _count(self, op: Op, results: Sequence[Tensor]) -> None:
        """Also refuses a size that comes from data, and would take long to fill."""
        for tensor, value in zip(results, op.results, strict=False):
            size = tensor.size if tensor.is_static else 0
            assert isinstance(size, int)
            self.work += size + 12_000
            if value.type.size is not None:
                self._largest = max(self._largest, size)
            elif self.is_source and size > max(_MOST_UNDECLARED_ELEMENTS, 256 * self._largest):
                raise NotKnown(f"it would make {size} elements")

    def _stand_in(self, element: Type, shape: Shape, is_random: bool) -> Tensor:
        if np.prod(shape, dtype=float) > 64 * _MOST_UNDECLARED_ELEMENTS:
            raise NotKnown(f"it would make a tensor of the shape {list(shape)}")
        kinds = ("fractional", "binary") if is_random else (self.inputs.floats, self.inputs.integers)
        return self._draw(element, shape, self.work + len(self.stand_ins.used), *kinds)

    def _draw(self, element: Type, shape: Shape, seed: int, floats: str, integers: str) -> Tensor:
        draw = Draw(np.random.default_rng([self.inputs.seed, seed]), shape, self.inputs.constants)
        return any_tensor(element, draw, floats, integers, f"stand-in {seed}")

    def _see_resources(self) -> None:
        for key, held in run_state().items():
            match key:
                case (_, str(name)) if _UNNAMED.fullmatch(name):
                    pass
                case ("variable", str(name)) if not _is_same(held, self._initial.get(name)):
                    self._see(f"the variable '{name.removeprefix('/')}'", held)

    def _see(self, label: str, tensor: Tensor) -> None:
        self.seen.update(_parts(label, tensor))


def any_tensor(element: Type, draw: Draw, floats: str, integers: str, name: str) -> Tensor:
    """As `draw_tensor`, but a resource, or a value of a type that irtool does not know, is just its `name`."""
    if element is none:
        return Tensor(none, ())
    if element.dtype.hasobject and str(element) != "!tf_type.string":
        return Tensor(element, draw.shape, np.full(draw.shape, name, object))
    return draw_tensor(element, draw, floats, integers)


def _parts(label: str, tensor: Tensor) -> Iterator[tuple[str, Tensor]]:
    if not isinstance(tensor.element, HandleType) or tensor.size != 1:
        if tensor.element is not none:
            yield label, tensor
    elif isinstance(held := tensor.item(), str):
        yield label, Tensor(tensor.element, (), np.array("unnamed" if _UNNAMED.fullmatch(held) else held, object))
    elif isinstance(getattr(held, "items", None), tuple):
        yield f"the length of {label}", Tensor.of(len(held.items))
        for position, item in enumerate(held.items):
            if item is not None:
                yield from _parts(f"item {position} of {label}", item if isinstance(item, Tensor) else Tensor.of(item))


def _is_same(a: Tensor, b: Tensor | None) -> bool:
    return b is not None and a.shape == b.shape and a.data.tobytes() == b.data.tobytes()
