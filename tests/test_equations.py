"""What the matcher does by itself, for every equation."""

from typing import Annotated

import numpy as np
import pytest

import irtool
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.dialects.tfl import Activation, Add, Div, Exp, LeakyRelu, Logistic, Maximum, Mul, Neg, Relu, Sub
from irtool.ir import TensorType, f16, f32, i1, i32, op_class, replace
from irtool.rewrite import RuleSet, apply_rules, contents, equation
from irtool.rewrite.equations import Alike, Captured, Const, Float, Number, Scalar, computed, filled, once, where


def rewritten(rules, body, *shapes, element=f32):
    """The function of `body` after `rules`, as nested calls."""
    function = Func.declare("main", [TensorType(shape, element) for shape in shapes or [(2, 3)]])
    results = body(*function.arguments)
    function.returns(*results if isinstance(results, tuple) else [results])
    apply_rules(function, rules)

    def spell(value):
        if value in function.arguments:
            return "xyz"[function.arguments.index(value)]
        if contents(value) is not None:
            return str(contents(value).tolist())
        return f"{value.op_name.partition('.')[2]}({', '.join(map(spell, value.operands))})"

    return "; ".join(map(spell, function.returned))


@equation
def logistic(x: Float):
    return Div(1, Add(Exp(Neg(x)), 1)), Logistic(x)


@equation
def leaky_maximum(x: Float, slope: Scalar):
    return Maximum(Mul(x, slope), x), LeakyRelu(x, alpha=slope), (slope > 0) & (slope < 1)


def test_operands_commute():
    assert rewritten(logistic, lambda x: Div(1, Add(1, Exp(Neg(x))))) == "logistic(x)"
    assert rewritten(leaky_maximum, lambda x: Maximum(x, Mul(0.5, x))) == "leaky_relu(x)"
    assert rewritten(logistic, lambda x: Div(Add(1, Exp(Neg(x))), 1)).startswith("div")


def test_conditions_sorts_and_repeated_variables_hold():
    assert rewritten(leaky_maximum, lambda x: Maximum(x, Mul(2, x))).startswith("maximum")
    assert rewritten(leaky_maximum, lambda x, y: Maximum(y, Mul(0.5, x)), (2,), (2,)).startswith("maximum")
    assert rewritten(logistic, lambda x: Div(1, Add(1, Exp(Neg(x)))), element=i32).startswith("div")


def test_an_attribute_that_is_not_named_must_have_its_default():
    fused = {"fused_activation_function": Activation.RELU6}
    assert rewritten(logistic, lambda x: Div(1, Add(Exp(Neg(x)), 1, **fused))).startswith("div")


@pytest.mark.parametrize(
    ("shape", "ones", "fires"), [((2, 3), (3,), True), ((3,), (2, 3), False), ((None,), (3,), False)]
)
def test_a_constant_may_not_enlarge_the_result(shape, ones, fires):
    found = rewritten(logistic, lambda x: Div(np.ones(ones), Add(Exp(Neg(x)), 1)), shape)
    assert (found == "logistic(x)") == fires


def test_a_shared_op_is_matched_only_if_the_program_does_not_grow():
    @equation
    def distribute(x: Float, y: Float):
        return Neg(Add(x, y)), Sub(Neg(x), y)

    @equation
    def fuse(x: Float, y: Float):
        return Relu(once(Add(x, y))), Add(x, y, fused_activation_function=Activation.RELU)

    assert rewritten(distribute, lambda x: Neg(Add(x, x))) == "sub(neg(x), x)"
    assert rewritten(distribute, lambda x: (Neg(both := Add(x, x)), both)) == "neg(add(x, x)); add(x, x)"
    assert rewritten(fuse, lambda x: Relu(Add(x, x))) == "add(x, x)"
    assert rewritten(fuse, lambda x: (Relu(both := Add(x, x)), both)) == "relu(add(x, x)); add(x, x)"
    assert rewritten(logistic, lambda x: (Div(1, Add(e := Exp(Neg(x)), 1)), e)) == "logistic(x); exp(neg(x))"


def test_one_equation_serves_several_ops_and_dialects():
    plus, times = Alike("add", tf="AddV2"), Alike("mul", tf="Mul", stablehlo="multiply")

    @equation(each=[(plus, 0), (times, 1)], dialects="tf tfl stablehlo")
    def drop_neutral(op, neutral, x: Number):
        return op(x, neutral), x

    assert rewritten(drop_neutral, lambda x: tf.AddV2(0, Mul(x, 1))) == "x"
    assert rewritten(RuleSet(drop_neutral, dialect="tf"), lambda x: tf.AddV2(0, Mul(x, 1))) == "mul(x, 1.0)"
    assert rewritten(drop_neutral, lambda x: op_class("mhlo.multiply")(x, np.ones((2, 3)))) == "x"
    assert str(drop_neutral.equation) == "add(x, 0) -> x  [x: number]\nmul(x, 1) -> x  [x: number]"


def test_attributes_are_captured_and_constants_computed():
    def inverse(c):
        return 1 / c if c.all() else None

    @equation
    def divide(x: Annotated[Float, f32], c: Const, act: Captured):
        return Div(x, c, fused_activation_function=act), Mul(x, computed(inverse, c), fused_activation_function=act)

    assert rewritten(divide, lambda x: Div(x, [2.0, 4, 8], fused_activation_function=Activation.RELU)) == (
        "mul(x, [0.5, 0.25, 0.125])"
    )
    assert rewritten(divide, lambda x: Div(x, [2.0, 0, 8])).startswith("div")
    assert rewritten(divide, lambda x: Div(x, 2), element=f16).startswith("div")


def test_a_condition_sees_the_matched_ops():
    @equation
    def drop_padding(x: Float):
        padded = tfl.Pad(x, filled(0))
        return padded, x, where(lambda op: op.type.rank == 2, padded)

    assert rewritten(drop_padding, lambda x: tfl.Pad(x, [[0, 0], [0, 0]])) == "x"
    assert rewritten(drop_padding, lambda x: tfl.Pad(x, [[0, 0]]), (2,)).startswith("pad")


def test_a_number_as_the_target_fills_a_known_shape():
    @equation
    def cancel(x: Number):
        return Sub(x, x), 0

    assert rewritten(cancel, lambda x: Sub(x, x), (2,), element=i32) == "[0, 0]"
    assert rewritten(cancel, lambda x: Sub(x, x), (None,), element=i32) == "sub(x, x)"


def test_it_prints_as_it_reads():
    assert str(leaky_maximum.equation) == (
        "tfl.maximum(tfl.mul(x, slope), x) -> tfl.leaky_relu(x, alpha=slope) if (slope > 0) and (slope < 1)"
        "  [x: float, slope: scalar]"
    )


def test_a_slip_names_the_equation_and_its_line():
    @equation
    def unbound(x: Float, y: Float):
        return Neg(x), y

    with pytest.raises(irtool.Error, match="'unbound' uses 'y', which its source does not have") as raised:
        rewritten(unbound, Neg)
    assert raised.value.render("").startswith(f"{__file__}:")


def test_numbers_and_arrays_stand_for_constants():
    x, flags = Func.declare("f", [TensorType((2, 3), f16), TensorType((), i1)]).arguments
    assert str(tf.Mul(x, 2).y.type) == str(tf.SelectV2(flags, 0, x).operands[1].type) == "tensor<f16>"
    assert str(tf.Sum(x, 0).operands[1].type) == "tensor<i32>"
    assert str(tfl.Transpose(x, [1, 0]).type) == "tensor<3x2xf16>"
    assert contents(replace(tf.Mul(x, x), y=np.arange(3.0)).y).tolist() == [0, 1, 2]
    with pytest.raises(irtool.Error, match="numbers that i32 cannot hold"):
        tf.Mul(tf.Shape(x).typed(TensorType((2,), i32)), 0.5)
