import shlex
import time
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import Constant, TensorType, f32
from irtool.rewrite import apply_rules, passes, register_pass, rule
from irtool.testing.rules.catalogue import module_of


def network(blocks=40):
    """It has one Relu6, of a sum."""
    function = Func.declare("main", [TensorType((8, 16), f32)])
    x = function.arguments[0]
    for number in range(blocks):
        x = tf.AddV2(tf.Mul(x, [2 + (n + number) / 1e5 for n in range(16)]), tf.Neg(x))
        x = (tf.Relu6 if number == blocks // 3 else tf.Abs)(x)
    return module_of(function.returns(x))


def names(module):
    return [op.op_name for op in module.walk()[2:-1] if not isinstance(op, Constant)]


@pytest.fixture
def wrong_pass():
    @rule
    def unbound(op: tf.Relu6):
        return tf.Relu(op.x) if isinstance(op.x, tf.AddV2) else None

    register_pass("test-unbound")(lambda root: apply_rules(root, unbound))
    yield "test-unbound"
    del passes._passes["test-unbound"]


def test_a_network_comes_down_to_the_ops_at_fault_by_the_command_that_validation_prints(command, wrong_pass):
    Path("my net.mlir").write_text(irtool.to_text(network()))
    hint = command("opt", "my net.mlir", "--pass", wrong_pass, "--validate").errors.rpartition(": irtool ")[2]
    assert (
        command(*(word for word in shlex.split(hint) if not word.startswith("--load"))).errors == "160 ops -> 2 ops\n"
    )
    reduced = irtool.load("reduced.mlir")
    assert names(reduced) == ["tf.AddV2", "tf.Relu6"]
    assert {str(each.type) for each in reduced.walk(Func)[0].arguments} == {"tensor<1x1xf32>"}


def test_an_error_is_kept():
    module = network(6)
    module.walk(tf.Abs)[3].replace_uses(
        irtool.ir.insert_after(module.walk(tf.Abs)[3], tf.Lgamma(module.walk(tf.Neg)[0]))
    )
    text = irtool.to_text(module)
    reduced = irtool.reduce(module, passes=["tf-layout-assignment"], converts=True, error="Lgamma")
    assert names(reduced) == ["tf.Lgamma"] and irtool.to_text(module) == text


def test_weights_become_splats_and_needed_constants_stay():
    reduced = irtool.reduce(network(5), lambda each: any(isinstance(op.y, Constant) for op in each.walk(tf.Mul)))
    assert names(reduced) == ["tf.Mul"] and reduced.walk(tf.Const)[0].value.is_splat


def test_an_op_comes_out_of_its_loop_and_the_other_functions_go(samples):
    reduced = irtool.reduce(irtool.load("features.mlir"), lambda each: bool(each.walk(tfl.Add)))
    assert names(reduced) == ["tfl.add"] and len(reduced.walk(Func)) == 1


def test_a_model_stays_a_model(command):
    pytest.importorskip("ai_edge_litert")
    assert command("convert", "residual.mlir", "-o", "model.tflite").status == 0
    test = "case {} in *.tflite) grep -q branch {};; *) false;; esac"
    assert command("reduce", "model.tflite", "--test", test, "-o", "small.tflite").status == 0
    assert len(names(irtool.load("small.tflite"))) <= 1


def test_an_interruption_keeps_the_best_so_far(tmp_path):
    def test(candidate):
        if len(names(candidate)) < 40:
            raise KeyboardInterrupt
        return bool(candidate.walk(tf.Relu6))

    with pytest.raises(KeyboardInterrupt):
        irtool.reduce(network(), lambda each: bool(each.walk(tf.Relu6)) and test(each), output=tmp_path / "out.mlir")
    assert 40 <= len(names(irtool.load(tmp_path / "out.mlir"))) < 160


@pytest.mark.parametrize("test", ["sleep 60 # {}", lambda each: [time.sleep(0.01) for _ in range(6000)]])
def test_a_test_that_hangs_has_not_shown_the_fault(test):
    with pytest.raises(irtool.Error, match="does not show the fault"):
        irtool.reduce(network(1), test, timeout=0.05)


def test_the_printed_command_repeats_the_flags_that_the_fault_may_need(command, wrong_pass):
    Path("net.mlir").write_text(irtool.to_text(network(1)).replace("8x16", "?x16"))
    np.save("x.npy", np.full((1, 3, 16), 9, np.float32))
    flags = "--input=0=3x16", "--sample=0=x.npy", "--function=main"
    hint = command("opt", "net.mlir", *flags, "--pass", wrong_pass, "--validate").errors.rpartition(": irtool ")[2]
    words = [word for word in shlex.split(hint) if not word.startswith("--load")]
    assert set(flags) < set(words) and command(*words).errors == "4 ops -> 2 ops\n"


def test_an_output_that_cannot_be_written_is_found_before_any_test(tmp_path):
    with pytest.raises(FileNotFoundError):
        irtool.reduce(network(1), lambda module: pytest.fail("it was tested"), output=tmp_path / "absent/out.mlir")
