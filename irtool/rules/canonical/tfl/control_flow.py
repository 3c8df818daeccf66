"""A tfl.if has a choice to make, and a tfl.while carries only the values that change."""

from irtool.dialects import tfl
from irtool.ir import Terminator, Value
from irtool.rewrite import can_retype, rule, splat
from irtool.rules.build.regions import carried, spliced, with_state
from irtool.rules.canonical import examples


@rule(example=examples.TFL_BRANCH)
def take_known_branch(op: tfl.If) -> list[Value] | None:
    """if true { a } else { b } -> a"""
    if (truth := splat(op.cond)) is None or len(blocks := (op.then_region if truth else op.else_region).blocks) != 1:
        return None
    if blocks[0].arguments or not all(map(can_retype, op.results, blocks[0].terminator.operand_types)):
        return None
    return spliced(blocks[0], op)


@rule(example=examples.TFL_LOOP)
def capture_invariants(op: tfl.While) -> Value | None:
    """while(x) { ... yield x } -> the same loop, whose regions and users read x itself"""
    invariants = [each for each in carried(op) if each.yielded is each.argument]
    captured = [each.capture() for each in invariants if not _is_written_resource(each.argument)]
    return op if any(captured) else None


@rule(example=examples.TFL_LOOP)
def drop_unused_state(op: tfl.While) -> list[Value] | None:
    """while(x, y) -> while(x), if nothing reads y in the loop or after it"""
    if len(state := carried(op)) != len(op.results):
        return None
    kept = [at for at, each in enumerate(state) if each.tested.uses or each.argument.uses or op.results[at].uses]
    return with_state(op, kept) if len(kept) < len(state) else None


def _is_written_resource(argument: Value) -> bool:
    """Such a handle stays in the state, where it orders the loop among the variable's other users."""
    if not str(argument.type.element).startswith("!tf_type.resource"):
        return False
    return not all(isinstance(user, Terminator) or user.op_name == "tf.ReadVariableOp" for user in argument.uses)
