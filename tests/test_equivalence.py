"""The judge of rewrites catches each kind of fault that docs/validation.md forbids, and passes what it allows."""

import ast

import numpy as np
import pytest

import irtool
from irtool.analysis.equivalence import CannotCompareError, compare
from irtool.dialects.func import Func

_PREDICATES = ("Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual", "LogicalNot")
_OPERATORS = {ast.Add: "AddV2", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "RealDiv"}


def function(formula: str, element: str = "f32", shape: str = "16x") -> Func:
    """Of x, y and z. A call is a tf op, or an unknown one if its name is in lower case; `f16(x)` is a cast."""
    lines: list[str] = []

    def emit(name, operands, result, attributes=""):
        values, types = (", ".join(each[at] for each in operands) for at in (0, 1))
        lines.append(f'%{len(lines)} = "{name}"({values}) {attributes} : ({types}) -> {result}')
        return f"%{len(lines) - 1}", result

    def build(node):
        match node:
            case ast.Name(name):
                return f"%{name}", f"tensor<{shape}{element}>"
            case ast.BinOp(left, operator, right):
                return build(ast.Call(ast.Name(_OPERATORS[type(operator)]), [left, right], []))
            case ast.Call(ast.Name(name), arguments):
                operands = [build(each) for each in arguments]
                if name[1:].isdigit():
                    return emit("tf.Cast", operands, f"tensor<{shape}{name}>")
                own = "i1" if name in _PREDICATES else operands[-1][1].rpartition("<")[2].rpartition("x")[2][:-1]
                return emit(f"my.{name}" if name.islower() else f"tf.{name}", operands, f"tensor<{shape}{own}>")
        number = ast.literal_eval(node)
        text = f"{number:.9e}" if element[0] == "f" else number
        return emit("tf.Const", [], f"tensor<{element}>", f"{{value = dense<{text}> : tensor<{element}>}}")

    value, type_ = build(ast.parse(formula, mode="eval").body)
    arguments = ", ".join(f"%{name}: tensor<{shape}{element}>" for name in "xyz")
    body = "\n".join([*lines, f"return {value} : {type_}"])
    return irtool.parse(f"func.func @main({arguments}) -> {type_} {{\n{body}\n}}").walk(Func)[0]


WRONG = [
    # Thresholds and ties
    ("Relu6(x)", "Relu(x)"),
    ("Minimum(x, 50000.0)", "x"),
    ("Greater(x, 0.3)", "GreaterEqual(x, 0.3)"),
    ("Less(x + y, z)", "LessEqual(x + y, z)"),
    ("Round(x)", "Floor(x + 0.5)"),
    ("f32(i32(x))", "Floor(x)"),
    # Infinities and NaNs, removed or made
    ("x - x", "ZerosLike(x)"),
    ("x * 0.0", "ZerosLike(x)"),
    ("x / x", "OnesLike(x)"),
    ("Exp(Log(x))", "x"),
    ("Log(Exp(x))", "x"),
    ("Square(Sqrt(x))", "x"),
    ("Sqrt(Square(x))", "Abs(x)"),
    ("Sqrt(x)", "x * Rsqrt(x)"),
    ("Softplus(x)", "Log1p(Exp(x))"),
    ("Sigmoid(x)", "Exp(x) / (Exp(x) + 1.0)"),
    ("Exp(x) * Exp(y)", "Exp(x + y)"),
    ("Log(x) + Log(y)", "Log(x * y)"),
    ("x * y + x * z", "x * (y + z)"),
    ("LogicalNot(Less(x, y))", "GreaterEqual(x, y)"),
    ("Log(Softmax(x))", "LogSoftmax(x)"),
    # The digits of small results
    ("Log1p(x)", "Log(x + 1.0)"),
    ("Expm1(x)", "Exp(x) - 1.0"),
    ("Tanh(x)", "Sigmoid(x * 2.0) * 2.0 - 1.0"),
    ("Erfc(x)", "1.0 - Erf(x)"),
    ("Sigmoid(Neg(x))", "1.0 - Sigmoid(x)"),
    ("Rsqrt(Square(x) + 1e-12)", "Rsqrt(Square(x) + 1e-10)"),
    ("SquaredDifference(x, 1000.0)", "Square(x) - x * 2000.0 + 1e6"),
    ("x * 0.7978846", "x * 0.7978"),
    ("f32(f16(x))", "x"),
    ("Tanh(x) * 1e-9", "Sin(x) * 1e-9"),
    # Constants that cancel, overflow or underflow
    ("x + 12582912.0 - 12582912.0", "x"),
    ("x + 100000.0 - 100000.0", "x"),
    ("(x - 100000.0) * 0.3", "x * 0.3 - 30000.0"),
    ("x * 1e-25 * 1e-25", "x * 0.0"),
    ("x * 1e25 * 1e-25", "x"),
    # Exact values on their way to a step
    ("Floor(x / 41.0)", "Floor(x * 0.024390243)"),
    ("i32(x / 41.0)", "i32(x * 0.024390243)"),
    ("Less(Abs(x / 41.0), 1.0)", "Less(Abs(x * 0.024390243), 1.0)"),
    ("Floor(x / y)", "Floor(x * Reciprocal(y))"),
    # What goes into an unknown op
    ("op(Tanh(x))", "op(Sin(x))"),
    ("op(x) + Tanh(y)", "op(x) + Sin(y)"),
    ("op(x) - op(y)", "op(y) - op(x)"),
]
WRONG_ON_INTEGERS = [
    ("FloorDiv(x, 3)", "Div(x, 3)"),
    ("FloorMod(x, 4)", "Mod(x, 4)"),
    ("Div(x * 2, 2)", "x"),
    ("Less(x + 1, y + 1)", "Less(x, y)"),
    ("Less(Neg(x), Neg(y))", "Greater(x, y)"),
    ("Relu(Abs(x))", "Abs(x)"),
    ("i32(f32(x))", "x"),
    ("Greater(x, 70000)", "GreaterEqual(x, 70000)"),
]
RIGHT = [
    ("x + y + z", "x + (y + z)"),
    ("(x + 3.0) * 0.1", "x * 0.1 + 0.3"),
    ("(x - 127.5) / 127.5", "x * 0.007843137 - 1.0"),
    ("x * 0.3 * 0.7", "x * 0.21"),
    ("x / 41.0", "x * 0.024390243"),
    ("Floor(x / 4.0)", "Floor(x * 0.25)"),
    ("Greater(Tanh(x) * 0.3 * 0.7, Sin(y))", "Greater(Tanh(x) * 0.21, Sin(y))"),
    ("1.0 / (x + 0.0)", "1.0 / x"),
    ("1.0 / (Exp(Neg(x)) + 1.0)", "Sigmoid(x)"),
    ("Log(x + 1.0)", "Log1p(x)"),
    ("Pow(x, 2.0)", "x * x"),
    ("op(x * 0.3 * 0.7) + y", "y + op(x * 0.21)"),
]


@pytest.mark.parametrize(("before", "after"), WRONG)
def test_a_wrong_rewrite_is_caught(before, after):
    assert compare(function(before), function(after), rounds=None)


@pytest.mark.parametrize(("before", "after"), WRONG_ON_INTEGERS)
def test_integers_are_signed_and_wrap(before, after):
    assert compare(function(before, "i32"), function(after, "i32"), rounds=None)


@pytest.mark.parametrize(("before", "after"), RIGHT)
def test_other_rounding_is_no_fault(before, after):
    assert compare(function(before, shape="512x"), function(after, shape="512x")) is None


def test_open_sizes_vary_one_by_one():
    assert "shape" in compare(function("x + ZerosLike(y)", shape="?x"), function("x", shape="?x"))


def test_a_rewritten_unknown_op_proves_nothing():
    with pytest.raises(CannotCompareError, match=r"'my\.op'"):
        compare(function("op(x)"), function("x"))


def test_a_result_that_is_always_nan_proves_nothing():
    with pytest.raises(CannotCompareError, match="NaN for every input"):
        compare(*(function(f"{each}(Log(-1.0 - Abs(x)))") for each in ("Sin", "Cos")))


HANDLE = "tensor<!tf_type.resource<tensor<2xf32>>>"
READ = f'%old = "tf.ReadVariableOp"(%v) : ({HANDLE}) -> tensor<2xf32>'
WRITE = f'"tf.AssignVariableOp"(%v, %x) : ({HANDLE}, tensor<2xf32>) -> ()'


@pytest.mark.parametrize("steps", [(READ,), (WRITE, READ)])
def test_a_variable_keeps_its_writes_and_their_order(steps):
    before, after = (
        irtool.parse(
            f"func.func @main(%v: {HANDLE}, %x: tensor<2xf32>) -> tensor<2xf32> {{\n"
            + "\n".join([*each, "return %old : tensor<2xf32>\n}"])
        ).walk(Func)[0]
        for each in ((READ, WRITE), steps)
    )
    assert compare(before, before) is None
    assert compare(before, after)


def test_the_users_samples_are_tried():
    before, after = function("Sin(x)"), function("Sin(x) + f32(Equal(x + y, z * z))")
    x, y, z = (irtool.semantics.Tensor.of(np.full(16, each, np.float32)) for each in (20.0, 101.0, 11.0))
    assert "sample 0" in compare(before, after, [[x, y, z]], rounds=0)
