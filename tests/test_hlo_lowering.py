"""stablehlo programs keep their results as tf ops, and as a .tflite file that LiteRT runs."""

import json

import numpy as np
import pytest

import irtool
from irtool.analysis.interpreter import interpret
from irtool.dialects import hlo
from irtool.dialects.func import Func
from irtool.targets import litert
from tests import hlo_programs
from tests.hlo_programs import programs

FAMILIES = """
    convolution pool average running_total any_window pool_gradient reduction any_reduction extreme product
    grouped_attention triangular_solve pad movement lookup gather any_scatter dynamic_slices sort sort_by_two_keys
    batch_norm standardization bits function
"""


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("family", FAMILIES.split())
def test_legalization_keeps_results(family, dynamic):
    lowered = 0
    for module, inputs, expected in programs(getattr(hlo_programs, family), 8, dynamic):
        irtool.opt(module, "tf-legalize-hlo")
        (result,) = interpret(module.walk(Func)[0], inputs)
        np.testing.assert_allclose(result.data, expected, 1e-5, 1e-5, strict=True)
        lowered += all(litert.runs(op) for op in module.walk(hlo.HloOp) if not op.ancestor(hlo.AppliesBody))
    assert lowered >= 3


def test_an_integer_divided_by_zero_gives_what_xla_does():
    module = irtool.parse("""
    func.func @main(%x: tensor<2xi32>, %y: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
      %0 = stablehlo.divide %x, %y : tensor<2xi32>
      %1 = stablehlo.remainder %x, %y : tensor<2xi32>
      return %0, %1 : tensor<2xi32>, tensor<2xi32>
    }""")
    irtool.opt(module, "tf-legalize-hlo")
    results = irtool.run(module, {0: np.array([7, -7], np.int32), 1: np.array([0, 2], np.int32)})
    assert [each.tolist() for each in results.values()] == [[-1, -3], [7, -1]]


def network(rng):
    """As PyTorch's exporter would write a small classifier: channels first, with a composite for its activation."""

    def weights(*shape, low=-1):
        return f"dense<{rng.uniform(low, 1, shape).round(3).tolist()}> : tensor<{'x'.join(map(str, shape))}xf32>"

    return f"""
    !image = tensor<2x4x8x8xf32>
    !channels = tensor<4xf32>
    !scores = tensor<2x5xf32>
    !f = tensor<f32>
    func.func @main(%x: tensor<2x3x8x8xf32>) -> !scores {{
      %kernel = stablehlo.constant {weights(4, 3, 3, 3)}
      %depthwise = stablehlo.constant {weights(4, 1, 3, 3)}
      %scale = stablehlo.constant {weights(4)}
      %offset = stablehlo.constant {weights(4)}
      %variance = stablehlo.constant {weights(4, low=0)}
      %dense = stablehlo.constant {weights(4, 5)}
      %zero = stablehlo.constant dense<0.0> : !f
      %least = stablehlo.constant dense<0xFF800000> : !f
      %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
        window = {{pad = [[1, 1], [1, 1]]}} {{batch_group_count = 1, feature_group_count = 1}}
        : (tensor<2x3x8x8xf32>, tensor<4x3x3x3xf32>) -> !image
      %1 = "stablehlo.batch_norm_inference"(%0, %scale, %offset, %scale, %variance)
        {{epsilon = 0.01 : f32, feature_index = 1}} : (!image, !channels, !channels, !channels, !channels) -> !image
      %zeros = stablehlo.broadcast_in_dim %zero, dims = [] : (!f) -> !image
      %2 = stablehlo.maximum %1, %zeros : !image
      %3 = stablehlo.convolution(%2, %depthwise) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
        window = {{pad = [[1, 1], [1, 1]]}} {{batch_group_count = 1, feature_group_count = 4}}
        : (!image, tensor<4x1x3x3xf32>) -> !image
      %4 = stablehlo.composite "aten.hardswish.default" %3 {{decomposition = @hard_swish}} : (!image) -> !image
      %5 = "stablehlo.reduce_window"(%4, %least) ({{
      ^bb0(%a: !f, %b: !f):
        %larger = stablehlo.maximum %a, %b : !f
        stablehlo.return %larger : !f
      }}) {{window_dimensions = array<i64: 1, 1, 2, 2>, window_strides = array<i64: 1, 1, 2, 2>}}
        : (!image, !f) -> tensor<2x4x4x4xf32>
      %6 = stablehlo.reduce(%5 init: %zero) applies stablehlo.add across dimensions = [2, 3]
        : (tensor<2x4x4x4xf32>, !f) -> tensor<2x4xf32>
      %7 = stablehlo.dot_general %6, %dense, contracting_dims = [1] x [0]
        : (tensor<2x4xf32>, tensor<4x5xf32>) -> !scores
      return %7 : !scores
    }}
    func.func private @hard_swish(%x: !image) -> !image {{
      %zero = stablehlo.constant dense<0.0> : !image
      %three = stablehlo.constant dense<3.0> : !image
      %six = stablehlo.constant dense<6.0> : !image
      %0 = stablehlo.add %x, %three : !image
      %1 = stablehlo.clamp %zero, %0, %six : !image
      %2 = stablehlo.multiply %x, %1 : !image
      %3 = stablehlo.divide %2, %six : !image
      return %3 : !image
    }}"""


def test_litert_runs_a_converted_network(tmp_path):
    runtime = pytest.importorskip("ai_edge_litert.interpreter")
    rng = np.random.default_rng(0)
    module, image = irtool.parse(network(rng)), rng.standard_normal((2, 3, 8, 8), np.float32)
    (expected,) = irtool.run(module, {0: image}).values()
    irtool.convert(module, path := tmp_path / "network.tflite")
    assert not module.walk(hlo.HloOp)
    interpreter = runtime.Interpreter(str(path))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
    interpreter.invoke()
    np.testing.assert_allclose(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), expected, 1e-4)


def test_a_run_follows_the_marks_that_a_conversion_does():
    def mark(is_input):
        label = {
            "name": "aten.gelu.default",
            "pos": 0,
            "id": "a",
            "is_input": is_input,
            "attr": {"approximate": "tanh"},
        }
        return f"{{backend_config = {json.dumps(json.dumps(label))}}} : (tensor<1xf32>) -> tensor<1xf32>"

    module = irtool.parse(f"""
    func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {{
      %0 = stablehlo.custom_call @mark_tensor(%x) {mark(True)}
      %1 = stablehlo.abs %0 : tensor<1xf32>
      %2 = stablehlo.custom_call @mark_tensor(%1) {mark(False)}
      return %2 : tensor<1xf32>
    }}""")
    (result,) = irtool.run(module, {0: [-2.0]}).values()
    np.testing.assert_allclose(result, [-0.0454023], 1e-5)
    assert "stablehlo.abs" in irtool.to_text(module)
