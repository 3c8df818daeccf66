"""Build an MNIST network of composite ops, convert it to TFLite, and run it each way.

    python examples/mnist.py OUTPUT_FOLDER

The weights are seeded random numbers: the network shows the tools, and does not tell digits apart.
"""

import sys
from pathlib import Path

import numpy as np
from mnist_ops import conv_2d, fully_connected, max_pool

import irtool

SHAPES = {"conv1": (5, 5, 1, 8), "conv2": (5, 5, 8, 16), "hidden": (32, 784), "logits": (10, 32)}
CONVOLUTION = '{stride_w = 1, stride_h = 1, padding = "SAME", act = "RELU"}'
POOL = '{stride_w = 2, stride_h = 2, filter_width = 2, filter_height = 2, padding = "SAME"}'
LAYERS = f"""
  %0 = "tf.NewConv2D"(%image, %conv1, %conv1_bias) {CONVOLUTION}
    : (tensor<1x28x28x1xf32>, tensor<5x5x1x8xf32>, tensor<8xf32>) -> tensor<1x28x28x8xf32>
  %1 = "tf.NewMaxPool"(%0) {POOL}
    : (tensor<1x28x28x8xf32>) -> tensor<1x14x14x8xf32>
  %2 = "tf.NewConv2D"(%1, %conv2, %conv2_bias) {CONVOLUTION}
    : (tensor<1x14x14x8xf32>, tensor<5x5x8x16xf32>, tensor<16xf32>) -> tensor<1x14x14x16xf32>
  %3 = "tf.NewMaxPool"(%2) {POOL}
    : (tensor<1x14x14x16xf32>) -> tensor<1x7x7x16xf32>
  %flat = "tf.Const"() {{value = dense<[-1, 784]> : tensor<2xi32>}} : () -> tensor<2xi32>
  %4 = "tf.Reshape"(%3, %flat) : (tensor<1x7x7x16xf32>, tensor<2xi32>) -> tensor<1x784xf32>
  %5 = "tf.NewFullyConnected"(%4, %hidden, %hidden_bias) {{act = "RELU"}}
    : (tensor<1x784xf32>, tensor<32x784xf32>, tensor<32xf32>) -> tensor<1x32xf32>
  %6 = "tf.NewFullyConnected"(%5, %logits, %logits_bias)
    : (tensor<1x32xf32>, tensor<10x32xf32>, tensor<10xf32>) -> tensor<1x10xf32>
  return %6 : tensor<1x10xf32>
"""


def random_weights(rng):
    biases = {f"{name}_bias": shape[-1:] if len(shape) == 4 else shape[:1] for name, shape in SHAPES.items()}
    return {name: rng.normal(0, 0.1, shape).astype(np.float32) for name, shape in (SHAPES | biases).items()}


def network_text(weights):
    lines = ["func.func @main(%image: tensor<1x28x28x1xf32>) -> tensor<1x10xf32> {"]
    for name, array in weights.items():
        type = f"tensor<{'x'.join(map(str, array.shape))}xf32>"
        lines.append(f'  %{name} = "tf.Const"() {{value = dense<"0x{array.tobytes().hex()}"> : {type}}} : () -> {type}')
    return "\n".join(lines) + LAYERS + "}\n"


def in_python(weights, image):
    """The same network, by the composites' Python bodies."""
    x = image
    for name in ("conv1", "conv2"):
        x = conv_2d(x, weights[name], weights[f"{name}_bias"], stride_w=1, stride_h=1, padding="SAME", act="RELU")
        x = max_pool(x, stride_w=2, stride_h=2, filter_width=2, filter_height=2, padding="SAME")
    x = fully_connected(x.reshape(-1, 784), weights["hidden"], weights["hidden_bias"], act="RELU")
    return fully_connected(x, weights["logits"], weights["logits_bias"])


def in_irtool(module, image):
    [logits] = irtool.run(module, {0: image}).values()
    return logits


def in_litert(path, image):
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(path))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def run_each_way(folder):
    """Write the network's three forms into `folder`, and give the logits of each way to run it."""
    rng = np.random.default_rng(0)
    weights, image = random_weights(rng), rng.random((1, 28, 28, 1), np.float32)
    logits = {"Python bodies": in_python(weights, image)}

    module = irtool.parse(network_text(weights))
    irtool.save(module, folder / "mnist.mlir")
    logits["composite ops"] = in_irtool(module, image)

    irtool.opt(module, "tfr-decompose", "tfr-raise-to-tf", "tf-shape-inference", "canonicalize")
    irtool.save(module, folder / "mnist_decomposed.mlir")
    logits["decomposed"] = in_irtool(module, image)

    irtool.convert(irtool.load(folder / "mnist.mlir"), folder / "mnist.tflite")
    logits["LiteRT"] = in_litert(folder / "mnist.tflite", image)
    return logits


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (output := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for way, result in run_each_way(output).items():
        print(f"{way:14}", *(f"{logit:7.4f}" for logit in result[0]))
