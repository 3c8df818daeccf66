"""Rewrites that hold for real numbers and not for floats must wait for a proof that they are harmless."""

from math import inf

import numpy as np
import pytest

import irtool
from irtool.analysis.interpreter import interpret
from irtool.dialects import arith, tf, tfl
from irtool.dialects.func import Func
from irtool.ir import TensorType, f32, i8, i32
from irtool.rules.build.tfl import absent, constant
from irtool.semantics import Tensor

PLAIN = {"fused_activation_function": tfl.Activation.NONE}
MAGIC = 1.5 * 2**23


def arithmetic(kind):
    return lambda x, y: kind(x, y if isinstance(y, irtool.ir.Value) else constant(y, f32), **PLAIN)


add, sub, mul, div = map(arithmetic, (tfl.Add, tfl.Sub, tfl.Mul, tfl.Div))


def layer(x, weights, bias=None):
    return tfl.FullyConnected(
        x, constant(weights, f32), constant(bias, f32) if bias else absent(), False, "DEFAULT", **PLAIN
    )


def total(x):
    return tfl.Sum(x, constant([-1]), True)


def cast(x, element=i32):
    return tfl.Cast(x).typed(x.type.with_element(element))


def at_least(x, bound):
    return tfl.Maximum(x, constant(bound, x.type.element))


def one_hot_product(indices):
    return layer(tfl.OneHot(indices, constant(2), constant(1, f32), constant(0, f32), -1), [[2, 3], [4, 5]])


def softmax(x):
    return div(powers := tfl.Exp(x), total(powers))


HARMFUL = {
    "product with zero": (lambda x: mul(x, [0, 0]), [inf, 1]),
    "difference with itself": (lambda x: add(tfl.Tanh(x), sub(y := tfl.Exp(x), y)), [100, 1]),
    "least finite bound": (lambda x: at_least(x, np.finfo("f").min), [-inf, 1]),
    "root of minus infinity": (lambda x: tfl.Pow(x, constant(0.5, f32)), [-inf, 4]),
    "slope of zero": (lambda x: tfl.Maximum(mul(x, 0), x), [inf, 1]),
    "softmax that overflows": (softmax, [[100, 1]]),
    "softmax that underflows": (lambda x: tf.Log(tf.Softmax(x)), [[0, -200]]),
    "least of a softmax": (lambda x: tfl.ArgMin(tfl.Softmax(x, 1.0), constant(-1)), [[0, -200, -300]]),
    "norm with no guard": (lambda x: div(x, tfl.Sqrt(total(tfl.Square(x)))), [[2**-30, 0]]),
    "norm with an added guard": (lambda x: div(x, tfl.Sqrt(add(total(tfl.Square(x)), 1e-12))), [[1e-6, 0]]),
    "terms that cancel": (lambda x: add(add(x, MAGIC), 1 - MAGIC), [0.25, 1.75]),
    "a term that is swallowed": (lambda x: add(add(x, -MAGIC), 0.25), [MAGIC, 0]),
    "factors that cancel": (lambda x: mul(mul(x, 2.0**100), 2.0**-100), [2.0**50, 1]),
    "bias that cancels": (lambda x: sub(layer(x, [[1]], [MAGIC]), MAGIC), [[0.25]]),
    "centred input": (lambda x: layer(sub(x, 2**24 - 2), [[3], [5]], [1, 0]), [[2**24 - 1]]),
    "weights that underflow": (lambda x: mul(layer(x, [[1e-30, 0]]), 1e-20), [[1e30, 1]]),
    "weights that underflow from the input": (lambda x: layer(mul(x, 1e-20), [[1e-30, 0]]), [[1e30, 1]]),
    "quotient to a floor": (lambda x: tfl.Floor(add(div(x, 41), 0.0)), [41, 82]),
    "quotient to a cast": (lambda x: cast(tfl.Neg(div(x, 41))), [41, 82]),
    "quotient to the edge of a root": (lambda x: tfl.Sqrt(sub(div(x, 41), 1)), [41, 82]),
    "quotient of a product": (lambda x: tfl.Floor(div(layer(x, [[1, 2]]), 41)), [[41, 0]]),
    "product of a quotient": (lambda x: tfl.Floor(layer(div(x, 41), [[1, 2]])), [[41, 0]]),
    "quotient to a comparison": (lambda x: tf.Less(tf.RealDiv(x, tf.const(41, f32)), tf.const(1, f32)), [41, 82]),
    "quotient by a root": (lambda x: tf.Floor(tf.RealDiv(x, tf.Sqrt(tf.Square(x)))), [41, 82]),
    "range from the end": (
        lambda x: tfl.StridedSlice(x, i := cast(total(x)), add(i, constant(2)), [1], *[0] * 5, False),
        [1, -2, -1],
    ),
    "index out of range": (lambda x: one_hot_product(cast(x)), [-1, 2]),
}

HARMLESS = {
    "integers times zero": (lambda x: mul(cast(cast(x), f32), [0, 0]), [3, 1], tfl.Mul),
    "bound out of reach": (lambda x: at_least(tfl.Tanh(x), -2), [-inf, 1], tfl.Maximum),
    "root of a variance": (lambda x: tfl.Pow(add(tfl.Square(x), 1e-5), constant(-0.5, f32)), [0, 4], tfl.Pow),
    "softmax of small numbers": (lambda x: softmax(tfl.Relu6(x)), [[100, 1]], tfl.Exp),
    "norm with the same guard": (
        lambda x: div(x, at_least(tfl.Sqrt(total(tfl.Square(x))), 1e-6)),
        [[1e-9, 0]],
        tfl.Sum,
    ),
    "variance to a root": (lambda x: tfl.Rsqrt(add(div(total(tfl.Square(x)), 3), 1e-5)), [[1, 2, 3]], tfl.Div),
    "exact quotient to a floor": (lambda x: tfl.Floor(div(x, 4)), [4, 7], tfl.Div),
    "quotient to a smooth function": (lambda x: tfl.Floor(tfl.Exp(div(x, 41))), [41, 82], tfl.Div),
    "trained weights to a floor": (lambda x: tfl.Floor(div(layer(x, [[0.3, 0.7]]), 41)), [[50, 60]], tfl.Div),
    "index in range": (lambda x: one_hot_product(tfl.FloorMod(cast(x), constant(2))), [-1, 2], tfl.OneHot),
}


def optimized(build, values):
    """The function, and its results before and after."""
    x = Tensor.of(np.array(values, np.float32))
    function = Func.declare("main", [TensorType(x.shape, f32)])
    function.returns(build(*function.arguments))
    before = interpret(function, [x])[0].data
    irtool.opt(function, "tfl-optimize")
    return function, before, interpret(function, [x])[0].data


@pytest.mark.parametrize("name", HARMFUL)
def test_a_harmful_rewrite_is_not_made(name):
    _, before, after = optimized(*HARMFUL[name])
    np.testing.assert_array_equal(after, before)


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_rewrite_is_made(name):
    build, values, removed = HARMLESS[name]
    function, before, after = optimized(build, values)
    assert not function.walk(removed)
    np.testing.assert_allclose(after, before, rtol=1e-6)


def test_the_least_integer_is_divided_upward():
    function = Func.declare("main", [])
    function.returns(arith.CeilDivSI(constant([-128, 127, 7], i8), constant([9, 9, -2], i8)))
    assert interpret(function, [])[0].data.tolist() == [-14, 15, -3]
