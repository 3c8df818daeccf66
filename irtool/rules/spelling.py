"""What exists only so that the printed text is upstream's. None of it changes what a program computes, or its cost."""

from irtool.dialects import arith, tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, Commutative, Constant, Elements, Op, Type, Value
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, pseudo_constant


@rule(on=[Commutative], example=lambda x: tfl.Add(2, x))
def move_constants_last(op: Op) -> Value | None:
    """c + x -> x + c. The rules that are functions look for a constant there."""
    if not isinstance(op, Commutative) or not any(map(_is_plain_constant, op.operands[:-1])):
        return None
    if (ordered := tuple(sorted(op.operands, key=lambda each: isinstance(each, Constant)))) == op.operands:
        return None
    op.set_operands(ordered)
    return op


def _is_plain_constant(value: Value) -> bool:
    return isinstance(value, Constant) and not is_quantized(value.type)


@rule(example=lambda: pseudo_constant([1, 2]))
def respell_constant(op: tfl.Const) -> Value | None:
    """tfl.pseudo_const -> arith.constant, unless it is a recurrent op's state"""
    is_plain = isinstance(op.value, Elements) and op.value.type is op.type and "tfl.is_variable" not in op.attributes
    return arith.Constant(op.value) if is_plain else None


def is_respelled(operand: Value) -> bool:
    """A few rules wait until `respell_constant` has been at their constant."""
    return isinstance(operand, arith.Constant)


def weights_after(folded: Array, values: Array, element: Type) -> Value:
    """The weights or the bias that an op before them, with the constant `folded`, has gone into."""
    return (pseudo_constant if folded.size == 1 else constant)(values, element)
