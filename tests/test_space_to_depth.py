"""Regrouping keeps a convolution and its filter's gradient, for any stride, filter size and padding."""

import random

import numpy as np
import pytest

import irtool


def cluster(rng):
    block = rng.randint(2, 4)
    image = [rng.randint(1, 2), block * rng.randint(2, 4), block * rng.randint(2, 4), rng.randint(1, 3)]
    sizes = [rng.randint(1, 4), rng.randint(1, 4), image[3], 2]
    edges, explicit = ([[0, 0], *(rng.choices(range(4), k=2) for _ in "HW"), [0, 0]] for _ in range(2))
    padding = rng.choice(['"SAME"', '"VALID"', f'"EXPLICIT", explicit_paddings = {np.ravel(explicit).tolist()}'])
    window = f"{{padding = {padding}, strides = [1, {block}, {block}, 1]}}"
    x, w = (f"tensor<{'x'.join(map(str, shape))}x{element}>" for shape, element in ((image, "f16"), (sizes, "f32")))
    half, single = "tensor<*xf16>", "tensor<*xf32>"
    return f"""func.func @main(%x: {x}, %w: {w}) -> ({single}, {w}) {{
      %0:2 = "tf_device.cluster_func"(%x, %w) {{func = @step}} : ({x}, {w}) -> ({single}, {w})
      return %0#0, %0#1 : {single}, {w}
    }}
    func.func private @step(%x: {x}, %w: {w}) -> ({single}, {w}) {{
      %edges = "tf.Const"() {{value = dense<{edges}> : tensor<4x2xi32>}} : () -> tensor<4x2xi32>
      %sizes = "tf.Const"() {{value = dense<{sizes}> : tensor<4xi32>}} : () -> tensor<4xi32>
      %0 = "tf.Pad"(%x, %edges) : ({x}, tensor<4x2xi32>) -> {half}
      %1 = "tf.Cast"(%0) : ({half}) -> {single}
      %2 = "tf.Conv2D"(%1, %w) {window} : ({single}, {w}) -> {single}
      %3 = "tf.Conv2DBackpropFilter"(%1, %sizes, %2) {window} : ({single}, tensor<4xi32>, {single}) -> {w}
      return %2, %3 : {single}, {w}
    }}"""


@pytest.mark.parametrize("seed", range(40))
def test_results_are_kept(seed):
    module = irtool.parse(cluster(random.Random(seed)))
    before = irtool.run(module)
    irtool.opt(module, "tf-tpu-space-to-depth-pass")
    text = irtool.to_text(module)
    assert text.count("strides = [1, 1, 1, 1]") == 2
    for name, array in irtool.run(irtool.parse(text)).items():
        np.testing.assert_allclose(array, before[name], atol=1e-4 * abs(before[name]).max())
