"""Listing, checking, tracing and turning off rules; dumps; and the errors of plug-ins."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import irtool
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import TensorType, Value, f32, i32, verify
from irtool.ir.changes import Snapshot
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Float, Integer
from irtool.semantics import TensorOp
from irtool.testing.rules import Entry, check

TWICE = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Neg"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.Abs"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  %3 = "tf.Abs"(%2) : (tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}
"""


@pytest.fixture
def opt(command):
    Path("m.mlir").write_text(TWICE)
    return lambda *flags: command("opt", "m.mlir", *flags)


@pytest.fixture
def with_plugin(samples):
    """Runs irtool in a process of its own, since a plug-in stays loaded."""

    def run(plugin, name, *arguments):
        Path("m.mlir").write_text(TWICE)
        Path("mine.py").write_text(f"from irtool.dialects import tf\nfrom irtool.rewrite import *\n{plugin}")
        words = [sys.executable, "-m", "irtool", name, "--load", "mine.py", *arguments]
        return subprocess.run(words, capture_output=True, text=True)

    return run


def test_each_rule_has_a_name_of_its_own_and_a_pass(command):
    listed = json.loads(command("rules", "--json").output)
    assert len({each["name"] for each in listed}) == len(listed)
    assert [each["name"] for each in listed if not each["passes"]] == []


def test_a_traced_rule_can_be_turned_off(opt):
    line = opt("-canonicalize", "--trace").errors.splitlines()[0]
    assert line.startswith("m.mlir:3:8: remark: ") and line.endswith(": tf.Neg removed")
    name = line.split(": ")[2]
    assert opt("-canonicalize", f"--disable-rule={name}").output.count("tf.Neg") == 2
    assert opt(f"-canonicalize=disable-patterns={name}").output.count("tf.Neg") == 2
    assert "tf.Neg" not in opt(f"-canonicalize=enable-patterns={name}").output
    assert "there is no rule 'nonesuch'" in opt("-canonicalize", "--disable-rule=nonesuch").errors


def test_canonicalize_can_be_bounded(opt):
    assert opt("-canonicalize").output.count('"tf.') == 1
    assert opt("-canonicalize=top-down=false").output.count('"tf.') == 1
    assert opt("-canonicalize=max-iterations=1 max-num-rewrites=1").output.count('"tf.Abs') == 2
    assert "still changes" in opt("-canonicalize=max-iterations=1 max-num-rewrites=1 test-convergence").errors


@pytest.mark.parametrize(
    ("flags", "titles"),
    [
        (["--mlir-print-ir-before=canonicalize"], ["Before canonicalize"]),
        (["--mlir-print-ir-after=cse,canonicalize"], ["After cse", "After canonicalize"]),
        (["--mlir-print-ir-before-all"], ["Before cse", "Before canonicalize"]),
        (["--mlir-print-ir-after-all", "--mlir-print-ir-after-change"], ["After canonicalize"]),
        (["--mlir-print-ir-after-all", "--mlir-print-ir-after-failure"], []),
    ],
)
def test_dumps(opt, flags, titles):
    lines = opt("-cse", "-canonicalize", *flags).errors.splitlines()
    assert [line.split("Dump ")[1].split(" //")[0] for line in lines if "IR Dump" in line] == titles


def test_a_trace_tells_of_a_decline_and_invalid_ir_names_its_rule(with_plugin):
    plugin = """
@rule(canonical=True)
def mistyped(op: tf.Abs):
    return tf.Shape(op.x).typed(op.type.with_shape([1]))
@rule(canonical=True)
def invalid(op: tf.Abs):
    return tf.IsNan(op.x)
"""
    ended = with_plugin(plugin, "opt", "m.mlir", "-canonicalize", "--trace", "--mlir-print-ir-after-failure")
    assert "mine.mistyped: tf.Abs declined, since the users of tensor<2xf32> cannot take tensor<1xf32>" in ended.stderr
    assert "IR Dump After canonicalize Failed" in ended.stderr
    assert "error: after the rule 'mine.invalid' of the pass 'canonicalize', 'tf.IsNan' needs" in ended.stderr


def test_a_plugins_exception_shows_its_own_line(with_plugin):
    ended = with_plugin("@rule(canonical=True)\ndef divide(op: tf.Abs):\n    1 / 0", "opt", "m.mlir", "-canonicalize")
    assert ended.stderr.startswith("mine.py:5:1: error: a plug-in raised ZeroDivisionError in the pass 'canonicalize'")
    assert "    1 / 0" in ended.stderr and "m.mlir:4:8: note:" in ended.stderr and "internal" not in ended.stderr


def test_a_name_cannot_be_registered_twice():
    with pytest.raises(irtool.Error, match="there already is a pass 'cse'"):
        irtool.opt(irtool.parse(""))
        irtool.rewrite.register_pass("cse")(lambda root: None)
    with pytest.raises(irtool.Error, match=r"there already is an op 'tfl\.neg'"):

        class Neg(TensorOp, name="tfl.neg"):
            pass


def test_a_misspelled_trait_or_operand_is_an_error():
    with pytest.raises(TypeError, match="did you mean 'takes_refined_operands'"):

        class First(TensorOp, name="test.first"):
            takes_refined_operand = True

    with pytest.raises(TypeError, match="axis_numbers names 'axiss', which it lacks; did you mean 'axis'"):

        class Second(tfl.Unary, name="test.second"):
            axis: Value
            axis_numbers = "axiss"


def test_a_meaning_that_reads_data_runs_and_says_how_to_give_shapes(command):
    class Doubled(TensorOp, name="test.doubled"):
        x: Value

        def meaning(self, x):
            return x.data * 2

    text = TWICE.replace('"tf.Abs"(%2)', '"test.doubled"(%2)')
    assert next(iter(irtool.run(irtool.parse(text), {0: [1.0, -2.0]}).values())).tolist() == [2, 4]
    Path("m.mlir").write_text(text.replace("2xf32", "?xf32"))
    assert "derive(x.element, shape" in command("shapes", "m.mlir", "--why", "%3").output


def test_the_check_finds_a_wrong_rule_and_one_that_never_fires():
    @equation
    def overflows(x: Integer, y: Integer):
        return tf.Less(tf.Sub(x, y), 0), tf.Less(x, y)

    @equation
    def hides_infinity(x: Float):
        return tf.Sub(x, x), 0

    @equation
    def right(x: Integer, y: Integer):
        return tf.AddV2(x, tf.Neg(y)), tf.Sub(x, y)

    @rule(example=lambda x: tf.Neg(x))
    def idle(op: tf.Abs):
        return op.x

    assert check(Entry(overflows)).fault.startswith("changes a result")
    assert check(Entry(hides_infinity)).fault.startswith("changes a result")
    assert check(Entry(idle)).fault == "does not fire on its example 1"
    verdict = check(Entry(right))
    assert verdict.fault is None and verdict.checked > 5 and verdict.exhaustive == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda function, conv: setattr(conv, "strides", (1,)),
        lambda function, conv: setattr(conv.filter, "type", TensorType((3,), f32)),
        lambda function, conv: setattr(function.arguments[0], "type", TensorType((), i32)),
        lambda function, conv: conv.filter.erase(),
        lambda function, conv: conv.filter.move_before(function.body.entry.terminator),
        lambda function, conv: function.body.entry.terminator.erase(),
    ],
)
def test_verifying_again_sees_every_kind_of_edit(damage):
    module = irtool.load(Path(__file__).parent.parent / "examples/conv_bn_relu.mlir")
    snapshot = Snapshot(module)
    verify(module)
    assert snapshot.is_current()
    damage(module.walk(Func)[0], module.walk(tf.Conv2D)[0])
    assert not snapshot.is_current()
    with pytest.raises(irtool.Error):
        verify(module)
