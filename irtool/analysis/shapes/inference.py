"""The abstract interpreter.

Each call is followed with its own arguments, and a loop is run until its state stops changing. What flows backward,
such as a tensor list's element shape from its writes, is observed in one round and assumed in the next.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain, repeat, zip_longest

from irtool.analysis.shapes import executor, functions, handles, partitions, unrunnable  # noqa: F401  (they register rules)
from irtool.analysis.shapes.facts import Facts
from irtool.analysis.shapes.lattice import (
    contradicts,
    expressions,
    for_another_run,
    is_determined,
    join,
    meet,
    summary,
    unknowns,
)
from irtool.analysis.shapes.results import LARGEST_READ_CONSTANT, pruned, solved, told_by_type, without_meaning
from irtool.analysis.shapes.rules import RULES
from irtool.analysis.symbols import references_in
from irtool.dialects.func import Func
from irtool.ir import Block, Constant, Effects, Jump, Op, Region, Terminator, Type, Value, resolve
from irtool.limits import MAX_NESTING
from irtool.semantics import Branch, Call, ControlFlow, Dims, Loop, ShapeError, Tensor, TensorOp
from irtool.semantics.requirements import Record, recording
from irtool.semantics.tensor import spell
from irtool.symbolic import NotKnown, is_unwieldy, unknown

MAX_ROUNDS = 10
_VISITS_PER_OP = 20


def infer(module: Op, shapes: Mapping[Value, Dims] | None = None, *, closed: bool = False) -> Facts:
    """What is known of each value in `module`, given `shapes` for some arguments of its entry functions.

    A function is an entry if it is public or nothing calls it. In a `closed` module, a public function that is
    called has no other callers, unless it is exported. Static types are believed, not checked.
    """
    return Inference(module, shapes or {}, closed=closed, checks=False).run()


class Inference:
    """A subclass may change what values are `declared` as, how a loop goes, and how an op is evaluated."""

    def __init__(self, module: Op, shapes: Mapping[Value, Dims], *, closed: bool = False, checks: bool = True) -> None:
        """Without `checks`, an op whose types tell all is skipped, so its faults and its cost are not found."""
        ops, self.checks = module.walk(), checks
        self.shapes = shapes
        self.size = len(ops)
        self.functions = [op for op in ops if isinstance(op, Func) and op.body.blocks]
        self.mentions = _mentions(ops) if len(self.functions) > 1 else []
        mentioned = {function for _, function in self.mentions}
        self.entries = [
            each
            for each in self.functions
            if each not in mentioned or (each.is_public and (not closed or _is_exported(each)))
        ]
        self.assumed: dict[Hashable, Tensor] = {}

    def reachable(self, start: Func) -> list[Func]:
        """`start`, and the functions that it may run."""
        named: dict[Func | None, list[Func]] = {}
        for op, function in self.mentions:
            named.setdefault(op.ancestor(Func), []).append(function)
        order, seen = [start], {start}
        for function in order:
            order += (new := [each for each in dict.fromkeys(named.get(function, ())) if each not in seen])
            seen.update(new)
        return order

    def confine(self, entry: Func) -> None:
        """Look only at what happens when `entry` is called from outside."""
        self.entries, self.functions = [entry], self.reachable(entry)
        within = set(self.functions)
        self.mentions = [pair for pair in self.mentions if pair[0].ancestor(Func) in within]

    def run(self, rounds: int = MAX_ROUNDS, entries: Iterable[Func] = ()) -> Facts:
        self.entries = list(dict.fromkeys([*entries, *self.entries]))
        for _ in range(max(rounds, 1)):
            self._run_round()
            learned = {key: self.observed[key] for key in self.asked if key in self.observed}
            if self.facts.unfollowed or _outline(learned) == _outline(self.assumed):
                break
            self.assumed = learned
        return self.facts

    def declared(self, value: Value) -> Type:
        return value.type

    def first_state(self, loop: Loop, operands: list[Tensor]) -> list[Tensor]:
        """A result is one of the states, so a declared shape that an operand lacks shows that the state varies."""
        declared = map(self.declared, loop.results)
        return [
            join(x, meet(x, type)) if type and contradicts(x, type) else x
            for x, type in zip(operands, chain(declared, repeat(None)), strict=False)
        ]

    def next_state(self, loop: Loop, state: list[Tensor], given: list[Tensor]) -> list[Tensor]:
        """The state after an iteration whose body has `given` these."""
        return given

    def evaluate(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        """The first of the op's results, or all of them."""
        if (rule := RULES.get(op.op_name)) and (results := rule(op, operands, self)) is not None:
            return results
        if isinstance(op, ControlFlow) and (results := self._follow(op, operands)) is not None:
            return results
        if isinstance(op, Constant) and (size := op.type.size) is not None:
            if size > LARGEST_READ_CONSTANT:
                return []
            if (contents := op.contents) is not None and contents.size == size:
                return [Tensor(op.type.element, op.type.static_shape, contents.reshape(op.type.static_shape))]
        for region in op.regions:
            self.enter(op, region, [])
        handles.lose_track(operands, self)
        if isinstance(op, TensorOp) and op.meaning is not None:
            results = op.evaluate(operands)
            pure = op.side_effects() is Effects.NONE
            return [each.settled() if pure or each in operands else each.without_contents() for each in results]
        return without_meaning(op, operands)

    # What rules may ask

    def elsewhere(self, function: Func, arguments: Sequence[Tensor]) -> list[Tensor]:
        """The results of a function of another module, such as one that an attribute holds."""
        shapes: dict[Value, Dims] = {
            value: x.shape for value, x in zip(function.arguments, arguments, strict=False) if x.shape is not None
        }
        inference = Inference(function.parent_op or function, shapes)
        inference.confine(function)
        facts = inference.run()
        return [facts[each] for each in function.returned]

    def known(self, value: Value) -> Tensor:
        return self.values.get(value) or Tensor.of_type(self.declared(value))

    def observe(self, key: Hashable, tensor: Tensor) -> None:
        """Note one of the tensors that `key` stands for."""
        self.observed[key] = join(self.observed.get(key, tensor), tensor)

    def assume(self, key: Hashable) -> Tensor | None:
        """What held of all that the last round observed for `key`."""
        self.asked.add(key)
        return for_another_run(self.assumed[key]) if key in self.assumed else None

    def enter(self, op: Op, region: Region, arguments: Sequence[Tensor | None]) -> list[Tensor]:
        """What `region` gives when `op` runs it. Nothing is known of the arguments that are None or left out."""
        if not region.blocks:
            handles.lose_track(filter(None, arguments), self)
            return []
        self.followed.add((op, region))
        key = (region, *(each and summary(each) for each in arguments)) if isinstance(region.parent, Func) else None
        if key in self.results_of_calls:
            shared = {name for each in arguments if each for name in unknowns(each)}
            return [for_another_run(each, shared) for each in self.results_of_calls[key]]
        if region in self.active or len(self.active) > MAX_NESTING or self.allowance < 0:
            if region not in self.facts.unfollowed:
                self.facts.unfollowed.add(region)
                self.pending.append(region)
            raise NotKnown("it is recursive" if region in self.active else "its calls and loops nest too deeply")
        results = self._run_region(op, region, arguments)
        if key:
            self.results_of_calls[key] = results
        return results

    # Regions

    def _run_round(self) -> None:
        self.facts = Facts()
        self.observed: dict[Hashable, Tensor] = {}
        self.asked: set[Hashable] = set()
        self.followed: set[tuple[Op, Region]] = set()
        self.results_of_calls: dict[Hashable, list[Tensor]] = {}
        self.active: set[Region] = set()
        self.pending: list[Region] = []
        self.active_loops = 0
        self.last_states: dict[Op, dict[int, Tensor]] = {}
        """Of each loop within those that are active, the parts of its state that varied."""
        self.allowance = 50_000 + _VISITS_PER_OP * self.size
        for function in self.entries:
            given = [Tensor(each.type.element, self.shapes.get(each)) for each in function.arguments]
            self._run_from_outside(function.body, given)
        done = set[Region]()
        for op, function in [*self.mentions, *((None, each) for each in self.functions)]:
            unseen = (op, function.body) not in self.followed if op else function.body not in self.facts.regions
            if unseen and function.body not in done:
                done.add(function.body)
                self._run_from_outside(function.body, [])

    def _run_from_outside(self, region: Region, arguments: Sequence[Tensor]) -> None:
        while True:
            assert region.parent
            self.values: dict[Value, Tensor] = {}
            handles.lose_track(self._run_region(region.parent, region, arguments), self)
            if not self.pending:
                return
            region, arguments = self.pending.pop(), []

    def _run_region(self, op: Op, region: Region, arguments: Sequence[Tensor | None]) -> list[Tensor]:
        self.active.add(region)
        exits = []
        for block in _dominators_first(region):
            given = arguments if block is region.entry else [self.assume(each) for each in block.arguments]
            if block.arguments:
                with recording() as record:
                    self._bind(op, block.arguments, given, "gets the shape {} for an argument declared as {}")
                self._note(op, record)
            for each in block:
                self.allowance -= 1
                if isinstance(each, Jump):
                    self._jump(each)
                elif isinstance(each, Terminator):
                    exits.append([self.known(operand) for operand in each.operands])
                else:
                    self._run_op(each)
        self.active.remove(region)
        self.facts.regions.setdefault(region)
        return self._either(exits)

    def _jump(self, op: Jump) -> None:
        for block, values in op.forwarded():
            self._connect(block.arguments, values)
            handles.lose_track(map(self.known, values), self)
            for argument, value in zip(block.arguments, values, strict=True):
                self.observe(argument, self.known(value))

    def _follow(self, op: ControlFlow, operands: list[Tensor]) -> list[Tensor] | None:
        passed = list(operands) if op.passed is op.operands else [self.known(each) for each in op.passed]
        if isinstance(op, Call):
            return self._call(op, op.target(), passed)
        if isinstance(op, Branch):
            return self._either([self._call(op, region, passed) for region in op.alternatives()])
        return self._loop(op, list(self.first_state(op, passed))) if isinstance(op, Loop) else None

    def _call(self, op: ControlFlow, region: Region, arguments: Sequence[Tensor]) -> list[Tensor]:
        for block in region.blocks:
            if block.last_op and not block.last_op.successors:
                self._connect(op.results, block.last_op.operands)
        if region.blocks:
            self._connect(region.entry.arguments, op.passed)
        return self.enter(op, region, arguments)

    def _loop(self, op: Loop, state: list[Tensor]) -> list[Tensor]:
        widened: set[Hashable] = set()
        if not self.active_loops:
            self.last_states = {}
        # Were a nested loop to start afresh each time, the work would double with each level.
        for position, last in self.last_states.get(op, {}).items():
            state[position] = self._join(state[position], for_another_run(last), widened)
        first, self.active_loops = state, self.active_loops + 1
        try:
            state, results = self._iterate(op, state, widened)
        finally:
            self.active_loops -= 1
        varied = {position: x for position, x in enumerate(state) if x is not first[position]}
        self.last_states[op] = self.last_states.get(op, {}) | varied
        return results

    def _iterate(self, op: Loop, state: list[Tensor], widened: set[Hashable]) -> tuple[list[Tensor], list[Tensor]]:
        """The state that holds for every iteration, and the loop's results."""
        condition, body = op.condition_and_body()
        self._connect(op.results, op.passed)
        for region in (condition, body):
            if region.blocks:
                self._connect(region.entry.arguments, op.passed)
        while True:
            forwarded = self.enter(op, condition, state)[1:] or state
            following = self._call(op, body, forwarded)
            if len(following) != len(state):
                self.enter(op, condition, [])
                raise NotKnown("its body is not known")
            following = self.next_state(op, state, following)
            joined = [self._join(*pair, widened) for pair in zip(state, following, strict=True)]
            if joined == state:  # the condition has seen the last state
                tested = condition.entry.arguments if condition.blocks and forwarded is state else ()
                return state, [*map(meet, forwarded, map(self.declared, tested)), *forwarded[len(tested) :]]
            state = joined

    def _either(self, alternatives: list[list[Tensor]]) -> list[Tensor]:
        return [reduce(self._join, column) for column in zip(*alternatives, strict=False)]

    def _join(self, a: Tensor, b: Tensor, widened: set[Hashable] | None = None) -> Tensor:
        if type(a) is not type(b):
            handles.lose_track((a, b), self)
        return join(a, b, widened)

    def _connect(self, values: Sequence[Value], sources: Sequence[Value]) -> None:
        for value, source in zip(values, sources, strict=False):
            self.facts.sources.setdefault(value, {})[source] = None

    # Ops

    def _run_op(self, op: Op) -> None:
        results: Sequence[Tensor] = ()
        operands = [self.known(each) for each in op.operands]
        if not self.checks and (tensor := told_by_type(op, operands)):
            self.values[op] = tensor
            self.facts.tensors[op] = join(self.facts.tensors.get(op, tensor), tensor)
            return
        with recording() as record:
            try:
                results = solved(self.evaluate(op, operands), record)
            except NotKnown as error:
                self.facts.obstacles[op] = str(error)
                self._skip_regions(op)
            except ShapeError as error:
                shapes = "" if "[" in str(error) else " and ".join(spell(each.shape) for each in operands)
                self.facts.contradictions.setdefault(op, f"{error}{shapes and f'; its operands are {shapes}'}")
                self._skip_regions(op)
            if any(is_unwieldy(dim) for each in results for dim in (*(each.shape or ()), *expressions(each))):
                self.facts.obstacles[op] = "the expression for a size grows too large"
                results = [pruned(each) for each in results]
            elif not all(map(is_determined, results)) and all(map(is_determined, operands)):
                self.facts.first_losses.add(op)
            self._bind(op, op.results, results, "gives the shape {}, but declares {}")
        self._note(op, record)

    def _skip_regions(self, op: Op) -> None:
        """An op that was left halfway may run its regions on arguments that were not seen."""
        if isinstance(op, ControlFlow):
            for region in op.runs():
                if region.blocks and region not in self.facts.unfollowed:
                    self.facts.unfollowed.add(region)
                    self.pending.append(region)

    def _bind(self, op: Op, values: Sequence[Value], tensors: Sequence[Tensor | None], complaint: str) -> None:
        recorded = self.facts.tensors
        for value, tensor in zip_longest(values, tensors[: len(values)]):
            type = self.declared(value)
            if tensor is None:
                tensor = Tensor.of_type(type)
            elif contradicts(tensor, type):
                self.facts.contradictions.setdefault(op, complaint.format(spell(tensor.shape), type))
                tensor = Tensor.of_type(type)
            else:
                tensor = meet(tensor, type)
            self.values[value] = tensor
            recorded[value] = join(recorded.get(value, tensor), tensor)

    def _note(self, op: Op, record: Record) -> None:
        for requirement in record.requirements:
            if requirement.is_about_symbols:
                self.facts.requirements.setdefault(requirement, op)
        if (count := record.multiply_accumulates) != 0:
            costs = self.facts.multiply_accumulates
            costs[op] = count if costs.get(op, count) == count else unknown()


def _outline(tensors: Mapping[Hashable, Tensor]) -> dict[Hashable, str]:
    return {key: repr(tensor) for key, tensor in tensors.items()}


def _mentions(ops: list[Op]) -> list[tuple[Op, Func]]:
    """Each op without regions, with each function that it names."""
    named = ((op, resolve(reference, op)) for op in ops if not op.regions for reference in references_in(op))
    return [(op, found) for op, found in named if isinstance(found, Func) and found.body.blocks]


def _is_exported(function: Func) -> bool:
    marks = ("tf.entry_function", "tf_saved_model.exported_names")
    return function.sym_name == "main" or any(mark in function.attributes for mark in marks)


def _dominators_first(region: Region) -> list[Block]:
    order, seen = [region.entry], {region.entry}
    for block in order:
        for successor in block.last_op.successors if block.last_op else ():
            if successor not in seen:
                seen.add(successor)
                order.append(successor)
    return order + [block for block in region.blocks if block not in seen]
