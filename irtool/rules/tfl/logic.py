"""Selections and comparisons."""

from itertools import product
from typing import Annotated, Any

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl import LogicalNot, Select, SelectV2
from irtool.ir import Value, i1, replace
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Anything, Bool, Like, Sides, Splat, filled, where
from irtool.rules.build.tfl import fully_connected
from irtool.rules.query import has_result_shape, scalar, used_once

Truth = Annotated[Splat, i1, Like(True, False)]


@equation(each=product([Select, SelectV2], [True, False]))
def select_by_constant(select: Any, truth: bool, x: Anything, y: Anything) -> Sides:
    chosen = x if truth else y
    return (op := select(filled(truth), x, y)), chosen, where(has_result_shape, chosen, op)


@equation(each=[Select, SelectV2])
def select_booleans(select: Any, c: Bool, a: Truth, b: Truth) -> Sides:
    return (op := select(c, a, b)), c, a & ~b, where(has_result_shape, c, op)


@equation(each=[Select, SelectV2])
def select_opposite_booleans(select: Any, c: Bool, a: Truth, b: Truth) -> Sides:
    return (op := select(c, a, b)), LogicalNot(c), ~a & b, where(has_result_shape, c, op)


@equation(each=[Select, SelectV2])
def select_by_negation(select: Any, c: Bool, x: Anything, y: Anything) -> Sides:
    return select(LogicalNot(c), x, y), select(c, y, x)


@rule(example=lambda x, c="2x1xi1": SelectV2(c, fully_connected(SelectV2(c, x, 0.0), [[1.0, 2, 3]]), 0.0))
def drop_inner_mask(op: SelectV2) -> Value | None:
    """c ? fully_connected(c ? x : _) : y -> c ? fully_connected(x) : y, where c chooses whole rows"""
    shape = op.condition.type.shape
    for branch in ("x", "y") if shape is not None and shape[-1:] in ((), (1,)) else ():
        match getattr(op, branch):
            case tfl.FullyConnected(SelectV2(op.condition) as mask, keep_num_dims=True) as layer if used_once(layer):
                if not is_quantized(mask.type) and has_result_shape(source := getattr(mask, branch), mask):
                    return replace(op, **{branch: replace(layer, input=source).typed(layer.type)})
    return None


@rule(example=lambda x, b="2x3xi1": [tfl.Less(tfl.Cast(b).typed(x.type), bound) for bound in (0, 1, 2)])
def compare_cast_boolean(op: tfl.Comparison) -> Value | None:
    """cast(b) > 0 -> b, and likewise for each comparison of a boolean with a constant"""
    for order in (1, -1):
        match op.operands[::order]:
            case tfl.Cast(b) as cast, other if b.type.element is i1 and (number := scalar(other, cast)) is not None:
                if_false, if_true = (bool(type(op).kernel(*(bit, number)[::order])) for bit in (0, 1))
                if if_false == if_true:
                    return (tfl.Equal if if_true else tfl.NotEqual)(b, b)
                return b if if_true else LogicalNot(b)
    return None
