"""Canonical forms of the func dialect."""

from irtool.dialects import func
from irtool.ir import Value
from irtool.rewrite import rule
from irtool.rules.canonical import examples


@rule(example=examples.STRUCTURED)
def call_directly(op: func.CallIndirect) -> Value | None:
    """call_indirect(constant @f, xs) -> call @f(xs)"""
    return func.Call(op.callee.value, op.inputs) if isinstance(op.callee, func.FunctionConstant) else None
