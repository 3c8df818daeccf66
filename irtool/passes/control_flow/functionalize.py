"""TensorFlow 1 spells a branch as Switch and Merge nodes, and a loop as a frame of them. This finds the structure."""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from irtool.dialects import tf
from irtool.dialects import tf_executor as executor
from irtool.dialects.func import Func
from irtool.ir import Block, Op, Region, TensorType, Value, clone, i1, i32, place
from irtool.limits import MAX_NESTING
from irtool.rewrite import register_pass

Copies = ChainMap[Value, Value]


class _Step(NamedTuple):
    """One level of nesting: a loop's frame, or one side of the switches on a selector."""

    owner: str | Value
    side: int = 0


Scope = tuple[_Step, ...]


@register_pass("tf-functionalize-control-flow")
def functionalize(function: Func) -> None:
    """Replace each graph that has TensorFlow 1 control flow with plain ops, tf.IfRegion and tf.WhileRegion."""
    for graph in reversed(function.walk(executor.Graph)):
        *nodes, fetch = graph.body.entry.ops
        if any(isinstance(node, executor.Node) for node in nodes):
            nodes = [node for node in nodes if not _is_back_edge(node)]
            block, copies = Block(), Copies()
            _Structure(nodes).emit(nodes, 0, block, copies)
            for result, value in zip(graph.results, fetch.operands, strict=False):
                result.replace_uses(_typed_copy_of(value, copies, fetch, block))
            for op in block:
                op.move_before(graph)
            graph.erase()


def _is_back_edge(node: Op) -> bool:
    if not isinstance(node, executor.NextIterationSource):
        return False
    for user in node.results[0].uses:
        if not isinstance(user, executor.Merge):
            raise user.error("takes a value from the previous iteration, which only a Merge can")
    return True


def _inputs(node: Op) -> Iterator[Value]:
    """What `node` takes from the other nodes, but not along a loop's back edge."""
    for operand in (operand for op in node.walk() for operand in op.operands):
        source = operand.defining_op
        if source and source.parent is node.parent and not isinstance(source, executor.NextIterationSource):
            yield operand


def _back_edge(node: Op) -> Value | None:
    """The next value of a loop variable, if `node` is its Merge."""
    for source in (operand.defining_op for operand in node.operands):
        if isinstance(source, executor.NextIterationSource) and isinstance(node, executor.Merge):
            return source.results[1].users[0].operands[1]
    return None


def _origin(value: Value) -> Value:
    """Where `value` is computed. The switches of one `cond` get their predicate along different paths."""
    while True:
        node = value.defining_op
        if isinstance(node, executor.Island) and isinstance(node.wrapped, tf.Identity):
            value = node.wrapped.input
        elif isinstance(node, executor.Switch) or (isinstance(node, executor.Enter) and node.is_constant):
            value = node.data
        else:
            return value


def _copy_of(value: Value, copies: Copies, user: Op) -> Value:
    if value not in copies and value.defining_op and value.defining_op.parent is user.parent:
        raise user.error("uses a value from a branch or a loop that it is not part of")
    return copies.get(value, value)


def _typed_copy_of(value: Value, copies: Copies, user: Op, block: Block) -> Value:
    """A node of control flow may declare another shape than its data has, and only tf ops take either."""
    copy = _copy_of(value, copies, user)
    if copy.type is value.type or all(op.op_name.startswith("tf.") for op in user.walk() if value in op.operands):
        return copy
    place([cast := tf.Cast(copy, Truncate=False).typed(value.type)], block, location=user.location)
    return cast


class _Structure:
    def __init__(self, nodes: Sequence[Op]) -> None:
        self.homes: dict[Op, Scope] = {}
        """A Merge belongs to the branches that it joins, and an Enter or an Exit to its loop."""
        self.scopes: dict[Value, Scope] = {}
        for node in nodes:
            self._locate(node)

    def _locate(self, node: Op) -> None:
        home = outer = max((self.scopes.get(each, ()) for each in _inputs(node)), key=len, default=())
        if isinstance(node, executor.Enter):
            home = outer = (*home, _Step(node.frame_name))
        elif isinstance(node, executor.Exit):
            if len(home) < 2 or not isinstance(home[-2].owner, str):
                raise node.error("does not follow the Switch of a loop")
            outer = home[:-2]
        elif isinstance(node, executor.Merge) and _back_edge(node) is None:
            if not home or isinstance(home[-1].owner, str):
                raise node.error("does not join the branches of a Switch")
            outer = home[:-1]
        if len(home) > MAX_NESTING:
            raise node.error(f"lies in more than {MAX_NESTING} nested loops and branches")
        self.homes[node] = home
        self.scopes |= dict.fromkeys(node.results, outer)
        if isinstance(node, executor.Switch | executor.SwitchN):
            sides = enumerate(node.results[:-1])
            self.scopes |= {result: (*home, _Step(_origin(node.operands[1]), side)) for side, result in sides}

    def emit(self, nodes: Sequence[Op], depth: int, block: Block, copies: Copies) -> None:
        """Append to `block` what `nodes` do. They all lie in one scope of `depth` steps, or deeper within it."""
        for unit in self._units(nodes, depth):
            if len(home := self.homes[unit[0]]) == depth:
                _copy_node(unit[0], block, copies)
            elif isinstance(selector := home[depth].owner, str):
                self._emit_loop(unit, depth, block, copies)
            else:
                self._emit_branches(unit, selector, depth, block, copies)

    def _units(self, nodes: Sequence[Op], depth: int) -> list[list[Op]]:
        """The nodes of this level alone, and those of each loop and of each conditional together, in a valid order."""
        leaders: dict[Hashable, Hashable] = {}

        def leader(key: Hashable) -> Hashable:
            while (parent := leaders.get(key, key)) != key:
                leaders[key] = leaders.get(parent, parent)
                key = parent
            return key

        nested = {node for node in nodes if len(self.homes[node]) > depth}
        for node in filter(nested.__contains__, nodes):
            frame = self.homes[node][depth].owner
            inner = (each.defining_op for each in _inputs(node) if len(self.scopes[each]) > depth)
            for other in [frame] if isinstance(frame, str) else filter(nested.__contains__, inner):
                leaders[leader(node)] = leader(other)
        units: dict[Hashable, list[Op]] = {}
        for node in nodes:
            units.setdefault(leader(node), []).append(node)
        order = TopologicalSorter[Hashable]()
        for key, unit in units.items():
            sources = (leader(each.defining_op) for node in unit for each in _inputs(node))
            order.add(key, *(source for source in sources if source != key and source in units))
        try:
            return [units[key] for key in order.static_order()]
        except CycleError as error:
            raise units[error.args[1][0]][0].error("is part of control flow that does not nest") from None

    def _emit_branches(self, unit: list[Op], selector: Value, depth: int, block: Block, copies: Copies) -> None:
        merges = [node for node in unit if isinstance(node, executor.Merge) and len(self.homes[node]) == depth + 1]
        sides = max([2, *(len(merge.data_inputs) for merge in merges)])
        regions, joins = [], set(merges)
        telling = [merge for merge in merges if merge.results[1].uses]  # which input they took
        for side in range(sides):
            step, branch, inner = _Step(selector, side), Block(), copies.new_child()
            self.emit([n for n in unit if n not in joins and self.homes[n][depth] == step], depth + 1, branch, inner)
            taken = {merge: self._input_from(merge, step, depth) for merge in merges}
            results = [_copy_of(value, inner, merge) for merge, value in taken.items()]
            results += [tf.const(merge.operands.index(taken[merge]), i32) for merge in telling]
            regions.append(_yielding(branch, results, unit[0]))
        chosen = _copy_of(selector, copies, unit[0])
        conditional: Op
        if selector.type.element is i1:
            conditional = tf.IfRegion(_predicate(chosen), regions[1], regions[0], is_stateless=False)
        else:
            conditional = tf.CaseRegion(chosen, regions, is_stateless=False)
        outputs = [*(merge.results[0] for merge in merges), *(merge.results[1] for merge in telling)]
        place([conditional.typed(*(each.type for each in outputs))], block, location=(merges or unit)[0].location)
        copies.update(zip(outputs, conditional.results, strict=True))

    def _input_from(self, merge: executor.Merge, step: _Step, depth: int) -> Value:
        given = [each for each in merge.data_inputs if self.scopes.get(each, ())[depth:] == (step,)]
        if len(given) != 1:
            raise merge.error(f"needs one input from each branch, but has {len(given)} from branch {step.side}")
        return given[0]

    def _emit_loop(self, unit: list[Op], depth: int, block: Block, copies: Copies) -> None:
        own = [node for node in unit if len(self.homes[node]) == depth + 1]
        tests = [node.results[0] for node in own if isinstance(node, executor.LoopCond)]
        if len(tests) != 1:
            raise unit[0].error(f"enters a frame that needs one LoopCond, but has {len(tests)}")
        entries = [node for node in own if isinstance(node, executor.Enter)]
        for entry in entries:
            _copy_node(entry, block, copies)
        variables = {node: following for node in own if (following := _back_edge(node))}
        states = [merge.results[0] for merge in variables]
        initial = [_copy_of(next(_inputs(merge), merge.operands[0]), copies, merge) for merge in variables]

        parts: dict[int | None, list[Op]] = {None: [], 0: [], 1: []}
        for node in unit:
            step = self.homes[node][depth + 1 : depth + 2]
            if step or not (node in variables or isinstance(node, executor.Enter)):
                parts[step[0].side if step and step[0].owner is tests[0] else None].append(node)
        header, exits, steps = parts.values()

        def after_header() -> tuple[Block, Copies]:
            start = Block(state.type for state in states)
            self.emit(
                header, depth + 1, start, inner := copies.new_child(dict(zip(states, start.arguments, strict=True)))
            )
            return start, inner

        cond, tested = after_header()
        body, carried = after_header()
        repeated = body.ops
        self.emit(steps, depth + 2, body, carried)
        next_states = [_copy_of(following, carried, merge) for merge, following in variables.items()]
        regions = _yielding(cond, [_predicate(tested[tests[0]])], unit[0]), _yielding(body, next_states, unit[0])
        # The body may use what the condition computed, but must not repeat the rest of it.
        for op in reversed(repeated):
            if op.is_unused:
                op.erase()
        loop = tf.WhileRegion(initial, regions[0], regions[1], is_stateless=False, shape_invariant=True)
        place([loop.typed(*(state.type for state in states))], block, location=unit[0].location)
        finals: dict[Value, Value] = dict(zip(cond.arguments, loop.results, strict=True))
        for exit in exits:
            if not isinstance(exit, executor.Exit) or tested.get(exit.data) not in finals:
                raise exit.error("follows the end of a loop, where only the Exit of a loop variable can")
            copies[exit.results[0]] = finals[tested[exit.data]]


def _copy_node(node: Op, block: Block, copies: Copies) -> None:
    """The nodes of control flow only pass their data on. Their meaning is in where they lie."""
    if isinstance(node, executor.Island):
        *ops, end = node.regions[0].entry.ops
        data = dict.fromkeys(each for each in _inputs(node) if each.type is not executor.control)
        mapping = {each: _typed_copy_of(each, copies, node, block) for each in data}
        for op in ops:
            block.append(clone(op, mapping))
        copies.update(
            (result, mapping.get(each, each)) for result, each in zip(node.results, end.operands, strict=False)
        )
    elif isinstance(node, executor.Enter | executor.LoopCond | executor.Switch | executor.SwitchN):
        copies.update(dict.fromkeys(node.results[:-1], _copy_of(node.data, copies, node)))


def _predicate(value: Value) -> Value:
    return value if value.type.rank == 0 else tf.Cast(value, Truncate=False).typed(TensorType((), i1))


def _yielding(block: Block, values: Sequence[Value], origin: Op) -> Region:
    place([tf.Yield(values)], block, location=origin.location)
    return Region(block)
