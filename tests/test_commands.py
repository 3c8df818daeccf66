"""The command line's contract: its statuses, its errors and its care for files."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from irtool.dialects import arith, tfl
from irtool.ir import i32
from irtool.rewrite import apply_rules, passes, register_pass, rule

IRTOOL = [sys.executable, "-m", "irtool"]


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ("opt absent.mlir", 1, "absent.mlir: error: No such file"),
        ("opt .", 1, "this folder is no SavedModel"),
        ("opt residual.mlir -o absent/out.mlir", 1, "absent/out.mlir: error: No such file"),
        ("opt residual.mlir -canonicalise", 2, "did you mean 'canonicalize'?"),
        ("opt residual.mlir -tfl-optimize=enable-canonicalisation=false", 2, "did you mean 'enable-canonicalization'?"),
        ("opt residual.mlir -tfl-optimize=enable-canonicalization=maybe", 2, "takes true|false"),
        ("opt residual.mlir --pass-pipeline=builtin.module(cse", 2, "does not close"),
        ("opt residual.mlir -o out.pb", 2, "must end in .mlir or .tflite"),
        ("run residual.mlir --function mian", 1, "main"),
        ("run residual.mlir --input 0=1x5x5x2", 1, "cannot have the shape [1, 5, 5, 2]"),
        ("run residual.mlir --input 0=residual.mlir", 1, ".npy"),
        ("run features.mlir", 1, "'tfl.custom' has no meaning"),
        ("shape", 2, "did you mean 'shapes'?"),
    ],
)
def test_errors(command, arguments, status, complaint):
    ended = command(*arguments.split())
    assert (ended.status, ended.output) == (status, "")
    assert complaint in ended.errors


def test_every_pass_is_listed_with_its_help(command):
    listing = command("passes").output
    for name in passes.pass_names():
        assert name in listing
        assert passes.find_pass(name).help


def test_dumps_and_times_go_to_standard_error(command):
    ended = command("opt", "residual.mlir", "-cse", "--mlir-print-ir-after-all", "--mlir-timing")
    assert "IR Dump After cse" in ended.errors
    assert " s  cse" in ended.errors
    assert ended.output == command("opt", "residual.mlir", "--pass", "cse").output


def test_a_failed_part_of_a_split_file_is_empty_and_has_its_line(command, samples):
    (samples / "parts.mlir").write_text("module {}\n// -----\n%0 = oops\n// -----\nmodule {}\n")
    ended = command("opt", "parts.mlir", "--split-input-file")
    assert ended.status == 1
    assert [bool(part) for part in ended.output.split("// -----\n")] == [True, False, True]
    assert ended.errors.startswith("parts.mlir:3:6: error:")


def test_run_saves_results_and_intermediate_values(command, samples):
    np.save("x.npy", np.ones((3, 4, 4, 2), np.float32))
    ended = command("run", "residual.mlir", "--input", "image=x.npy", "--save", "stem", "-o", "out.npz")
    assert ended.output.startswith("scores: float32[3, 2]")
    with np.load("out.npz") as saved:
        assert list(saved) == ["scores", "stem"]
        np.testing.assert_allclose(saved["stem"][0, 0, 0], [0, 2.05])


@rule
def wrong_for_large_numbers(op: tfl.Tanh):
    return op.operands[0]


@rule
def out_of_range(op: tfl.Tanh):
    return tfl.Gather(op.operands[0], arith.constant([9, 9], i32), axis=3)


@rule
def ill_typed(op: tfl.Tanh):
    return tfl.Gather(op.operands[0], op.operands[0], axis=0).typed(op.type, op.type).results[0]


@rule
def crashing(op: tfl.Tanh):
    return {}["absent"]


@pytest.fixture(autouse=True)
def faulty_pass():
    @register_pass("test-apply")
    def apply_one(root, *, name: str = ""):
        """Apply one of the rules above."""
        apply_rules(root, globals()[name])

    yield
    del passes._passes["test-apply"]


def test_validation_names_a_wrong_rule_its_op_and_the_error(command):
    ended = command("opt", "residual.mlir", "-cse", "-test-apply=name=wrong_for_large_numbers", "--validate")
    assert (ended.status, ended.output) == (1, "")
    assert ended.errors.startswith("residual.mlir:8:15: error: the pass 'test-apply' changes what @main computes")
    assert "by the rule 'test_commands.wrong_for_large_numbers' on 'tfl.tanh': result 0 is" in ended.errors


def test_validation_fails_if_a_function_ran_only_before_the_pass(command):
    ended = command("opt", "residual.mlir", "-test-apply=name=out_of_range", "--validate")
    assert ended.status == 1
    assert "by the rule 'test_commands.out_of_range' on 'tfl.tanh': it no longer runs" in ended.errors


def test_a_pass_that_leaves_an_invalid_op_is_named(command):
    ended = command("opt", "residual.mlir", "-canonicalize", "-test-apply=name=ill_typed")
    assert (ended.status, ended.output) == (1, "")
    assert (
        "8:15: error: after the rule 'test_commands.ill_typed' of the pass 'test-apply', 'tfl.gather'" in ended.errors
    )


def test_validation_counts_only_what_it_checked(command):
    ended = command("opt", "features.mlir", "-cse", "--validate")
    assert ended.status == 0
    assert "no pass changed a function, so there was nothing to validate" in ended.errors


def test_an_internal_error_names_the_pass_and_the_op_and_spares_the_output(command, samples, monkeypatch):
    monkeypatch.setattr("irtool.ir.crashes.is_plugin", lambda module: False)
    (samples / "out.mlir").write_text("precious")
    ended = command("opt", "residual.mlir", "-test-apply=name=crashing", "-o", "out.mlir")
    assert ended.status == 1
    assert "residual.mlir:8:15: error: internal error in the pass 'test-apply', at 'tfl.tanh'" in ended.errors
    assert (samples / "out.mlir").read_text() == "precious"


def test_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*IRTOOL, "opt"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"module {}")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly(tmp_path):
    (plugin := tmp_path / "announce.py").write_text("import time\nprint('started', flush=True)\ntime.sleep(600)")
    with subprocess.Popen(
        [*IRTOOL, "opt", "--load", plugin],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background ignores it
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_faulty_plugin_is_reported_at_its_line(command, samples):
    (samples / "plugin.py").write_text("import math\nmath.sqrt(-1)\n")
    ended = command("opt", "residual.mlir", "--load", "plugin.py")
    assert ended.status == 1
    assert ended.errors.startswith("plugin.py:2:1: error: ValueError")


def test_an_installed_plugin_needs_no_flag(tmp_path):
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info" / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (tmp_path / "extra-1.dist-info" / "entry_points.txt").write_text("[irtool.plugins]\nextra = extra\n")
    (tmp_path / "extra.py").write_text(
        "from irtool.rewrite import register_pass\n"
        "@register_pass('stamp')\n"
        "def stamp(root): root.attributes['my.stamp'] = True\n"
    )
    ended = subprocess.run([*IRTOOL, "opt", "-stamp"], input=b"module {}", capture_output=True, cwd=tmp_path)
    assert ended.stdout.startswith(b"module attributes {my.stamp = true}")


def test_an_internal_error_fails_only_its_part_of_a_split_file(command, samples, monkeypatch):
    monkeypatch.setattr(tfl.Tanh, "verifiers", (crashing,))
    monkeypatch.setattr("irtool.ir.crashes.is_plugin", lambda module: False)
    (samples / "parts.mlir").write_text((samples / "residual.mlir").read_text() + "// -----\nmodule {}")
    ended = command("opt", "parts.mlir", "--split-input-file")
    assert "parts.mlir:8:15: error: internal error" in ended.errors
    assert (ended.status, ended.output) == (1, "// -----\nmodule {\n}\n\n")


def test_numpy_is_imported_only_to_compute():
    program = b"""func.func @f(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      %c = arith.constant dense<2.0> : tensor<2xf32>
      %y = "tf.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %z = "tfl.exp"(%y) : (tensor<2xf32>) -> tensor<2xf32>
      return %z, %c : tensor<2xf32>, tensor<2xf32>
    }"""
    without = "import sys; sys.modules['numpy'] = None; from irtool.cli import main; main()"
    ended = subprocess.run([sys.executable, "-c", without, "opt", "-canonicalize"], input=program, capture_output=True)
    assert b"dense<2.000000e+00>" in ended.stdout


@pytest.mark.parametrize("name", ["out.pb", "out.onnx", "out.tmp.json", "out.tmp.mlirbc", "out.tmpl"])
def test_a_format_that_irtool_cannot_write_is_refused(command, samples, name):
    ended = command("convert", "residual.mlir", "-o", name)
    assert (ended.status, (samples / name).exists()) == (2, False)
    assert "must end in .mlir or .tflite" in ended.errors


@pytest.mark.parametrize("name", ["a.mlir.tmp", "a.mlir.tmp2", "a.mlir.tmp-b", "a.mlir.tmp.out", "a.mlir.tmp.1"])
def test_a_scratch_file_of_lit_gets_text(command, samples, name):
    assert command("opt", "residual.mlir", "-o", name).status == 0
    assert (samples / name).read_text().startswith("module")
