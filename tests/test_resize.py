"""A network whose batch of 1 is baked into its constants treats each sample of a larger batch as it did alone."""

import numpy as np
import pytest

import irtool

RNG = np.random.default_rng(0)


def weights(*shape):
    type = f"tensor<{'x'.join(map(str, shape))}xf32>"
    return f"arith.constant dense<{RNG.normal(size=shape).round(2).tolist()}> : {type}"


NETWORK = f"""func.func @main(%x: tensor<1x32xf32>) -> tensor<1x3xf32> {{
  %none = "tfl.no_value"() {{value}} : () -> none
  %image_sizes = arith.constant dense<[1, 4, 4, 2]> : tensor<4xi32>
  %image = "tfl.reshape"(%x, %image_sizes) : (tensor<1x32xf32>, tensor<4xi32>) -> tensor<1x4x4x2xf32>
  %filter = {weights(3, 3, 3, 2)}
  %conv = "tfl.conv_2d"(%image, %filter, %none) {{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32,
    fused_activation_function = "RELU", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32}}
    : (tensor<1x4x4x2xf32>, tensor<3x3x3x2xf32>, none) -> tensor<1x2x2x3xf32>
  %row_sizes = arith.constant dense<[4, 3]> : tensor<2xi32>
  %rows = "tfl.reshape"(%conv, %row_sizes) : (tensor<1x2x2x3xf32>, tensor<2xi32>) -> tensor<4x3xf32>
  %shares = "tfl.softmax"(%rows) {{beta = 1.0 : f32}} : (tensor<4x3xf32>) -> tensor<4x3xf32>
  %flat_sizes = arith.constant dense<[1, 12]> : tensor<2xi32>
  %flat = "tfl.reshape"(%shares, %flat_sizes) : (tensor<4x3xf32>, tensor<2xi32>) -> tensor<1x12xf32>
  %token = {weights(1, 2)}
  %joined = "tfl.concatenation"(%token, %flat) {{axis = 1 : i32, fused_activation_function = "NONE"}}
    : (tensor<1x2xf32>, tensor<1x12xf32>) -> tensor<1x14xf32>
  %dense = {weights(3, 14)}
  %scores = "tfl.fully_connected"(%joined, %dense, %none) {{fused_activation_function = "NONE",
    keep_num_dims = false, weights_format = "DEFAULT"}} : (tensor<1x14xf32>, tensor<3x14xf32>, none) -> tensor<1x3xf32>
  return %scores : tensor<1x3xf32>
}}"""


def scores(module, x):
    (result,) = irtool.run(module, {0: x}).values()
    return result


@pytest.mark.parametrize("batch", ["4", "?"])
def test_a_batch_of_four_equals_four_single_runs(batch):
    single, resized = irtool.parse(NETWORK), irtool.parse(NETWORK)
    irtool.opt(resized, f"resize-inputs=inputs=0={batch}x32")
    text = irtool.to_text(resized)
    assert f"(%arg0: tensor<{batch}x32xf32>) -> tensor<{batch}x3xf32>" in text
    samples = np.random.default_rng(1).normal(size=(4, 1, 32)).astype(np.float32)
    alone = np.concatenate([scores(single, sample) for sample in samples])
    assert np.ptp(alone, axis=0).min() > 0.1
    np.testing.assert_allclose(scores(irtool.parse(text), samples[:, 0]), alone, atol=1e-5)


def test_a_refusal_names_the_op_and_changes_nothing():
    module = irtool.parse(NETWORK)
    before = irtool.to_text(module)
    with pytest.raises(irtool.Error, match=r"'tfl\.reshape' prevents resizing"):
        irtool.opt(module, "resize-inputs=inputs=0=1x50")
    assert irtool.to_text(module) == before
