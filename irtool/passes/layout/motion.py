"""Moves tf.Transpose ops toward one end of a function, where they meet those that undo them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum

from irtool.dialects import tf
from irtool.dialects.func import Func
from irtool.dialects.permutation import Order, Permutable, induced, inverse, rearranged_type
from irtool.ir import Op, Value, clone, insert_before
from irtool.rewrite import can_retype, fold, ints

_ABSORBERS = (tf.FusedBatchNormV2, tf.FusedBatchNormV3, tf.MaxPool, tf.Mean, tf.Pad)
"""The ops whose attributes or constants change to let a transpose pass."""
_MOST_CROSSINGS = 8
"""How many transposes may pass one op. Without a bound, n of them could each pass n ops."""


class Direction(StrEnum):
    BEGIN = "begin"
    END = "end"


def move_transposes(function: Func, direction: Direction, *, into_ops: bool) -> None:
    def next_to(transposes: Iterable[tf.Transpose]) -> list[Op | None]:
        if direction is Direction.BEGIN:
            return [each.x.defining_op for each in transposes]
        return [user for each in transposes for user in each.uses]

    crossings = Counter[Op]()
    worklist = next_to(function.walk(tf.Transpose))
    while worklist:
        op = worklist.pop()
        if not isinstance(op, Permutable) or not op.parent or crossings[op] == _MOST_CROSSINGS:
            continue
        passes_through = isinstance(op, tf.TFOp) and "layout_agnostic" in op.traits
        if direction is Direction.BEGIN:
            moved = _move_before(op) if passes_through else None
        else:
            moved = _move_after(op) if passes_through or (into_ops and isinstance(op, _ABSORBERS)) else None
        if moved:
            copy, transposes = moved
            crossings[copy] = crossings[op] + 1
            worklist += [copy, *next_to(transposes)]
    _fold_transposes(function)


def _move_before(op: Permutable) -> tuple[Op, list[tf.Transpose]] | None:
    """transpose(f(x, y)) -> f(transpose(x), transpose(y)), if all its users transpose alike"""
    users, frame = op.users, op.frame()
    if not frame or not (order := _shared_order(users, frame.rank)):
        return None
    if any(type.rank != frame.rank for type in op.operand_types) or len({user.type for user in users}) > 1:
        return None
    perm = _at_block_start(users[0].operands[1], op)
    transposes = {x: tf.Transpose(x, perm).typed(rearranged_type(x.type, order)) for x in op.operands}
    moved = insert_before(op, op.permuted(order, [transposes[x] for x in op.operands]).typed(users[0].type))
    for user in users:
        user.replace_uses(moved)
        _erase_unused(user)
    op.erase()
    return moved, list(transposes.values())


def _move_after(op: Permutable) -> tuple[Op, list[tf.Transpose]] | None:
    """f(transpose(x), transpose(y)) -> transpose(f(x, y))"""
    if not (frame := op.frame()):
        return None
    sources = [op.operands[at] for at in frame.operands]
    if not (order := _shared_order(sources, frame.rank)) or not op.allows(inverse(order)):
        return None
    transposes = [each for each in sources if isinstance(each, tf.Transpose)]
    operands = list(op.operands)
    for at, transpose in zip(frame.operands, transposes, strict=True):
        operands[at] = transpose.x
    moved = insert_before(op, op.permuted(inverse(order), operands))
    results, added = list(moved.results), []
    for at, axes in frame.results.items():
        # A reduction's result lacks axes, so it needs what is left of the permutation: often nothing.
        if (rest := inverse(induced(inverse(order), axes))) != tuple(range(len(axes))):
            perm = transposes[0].perm
            perm = _at_block_start(perm, op) if rest == order else tf.const(rest, perm.type.element)
            results[at] = transpose = insert_before(op, tf.Transpose(results[at], perm).typed(op.results[at].type))
            added.append(transpose)
    for old, new in zip(op.results, results, strict=True):
        old.replace_uses(new)
    op.erase()
    for operand in op.operands:
        _erase_unused(operand)
    return moved, added


def _order_of(value: Value) -> Order | None:
    if not isinstance(value, tf.Transpose) or not (order := ints(value.perm)):
        return None
    return order if sorted(order) == list(range(len(order))) and value.x.type.rank in (None, len(order)) else None


def _shared_order(values: Sequence[Value], rank: int) -> Order | None:
    orders = set(map(_order_of, values))
    order = orders.pop() if len(orders) == 1 else None
    return order if order and len(order) == rank else None


def _at_block_start(constant: Value, beside: Op) -> Value:
    assert isinstance(constant, Op)
    assert beside.parent
    kept = constant if constant.parent is beside.parent else clone(constant)
    beside.parent.insert(kept, before=beside.parent.first_op)
    return kept


def _fold_transposes(function: Func) -> None:
    for op in function.walk(tf.Transpose):
        if op.parent and (value := _folded(op)) and can_retype(op, value.type):
            op.replace_uses(insert_before(op, value) if isinstance(value, Op) else value)
            _erase_unused(op)


def _folded(op: tf.Transpose) -> Value | None:
    if (order := _order_of(op)) is None:
        return None
    if list(order) == sorted(order):
        return op.x
    if isinstance(op.x, tf.Transpose) and _order_of(op.x) == inverse(order):
        return op.x.x
    constants = fold(op)
    return constants[0] if isinstance(constants, list) else None


def _erase_unused(value: Value) -> None:
    """Erase the transposes and constants that served `value` alone. Other dead code is not this pass's business."""
    pending = [value]
    while pending:
        if isinstance(op := pending.pop(), tf.Transpose | tf.Const) and op.parent and op.is_unused:
            op.erase()
            pending += op.operands
