"""One elementwise op on a whole tensor, in place of one on each of its parts."""

from irtool.dialects import tf
from irtool.ir import Value, i32, insert_before, replace
from irtool.rewrite import ints, rule
from irtool.rules.canonical.tf.placement import placed_like

_UNARY = (tf.Log1p, tf.Neg)
_RIGHT_NEUTRAL: dict[type, int] = {tf.Sub: 0, tf.RealDiv: 1}


@rule(example=lambda x, y: tf.ConcatV2([tf.Neg(x), tf.Neg(y)], tf.const(0, i32)))
def concatenate_before_unary(op: tf.ConcatV2) -> Value | None:
    """concat(f(x), f(y)) -> f(concat(x, y))"""
    parts = [part for part in op.values if isinstance(part, _UNARY) and type(part) is type(op.values[0])]
    if len(parts) != len(op.values):
        return None
    return type(parts[0])(tf.ConcatV2([part.x for part in parts], op.axis).typed(op.type))


@rule(example=lambda x="2x1xf32": tf.ConcatV2([tf.Mul(x, 2), tf.Mul(x, 3), x], tf.const(1, i32)))
def concatenate_before_binary(op: tf.ConcatV2) -> Value | None:
    """concat(x * a, y * b, z) -> concat(x, y, z) * [a, b, 1], for columns and scalars, if most parts have the op"""
    first, axis = op.values[0], ints(op.axis)
    if not isinstance(first, tf.AddV2 | tf.Sub | tf.Mul | tf.RealDiv) or axis is None or len(axis) != 1:
        return None
    kind, order = type(first), -1 if first.x.type.shape == () else 1
    pairs: dict[Value, tuple[Value, ...]] = {
        part: part.operands[::order] for part in op.values if isinstance(part, kind)
    }
    if others := [part for part in op.values if part not in pairs]:
        neutral = 1 if kind is tf.Mul else _RIGHT_NEUTRAL.get(kind) if order == 1 else None
        if neutral is None or 2 * len(others) >= len(op.values):
            return None
        pairs |= {part: (part, tf.const(neutral, op.type.element)) for part in others}
    columns, scalars = zip(*(pairs[part] for part in op.values), strict=True)
    if not all(_is_column(each, axis[0]) for each in columns) or any(each.type.shape != () for each in scalars):
        return None
    return kind(*(tf.ConcatV2(columns, op.axis).typed(op.type), tf.Pack(scalars))[::order])


def _is_column(x: Value, axis: int) -> bool:
    """Whether `axis` is the last of `x`, and of size 1."""
    return x.type.rank == axis + 1 and (x.type.shape or ())[-1:] == (1,)


@rule(example=lambda x: [*map(tf.Neg, tf.Unpack(x).typed(*[x.type.with_shape([3])] * 2).results)])
def unpack_after_unary(op: tf.Unpack) -> Value | None:
    """f(unpack(x)[0]), f(unpack(x)[1]) -> unpack(f(x))"""
    users = [part.users[0] for part in op.results if part.has_one_use]
    if len(users) != len(op.results) or len(set(map(type, users))) != 1 or not isinstance(users[0], _UNARY):
        return None
    if any(user.type is not part.type for user, part in zip(users, op.results, strict=True)):
        return None
    op.value = insert_before(op, placed_like(op, replace(users[0], x=op.value).typed(op.value.type)))
    for user in users:
        user.replace_uses(user.operands[0])
        user.erase()
    return op
