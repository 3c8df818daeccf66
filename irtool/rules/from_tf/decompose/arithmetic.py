"""Elementwise functions that are formulas over TFLite's."""

import math
from collections.abc import Callable
from typing import Any

from irtool.dialects import tf
from irtool.ir import FloatType, IntegerType, Op, Value, i1
from irtool.rewrite import rule
from irtool.rules.build.tf import scalar_like, shape_of
from irtool.rules.build.tfl import constant

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def _one_plus(x: Value) -> Value:
    return tf.AddV2(x, scalar_like(1, x))


def _one_minus(x: Value) -> Value:
    return tf.Sub(scalar_like(1, x), x)


def _half(x: Value) -> Value:
    return tf.Mul(x, scalar_like(0.5, x))


def _zero_where_zero(x: Value, otherwise: Value) -> Value:
    return tf.SelectV2(tf.Equal(x, scalar_like(0, x)), scalar_like(0, x), otherwise)


def _selu(x: Value) -> Value:
    below = tf.Mul(tf.Elu(x), scalar_like(_SELU_ALPHA, x))
    return tf.Mul(tf.SelectV2(tf.Greater(x, scalar_like(0, x)), x, below), scalar_like(_SELU_SCALE, x))


def _asinh(x: Value) -> Value:
    """Taken on the positive side, where nothing cancels."""
    return tf.Mul(tf.Sign(x), tf.Log(tf.AddV2(tf.Abs(x), tf.Sqrt(_one_plus(tf.Square(x))))))


def _other_leg(x: Value) -> Value:
    return tf.Sqrt(tf.Mul(_one_minus(x), _one_plus(x)))


def _float_remainder(x: Value, y: Value) -> Value:
    return tf.Mul(tf.Sign(x), tf.FloorMod(tf.Abs(x), tf.Abs(y)))


Formulas = dict[type, Callable[..., Value]]

_ON_NUMBERS: Formulas = {
    tf.ClipByValue: lambda x, low, high: tf.Maximum(tf.Minimum(x, high), low),
    tf.Inv: lambda x: tf.Div(scalar_like(1, x), x),
    tf.OnesLike: lambda x: tf.Fill(shape_of(x), scalar_like(1, x)),
    tf.Reciprocal: lambda x: tf.Div(scalar_like(1, x), x),
}

_ON_INTEGERS: Formulas = _ON_NUMBERS | {
    tf.Invert: lambda x: tf.BitwiseXor(x, constant(~x.type.element.dtype.type(0), x.type.element)),
    tf.Mod: lambda x, y: tf.Sub(x, tf.Mul(tf.Div(x, y), y)),
    tf.Relu: lambda x: tf.Maximum(x, scalar_like(0, x)),
    tf.Relu6: lambda x: tf.Minimum(tf.Maximum(x, scalar_like(0, x)), scalar_like(6, x)),
    tf.Round: lambda x: x,
    tf.Square: lambda x: tf.Mul(x, x),
    tf.TruncateDiv: lambda x, y: tf.Div(x, y),
    tf.TruncateMod: lambda x, y: tf.Mod(x, y),
}

_ON_FLOATS: Formulas = _ON_NUMBERS | {
    tf.Acos: lambda x: tf.Atan2(_other_leg(x), x),
    tf.Acosh: lambda x: tf.Log(tf.AddV2(x, tf.Mul(tf.Sqrt(_one_plus(x)), tf.Sqrt(tf.Sub(x, scalar_like(1, x)))))),
    tf.Asin: lambda x: tf.Atan2(x, _other_leg(x)),
    tf.Asinh: _asinh,
    tf.Atan: lambda x: tf.Atan2(x, tf.OnesLike(x)),
    tf.Atanh: lambda x: _half(tf.Log(tf.Div(_one_plus(x), _one_minus(x)))),
    tf.Cosh: lambda x: _half(tf.AddV2(tf.Exp(x), tf.Exp(tf.Neg(x)))),
    tf.DivNoNan: lambda x, y: _zero_where_zero(y, tf.Div(x, y)),
    tf.Expm1: lambda x: tf.Sub(tf.Exp(x), scalar_like(1, x)),
    tf.IsFinite: lambda x: tf.Less(tf.Abs(x), scalar_like(math.inf, x)),
    tf.IsInf: lambda x: tf.Equal(tf.Abs(x), scalar_like(math.inf, x)),
    tf.IsNan: lambda x: tf.NotEqual(x, x),
    tf.Log1p: lambda x: tf.Log(_one_plus(x)),
    tf.Mod: _float_remainder,
    tf.MulNoNan: lambda x, y: _zero_where_zero(y, tf.Mul(x, y)),
    tf.ReluGrad: lambda dy, x: tf.SelectV2(tf.Greater(x, scalar_like(0, x)), dy, scalar_like(0, x)),
    tf.RsqrtGrad: lambda y, dy: tf.Mul(tf.Mul(dy, scalar_like(-0.5, y)), tf.Mul(tf.Square(y), y)),
    tf.Selu: _selu,
    tf.SigmoidGrad: lambda y, dy: tf.Mul(dy, tf.Mul(y, _one_minus(y))),
    tf.Sinh: lambda x: _half(tf.Sub(tf.Exp(x), tf.Exp(tf.Neg(x)))),
    tf.Softplus: lambda x: tf.Log(_one_plus(tf.Exp(x))),
    tf.Softsign: lambda x: tf.Div(x, _one_plus(tf.Abs(x))),
    tf.SqrtGrad: lambda y, dy: tf.Div(_half(dy), y),
    tf.Tan: lambda x: tf.Div(tf.Sin(x), tf.Cos(x)),
    tf.TanhGrad: lambda y, dy: tf.Mul(dy, _one_minus(tf.Square(y))),
    tf.TruncateMod: _float_remainder,
    tf.Xdivy: lambda x, y: _zero_where_zero(x, tf.Div(x, y)),
    tf.Xlog1py: lambda x, y: _zero_where_zero(x, tf.Mul(x, tf.Log1p(y))),
    tf.Xlogy: lambda x, y: _zero_where_zero(x, tf.Mul(x, tf.Log(y))),
}


@rule(on={*_ON_INTEGERS, *_ON_FLOATS})
def formula(op: Op) -> Value | None:
    element = op.operands[0].type.element
    if element is i1 or not isinstance(element, FloatType | IntegerType):
        return None
    expand = (_ON_FLOATS if isinstance(element, FloatType) else _ON_INTEGERS).get(type(op))
    return expand(*op.operands) if expand else None


@rule(on=[tf.ApproximateEqual])
def approximately_equal(op: Any) -> Value:
    """x ≈ y -> |x - y| < tolerance"""
    return tf.Less(tf.Abs(tf.Sub(*op.operands)), scalar_like(op.tolerance, op.operands[0]))
