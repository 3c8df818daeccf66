"""A plug-in: an op, a rule that finds it, and a pass."""

import numpy as np

from irtool.dialects import tf
from irtool.dialects.func import Func
from irtool.ir import F32, Effects, Value
from irtool.rewrite import apply_rules, register_pass, rule
from irtool.semantics import ShapeChecked, Tensor
from irtool.semantics.elementwise import elementwise


class Swish(ShapeChecked, name="my.swish", effects=Effects.NONE):
    x: Value
    beta: F32 = 1.0

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda a: a / (1 + np.exp(-self.beta * a)), x)


@rule
def find_swish(op: tf.Mul) -> Value | None:
    """x * sigmoid(x) -> swish(x)"""
    match op.operands:
        case (x, tf.Sigmoid(y)) | (tf.Sigmoid(y), x) if x is y:
            return Swish(x)
    return None


@register_pass("my-find-swish")
def find_all(function: Func) -> None:
    """Replace each x * sigmoid(x) by one op."""
    apply_rules(function, find_swish)
