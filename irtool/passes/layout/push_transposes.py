"""Moves a tfl.transpose past the arithmetic that follows it."""

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.permutation import can_rearrange, inverse
from irtool.ir import Value, f32, replace
from irtool.ir.types import broadcasts_into
from irtool.passes.layout.views import viewed_constant
from irtool.rewrite import apply_rules, contents, register_pass, rule
from irtool.rules.build.tfl import constant, transpose
from irtool.rules.query import permutation


@register_pass("tfl-push-transpose-through-ewise")
def push_transposes(function: Func) -> None:
    """Move a transpose past arithmetic whose other operand is a constant, or is transposed alike."""
    apply_rules(function, transpose_afterwards)


@rule(example=lambda x: tfl.Maximum(transpose(x, [1, 0]), constant([[1, 2]], f32)))
def transpose_afterwards(op: tfl.Arithmetic | tfl.Maximum | tfl.Minimum) -> Value | None:
    """transpose(x) + transpose(y) -> transpose(x + y), where y may be a constant, unless the transpose would grow"""
    transposes = [each for each in op.operands if isinstance(each, tfl.Transpose)]
    orders = set(map(permutation, transposes))
    if len(orders) != 1 or not (order := orders.pop()) or not op.frame():
        return None
    if any(
        each.users != [op] or each.parent is not op.parent or not can_rearrange(each.input.type) for each in transposes
    ):
        return None
    shapes = [each.type.shape for each in op.operands]
    if not any(all(s == each.type.shape or broadcasts_into(s, each.type.shape) for s in shapes) for each in transposes):
        return None
    operands: list[Value] = []
    for operand in op.operands:
        if isinstance(operand, tfl.Transpose):
            operands.append(operand.input)
        elif contents(operand) is not None and operand.type.rank in (0, len(order)):
            operands.append(viewed_constant(operand, inverse(order)) if operand.type.rank else operand)
        else:
            return None
    return replace(transposes[0], input=op.permuted(inverse(order), operands)).typed(op.type)
