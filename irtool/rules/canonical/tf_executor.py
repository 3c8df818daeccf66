"""Graphs and islands that order nothing go."""

from irtool.dialects.tf_executor import ControlTrigger, Graph, Island, control
from irtool.ir import Value
from irtool.rewrite import rule
from irtool.rules.build.regions import spliced
from irtool.rules.canonical import examples


@rule(example=examples.GRAPHS)
def dissolve_graph(op: Graph) -> list[Value] | None:
    """graph { island { ops } } -> ops, and graph { fetch xs } -> xs"""
    fetch = op.body.entry.terminator
    inner: dict[Value, Value] = {}
    if (island := fetch.previous_op) is not None:
        if not isinstance(island, Island) or island.previous_op:
            return None
        if any(
            a.type is not b.type for a, b in zip(island.outputs, island.body.entry.terminator.operands, strict=False)
        ):
            return None
        inner = dict(zip(island.outputs, spliced(island.body.entry, op), strict=False))
    return [inner.get(value, value) for value in fetch.operands if value.type is not control]


@rule(example=examples.GRAPHS)
def drop_empty_island(op: Island) -> list[Value] | Value | None:
    """island(c) { yield } -> c, and island { yield xs } -> xs if nothing waits for it"""
    end = op.body.entry.terminator
    if end.previous_op:
        return None
    if not op.outputs:
        return op.operands[0] if len(op.operands) == 1 else _drop_if_ready(op)
    return None if op.operands or op.control.uses else [*end.operands, op.control]


@rule(example=examples.GRAPHS)
def drop_empty_trigger(op: ControlTrigger) -> list[Value] | None:
    """A trigger that waits for nothing holds nothing up."""
    return _drop_if_ready(op)


def _drop_if_ready(op: Island | ControlTrigger) -> list[Value] | None:
    if op.operands:
        return None
    for user in op.users:
        user.set_operands(each for each in user.operands if each is not op)
    return [op]
