"""The ops that replace a tf op run where it ran."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from irtool.ir import Constant, Op, Value
from irtool.ir.signature import REQUIRED
from irtool.rewrite import Replacement, Rule, rule

AnOp = TypeVar("AnOp", bound=Op)


def placed_rule(function: Callable[[Any], Replacement]) -> Rule:
    """A rule all of whose new ops, constants aside, are `placed_like` the op that they replace."""

    @wraps(function)
    def placing(op: Op) -> Replacement:
        replacement = function(op)
        pending = [replacement] if isinstance(replacement, Value) else list(replacement or ())
        while pending:
            new = pending.pop().defining_op
            if new and not new.parent and not isinstance(new, Constant):
                pending += placed_like(op, new).operands
        return replacement

    return rule(placing)


def placed_like(old: Op, new: AnOp) -> AnOp:
    """Give `new` the device and the `_` annotations of `old`. Its defaults are written out, as TensorFlow does."""
    for name, value in old.attributes.items():
        if name == "device" or (name.startswith("_") and name != "_output_shapes"):
            new.attributes.setdefault(name, value)
    for field in new.signature.attributes.values():
        if field.default is not REQUIRED and field.default is not None:
            setattr(new, field.name, getattr(new, field.name))
    return new
