"""The algebra of elementwise ops."""

import numpy as np

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl import Activation
from irtool.ir import Value, f32, replace
from irtool.ir.elements import compact
from irtool.passes.optimize.clamps import activated
from irtool.passes.optimize.weights import combined
from irtool.passes.tfl_terms import (
    broadcasts_into,
    can_broadcast,
    constant,
    is_float,
    is_plain,
    numbers,
    scalar,
    used_once,
)
from irtool.rewrite import rule


@rule
def drop_zero(op: tfl.Add | tfl.Sub) -> Value | None:
    """x + 0 -> x, x - 0 -> x, and 0 - x -> -x"""
    if _is_zero(op.rhs, beside=op.lhs):
        return activated(op.lhs, op.fused_activation_function)
    if not _is_zero(op.lhs, beside=op.rhs):
        return None
    if isinstance(op, tfl.Add):
        return activated(op.rhs, op.fused_activation_function)
    return tfl.Neg(op.rhs) if is_float(op) and is_plain(op, tfl.Sub) else None


def _is_zero(value: Value, beside: Value) -> bool:
    if isinstance(value, tfl.ZerosLike) or (is_plain(value, tfl.Sub) and value.lhs is value.rhs):
        fits = value.operands[0] is beside or broadcasts_into(value.type.shape, beside.type.shape)
        return fits and not is_quantized(value.type)
    return bool(scalar(value, beside) == 0)


@rule
def drop_one(op: tfl.Mul | tfl.Div) -> Value | None:
    """x * 1 -> x, and x / 1 -> x"""
    return activated(op.lhs, op.fused_activation_function) if scalar(op.rhs, beside=op.lhs) == 1 else None


@rule
def gather_constants(op: tfl.Add | tfl.Mul) -> Value | None:
    """(x + a) + b -> x + (a + b), and (x * a) * b -> x * (a * b)"""
    inner = op.lhs
    if not is_plain(inner, type(op)) or (a := numbers(inner.rhs)) is None or (b := numbers(op.rhs)) is None:
        return None
    if not used_once(inner) or not can_broadcast(inner.lhs, inner.rhs, op.rhs):
        return None
    if not (broadcasts_into(a.shape, b.shape) or broadcasts_into(b.shape, a.shape)):
        return None
    both = combined(type(op).kernel, a, b)
    if both is None or (isinstance(op, tfl.Mul) and not _is_normal(both)):
        return None
    return replace(op, lhs=inner.lhs, rhs=constant(both, op.type.element))


@rule
def divide_by_constant(op: tfl.Div) -> Value | None:
    """x / c -> x * (1 / c)"""
    if op.type.element is not f32 or (divisor := numbers(op.rhs)) is None:
        return None
    inverse = combined(np.divide, np.ones((), np.float32), divisor)
    if inverse is None or not _is_normal(inverse):
        return None
    return tfl.Mul(op.lhs, constant(inverse, f32), fused_activation_function=op.fused_activation_function)


def _is_normal(array: np.ndarray) -> bool:
    """Whether no element has lost digits to underflow."""
    return array.dtype.kind != "f" or bool((abs(compact(array)) >= np.finfo(array.dtype).tiny).all())


@rule
def simplify_power(op: tfl.Pow) -> Value | None:
    """x ** 1 -> x, x ** 2 -> x * x, x ** 0.5 -> sqrt(x), and x ** -0.5 -> rsqrt(x)"""
    x = op.lhs
    match scalar(op.rhs, beside=x):
        case 1:
            return x
        case 2:
            return tfl.Mul(x, x, fused_activation_function=Activation.NONE)
        case 0.5:
            return tfl.Sqrt(x)
        case -0.5:
            return tfl.Rsqrt(x)
    return None
