"""Activations that were written out in simpler ops."""

import math
from itertools import permutations

from irtool.dialects import tfl
from irtool.dialects.tfl import Activation
from irtool.ir import Op, Value, f32, replace
from irtool.rewrite import rule
from irtool.rules.query import broadcasts_into, is_finite, is_float, is_plain, scalar
from irtool.rules.tfl.polynomials import Polynomial, equals, expand, term, variables

_SQRT_HALF = math.sqrt(0.5)
_TANH_SLOPE = math.sqrt(2 / math.pi)
_TANH_CUBIC = 0.044715 * _TANH_SLOPE


@rule
def recognize_gate(op: tfl.Mul | tfl.Div) -> Value | None:
    """x * relu6(x + 3) / 6 -> hard_swish(x), and x * (1 + erf(x / sqrt(2))) / 2 -> gelu(x) in each of its forms"""
    if not is_float(op) or not _nears_gate(op):
        return None
    whole = expand(op)
    if len(found := variables(whole)) != 2:
        return None
    return next(filter(None, (_gated(whole, x, gate) for x, gate in permutations(found))), None)


def _nears_gate(value: Value, depth: int = 3) -> bool:
    """A cheap test that spares most products their expansion."""
    if not isinstance(value, Op):
        return False
    if value.op_name in ("tfl.relu6", "tfl.tanh", "tf.Erf", "tf.Erfc"):
        return True
    if not isinstance(value, tfl.Arithmetic):
        return False
    if value.fused_activation_function is Activation.RELU6:
        return True
    return depth > 0 and any(_nears_gate(operand, depth - 1) for operand in value.operands)


def _gated(whole: Polynomial, x: Value, gate: Value) -> Value | None:
    half_open: Polynomial = {(x,): 0.5, (x, gate): 0.5}
    match gate:
        case tfl.Relu6(z) if equals(whole, {(x, gate): 1 / 6}):
            return tfl.HardSwish(x) if equals(term(z), {(x,): 1, (): 3}) else None
        case tfl.Add(z, three, fused_activation_function=Activation.RELU6) if equals(whole, {(x, gate): 1 / 6}):
            return tfl.HardSwish(x) if z is x and scalar(three, beside=x) == 3 else None
        case tfl.Tanh(z) if equals(whole, half_open) and equals(term(z), {(x,): _TANH_SLOPE, (x, x, x): _TANH_CUBIC}):
            return tfl.Gelu(x, approximate=True)
        case Op(op_name="tf.Erf", operands=[z]) if equals(whole, half_open):
            return tfl.Gelu(x, approximate=False) if equals(term(z), {(x,): _SQRT_HALF}) else None
        case Op(op_name="tf.Erfc", operands=[z]) if equals(whole, {(x, gate): 0.5}):
            return tfl.Gelu(x, approximate=False) if equals(term(z), {(x,): -_SQRT_HALF}) else None
    return None


@rule
def recognize_logistic(op: tfl.Div) -> Value | None:
    """1 / (exp(-x) + 1) -> logistic(x)"""
    match op.rhs:
        case tfl.Add(tfl.Exp(tfl.Neg(x)), one) if is_plain(op, tfl.Div) and is_plain(op.rhs, tfl.Add):
            return tfl.Logistic(x) if scalar(op.lhs, beside=x) == scalar(one, beside=x) == 1 else None
    return None


@rule
def recognize_leaky_maximum(op: tfl.Maximum) -> Value | None:
    """max(x * a, x) -> leaky_relu(x) {a}, for a < 1"""
    for x, scaled in permutations(op.operands):
        if (slope := _slope(scaled, x)) is not None and slope < 1 and slope != 0:
            return tfl.LeakyRelu(x, slope)
    return None


@rule
def recognize_branches(op: tfl.Select | tfl.SelectV2) -> Value | None:
    """x > 0 ? x : x * a -> leaky_relu(x) {a}, and x > 0 ? x : exp(x) - 1 -> elu(x)"""
    test, x = op.condition, op.x
    if not isinstance(test, tfl.Greater | tfl.GreaterEqual) or test.lhs is not x or scalar(test.rhs, beside=x) != 0:
        return None
    if (slope := _slope(op.y, x)) is not None:
        return tfl.LeakyRelu(x, slope)
    match op.y:
        case tfl.Sub(tfl.Exp(power), one) if is_plain(op.y, tfl.Sub) and scalar(one, beside=x) == 1:
            # The exponent may be guarded, in the branch that is not taken, against overflow.
            if isinstance(power, tfl.Select | tfl.SelectV2) and power.condition is test:
                power = power.y if scalar(power.x, beside=x) is not None else power
            return tfl.Elu(x) if power is x else None
    return None


@rule
def recognize_prelu(op: tfl.Add) -> Value | None:
    """relu(x) + relu(-x) * a -> prelu(x, -a), where a has the shape of one example"""
    for positive, negative in (op.operands, op.operands[::-1]):
        if not isinstance(positive, tfl.Relu) or not is_plain(negative, tfl.Mul) or not is_plain(op, tfl.Add):
            continue
        x = positive.x
        for part, slopes in permutations(negative.operands):
            match part:
                case tfl.Relu(tfl.Neg(source) as negation) if (
                    source is x and is_float(x) and x.type.shape and is_finite(slopes)
                ):
                    if slopes.type.rank == len(x.type.shape) - 1 and broadcasts_into(slopes.type.shape, x.type.shape):
                        return tfl.PRelu(x, replace(negation, x=slopes).typed(slopes.type))
    return None


def _slope(scaled: Value, x: Value) -> float | None:
    """The constant a, if `scaled` is x * a."""
    is_product = is_plain(scaled, tfl.Mul) and scaled.lhs is x and x.type.element is f32 and is_finite(scaled.rhs)
    return scalar(scaled.rhs, beside=x) if is_product else None
