"""The algebra of elementwise ops."""

from math import inf

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl import Activation
from irtool.ir import Array, Value, f32, i32, i64, replace
from irtool.ir.elements import compact
from irtool.limits import MAX_FOLDED_ELEMENTS
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant
from irtool.rules.canonical.tfl.identities import is_neutral
from irtool.rules.query import (
    bounds,
    broadcasts_into,
    can_broadcast,
    is_finite,
    is_float,
    is_plain,
    must_stay_exact,
    numbers,
    scalar,
    used_once,
)
from irtool.rules.tfl.clamps import activated
from irtool.rules.tfl.weights import combined, is_exact, scaled, summed


@rule
def keep_only_activation(op: tfl.Arithmetic) -> Value | None:
    """x * 1 {RELU} -> relu(x), and likewise for the other neutral constants"""
    return activated(op.lhs, op.fused_activation_function) if is_neutral(op) else None


@rule
def drop_computed_zero(op: tfl.Add | tfl.Sub) -> Value | None:
    """x + z -> x, x - z -> x, and z - x -> -x, where z is zeros_like(y) or y - y for a finite y"""
    if _is_zero(op.rhs, beside=op.lhs):
        return activated(op.lhs, op.fused_activation_function)
    if not _is_zero(op.lhs, beside=op.rhs):
        return None
    if isinstance(op, tfl.Add):
        return activated(op.rhs, op.fused_activation_function)
    return tfl.Neg(op.rhs) if op.type.element in (f32, i32, i64) and is_plain(op, tfl.Sub) else None


def _is_zero(value: Value, beside: Value) -> bool:
    if not (
        isinstance(value, tfl.ZerosLike)
        or (is_plain(value, tfl.Sub) and value.lhs is value.rhs and is_finite(value.lhs))
    ):
        return False
    fits = value.operands[0] is beside or broadcasts_into(value.type.shape, beside.type.shape)
    return fits and not is_quantized(value.type)


@rule
def gather_constants(op: tfl.Add | tfl.Mul) -> Value | None:
    """(x + a) + b -> x + (a + b), and (x * a) * b -> x * (a * b)"""
    inner = op.lhs
    if not is_plain(inner, type(op)) or (a := numbers(inner.rhs)) is None or (b := numbers(op.rhs)) is None:
        return None
    if not used_once(inner) or not can_broadcast(inner.lhs, inner.rhs, op.rhs):
        return None
    if not _are_compatible(a, b) or np.broadcast(a, b).size > max(a.size, b.size, MAX_FOLDED_ELEMENTS):
        return None
    both = (scaled if isinstance(op, tfl.Mul) else summed)(kernel := type(op).kernel, a, b)
    if both is None or (is_float(op) and not is_exact(kernel, a, b) and must_stay_exact(op)):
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
    if not is_exact(np.divide, np.ones((), np.float32), divisor) and must_stay_exact(op):
        return None
    return tfl.Mul(op.lhs, constant(inverse, f32), fused_activation_function=op.fused_activation_function)


def _are_compatible(a: Array, b: Array) -> bool:
    return all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))


def _is_normal(array: Array) -> bool:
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
        case 0.5 if bounds(x)[0] > -inf:  # (-inf) ** 0.5 is no NaN
            return tfl.Sqrt(x)
        case -0.5 if bounds(x)[0] > -inf:
            return tfl.Rsqrt(x)
    return None
