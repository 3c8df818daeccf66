"""What --validate checks, counts and refuses."""

import numpy as np
import pytest

import irtool
from irtool.dialects import tfl
from irtool.ir import collect_diagnostics

T = "tensor<4xf32>"
TWICE_NEGATED = f"""func.func @main(%x: {T}) -> {T} {{
  %0 = "tf.Neg"(%x) : ({T}) -> {T}
  %1 = "tf.Neg"(%0) : ({T}) -> {T}
  %2 = "tf.Tanh"(%1) : ({T}) -> {T}
  return %2 : {T}
}}"""
NEVER_RUNS = f"""func.func @beyond(%x: {T}) -> tensor<f32> {{
  %at = "tf.Const"() {{value = dense<9> : tensor<i32>}} : () -> tensor<i32>
  %0 = "tf.Gather"(%x, %at) : ({T}, tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}}"""
S = "tensor<i32>"
DOUBLES_UNTIL_TEN = f"""func.func @main(%x: {S}) -> {S} {{
  %r = tf_executor.graph {{
    %next:3 = tf_executor.NextIteration.Source : {S}
    %in:2 = tf_executor.Enter %x frame "loop" : {S}
    %ten:2 = tf_executor.island wraps "tf.Const"() {{value = dense<10> : {S}}} : () -> {S}
    %limit:2 = tf_executor.Enter %ten#0 frame "loop" constant : {S}
    %n:3 = tf_executor.Merge %in#0, %next#0 : {S}
    %less:2 = tf_executor.island wraps "tf.Less"(%n#0, %limit#0) : ({S}, {S}) -> tensor<i1>
    %go:2 = tf_executor.LoopCond %less#0 : tensor<i1>
    %way:3 = tf_executor.Switch %n#0, %go#0 : {S}
    %out:2 = tf_executor.Exit %way#0 : {S}
    %twice:2 = tf_executor.island wraps "tf.AddV2"(%way#1, %way#1) : ({S}, {S}) -> {S}
    tf_executor.NextIteration.Sink [%next#1] %twice#0 : {S}
    tf_executor.fetch %out#0 : {S}
  }}
  return %r : {S}
}}"""


def remarks(text, *passes, **options):
    with collect_diagnostics() as found:
        irtool.opt(irtool.parse(text), *passes, validate=True, **options)
    return [each.message for each in found]


def test_only_changed_functions_are_run_and_counted():
    assert remarks(f"{TWICE_NEGATED}\n{NEVER_RUNS}", "tf-remove-identity") == [
        "no pass changed a function, so there was nothing to validate"
    ]
    assert remarks(TWICE_NEGATED, "canonicalize") == ["validated 1 function"]


def test_open_sizes_are_found_from_what_the_function_requires():
    x = "tensor<?x?xf32>"
    text = f"""func.func @main(%x: {x}) -> tensor<851xf32> {{
      %sizes = "tf.Const"() {{value = dense<851> : tensor<1xi32>}} : () -> tensor<1xi32>
      %0 = "tf.Identity"(%x) : ({x}) -> {x}
      %1 = "tf.Reshape"(%0, %sizes) : ({x}, tensor<1xi32>) -> tensor<851xf32>
      return %1 : tensor<851xf32>
    }}"""
    assert remarks(text, "tf-remove-identity") == ["validated 1 function"]


def test_a_changed_function_that_never_runs_fails():
    with pytest.raises(irtool.Error, match=r"could not validate .* @beyond: .*'tf\.Gather'"):
        remarks(NEVER_RUNS, "canonicalize")


@pytest.mark.parametrize(
    ("samples", "complaint"),
    [(np.ones((3, 5), "f"), r"samples have the shape \[3, 5\]"), (np.ones((3, 4)), "takes float32, not float64")],
)
def test_samples_must_fit(samples, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        remarks(TWICE_NEGATED, "canonicalize", samples={0: samples})


def test_a_loop_of_switch_and_merge_nodes_runs():
    (result,) = irtool.run(irtool.parse(DOUBLES_UNTIL_TEN), {0: 3}).values()
    assert result == 12
    assert remarks(DOUBLES_UNTIL_TEN, "tf-functionalize-control-flow") == ["validated 1 function"]


def test_a_model_that_litert_computes_otherwise_is_not_written(litert, tmp_path, monkeypatch):
    module, path = irtool.parse(TWICE_NEGATED), tmp_path / "model.tflite"
    with collect_diagnostics() as found:
        irtool.convert(module, path, validate=True, samples={0: np.ones((2, 4), "f")})
    assert "LiteRT agrees" in found[-1].message
    path.write_bytes(b"precious")
    monkeypatch.setattr(tfl.Tanh, "meaning", lambda self, x: x)
    with pytest.raises(irtool.Error, match="LiteRT, on its default delegate, computes @main otherwise"):
        irtool.convert(module, path, validate=True)
    assert path.read_bytes() == b"precious"
