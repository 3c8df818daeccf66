"""Take a JAX function to a .tflite file whose batch stays open, and check the file against JAX.

    python examples/from_jax.py OUTPUT_FOLDER

It needs jax and ai-edge-litert, and `irtool` on the PATH, from any environment. The weights are seeded random numbers.
"""

import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
from ai_edge_litert.interpreter import Interpreter

rng = np.random.default_rng(0)
HIDDEN, SCORES = (rng.normal(0, 0.2, shape).astype(np.float32) for shape in ((16, 32), (32, 10)))


def classify(features):
    """The three likeliest classes of each example, and their probabilities."""
    hidden = jax.nn.gelu(features @ HIDDEN, approximate=False)
    probabilities, classes = jax.lax.top_k(jax.nn.softmax(hidden @ SCORES), 3)
    return {"classes": classes, "probabilities": probabilities}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    program, model = folder / "classify.mlirbc", folder / "classify.tflite"

    any_batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 16"), np.float32)
    program.write_bytes(jax.export.export(jax.jit(classify))(any_batch).mlir_module_serialized)
    subprocess.run(["irtool", "convert", program, "-o", model, "--validate"], check=True)

    interpreter = Interpreter(str(model))
    (given,) = interpreter.get_input_details()
    for batch in (1, 5):
        features = rng.standard_normal((batch, 16), np.float32)
        interpreter.resize_tensor_input(given["index"], features.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(given["index"], features)
        interpreter.invoke()
        for result, expected in zip(interpreter.get_output_details(), jax.tree.leaves(classify(features)), strict=True):
            np.testing.assert_allclose(interpreter.get_tensor(result["index"]), expected, rtol=1e-4)
    print(f"{model} agrees with JAX")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
