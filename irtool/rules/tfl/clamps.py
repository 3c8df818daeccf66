"""ReLU and its kin: merged with each other, and fused into the op before them."""

from math import inf
from typing import TypeAlias

from irtool.dialects import tfl
from irtool.dialects.tfl import Activation
from irtool.ir import Op, Value, replace
from irtool.rewrite import rule
from irtool.rules.query import ACTIVATION_BOUNDS, Bounds, clamped, is_float, lies_within, scalar, used_once

Clamp: TypeAlias = tfl.Relu | tfl.Relu6 | tfl.ReluN1To1 | tfl.Relu0To1 | tfl.Maximum | tfl.Minimum

_OP_BOUNDS: dict[type[Op], Bounds] = {
    tfl.Relu: (0, inf),
    tfl.Relu6: (0, 6),
    tfl.ReluN1To1: (-1, 1),
    tfl.Relu0To1: (0, 1),
}
_OPS = {bounds: kind for kind, bounds in _OP_BOUNDS.items()}
_ACTIVATIONS = {bounds: activation for activation, bounds in ACTIVATION_BOUNDS.items()}
# Concatenation and l2_normalization have the attribute too, but their kernels do not apply it.
_FUSING = (tfl.Affine, tfl.Arithmetic, tfl.Pool2D)


@rule
def fuse_clamp(op: Clamp) -> Value | None:
    """relu(conv(x)) -> conv(x) {RELU}, and min(conv(x) {RELU}, 6) -> conv(x) {RELU6}"""
    producer = op.operands[0]
    if not isinstance(producer, _FUSING) or not used_once(producer) or producer.type.element is not op.type.element:
        return None
    bounds = _nested(ACTIVATION_BOUNDS.get(producer.fused_activation_function), _bounds(op))
    activation = bounds and _ACTIVATIONS.get(bounds)
    return replace(producer, fused_activation_function=activation) if activation else None


@rule
def merge_clamps(op: Clamp) -> Value | None:
    """min(relu(x), 6) -> relu6(x), and likewise for each range that has an op"""
    inner = op.operands[0]
    bounds = _nested(_bounds(inner), _bounds(op))
    return _OPS[bounds](inner.operands[0]) if bounds in _OPS and is_float(op) and isinstance(inner, Op) else None


@rule
def maximum_to_relu(op: tfl.Maximum) -> Value | None:
    """max(x, 0) -> relu(x)"""
    return tfl.Relu(op.lhs) if _bounds(op) == (0, inf) else None


@rule
def drop_relu(op: tfl.Relu) -> Value | None:
    """relu(x) -> x, where x cannot be negative"""
    return op.x if is_float(op) and lies_within(op.x, 0) else None


def activated(x: Value, activation: Activation) -> Value | None:
    """`activation` as an op of its own on `x`."""
    if activation is Activation.NONE:
        return x
    return _OPS[ACTIVATION_BOUNDS[activation]](x) if activation in ACTIVATION_BOUNDS and is_float(x) else None


def _bounds(value: Value) -> Bounds | None:
    if not isinstance(value, tfl.Maximum | tfl.Minimum):
        return _OP_BOUNDS.get(type(value))  # type: ignore[arg-type]
    if not is_float(value) or (bound := scalar(value.rhs, beside=value.lhs)) is None or bound != bound:
        return None
    return (bound, inf) if isinstance(value, tfl.Maximum) else (-inf, bound)


def _nested(inner: Bounds | None, outer: Bounds | None) -> Bounds | None:
    """The range of one clamp after another."""
    return inner and outer and clamped(inner, outer)
