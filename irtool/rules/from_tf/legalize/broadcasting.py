"""TFLite's kernels broadcast only up to some rank. Beyond it, the operands are broadcast beforehand."""

from collections.abc import Sequence

from irtool.dialects import tf, tfl
from irtool.ir import Op, TensorType, Type, Value, i64, replace
from irtool.rewrite import Replacement, rule
from irtool.rules.build.tf import shape_of
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.legalize.counterparts import counterpart
from irtool.rules.from_tf.legalize.special import select

_BINARY = """
    Add AddV2 Atan2 Div Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr Maximum Minimum
    Mul NotEqual Pow RealDiv SquaredDifference Sub
""".split()  # noqa: SIM905


@rule(on=[tf.SelectV2, *(getattr(tf, name) for name in _BINARY)], example=lambda x, y="?x1xf32": tf.Mul(x, y))
def broadcast_beforehand(op: Op) -> Replacement:
    """op(x, y) -> op(broadcast_to(x, shape), broadcast_to(y, shape))"""
    if any(type.rank is None for type in (*op.operand_types, op.type)):
        return None
    is_select = isinstance(op, tf.SelectV2)
    if (sizes := op.type.static_shape) is not None and all(type.static_shape is not None for type in op.operand_types):
        shape = constant(sizes, i64)
    else:
        shape = _common_shape((*op.operands[1:], op.operands[0]) if is_select else op.operands)
    widened = replace(op)
    widened.set_operands(_broadcast(x, shape, op.type.with_element(x.type.element)) for x in op.operands)
    return (select if is_select else counterpart)(widened)


def _common_shape(operands: Sequence[Value]) -> Value:
    shape, rank = shape_of(operands[0], i64), operands[0].type.rank or 0
    for operand in operands[1:]:
        rank = max(rank, operand.type.rank or 0)
        shape = tfl.BroadcastArgs(shape, shape_of(operand, i64)).typed(TensorType((rank,), i64))
    return shape


def _broadcast(x: Value, shape: Value, type: Type) -> Value:
    return x if x.type is type and type.static_shape is not None else tfl.BroadcastTo(x, shape).typed(type)
