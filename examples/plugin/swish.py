"""A plug-in: two ops, an equation, a rule and a pass."""

import numpy as np

from irtool.dialects import tf
from irtool.dialects.func import Func
from irtool.ir import F32, Effects, Value
from irtool.rewrite import apply_rules, equation, register_pass, rule
from irtool.rewrite.equations import Float
from irtool.semantics import ShapeChecked, ShapeError, Tensor, derive
from irtool.semantics.elementwise import elementwise


class Swish(ShapeChecked, name="my.swish", effects=Effects.NONE):
    x: Value
    beta: F32 = 1.0

    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(lambda a: a / (1 + np.exp(-self.beta * a.astype(float))), x)


class Mirror(ShapeChecked, name="my.mirror", effects=Effects.NONE):
    """Each row, followed by itself backwards."""

    x: Value

    def meaning(self, x: Tensor) -> Tensor:
        if not x.dims:
            raise ShapeError("needs an operand with at least one axis")
        *batch, length = x.dims
        return derive(x.element, [*batch, 2 * length], lambda a: np.concatenate([a, a[..., ::-1]], -1), x)


@equation
def find_swish(x: Float):
    return tf.Mul(x, tf.Sigmoid(x)), Swish(x)


@rule(example=lambda x: Swish(Mirror(x)))
def swish_before_mirror(op: Swish) -> Value | None:
    """swish(mirror(x)) -> mirror(swish(x)), which is half the work"""
    match op.x:
        case Mirror(x) if op.x.has_one_use:
            return Mirror(Swish(x, op.beta))
    return None


@register_pass("my-find-swish")
def find_all(function: Func) -> None:
    """Replace each x * sigmoid(x) by one op."""
    apply_rules(function, [find_swish, swish_before_mirror])
