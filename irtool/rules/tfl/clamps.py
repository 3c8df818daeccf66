"""ReLU and its kin: merged with each other, and fused into the op before them."""

from math import inf
from typing import Annotated, TypeAlias

from irtool.dialects import tfl
from irtool.dialects.tfl import Activation, Maximum, Minimum, Relu, Relu0To1, Relu6, ReluN1To1
from irtool.ir import Op, Value, replace
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Captured, Float, Like, Sides, where
from irtool.rules.query import ACTIVATION_BOUNDS, Bounds, bounds, clamped, is_float, scalar, used_once

Clamp: TypeAlias = Relu | Relu6 | ReluN1To1 | Relu0To1 | Maximum | Minimum
Clamping = Annotated[Captured, Like(*ACTIVATION_BOUNDS)]
"""A fused activation."""

_OPS: dict[Bounds | None, type[Op]] = {(0, inf): Relu, (0, 6): Relu6, (-1, 1): ReluN1To1, (0, 1): Relu0To1}
_OP_BOUNDS = {kind: limits for limits, kind in _OPS.items()}
_ACTIVATIONS = {limits: activation for activation, limits in ACTIVATION_BOUNDS.items()}
# Concatenation and l2_normalization have the attribute too, but their kernels do not apply it.
_FUSING = (tfl.Affine, tfl.Arithmetic, tfl.Pool2D)


@rule(example=lambda x, y: (Minimum(Relu(tfl.Add(x, y)), 6), ReluN1To1(tfl.Mul(x, y))))
def fuse_clamp(op: Clamp) -> Value | None:
    """relu(conv(x)) -> conv(x) {RELU}, and min(conv(x) {RELU}, 6) -> conv(x) {RELU6}"""
    producer = op.operands[0]
    if not isinstance(producer, _FUSING) or not used_once(producer) or producer.type.element is not op.type.element:
        return None
    both = _nested(ACTIVATION_BOUNDS.get(producer.fused_activation_function), _limits(op))
    return replace(producer, fused_activation_function=_ACTIVATIONS[both]) if both and both in _ACTIVATIONS else None


@rule(example=lambda x: (Minimum(Relu(x), 6), Maximum(Minimum(x, 1), -1), Relu(ReluN1To1(x))))
def merge_clamps(op: Clamp) -> Value | None:
    """min(relu(x), 6) -> relu6(x), and likewise for each range that has an op"""
    both = _nested(_limits(inner := op.operands[0]), _limits(op))
    return _OPS[both](inner.operands[0]) if both in _OPS and is_float(op) and isinstance(inner, Op) else None


@equation(example=lambda x, y: Relu(tfl.SquaredDifference(x, y)))
def drop_relu(x: Float) -> Sides:
    return Relu(x), x, where(bounds, x)[0] >= 0


def activated(x: Value, activation: Activation) -> Value | None:
    """`activation` as an op of its own on `x`."""
    kind = _OPS.get(ACTIVATION_BOUNDS.get(activation))
    return x if activation is Activation.NONE else kind(x) if kind and is_float(x) else None


def _limits(value: Value) -> Bounds | None:
    if not isinstance(value, Maximum | Minimum):
        return _OP_BOUNDS.get(type(value))
    if not is_float(value) or (bound := scalar(value.rhs, beside=value.lhs)) is None or bound != bound:
        return None
    return (bound, inf) if isinstance(value, Maximum) else (-inf, bound)


def _nested(inner: Bounds | None, outer: Bounds | None) -> Bounds | None:
    return inner and outer and clamped(inner, outer)
