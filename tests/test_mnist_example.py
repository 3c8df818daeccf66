import sys
from pathlib import Path

import numpy as np
import pytest
from test_composites import agree

import irtool

sys.path.append(str(Path(__file__).parent.parent / "examples"))
import mnist
from mnist_ops import conv_2d, fully_connected, max_pool

ACTIVATIONS = {"": lambda x: x, "RELU": lambda x: x.clip(0), "RELU6": lambda x: x.clip(0, 6), "TANH": np.tanh}


def random_arrays(*shapes):
    rng = np.random.default_rng(1)
    return [rng.normal(0, 2, shape).astype(np.float32) for shape in shapes]


def windows(image, height, width):
    return np.lib.stride_tricks.sliding_window_view(image, (height, width), axis=(1, 2))


@pytest.mark.parametrize("act", ACTIVATIONS)
def test_convolution(act):
    image, filter, bias = random_arrays((2, 7, 8, 3), (3, 2, 3, 4), (4,))
    [result] = agree(conv_2d, image, filter, bias, stride_w=2, stride_h=1, padding="VALID", act=act)
    expected = np.einsum("bhwcij,ijco->bhwo", windows(image, 3, 2)[:, :, ::2], filter) + bias
    np.testing.assert_allclose(result, ACTIVATIONS[act](expected), atol=1e-4)
    agree(conv_2d, image, filter, bias, stride_w=1, stride_h=1, dilation_h=2, padding="SAME", act=act)


@pytest.mark.parametrize("act", ACTIVATIONS)
def test_fully_connected(act):
    x, filter, bias = random_arrays((5, 6), (4, 6), (4,))
    [result] = agree(fully_connected, x, filter, bias, act=act)
    np.testing.assert_allclose(result, ACTIVATIONS[act](x @ filter.T + bias), atol=1e-4)


def test_max_pool():
    [image] = random_arrays((2, 7, 8, 3))
    sizes = {"stride_w": 3, "stride_h": 2, "filter_width": 2, "filter_height": 3}
    [result] = agree(max_pool, image, padding="VALID", **sizes)
    np.testing.assert_array_equal(result, windows(image, 3, 2)[:, ::2, ::3].max(axis=(4, 5)))
    assert agree(max_pool, image, padding="SAME", **sizes)[0].shape == (2, 4, 3, 3)


def test_litert_gives_the_result_of_the_python_bodies(tmp_path):
    pytest.importorskip("ai_edge_litert")
    expected, *others = mnist.run_each_way(tmp_path).values()
    assert expected.std() > 0.05
    for logits in others:
        np.testing.assert_allclose(logits, expected, atol=1e-5)
    text = irtool.to_text(irtool.load(tmp_path / "mnist.tflite"))
    assert text.count('fused_activation_function = "RELU"') == 3
