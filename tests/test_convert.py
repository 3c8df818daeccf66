import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.analysis.equivalence import record_trials
from irtool.dialects.func import Func
from irtool.ir import clone

LOWER = Path(__file__).parent / "lit" / "lower"
BEYOND_TFLITE = {"members_of_two_shapes"}
PROGRAMS = [
    (file, name)
    for file in ("pipeline", "control_flow", "decompose_tf", "tensor_lists")
    for name in re.findall(r"func\.func @(\w+)", (LOWER / f"{file}.mlir").read_text())
    if name not in BEYOND_TFLITE
]


@cache
def programs_in(file):
    return irtool.load(LOWER / f"{file}.mlir")


def program(file, name):
    """A module whose only public function is `name`, and that function."""
    module = clone(programs_in(file))
    for function in module.walk(Func):
        if function.is_public and function.sym_name != name:
            function.erase()
    return module, module.symbols()[name]


@pytest.mark.parametrize(("file", "name"), PROGRAMS)
def test_litert_computes_what_the_tf_ops_mean(file, name, litert, tmp_path):
    module, function = program(file, name)
    trials = [trial for trial in record_trials(function) if trial.inputs.floats in ("ordinary", "fractional")]
    irtool.convert(module, tmp_path / "model.tflite")
    for trial in trials:
        results = litert(tmp_path / "model.tflite", *(np.array(each.data) for each in trial.arguments))
        for actual, expected in zip(results, trial.results, strict=True):
            np.testing.assert_allclose(actual, expected.data, rtol=1e-4, atol=1e-5, strict=True)


def test_each_case_and_the_default(litert, tmp_path):
    irtool.convert(program("control_flow", "three_cases")[0], tmp_path / "model.tflite")
    x = np.float32([0.5])
    results = [litert(tmp_path / "model.tflite", np.array(n, np.int32), x)[0] for n in range(5)]
    np.testing.assert_allclose(results, [x, np.sin(x), np.cos(x), x, x], rtol=1e-6)


def test_fixed_sizes_remove_the_shape_arithmetic(command):
    irtool.save(program("pipeline", "causal_attention")[0], "model.mlir")
    ended = command("convert", "model.mlir", "-o", "model.tflite", "--input", "0=1x5x2", "--validate")
    assert ended.status == 0
    assert re.fullmatch(r"model\.tflite: 10 ops, .*B -> 4 ops, .*B\n", ended.output)
    assert "validated 1 function" in ended.errors
    assert "?" not in irtool.to_text(irtool.load("model.tflite"))


def test_every_op_that_is_left_is_listed_and_nothing_is_written(command):
    Path("model.mlir").write_text("""\
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Lgamma"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Exp"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.Digamma"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
""")
    Path("model.tflite").write_text("the old model")
    ended = command("convert", "model.mlir", "-o", "model.tflite")
    assert ended.status == 1
    assert re.findall(r"model\.mlir:(\d):8: error: '(.*)' has no", ended.errors) == [
        ("2", "tf.Lgamma"),
        ("4", "tf.Digamma"),
    ]
    assert Path("model.tflite").read_text() == "the old model"
