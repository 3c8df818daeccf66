"""What exists only so that the printed text is upstream's. None of it changes what a program computes, or its cost."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects import arith, tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, Commutative, Constant, DenseElements, Elements, Op, Type, Value, i64, place
from irtool.rewrite import rule
from irtool.rewrite.driver import pending_ops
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


def widen_indices(_: Op, new: Op) -> None:
    """A review. Upstream's lowering of StableHLO gives a transpose its order, and a reshape its shape, as i64."""
    if new.op_name in ("tf.Transpose", "tf.Reshape") and isinstance(old := new.operands[1], Constant):
        kind: Any = type(old) if new.op_name == "tf.Transpose" else arith.Constant
        new.set_operand(1, kind(DenseElements.of(old.contents, i64)) if old.contents is not None else old)


def place_first(values: Sequence[Value], op: Op) -> None:
    """Put the ops that `values` need before `op`, in this order, ahead of the rest of its lowering."""
    assert op.parent
    for new in pending_ops(values):
        widen_indices(op, new)
    place(values, op.parent, op, op.location)
