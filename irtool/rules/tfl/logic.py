"""Selections, comparisons and boolean algebra."""

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Value, i1, replace
from irtool.rewrite import rule
from irtool.rules.query import broadcasts_into, scalar, used_once


@rule
def select_by_constant(op: tfl.Select | tfl.SelectV2) -> Value | None:
    """true ? x : y -> x, and false ? x : y -> y"""
    if (truth := scalar(op.condition)) is None:
        return None
    chosen = op.x if truth else op.y
    return chosen if _has_result_shape(chosen, op) else None


@rule
def select_booleans(op: tfl.Select | tfl.SelectV2) -> Value | None:
    """c ? true : false -> c, and c ? false : true -> !c"""
    if op.type.element is not i1 or {scalar(op.x), scalar(op.y)} != {True, False}:
        return None
    if not _has_result_shape(op.condition, op):
        return None
    return op.condition if scalar(op.x) else tfl.LogicalNot(op.condition)


@rule
def select_by_negation(op: tfl.Select | tfl.SelectV2) -> Value | None:
    """!c ? x : y -> c ? y : x"""
    return replace(op, condition=op.condition.x, x=op.y, y=op.x) if isinstance(op.condition, tfl.LogicalNot) else None


@rule
def drop_inner_mask(op: tfl.SelectV2) -> Value | None:
    """c ? fully_connected(c ? x : _) : y -> c ? fully_connected(x) : y, where c chooses whole rows"""
    shape = op.condition.type.shape
    for branch in ("x", "y") if shape is not None and shape[-1:] in ((), (1,)) else ():
        product = getattr(op, branch)
        if not isinstance(product, tfl.FullyConnected) or not product.keep_num_dims or not used_once(product):
            continue
        mask = product.input
        if not isinstance(mask, tfl.SelectV2) or mask.condition is not op.condition or is_quantized(mask.type):
            continue
        if _has_result_shape(source := getattr(mask, branch), mask):
            return replace(op, **{branch: replace(product, input=source).typed(product.type)})
    return None


@rule
def simplify_connective(op: tfl.LogicalAnd | tfl.LogicalOr) -> Value | None:
    """x && true -> x, x && false -> false, x || false -> x, and x || true -> true"""
    for x, other in (op.operands, op.operands[::-1]):
        if (truth := scalar(other)) is not None:
            result = x if truth == isinstance(op, tfl.LogicalAnd) else other
            return result if _has_result_shape(result, op) else None
    return None


@rule
def compare_cast_boolean(op: tfl.Comparison) -> Value | None:
    """cast(b) > 0 -> b, and likewise for each comparison of a boolean with a constant"""
    for cast, other in (op.operands, op.operands[::-1]):
        if not isinstance(cast, tfl.Cast) or cast.input.type.element is not i1:
            continue
        if (number := scalar(other, beside=cast)) is None:
            continue
        pairs = [(bit, number) if cast is op.lhs else (number, bit) for bit in (0, 1)]
        if_false, if_true = (bool(type(op).kernel(*pair)) for pair in pairs)
        if if_false == if_true:
            return (tfl.Equal if if_true else tfl.NotEqual)(cast.input, cast.input)
        return tfl.LogicalNot(cast.input) if if_false else cast.input
    return None


def _has_result_shape(operand: Value, op: tfl.TFLOp) -> bool:
    """Whether the other operands of a broadcasting `op` provably do not enlarge `operand`."""
    shape = operand.type.shape
    if operand.type.static_shape is not None and shape == op.type.shape:
        return True
    return all(other is operand or broadcasts_into(other.type.shape, shape) for other in op.operands)
