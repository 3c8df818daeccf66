"""Activations that were written out in simpler ops."""

import math
from itertools import permutations, product
from typing import Annotated, Any

from irtool.dialects import tfl
from irtool.dialects.tfl import Activation, Add, Div, Exp, LeakyRelu, Mul, Neg, Relu, Sub
from irtool.ir import Op, Value, f32
from irtool.ir.types import broadcasts_into
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Float, Scalar, Sides, where
from irtool.rules.query import is_finite, is_float, scalar
from irtool.rules.tfl.polynomials import Polynomial, equals, expand, term

_SELECTS, _TESTS = (tfl.Select, tfl.SelectV2), (tfl.Greater, tfl.GreaterEqual)
_SQRT_HALF = math.sqrt(0.5)
_TANH_SLOPE = math.sqrt(2 / math.pi)
_TANH_CUBIC = 0.044715 * _TANH_SLOPE


@rule(example=lambda x: Mul(x, Div(tfl.Relu6(Add(x, 3)), 6)))
def recognize_gate(op: tfl.Mul | tfl.Div) -> Value | None:
    """x * relu6(x + 3) / 6 -> hard_swish(x), and x * (1 + erf(x / sqrt(2))) / 2 -> gelu(x) in each of its forms"""
    if not is_float(op) or not _nears_gate(op):
        return None
    whole = expand(op)
    if len(found := dict.fromkeys(value for monomial in whole for value in monomial)) != 2:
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


@equation
def recognize_logistic(x: Float) -> Sides:
    return Div(1, Add(Exp(Neg(x)), 1)), tfl.Logistic(x)


@equation
def recognize_leaky_maximum(x: Annotated[Float, f32], slope: Scalar) -> Sides:
    return tfl.Maximum(Mul(x, slope), x), LeakyRelu(x, slope), slope < 1, slope != 0, slope > -math.inf


@equation(each=product(_SELECTS, _TESTS))
def recognize_leaky_branches(select: Any, above: Any, x: Annotated[Float, f32], slope: Scalar) -> Sides:
    return select(above(x, 0), x, Mul(x, slope)), LeakyRelu(x, slope), abs(slope) < math.inf


@equation(each=product(_SELECTS, _TESTS))
def recognize_elu(select: Any, above: Any, x: Float) -> Sides:
    return select(above(x, 0), x, Sub(Exp(x), 1)), tfl.Elu(x)


@equation(each=product(_SELECTS, _SELECTS, _TESTS))
def recognize_guarded_elu(select: Any, guard: Any, above: Any, x: Float, c: Scalar) -> Sides:
    """The guard keeps the branch that is not taken from overflowing."""
    return select(positive := above(x, 0), x, Sub(Exp(guard(positive, c, x)), 1)), tfl.Elu(x)


def _is_for_one_example(slopes: Value, x: Value) -> bool:
    return slopes.type.rank == (x.type.rank or 0) - 1 and broadcasts_into(slopes.type.shape, x.type.shape)


@equation(example=lambda x: Add(Relu(x), Mul(Relu(Neg(x)), [0.5, -2, 0])))
def recognize_prelu(x: Float, a: Float) -> Sides:
    both = Add(Relu(x), Mul(Relu(Neg(x)), a))
    return both, tfl.PRelu(x, Neg(a)), where(_is_for_one_example, a, x), where(is_finite, a)
