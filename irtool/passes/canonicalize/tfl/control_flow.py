"""A tfl.if has a choice to make, and a tfl.while carries only the values that change."""

from irtool.dialects import tfl
from irtool.ir import Terminator, Value
from irtool.rewrite import rule, splat


@rule
def take_known_branch(op: tfl.If) -> list[Value] | None:
    """if true { a } else { b } -> a"""
    if (truth := splat(op.cond)) is None or len(blocks := (op.then_region if truth else op.else_region).blocks) != 1:
        return None
    *body, end = blocks[0].ops
    if blocks[0].arguments or end.operand_types != op.result_types:
        return None
    for each in body:
        each.move_before(op)
    return list(end.operands)


@rule
def capture_invariants(op: tfl.While) -> Value | None:
    """while(x) { ... yield x } -> the same loop, whose regions and users read x itself"""
    changed = False
    for position, (initial, tested, carried, yielded) in enumerate(_carried(op)):
        if yielded is not carried or _is_written_resource(carried):
            continue
        for alias in (tested, carried, *op.results[position : position + 1]):
            if alias.uses and alias.type is initial.type:
                alias.replace_uses(initial)
                changed = True
    return op if changed else None


@rule
def drop_unused_state(op: tfl.While) -> list[Value] | None:
    """while(x, y) -> while(x), if nothing reads y in the loop or after it"""
    carried = _carried(op)
    kept = [
        position
        for position, (_, tested, argument, _) in enumerate(carried)
        if tested.uses or argument.uses or any(result.uses for result in op.results[position : position + 1])
    ]
    if len(kept) == len(carried) or len(carried) != len(op.results):
        return None
    for block in (op.cond.entry, op.body.entry):
        block.arguments = [block.arguments[position] for position in kept]
    op.body.entry.terminator.set_operands(carried[position][3] for position in kept)
    (cond, body), op.regions = op.regions, ()
    loop = tfl.While([op.operands[position] for position in kept], cond, body, **op.written_fields())
    loop.with_attributes(op.attributes).typed(*(op.results[position].type for position in kept))
    assert op.parent
    op.parent.insert(loop.at(op.location), before=op)
    survivors = dict(zip(kept, loop.results, strict=True))
    return [survivors.get(position, result) for position, result in enumerate(op.results)]


def _carried(op: tfl.While) -> list[tuple[Value, Value, Value, Value]]:
    """For each value of the loop's state: the first, its names in the condition and the body, and the next."""
    if any(len(region.blocks) != 1 for region in op.regions):
        return []
    lists = op.operands, op.cond.entry.arguments, op.body.entry.arguments, op.body.entry.terminator.operands
    return list(zip(*lists, strict=True)) if len(set(map(len, lists))) == 1 else []


def _is_written_resource(argument: Value) -> bool:
    """Such a handle stays in the state, where it orders the loop among the variable's other users."""
    if not str(argument.type.element).startswith("!tf_type.resource"):
        return False
    return not all(isinstance(user, Terminator) or user.op_name == "tf.ReadVariableOp" for user in argument.uses)
