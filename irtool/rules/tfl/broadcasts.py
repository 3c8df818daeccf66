"""Explicit broadcasts that an elementwise op does by itself."""

from itertools import zip_longest

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Op, Value, i64, insert_before, replace
from irtool.ir.types import broadcasts_into
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, reshape
from irtool.rules.query import MAX_BROADCAST_RANK, can_broadcast, is_determined, used_once, without_leading_ones


def broadcasts(op: Op) -> bool:
    """Whether LiteRT's kernel for `op` broadcasts its two operands."""
    return isinstance(op, tfl.Binary) and not isinstance(op, tfl.Atan2)


@rule(example=lambda x, y="1x3xf32": tfl.Add(x, tfl.Tile(y, [2, 1])))
def drop_repetition(op: tfl.Binary) -> Value | None:
    """tile(x) + y -> x + y, where y alone makes the sum as large"""
    for side, repeated, other in (("lhs", op.lhs, op.rhs), ("rhs", op.rhs, op.lhs)):
        if not isinstance(repeated, tfl.Tile | tfl.BroadcastTo) or not broadcasts(op):
            continue
        x = repeated.input
        if not can_broadcast(x, other, op) or not broadcasts_into(x.type.shape, repeated.type.shape):
            continue
        shapes = (reversed(each.type.shape or ()) for each in (x, other, repeated))
        columns = zip_longest(*shapes, fillvalue=1)
        covered = all(full is not None and (full in (own, others)) for own, others, full in columns)
        if covered and op.type.rank in (x.type.rank, other.type.rank):
            return replace(op, **{side: x})
    return None


@rule(retypes=True, example=lambda x, y="3xf32": tfl.Add(x, tfl.Reshape(y, [1, 3])))
def drop_leading_ones(op: tfl.Reshape) -> Value | None:
    """reshape(x, [1, ..., 1, *x's shape]) + y -> x + y, if every user is such an op"""
    before, after = op.input.type.shape, op.type.shape
    if before is None or not is_determined(after) or not len(before) < len(after) <= MAX_BROADCAST_RANK:
        return None
    if without_leading_ones(before) != without_leading_ones(after) or op.type.element is not op.input.type.element:
        return None

    def keeps_rank(user: Op) -> bool:
        others = [each for each in user.operands if each is not op and can_broadcast(each)]
        return broadcasts(user) and any((each.type.rank or 0) >= len(after) for each in others)

    return op.input if all(map(keeps_rank, op.uses)) else None


@rule(example=lambda x: tfl.Reshape(tfl.BroadcastTo(tfl.Reshape(x, [1, 6, 1]), [1, 6, 2]), [12]))
def lower_broadcast_rank(op: tfl.Reshape) -> Value | None:
    """reshape(broadcast_to(reshape(x))) -> the same without the axes that are 1 throughout"""
    match op.input:
        case tfl.BroadcastTo(tfl.Reshape(x) as inner) as broadcast if used_once(broadcast) and used_once(inner):
            before, after = inner.type.static_shape, broadcast.type.static_shape
            if before is None or after is None or len(before) != len(after) or is_quantized(op.type):
                return None
            if 1 not in after or max(after) == 1:
                return None
            small, large = zip(*(pair for pair in zip(before, after, strict=True) if pair[1] != 1), strict=True)
            if isinstance(source := reshape(x, small), Op) and source is not x:
                insert_before(inner, source)
            return replace(op, input=tfl.BroadcastTo(source, constant(large, i64)).typed(op.type.with_shape(large)))
    return None
