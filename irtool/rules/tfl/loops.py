"""Loop variables that nothing depends on but themselves."""

from irtool.dialects import tfl
from irtool.ir import Effects, Op, Value
from irtool.rewrite import rule
from irtool.rules.canonical import examples


@rule(example=examples.TFL_LOOP)
def freeze_unread_state(op: tfl.While) -> Value | None:
    """while(i, x) { yield i + 1, f(x) } -> while(i, x) { yield i, f(x) }, which canonicalization then shortens"""
    body = op.body.entry
    following: dict[Value, Value] = dict(zip(body.arguments, body.terminator.operands, strict=False))
    if not len(following) == len(op.results) == len(op.cond.entry.arguments):
        return None
    states = zip(body.arguments, op.cond.entry.arguments, op.results, strict=True)
    pending: list[Value] = [carried for carried, tested, result in states if tested.uses or result.uses]
    pending += [each for inner in body.ops[:-1] if inner.side_effects() > Effects.READS for each in _inputs(inner)]
    needed = set[Value]()
    while pending:
        if (value := pending.pop()) not in needed:
            needed.add(value)
            if value in following:
                pending.append(following[value])
            elif (producer := value.defining_op) and producer.parent is body:
                pending += _inputs(producer)
    idle = [position for position, carried in enumerate(following) if carried not in needed and _changes(op, position)]
    for position in idle:
        body.terminator.set_operand(position, body.arguments[position])
    return op if idle else None


def _inputs(op: Op) -> list[Value]:
    return [operand for nested in op.walk() for operand in nested.operands]


def _changes(loop: tfl.While, position: int) -> bool:
    producer = loop.body.entry.terminator.operands[position].defining_op
    return producer is not None and producer.parent is loop.body.entry
