"""Canonical forms of the tensor dialect."""

from irtool.dialects import tensor
from irtool.ir import Value
from irtool.rewrite import rule


@rule(example=lambda x: tensor.Cast(x).typed(x.type))
def drop_idle_cast(op: tensor.Cast) -> Value | None:
    """cast(x) -> x and cast(cast(x)) -> x, where x has the result's type"""
    match op.source:
        case source if source.type is op.type:
            return source
        case tensor.Cast(source=source) if source.type is op.type:
            return source
    return None
